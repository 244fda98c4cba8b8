"""Matching and grouping tables."""

import math
import random
import subprocess
import sys
import tracemalloc
from collections import Counter
from datetime import date, datetime
from decimal import Decimal

import match_quality
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import simext
from simext import match
from simext.tables import _candidates, _matcher

LEFT = {"id": [7, 8, 9, 10], "name": ["Café Müller, Inc.", None, "Zebra Quartz", "Jon Smith"]}
RIGHT = {
    "name": ["John Smith", None, "CAFE MULLER INC"],
    "big": [2**62 + 1, 2, 3],
    "open": [True, False, False],
    "since": [date(2020, 1, 2), None, date(1999, 5, 6)],
    "tags": [["a"], [], ["b", "c"]],
}


def column(rows, name):
    return [row[name] for row in rows]


def score(a, b, **options):
    return match([a], [b], **{"threshold": 0} | options)[0]["score"] or 0


def names(n, seed):
    """Made of few words, so that many are close, some with a wrong letter."""
    rng = random.Random(seed)
    words = [
        "northern",
        "harbour",
        "timber",
        "works",
        "glass",
        "royal",
        "union",
        "metal",
        "paper",
        "mills",
    ]
    made = [" ".join(rng.sample(words, rng.randint(2, 3))) for _ in range(n)]
    places = [rng.randrange(2 * len(name)) for name in made]
    return [s[:i] + "x" + s[i + 1 :] if s[i : i + 1].isalpha() else s for s, i in zip(made, places)]  # noqa: B905


