"""Quality on R8, WebKB, BBC and 20 Newsgroups, and the papers' figures."""

import numpy as np
import paper_figures
import pytest
from numpy.testing import assert_array_equal
from reproduce_papers import means

import simext


@pytest.mark.parametrize("measure", simext.measures(), ids=str)
def test_search_is_exact_on_real_text(large, measure):
    X = simext.TextVectorizer("count" if len(measure.name) % 2 else "tfidf").fit_transform(
        large("webkb").texts
    )
    scores = measure.sign * simext.pairwise(X[::9], X, measure)
    assert_array_equal(
        simext.top_k(X[::9], X, measure=measure).indices, np.argsort(-scores, kind="stable")[:, :10]
    )


@pytest.mark.parametrize("name", ["r8", "webkb"])
def test_blab_and_stb_protocols(large, name):
    ours = means(large(name), ["measure", "features"], protocol="blab")
    for measure in ("cosine", "smtp", "blab", "euclidean", "manhattan"):
        printed = dict(zip(paper_figures.FEATURES, paper_figures.BLAB[name, measure], strict=True))
        assert ours[measure, "all"] == pytest.approx(printed["all"], abs=0.02)
        for features in paper_figures.FEATURES[1:] if measure in ("cosine", "smtp", "blab") else ():
            assert ours[measure, features] == pytest.approx(printed[features], abs=0.025)
    ours = means(large(name), ["measure", "features"], protocol="stb", features="all")
    for measure, expected in paper_figures.STB[name].items():
        assert ours[measure, "all"] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(("name", "k", "least"), [("r8", 8, 0.70), ("webkb", 4, 0.58)])
@pytest.mark.parametrize("protocol", ["blab", "stb"])
def test_clustering_protocols(large, name, k, least, protocol):
    ranking = simext.compare(large(name), protocol=protocol, task="cluster", k=k).ranking
    assert ranking[-1]["purity"] >= least, {
        row["measure"]: round(row["purity"], 3) for row in ranking
    }


def test_synonym_protocol(large):
    scores = simext.compare(large("bbc"), protocol="synonym", measures=["cosine", "jaccard"]).scores
    ours = {(row["measure"], row["steps"]): row["accuracy"] for row in scores}
    assert ours["cosine", "T"] >= 0.906 and ours["cosine", "TMA"] >= 0.93
    assert ours["jaccard", "TMA"] >= max(0.92, ours["jaccard", "TM"])


@pytest.mark.parametrize("name", ["bbc", "webkb"])
def test_the_verdict_decides(large, name):
    ranking = simext.compare(large(name), reference=False).ranking
    assert min(row["difference"] for row in ranking if row["tied"]) > -0.015
