"""Products with X that copy only a few rows at a time.

NumPy and SciPy convert all of a float32 matrix to multiply it by a float64 vector.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from passcode.reference.arrays import Matrix, Vector

Rows: TypeAlias = NDArray[np.intp]

_BLOCK_VALUES = 2**18


def margins(X: Matrix, w: Vector, rows: Rows | None = None) -> Vector:
    """`X[rows] @ w`, in float64 unless both are float32."""
    if rows is None and X.dtype in (np.float64, w.dtype):
        return X @ w
    return np.concatenate([block @ w for _, block in row_blocks(X, rows)])


def combine_rows(X: Matrix, factors: Vector) -> Vector:
    """`X.T @ factors`, in float64."""
    if X.dtype == np.float64:
        return X.T @ factors
    total = np.zeros((X.shape[1], *factors.shape[1:]))
    for rows, block in row_blocks(X):
        total += block.T @ factors[rows]
    return total


def squared_norms(X: Matrix) -> Vector:
    """Each row's."""
    with np.errstate(over="ignore"):
        return np.concatenate([np.ravel(_squared(block).sum(axis=1)) for _, block in row_blocks(X)])


def combine_squared_rows(X: Matrix, factors: Vector) -> Vector:
    """`(X * X).T @ factors`, in float64."""
    parts = (_squared(block).T @ factors[rows] for rows, block in row_blocks(X))
    return sum(parts, np.zeros((X.shape[1], *factors.shape[1:])))


def row_blocks(
    X: Matrix, rows: Rows | None = None, *, dense: bool = False
) -> Iterator[tuple[Rows, Matrix]]:
    """A few row numbers at a time, each with a float64 copy of those rows."""
    n, d = X.shape
    rows = np.arange(n) if rows is None else rows
    # A block with fewer values than X has features would spend its time on the weights.
    step = max(_BLOCK_VALUES, d) * n // max(n * d if dense else X.size, 1) + 1
    for at in range(0, len(rows), step):
        part = rows[at : at + step]
        block = X[part].astype(np.float64, copy=False)
        yield part, as_dense(block) if dense else block


def as_dense(X: Matrix) -> NDArray[Any]:
    return X if isinstance(X, np.ndarray) else X.toarray()


def _squared(X: Matrix) -> Matrix:
    return X * X if isinstance(X, np.ndarray) else X.multiply(X)
