"""Pickles of earlier releases open with the same answers, and new ones name only public paths."""

import pickle
import pickletools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from old_pickles import FOLDER, LABELS, ROWS, TEXTS, ask, make

import simext

NAMES = sorted(path.stem for path in FOLDER.iterdir())


def assert_answers(name, saved, expected):
    for found, wanted in zip(ask(name, saved), expected, strict=True):
        if found.dtype.kind == "f":
            assert_allclose(found, wanted, rtol=1e-12)
        else:
            assert_array_equal(found, np.array(wanted))


@pytest.mark.parametrize("name", NAMES)
def test_pickles_of_0_1_0(name):
    saved, expected = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    assert_answers(name, saved, expected)
    assert_answers(name, pickle.loads(pickle.dumps(saved)), expected)


def private_paths(thing):
    words = (str(word) for _, word, _ in pickletools.genops(pickle.dumps(thing)))
    return {word for word in words if re.fullmatch(r"simext(\.\w+)*\._.*", word)}


def test_new_pickles_name_only_public_paths():
    made = make() | {
        "Measure": simext.measure("smtp", reference=ROWS),
        "KernelClassifier": simext.KernelClassifier("stb").fit(ROWS, LABELS),
        "TextClassifier": simext.TextClassifier().fit(TEXTS, LABELS),
        "Duplicates": simext.dedupe(TEXTS),
        "Neighbors": simext.top_k(ROWS),
    }
    assert {name: paths for name in made if (paths := private_paths(made[name]))} == {}
