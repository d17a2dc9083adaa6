"""Doubles added and multiplied without rounding, as Python integers times a power of two."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Vector, row_runs
from .statement import Statement


@dataclass(frozen=True)
class Dyadic:
    """The array `integers`·2^`exponent`."""

    integers: NDArray[Any]
    exponent: int

    @classmethod
    def of(cls, values: ArrayLike) -> "Dyadic":
        """From finite numbers."""
        fractions, exponents = np.frexp(np.array(values, np.float64, ndmin=1))
        least = int(exponents.min(initial=0))
        digits = np.ldexp(fractions, 53).astype(np.int64).astype(object)
        return cls(digits << (exponents - least).astype(object), least - 53)

    def __getitem__(self, index: Any) -> "Dyadic":
        return Dyadic(self.integers[index], self.exponent)

    def __add__(self, other: "Dyadic") -> "Dyadic":
        fine, coarse = (self, other) if self.exponent <= other.exponent else (other, self)
        shifted = coarse.integers << (coarse.exponent - fine.exponent)
        return Dyadic(fine.integers + shifted, fine.exponent)

    def __sub__(self, other: "Dyadic") -> "Dyadic":
        return self + Dyadic(-other.integers, other.exponent)

    def __mul__(self, other: "Dyadic") -> "Dyadic":
        return Dyadic(self.integers * other.integers, self.exponent + other.exponent)

    def __abs__(self) -> "Dyadic":
        return Dyadic(np.abs(self.integers), self.exponent)

    def times(self, factors: Any) -> "Dyadic":
        """By Python integers."""
        return Dyadic(self.integers * factors, self.exponent)

    def positive_part(self) -> "Dyadic":
        return Dyadic(np.maximum(self.integers, 0), self.exponent)

    def total(self) -> Fraction:
        return int(self.integers.sum()) * Fraction(2) ** self.exponent

    def totals(self, groups: NDArray[np.integer[Any]], count: int) -> "Dyadic":
        """The sum of each group's entries."""
        sums = np.zeros((count, *self.integers.shape[1:]), object)
        np.add.at(sums, groups, self.integers)
        return Dyadic(sums, self.exponent)

    def rounded(self) -> Vector:
        """The nearest doubles."""
        scale = 1 << -self.exponent
        quotients = (_quotient(integer, scale) for integer in self.integers.flat)
        return np.fromiter(quotients, np.float64).reshape(self.integers.shape)


def products(
    statement: Statement, w: Vector, intercept: Any, alpha: Dyadic
) -> Iterator[tuple[slice, Dyadic, Dyadic]]:
    """A few rows at a time: their margins, and their part of w̄. Labels are folded in."""
    X, bias, weights, all_signs = statement.X, statement.bias, Dyadic.of(w), statement.signs()
    size = X.shape[1] + (bias is not None)
    across = (slice(None), None) if statement.classes else slice(None)
    for rows, run in row_runs(X):
        count = run.shape[0]
        owners = np.repeat(np.arange(count), np.diff(run.indptr))
        signs = Dyadic(all_signs[rows].astype(np.int64).astype(object), 0)[across]
        values, factors = Dyadic.of(run.data)[across], signs * alpha[rows]
        z = (values * weights[run.indices]).totals(owners, count) + Dyadic.of(intercept)
        w_bar = (values * factors[owners]).totals(run.indices, size)
        if bias is not None:
            w_bar += (Dyadic.of(bias) * factors).totals(np.full(count, -1), size)
        yield rows, z * signs, w_bar


def exact_w_bar(statement: Statement, alpha: Vector) -> Dyadic:
    no_weights = np.zeros((statement.X.shape[1], *statement.classes))
    parts = products(statement, no_weights, 0.0, Dyadic.of(alpha))
    return sum((part for _, _, part in parts), Dyadic.of(0.0))


def _quotient(integer: int, scale: int) -> float:
    try:
        return integer / scale
    except OverflowError:
        return math.inf if integer > 0 else -math.inf
