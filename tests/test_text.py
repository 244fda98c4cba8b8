"""From texts to terms and rows."""

import pickle
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nltk
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from test_pickles import private_paths

from simext import TextVectorizer
from simext._matrix import stack
from simext.text import _lexicon
from simext.text._analyzer import Analyzer
from simext.text._vocabulary import Vocabulary

LANGUAGES = _lexicon.shipped("stopwords").namelist()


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


def test_word_lists_need_no_nltk():
    _lexicon.english_table.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda _: terms("the cars", normalize_words="synonym"), range(8)))
            == [{"auto": 1}] * 8
        )
    code = (
        "import sys, simext; sys.modules['nltk'] = None; "
        "print(*simext.TextVectorizer('count', 'german', 'stem').fit(['die Katzen']).vocabulary_)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["katz"]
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


def test_stop_words_are_nltks():
    needs_nltk("stopwords")
    for language in set(nltk.corpus.stopwords.fileids()) & set(LANGUAGES):
        theirs = set(map(str.strip, nltk.corpus.stopwords.words(language)))
        ours = set(_lexicon.language_stop_words(language))
        assert len(ours & theirs) > 0.85 * len(ours | theirs)  # its releases differ a little
    assert terms("die Katze daß", stop_words="german") == {"katze": 1}


def test_other_languages_come_from_nltks_folder(tmp_path, monkeypatch):
    (tmp_path / "corpora" / "stopwords").mkdir(parents=True)
    (tmp_path / "corpora" / "stopwords" / "basque").write_text("eta\nbat\n")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    code = (
        "import simext; model = simext.TextVectorizer(stop_words='basque');"
        "print(*model.fit(['etxe bat']).vocabulary_)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["etxe"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_list_drops_all_its_words(language):
    words = _lexicon.language_stop_words(language)
    assert terms(" ; ".join([*words, "zzz"]), stop_words=language) == {"zzz": 1}


STRIP, TURKISH = {"strip_accents": True}, {"stop_words": "turkish"}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("İZMİR izmir I\u0307zmir", {}, {"izmir": 3}),
        ("DİYARBAKIR Diyarbakır", {}, {"diyarbakir": 2}),
        ("İçin NASIL KIRMIZI kırmızı", TURKISH, {"kırmızı": 2}),
        ("Łódź Lodz Tromsø Tromso Đà Æble", STRIP, {"lodz": 2, "tromso": 2, "da": 1, "aeble": 1}),
        (
            "informação informações nao",
            STRIP | {"stop_words": "portuguese", "normalize_words": "stem"},
            {"inform": 2},
        ),
        ("résumés resumes", STRIP | {"normalize_words": "stem"}, {"resum": 2}),
        ("cafés", STRIP | {"normalize_words": "lemma"}, {"cafe": 1}),
        ("it´s it's", {"stop_words": None, "min_length": 1}, {"it": 2, "s": 2}),
        ("aa¨bb cc™", {}, {"aa": 1, "bb": 1, "cc": 1}),
        ("5½", {"min_length": 1}, {"5": 1, "1": 1, "2": 1}),
        ("10² 10²³ m² H₂O", {"min_length": 1}, {"10": 2, "2": 1, "23": 1, "m2": 1, "h2o": 1}),
        ("wo\u200erd wo\u202ard wo\u2066rd", {}, {"word": 3}),
        ("물 집 책", {}, {"물": 1, "집": 1, "책": 1}),
        ("물 도서관", {"min_length": 3}, {"도서관": 1}),
        ("It ISN’T so", {"stop_words": ["isn't"]}, {"it": 1, "so": 1}),
        ("won't we won", {"stop_words": ["won't"]}, {"we": 1, "won": 1}),
        ("new  york renew york", {"stop_words": ["New York"]}, {"renew": 1, "york": 1}),
        ("RUNNING runs", {"lowercase": False, "normalize_words": "stem"}, {"run": 2}),
        ("The Cat", {"lowercase": False}, {"Cat": 1}),
        ("discuss canvass", {"normalize_words": "lemma"}, {"discuss": 1, "canvass": 1}),
        ("\x1b[1;31merr\x1b[Kor\x1b(B\x1b[m: disk", {}, {"error": 1, "disk": 1}),
        ("\x1b]8;;file:/x\x1b\\été\x1b]8;;\a \x1b[0mok", {}, {"été": 1, "ok": 1}),
        ("\x1b[32mab\x1b[0m", {"tokens": "chars", "ngram_range": (2, 2)}, {"ab": 1}),
        ("كَتَبَ كتب שָׁלוֹם שלום किताब", STRIP, {"كتب": 2, "שלום": 2, "किताब": 1}),
        ("Häuser Haus", {"normalize_words": "stem", "language": "German"}, {"haus": 2}),
        ("great👍👍 day", {}, {"great": 1, "day": 1}),
        # Kawi and these raised letters came with Unicode 15, and this emoji with 16.
        (
            "\U00011f04\U00011f05 a\U0001e030 bb\U0001fae9",
            {},
            {"\U00011f04\U00011f05": 1, "a\U0001e030": 1, "bb": 1},
        ),
    ],
)
def test_words(text, options, expected):
    assert terms(text, **options) == expected


