"""TextClassifier's model and its file. Importing scikit-learn would slow `simext classify`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from simext._base.archive import reading_archive, write_archive
from simext._base.checks import check_row_weights
from simext._base.files import Path
from simext._base.labels import encode_labels
from simext._matrix import Array, Matrix, as_matrix
from simext._svm.calibration import (
    KNOTS,
    MAX_CELLS,
    curved,
    for_each_class,
    held_out_rows,
    learn_slopes,
    softmax,
)
from simext._svm.costs import ClassWeight
from simext._svm.linear import Weights, native
from simext.text._analyzer import Analyzer
from simext.text._features import OPENING, Folded, Reader, has_words, opening_of, weighed
from simext.text._training import CONSTANT, Training
from simext.text._vocabulary import Vocabulary

FORMAT, VERSION = "simext classifier", 1
# Texts read at a time. Fewer would look the same terms up more often.
BATCH = 50_000


class Answers(NamedTuple):
    """For some texts."""

    texts: list[str]
    terms: Matrix  # their weighed rows
    known: Array  # whether each has a known word
    scores: Array  # by class; their softmax is the probabilities

    @property
    def labels(self) -> Array:
        return self.scores.argmax(axis=1)

    @property
    def confidences(self) -> Array:
        return softmax(self.scores).max(axis=1)


@dataclass
class TextModel:
    reader: Reader
    term_weights: Array
    columns: Array  # as in Folded
    shares: Array
    rows: Matrix  # of the training texts that have a dual, folded and weighed
    duals: sparse.csc_array  # those texts by machines
    positions: Array  # theirs among all the training texts
    openings: list[str]  # their first characters, for explanations
    classes: Array
    prior: Array
    slopes: Array  # of the calibration curve
    ids: list[str] | None = None  # theirs in the file that they came from
    n_without_terms: int = 0  # of the training texts
    _weights: Weights | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.kinds = self.reader.kinds()

    @classmethod
    def train(
        cls,
        texts: list[str],
        y: Any,
        options: Mapping[str, Any],
        *,
        C: float = 1.0,
        class_weight: ClassWeight = None,
        sample_weight: Any = None,
        opening: int = OPENING,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> TextModel:
        classes, labels = encode_labels(y, len(texts))
        reader, rows = Reader.learn(texts, options, opening, n_jobs, progress)
        folded = Folded.of(rows, reader.kinds())
        del rows
        filled = has_words(folded.rows, folded.kinds)
        if not filled.any():
            raise ValueError(f"the {len(texts):,} texts have no terms to learn from")
        weights = check_row_weights(sample_weight, len(texts))
        training = Training(folded, labels, classes, weights * filled, C, class_weight)
        # A held-out text whose copy was learnt from would make the model seem surer than it is.
        copies = np.array(list(map(dict[str, int]().setdefault, texts, range(len(texts)))))
        held_out = held_out_rows(labels, copies, training.weights > 0)
        final, *trials = training.run([np.empty(0, int), *held_out], n_jobs, progress)
        known = np.concatenate([one.known for one in (final, *trials)])
        asked = np.concatenate([np.empty(0, int), *held_out])[known]
        decisions = np.concatenate([one.solution.decisions for one in (final, *trials)])[known]
        positions = np.flatnonzero(np.bincount(final.solution.duals.indices))
        return cls(
            reader,
            final.weights[folded.columns],
            folded.columns,
            folded.shares,
            native(final.rows.take(positions)),
            final.solution.duals[positions],
            positions,
            [opening_of(texts[i], OPENING) for i in positions.tolist()],
            classes,
            _prior(labels, weights),
            learn_slopes(for_each_class(decisions), labels[asked], weights[asked]),
            n_without_terms=int(np.count_nonzero(~filled)),
        )

    def answers(
        self, texts: list[str], n_jobs: int | None, progress: bool = False
    ) -> Iterator[Answers]:
        """In batches, of which there is at least one."""
        if self._weights is None:
            self._weights = Weights(self.rows, self.duals, CONSTANT, n_jobs)
        step = min(BATCH, MAX_CELLS // len(self.classes) + 1)
        for first in range(0, max(len(texts), 1), step):
            some = texts[first : first + step]
            terms = weighed(self.reader.read(some, n_jobs, progress), self.kinds, self.term_weights)
            decisions = self._weights.decide(self.folded(terms), n_jobs)
            scores, known = (
                curved(for_each_class(decisions), self.slopes),
                has_words(terms, self.kinds),
            )
            scores[~known] = np.log(np.maximum(self.prior, np.finfo(float).tiny))
            yield Answers(some, terms, known, scores)

    def folded(self, terms: Matrix) -> Matrix:
        """In the columns of the training rows, which may then repeat."""
        columns, values = self.columns.take(terms.indices), self.shares.take(terms.indices)
        values *= terms.values
        return Matrix(terms.indptr, columns, values, (terms.shape[0], self.rows.shape[1]))

    # ---- Saving ----

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """A header and arrays, for a file or a pickle."""
        header = {
            "format": FORMAT,
            "version": VERSION,
            "analyzer": self.reader.analyzer.settings(),
            "opening": self.reader.opening,
            "classes": self.classes.tolist(),
            "class_type": self.classes.dtype.str,
            "width": self.rows.shape[1],
            "openings": self.openings,
            "ids": self.ids,
        }
        arrays = {
            name: getattr(self, name)
            for name in ("term_weights", "columns", "shares", "positions", "prior", "slopes")
        }
        for name, matrix in (("rows", self.rows), ("duals", as_matrix(self.duals.T))):
            arrays |= {f"{name}_{part}": getattr(matrix, part) for part in Matrix._fields[:3]}
        for name in ("terms", "pieces"):
            parts = getattr(self.reader, name).to_arrays()
            arrays |= {f"{name}_{part}": array for part, array in parts.items()}
        return header, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], array: Callable[..., Array]) -> TextModel:
        """`array` is as Archive's. What the solver trusts is checked here."""

        def numbers(name: str, size: int | None = None) -> Array:
            values = array(name, np.floating, shape=(size,))
            if not np.isfinite(values).all():
                raise ValueError(f"{name} is not finite")
            return values

        def matrix(name: str, shape: tuple[int, int]) -> sparse.csr_array:
            indices, indptr = (
                array(f"{name}_{part}", np.integer) for part in ("indices", "indptr")
            )
            made = sparse.csr_array((numbers(f"{name}_values"), indices, indptr), shape)
            made.check_format(full_check=True)
            return made

        analyzer = Analyzer.restored(header["analyzer"])
        terms, pieces = Vocabulary.read(array, "terms"), Vocabulary.read(array, "pieces")
        reader = Reader(analyzer, int(header["opening"]), terms, pieces)
        n_terms, n_rows = len(reader.terms) + len(reader.pieces), len(header["openings"])
        classes = np.array(header["classes"], object if header["class_type"] == "|O" else None)
        columns, width = array("columns", np.int32, shape=(n_terms,)), int(header["width"])
        if not 0 <= columns.min() <= columns.max() < width <= n_terms or len(classes) < 2:
            raise ValueError("its columns or classes are out of range")
        return cls(
            reader,
            numbers("term_weights", n_terms).astype(np.float32),
            columns,
            numbers("shares", n_terms).astype(np.float32),
            native(as_matrix(matrix("rows", (n_rows, width)))),
            matrix("duals", (len(classes) if len(classes) > 2 else 1, n_rows)).T,
            array("positions", np.integer, shape=(n_rows,)),
            list(header["openings"]),
            classes,
            numbers("prior", len(classes)),
            numbers("slopes", len(KNOTS) - 1),
            header["ids"],
        )

    def save(self, path: Path, settings: Mapping[str, Any]) -> None:
        """`settings` are TextClassifier's arguments."""
        header, arrays = self.state()
        write_archive(path, header | {"settings": settings}, arrays)

    @classmethod
    def load(cls, path: Path) -> tuple[TextModel, dict[str, Any]]:
        with reading_archive(path, FORMAT, VERSION, "TextClassifier") as archive:
            return cls.restored(archive.header, archive.array), dict(archive.header["settings"])


def _prior(labels: Array, weights: Array) -> Array:
    """Of classes that tie, the one seen first gains a trifle, so that their names do not matter."""
    prior = np.bincount(labels, weights) / weights.sum()
    prior[labels[np.argmax(prior[labels])]] *= 1 + 1e-14
    return prior
