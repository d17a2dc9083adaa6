"""The client's model of the objective about w, and the step that minimises it.

It knows the Hessian exactly on a *block* of features, and its diagonal on the rest. The block is
all of them if they are few, or else those that an L1 term lets move, or else the largest ones:
raw columns and the intercept, which would stall any method that took them one at a time.
The last steps correct the model as in L-BFGS, and with an L1 term as in OWL-QN.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from passcode.distributed.certificate import Finding, Survey
from passcode.distributed.slopes import Block, Curvature
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference.arrays import Vector
from passcode.reference.losses import LOSSES
from passcode.reference.statement import Objective, Statement

# The most weights in a block that has all those that move, and in one that does not.
MOST_WEIGHTS, _HEAVY_WEIGHTS = 2048, 512
# Features at zero that may join a working set, beyond as many as are in it.
_LEAST_GROWTH = 100
# Steps that are remembered: as many as fit in this many values, between these two numbers.
_MEMORY_VALUES, _LEAST_MEMORY, _MOST_MEMORY = 2**23, 5, 50
# As a share of each feature's own size, what stands in for a curvature of zero.
_FLAT = 1e-14
# A column hardly varies if its variance is below this share of its mean square.
_STEADY = 1e-6
# As a share of the diagonal, what keeps a step from flat directions if it has corners to stop at.
_ORTHANT_DAMPING = 0.003
# One feature for this many rows is scaled by its own size, and the rest all alike.
_ROWS_PER_SCALE = 16
# In products of a pass: one in a Hessian's tiles, a row's loss, and a round's wait for Dask.
_TILED, _ROW, _WAIT = 0.05, 50, 3e7
# What picking out a block's columns and summing the diagonal count as.
_DIAGONAL_ROUNDS = 8
# The Hessian gets about this many times the work of the rounds between, and more after a search.
_HESSIAN_SHARE, _SEARCH_CREDIT = 2, 8


def is_narrow(statement: Statement) -> bool:
    return math.prod(statement.weights_shape) <= MOST_WEIGHTS


def footprint(statement: Statement) -> int:
    """About the bytes that the model takes."""
    size = math.prod(statement.weights_shape)
    order = min(
        size, MOST_WEIGHTS if _selects(statement) or is_narrow(statement) else _HEAVY_WEIGHTS
    )
    return 8 * (2 * _memory(size) * size * (not is_narrow(statement)) + 4 * order**2)


class Quadratic:
    """Arrays are shaped like the weights.

    Squaring a column that hardly varies would lose it in a free intercept. So such columns are
    centred: slopes and steps are for the intercept at their means.
    """

    def __init__(self, statement: Statement, survey: Survey, n_rows: int, n_values: int) -> None:
        self._statement, self._squares, self._data = statement, survey.squares, (n_rows, n_values)
        self._centres = np.zeros_like(survey.sums)
        if statement.fit_intercept:
            means, mean_squares = (
                survey.sums / survey.squares[-1],
                survey.squares[:-1] / survey.squares[-1],
            )
            self._centres = np.where(means**2 > (1 - _STEADY) * mean_squares, means, 0.0)
        self.selects = _selects(statement)
        self.name = "newton-cholesky" if is_narrow(statement) else "block-lbfgs"
        self._penalised = np.zeros(statement.weights_shape, bool)
        statement.penalised(self._penalised)[:] = True
        self.l1, self.l2 = (factor * self._penalised for factor in statement.penalty[:2])
        self._steps: deque[tuple[Vector, Vector]] = deque(maxlen=_memory(self.l2.size))
        self._wait = 0.0  # rounds until the next Hessian
        self._is_working_set = is_narrow(statement)  # The block has the weights that may move.

    def centred(self, slope: Vector) -> Vector:
        if not self._centres.any():
            return slope
        return np.concatenate(
            [slope[:-1] - np.multiply.outer(self._centres, slope[-1]), slope[-1:]]
        )

    def uncentred(self, way: Vector) -> Vector:
        if not self._centres.any():
            return way
        return np.concatenate([way[:-1], way[-1:] - self._centres @ way[:-1]])

    def block_wanted(self, w: Vector, slope: Vector | None) -> Block | None:
        """For the Hessian at w, if one is due. `slope` is from near w."""
        features = self._features_wanted(w, slope)
        return None if features is None else Block(features, self._centres[features])

    def _features_wanted(self, w: Vector, slope: Vector | None) -> NDArray[np.intp] | None:
        d, K = self._statement.X.shape[1], self._statement.n_outputs
        self._wait -= 1
        if is_narrow(self._statement):
            return np.arange(d) if self._wait <= 0 or self.selects else None
        sizes = self._squares[:d]
        if self.selects:
            is_used = w[:d].reshape(d, K).any(axis=1)
            used = int(is_used.sum())
            room = min(MOST_WEIGHTS // K - 1, 2 * used + _LEAST_GROWTH)
            self._is_working_set = room > 1.1 * used
            if self._is_working_set:
                pulls = np.zeros(w.shape) if slope is None else np.abs(self._steepest(w, slope))
                return _largest(
                    np.where(is_used, np.inf, pulls[:d].reshape(d, K).max(axis=1)), room
                )
            sizes = sizes * is_used
        return _largest(sizes, _HEAVY_WEIGHTS // K) if self._wait <= 0 else None

    def refresh(self, features: NDArray[np.intp], curvature: Curvature) -> None:
        if not (np.isfinite(curvature.block).all() and np.isfinite(self._squares).all()):
            if not hasattr(self, "_block"):
                raise ValueError("the loss's curvature overflows: scale X or C down")
            return
        statement, K = self._statement, self._statement.n_outputs
        rows = np.r_[features, np.arange(statement.X.shape[1], statement.n_weights)]
        self._block = (rows[:, None] * K + np.arange(K)).ravel()
        sizes = self._squares.copy()
        sizes[np.flatnonzero(self._centres)] *= _FLAT
        floor = np.repeat(np.where(sizes > 0, _FLAT * sizes, 1.0), K)
        self._hessian = curvature.block + np.diag(floor[self._block])
        self._diagonal, self._ridge = None, self.l2.ravel()
        if curvature.diagonal is not None:
            level = self._level(curvature.diagonal) * self._penalised.ravel()
            self._diagonal = np.maximum(curvature.diagonal.ravel() + floor, level) + self._ridge
            self._ridge = self._ridge + level
            if self.selects and not self._is_working_set:
                self._ridge += _ORTHANT_DAMPING * curvature.diagonal.ravel()
        self._factored: tuple[NDArray[np.intp], Vector] | None = None
        self._is_fresh, self._wait = True, self._hessian_cost(len(rows)) / _HESSIAN_SHARE

    def expire(self) -> None:
        """The objective has changed."""
        self._wait = 0.0
        self._steps.clear()

    def distrust(self) -> None:
        """A step was too long."""
        self._wait -= _SEARCH_CREDIT

    def learn(self, step: Vector, change: Vector) -> None:
        """From a step, and the change in the slope that it made."""
        if self._is_fresh and self._diagonal is None:
            self._steps.clear()
        elif 0 < np.vdot(step, change) < math.inf:
            self._steps.append((step.ravel(), change.ravel()))

    def rise(self, w: Vector, way: Vector, slope: Vector) -> float:
        """Of the objective over this step, if all but its L1 term had this slope."""
        # Signs that stay are taken apart, for the difference of two norms would lose a short step.
        lasso = np.where(w * (w + way) > 0, np.sign(w) * way, np.abs(w + way) - np.abs(w))
        return float(np.vdot(slope, way) + np.vdot(self.l1, lasso))

    def penalty_slope(self, w: Vector, way: Vector, length: float) -> float:
        """Just short of this multiple of the step."""
        at = w + length * way
        return float(np.vdot(self.l2 * at + self.l1 * np.sign(np.where(at == 0, w, at)), way))

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, here: Finding, slope: Vector, tol: float) -> Vector:
        w, allowance = here.w, tol * here.bounds.primal
        self._is_fresh, steepest = False, self._steepest(w, slope).ravel()
        x, in_block = w.ravel(), np.zeros(w.size, bool)
        in_block[self._block] = True
        if self.selects and not x[~in_block].any() and self._is_working_set:
            way = self._lasso_step(x, slope.ravel(), min(here.bounds.gap, 1) ** 2 / 100)
        elif self.selects:
            way = self._orthant_step(x, steepest)
        elif self._diagonal is not None and np.sum(steepest[~in_block] ** 2) < allowance / 2:
            # The gap sees the slope unscaled, so large columns need far more of its digits.
            way = -self._divide(steepest, in_block)
        else:
            way = -self._corrected(steepest, np.ones(w.size, bool))
        return _finite(way).reshape(w.shape)

    def _steepest(self, w: Vector, slope: Vector) -> Vector:
        """The shortest subgradient."""
        if not self.selects:
            return slope
        held = self._penalised & (w == 0)
        return np.where(held, -self._statement.penalty.shrunk(-slope), slope + self.l1 * np.sign(w))

    def _divide(self, vector: Vector, free: NDArray[np.bool_]) -> Vector:
        """By the Hessian as last seen, of the free weights alone."""
        quotient = (
            np.zeros_like(vector) if self._diagonal is None else free * vector / self._diagonal
        )
        places = np.flatnonzero(free[self._block])
        entries = self._block[places]
        if self._factored is None or not np.array_equal(places, self._factored[0]):
            H = self._hessian[np.ix_(places, places)] + np.diag(self._ridge[entries])
            self._factored = places, _cholesky(H)
        if len(places):
            factor = self._factored[1], False
            quotient[entries] = linalg.cho_solve(factor, vector[entries], check_finite=False)
        return quotient

    def _corrected(self, vector: Vector, free: NDArray[np.bool_]) -> Vector:
        """The same, as the last steps correct it: L-BFGS's two loops."""
        pairs = self._steps if free.all() else [(s * free, y * free) for s, y in self._steps]
        steps = [(s, y, product) for s, y in pairs if (product := s @ y) > 0]
        shares = []
        for s, y, product in reversed(steps):
            shares.append(s @ vector / product)
            vector = vector - shares[-1] * y
        vector = self._divide(vector, free)
        if steps and self._diagonal is not None:
            _, y, product = steps[-1]
            vector *= product / (y @ self._divide(y, free))
        for (s, y, product), share in zip(steps, reversed(shares), strict=True):
            vector += (share - y @ vector / product) * s
        return vector

    def _orthant_step(self, x: Vector, steepest: Vector) -> Vector:
        """A step on which no weight changes its sign."""
        signs = np.where(x == 0, -np.sign(steepest), np.sign(x)) * self._penalised.ravel()
        way = _finite(-self._corrected(steepest, (signs != 0) | ~self._penalised.ravel()))
        # Stopping weights at zero can spoil the step. A short enough one stops only those at zero.
        while True:
            kept = np.where((x + way) * signs < 0, -x, way)
            if steepest @ kept <= steepest @ way / 2 or not (kept != way)[x != 0].any():
                return kept
            way /= 2

    def _lasso_step(self, x: Vector, slope: Vector, tol: float) -> Vector:
        """The model on the block is a small Lasso, which the engine solves."""
        statement, block, l2 = self._statement, self._block, self.l2.ravel()
        n_free = statement.n_outputs * statement.fit_intercept
        # With the intercepts first, the rest of the factor is that of the model at their best.
        order = np.roll(np.arange(len(block)), n_free)
        entries, R = block[order], _cholesky(self._hessian[np.ix_(order, order)])
        misses = linalg.solve_triangular(R, (l2 * x - slope)[entries], trans="T")[n_free:]
        R, entries, way = R[n_free:, n_free:], entries[n_free:], np.zeros_like(x)
        if len(entries):
            lasso = Objective(LOSSES["squared_error"], 0.5, None)
            lasso = replace(lasso, l1_ratio=statement.l1_ratio, positive=statement.positive)
            rows = lasso.over(R, R @ x[entries] + misses)
            found = solve_stated(
                rows, Settings(tol=max(tol, 1e-9), max_epochs=300), alpha0=misses, w0=x[entries]
            )
            way[entries] = found.w - x[entries]
        # Now that the signs are known, Newton's step gives the intercepts and the last digits.
        signs, penalised = np.sign(x + way), self._penalised.ravel()
        left = slope + l2 * way + self.l1.ravel() * signs
        left[block] += self._hessian @ way[block]
        free = np.zeros(len(x), bool)
        free[block] = ((signs != 0) | ~penalised)[block]
        closer = way - self._divide(left, free)
        if (np.sign(x + closer) == signs)[penalised].all():
            return closer
        return way - self._divide(left, ~penalised)

    def _level(self, diagonal: Vector) -> float:
        """Few rows leave most directions flat. Scaling many features apart would lead into them."""
        kept = int(self._data[0] / _ROWS_PER_SCALE) * self._statement.n_outputs
        return (
            0.0
            if kept >= diagonal.size or self.selects
            else -np.partition(-diagonal.ravel(), kept)[kept]
        )

    def _hessian_cost(self, width: int) -> float:
        """In rounds."""
        (n, n_values), K = self._data, self._statement.n_outputs
        length, order = min(n_values / n + 1, width), width * K
        products = n * min((length * K) ** 2, _TILED * order**2) / 2 + _TILED * order**3 / 3
        one_round = K * (n_values + _ROW * n) + _WAIT
        return (products + _ROW * order**2) / one_round + (
            self._diagonal is not None
        ) * _DIAGONAL_ROUNDS


def _finite(way: Vector) -> Vector:
    return np.nan_to_num(way, nan=0.0, posinf=0.0, neginf=0.0)


def _selects(statement: Statement) -> bool:
    return bool(statement.penalty.l1 or statement.penalty.positive)


def _memory(size: int) -> int:
    return min(max(_MEMORY_VALUES // max(size, 1), _LEAST_MEMORY), _MOST_MEMORY)


def _largest(sizes: Vector, count: int) -> NDArray[np.intp]:
    """The places of at most `count` of those above zero, ascending."""
    places = np.argsort(-sizes, kind="stable")[:count]
    return np.sort(places[sizes[places] > 0])


def _cholesky(H: Vector) -> Vector:
    """The upper factor, with as much added to the diagonal as rounding calls for."""
    scale, damping = np.sqrt(np.diag(H)), _FLAT
    while True:
        try:
            scaled = H / scale / scale[:, None] + damping * np.eye(len(H))
            return linalg.cholesky(scaled, overwrite_a=True, check_finite=False) * scale
        except linalg.LinAlgError:
            damping *= 100