def edits(a, b):
    """Insertions, deletions, substitutions and swaps of neighbours."""
    d = [[i + j if not i * j else 0 for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            d[i][j] = min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (x != y))
            if i > 1 and j > 1 and (x, y) == (b[j - 2], a[i - 2]):
                d[i][j] = min(d[i][j], d[i - 2][j - 2] + 1)
    return d[-1][-1]


def grams(text):
    return Counter(f" {w} "[i : i + 3] for w in text.split() for i in range(len(w)))


def all_scores(left, right):
    """The documented score of every pair of plain lower-case texts."""
    texts = {*left, *right}
    df = Counter(gram for text in texts for gram in grams(text))
    rows = {}
    for text in texts:
        row = {
            gram: (1 + math.log(n)) * (1 + math.log((101 + len(texts)) / (1 + df[gram])))
            for gram, n in grams(text).items()
        }
        rows[text] = {gram: value / math.hypot(*row.values()) for gram, value in row.items()}

    def one(a, b):
        cosine = sum(value * rows[b].get(gram, 0) for gram, value in rows[a].items())
        a, b = a.replace(" ", ""), b.replace(" ", "")
        edited = (1 - (d := edits(a, b)) / max(len(a), len(b))) * 0.92**d
        return max(cosine, edited if edited >= 0.4 else 0)

    return np.array([[one(a, b) for b in right] for a in left])


# ---- Against brute force ----


@pytest.mark.parametrize("k", [1, 3, 30, None])
def test_best_rows(k):
    left, right = names(25, 1) * 2, names(50, 2) + names(20, 2)
    truth, found = all_scores(left, right), match(left, right, k=k, threshold=0.3)
    assert column(found, "row") == sorted(column(found, "row"))
    for i, line in enumerate(truth):
        own = [row for row in found if row["row"] == i]
        assert column(own, "score") == pytest.approx(sorted(line[line >= 0.3])[::-1][:k])
        assert column(own, "score") == pytest.approx(line[column(own, "row_right")])
        assert len(set(column(own, "row_right"))) == len(own)


def test_one_to_one_takes_the_best_pairs_first():
    left, right = names(14, 3) + names(5, 3), names(16, 4) + names(4, 4)
    truth, expected = all_scores(left, right).round(9), {}
    for place in np.argsort(-truth, axis=None, kind="stable"):
        i, j = divmod(int(place), len(right))
        if truth[i, j] >= 0.4 and i not in expected and j not in expected.values():
            expected[i] = j
    found = match(left, right, one_to_one=True, threshold=0.4)
    assert column(found, "row_right") == [expected.get(i) for i in range(len(left))]
    assert 8 < len(expected) < len(left)


def test_one_to_one_looks_further_when_the_nearest_are_taken():
    left = [f"northern harbour timber {i:03}" for i in range(90)]
    right = [f"northern harbour timber {chr(0x4E00 + i)}" for i in range(90)]
    found = match(left, right, one_to_one=True, threshold=0.1)
    assert sorted(column(found, "row_right")) == list(range(90))


def test_groups_are_those_of_average_linkage(monkeypatch):
    monkeypatch.setattr(_matcher, "CANDIDATES", 100)
    texts = names(45, 5) + names(12, 5) * 2
    truth = all_scores(texts, texts)
    tree = hierarchy.linkage(squareform((1 - truth).clip(0), checks=False), "average")
    expected = hierarchy.fcluster(tree, 0.45, "distance")
    found = match(texts)
    assert column(found, "group") == pd.factorize(expected)[0].tolist()
    assert 5 < len(set(expected)) < 40
    for row, label in zip(found, expected, strict=True):
        totals = truth[:, expected == label].sum(axis=1) * (expected == label)
        assert totals[texts.index(row["group_value"])] == pytest.approx(totals.max())


def test_a_group_may_have_more_spellings_than_there_are_candidates():
    texts = [f"Consolidated Northern Harbour Timber {i}" for i in range(100, 400)]
    assert column(match([*texts, "Glass Mills"]), "group") == [0] * 300 + [1]


def test_several_columns_are_a_weighted_mean():
    left, right = ({"a": names(12, s), "b": names(12, s + 1)} for s in (6, 8))
    truth = sum(w * all_scores(left[c], right[c]) for c, w in (("a", 0.75), ("b", 0.25)))
    for weights in ([3, 1], {"b": 0.5, "a": 1.5}):
        found = match(left, right, on=["a", "b"], weights=weights, threshold=0)
        assert found["score"] == pytest.approx(truth.max(axis=1))


@pytest.mark.parametrize("measure", [None, "euclidean", "kl"])
def test_equal_is_applied_before_the_best_are_chosen(measure, monkeypatch):
    monkeypatch.setattr(_candidates, "PACK", 16)
    rng = np.random.default_rng(0)
    left, right = (
        {"name": names(150, seed), "at": np.maximum(rng.integers(-8, 50, 150), 0), "i": range(150)}
        for seed in (1, 2)
    )
    options = {"on": "name", "measure": measure, "threshold": 0.3 if measure is None else 50}
    every = pd.DataFrame(match(left, right, k=None, **options)).query("at == at_right")
    found = pd.DataFrame(match(left, right, equal="at", k=2, **options)).dropna()
    assert (found["at"] == found.at_right).all() and len(found) > 50
    assert found.score.tolist() == pytest.approx(every.groupby("i").head(2).score.tolist())


def test_a_named_measure_scores_alone():
    left, right = names(20, 1), names(40, 2)
    sets = [[set(grams(text)) for text in side] for side in (left, right)]
    best = [max(len(a & b) / len(a | b) for b in sets[1]) for a in sets[0]]
    found = match(left, right, measure="jaccard", threshold=0)
    assert column(found, "score") == pytest.approx(best)
    assert score("red fox", "Red owl", measure="jaccard", tokens="words") == pytest.approx(1 / 3)


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
def test_every_measure_has_a_default_threshold(measure):
    left = {"a": ["Northern Timber Works", "Zyx Qub Vaj Pfeff"], "b": ["Halifax Harbour", None]}
    right = {"a": ["Glass Mills", "Northern Timber Work"], "b": [None, "Halifax Harbour"]}
    if measure.name == "shared_surprisal":  # it does not rank a text's own copy first
        assert match(left, right, on="a", measure=measure)["a_right"][1] is None
        return
    both = {name: left[name] + right[name] for name in left}
    for on in ("a", ["a", "b"]):
        assert match(left, right, on=on, measure=measure)["a_right"] == [right["a"][1], None]
        assert match(both, on=on, measure=measure)["group"] == [0, 1, 2, 0]


# ---- Values ----


@pytest.mark.parametrize(
    "pair",
    [
        ("Café Müller, S.A.", "cafe muller s. a."),
        ("Hewlett-Packard", "HEWLETT PACKARD"),
        ("O’Neil — «Straße»", "oneil strasse"),
        ("Smith, John", "John Smith"),
        ("PS-LX350H", "PSLX350H®"),
        ("I. B. M.", "IBM"),
        ("ООО «Ромашка»", "ооо ромашка"),
        ("a\0b\nc", "A B C"),
        ("👍", "👍"),
        ("?!", "?!"),
        ("X", "x"),
        (1999, 1999.0),
        (Decimal("1.50"), "1.5"),
        (datetime(2020, 1, 2), "2020-01-02"),
        (np.float32(0.1), 0.1),
        (b"acme", "Acme"),
    ],
)
def test_the_same_value(pair):
    assert score(*pair) == 1


@pytest.mark.parametrize(
    "pair", [("1.5 kg", "15 kg"), (-5, 5), ("C++", "C#"), ("C#", "C"), ("👍", "😡"), ("?", "!")]
)
def test_different_values(pair):
    assert score(*pair) < 0.8


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Smtih", "Smith"), ("王晓明", "王小明"), ("Ивнаов", "Иванов"), ("Jhon", "John")],
)
def test_short_values_with_an_error(typed, meant):
    right = ["Smythson", "Smith", "王大伟", "王小明", "Иванов", "Ильин", "John", "Jo"]
    assert match([typed], right)[0]["value_right"] == meant


