"""Changing, saving and loading both kinds of index."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import simext

DATA = Path(__file__).parent / "data"
POOL, QUERIES = random_rows(3000, 400, 12, 0), random_rows(20, 400, 12, 1)
MINE = simext.define_measure("mine", lambda s: s.minimum / (1 + s.y_sum))


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "measure", ["cosine", "manhattan", "jaccard", "kl", "smtp", "it_sim", MINE], ids=str
)
def test_any_changes_give_a_fresh_index(measure):
    rng, index, ids, used = (
        np.random.default_rng(0),
        simext.Index(POOL[:600], measure),
        np.arange(600),
        600,
    )
    for step in range(24):
        if step % 3 == 2:
            gone = rng.choice(ids, rng.choice([1, 30, len(ids) // 3]), replace=False)
            index.remove(gone)
            ids = np.setdiff1d(ids, gone)
        else:
            n = rng.choice([0, 1, 7, 290])
            added = index.add(POOL[used : used + n])
            assert_array_equal(added, np.arange(used, used + n))
            ids, used = np.append(ids, added), used + n
        assert_array_equal(index.ids, ids)
        for X in (QUERIES, None) if step % 8 == 0 or step == 23 else (QUERIES,):
            arguments = (POOL[ids], None) if X is None else (X, POOL[ids])
            indices, scores = simext.top_k(*arguments, 4, measure)
            assert_same(index.top_k(X, 4), (ids[indices], scores))
            rows, columns, scores = simext.join(
                *arguments, measure, threshold=(bar := np.median(scores[:, 1]))
            )
            assert_same(
                index.join(X, threshold=bar),
                (ids[rows] if X is None else rows, ids[columns], scores),
            )


@pytest.mark.parametrize("share", [0, 0.002, 0.3])
@pytest.mark.parametrize("measure", ["cosine", "euclidean", MINE], ids=str)
def test_where_filters_before_choosing(measure, share):
    mask = np.random.default_rng(0).random(3000) < share
    indices, scores = simext.top_k(QUERIES, POOL[mask], measure=measure)
    assert_same(
        simext.Index(POOL, measure).top_k(QUERIES, where=mask),
        (np.flatnonzero(mask)[indices], scores),
    )


def test_a_range_stands_for_own_rows():
    index = simext.Index(POOL)
    index.remove([3, 11])
    assert_array_equal(index.top_k(range(10, 14)).indices, index.top_k().indices[9:12])
    whole = index.join(threshold=0.9)
    parts = [
        index.join(range(i, i + 1000), threshold=0.9, where=np.arange(3000) >= i)
        for i in (0, 1000, 2000)
    ]
    assert_same(simext.Pairs.stack(parts), whole)


@pytest.mark.parametrize("measure", ["cosine", "tversky", MINE], ids=str)
def test_new_rows_are_joined_with_older_ones(measure):
    index = simext.Index(POOL[:700], measure)
    index.remove([3, 695])
    index.add(POOL[700:720])
    bar = np.median(index.top_k(k=1).scores)
    symmetric = index.measure.symmetric
    expected = {
        (j, i) if symmetric and i < 690 else (i, j)
        for i, j in zip(*index.join(threshold=bar)[:2], strict=True)
        if (j if symmetric else i) >= 690
    }
    found = index.join(range(690, 720), threshold=bar)
    assert sorted(zip(*found[:2], strict=True)) == sorted(expected) != []


def test_an_own_row_outside_the_mask_loses_no_neighbour():
    index = simext.Index([[1, 0], [1, 1], [0, 1]])
    assert index.top_k(range(1), 5, where=[False, True, True]).indices.tolist() == [[1, 2]]


def test_copies_grow_apart():
    one = simext.Index(POOL[:80])
    one.remove({79})
    one.add(POOL[80:81])
    other = copy.copy(one)
    assert (one.add(POOL[81:83]).tolist(), other.add(POOL[90:91]).tolist()) == ([81, 82], [81])
    assert (one.ids[-4:].tolist(), other.ids[-3:].tolist()) == ([78, 80, 81, 82], [78, 80, 81])


def test_refused_changes_change_nothing():
    Y = np.eye(3)
    index = simext.Index(Y := sparse.csr_array(Y), "stb")
    Y.data[:] = 0
    with pytest.raises(ValueError, match="Negative"):
        index.add([[1, 1, 1], [-1, 0, 0]])
    with pytest.raises(KeyError, match="id 7"):
        index.remove([0, 7])
    with pytest.raises(ValueError, match="3 booleans"):
        index.top_k(where=[0, 1])
    assert index.add([[0, 0, 2]]).tolist() == [3]
    assert index.top_k([[0, 0, 1]], 2).indices.tolist() == [[2, 3]]
    index.remove(index.ids)
    assert (index.top_k([[0, 0, 1]]).indices.shape, index.add([[1, 0, 0]]).tolist()) == (
        (1, 0),
        [4],
    )


@pytest.mark.parametrize("kind", ["rows", "texts"])
def test_searches_during_changes_see_whole_states(kind):
    pair = np.ones((2, 3)) if kind == "rows" else ["same words"] * 2
    index, done, counts = (
        (simext.Index if kind == "rows" else simext.TextIndex)(pair, "smtp"),
        threading.Event(),
        set(),
    )

    def watch():
        while not done.is_set() or not counts:
            counts.add(index.top_k(pair[:1], 1000).indices.size)

    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(100):
        index.remove(index.add(pair))
    done.set()
    watcher.join()
    assert counts and counts <= {2, 4}


# ---- Texts ----


def test_text_index_keeps_stop_words_and_unknown_words():
    index = simext.TextIndex(
        ["drug is safe", "drug is not safe", "The Who", "vitamin A", "vitamin C"]
    )
    assert len(index.join(threshold=0.9).rows) == 0
    assert index.top_k(["the who"], 1).scores.item() == 1
    assert index.top_k(["the who owl"], 1).scores.item() < 0.8


@pytest.mark.parametrize("weighting", ["sublinear", "bm25", "blab", "count"])
@pytest.mark.parametrize("measure", ["cosine", "kl", "it_sim"])
def test_text_index_after_changes(sample, measure, weighting):
    texts, queries = sample.texts, ["a quite unheard zyzzyva of bread", *sample.texts[::40]]
    index = simext.TextIndex([], measure, weighting=weighting)
    index.add(texts[:90])
    index.add(iter(texts[90:]))
    index.remove(range(50))
    fresh = simext.TextIndex(texts[50:], measure, weighting=weighting).top_k(queries, 3)
    assert_allclose(index.top_k(queries, 3).scores, fresh.scores, rtol=1e-12, atol=1e-15)


def test_removed_words_are_forgotten(tmp_path):
    index = simext.TextIndex(["red fox", "secret plan"], ngram_range=(np.int64(1), 1))
    index.add(["zebra fox"])
    index.remove([1])
    index.save(tmp_path / "index")
    assert b"secret" not in (tmp_path / "index").read_bytes()
    assert_same(index.top_k(["zebra fox"], 1), ([[2]], [[1]]))


def test_text_index_keeps_its_own_settings():
    index = simext.TextIndex(["red fox"], stop_words=(words := ["red"]))
    words.append("fox")
    assert index.top_k(["red fox"]).scores.item() == 1
    with pytest.raises(TypeError, match="iterator"):
        simext.TextIndex(["red fox"], stop_words=iter(words))
    with pytest.raises(TypeError, match="'min_df' is not an argument.*min_length"):
        simext.TextIndex(["red fox"], min_df=2)
    with pytest.raises(TypeError, match="not one dict"):
        simext.TextIndex({"a": "red fox"})


def test_a_formula_sees_the_vocabulary_as_the_width():
    width = simext.define_measure("width", lambda s: s.n_columns + s.shared)
    assert simext.TextIndex(["red fox", "owl"], width).top_k(["owl"]).scores.tolist() == [[4, 3]]


def test_text_index_is_the_vectorizer_then_a_search(sample):
    X = simext.TextVectorizer(stop_words=None, min_length=1).fit_transform(sample.texts)
    assert_same(simext.TextIndex(sample.texts).top_k(), simext.top_k(X))


def test_large_text_index_refreshes_late(sample, tmp_path):
    index = simext.TextIndex(sample.texts * 6)
    before = index.top_k(["sourdough loaf"], 1).scores
    assert index.add(["loaf zyzzyva"] * 3).tolist() == [1200, 1201, 1202]
    assert index.top_k(["zyzzyva loaf"], 1).scores.item() == 1
    assert index.top_k(["sourdough loaf"], 1, where=np.arange(1203) < 1200).scores == before
    index.save(tmp_path / "index")
    assert_same(simext.TextIndex.load(tmp_path / "index").top_k(), index.top_k())
    index.refresh()
    assert_allclose(
        index.top_k().scores,
        simext.TextIndex(sample.texts * 6 + ["loaf zyzzyva"] * 3).top_k().scores,
    )


# ---- Files ----


@pytest.mark.parametrize(
    "measure",
    ["cosine", "blab(alpha=.2)", "it_sim", simext.measure("smtp", reference=QUERIES)],
    ids=str,
)
def test_save_move_and_load(measure, tmp_path):
    index = simext.Index(POOL.astype(np.float32), measure)
    index.remove([5, 2999])
    index.save(tmp_path / "a")
    (tmp_path / "a").rename(tmp_path / "b")
    for again in (simext.Index.load(tmp_path / "b"), pickle.loads(pickle.dumps(index))):
        assert_same(again.top_k(QUERIES), index.top_k(QUERIES))
        assert again.add(QUERIES[:1]).tolist() == [3000]


@pytest.mark.parametrize(
    "options",
    [
        {"tokens": "chars", "ngram_range": (2, 3)},
        {"stop_words": {"the"}, "normalize_words": {"loaf": "bread"}, "measure": "kl"},
    ],
)
def test_save_texts(sample, options, tmp_path):
    index = simext.TextIndex([*sample.texts, "naïve 猫"], **options)
    index.save(tmp_path / "index")
    for again in (simext.TextIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(index))):
        assert_same(again.top_k(["the naïve loaf"]), index.top_k(["the naïve loaf"]))
        assert again.add(["new"]).tolist() == [201]
    with pytest.raises(ValueError, match="use TextIndex.load"):
        simext.Index.load(tmp_path / "index")


def test_files_of_format_version_1():
    rows = simext.Index.load(DATA / "rows-v1.simext")
    assert (str(rows.measure), rows.ids.tolist()) == ("smtp(penalty=0.5)", [0, 2])
    assert_allclose(rows.top_k([[1, 0, 2]]).scores, [[1, 1 / 3]])
    texts = simext.TextIndex.load(DATA / "texts-v1.simext")
    assert_same(texts.top_k(["red foxes owl elk"]), ([[0, 2]], [[0.5, 0.2]]))


def test_code_is_never_saved(tmp_path):
    for index in (simext.Index(POOL[:3], MINE), simext.TextIndex(["a"], tokens=str.split)):
        with pytest.raises(ValueError, match="Python function"):
            index.save(tmp_path / "index")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "name", "query"),
    [(simext.Index, "rows", [[1, 0, 2]]), (simext.TextIndex, "texts", ["red owl"])],
)
def test_damaged_files(kind, name, query, tmp_path):
    source, path, rng = DATA / f"{name}-v1.simext", tmp_path / "damaged", np.random.default_rng(0)
    whole, expected, refused = source.read_bytes(), kind.load(source).top_k(query), 0

    def flip(data):
        data = bytearray(data)
        data[rng.integers(len(data))] ^= 1 << rng.integers(8)
        return data

    for trial in range(900):
        repacked = trial % 3 == 2
        if repacked:  # with good checksums, so that the damage gets as far as the core's checks
            with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
                victim = rng.choice(old.namelist())
                for member in old.namelist():
                    data = old.read(member)
                    new.writestr(
                        member,
                        data[:128] + flip(data[128:]) if member == victim and data[128:] else data,
                    )
        else:
            path.write_bytes(flip(whole) if trial % 3 else whole[: rng.integers(len(whole))])
        try:
            with np.errstate(all="ignore"):
                index = kind.load(path)
        except ValueError as error:
            assert "damaged" in str(error)
            refused += 1
        else:
            assert len(index.top_k().indices) == 2
            if not repacked:
                assert_same(index.top_k(query), expected)
    assert refused > 450


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("limit", [0, 1000, 100_000])
def test_a_killed_save_leaves_the_earlier_file(limit, tmp_path):
    simext.Index(np.eye(2)).save(tmp_path / "index")
    code = f"""if True:
        import resource, signal, numpy, simext
        index = simext.Index(numpy.ones((200, 200)))
        index.save("other")
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
        index.save("index")"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGXFSZ
    assert (
        len(simext.Index.load(tmp_path / "index")),
        len(simext.Index.load(tmp_path / "other")),
    ) == (2, 200)
