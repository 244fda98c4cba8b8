"""Reading a whole corpus or table into memory."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simext.corpus._records import Corpus
from simext.corpus._source import Column, Source, joined


def read_corpus(
    path: str | os.PathLike[str],
    *,
    text_column: Column | Sequence[Column] | None = None,
    label_column: Column | None = None,
    id_column: Column | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    html: bool = True,
) -> Corpus:
    """Reads documents from a file or folder.

    Parameters
    ----------
    path : path
        A folder of class folders or of plain files; a CSV, TSV, JSON Lines, JSON, Parquet or Excel
        file; a file of label-tab-text lines or of one text a line; any file gzipped; "-" for
        standard input; or "nltk:r8".
    text_column, label_column, id_column : str or int, optional
        A name, or a number from 1. Needed only where the columns lack a usual name such as "text"
        or "label", or there is no header. A list of text columns is joined.
    encoding : str, optional
        By default it is detected.
    sheet : str, optional
        Needed where several sheets of a workbook are filled.
    html : bool
        Replace HTML by its text.
    """
    corpus = Source(
        path,
        text_column=text_column,
        label_column=label_column,
        id_column=id_column,
        encoding=encoding,
        sheet=sheet,
        html=html,
    ).corpus()
    if corpus.label_problem:
        warnings.warn(f"{path} is read without labels: {corpus.label_problem}", stacklevel=2)
    return corpus


@dataclass
class Table:
    """Every column's name and cells, as typed. `chosen` has the places of the text columns."""

    names: list[str]
    columns: list[list[str]]
    chosen: list[int]
    source: Source

    def corpus(self, places: Sequence[int]) -> Corpus:
        """These columns, joined."""
        texts = joined([self.columns[place] for place in places])
        ids = list(map(str, range(len(texts))))
        return Corpus(texts, None, ids, origin=self.source.describe(places))


def read_table(path: str | os.PathLike[str], columns: Sequence[Column], **reading: Any) -> Table:
    """Reads all of a table that has these columns, or with none given, a text column."""
    source = Source(path, text_column=columns, **reading)
    cells = source.cells()
    return Table(source.format.names, cells, source.columns.text, source)
