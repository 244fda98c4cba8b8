"""What tests/data/bm25-v1.* and grown-v1.* hold. Run under simext 0.1.0, it writes them."""

import pickle
from pathlib import Path

import simext

DATA = Path(__file__).parent / "data"


def make():
    ranked = simext.TextIndex(["a b", "a c c", "a d", "e f", "", "C++ 👍"], "dot", weighting="bm25")
    # Over 1,000 texts, so that it is saved with old weights and with a removed text's word.
    grown = simext.TextIndex(
        ["gone e", "", *(f"a b{i % 7} c{i % 3}" for i in range(1000))], "euclidean"
    )
    grown.add(["e f"])
    grown.add(["e f c1", "👍"])
    grown.remove([0])
    return {"bm25": ranked, "grown": grown}


def ask(index):
    own = range(index.ids[-1] - 3, index.ids[-1] + 1)
    return [*index.top_k(["e zz", "c f c1", "👍"], 3), *index.top_k(own, 2), index.ids[:3]]


if __name__ == "__main__":
    assert simext.__version__ == "0.1.0"
    for name, index in make().items():
        index.save(DATA / f"{name}-v1.simext")
        answers = [answer.tolist() for answer in ask(index)]
        (DATA / f"{name}-v1.pickle").write_bytes(pickle.dumps((index, answers)))
