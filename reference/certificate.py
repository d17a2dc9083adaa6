"""The certificate: bounds on P(w) and on the dual that hold in spite of rounding.

`rough_bounds` costs O(1), given sums that a solver has anyway. `sharp_bounds` needs another pass,
in more than double precision. docs/theory.md proves both.

With a free intercept, the dual bound is for α″: α with its heavier side shrunk to exactly the
weight of the lighter. Both stages take `eta`, the `imbalance` of α. K classes, one class and any
penalty but ½‖w‖² have only `rough_bounds`, which their sharp stage gives a better w̄.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .arrays import Vector, row_runs
from .dyadic import Dyadic, products
from .losses import Loss
from .losses.base import per_cost
from .result import Certificate
from .statement import Objective, Penalty, Statement

# One rounding, and 1% more for all terms of second order.
UNIT = 1.01 * 2.0**-53
# More than all the underflows in any one sum.
TINY = 2.0**-960
# No term of `total` passes through more additions.
DEPTH = 40
# A one-class objective is taken for 0 below this share of ‖w‖² for rows that all point one way.
_NEGLIGIBLE = 2.0**-20
_PLAIN = Penalty()


class Sizes(NamedTuple):
    """Sums over the rows that depend on the problem alone. Those of blocks of rows add up.

    k is a row's stored values, and 2 more for the intercept. q is the squared norm of its
    absolute values, so that repeated entries do not cancel.
    """

    terms: float  # rows, and entries that repeat a column of their row
    cost: float  # ΣC
    norms: float  # ΣCq
    reach: float  # ΣCk²q
    targets: float  # ΣC(|b| + ε)²

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, statement: Statement) -> "Sizes":
        C, loss, (terms, k, q) = statement.costs(), statement.loss, _row_sizes(statement)
        q += np.square(statement.constant or 0.0) + TINY
        t = 1.0 if loss.multiclass else np.abs(statement.targets()) + loss.epsilon
        return cls(terms, *total(C, C * q, C * (k * k * q), C * t * t))


def _row_sizes(statement: Statement) -> tuple[int, Vector, Vector]:
    """The terms, and each row's k and q, but for the constant's part of q."""
    X, terms = statement.X, len(statement.y)
    if isinstance(X, np.ndarray):
        return terms, np.count_nonzero(X, axis=1) + 2.0, np.einsum("ij,ij->i", X, X, dtype=float)
    k, q = np.empty(terms), np.empty(terms)
    for rows, run in row_runs(X):
        k[rows], stored = np.diff(run.indptr) + 2.0, run.nnz
        np.abs(run.data, out=run.data)
        run.sum_duplicates()
        q[rows], terms = run.power(2) @ np.ones(run.shape[1]), terms + stored - run.nnz
    return terms, k, q


class Classes(NamedTuple):
    """What the losses of K classes and of one class need besides `Sizes`."""

    outputs: int = 1  # K
    rarest: float = 0.0  # the least total cost of a class
    longest: float = 0.0  # for one class, the largest q, and
    negligible: float | None = None  # the least that its gap is relative to

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, statement: Statement) -> "Classes":
        if statement.loss.multiclass:
            return cls(statement.n_outputs, rarest=float(statement.class_costs().min()))
        if not statement.loss.one_class:
            return cls()
        C, (_, _, q) = statement.costs(), _row_sizes(statement)
        aligned = statement.alpha_total() * statement.nu * float(C @ q)
        return cls(longest=float(q[C > 0].max()), negligible=_NEGLIGIBLE * aligned)


class Balance(NamedTuple):
    """How far α is from what a free intercept asks of it."""

    eta: float = 0.0  # its `imbalance`
    miss: float = 0.0  # ‖Σα − `wanted`‖₁ as computed, for K classes and for one
    wanted: float = 0.0
    leads: float = math.inf  # Λ for K classes, if known: ΣC·(the label's margin − the least)

    @classmethod
    def of(cls, statement: Statement, alpha: Vector) -> "Balance":
        eta, loss, wanted = imbalance(statement, alpha), statement.loss, statement.alpha_total()
        if not (statement.fit_intercept and (loss.multiclass or loss.one_class)):
            return cls(eta)
        columns = total(*np.atleast_2d(alpha.T))
        return cls(eta, sum(abs(column - wanted) for column in columns), wanted)


class Sums(NamedTuple):
    """Sums over the rows, at the computed margins ẑ. Those of blocks of rows add up."""

    losses: float  # Σℓ(ẑ)
    conjugates: float  # Σg(α)
    product: float  # Σαẑ
    squares: float  # Σα²/C

    @classmethod
    def each(
        cls, loss: Loss, margins: Iterable[Vector], alpha: Vector, b: Vector, C: Vector
    ) -> list["Sums"]:
        """For one α, with the margins of each of several w."""
        per_row = _by_row(alpha * per_cost(alpha, C[:, None] if loss.multiclass else C))
        conjugates, squares = total(loss.conjugate(alpha, b, C), per_row)
        pairs = (total(loss.value(z, b, C), _by_row(alpha * z)) for z in margins)
        return [cls(losses, conjugates, product, squares) for losses, product in pairs]


class Norms(NamedTuple):
    """Sums over the penalised weights, for the computed w̄. A free intercept is what w̄ lacks."""

    w: float  # ‖w‖²
    w_bar: float  # ‖S(w̄)‖², which is ‖w̄‖² for the plain penalty
    drift: float  # ‖w̄ − w‖²
    absolute: float  # ‖w‖₁, or infinite if a weight is negative and must not be
    pull: float  # the largest of w̄
    free: Vector

    @classmethod
    def of(cls, w: Vector, w_bar: Vector, penalty: Penalty = _PLAIN) -> "Norms":
        w, free = np.split(w.ravel(), [w_bar.size])
        v = w_bar.ravel()
        absolute = np.where(penalty.positive & (w < 0), np.inf, np.abs(w))
        sums = total(w * w, penalty.shrunk(v) ** 2, (v - w) ** 2, absolute)
        return cls._make([*sums, float(penalty.pull(v).max(initial=0.0)), free])


class Bounds(NamedTuple):
    """Proved: low ≤ P(w) ≤ high, floor ≤ −D(α), and (P(w) + D(α)) / `size` ≤ gap.

    `primal` and `dual` are P(w) and −D(α) as evaluated, which are for steering a solve.
    `noise` estimates how much of their difference no solver in doubles can be sure to remove.
    """

    primal: float
    dual: float
    low: float
    high: float
    floor: float
    gap: float
    noise: float
    negligible: float | None = None  # for one class, whose optimum is at most 0

    @property
    def size(self) -> float:
        return self.primal if self.negligible is None else max(-self.primal, self.negligible)

    @property
    def certificate(self) -> Certificate:
        # Where the optimum is not negative, rounding need not take the dual below zero.
        known = min(0.0, self.dual) if self.negligible is None else -math.inf
        return Certificate(self.primal, max(self.floor, known), self.gap)

    def hides(self, tol: float) -> bool:
        """Whether only the allowance for rounding keeps the gap above `tol`."""
        return not self.gap <= tol and self.primal - self.dual <= tol * self.size < math.inf

    @property
    def is_blurred(self) -> bool:
        """Whether the allowance is more than 1% of the gap."""
        return self.is_finite and self.hides(0.99 * min(self.gap, 1.0))

    @property
    def is_noise(self) -> bool:
        """Whether rounding can account for all of the gap."""
        return self.is_finite and self.primal - self.dual <= self.noise

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.primal - self.dual)

    def needs_polish(self, tol: float) -> bool:
        """Whether the sharp stage or a nudge could do much for a final answer."""
        return self.hides(tol) or (self.gap > tol and (self.is_blurred or self.is_noise))


ZERO = Bounds(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@np.errstate(over="ignore", invalid="ignore")
def imbalance(statement: Statement, alpha: Vector) -> float:
    """η: at least the share by which entries of α must change to be feasible.

    Those are the heavier side for a free intercept, or with K classes each row's negative ones.
    """
    if statement.loss.multiclass:
        return row_imbalance(statement.n_outputs)
    if not statement.fit_intercept or statement.loss.one_class:
        return 0.0
    return side_imbalance(sides(statement, alpha))


def row_imbalance(n_classes: int) -> float:
    return UNIT * (2 * n_classes + 4)


def side_imbalance(weights: list[float], depth: int = DEPTH) -> float:
    light, heavy = sorted(weights)
    return 1.01 * (1 - light / heavy) + UNIT * (2 * depth + 3) if heavy else 0.0


def sides(statement: Statement, alpha: Vector) -> list[float]:
    """The sign of sα puts each row on a side: Σ|α| on the positive one, and on the negative."""
    signed = statement.signs() * alpha
    return total(np.maximum(signed, 0.0), np.maximum(-signed, 0.0))


def w_bar_error(sizes: Sizes, sums: Sums, eta: float) -> float:
    """δ: at least the error in the computed w̄."""
    return (UNIT * (sizes.terms + 1) + eta) * (_root(sums.squares) * _root(sizes.norms))


def rough_bounds(
    objective: Objective,
    sizes: Sizes,
    sums: Sums,
    norms: Norms,
    depth: int = DEPTH,
    ends: float = 0.0,
    balance: Balance | None = None,
    classes: Classes | None = None,
) -> Bounds:
    """`depth` is the most additions that a term of `sums` or `norms` has passed through.

    If w and its margins were interpolated between two others, `ends` is the sum of their lengths.
    """
    loss, penalty = objective.loss, objective.penalty
    (eta, miss, wanted, leads), classes = balance or Balance(), classes or Classes()
    roundings = loss.roundings + loss.multiclass * classes.outputs
    share, underflow = UNIT * (depth + roundings + 8), TINY * (1 + sizes.cost)
    free = float(norms.free @ norms.free)
    length, alphas = _root(norms.w + free) + 4 * ends, _root(sums.squares)
    mass = alphas * _root(sizes.norms)  # ≥ Σ|α|√q

    def spread(length: float) -> float:
        """√(ΣCe²), where e is the error in a margin of weights that long."""
        error = UNIT * (length * _root(sizes.reach) + loss.epsilon * _root(sizes.cost))
        return 3 * error if loss.multiclass else error

    def loss_error(spread: float) -> float:
        if not loss.smooth:
            return spread * _root(sizes.cost)
        spread /= math.sqrt(loss.convexity(np.ones(1))[0])
        return spread * (_root(2 * (sums.losses + underflow)) + spread / 2)

    barred = penalty.positive and math.isinf(norms.absolute)
    lasso = math.inf if barred else penalty.l1 and penalty.l1 * norms.absolute
    terms = (penalty.l2 and penalty.l2 * norms.w / 2) + lasso + sums.losses
    linear = wanted and wanted * float(norms.free[0])
    primal, size = terms + linear, terms + abs(linear)
    error = share * size + loss_error(spread(length)) + underflow
    error += classes.outputs * _intercept(length + penalty.l1, objective.bias)
    low, high = primal - error, primal + error

    delta = w_bar_error(sizes, sums, eta)
    if objective.fit_intercept and (loss.multiclass or loss.one_class):
        miss += (share + eta) * (2 * alphas * _root(sizes.cost) + wanted) + underflow
    if loss.one_class:
        delta += 1.01 * miss * _root(classes.longest)
    magnitude = abs(sums.conjugates) + 2 * alphas * _root(sizes.targets)
    conjugates = sums.conjugates + (share + eta) * magnitude + underflow

    bend = 0.0
    if loss.smooth and not loss.multiclass and math.isfinite(sums.squares):
        least = sums.squares * (1 - share - 2 * eta)
        bend = max(0.0, float(loss.convexity(np.ones(1))[0]) / 2 * least - underflow)
    dual, floor = _best_dual(penalty, norms, sums.conjugates, conjugates, bend, delta, share)
    if penalty.is_plain and not loss.one_class:
        product = sums.product + (share + eta) * (length * mass) + alphas * spread(length)
        product += miss and 1.01 * miss * _root(free)
        drift = _half_square(_root(norms.drift) + delta) * (1 + share)
        floor = max(floor, norms.w / 2 * (1 - share) - product - conjugates - drift)
    if loss.multiclass and miss and not penalty.is_absent:
        near = leads + spread(length) * _root(sizes.cost) + underflow, 2 * _root(free)
        floor = _balanced_floor(penalty, sizes, classes, floor, high, 1.01 * miss, *near)
    if not penalty.is_plain:  # α = 0 is feasible too.
        dual, floor = max(0.0, dual), max(0.0, floor)
    floor = max(-math.inf, floor)  # In this order, NaN is passed over.

    noise = error + (dual - floor) + loss_error(spread(mass))
    gap = _gap(low, high, floor, classes.negligible)
    return Bounds(primal, dual, low, high, floor, gap, noise, classes.negligible)


def _best_dual(
    penalty: Penalty,
    norms: Norms,
    conjugates: float,
    most: float,
    bend: float,
    delta: float,
    share: float,
) -> tuple[float, float]:
    """−D as evaluated and a floor under it, for α or for α scaled until l1 holds its pull.

    Σg is at most `most`, Σμα²/2 is at least `bend`, and the computed w̄ is within `delta`.
    """
    (l1, l2, _), dual, floor = penalty, -math.inf, -math.inf
    if l2:
        dual = 0.0 - norms.w_bar / 2 / l2 - conjugates
        floor = max(floor, -most - _half_square(_root(norms.w_bar) + delta) * (1 + share) / l2)
    if l1 and conjugates < 0:
        theta = l1 / max(norms.pull, l1)
        dual = max(theta * ((1 - theta) * bend - conjugates), dual)
        theta = l1 / max(norms.pull + delta, l1) * (1 - 4 * UNIT)
        floor = max(floor, theta * ((1 - theta) * bend - most) * (1 - share) - TINY)
    return dual, floor


def _balanced_floor(
    penalty: Penalty,
    sizes: Sizes,
    classes: Classes,
    floor: float,
    high: float,
    miss: float,
    leads: float,
    intercepts: float,
) -> float:
    """`floor` less ½B·miss, where B is the most by which two optimal free intercepts can differ.

    B is found from zero weights, and then from the present ones, whose intercepts differ by at most
    `intercepts`. Each better floor proves that those are nearer to the optimum.
    """

    def charged(total: float, spread: float, radius: float) -> float:
        reach = radius * _root(2 * sizes.norms / classes.rarest)
        return floor - miss * (total / classes.rarest + spread + reach) / 2

    def distance(excess: float) -> float:
        return _root(2 * excess / penalty.l2) if penalty.l2 and excess >= 0 else math.inf

    optimum = min((1 + math.log(classes.outputs)) * (sizes.cost + TINY), high)
    radius = min(distance(optimum), optimum / penalty.l1 if penalty.l1 else math.inf)
    best = charged(optimum, 0, radius)
    for _ in range(3):
        best = max(best, charged(optimum + leads, intercepts, distance(high - best)))
    return best


class SharpSums(NamedTuple):
    """Sums over the rows, from margins that were rounded only once. Those of blocks add up."""

    least: float  # ≤ Σℓ, and
    most: float  # ≥ Σℓ, but for the rounding of these sums
    misfit: float  # ≥ Σ(ℓ + g + αz)
    squares: float  # Σα²/C
    live: int  # if R(w) = 0, the rows with a loss or with α ≠ 0, and 1 for a penalised intercept
    w_bar: Dyadic

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, statement: Statement, w: Vector, intercept: float, alpha: Vector) -> "SharpSums":
        loss, b, C = statement.loss, statement.targets(), statement.costs()
        # A loss of b − z is measured from the edge of its tube, where nothing is left to cancel.
        origin, tube = b if loss.translates else np.zeros_like(b), Dyadic.of(loss.epsilon)
        r, m, w_bar = np.empty_like(b), np.empty_like(b), Dyadic.of(0.0)
        for rows, z, part in products(statement, w, intercept, Dyadic.of(alpha)):
            miss, side = Dyadic.of(origin[rows]) - z, Dyadic.of(np.sign(alpha[rows]))
            r[rows] = (miss if loss.classifies else abs(miss) - tube).rounded()
            m[rows] = (side * miss - tube).rounded()
            w_bar += part

        def value(r: Vector) -> Vector:
            return centred.value(-r if loss.classifies else -np.maximum(r, 0.0), b, C)

        centred, b, size = replace(loss, epsilon=0.0), b - origin, np.abs(alpha)
        least, most = value(r - _doubt(r)), value(r + _doubt(r))
        conjugate, pull = centred.conjugate(size, b, C), size * (m - _doubt(m))
        magnitude = most + np.abs(conjugate) + np.abs(pull) + 2 * size * b
        misfit = most + conjugate - pull + UNIT * (loss.roundings + 4) * magnitude
        sums = total(least, most, misfit, alpha * per_cost(alpha, C))
        live = np.count_nonzero((C > 0) & ((r > 0) | (alpha != 0) | (not loss.translates)))
        penalised = bool(intercept and statement.bias and not statement.penalty.is_absent)
        return cls._make([*sums, int(live) + penalised, w_bar])

    def prove_zero(self, objective: Objective, w: Vector) -> bool:
        """Whether P(w) and D(α) are exactly 0."""
        return not self.live and (objective.penalty.is_absent or not objective.penalised(w).any())

    @classmethod
    def add(cls, *blocks: "SharpSums") -> "SharpSums":
        zeros = 0.0, 0.0, 0.0, 0.0, 0, Dyadic.of(0.0)
        return cls._make(sum(rest, zero) for zero, *rest in zip(zeros, *blocks, strict=True))


def sharp_bounds(
    objective: Objective,
    sizes: Sizes,
    sums: SharpSums,
    w: Vector,
    rough: Bounds,
    depth: int = DEPTH,
    eta: float = 0.0,
) -> Bounds:
    """Tightens the floor and the gap of `rough`, which must hold for this w and α."""
    if sums.prove_zero(objective, w):
        return ZERO
    w = objective.penalised(w)
    loss, bias = objective.loss, objective.bias
    share, underflow = UNIT * (depth + loss.roundings + 8), TINY * (1 + sizes.cost)
    w_squared, drift_squared = total(w * w, (sums.w_bar - Dyadic.of(w)).rounded() ** 2)
    length, primal = _root(w_squared), w_squared / 2 + sums.most
    error = underflow + _intercept(length, bias)
    low, high = (w_squared / 2 + sums.least) * (1 - share) - error, primal * (1 + share) + error
    misfit, drift = sums.misfit, _root(drift_squared) + UNIT * length + _grain(bias)
    if eta:
        misfit += eta * high
        drift += eta * _root(sums.squares) * _root(sizes.norms)
    excess = (misfit + _half_square(drift)) * (1 + share) + 2 * underflow
    floor = max(rough.floor, low - excess)
    gap = min(_ratio(excess, low), _gap(low, high, floor), rough.gap)
    return rough._replace(primal=primal, low=low, high=high, floor=floor, gap=gap)


def total(*vectors: Vector) -> Any:
    """The sum of each, in pairs, so that its error hardly grows with its length."""
    terms = np.zeros((1 << (len(vectors[0]) - 1).bit_length(), len(vectors)), order="F")
    for column, vector in enumerate(vectors):
        terms[: len(vector), column] = vector
    while half := len(terms) // 2:
        terms = terms[:half] + terms[half:]
    return terms[0].tolist()


def _by_row(values: Vector) -> Vector:
    return values if values.ndim == 1 else values.sum(axis=1)


def _root(square: float) -> float:
    return math.sqrt(square + TINY)


def _half_square(x: float) -> float:
    return x * x / 2


def _gap(low: float, high: float, floor: float, negligible: float | None = None) -> float:
    """The most that (P − dual) / P can be, if low ≤ P ≤ high and floor ≤ dual."""
    if floor > high:
        raise RuntimeError(
            f"internal error: a dual of at least {floor!r} with a primal of at most {high!r}"
        )
    if negligible is not None:
        return _ratio(high - floor, max(-high, negligible))
    gap = _ratio(high - floor, high if floor >= 0 else low)
    return min(gap, 1.0) if floor >= 0 and high < math.inf else gap


def _ratio(excess: float, primal: float) -> float:
    """Rounded upwards, and infinite if anything has overflowed."""
    if 0 < primal < math.inf and excess < math.inf:
        return excess / primal * (1 + 2.0**-51)
    return math.inf


def _doubt(rounded: Vector) -> Vector:
    """Covers the rounding of a value, and that of adding this to it."""
    return 2 * UNIT * np.abs(rounded) + TINY


def _grain(bias: float | None) -> float:
    """How far the bias feature's weight can move if the intercept underflows."""
    return math.ulp(0.0) / bias if bias else 0.0


def _intercept(length: float, bias: float | None) -> float:
    """How far that can move a penalty whose slope is at most `length`."""
    return 2 * _grain(bias) * (length + _grain(bias))