def counted_terms(analyzer, texts):
    vocabulary, parts = analyzer.count(texts, None).learn()
    names = vocabulary.names()
    assert names == sorted(set(names))
    rows = stack(parts).to_scipy().toarray()
    return [{names[i]: row[i] for i in np.flatnonzero(row)} for row in rows]


def test_what_0_1_0_saved_is_cut_by_its_rules():
    text = "İzmir Łódź 5½ wo\u200erd 물 discuss isn't"
    settings = {"strip_accents": True, "normalize_words": "lemma", "stop_words": ["isn't"]}
    old = Analyzer.restored(settings)
    expected = [dict.fromkeys(["izmir", "łodz", "51", "wo", "rd", "discus", "isn"], 1)]
    assert counted_terms(old, [text]) == expected
    assert counted_terms(Analyzer.restored(old.settings()), [text]) == expected
    stem = {"normalize_words": "stem"}
    assert counted_terms(Analyzer.restored(stem), ["university"]) == [{"univers": 1}]
    assert counted_terms(Analyzer(**stem), ["university"]) == [{"universiti": 1}]
    with pytest.raises(ValueError, match="later simext"):
        Analyzer.restored({"version": 3})


@pytest.mark.parametrize(
    "options",
    [{}, {"ngram_range": (3, 3)}, {"tokens": "chars"}, {"tokens": str.split, "min_length": 4}],
)
def test_in_matching_every_text_that_is_not_blank_has_a_term(options, monkeypatch):
    monkeypatch.setattr("simext.text._analyzer.BATCH_BYTES", 50)
    texts = ["QZ", "many thanks", "👍👍", "???", "😡", "the who", "thanks", "a long enough text"]
    rows = counted_terms(Analyzer(matching=True, **options), [*texts, "", " \n", *texts])
    assert rows[:8] == rows[10:] and all(rows[:8]) and rows[8:10] == [{}, {}]
    assert not any(rows[i].keys() & rows[j].keys() for i in (0, 2, 3, 4) for j in range(i))


