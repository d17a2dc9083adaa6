"""The primal method: the workers give the gradient at w, and the client moves w."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from passcode.distributed.certificate import Finding, Judge
from passcode.distributed.quadratic import Quadratic
from passcode.distributed.questions import Dialogue, Question
from passcode.distributed.slopes import Evaluate, Search, Slopes
from passcode.reference.arrays import Vector
from passcode.reference.certificate import Sums

# Of the fall that its slope promises, what a whole step must give.
_LEAST_FALL = 1e-4
# A search measures the slope at these multiples of a step, and then at as many below, if need be.
_LENGTHS: Vector = np.ldexp(1.0, np.arange(-14, 2))
_MOST_SEARCHES = 5
# The smoothing falls by this factor once a step promises less than this share of its mismatch,
_SMOOTHING_FALL, _MISMATCH_SHARE = 0.4, 0.05
# down to this share of the first.
_LEAST_SMOOTHING = 1e-6


class _Point(NamedTuple):
    found: Finding
    value: float  # of the objective, as smoothed
    slope: Vector  # of all of it but the L1 term


class Newton:
    """Newton's method where the Hessian is affordable, and L-BFGS about a block of it elsewhere."""

    def __init__(self, judge: Judge, shape: tuple[int, int], n_values: int, tol: float) -> None:
        self.judge, self._statement, self._tol = judge, judge.statement, tol
        self._model = Quadratic(judge.statement, judge.survey, shape[0], n_values)
        self._smoothing = self._least_smoothing = 0.0
        self.name = self._model.name

    def question_at(self, w: Vector) -> Question:
        """Its answer begins with a tally of w and of the best α that this method has for it."""
        return Evaluate(w, self._smoothing)

    def steps(self, start: Finding) -> Generator[Question | Finding, Any, None]:
        """It may be called again, after a worker was lost."""
        model, searches = self._model, False
        if not (self._statement.loss.smooth or self._smoothing):
            self._smoothing = start.bounds.primal / self.judge.sizes.cost
            self._least_smoothing = _LEAST_SMOOTHING * self._smoothing
        here = yield from self._evaluate(start.w, None, drops_anchor=True)
        while True:
            yield here.found
            w = here.found.w
            way = model.step(here.found, here.slope, self._tol)
            if self._smoothing and self._is_settled(here, -model.rise(w, way, here.slope)):
                self._smoothing = max(_SMOOTHING_FALL * self._smoothing, self._least_smoothing)
                model.expire()
                here = yield from self._evaluate(w, None, drops_anchor=True)
                continue
            move, length = model.uncentred(way), 1.0
            there = None if searches else (yield from self._evaluate(w + move, here))
            if there is None or not self._is_better(there, here, way):
                length = yield from self._search(w, move)
                searches = length < 0.5
                model.distrust()
                there = yield from self._evaluate(w + length * move, here)
            model.learn(length * way, there.slope - here.slope)
            here = there

    def _evaluate(
        self, w: Vector, last: _Point | None, drops_anchor: bool = False
    ) -> Dialogue[_Point]:
        model, statement = self._model, self._statement
        if statement.loss.multiclass and statement.fit_intercept:
            w = np.vstack([w[:-1], w[-1] - w[-1].mean()])  # The loss ignores what they share.
        block = model.block_wanted(w, last and last.slope)
        slopes: Slopes = yield Evaluate(w, self._smoothing, block, drops_anchor)
        if block and slopes.curvature:
            model.refresh(block.features, slopes.curvature)
        with np.errstate(over="ignore", invalid="ignore"):
            value = slopes.loss + statement.penalty.value(statement.penalised(w))
            slope = model.centred(model.l2 * w - slopes.tally.pulls)
        return _Point(self.judge.find(w, slopes.tally), value, slope)

    def _is_settled(self, here: _Point, promise: float) -> bool:
        """Whether the smoothing, and no longer w, is what keeps the gap open."""
        sums = Sums(*here.found.tally.sums[0])
        mismatch = sums.losses + sums.conjugates + sums.product
        is_loose = mismatch > self._tol * here.found.bounds.primal / 2
        return is_loose and promise < _MISMATCH_SHARE * mismatch

    @np.errstate(over="ignore", invalid="ignore")
    def _is_better(self, there: _Point, here: _Point, way: Vector) -> bool:
        """Near the optimum, rounding hides the fall in value but not that in slope."""
        bounds, fall = here.found.bounds, -self._model.rise(here.found.w, way, here.slope)
        if there.value <= here.value - _LEAST_FALL * fall:
            return True
        is_level = there.value <= here.value + (bounds.high - bounds.low)
        return is_level and self._model.rise(here.found.w, way, there.slope) <= abs(fall)

    def _search(self, w: Vector, way: Vector) -> Dialogue[float]:
        """About where the objective is least along the way."""
        model = self._model
        # Past a whole step, weights would cross the corner at which it stops them.
        lengths = _LENGTHS[_LENGTHS <= 1] if model.selects else _LENGTHS
        for _ in range(_MOST_SEARCHES):
            slopes = yield Search(w, way, lengths, self._smoothing)
            slopes = slopes + [model.penalty_slope(w, way, t) for t in lengths]
            if slopes[0] < 0:
                break
            lengths = lengths * lengths[0] / lengths[-1]
        else:
            return 0.0
        if (slopes < 0).all():
            return float(lengths[-1])
        k = int(np.argmin(slopes < 0))
        share = slopes[k - 1] / (slopes[k - 1] - slopes[k]) if np.isfinite(slopes[k]) else 0.0
        return float(lengths[k - 1] + share * (lengths[k] - lengths[k - 1]))
