"""Changing, saving and loading both kinds of index."""

import copy
import io
import json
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
from old_text_indexes import ask
from scipy import sparse
from test_pickles import private_paths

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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", ["rows", "texts"])
def test_a_fork_during_a_change(kind, tmp_path):
    one = np.ones((1, 3)) if kind == "rows" else ["some words"]
    index = (simext.Index if kind == "rows" else simext.TextIndex)(one, "smtp")
    index.add(one)
    changing, forked = threading.Event(), threading.Event()

    def change():
        with index._changing:
            changing.set()
            forked.wait()

    thread = threading.Thread(target=change)
    thread.start()
    changing.wait()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(20)
            index.top_k(one)
            index.save(tmp_path / "index")
            os._exit(int(index.add(one)[0]))
        finally:
            os._exit(1)
    forked.set()
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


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
    assert not private_paths(index)


@pytest.mark.parametrize(
    "options",
    [
        {"tokens": "chars", "ngram_range": (2, 3)},
        {"stop_words": {"the"}, "normalize_words": {"loaf": "bread"}, "measure": "kl"},
        {"ngram_range": (1, 2), "weighting": "bm25(k1=2)"},
    ],
)
def test_save_texts(sample, options, tmp_path):
    index = simext.TextIndex([*sample.texts, "naïve 猫"], **options)
    index.save(tmp_path / "index")
    for again in (simext.TextIndex.load(tmp_path / "index"), pickle.loads(pickle.dumps(index))):
        assert_same(again.top_k(["the naïve loaf"]), index.top_k(["the naïve loaf"]))
        assert again.add(["new"]).tolist() == [201]
    assert not private_paths(index)
    with pytest.raises(ValueError, match="use TextIndex.load"):
        simext.Index.load(tmp_path / "index")


def test_files_of_format_version_1():
    rows = simext.Index.load(DATA / "rows-v1.simext")
    assert (str(rows.measure), rows.ids.tolist()) == ("smtp(penalty=0.5)", [0, 2])
    assert_allclose(rows.top_k([[1, 0, 2]]).scores, [[1, 1 / 3]])
    texts = simext.TextIndex.load(DATA / "texts-v1.simext")
    assert_same(texts.top_k(["red foxes owl elk"]), ([[0, 2]], [[0.5, 0.2]]))


@pytest.mark.parametrize("name", ["bm25", "grown"])
def test_text_indexes_of_0_1_0_keep_their_answers(name, tmp_path):
    pickled, expected = pickle.loads((DATA / f"{name}-v1.pickle").read_bytes())
    loaded = simext.TextIndex.load(DATA / f"{name}-v1.simext")
    loaded.save(tmp_path / "again")
    for index in (pickled, loaded, simext.TextIndex.load(tmp_path / "again")):
        for found, wanted in zip(ask(index), expected, strict=True):
            assert_allclose(found, wanted, rtol=1e-12)
        (new,) = index.add(["zebra"])
        assert index.top_k(["zebra"], 1).indices.item() == new


def test_a_file_of_format_version_2():
    texts = simext.TextIndex.load(DATA / "texts-v2.simext")
    assert_same(texts.top_k(["red fox owl"]), ([[0, 2]], [[0.6, 1 / 7]]))


def test_code_is_never_saved(tmp_path):
    for index in (simext.Index(POOL[:3], MINE), simext.TextIndex(["a"], tokens=str.split)):
        with pytest.raises(ValueError, match="Python function"):
            index.save(tmp_path / "index")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "name", "query"),
    [
        (simext.Index, "rows-v1", [[1, 0, 2]]),
        (simext.TextIndex, "texts-v1", ["red owl"]),
        (simext.TextIndex, "texts-v2", ["red owl"]),
    ],
)
def test_damaged_files(kind, name, query, tmp_path):
    source, path, rng = DATA / f"{name}.simext", tmp_path / "damaged", np.random.default_rng(0)
    whole, expected, refused = source.read_bytes(), kind.load(source).top_k(query), 0

    def flip(data):
        data = bytearray(data)
        data[rng.integers(len(data))] ^= 1 << rng.integers(8)
        return data

    for trial in range(600):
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
    assert refused > 300


@pytest.mark.parametrize("lie", ["array", "member", "compressed", "nested", "version"])
def test_false_lengths_are_refused_unread(lie, tmp_path):
    with zipfile.ZipFile(DATA / "rows-v1.simext") as old:
        members = {name: old.read(name) for name in old.namelist()}
    if lie == "array":
        claim = {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
        np.lib.format.write_array_header_1_0(header := io.BytesIO(), claim)
        members["values.npy"] = header.getvalue() + bytes(32)
    elif lie == "nested":
        members["header.json"] = "[" * 100_000
    elif lie == "version":
        members["header.json"] = json.dumps(json.loads(members["header.json"]) | {"version": 99})
    method = zipfile.ZIP_DEFLATED if lie == "compressed" else zipfile.ZIP_STORED
    with zipfile.ZipFile(tmp_path / "liar", "w", method) as new:
        for name, data in members.items():
            new.writestr(name, data)
        if lie == "member":
            new.getinfo("header.json").file_size = new.getinfo("header.json").compress_size = 10**14
    cause = {"nested": "recursion", "version": "newer simext"}.get(lie, "false length")
    with pytest.raises(ValueError, match=f"liar.*{cause}"):
        simext.Index.load(tmp_path / "liar")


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


@pytest.mark.parametrize("kind", [iter, set, np.array, lambda ids: dict(enumerate(ids)).values()])
def test_remove_takes_any_iterable(kind):
    index = simext.Index(np.eye(4))
    index.remove(kind([0, 2]))
    assert index.ids.tolist() == [1, 3]