def test_in_matching_signs_tell_words_apart():
    analyzer = Analyzer(stop_words=None, min_length=1, matching=True)
    assert counted_terms(analyzer, ["C++11, C#; C g++ A+ a+b ab# 5++ 用C#写"]) == [
        dict.fromkeys(["c++", "11", "c", "g++", "a+", "a", "b", "ab", "5", "用", "写"], 1)
        | {"c#": 2}
    ]


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (1, 2), (2, 5)])
def test_word_ngrams(sizes, monkeypatch):
    monkeypatch.setattr("simext.text._analyzer.BATCH_BYTES", 2000)
    texts, new = noise(400, "abc   "), noise(100, "abd   ", 1)
    ours = TextVectorizer("count", ["ab"], ngram_range=sizes, min_length=1, min_df=2, n_jobs=3)
    theirs = CountVectorizer(stop_words=["ab"], ngram_range=sizes, token_pattern=r"\w+", min_df=2)
    assert (ours.fit_transform(texts) != theirs.fit_transform(texts)).nnz == 0
    assert (ours.transform(new) != theirs.transform(new)).nnz == 0
    assert "vocabulary_" not in vars(ours) and ours.vocabulary_ == theirs.vocabulary_
    assert not private_paths(ours)
    assert (pickle.loads(pickle.dumps(ours)).transform(new) != theirs.transform(new)).nnz == 0
    assert ours.fit(new).vocabulary_ == theirs.fit(new).vocabulary_
    assert ours.transform([]).shape[0] == ours.transform([""]).nnz == 0


def test_ngrams_of_words_with_spaces_go_by_name():
    options = {"tokens": lambda text: text.split(","), "ngram_range": (1, 2)}
    assert terms("new york,new,york", **options)["new york"] == 2
    vectorizer = TextVectorizer("count", **options).fit(["new,york"])
    assert vectorizer.transform(["new york"]).toarray().tolist() == [[0, 1, 0]]


def test_a_vocabulary_grows_and_shrinks():
    analyzer = Analyzer(ngram_range=(1, 2))
    first, _ = analyzer.count(["red fox"], 1).learn()
    _, new = analyzer.count(["red owl"], 1).columns_adding(first)
    second, other = first.plus(new), first.plus(["elk"])
    assert second.names() == ["fox", "red", "red fox", "owl", "red owl"]
    assert second.sizes().tolist() == [1, 1, 2, 1, 2]
    counted = analyzer.count(["red owl", "elk"], 1)
    assert counted.columns_in(first).tolist() == [-1, -1, 1, -1]
    assert counted.columns_in(second).tolist() == [-1, 3, 1, 4]
    assert counted.columns_in(other).tolist() == [3, -1, 1, -1]
    arrays = second.take(np.array([1, 4])).to_arrays()
    assert b"fox" not in b"".join(map(bytes, arrays.values()))
    assert Vocabulary.from_arrays(arrays).names([1, 0]) == ["red owl", "red"]
    with pytest.raises(ValueError, match="damaged"):
        Vocabulary.from_arrays(arrays | {"grams": arrays["grams"] + 5})


@pytest.mark.parametrize(
    "column", [pa.array, lambda texts: pa.chunked_array([texts]), pl.Series, pd.Series, np.array]
)
def test_columns_are_texts(column):
    assert list(TextVectorizer().fit(column(["aa bb", "cc"])).vocabulary_) == ["aa", "bb", "cc"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one string", {}, "texts must be a list"),
        (pd.DataFrame({"text": ["aa"]}), {}, "not one DataFrame"),
        (pl.DataFrame({"text": ["aa"]}), {}, "not one DataFrame"),
        (pa.table({"text": ["aa"]}), {}, "not one Table"),
        (pa.array(["aa", None]), {}, r"texts\[1\] is None"),
        (["aa"], {"stop_words": "klingon"}, "one of arabic"),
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


def test_emoji_are_words_when_matching():
    analyzer = Analyzer(stop_words=None, min_length=1, matching=True)
    found = counted_terms(analyzer, ["Great👍🏽day ❤️ ❤", "好👎👎 é c++ 中c#", "Acme® 5° ─ 🇫🇷"])
    assert found == [
        {"great": 1, "👍🏽": 1, "day": 1, "❤": 2},
        dict.fromkeys(["好", "👎👎", "é", "c++", "中", "c#"], 1),
        dict.fromkeys(["acme", "5", "🇫🇷"], 1),
    ]
