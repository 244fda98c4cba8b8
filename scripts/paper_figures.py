"""Figures from the three papers, for scripts/reproduce_papers.py and the tests."""

FEATURES = [10, 50, 100, 200, 350, 3000, 6000, "all"]

# Accuracy in Tables 6-13 of the BLAB-SM paper, by feature count.
BLAB = {
    ("r8", "euclidean"): [0.642, 0.817, 0.839, 0.821, 0.78, 0.652, 0.593, 0.882],
    ("r8", "cosine"): [0.638, 0.843, 0.87, 0.897, 0.905, 0.901, 0.891, 0.884],
    ("r8", "tanimoto"): [0.68, 0.442, 0.852, 0.871, 0.88, 0.9, 0.904, 0.904],
    ("r8", "manhattan"): [0.71, 0.813, 0.847, 0.828, 0.76, 0.517, 0.521, 0.527],
    ("r8", "kl"): [0.696, 0.6245, 0.555, 0.53, 0.516, 0.323, 0.308, 0.301],
    ("r8", "smtp"): [0.641, 0.853, 0.884, 0.897, 0.902, 0.907, 0.907, 0.905],
    ("r8", "blab"): [0.72, 0.853, 0.879, 0.9, 0.904, 0.907, 0.904, 0.902],
    ("webkb", "euclidean"): [0.611, 0.684, 0.617, 0.578, 0.567, 0.431, 0.407, 0.76],
    ("webkb", "cosine"): [0.614, 0.729, 0.747, 0.77, 0.778, 0.782, 0.785, 0.76],
    ("webkb", "tanimoto"): [0.484, 0.348, 0.464, 0.54, 0.583, 0.729, 0.739, 0.76],
    ("webkb", "manhattan"): [0.618, 0.652, 0.536, 0.461, 0.451, 0.404, 0.398, 0.398],
    ("webkb", "kl"): [0.612, 0.236, 0.394, 0.389, 0.388, 0.386, 0.387, 0.387],
    ("webkb", "smtp"): [0.59, 0.774, 0.781, 0.8, 0.812, 0.807, 0.806, 0.804],
    ("webkb", "blab"): [0.587, 0.766, 0.778, 0.807, 0.825, 0.816, 0.815, 0.814],
}

# The STB-SM protocol on all features, from an independent NumPy run: the paper's own tables were
# not at hand.
STB = {
    "r8": {
        "stb": 0.903,
        "pdsm": 0.906,
        "jaccard": 0.902,
        "cosine": 0.890,
        "euclidean": 0.619,
        "manhattan": 0.533,
    },
    "webkb": {
        "stb": 0.809,
        "pdsm": 0.816,
        "jaccard": 0.818,
        "cosine": 0.761,
        "euclidean": 0.567,
        "manhattan": 0.447,
    },
}

# The three results that the synonym paper gives as numbers.
SYNONYM = {("cosine", "no steps"): 0.906, ("jaccard", "TMA"): 0.924, ("cover", "TMA"): 0.922}
