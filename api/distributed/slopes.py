"""A segment's part of the primal's value and derivatives.

A loss with corners is smoothed about the anchor, as in the augmented Lagrangian method: its α at
the margin z maximises −g(α) − αz − smoothing·(α − anchor)²/2C.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from passcode.distributed.certificate import Tally, diagonal_of, margins_of
from passcode.distributed.questions import Duals, Part, Question
from passcode.fast.solver import gram
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.certificate import Sums
from passcode.reference.losses.base import per_cost
from passcode.reference.statement import Statement

# Rows are repeated for each class, about this many values at a time.
_RUN_VALUES = 2**19


class Block(NamedTuple):
    features: NDArray[np.intp]
    centres: Vector  # to be taken from their columns


class Curvature(NamedTuple):
    """The loss's Hessian: all of it for some features and the constant, and else its diagonal."""

    block: Vector
    diagonal: Vector | None  # None if the block has every feature


class Slopes(NamedTuple):
    tally: Tally  # whose pulls are the loss's negative gradient
    loss: float  # as smoothed
    curvature: Curvature | None


@dataclass(frozen=True, eq=False)
class Evaluate(Question):
    """Makes α the response to w."""

    w: Vector
    smoothing: float
    block: Block | None = None  # if the Hessian is wanted
    drops_anchor: bool = False  # at the present α

    def answer(self, part: Part) -> tuple[Duals, Slopes]:
        statement, z = part.statement, margins_of(part.statement, self.w)
        anchor = part.duals.alpha if self.drops_anchor else part.duals.anchor
        alpha = _response(statement, z, anchor, self.smoothing)
        tally = Tally.of(statement, [z], alpha)
        loss, conjugates, product, _ = Sums(*tally.sums[0])
        if self.smoothing:
            apart = float(np.vdot(alpha - anchor, per_cost(alpha - anchor, statement.costs())))
            loss = -conjugates - product - self.smoothing * apart / 2
        curvature = self.block and self._curvature(part, z, alpha, self.block)
        return Duals(alpha, alpha, anchor if self.smoothing else alpha), Slopes(
            tally, loss, curvature
        )

    def _curvature(self, part: Part, z: Vector, alpha: Vector, wanted: Block) -> Curvature:
        statement, loss, C = part.statement, part.statement.loss, part.statement.costs()
        is_whole = len(wanted.features) == statement.X.shape[1]
        X = statement.X if is_whole else statement.X[:, wanted.features]
        if wanted.centres.any():
            centres = sparse.csr_matrix(wanted.centres)[np.zeros(len(C), np.intp)]
            X = X - (centres if sparse.issparse(X) else wanted.centres)
        if loss.multiclass:
            p = special.softmax(z, axis=1)
            block = _softmax_hessian(X, statement.constant, p, C, part.n_threads)
            return Curvature(
                block, None if is_whole else diagonal_of(statement, C[:, None] * p * (1 - p))
            )
        if self.smoothing:
            lower, upper = loss.domain(C)
            is_curved = (lower < alpha) & (alpha < upper) & ((alpha != 0) | (not loss.epsilon))
            D = is_curved * C / self.smoothing
        else:
            D = loss.root_curvature(z, statement.targets(), C) ** 2
        block = gram(X, statement.constant, D, part.n_threads)
        return Curvature(block, None if is_whole else diagonal_of(statement, D))


@dataclass(frozen=True, eq=False)
class Search(Question):
    """The loss's slope along `way`, at each of several multiples of it from w."""

    w: Vector
    way: Vector
    lengths: Vector
    smoothing: float

    def answer(self, part: Part) -> tuple[Duals, Vector]:
        statement, anchor = part.statement, part.duals.anchor
        z, move = margins_of(statement, self.w), margins_of(statement, self.way)
        alphas = (_response(statement, z + t * move, anchor, self.smoothing) for t in self.lengths)
        return part.duals, np.array([-np.vdot(alpha, move) for alpha in alphas])


def _response(statement: Statement, z: Vector, anchor: Vector, smoothing: float) -> Vector:
    loss, b, C = statement.loss, statement.targets(), statement.costs()
    if not smoothing:
        return loss.response(z, b, C)
    pull, tube = anchor + C * (b - z) / smoothing, C * loss.epsilon / smoothing
    return statement.clip(pull - np.clip(pull, -tube, tube))


def _softmax_hessian(
    X: Matrix, constant: float | None, p: Vector, C: Vector, n_threads: int
) -> Vector:
    """ΣC·xxᵀ ⊗ (diag(p) − ppᵀ). The other classes give the diagonal, so that nothing cancels."""
    (n, K), width = p.shape, X.shape[1] + (constant is not None)
    step = max(_RUN_VALUES, (width * K) ** 2) * n // (K * (X.size + n)) + 1
    H, classes = np.zeros((K, width, K, width)), np.arange(K)
    for rows in (slice(start, start + step) for start in range(0, n, step)):
        H -= gram(_by_class(X[rows], constant, p[rows]), None, C[rows], n_threads).reshape(H.shape)
    H[classes, :, classes] = 0
    H[classes, :, classes] = -H.sum(axis=2)
    return H.transpose(1, 0, 3, 2).reshape(width * K, width * K)


def _by_class(X: Matrix, constant: float | None, p: Vector) -> Matrix:
    """Each row's p ⊗ x."""
    (n, K), column = p.shape, np.full((len(p), int(constant is not None)), constant or 0.0)
    if isinstance(X, np.ndarray):
        return (np.hstack([X, column])[:, None, :] * p[:, :, None]).reshape(n, -1)
    X = sparse.hstack([X, sparse.csr_matrix(column)], "csr")
    values = X.data[:, None] * np.repeat(p, np.diff(X.indptr), axis=0)
    parts = values.ravel(), (X.indices[:, None] + X.shape[1] * np.arange(K)).ravel(), X.indptr * K
    return sparse.csr_matrix(parts, (n, X.shape[1] * K))