def test_case_and_accents_can_count():
    assert score("Müller", "Muller", strip_accents=False) < 1 > score("AB", "ab", lowercase=False)


@pytest.mark.parametrize("null", [None, math.nan, pd.NA, pd.NaT, "", "  "])
def test_nulls_match_nothing(null):
    assert column(match([null, "nan"], [null, "None"], threshold=0.9), "score") == [None, None]
    assert column(match([null, "a", null, "a"]), "group") == [0, 1, 2, 1]
    table = {"name": ["Acme", "Acme"], "at": [null, null]}
    assert match(table, table, on="name", equal="at")["score"] == [None, None]
    assert match(table, on="name", equal="at")["group"] == [0, 1]
    assert match(table, table, on=["name", "at"])["score"] == [1, 1]
    halves = match(table, table, on=["name", "at"], weights=[1, 1], threshold=0)
    assert halves["score"] == [0.5, 0.5]


def test_a_common_column_alone_is_no_match():
    table = {
        "name": [None, None, "Acme", "Acme", "Bolt", "Crux", "Dyne", "Echo"],
        "city": ["San Francisco"] * 6 + ["Oslo"] * 2,
    }
    assert match(table, on=["name", "city"])["group"] == [0, 1, 2, 2, 3, 4, 5, 6]


def test_a_match_by_common_words_alone_is_not_made_by_default():
    right = [
        f"{name} Precision Instruments Company" for name in ["Ab", "Cd", "Ef", "Gh", "Ij", "Kl"]
    ]
    left = ["Quartz Precision Instruments Company", "Gh Precision Instrument Company"]
    assert column(match(left, right), "row_right") == [None, 3]
    assert None not in column(match(left, right, threshold=0.5), "row_right")


def test_the_same_text_beats_the_same_words():
    for options in ({}, {"k": 2}, {"one_to_one": True}):
        assert match(["ann lee"], ["Lee, Ann", "Ann Lee"], **options)[0]["row_right"] == 1


def test_equal_columns_may_differ_in_name_and_type():
    left = {"name": ["Acme"] * 3, "year": [2020.0, 2021.0, math.nan]}
    right = {"firm": ["Acme", "Acme Ltd"], "when": ["2021", "2020"]}
    found = match(left, right, left_on="name", right_on="firm", equal={"year": "when"})
    assert found["firm"] == ["Acme Ltd", "Acme", None]


def test_the_central_value_has_its_commonest_spelling():
    found = match(["ACME LTD", "Acme Ltda", "Acme Ltd.", "Acme Ltd.", None])
    assert column(found, "group_value") == ["Acme Ltd."] * 4 + [None]


