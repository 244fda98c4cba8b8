from simext._matrix import Array, Matrix

MACHINE_LANES: int
COLUMN_KINDS: int

def train_machines(
    matrix: Matrix,
    constant: float,
    costs: Array,
    tolerance: float,
    max_passes: int,
    table: Array,
    cancel: Array | None,
) -> tuple[Array, float, int]: ...
def add_to_machines(
    matrix: Matrix, constant: float, duals: Array, table: Array, cancel: Array | None
) -> None: ...
def ask_machines(matrix: Matrix, constant: float, table: Array, cancel: Array | None) -> Array: ...
def improve_block(
    kernel: Array,
    inner: Array,
    block: Array,
    costs: Array,
    tolerance: float,
    max_passes: int,
    duals: Array,
    decisions: Array,
) -> None: ...
def place_counts(
    counts: Matrix, first_column: int, ends: Array, columns: Array, values: Array
) -> None: ...
def fold_columns(
    matrix: Matrix, kinds: Array, n_shared: int, lines: Array, shares: Array
) -> tuple[Array, Array, Array]: ...
def weigh_kinds(matrix: Matrix, kinds: Array, weights: Array, length: float) -> Array: ...
