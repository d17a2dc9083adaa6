"""The problem in the paper's notation, with its objectives and its certificate.

    P(w) = ½‖w‖² + Σ ℓᵢ(xᵢᵀw)        D(α) = ½‖w̄‖² + Σ gᵢ(αᵢ),  w̄ = Xᵀα

Both are minimised, and min P = −min D. A free intercept is the last weight. It is left out of ‖w‖
and of w̄, and α must then be balanced: Σ sᵢαᵢ = 0. One class adds its `alpha_total` times the
intercept to P, and has that for the 0. Another `Penalty` R puts R(w) in P and its conjugate in D.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .arrays import Matrix, Vector, require_all
from .certificate import (
    ZERO,
    Balance,
    Bounds,
    Classes,
    Norms,
    SharpSums,
    Sizes,
    Sums,
    imbalance,
    rough_bounds,
    sharp_bounds,
    w_bar_error,
)
from .duals import balanced
from .dyadic import Dyadic, exact_w_bar
from .result import Certificate, Status
from .statement import Statement, state

# A solver's pass over the rows, which updates (α, w) in place. A status says it can do no more.
Epoch = Callable[[Vector, Vector], Status | None]


class Problem:
    """Holds a float64 CSR copy of the rows, with labels folded in and the constant appended.

    A solver may give another `constant` for the rows that it steps on.
    """

    def __init__(self, statement: Statement, constant: float | None = None) -> None:
        self.statement = statement
        self.loss, self.penalty = statement.loss, statement.penalty
        self.X = _fold(statement, constant or statement.constant)
        self.n, self.d = self.X.shape
        self.b = statement.targets()
        self.C = statement.costs()
        with np.errstate(over="ignore"):
            self.q: Vector = self.X.power(2) @ np.ones(self.d)
            at_zero = self.loss.value(np.zeros(statement.alpha_shape), self.b, self.C).cumsum()
        require_all("a row's squared norm", self.q, np.isfinite(self.q), "must not overflow")
        require_all("the loss at w = 0", at_zero, np.isfinite(at_zero), "must not overflow")
        # Zero rows and rows of zero cost have a known α, and take no steps.
        self.movable: NDArray[np.intp] = np.flatnonzero((self.q > 0) & (self.C > 0))

    @classmethod
    def of(cls, X: Any, y: Any, **keywords: Any) -> "Problem":
        """From the arguments of `solve` that state the problem."""
        return cls(state(X, y, **keywords))

    def row(self, i: int) -> tuple[NDArray[np.intp], Vector]:
        """Row i's features, ascending, and their values."""
        span = slice(self.X.indptr[i], self.X.indptr[i + 1])
        return self.X.indices[span], self.X.data[span]

    def start(self, alpha0: Any = None) -> Vector:
        """The first α: zero or `alpha0`, with the rows that take no steps at their optimum."""
        zeros = np.zeros(self.statement.alpha_shape)
        alpha = zeros if alpha0 is None else self.statement.feasible("alpha0", alpha0)
        alpha[self.q == 0] = self.loss.response(zeros, self.b, self.C)[self.q == 0]
        return alpha

    def step(self, i: int, alpha_i: Any, z: Any) -> Any:
        """Tᵢ: the best αᵢ, given that row i's margin is z. With K classes, all three have K."""
        q, b, C = float(self.q[i]), float(self.b[i]), float(self.C[i])
        if not self.loss.multiclass:
            alpha_i, z = float(alpha_i), float(z)
        return self.loss.step(alpha_i, z, q, b, C)

    def w_bar(self, alpha: Vector) -> Vector:
        return self.statement.penalised(self.X.T @ alpha)

    def implied(self, alpha: Vector) -> Vector:
        """The penalised weights that go with α, which takes an L2 term."""
        return self.penalty.shrunk(self.w_bar(alpha)) / self.penalty.l2

    @np.errstate(over="ignore")
    def drift(self, w: Vector, alpha: Vector) -> float:
        """How far w is from the weights that α implies, or 0 if it implies none."""
        apart = self.implied(alpha) - self.statement.penalised(w) if self.penalty.l2 else 0.0
        return float(np.linalg.norm(apart))

    def response(self, w: Vector) -> Vector:
        """The α that is optimal for w's margins."""
        return self.loss.response(self.X @ w, self.b, self.C)

    def P(self, w: Vector) -> float:
        linear = self.statement.alpha_total() * w[-1] if self.loss.one_class else 0.0
        losses = self.loss.value(self.X @ w, self.b, self.C).sum()
        return float(self.penalty.value(self.statement.penalised(w)) + losses + linear)

    def D(self, alpha: Vector) -> float:
        """For a `dual_point`."""
        shrunk, l2 = self.penalty.shrunk(self.w_bar(alpha)), self.penalty.l2
        conjugate = np.vdot(shrunk, shrunk) / 2 / l2 if l2 else 0.0
        return float(conjugate + self.loss.conjugate(alpha, self.b, self.C).sum())

    @np.errstate(all="ignore")
    def dual_point(self, alpha: Vector) -> Vector:
        """The feasible copy of α that is certified, from any α within the loss's domain.

        It is balanced, and then scaled until l1 holds its pull, unless an L2 term does better.
        """
        alpha, penalty = balanced(self.statement, alpha), self.penalty
        if penalty.is_plain:
            return alpha
        pull = penalty.pull(self.w_bar(alpha)).max(initial=0.0)
        theta = penalty.l1 / max(pull, penalty.l1) if penalty.l1 else 0.0
        scaled = self.statement.clip(theta * alpha)
        return alpha if penalty.l2 and self.D(alpha) < self.D(scaled) else scaled

    def F(self, alpha: Vector, w: Vector) -> float:
        """How far α is from optimal for w's margins. P(w) + D(α) = F + ½‖w̄ − w‖²."""
        z, loss = self.X @ w, self.loss
        terms = loss.value(z, self.b, self.C) + loss.conjugate(alpha, self.b, self.C) + alpha * z
        return float(terms.sum())

    def certificate(self, w: Vector, alpha: Vector) -> Certificate:
        """Proved for any w and any feasible α, however they were found.

        It is tight only for a `dual_point`.
        """
        return self.bounds(w, alpha).certificate

    def bounds(self, w: Vector, alpha: Vector, tol: float = 0.0, intercept: Any = None) -> Bounds:
        """Sharp, unless the gap is within `tol` or rounding is a small part of it."""
        rough = self.rough(w, alpha)
        if rough.gap <= tol or not rough.is_blurred:
            return rough
        return self.sharp(w, alpha, rough, intercept)

    @np.errstate(all="ignore")
    def rough(self, w: Vector, alpha: Vector, exact: Dyadic | None = None) -> Bounds:
        """If the `exact` w̄ is given, its error is one rounding, however many rows there are."""
        w_bar = self.w_bar(alpha) if exact is None else exact.rounded()
        sizes = self._sizes if exact is None else self._sizes._replace(terms=0)
        z = self.X @ w
        (sums,) = Sums.each(self.loss, [z], alpha, self.b, self.C)
        norms, balance = Norms.of(w, w_bar, self.penalty), Balance.of(self.statement, alpha)
        if self.loss.multiclass:
            of_labels = z[np.arange(len(z)), self.statement.y.astype(np.intp)]
            balance = balance._replace(leads=float(self.C @ (of_labels - z.min(axis=1))))
        return rough_bounds(
            self.statement, sizes, sums, norms, balance=balance, classes=self._classes
        )

    def sharp(self, w: Vector, alpha: Vector, rough: Bounds, intercept: Any = None) -> Bounds:
        """`intercept` is for weights that came from `Statement.join`."""
        statement, (coefficients, own) = self.statement, self.statement.split(w)
        intercept = own if intercept is None else intercept
        if self.loss.multiclass or self.loss.one_class:
            return self.rough(w, alpha, exact_w_bar(statement, alpha))
        sums = SharpSums.of(statement, coefficients, intercept, alpha)
        if not self.penalty.is_plain:
            return ZERO if sums.prove_zero(statement, w) else self._roomy(w, alpha, sums.w_bar)
        return sharp_bounds(statement, self._sizes, sums, w, rough, eta=imbalance(statement, alpha))

    @np.errstate(all="ignore")
    def _roomy(self, w: Vector, alpha: Vector, exact: Dyadic) -> Bounds:
        """It may cost less to scale α until l1 holds its pull with room for w̄'s error."""
        statement, plain = self.statement, self.rough(w, alpha, exact)
        if self.penalty.l1 == 0:
            return plain
        (sums,) = Sums.each(self.loss, [self.X @ w], alpha, self.b, self.C)
        room = 2 * w_bar_error(self._sizes._replace(terms=0), sums, imbalance(statement, alpha))
        reach = self.penalty.pull(exact.rounded()).max(initial=0.0) + room
        if not self.penalty.l1 < reach < np.inf:
            return plain
        scaled = self.penalty.l1 / reach * alpha
        roomy = self.rough(w, scaled, exact_w_bar(statement, scaled))
        return roomy if roomy.gap < plain.gap else plain

    @cached_property
    def _sizes(self) -> Sizes:
        return Sizes.of(self.statement)

    @cached_property
    def _classes(self) -> Classes:
        return Classes.of(self.statement)


