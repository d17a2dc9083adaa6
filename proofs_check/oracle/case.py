"""One problem that is put to a solver, and its certified optimum."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from passcode.reference import direct
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.losses import LOSSES
from passcode.reference.problem import Problem

OPTIONS = ("epsilon", "sample_weight", "bias")


class Optimum(NamedTuple):
    """A pair with the reference's certificate. `w` ends with the bias feature's weight, if any."""

    w: Vector
    alpha: Vector
    primal: float
    dual: float
    gap: float


@dataclass(frozen=True, eq=False)
class Case:
    """`X` is dense here. Solvers get it sparse, with its zeros stored if `explicit_zeros`."""

    X: Matrix
    y: Vector
    loss: str
    C: float = 1.0
    epsilon: float = 0.0
    sample_weight: Vector | None = None
    bias: float | None = None
    explicit_zeros: bool = False
    closed_form: Vector | None = None

    @property
    def classifies(self) -> bool:
        return LOSSES[self.loss].classifies

    @property
    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("loss", "C", *OPTIONS)}

    @cached_property
    def problem(self) -> Problem:
        return Problem.of(self.X, self.y, **self.keywords)

    @cached_property
    def optimum(self) -> Optimum:
        w, alpha = direct.optimum(self.problem)
        if self.closed_form is not None:
            w = self.closed_form
        return Optimum(w, alpha, *self.problem.certificate(w, alpha))

    def but(self, **changes: Any) -> "Case":
        return replace(self, closed_form=None, **changes)

    def with_rows(self, rows: Any) -> "Case":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return self.but(X=self.X[rows], y=self.y[rows], sample_weight=weights)

    def with_columns(self, columns: Any) -> "Case":
        return self.but(X=self.X[:, columns])

    def csr(self) -> Matrix:
        """A fresh copy, in the sparse form that most libraries accept."""
        stored = (self.X != 0) | self.explicit_zeros
        offsets = np.concatenate([[0], stored.sum(axis=1).cumsum()])
        return sparse.csr_matrix((self.X[stored], stored.nonzero()[1], offsets), self.X.shape)

    def libsvm(self) -> str:
        return as_libsvm(self.csr(), self.y)


def as_libsvm(X: Matrix, y: Vector) -> str:
    """CSR rows as a LIBSVM file, with indices from 1."""
    pairs = [f" {j + 1}:{as_text(value)}" for j, value in zip(X.indices, X.data, strict=True)]
    spans = zip(y, X.indptr[:-1], X.indptr[1:], strict=True)
    return "".join(f"{as_text(label)}{''.join(pairs[start:end])}\n" for label, start, end in spans)


def as_text(number: float) -> str:
    """The shortest text that reads back as the same float64."""
    return repr(float(number) + 0.0).removesuffix(".0")
