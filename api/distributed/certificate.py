"""The reference's certificate, from sums over segments.

All of them are taken afresh in each round, so it inherits the rounding of no running sum.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from passcode.distributed.questions import Duals, Part, Question
from passcode.files.identity import digest
from passcode.reference import certificate, duals
from passcode.reference.arrays import Vector
from passcode.reference.certificate import Balance, Bounds, Classes, Norms, SharpSums, Sizes, Sums
from passcode.reference.dyadic import Dyadic, exact_w_bar
from passcode.reference.result import Scale
from passcode.reference.statement import Statement
from passcode.rows import combine_rows, combine_squared_rows, margins


def margins_of(statement: Statement, weights: Vector) -> Vector:
    """With signs folded in. The weights end with the constant's."""
    w, intercept = statement.split(weights)
    z = margins(statement.X, w) + intercept
    return z * statement.y if statement.loss.signed else z


def pulls_of(statement: Statement, alpha: Vector) -> Vector:
    """Xᵀα, shaped like the weights."""
    factors = alpha * statement.y if statement.loss.signed else alpha
    return _with_constant(combine_rows(statement.X, factors), factors, statement.constant)


def diagonal_of(statement: Statement, factors: Vector) -> Vector:
    """That of XᵀDX, for each column of `factors`."""
    constant = statement.constant and statement.constant**2
    return _with_constant(combine_squared_rows(statement.X, factors), factors, constant)


def _with_constant(features: Vector, factors: Vector, constant: float | None) -> Vector:
    if constant is None:
        return features
    sums = np.reshape(certificate.total(*np.atleast_2d(factors.T)), (1, *factors.shape[1:]))
    return np.concatenate([features, constant * sums])


class Tally(NamedTuple):
    """A segment's terms of the certificate of its α, with each of several weights."""

    sums: Vector  # a row of `Sums` for each
    pulls: Vector
    flows: Vector | None  # for a free intercept
    n_support: int

    @classmethod
    def of(cls, statement: Statement, margins: Iterable[Vector], alpha: Vector) -> "Tally":
        sums = Sums.each(statement.loss, margins, alpha, statement.targets(), statement.costs())
        flows = duals.flows_of(statement, alpha) if statement.fit_intercept else None
        return cls(np.array(sums), pulls_of(statement, alpha), flows, int(np.count_nonzero(alpha)))


class Finding(NamedTuple):
    """Weights, and their rough certificate with the α that the workers hold."""

    w: Vector
    tally: Tally
    bounds: Bounds


class Survey(NamedTuple):
    sizes: list[Sizes]  # of each segment
    class_costs: Vector  # or those of −1 and +1
    sums: Vector  # ΣCx of each feature, and
    squares: Vector  # ΣCx²


@dataclass(frozen=True, eq=False)
class Begin(Question):
    """Surveys the rows, and tallies their α with w. Any that have none take the response to w."""

    w: Vector

    def answer(self, part: Part) -> tuple[Duals, tuple[Survey, Tally]]:
        statement, alpha = part.statement, part.duals.alpha
        z, C, loss = margins_of(statement, self.w), statement.costs(), statement.loss
        if part.is_new and self.w.any():
            alpha = loss.response(z, statement.targets(), C)
        costs = statement.class_costs() if loss.multiclass else np.bincount(statement.y > 0, C, 2)
        survey = Survey(
            [Sizes.of(statement)],
            np.asarray(costs, float),
            combine_rows(statement.X, C),
            diagonal_of(statement, C),
        )
        return Duals.at(alpha), (survey, Tally.of(statement, [z], alpha))


@dataclass(frozen=True, eq=False)
class Measure(Question):
    """Tallies α with w, after it has been balanced for these `flows`, and then scaled."""

    w: Vector
    flows: Vector | None = None
    scale: float = 1.0

    def answer(self, part: Part) -> tuple[Duals, Tally]:
        statement, alpha = part.statement, part.duals.alpha
        if self.flows is not None:
            alpha = duals.rebalanced(statement, alpha, self.flows)
        alpha = statement.clip(self.scale * alpha)
        tally = Tally.of(statement, [margins_of(statement, self.w)], alpha)
        return part.duals._replace(alpha=alpha), tally