# ---- Kinds of table ----


def test_pandas_keeps_its_index_and_types():
    left = pd.DataFrame(LEFT, index=pd.Index(list("bbac"), name="key")).astype({"id": "int8"})
    right = pd.DataFrame(RIGHT, index=[5, 5, 1]).astype({"name": "category"})
    before = left.copy(), right.copy()
    found = match(left, right, on="name")
    pd.testing.assert_frame_equal(found[["id", "name"]], left)
    assert list(found) == ["id", "name", "name_right", "big", "open", "since", "tags", "score"]
    assert found.big.tolist() == [3, pd.NA, pd.NA, 2**62 + 1]
    assert (found.open.dtype, found.name_right.dtype) == ("boolean", right.name.dtype)
    assert found.score.isna().tolist() == [False, True, True, False]
    assert match(left.iloc[[0]], right, on="name").big.dtype == np.int64
    assert match(left, pd.concat([right, right]), on="name", k=2).index.tolist() == list("bbbacc")
    pd.testing.assert_frame_equal(match(left, on="name")[["id", "name"]], left)
    assert left.equals(before[0]) and right.equals(before[1])
    numbered = pd.DataFrame([["Acme", 1]])
    assert list(match(numbered, numbered, on=0)) == [0, 1, "0_right", "1_right", "score"]


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_polars_and_arrow_keep_their_types(kind):
    left, right = kind(LEFT), kind(RIGHT)
    found = match(left, right, on="name")
    assert type(found) is type(left)
    assert pa.table(found).to_pydict() == match(LEFT, RIGHT, on="name")
    assert pa.table(found).schema.types[2:-1] == pa.table(right).schema.types
    assert pa.table(match(left, on="name")).to_pydict() == match(LEFT, on="name")


KINDS = [dict, pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("other", KINDS)
def test_the_result_is_of_the_left_kind(kind, other):
    found = match(kind(LEFT), other({"name": RIGHT["name"], "n": [1, 2, 3]}), on="name")
    assert type(found) is type(kind(LEFT))
    assert pa.table(found)["n"].to_pylist() == [3, None, None, 1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"one_to_one": True}, {"measure": "smtp", "k": 2}])
def test_tables_with_no_rows_or_only_nulls(kind, options):
    full, empty, null = (kind({"name": cells}) for cells in (["a", "b"], [], [None, None]))
    for left, right, n in ((full, empty, 2), (empty, full, 0), (null, null, 2), (empty, empty, 0)):
        assert pa.table(match(left, right, **options))["score"].to_pylist() == [None] * n
    assert len(match(empty)["group"]) == 0
    assert pa.table(match(null))["group"].to_pylist() == [0, 1]


def test_columns_and_lists():
    texts, row = ["Acme", None], {"row": 0, "value": "acme", "row_right": 0, "value_right": "Acme"}
    for right in (texts, tuple(texts), np.array(texts), iter(texts), pa.array(texts)):
        assert match(["acme"], right) == [row | {"score": 1}]
    assert list(match(pd.Series(texts, name="a"), pd.Series(texts))) == ["a", "value", "score"]
    assert match(pl.Series(texts), RIGHT, on="name").shape == (2, 7)
    assert match([{"a": "x", "b": 1}, {"a": "X"}], on="a") == [
        {"a": "x", "b": 1, "group": 0, "group_a": "x"},
        {"a": "X", "b": None, "group": 0, "group_a": "x"},
    ]
    assert match([], RIGHT, on="name") == match([], on=["a", "b"]) == []


