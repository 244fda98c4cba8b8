"""simext.dedupe, its command and its Dask form, against a pass by brute force."""

import gzip
import json
import pickle
import tracemalloc

import numpy as np
import pytest
from conftest import rows
from numpy.testing import assert_allclose, assert_array_equal
from test_pickles import private_paths

import simext
from simext._matrix import as_matrix
from simext._search.copies import distinct_rows


def corpus(n, seed=0, shortest=0):
    """New texts, copies, and chains in which each text changes a word or two of an earlier one."""
    rng, texts = np.random.default_rng(seed), []
    for _ in range(n):
        words = [f"w{w}" for w in rng.integers(0, 40, rng.choice([shortest, 3, 4, 12, 25, 40]))]
        if texts and rng.random() < 0.7:
            words = texts[-min(rng.geometric(0.1), len(texts))].split()
            for _ in range(rng.integers(0, 3)):
                place = rng.choice([0, len(words), rng.integers(len(words) + 1)])
                words[place : place + rng.integers(2)] = [f"w{rng.integers(40)}"]
        texts.append(" ".join(words))
    return texts


def jaccard(texts, others):
    def shingles(text):
        words = text.split()
        return {tuple(words[i : i + 3]) for i in range(max(len(words) - 2, bool(words)))}

    xs, ys = list(map(shingles, texts)), list(map(shingles, others))
    return np.array([[len(x & y) / len(x | y) if x and y else -1 for y in ys] for x in xs])


def assert_greedy(found, scores, threshold, measure="jaccard", against=False):
    measure, kept = simext.measure(measure), []
    for i, line in enumerate(scores):
        allowed = np.arange(len(line)) if against else np.array(kept, int)
        close = allowed[measure.reaches(line[allowed], threshold)]
        assert found.keep[i] == (not len(close))
        if len(close):
            best = close[np.argmax(measure.sign * line[close])]
            assert found.original[i] == best and found.scores[i] == pytest.approx(line[best])
        else:
            assert found.original[i] == -1 and np.isnan(found.scores[i])
            kept.append(i)


@pytest.fixture(params=["whole", "halved"])
def budget(request, monkeypatch):
    monkeypatch.setattr("simext.text._analyzer.BATCH_BYTES", 3000)
    if request.param == "halved":
        monkeypatch.setattr("simext._search.repeats.SPARE_PAIRS", 0)
        monkeypatch.setattr("simext._search.repeats.PAIRS_A_QUERY", 0)


@pytest.mark.parametrize("threshold", [0, 0.3, 0.5, 0.8, 1])
def test_equals_brute_force(threshold, budget):
    texts, others = corpus(400, 1), corpus(400, 1)[::3]
    assert_greedy(simext.dedupe(iter(texts), threshold), jaccard(texts, texts), threshold)
    found = simext.dedupe(texts, threshold, iter(others))
    assert_greedy(found, jaccard(texts, others), threshold, against=True)


@pytest.mark.parametrize("measure", [*map(str, simext.measures()), "containment"])
def test_any_measure(measure):
    texts, chosen = corpus(120, 2, shortest=2), simext.measure(measure)
    terms = {"ngram_range": (1, 2), "stop_words": None}
    scores = simext.pairwise(simext.TextVectorizer(**terms).fit_transform(texts), measure=measure)
    for share in (0.97, 0.995):
        threshold = chosen.sign * np.quantile(chosen.sign * scores, share, method="lower")
        found = simext.dedupe(texts, threshold, measure=measure, **terms)
        assert_greedy(found, scores, threshold, measure)


def test_a_chain_drops_only_what_is_close_to_a_kept_text():
    words = [f"w{i}" for i in range(40)]
    found = simext.dedupe([" ".join(words[i : i + 22]) for i in (0, 2, 4, 6)])
    assert found.original.tolist() == [-1, 0, -1, 2]
    assert not private_paths(found) and type(pickle.loads(pickle.dumps(found))) is simext.Duplicates


@pytest.mark.parametrize("tokens", ["words", "chars"])
def test_short_bare_and_blank_texts(tokens):
    texts = ["QZ", "many thanks", "👍👍", "???", "C++ tutor", "C# tutor", "", " "]
    found = simext.dedupe(texts * 2, tokens=tokens)
    assert found.original.tolist() == [-1] * 8 + [0, 1, 2, 3, 4, 5, -1, -1]


@pytest.mark.parametrize("measure", ["jaccard", "cosine", "smtp", "kl"])
def test_nothing_to_compare(measure):
    for texts, against in (([], None), ([""], None), (["a"], []), ([], ["a"]), (["a"], None)):
        assert simext.dedupe(texts, 0.5, against, measure=measure).keep.tolist() == [1] * len(texts)


