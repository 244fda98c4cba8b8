"""SynonymClassifier."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import simext


def marked(sample):
    """Texts in which "report" is popular everywhere, and "zebra" only in one class."""
    texts, labels = sample.texts[::4], sample.labels[::4]
    return [
        f"{text} report {'zebra' * (label == 'hiking' and i % 10 > 0)}"
        for i, (text, label) in enumerate(zip(texts, labels, strict=True))
    ], labels


def test_learnt_terms_and_emphasis(sample):
    model = simext.SynonymClassifier(synonyms=False).fit(*marked(sample))
    assert model.non_characterizing_terms_ == ["report"]
    assert {name: found for name, found in model.discriminating_terms_.items() if found} == {
        "hiking": ["zebra"]
    }
    texts, labels = ["pear plum", "mango", "zebra tiger"], ["fruit", "fruit", "beast"]
    for emphasize, expected in ((False, "fruit"), (True, "beast")):
        assert (
            simext.SynonymClassifier("jaccard", emphasize=emphasize)
            .fit(texts, labels)
            .predict(["pear zebra"])
            .item()
            == expected
        )
    assert model.predict(["", "of"]).tolist() == ["baking"] * 2


@pytest.mark.parametrize("measure", ["cosine", "jaccard", "manhattan"])
def test_leave_one_out_equals_refitting(sample, measure):
    texts, labels = marked(sample)
    model = simext.SynonymClassifier(measure, weighting="count", popularity=0.89)
    assert_array_equal(
        model.fit(texts, labels).leave_one_out(),
        cross_val_predict(model, texts, labels, cv=LeaveOneOut()),
    )
