"""Every measure straight from its definition, in dense NumPy. It shares no code with simext."""

import numpy as np
from scipy import sparse
from scipy.special import rel_entr, xlogy

DISTANCES_WHEN_EMPTY = {
    "cover": 1,
    "hellinger": 1,
    "jensen_shannon": np.sqrt(np.log(2)),
    "bhattacharyya": np.inf,
    "kl": np.inf,
    "cross_entropy": np.inf,
}


def divide(top, bottom):
    return np.where(bottom != 0, top / np.where(bottom != 0, bottom, 1), 0)


def score_row(x, Y, name, sigma, rarity, alpha=None, beta=None, penalty=1, smoothing=0.1):
    both = (x != 0) & (Y != 0)
    shared, either = both.sum(1), ((x != 0) | (Y != 0)).sum(1)
    nx, ny = (x != 0).sum(), (Y != 0).sum(1)
    p, q = divide(x, x.sum()), divide(Y, Y.sum(1, keepdims=True))
    p_smooth, q_smooth = ((1 - smoothing) * v + smoothing / len(x) for v in (p, q))
    usual = 0.5 if name == "blab" else 1
    alpha, beta = (usual if value is None else value for value in (alpha, beta))

    def stb():
        A, B, Z = (x * both).sum(1), (Y * both).sum(1), x.sum() * Y.sum(1)
        return A * B / Z * (1 - (x.sum() - A) * (Y.sum(1) - B) / Z)

    def smtp():
        g = np.where(sigma > 0, (1 + np.exp(-(divide(x - Y, sigma) ** 2))) / 2, (1 + (x == Y)) / 2)
        return ((g * both).sum(1) + penalty * shared) / ((1 + penalty) * either)

    def weighted_jaccard():
        return np.minimum(x, Y).sum(1) / np.maximum(x, Y).sum(1)

    def jensen_shannon():
        m = (p + q) / 2
        return np.sqrt(np.maximum((rel_entr(p, m) + rel_entr(q, m)).sum(1) / 2, 0))

    formulas = {
        "dot": lambda: Y @ x,
        "cosine": lambda: Y @ x / np.linalg.norm(x) / np.linalg.norm(Y, axis=1),
        "euclidean": lambda: np.linalg.norm(x - Y, axis=1),
        "tanimoto": lambda: Y @ x / (x @ x + (Y * Y).sum(1) - Y @ x),
        "manhattan": lambda: abs(x - Y).sum(1),
        "weighted_jaccard": weighted_jaccard,
        "jaccard": lambda: shared / either,
        "dice": lambda: 2 * shared / (nx + ny),
        "overlap": lambda: shared / np.minimum(nx, ny),
        "tversky": lambda: divide(shared, shared + alpha * (nx - shared) + beta * (ny - shared)),
        "cover": lambda: (either - shared) / (nx + ny),
        "blab": lambda: alpha * (1 - (either - shared) / either) + beta * 2 * shared / (nx + ny),
        "stb": stb,
        "pdsm": lambda: weighted_jaccard() * (shared + 1) / (either + 1),
        "smtp": smtp,
        "isc": lambda: np.sqrt(p * q).sum(1),
        "bhattacharyya": lambda: -np.log(np.sqrt(p * q).sum(1)),
        "hellinger": lambda: np.linalg.norm(np.sqrt(p) - np.sqrt(q), axis=1) / np.sqrt(2),
        "jensen_shannon": jensen_shannon,
        "kl": lambda: rel_entr(p_smooth, q_smooth).sum(1),
        "cross_entropy": lambda: -xlogy(p, q_smooth).sum(1),
        "shared_surprisal": lambda: divide(-np.log(np.where(both, p + q, 1)).sum(1), shared),
        "it_sim": lambda: divide(2 * np.minimum(p, q) @ rarity, (p + q) @ rarity),
    }
    scores = formulas[name]()
    if name in ("euclidean", "manhattan"):
        return scores
    return np.where((nx == 0) | (ny == 0), DISTANCES_WHEN_EMPTY.get(name, 0), scores)


def pairwise(X, Y, name, **parameters):
    X, Y = (np.array(M.toarray() if sparse.issparse(M) else M, float) for M in (X, Y))
    used = [column[column != 0] for column in Y.T]
    sigma = np.array([values.std() if len(set(values)) > 1 else 0 for values in used])
    rarity = np.log(len(Y) / np.maximum((Y != 0).sum(0), 1))
    with np.errstate(all="ignore"):
        return np.array([score_row(x, Y, name, sigma, rarity, **parameters) for x in X])


def best(scores, k, higher_is_closer, leave_out_self=False):
    """Indices and scores of the top k in each line, by a stable sort."""
    order = np.argsort(-scores if higher_is_closer else scores, axis=1, kind="stable")
    if leave_out_self:
        order = order[order != np.arange(len(order))[:, None]].reshape(len(order), -1)
    return order[:, :k], np.take_along_axis(scores, order[:, :k], 1)


def passing(scores, threshold, higher_is_closer):
    slack = 4 * np.finfo(float).eps * abs(threshold) if np.isfinite(threshold) else 0
    return scores >= threshold - slack if higher_is_closer else scores <= threshold + slack


def random_rows(n, width, terms, seed, values="real"):
    """Text-like rows: Zipf columns, varied lengths, and some empty and repeated rows."""
    rng = np.random.default_rng(seed)
    lengths = (rng.lognormal(0, 0.8, n) * terms).astype(int) * (rng.random(n) > 0.01)
    columns = (width ** rng.random(lengths.sum())).astype(int) - 1
    rows = np.repeat(np.arange(n), lengths)
    X = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(n, width))
    if values == "binary":
        X.data[:] = 1
    elif values != "counts":
        X.data *= rng.lognormal(0, 1, X.nnz)
    if values == "signed":
        X.data *= rng.choice([-1, 1], X.nnz)
    return X[np.where(rng.random(n) < 0.05, rng.integers(0, n, n), np.arange(n))]