@pytest.mark.parametrize("ending", ["", " {}"])
def test_a_cluster_takes_linear_memory(ending):
    text = " ".join(f"w{i}" for i in range(22)) + ending
    texts = [text.format(i) for i in range(20_000)]
    tracemalloc.start()
    found = simext.dedupe(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.keep.sum() == 1 and not found.original[1:].any() and peak < 100e6


def test_distinct_rows():
    dense = np.random.default_rng(0).integers(0, 3, (500, 4))
    firsts, inverse = distinct_rows(as_matrix(dense))
    seen = {}
    expected = [seen.setdefault(tuple(row), i) if row.any() else i for i, row in enumerate(dense)]
    assert firsts[inverse].tolist() == expected and firsts.tolist() == sorted(set(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": "one text"}, "texts must be a list"),
        ({"against": "one text"}, "against must be a list"),
        ({"against": ["a", None]}, r"against\[1\] is None"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"threshold": np.nan}, "from 0 to 1"),
        ({"threshold": ["a"]}, "must be a number"),
        ({"measure": "hellinger"}, "needs a threshold"),
        ({"ngrams": 2}, "ngram_range"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        simext.dedupe(**{"texts": ["a b c"]} | options)


# ---- The command ----

TABLE = (
    'id,text,note\r\na,"The fox, red\nand quick",1.50\r\nb,An owl,\r\nc,the fox red and quick,x\r\n'
)


def test_the_command_keeps_records_as_they_were(run, tmp_path):
    (tmp_path / "in.csv").write_bytes(TABLE.encode())
    status, out, _ = run("dedupe", "in.csv", "-o", "clean.csv.gz", "--removed", "gone.csv")
    assert status == 0 and "read 3 texts" in out and "kept 2; dropped 1" in out
    clean = gzip.decompress((tmp_path / "clean.csv.gz").read_bytes()).decode()
    assert clean == TABLE[: TABLE.index("c,the")]
    ((*names, score, text, original),) = rows((tmp_path / "gone.csv").read_text())
    assert (names, float(score)) == (["c", "a"], 1)
    assert (text, original) == ("the fox red and quick", "The fox, red\nand quick")


def test_the_command_equals_the_function(run, tmp_path):
    texts = corpus(2500, 3, shortest=1)
    lines = [
        json.dumps({"id": f"t{i}", "text": t, "more": [i]}) + "\n" for i, t in enumerate(texts)
    ]
    files = {"all_jsonl": "".join(lines), "test_txt": "\n".join(texts[::50])}
    for options, against in (([], None), (["--against", "test.txt"], texts[::50])):
        found = simext.dedupe(texts, 0.6, against)
        options += ["--threshold", 0.6, "--removed", "gone.jsonl"]
        _, out, told = run("dedupe", "all.jsonl", *options, **files)
        assert out == "".join(np.array(lines)[found.keep]) and "read 2,500 texts" in told
        gone = list(map(json.loads, (tmp_path / "gone.jsonl").read_text().splitlines()))
        assert [one["id"] for one in gone] == [f"t{i}" for i in np.flatnonzero(~found.keep)]
        originals = [(against or texts)[i] for i in found.original[~found.keep]]
        assert [one["original_text"] for one in gone] == originals


@pytest.mark.parametrize(
    "options",
    [["-o", "in.csv"], ["--removed", "in.csv"], ["-o", "a.csv", "--removed", "a.csv"]],
)
def test_the_command_overwrites_nothing_that_it_needs(run, tmp_path, options):
    status, _, error = run("dedupe", "in.csv", *options, in_csv="text\nred fox\nred fox\n")
    assert status == 1 and "choose another file" in error
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


# ---- Dask ----


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"measure": "cosine", "ngram_range": (1, 1)},
        {"measure": "smtp", "threshold": 0.6},
        {"measure": "kl", "threshold": 0.5},
    ],
)
def test_dask_equals_local(client, options):
    texts, others = corpus(300, 4), corpus(300, 4)[::4]
    blocks, against = (
        [
            client.submit(list, some[a:b], pure=False)
            for a, b in ((0, 50), (50, 50), (50, 70), (70, 300))
        ]
        for some in (texts, others)
    )
    for there, here in ((None, None), (against, others)):
        parts = client.gather(simext.dask.dedupe(blocks, against=there, **options))
        keep, original, scores = map(np.concatenate, zip(*parts, strict=True))
        expected = simext.dedupe(texts, against=here, **options)
        assert_array_equal(keep, expected.keep)
        assert_array_equal(original, expected.original)
        assert_allclose(scores, expected.scores, atol=1e-12)


def test_emoji_count_and_colour_codes_do_not():
    texts = ["great 👍", "great 👎", "Great👍!", "rated ★★★", "rated ★★★★★"]
    texts += ["error: the disk is full", "\x1b[31merror\x1b[0m: the disk is full"]
    assert simext.dedupe(texts).original.tolist() == [-1, -1, 0, -1, -1, -1, 5]
