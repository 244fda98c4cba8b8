"""TextClassifier."""

import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from score_classifiers import calibration_error, split, usual_pipeline
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC
from test_pickles import private_paths

import simext
from simext._base.archive import write_archive
from simext._svm.calibration import curved, held_out_rows, learn_slopes, softmax
from simext.text import _classifier, _training
from simext.text._features import OPENING, Reader, learn_weights, weighed

NEW = ["the chain fell off my bike", "my loaf is too dense", "", "zyzzyva"]


@pytest.fixture(scope="module")
def model(sample):
    return simext.TextClassifier().fit(sample.texts, sample.labels)


def noisy_texts(n, n_classes, telling, seed=0):
    """Each word is one of its class's own with this chance."""
    random = np.random.default_rng(seed)
    labels = random.integers(0, n_classes, n)
    words = random.integers(0, 300, (n, 12))
    words = np.where(
        random.random((n, 12)) < telling, words // n_classes * n_classes + labels[:, None], words
    )
    return [" ".join(f"w{word}" for word in line) for line in words], labels


def test_decisions_equal_linear_svc_on_the_unfolded_rows(sample, monkeypatch):
    monkeypatch.setattr(_training, "TOLERANCE", 1e-4)
    texts, labels = sample.texts[::2], np.unique(sample.labels[::2], return_inverse=True)[1]
    reader, rows = Reader.learn(texts, {}, OPENING, None)
    weights = learn_weights(rows, labels, np.ones(len(texts), bool))
    train, test = (
        weighed(one, reader.kinds(), weights).to_scipy()
        for one in (rows, reader.read(sample.texts, 1))
    )
    theirs = LinearSVC(tol=1e-8, intercept_scaling=_training.CONSTANT).fit(train, labels)
    ours = simext.TextClassifier().fit(texts, labels)
    ours._model.slopes[:] = 1
    found = ours.decision_function(sample.texts)
    assert_allclose(found, theirs.decision_function(test), atol=2e-3)


@pytest.mark.parametrize(
    ("n_classes", "telling"), [(2, 0), (2, 0.2), (10, 0), (10, 0.2), (10, 0.6)]
)
@pytest.mark.parametrize("n_copies", [1, 2])
def test_probabilities_are_calibrated(n_classes, telling, n_copies):
    texts, labels = noisy_texts(6000, n_classes, telling)
    model = simext.TextClassifier().fit(texts[:2000] * n_copies, np.tile(labels[:2000], n_copies))
    assert calibration_error(model.predict_proba(texts[2000:]), labels[2000:]) < 0.05


def test_slopes_are_recovered():
    random, slopes = np.random.default_rng(0), np.array([2.0, 9, 4, 1])
    decisions = random.normal(-1, 0.8, (20_000, 5)).astype(np.float32)
    labels = (softmax(curved(decisions, slopes)).cumsum(axis=1) < random.random((20_000, 1))).sum(
        axis=1
    )
    assert_allclose(learn_slopes(decisions, labels, np.ones(20_000)), slopes, rtol=0.15)


def test_held_out_rows_leave_every_class_and_keep_copies_together():
    labels, copies = np.r_[0, 1, 2, 2, [3] * 96], np.r_[0, 0, 2, 3, np.arange(4, 52).repeat(2)]
    trials = held_out_rows(labels, copies, np.ones(100, bool))
    assert len(trials) == 5
    for trial in trials:
        assert set(np.delete(labels, trial)) == {0, 1, 2, 3}
        assert set(copies[trial]).isdisjoint(np.delete(copies, trial))


@pytest.mark.parametrize("labels", ["abbc", "baaa", "baab"])
def test_a_text_with_no_known_word_gets_the_prior(labels):
    model = simext.TextClassifier().fit(["red fox", "red hen", "blue sea", " "], list(labels))
    strangers = ["", "???", "foxes"]
    prior = [labels.count(name) / 4 for name in model.classes_]
    assert_allclose(model.predict_proba(strangers), [prior] * 3)
    assert set(model.predict(strangers)) == {max(labels, key=labels.count)}
    assert [(one["terms"], one["examples"]) for one in model.explain(strangers)] == [([], [])] * 3