def _fold(statement: Statement, constant: float | None) -> Matrix:
    X = _checked_copy(statement.X)
    if constant is not None:
        column = sparse.csr_array(np.full((X.shape[0], 1), constant))
        X = sparse.csr_array(sparse.hstack([X, column], format="csr"))
    X.sum_duplicates()
    X.eliminate_zeros()
    if statement.loss.signed:
        X.data *= np.repeat(statement.y, np.diff(X.indptr))
    return X


def _checked_copy(given: Matrix) -> Matrix:
    X = sparse.csr_array(given) if isinstance(given, np.ndarray) else given
    offsets = X.indptr
    ordered = (offsets[:-1] >= 0) & (offsets[:-1] <= offsets[1:]) & (offsets[1:] <= len(X.data))
    if not ordered.all():
        raise ValueError(f"row {np.argmin(ordered)} of X has offsets out of order or out of range")
    stored = slice(offsets[0], offsets[-1])
    columns, values, offsets = X.indices[stored], X.data[stored], offsets - offsets[0]
    valid = (columns >= 0) & (columns < X.shape[1]) & np.isfinite(values)
    if not valid.all():
        k = np.argmin(valid)
        raise ValueError(
            f"row {np.searchsorted(offsets, k, side='right') - 1} of X has the value {values[k]} "
            f"in column {columns[k]}: values must be finite, in columns 0 to {X.shape[1] - 1}"
        )
    return sparse.csr_array((values, columns, offsets), X.shape, dtype=np.float64, copy=True)
