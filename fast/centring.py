"""Columns that lie far from zero, such as timestamps, moved there before a solve.

They are all but parallel to a free intercept, and magnify its rounding. Values within a factor of
two of each other subtract exactly, so the problem stays the caller's. Only the intercept is rounded
on the way back, and the gap allows for that.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from passcode.reference.arrays import Matrix, Vector
from passcode.reference.result import Result, Status, with_cause
from passcode.reference.statement import Statement

from .data import Data
from .memory import memory_limit

# A column is worth a copy of X if it is this large, or this many times as large as it varies.
_FAR = 1e4
_MEMORY_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Centring:
    data: Data
    columns: NDArray[np.intp]
    centres: Vector

    @staticmethod
    def of(statement: Statement, data: Data | None, n_threads: int | None) -> "Centring | None":
        """It is made once for each `data`. None if there is nothing to gain."""
        if not statement.fit_intercept or statement.loss.one_class:
            return None
        if data is None or data not in _KNOWN:
            if not len((far := _far_columns(statement.X))[0]):
                return None
            data = data or Data(statement.X, n_threads)
            _KNOWN[data] = _centred(data.X, *far, n_threads)
        return _KNOWN[data]

    def over(self, statement: Statement) -> Statement:
        return replace(statement, X=self.data.X)

    def moved(self, weights: Vector | None, sign: int = 1) -> Any:
        """With the intercept for the centred columns, or with sign −1 for the caller's."""
        if weights is None:
            return None
        return np.concatenate(
            [weights[:-1], weights[-1:] + sign * self.centres @ weights[self.columns]]
        )

    def observed(self, observer: Callable[..., object] | None) -> Callable[..., object] | None:
        return observer and (
            lambda progress, w, alpha: observer(progress, self.moved(w, -1), alpha)
        )

    def restored(self, result: Result, statement: Statement, tol: float) -> Result:
        """`result` is of `over(statement)`."""
        w, own = result.w[self.columns].reshape(len(self.columns), -1).T, np.ravel(result.intercept)
        if not math.isfinite(result.primal + np.abs(w * self.centres).sum() + own.sum()):
            return result
        centres = list(map(Fraction, self.centres))
        exact = [
            Fraction(b) - sum(m * Fraction(x) for m, x in zip(centres, row, strict=True))
            for b, row in zip(own, w, strict=True)
        ]
        intercept = np.array(list(map(float, exact)))
        error = math.hypot(*(float(b - Fraction(float(b))) for b in exact))
        result = replace(result, intercept=intercept if statement.classes else float(intercept[0]))
        result = _allowing_for(error, result, statement) if error else result
        last = result.history[-1]._replace(dual=result.dual, gap=result.gap)
        status = Status.rounding if result.converged and result.gap > tol else result.status
        result = replace(result, status=status, history=[*result.history[:-1], last])
        return with_cause(result, statement)


_KNOWN: WeakKeyDictionary[Data, Centring | None] = WeakKeyDictionary()


def _allowing_for(error: float, result: Result, statement: Statement) -> Result:
    """An error of this length in the intercept. docs/theory.md has the bound."""
    loss, cost, gap, dual = statement.loss, statement.costs().sum(), result.gap, result.dual
    if not (gap < 1 and dual > 0):
        return replace(result, dual=0.0, gap=1.0)
    if loss.smooth:
        spread = error * math.sqrt(cost / loss.convexity(np.ones(1))[0] / 2)
        rise = spread * (2 * math.sqrt(gap * dual / (1 - gap)) + spread)
    else:
        rise = error * cost * (1 + loss.multiclass)
    return replace(result, gap=min(float(gap + 1.01 * rise / dual) * (1 + 2.0**-50), 1.0))


@np.errstate(all="ignore")
def _far_columns(X: Matrix) -> tuple[NDArray[np.intp], Vector]:
    """As three rows show them, each with one of its values. X need not have been checked."""
    rows = [0, X.shape[0] // 2, -1 % X.shape[0]]
    if isinstance(X, np.ndarray):
        columns, values = np.arange(X.shape[1]), X[rows]
    else:
        spans = [slice(*X.indptr[i : i + 2]) for i in rows]
        columns, values = X.indices[spans[0]], X.data[spans[0]][None]
        for span in spans[1:]:
            columns, kept, new = np.intersect1d(columns, X.indices[span], return_indices=True)
            values = np.vstack([values[:, kept], X.data[span][new]])
    centres, spread = np.sort(values, axis=0)[1], np.ptp(values, axis=0)
    is_large = np.abs(centres) > _FAR * np.where(spread > 0, np.minimum(spread, 1), 1)
    is_far = is_large & _subtract_exactly(values, centres)
    return columns[is_far], centres[is_far]


def _subtract_exactly(values: Matrix, centres: Vector) -> NDArray[np.bool_]:
    """For each column, by Sterbenz's lemma."""
    ends = np.array([values.min(axis=0), values.max(axis=0)]) / centres
    return ((ends > 0.51) & (ends < 1.99)).all(axis=0)


@np.errstate(all="ignore")
def _centred(
    X: Matrix, columns: NDArray[np.intp], centres: Vector, n_threads: int | None
) -> Centring | None:
    if X.size * X.dtype.itemsize > _MEMORY_SHARE * memory_limit():
        return None
    if isinstance(X, np.ndarray):
        is_exact, moved = _subtract_exactly(X[:, columns], centres), X.copy()
        moved[:, columns[is_exact]] -= centres[is_exact]
    else:
        moved, is_exact = _centred_entries(X, columns, centres)
    if not is_exact.any():
        return None
    return Centring(Data(moved, n_threads), columns[is_exact], centres[is_exact].astype(float))


def _centred_entries(
    X: Matrix, columns: NDArray[np.intp], centres: Vector
) -> tuple[Matrix, NDArray[np.bool_]]:
    """A column must have exactly one entry in each row."""
    values, starts, ends = X.data.copy(), X.indptr[:-1], X.indptr[1:]
    places = np.flatnonzero(np.isin(X.indices, columns))
    places = places[np.argsort(X.indices[places], kind="stable")]
    own_places = np.split(places, np.searchsorted(X.indices[places], columns[1:]))
    is_exact = np.zeros(len(columns), bool)
    for k, own in enumerate(own_places):
        is_full = len(own) == len(starts) and ((starts <= own) & (own < ends)).all()
        if is_full and _subtract_exactly(values[own], centres[k]):
            values[own] -= centres[k]
            is_exact[k] = True
    moved: Matrix = sparse.csr_array(X.shape, dtype=X.dtype)
    moved.data, moved.indices, moved.indptr = values, X.indices, X.indptr
    return moved, is_exact