@pytest.mark.parametrize(
    ("texts", "asked"),
    [
        (["it is good", "it is not good"], ["good", "not good"]),
        (["我喜欢猫", "今天下雨"], ["喜欢猫吗", "明天下雨"]),
        (["это собака", "это машина"], ["это собаками", "это машинами"]),
        (["👍", "😡"], ["👍", "😡"]),
        (["c++ tutor", "c# tutor"], ["c++", "c#"]),
    ],
)
def test_small_words_and_other_languages(texts, asked):
    assert simext.TextClassifier().fit(texts, [0, 1]).predict(asked).tolist() == [0, 1]


def test_explanations_add_up_to_the_decision(model, sample):
    inner, text = model._model, NEW[0]
    (found,) = model.explain([text], k=1000)
    place = model.classes_.tolist().index(found["label"])
    assert found["label"] == "cycling" and found["confidence"] == model.predict_proba([text]).max()
    assert {term for term, _ in found["terms"][:2]} <= {"chain", "bike", "my bike", "the chain"}
    assert all(sample.texts[i].startswith(text[:20]) for i, text, _ in found["examples"])
    assert {sample.labels[i] for i, _, _ in found["examples"]} == {"cycling"}
    (answers,) = inner.answers([text], 1)
    duals = inner.duals.toarray()[:, place]
    parts = duals * (inner.rows.to_scipy() @ inner.folded(answers.terms).to_scipy().toarray()[0])
    assert_allclose([w for *_, w in found["examples"]], -np.sort(-parts[parts > 0]), rtol=1e-4)
    decision = parts.sum() + _training.CONSTANT**2 * duals.sum()
    expected = curved(np.array([[decision]]), inner.slopes).item()
    assert model.decision_function([text])[0, place] == pytest.approx(expected, abs=1e-3)


def test_explanations_of_two_classes_and_of_unknown_forms():
    model = simext.TextClassifier().fit(["a wonderful film", "a dreadful film"], ["for", "against"])
    found = model.explain(["a film, Wonderfully!", "a dreadful one"], k=1)
    assert [one["terms"][0][0] for one in found] == ["wonderfully", "dreadful"]
    assert [one["examples"][0][:2] for one in found] == [
        (0, "a wonderful film"),
        (1, "a dreadful film"),
    ]


@pytest.mark.parametrize(
    "options",
    [{"opening": 0}, {"tokens": "chars"}, {"ngram_range": (1, 1)}, {"tokens": str.split},
     {"ngram_range": (1, 3), "stop_words": "english", "normalize_words": "stem"}],
)  # fmt: skip
def test_options(sample, options):
    model = simext.TextClassifier(**options).fit(sample.texts, sample.labels)
    assert model.predict(NEW[:1]) == "cycling" and model.explain(NEW)[0]["terms"]
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(NEW), model.predict_proba(NEW)
    )


def test_weights():
    texts, labels = noisy_texts(400, 2, 0.1)
    asked, _ = noisy_texts(200, 2, 0, seed=1)
    plain = simext.TextClassifier().fit(texts, labels)
    assert (
        simext.TextClassifier(class_weight={0: 0.01}).fit(texts, labels).predict(asked).mean() > 0.9
    )
    padded = simext.TextClassifier().fit(
        texts + asked, [*labels, *[0] * 200], [1] * 400 + [0] * 200
    )
    assert_allclose(padded.predict_proba(asked), plain.predict_proba(asked), atol=0.01)


def test_threads_batches_and_iterators_change_nothing(monkeypatch):
    texts, labels = noisy_texts(600, 20, 0.3)
    expected = simext.TextClassifier(n_jobs=1).fit(texts, labels).predict_proba(texts)
    monkeypatch.setattr(_classifier, "BATCH", 70)
    model = simext.TextClassifier(n_jobs=3).fit(iter(texts), labels[:, None])
    assert_array_equal(model.predict_proba(iter(texts)), expected)
    assert model.predict_proba([]).shape == (0, 20) and model.explain([]) == []


