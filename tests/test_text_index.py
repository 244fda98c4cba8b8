"""What TextIndex adds to Index: terms, BM25, and weights that follow changes."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from search_quality import cranfield, ndcg
from test_index import assert_same

import simext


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


def test_texts_too_short_or_bare_for_a_term():
    for options, text in (({"tokens": "chars"}, "QZ"), ({"ngram_range": (3, 3)}, "many thanks")):
        pairs = simext.TextIndex([text, "XY", text], **options).join(threshold=0.99)
        assert_same(pairs, ([0], [2], [1]))
    assert_same(simext.TextIndex(["👍👍", "😡", "👍👍"]).join(threshold=0.01), ([0], [2], [1]))
    assert simext.TextIndex(["C++ tutor", "C# tutor", "C tutor"]).top_k().scores.max() < 0.9


def test_blank_texts_match_nothing():
    index = simext.TextIndex(["", "red fox", " ", "red hen"], "euclidean")
    assert index.top_k(["red owl"]).indices.tolist() == [[1, 3]]
    assert_same(index.join(threshold=9)[:2], ([1], [3]))
    assert_same(index.join(["", "red fox"], threshold=9)[:2], ([1, 1], [1, 3]))


def test_shares_terms():
    index = simext.TextIndex(["red fox", "gone", "owl", "red hen"], "manhattan")
    index.remove([1])
    ids = np.array([[3, 2], [0, 3]])
    assert index.shares_terms(["red elk", "hen"], ids).tolist() == [[True, False], [False, True]]
    assert index.shares_terms(range(3), ids).tolist() == [[True, False], [False, False]]


# ---- BM25 ----


def zipf_texts(n, seed, first=0):
    rng = np.random.default_rng(seed)
    words = (first + 3000 ** rng.random(size) for size in rng.integers(1, 14, n))
    return [" ".join(f"w{word:.0f}" for word in text) for text in words]


def bm25(queries, texts, k1, b):
    bags = [Counter(text.split()) for text in texts]
    df, mean = Counter(w for bag in bags for w in bag), np.mean([bag.total() for bag in bags])
    idf = {w: np.log(1 + (len(bags) - n + 0.5) / (n + 0.5)) for w, n in df.items()}

    def score(query, bag):
        damping = k1 * (1 - b + b * bag.total() / mean)
        return sum(
            idf[w] * bag[w] * (k1 + 1) / (bag[w] + damping) for w in query.split() if w in bag
        )

    return np.array([[score(query, bag) for bag in bags] for query in queries])


@pytest.mark.parametrize("measure", [None, "dot"])
def test_a_bm25_query_is_not_weighted(measure):
    index = simext.TextIndex(["a b", "a c", "a d", "e f"], measure, weighting="bm25")
    assert_allclose(index.top_k(["e", "e zz yy xx"], 1).scores, 1.204, atol=5e-4)


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (2, 0.3)])
def test_bm25_is_its_formula_for_own_texts_too(k1, b):
    texts = [*zipf_texts(120, 0), "w1 " * 300]
    index, expected = (
        simext.TextIndex(texts, weighting=f"bm25(k1={k1},b={b})"),
        bm25(texts, texts, k1, b),
    )
    assert_allclose(index.top_k(texts, 4).scores, -np.sort(-expected)[:, :4])
    np.fill_diagonal(expected, -1)
    found = index.top_k(k=999)
    assert_allclose(found.scores, -np.sort(-expected)[:, :-1])
    assert_allclose(found.scores, np.take_along_axis(expected, found.indices, 1))
    assert_allclose(index.join(threshold=3).to_sparse().toarray(), expected * (expected >= 3))


def test_bm25_equals_bm25s():
    bm25s = pytest.importorskip("bm25s")
    texts, queries = zipf_texts(500, 0), zipf_texts(30, 1)
    peer = bm25s.BM25(k1=1.5, b=0.6)
    peer.index([text.split() for text in texts], show_progress=False)
    scores = peer.retrieve([query.split() for query in queries], k=5, show_progress=False).scores
    found = simext.TextIndex(texts, weighting="bm25(k1=1.5,b=.6)").top_k(queries, 5)
    assert_allclose(found.scores, scores * 2.5, rtol=1e-5)  # it leaves out the factor k1 + 1


def test_other_measures_weigh_both_texts_by_bm25(sample):
    X = simext.TextVectorizer("bm25", None, min_length=1).fit_transform(sample.texts)
    assert_same(simext.TextIndex(sample.texts, "cosine", weighting="bm25").top_k(), simext.top_k(X))


def test_cranfield(large):
    texts, ids, queries, relevant = cranfield()
    index = simext.TextIndex(texts, weighting="bm25", stop_words="english", normalize_words="stem")
    assert ndcg(ids[index.top_k(queries).indices], relevant) >= 0.385


# ---- Changes to a large index ----


def test_a_new_footer_makes_no_duplicates():
    footer = " ".join(f"footer{i}" for i in range(12))
    index, more = (
        simext.TextIndex(zipf_texts(2500, 0)),
        [f"a{i} b{i} c{i} {footer}" for i in range(200)],
    )
    for text in more:
        (number,) = index.add([text])
        last = index.join(range(number, number + 1), threshold=0.8)
    assert len(last.rows) == len(index.join(range(2500, 2700), threshold=0.8).rows) == 0


@pytest.mark.parametrize(
    ("measure", "weighting"),
    [
        ("cosine", "sublinear"),
        ("jaccard", "tfidf"),
        ("cosine", "blab"),
        ("cosine", "bm25"),
        ("manhattan", "sublinear"),
        ("kl", "tfidf"),
        (None, "bm25"),
    ],
)
def test_a_changed_index_scores_as_a_fresh_one(measure, weighting):
    rng, texts, more = np.random.default_rng(0), zipf_texts(2000, 0), zipf_texts(200, 1, first=500)
    index, queries = simext.TextIndex(texts, measure, weighting=weighting), more[:25] + texts[:5]
    for step in range(12):
        new = [more.pop(0) for _ in range(rng.choice([1, 1, 4, 20]))]
        texts += new
        index.add(new)
        if step % 3 == 2:
            index.remove(rng.choice(index.ids, rng.choice([1, 9]), replace=False))
        fresh = simext.TextIndex([texts[i] for i in index.ids], measure, weighting=weighting)
        ours, theirs = (one.top_k(queries, 9999) for one in (index, fresh))
        by_id = [np.take_along_axis(scores, np.argsort(ids), 1) for ids, scores in (ours, theirs)]
        assert_allclose(*by_id, atol=0.03, rtol=0)
    index.refresh()
    assert_allclose(index.top_k(queries).scores, fresh.top_k(queries).scores, atol=1e-12)


@pytest.mark.parametrize("measure", ["cosine", "jaccard", "tversky", "hellinger"])
def test_revised_rows_are_searched_as_if_built_with_the_rest(measure):
    texts = zipf_texts(1500, 0)
    index = simext.TextIndex(texts, measure)
    for number, text in enumerate(texts[:6]):
        index.add([text, f"{text} new{number % 2}"])
        index.remove([number + 3])
        index.top_k([text])
    assert len(index._state.revised) > 3
    whole, mask = pickle.loads(pickle.dumps(index)), np.arange(1512) % 3 > 0
    for asked in (texts[:3], range(20), range(1495, 1512), None):
        for where in (None, mask):
            for ask in (
                lambda one, **given: one.top_k(k=7, **given),
                lambda one, **given: one.join(threshold=0.45, **given),
            ):
                assert_same(*(ask(one, texts=asked, where=where) for one in (index, whole)))
    assert index.top_k([texts[1]], 2).scores.tolist() == [[1 - (measure == "hellinger")] * 2]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_a_large_index_forgets_removed_words(ngram_range, tmp_path):
    index = simext.TextIndex([*zipf_texts(1200, 0), "secret w1"], ngram_range=ngram_range)
    index.add(["hidden w2", "kept w3"])
    index.remove([1200, 1201])
    index.save(tmp_path / "index")
    for saved in ((tmp_path / "index").read_bytes(), pickle.dumps(index)):
        assert (b"secret" in saved, b"hidden" in saved, b"kept" in saved) == (False, False, True)
    ours, loaded = (
        one.top_k(["secret kept w3"]) for one in (index, index.load(tmp_path / "index"))
    )
    assert_array_equal(ours.indices, loaded.indices)
    assert_allclose(ours.scores, loaded.scores, rtol=1e-14)


def test_copies_learn_their_own_words():
    one = simext.TextIndex(zipf_texts(1200, 0), "jaccard")
    other = copy.copy(one)
    one.add(["fox"])
    other.add(["owl"])
    assert one.top_k(["fox", "owl"], 1).scores.tolist() == [[1], [0]]
    assert other.top_k(["fox", "owl"], 1).scores.tolist() == [[0], [1]]
