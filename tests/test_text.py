"""TextVectorizer and SynonymClassifier."""

import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nltk
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

from simext import TextVectorizer
from simext.text import _lexicon


def noise(n, alphabet, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(alphabet), rng.integers(0, 90))) for _ in range(n)]


def terms(text, **options):
    vectorizer = TextVectorizer("count", **options)
    counts = vectorizer.fit_transform([text]).toarray()[0]
    return dict(zip(vectorizer.get_feature_names_out(), counts, strict=True))


def needs_nltk(package):
    try:
        getattr(nltk.corpus, package).ensure_loaded()
    except LookupError:
        pytest.skip(f"NLTK's {package} data is not installed")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"weighting": "tfidf"}, {}),
        ({}, {"sublinear_tf": True}),
        (
            {"weighting": "tfidf", "lowercase": False, "norm": "l1"},
            {"lowercase": False, "norm": "l1"},
        ),
        ({"weighting": "binary"}, {"binary": True, "use_idf": False, "norm": None}),
        ({"weighting": "tfidf", "min_df": 2, "max_df": 0.2}, {"min_df": 2, "max_df": 0.2}),
        (
            {"weighting": "tfidf", "ngram_range": (1, 3), "stop_words": ["the", "ab"]},
            {"ngram_range": (1, 3), "stop_words": ["the", "ab"]},
        ),
        (
            {"weighting": "tfidf", "tokens": "chars", "ngram_range": (1, 4)},
            {"analyzer": "char", "ngram_range": (1, 4)},
        ),
        (
            {"weighting": "tfidf", "tokens": "word_chars", "ngram_range": (4, 10)},
            {"analyzer": "char_wb", "ngram_range": (4, 10)},
        ),
        (
            {"weighting": "tfidf", "tokens": str.split, "min_length": 1},
            {"tokenizer": str.split, "token_pattern": None},
        ),
    ],
)
def test_equals_scikit_learn(sample, ours, theirs, monkeypatch):
    monkeypatch.setattr("simext.text._analyzer.BATCH_BYTES", 3000)
    texts, new = sample.texts + noise(200, "aabbAB_1  \n\t.-'éж"), noise(30, "abc ", 1)
    ours, theirs = TextVectorizer(**{"stop_words": None} | ours), TfidfVectorizer(**theirs)
    X = ours.fit_transform(iter(texts))
    assert abs(X - theirs.fit_transform(texts)).max() < 1e-12
    assert abs(ours.transform(new) - theirs.transform(new)).max() < 1e-12
    assert ours.vocabulary_ == theirs.vocabulary_ and X.has_canonical_format
    assert (clone(ours).set_params(n_jobs=1).fit(texts).transform(texts) != X).nnz == 0


def test_max_features_and_dtype():
    assert list(terms("aa bb bb cc cc cc dd", max_features=2)) == ["bb", "cc"]
    assert TextVectorizer(dtype=np.float32).fit_transform(["aa bb"]).dtype == np.float32
    with pytest.raises(ValueError, match="300 does not fit dtype uint8"):
        terms("aa " * 300, dtype=np.uint8)