def test_cross_predict_equals_fitting_on_each_fold(sample):
    texts, labels = np.array(sample.texts), np.unique(sample.labels, return_inverse=True)[1]
    folds = [np.arange(first, 200, 3) for first in range(3)]
    for fold, found in zip(
        folds, _training.cross_predict(sample.texts, labels, folds, {}, 2), strict=True
    ):
        model = simext.TextClassifier().fit(np.delete(texts, fold), np.delete(labels, fold))
        assert_array_equal(found, model.predict(texts[fold]))


@pytest.mark.parametrize(
    ("texts", "labels", "error", "cause"),
    [
        ("one text", [0], TypeError, "list"),
        (["a", None], [0, 1], TypeError, r"texts\[1\]"),
        (["a", "b"], [0, 0], ValueError, "2 classes"),
        (["a", "b"], [0], ValueError, "label for each"),
        (["a", "b"], ["x", np.nan], ValueError, "missing label"),
        (["", " "], [0, 1], ValueError, "no terms"),
        ([], [], ValueError, "no terms"),
    ],
)
def test_bad_input(texts, labels, error, cause):
    with pytest.raises(error, match=cause):
        simext.TextClassifier().fit(texts, labels)


def test_scikit_learn_can_drive_it(model, sample):
    search = GridSearchCV(clone(model), {"C": [0.3, 1]}, scoring="neg_log_loss", cv=2)
    assert search.fit(sample.texts, sample.labels).predict(NEW[:1]) == "cycling"
    assert not private_paths(model)


@pytest.mark.parametrize("names", [["a", "b"], [3, 7], [False, True], np.array(["é", "ß"], object)])
def test_save_and_load(tmp_path, names):
    texts, labels = noisy_texts(100, 2, 0.3)
    model = simext.TextClassifier(2, class_weight={names[0]: 3}, stop_words=("w1",))
    model.fit(texts, np.asarray(names)[labels]).save(tmp_path / "model")
    loaded = simext.TextClassifier.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.explain(texts[:5]) == model.explain(texts[:5])
    assert (loaded.C, loaded.class_weight, loaded.stop_words) == (2, {names[0]: 3}, ("w1",))
    assert loaded.classes_.dtype == model.classes_.dtype
    assert all(
        name.endswith((".npy", ".json")) for name in zipfile.ZipFile(tmp_path / "model").namelist()
    )


def test_damaged_files_are_refused(model, tmp_path):
    path, (header, arrays) = tmp_path / "model", model._model.state()
    header["settings"] = {}
    changes = [
        ({"version": 2}, {}),
        ({"width": 3}, {}),
        ({"width": 2**31 - 1}, {}),
        ({"classes": ["a"]}, {}),
    ]
    changes += [({}, {name: array[:-1]}) for name, array in arrays.items() if array.ndim == 1]
    changes += [
        ({}, {name: arrays[name] + 10**7}) for name in ("columns", "rows_indices", "duals_indices")
    ]
    for in_header, in_arrays in changes:
        write_archive(path, header | in_header, arrays | in_arrays)
        with pytest.raises(ValueError, match="cannot load"):
            simext.TextClassifier.load(path)


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path):
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="function"):
        simext.TextClassifier(tokens=str.split).fit(["a", "b"], [0, 1]).save(tmp_path / "model")
    assert simext.TextClassifier.load(tmp_path / "model").predict(NEW[:1]) == "cycling"


@pytest.mark.parametrize("name", ["r8", "20ng", "mr", "banking77"])
def test_it_beats_the_usual_pipeline(large, name):
    train, test = split(large(name))
    model = simext.TextClassifier().fit(*train)
    assert model.score(*test) > usual_pipeline().fit(*train).score(*test)
    assert (
        calibration_error(model.predict_proba(test[0]), model.classes_.searchsorted(test[1])) < 0.04
    )
