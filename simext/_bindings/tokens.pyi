from collections.abc import Callable

from simext._matrix import Array

TEXT_LIMIT: int
GRAM_LIMIT: int
CLASSES: dict[str, int]
CUTS: dict[str, int]

class Dictionary:
    def merge(self, other: Dictionary) -> Array: ...
    def tokens(self, begin: int) -> list[str]: ...

def sort_terms(terms: list[str]) -> Array: ...
def pack(texts: list[str], fold: Callable[[str], str]) -> tuple[bytearray, Array]: ...
def cut(
    texts: bytearray,
    offsets: Array,
    kind: int,
    classes: Array,
    sizes: tuple[int, int],
    lowercase: bool,
    in_sequence: bool,
    signs: bool,
    cancel: Array | None,
) -> tuple[Dictionary, Array, Array, Array | None]: ...
def count_terms(
    starts: Array, ids: Array, counts: Array | None, columns: Array | None, n_columns: int
) -> tuple[Array, Array, Array]: ...
def list_words(indptr: Array, ids: Array, words: Array, sequence: Array) -> Array: ...
def number_grams(
    sequence: Array,
    starts: Array,
    sizes: tuple[int, int],
    keep_short: bool,
    spelt: bool,
    begin: int,
    end: int,
    numbers: Array,
    cancel: Array | None,
) -> Array: ...
def find_grams(known: Array, wanted: Array, words: Array, places: Array) -> None: ...
def first_copies(indptr: Array, indices: Array, values: Array, cancel: Array | None) -> Array: ...
def keep_firsts(rows: Array, columns: Array, n_rows: int, symmetric: bool) -> Array: ...
