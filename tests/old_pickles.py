"""What tests/data/pickles-0.1.0 holds. Run with simext 0.1.0 installed, it writes that folder."""

import pickle
from pathlib import Path

import numpy as np
from scipy import sparse

import simext

FOLDER = Path(__file__).parent / "data" / "pickles-0.1.0"
TEXTS = [
    "The red fox chased seven geese across Łódź",
    "A grey owl hunts mice by night",
    "Foxes and owls both hunt mice",
    "Knead the dough, then bake the loaves",
    "My loaf did not rise in the cold oven",
    "Bake 5½ loaves of bread in a hot oven",
]
LABELS = ["wild"] * 3 + ["baking"] * 3
QUESTIONS = ["an owl and a fox hunting", "bake bread in the oven", "5½ geese in Łódź"]
ROWS = sparse.csr_array(
    [[1.0, 2, 0, 0], [2, 1, 1, 0], [3, 0, 1, 0], [0, 0, 2, 1], [0, 1, 0, 3], [0, 0, 1, 4]]
)
QUERIES = sparse.csr_array([[1.0, 1, 0, 0], [0, 1, 2, 5]])


def ochiai(s):
    return s.shared / (s.x_terms * s.y_terms) ** 0.5


def changed(index, more):
    index.add(more)
    index.remove([1])
    return index


def make():
    mine = simext.define_measure("ochiai", ochiai)
    vectorizer = simext.TextVectorizer(normalize_words="lemma", ngram_range=(1, 2))
    return {
        "Index": changed(simext.Index(ROWS, "smtp(penalty=.5)"), QUERIES),
        "Index-own-measure": simext.Index(ROWS, mine),
        "TextIndex": changed(simext.TextIndex(TEXTS, normalize_words="stem"), ["a hot fox"]),
        "TextIndex-kl": simext.TextIndex(TEXTS, "kl", weighting="count"),
        "TextVectorizer": vectorizer.fit(TEXTS),
        "TextVectorizer-bm25": simext.TextVectorizer("bm25", strip_accents=True).fit(TEXTS),
        "SynonymClassifier": simext.SynonymClassifier().fit(TEXTS, LABELS),
        "KNeighborsClassifier": simext.KNeighborsClassifier(3, "it_sim").fit(ROWS, LABELS),
        "KNeighborsTransformer": simext.KNeighborsTransformer(2, "stb").fit(ROWS),
        "CentroidClassifier": simext.CentroidClassifier("smtp").fit(ROWS, LABELS),
        "KMeans": simext.KMeans(2, "euclidean", random_state=0).fit(ROWS),
        "KMeans-own-measure": simext.KMeans(2, mine, random_state=0).fit(ROWS),
        "Pairs": simext.join(ROWS, threshold=0.5),
    }


def ask(name, saved):
    """The object's answers, as a list of arrays."""
    if name == "Pairs":
        return [saved.to_sparse().toarray()]
    inputs = QUESTIONS if name.startswith(("Text", "Synonym")) else QUERIES
    if "Index" in name:
        return [*saved.top_k(inputs, 3), *saved.top_k(k=2), saved.ids]
    methods = [method for method in ("predict", "transform") if hasattr(saved, method)]
    methods += ["predict_proba"] * (name == "KNeighborsClassifier")
    answers = (getattr(saved, method)(inputs) for method in methods)
    return [one.toarray() if sparse.issparse(one) else np.asarray(one) for one in answers]


if __name__ == "__main__":
    import old_pickles  # so that pickles name ochiai by this module

    assert simext.__version__ == "0.1.0"
    FOLDER.mkdir(exist_ok=True)
    for name, made in old_pickles.make().items():
        answers = [answer.tolist() for answer in ask(name, made)]
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps((made, answers)))