def test_the_papers_token_rules():
    text = " ".join(noise(200, "abcé1_-./~=+ ,"))
    joined = re.findall(r"\w+(?:[-./~=+]\w+)*", text)
    assert terms(text, tokens="letters", min_length=1, stop_words=None) == Counter(
        filter(str.isalpha, joined)
    )
    assert terms(text, tokens="letter_runs", min_length=1, stop_words=None) == Counter(
        re.findall("[abcé]+", text)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किताब पानी", {"किताब": 1, "पानी": 1}),
        ("caf\xe9 cafe\u0301 CAFÉ", {"café": 3}),
        ("Straße STRASSE", {"strasse": 2}),
        ("co\xadoperate ｃｏｏｐｅｒａｔｅ", {"cooperate": 2}),
        (
            "我喜欢猫。猫 iPhone手机",
            {"我喜": 1, "喜欢": 1, "欢猫": 1, "猫": 1, "iphone": 1, "手机": 1},
        ),
        ("good😀bad\0nul \ud800 𠮷野", {"good": 1, "bad": 1, "nul": 1, "𠮷野": 1}),
    ],
)
def test_unicode(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize("tokens", ["words", "chars", str.split])
def test_apostrophes(tokens):
    assert terms("O’Neil isn’t", tokens=tokens) == terms("O'Neil isn't", tokens=tokens)


def test_word_rules():
    assert terms("she was with us doses dose uses geese", normalize_words="lemma") == {
        "us": 1,
        "dose": 2,
        "use": 1,
        "goose": 1,
    }
    assert terms("was has", normalize_words="lemma", stop_words=None) == {"was": 1, "has": 1}
    assert terms("car automobiles", normalize_words="synonym") == {"auto": 2}
    assert terms("running runs", normalize_words="stem") == {"run": 2}
    assert terms("Katzen Katze", normalize_words="stem", language="german") == {"katz": 2}
    assert terms("aa bb cc", normalize_words={"aa": "bb", "cc": ""}) == {"bb": 2}
    assert terms("aa bb", normalize_words=str.upper, stop_words=["BB"]) == {"AA": 1}
    assert "the" in terms("the cat", tokens="chars")


def test_english_needs_no_nltk_data_and_others_say_what_to_install(monkeypatch):
    _lexicon.english_table.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda _: terms("the cars", normalize_words="synonym"), range(8)))
            == [{"auto": 1}] * 8
        )
    code = (
        "import nltk, simext; nltk.data.path.clear(); "
        "simext.TextVectorizer(stop_words='german').fit(['aa'])"
    )
    assert (
        "python -m nltk.downloader stopwords"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
    assert (Path(_lexicon.__file__).parent / "data" / "english.zip").stat().st_size < 2e6


def test_the_table_against_nltk():
    needs_nltk("wordnet")
    wordnet, lemmatize = nltk.corpus.wordnet, nltk.WordNetLemmatizer().lemmatize
    words = sorted(
        {
            word
            for sense in list(wordnet.all_synsets("v"))[::9]
            for word in re.findall("[a-z]+", sense.definition())
        }
    )
    lemmas, synonyms = _lexicon.english_table("lemma"), _lexicon.english_table("synonym")
    assert np.mean([lemmas.get(word, word) == lemmatize(word) for word in words]) > 0.99
    for word in words:
        senses = wordnet.synsets(word)
        assert synonyms.get(word, word) == (
            min(map(str.lower, senses[0].lemma_names())) if senses else word
        )


def test_stop_words_from_nltk():
    needs_nltk("stopwords")
    assert (
        {"she", "don't"}
        <= set(_lexicon.language_stop_words("english"))
        <= set(nltk.corpus.stopwords.words("english"))
    )
    assert terms("die Katze daß", stop_words="german") == {"katze": 1}


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one string", {}, "texts must be a list"),
        (pd.DataFrame({"text": ["aa"]}), {}, "not one DataFrame"),
        (["aa", None], {}, r"texts\[1\] is None"),
        (pd.Series(["aa", "bb", np.nan]), {}, r"texts\[2\] is nan"),
        (["the a"], {}, "no terms"),
        ([], {}, "no terms"),
        (["aa"], {"min_df": 2}, "min_df"),
        (["aa"], {"weighting": "idf"}, "one of count, binary"),
        (["aa"], {"weighting": "entropy"}, "supervised"),
        (["aa"], {"ngram_range": (2, 1)}, "ngram_range"),
        (["aa"], {"normalize_words": "lemmas"}, "normalize_words"),
        (["aa"], {"dtype": int}, "cannot hold"),
    ],
)
def test_mistakes_are_named(texts, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextVectorizer(**options).fit(texts)


# ---- SynonymClassifier ----