@dataclass(frozen=True, eq=False)
class Sharpen(Question):
    """For the certificate's sharp stage. Its flows are rounded only once in a segment."""

    w: Vector

    def answer(self, part: Part) -> tuple[Duals, tuple[Tally, SharpSums | Dyadic]]:
        statement, alpha = part.statement, part.duals.alpha
        tally = Tally.of(statement, [margins_of(statement, self.w)], alpha)
        if statement.loss.multiclass:
            return part.duals, (tally, exact_w_bar(statement, alpha))
        if tally.flows is not None:
            sides = (np.maximum(sign * statement.signs() * alpha, 0) for sign in (1, -1))
            tally = tally._replace(flows=np.array(list(map(math.fsum, sides))))
        return part.duals, (tally, SharpSums.of(statement, *statement.split(self.w), alpha))


class Scales(Question):
    def answer(self, part: Part) -> tuple[Duals, list[Scale]]:
        return part.duals, [Scale.of(part.statement)]


class Digest(Question):
    def answer(self, part: Part) -> tuple[Duals, Any]:
        return part.duals, digest(part.statement, part.rows)


class Judge:
    """Turns the segments' sums into bounds. `statement` has no rows."""

    def __init__(self, statement: Statement, survey: Survey) -> None:
        self.statement, self.survey = statement, survey
        count, sizes = len(survey.sizes), Sizes(*np.sum(survey.sizes, axis=0).tolist())
        # A term of w̄ passes through one segment's additions, and then through those of segments.
        self.sizes = sizes._replace(terms=max(part.terms for part in survey.sizes) + count)
        self._count, self._depth, self._classes = count, certificate.DEPTH + count, Classes()
        if statement.loss.multiclass:
            self._classes = Classes(statement.n_outputs, float(survey.class_costs.min()))

    def find(self, w: Vector, tally: Tally, ends: float = 0.0) -> Finding:
        """See `rough_bounds` for `ends`."""
        w_bar, balance = self.statement.penalised(tally.pulls), self._balance(tally, self._depth)
        return Finding(w, tally, self._rough(w, tally, w_bar, self.sizes, balance, ends))

    def sharpen(self, w: Vector, rough: Bounds, tally: Tally, sums: SharpSums | Dyadic) -> Bounds:
        """From the answer to `Sharpen`."""
        statement, balance = self.statement, self._balance(tally, self._count + 1)
        if isinstance(sums, SharpSums):
            if statement.penalty.is_plain or sums.prove_zero(statement, w):
                given = sums, w, rough, self._depth, balance.eta
                return certificate.sharp_bounds(statement, self.sizes, *given)
            sums = sums.w_bar
        return self._rough(w, tally, sums.rounded(), self.sizes._replace(terms=0), balance)

    @np.errstate(all="ignore")
    def _rough(
        self,
        w: Vector,
        tally: Tally,
        w_bar: Vector,
        sizes: Sizes,
        balance: Balance,
        ends: float = 0.0,
    ) -> Bounds:
        statement, sums = self.statement, Sums(*tally.sums[0].tolist())
        norms = Norms.of(w, w_bar, statement.penalty)
        return certificate.rough_bounds(
            statement, sizes, sums, norms, self._depth, ends, balance, self._classes
        )

    def _balance(self, tally: Tally, depth: int) -> Balance:
        statement = self.statement
        if statement.loss.multiclass:
            miss = float(np.abs(tally.pulls[-1]).sum()) if statement.fit_intercept else 0.0
            return Balance(certificate.row_imbalance(statement.n_outputs), miss)
        if tally.flows is None:
            return Balance()
        return Balance(certificate.side_imbalance(tally.flows.tolist(), depth))

    def dual_scale(self, tally: Tally) -> float:
        """What α must be multiplied by to be the point whose objective the certificate gives."""
        penalty, conjugates = self.statement.penalty, Sums(*tally.sums[0]).conjugates
        if not penalty.l1:
            return 1.0
        w_bar = self.statement.penalised(tally.pulls)
        scale = penalty.l1 / penalty.pull(w_bar).max(initial=penalty.l1)
        excess = np.sum(penalty.shrunk(w_bar) ** 2) / 2
        # An L2 term may hold the pull that exceeds l1 for less than scaling would lose.
        return 1.0 if excess < penalty.l2 * (scale - 1) * conjugates else float(scale)
