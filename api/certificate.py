"""Certificates for anyone's weights.

Solvers only propose points here. Every number that comes out is the reference's arithmetic on a
feasible point, so a fault in a solver can loosen a bound but cannot make it false.
"""

import math
from typing import Any

import numpy as np

from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference import direct
from passcode.reference.arrays import Vector
from passcode.reference.problem import Problem
from passcode.reference.result import Certificate

# A gap this small is as good as float64 sums can show.
_NEGLIGIBLE = 1e-13
# The search ends once no more than this share of the gap can be the bound's own slack.
_SLACK = 0.01
# rows·features² up to which a dense factorisation takes seconds at most.
_DIRECT_WORK = 1e8


def certify(
    X: Any,
    y: Any,
    w: Any,
    alpha: Any = None,
    *,
    loss: str = "hinge",
    C: float = 1.0,
    epsilon: float = 0.0,
    sample_weight: Any = None,
    bias: float | None = None,
    intercept: float = 0.0,
) -> Certificate:
    """Bounds how far `w` and `intercept` are from optimal: dual ≤ optimum ≤ primal.

    `primal` is their objective, and `gap` is (primal − dual) / primal. Given `alpha`, which must be
    feasible, `dual` is its objective. Otherwise a good dual point is searched for, which can take
    as long as training. The other arguments state the problem, as in `solve`.
    """
    problem = Problem.of(
        X, y, loss=loss, C=C, epsilon=epsilon, sample_weight=sample_weight, bias=bias
    )
    bracket = Bracket(problem, problem.statement.join(w, intercept), alpha)
    if alpha is None:
        bracket.narrow()
    return bracket.certificate


class Bracket:
    """dual ≤ optimum ≤ attained ≤ primal, where `primal` is the objective of `w`."""

    def __init__(self, problem: Problem, w: Vector, alpha: Any = None) -> None:
        self._problem, self._w = problem, w
        self.primal = self.attained = self._P(w)
        self._alpha = (
            problem.start() if alpha is None else problem.statement.feasible("alpha", alpha)
        )
        self.dual = self._dual(self._alpha)

    @property
    def certificate(self) -> Certificate:
        return Certificate(self.primal, self.dual, self._below_primal(self.dual))

    @property
    def excess(self) -> float:
        """The part of the gap that is proved real, by weights that do this much better."""
        # At the optimum, rounding can put the two bounds in either order.
        return self._below_primal(max(self.attained, self.dual))

    def narrow(self, tol: float = _NEGLIGIBLE, settings: Settings | None = None) -> None:
        """Searches until the gap is within `tol`, or is known closely and proved to be above it."""

        def settled(attained: float, dual: float) -> bool:
            gap, excess = self._below_primal(dual), self._below_primal(attained)
            return gap <= tol or (excess > tol and excess >= (1 - _SLACK) * gap)

        problem, settings = self._problem, settings or Settings(tol=0.0)
        with np.errstate(all="ignore"):
            # For a smooth loss, nearly optimal weights imply a nearly optimal α.
            self._offer(self._w, problem.loss.response(problem.X @ self._w, problem.b, problem.C))
        if settled(self.attained, self.dual):
            return
        result = solve_stated(
            problem.statement,
            settings,
            alpha0=self._alpha,
            callback=lambda progress: settled(progress.primal, progress.dual),
        )
        if math.isfinite(result.primal):
            self._offer(problem.statement.join(result.w, result.intercept), result.alpha)
        affordable = (problem.n + problem.d) * problem.d**2 <= _DIRECT_WORK
        if affordable and result.status != "max_seconds" and not settled(self.attained, self.dual):
            self._offer(*direct.optimum(problem))

    def _offer(self, w: Vector, alpha: Vector) -> None:
        self.attained = min(self.attained, self._P(w))
        alpha = self._problem.statement.clip(alpha)
        if (dual := self._dual(alpha)) > self.dual:
            self._alpha, self.dual = alpha, dual

    def _below_primal(self, value: float) -> float:
        if math.isinf(self.primal):
            return 1.0 if value < math.inf else 0.0
        return Certificate.of(self.primal, value).gap

    def _P(self, w: Vector) -> float:
        with np.errstate(all="ignore"):
            primal = self._problem.P(w)
        return primal if math.isfinite(primal) else math.inf

    def _dual(self, alpha: Vector) -> float:
        with np.errstate(all="ignore"):
            dual = 0.0 - self._problem.D(alpha)
        return dual if math.isfinite(dual) else -math.inf
