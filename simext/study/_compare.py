"""The entry to every study."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from simext._base.checks import check_k
from simext._measures import MeasureLike, as_measure
from simext._search.votes import check_weights
from simext.corpus import Corpus
from simext.study import _paper_kmeans, _paper_knn, _paper_synonyms, _restarts, _validation
from simext.study._cells import Labelled
from simext.study._code import ESTIMATORS
from simext.study._papers import PAPERS
from simext.study._plan import Features, Plan
from simext.study._result import Study
from simext.text._analyzer import check_texts
from simext.text._weighting import check_weighting

TASKS = ("classify", "cluster")


def compare(
    texts: Iterable[str] | Corpus | Mapping[str, Corpus],
    labels: Iterable[Any] | None = None,
    *,
    measures: MeasureLike | Iterable[MeasureLike] | None = None,
    weightings: str | Iterable[str] | None = None,
    features: Features | Iterable[Features] | None = None,
    k: int | Iterable[int] | None = None,
    classifiers: str | Iterable[str] | None = None,
    baseline: MeasureLike | None = None,
    reference: bool | None = None,
    task: str = "classify",
    protocol: str | None = None,
    folds: int | None = None,
    weights: str | None = None,
    metric: str | None = None,
    alpha: float = 0.05,
    random_state: int | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    **analysis: Any,
) -> Study:
    """Finds which measure suits a corpus, and whether its lead is real.

    Parameters
    ----------
    texts, labels
        Texts and their labels; or a `Corpus`; or a mapping from names to corpora.
    measures : list, optional
        By default every built-in one but shared_surprisal.
    weightings : list of str, optional
        TextVectorizer's. By default "sublinear".
    features : list of int or "all", optional
        How many of the most frequent terms to keep. By default all.
    k : list of int, optional
        Numbers of neighbours to choose among (by default 1 to 30), or of clusters (by default the
        number of classes).
    classifiers : list of "knn", "centroid" or "kernel", optional
        By default "knn".
    baseline : str or Measure, optional
        Also test each candidate against this one: a candidate's name, or a measure, which is
        taken with the first of each other setting.
    reference : bool, optional
        Whether to add a row for TextClassifier, outside the test. By default, up to 200 classes.
    task : "classify" or "cluster"
    protocol : "blab", "stb" or "synonym", optional
        Run that paper's experiment in place of cross-validation.
    folds : int, optional
        Folds, or k-means starts. By default 10.
    weights : "rank" or "uniform", optional
    metric : str, optional
        What to rank by. By default "accuracy", or "nmi" for clustering.
    alpha : float
        The accepted chance that the verdict names any difference that is not real.
    random_state : int, optional
        By default 0, or the paper's.
    n_jobs : int, optional
    progress : bool
    **analysis
        TextVectorizer's tokens, ngram_range, lowercase, strip_accents, min_length, stop_words,
        normalize_words and language. A list tries each, as in ``stop_words=["english", None]``
        or ``ngram_range=[(1, 1), (1, 2)]``.

    Examples
    --------
    >>> texts = ["red fox", "red hen", "red cow", "blue sky", "blue sea", "blue ink"]
    >>> study = compare(texts, list("aaabbb"), measures=["jaccard", "dice"])
    >>> study.ranking[0]["accuracy"], study.ranking[0]["alike"]
    (1.0, ['dice'])
    """
    classifiers = _listed(classifiers)
    if weights is not None:
        check_weights(weights)
    for name, value, allowed in (
        ("task", task, TASKS),
        ("protocol", protocol, (None, *PAPERS, "synonym")),
        *(("classifiers", one, tuple(ESTIMATORS)) for one in classifiers),
    ):
        if value not in allowed:
            raise ValueError(
                f"{name} must be one of {', '.join(filter(None, allowed))}, not {value!r}"
            )
    if folds is not None and check_k(folds, "folds") < 2:
        raise ValueError("folds must be at least 2")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}")
    if not isinstance(random_state, Integral | None):
        raise TypeError(f"random_state must be a whole number or None, not {random_state!r}")
    for name in analysis:
        if name in ("measure", "weighting", "classifier"):
            raise TypeError(f"compare has no argument {name!r}; it takes {name}s=")
    plan = Plan(
        task,
        protocol,
        list(dict.fromkeys(map(as_measure, _listed(measures)))),
        _listed(weightings),
        [n if n == "all" else check_k(n, "features") for n in _listed(features)],
        classifiers,
        sorted(map(check_k, _listed(k))),
        baseline,
        reference,
        folds,
        weights,
        metric,
        alpha,
        random_state,
        analysis,
        n_jobs,
        progress,
    )
    for weighting in plan.weightings:
        check_weighting(weighting)
    if len(set(map(str, plan.measures))) < len(plan.measures):
        raise ValueError(
            "two of the measures have one name, so their results could not be told apart"
        )
    corpora = [Labelled.of(name, corpus) for name, corpus in _corpora(texts, labels).items()]

    if protocol is None:
        return (_validation.classify if task == "classify" else _restarts.cluster)(corpora, plan)
    if protocol != "synonym":
        return (_paper_knn.classify if task == "classify" else _paper_kmeans.cluster)(
            corpora, plan, PAPERS[protocol]
        )
    if task == "cluster":
        raise ValueError("the synonym paper has no clustering experiment")
    return _paper_synonyms.synonym(corpora, plan)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return (
        list(dict.fromkeys(given))
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )


def _corpora(texts: Any, labels: Iterable[Any] | None) -> Mapping[str, Corpus]:
    if isinstance(texts, Mapping):
        if not texts or not all(isinstance(corpus, Corpus) for corpus in texts.values()):
            raise TypeError(
                "several corpora must be a mapping from names to what read_corpus returns"
            )
        return texts
    if isinstance(texts, Corpus):
        return {
            "the corpus": texts if labels is None else Corpus(texts.texts, list(labels), texts.ids)
        }
    texts = list(check_texts(texts))
    return {
        "the corpus": Corpus(
            texts, None if labels is None else list(labels), list(map(str, range(len(texts))))
        )
    }
