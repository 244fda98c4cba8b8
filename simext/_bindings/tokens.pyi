from simext._matrix import Array

TEXT_LIMIT: int
CLASSES: dict[str, int]
CUTS: dict[str, int]

class TokenCounts:
    n_texts: int
    def __init__(
        self,
        texts: bytes,
        offsets: Array,
        kind: int,
        classes: Array,
        sizes: tuple[int, int],
        lowercase: bool,
        in_sequence: bool,
        cancel: Array | None,
    ) -> None: ...
    def sequences(self) -> tuple[Array, Array]: ...
    def terms(self, columns: Array, n_columns: int) -> tuple[Array, Array, Array]: ...

class Dictionary:
    def take_tokens(self, batch: TokenCounts) -> Array: ...
    def tokens(self) -> list[str]: ...
    def heads(self) -> Array: ...