def test_no_column_is_overwritten():
    left = {"a": ["x"], "a_right": [1], "score": [2], "group": [3]}
    assert match(left, {"a": ["x"], "score": [4]}, on="a") == left | {
        "a_right_right": ["x"],
        "score_right": [4],
        "score_match": [1],
    }
    assert match(left, on="a") == left | {"group_match": [0], "group_match_a": ["x"]}


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((LEFT, RIGHT), {}, "name the columns to compare; the left table has 'id', 'name'"),
        ((LEFT, RIGHT), {"on": "id"}, "the right table has no column 'id'"),
        ((LEFT, RIGHT), {"on": "name", "left_on": "id"}, "either on"),
        ((LEFT, RIGHT), {"left_on": ["id", "name"], "right_on": "name"}, "one for one"),
        ((LEFT, RIGHT), {"on": "name", "weights": [1, 2]}, "weights must"),
        ((LEFT, RIGHT), {"on": "name", "weights": {"nam": 1}}, "weights must"),
        ((LEFT, RIGHT), {"on": "name", "weights": [0]}, "weights must"),
        ((LEFT, RIGHT), {"on": "name", "threshold": 80}, "no score is above 1"),
        ((LEFT, RIGHT), {"on": "name", "threshold": math.nan}, "must be a number"),
        ((LEFT, RIGHT), {"on": "name", "k": 0}, "k must be"),
        ((LEFT, RIGHT), {"on": "name", "k": 2, "one_to_one": True}, "k cannot be 2"),
        ((LEFT, RIGHT), {"on": "name", "treshold": 1}, "'treshold' is not an argument"),
        ((LEFT,), {"on": "name", "k": 2}, "need a right table"),
        ((RIGHT,), {"on": "tags"}, "column 'tags' must hold"),
        ((LEFT, "name"), {}, "right must be a table or a list, not one str"),
        (({"a": [1], "b": []},), {"on": "a"}, "differ in length"),
        ((pl.LazyFrame(LEFT),), {"on": "name"}, "collect it first"),
    ],
)
def test_errors(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        match(*arguments, **options)


def test_one_shared_word_of_two_is_no_match():
    found = match(
        ["John Smith", "Microsoft", "Acme Corp"], ["Mary Smith", "Micron", "ACME Corporation"]
    )
    assert column(found, "row_right") == [None, None, 2]


def test_a_measure_of_ones_own():
    dice = simext.define_measure("own", lambda s: 2 * s.shared / (s.x_terms + s.y_terms))
    left, right = names(20, 1), names(30, 2)
    assert match(left, right, measure=dice) == match(left, right, measure="dice")


def test_quality_on_real_tables(large):
    found = dict(match_quality.results(match_quality.ours, match_quality.our_groups, 0.55))
    for name, least in (
        ("Abt-Buy names, F1", 0.93),
        ("DBLP-ACM title, authors and year, F1", 0.985),
    ):
        best, usual = found[name]
        assert best >= least and usual >= best - 0.05
    assert found["names with two typing errors, share right"][1] >= 0.95
    assert found["patent holders, pair F1"][1] >= 0.82
    assert found["the same, at worst within 0.1 of the default"][1] >= 0.75


# ---- Cost ----


def test_copies_take_linear_memory():
    table = pd.DataFrame({"name": ["Acme Ltd", "Acme Ltda"] * 15_000})
    right = pd.DataFrame({"name": ["Acme Ltd."] * 20_000, "i": range(20_000)})
    tracemalloc.start()
    assert match(table).group.nunique() == 1
    assert len(match(table, right, on="name", k=2)) == 60_000
    assert match(table, right, on="name", one_to_one=True).i.nunique() == 20_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_small_blocks_are_searched_together(monkeypatch):
    calls = []

    def counted(search):
        return lambda *arguments, **options: calls.append(1) or search(*arguments, **options)

    for name in ("top_k", "pairwise"):
        monkeypatch.setattr(_candidates, name, counted(getattr(simext, name)))
    left, right = ({"name": [text] * 3000, "at": range(3000)} for text in ("Acme Co", "Acme Corp"))
    assert match(left, right, on="name", equal="at")["at_right"] == list(range(3000))
    assert len(calls) < 30


def test_threads_change_nothing():
    left, right = names(1500, 1), names(1500, 2)
    for arguments, options in (((left, right), {"one_to_one": True}), ((left,), {})):
        assert match(*arguments, **options, n_jobs=1) == match(*arguments, **options, n_jobs=3)


def test_lists_need_no_heavy_import():
    code = (
        "import sys, simext; simext.match(['a'], ['a']); simext.match(['a']); "
        "assert not {'sklearn', 'pandas', 'narwhals'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
