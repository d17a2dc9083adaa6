"""Targets that are solved together, once or along a path, although some may lack a class."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from passcode.fast.data import Data
from passcode.fast.settings import Settings
from passcode.fitting.multiclass import Lazy, Target, lone_label, solve_targets
from passcode.fitting.parallel import JobUpdate, Watch
from passcode.fitting.path import WarmStart
from passcode.reference.arrays import Vector
from passcode.reference.result import Result
from passcode.reference.statement import Objective, Statement


class Batch:
    """Each target has `width` scores. Along a `path`, a solve starts from those at smaller C.

    A class of no weight sends a free intercept to infinity, and the others are solved alone.
    `limits` has that infinity for each score of each target, or 0 for a score that is solved for.
    """

    def __init__(
        self,
        data: Data,
        objective: Objective,
        targets: Sequence[Target],
        width: int = 1,
        *,
        path: bool = False,
    ) -> None:
        self.data, self.targets, self.shape = data, targets, data.X.shape
        self._find_limits(objective, width)
        self._starts = {k: WarmStart() for k in self._solvable if path}

    def _find_limits(self, objective: Objective, width: int) -> None:
        targets = self.targets
        self.limits = np.zeros((len(targets), width))
        if objective.fit_intercept and objective.loss.classifies and not objective.loss.one_class:
            self.limits[:] = [_limits(target, width) for target in targets]
        self._solvable = np.flatnonzero((self.limits == 0).sum(axis=1) >= min(width, 2)).tolist()
        if not self._solvable:
            raise ValueError(
                "a free intercept needs two classes, but the rows that train have weight in one"
            )

    def solve(
        self,
        objective: Objective,
        settings: Settings,
        watch: Watch | None,
        keep: Callable[[int, Result], object],
    ) -> dict[int, Result]:
        """Results without their arrays, by target. Only `keep` sees those, on a solve's thread."""

        def statement(target: Target) -> Statement:
            return objective.over_part(self.data.X, target.y, target.sample_weight)

        def started(job: int) -> Target:
            target = self._present(k := self._solvable[job])
            if not self._starts:
                return target
            return Target(target.y, target.sample_weight, *self._starts[k].point(statement(target)))

        def done(job: int, result: Result) -> Result:
            keep(k := self._solvable[job], result)
            if self._starts:
                self._starts[k].remember(statement(self._present(k)), result)
            return replace(result, w=np.empty(0), alpha=np.empty(0), history=[])

        def by_target(update: JobUpdate) -> object:
            job, total = self._solvable[update.job], len(self.targets)
            return watch and watch(update._replace(job=job, total=total))

        targets = Lazy(len(self._solvable), started)
        results = solve_targets(self.data, targets, objective, settings, by_target, done)
        return dict(zip(self._solvable, results, strict=True))

    def _present(self, k: int) -> Target:
        """The target, with its classes that have weight numbered anew."""
        target, present = self.targets[k], self.limits[k] == 0
        if present.all():
            return target
        # The rows of an absent class have no weight, so any label will do for them.
        numbers = np.maximum(present.cumsum() - 1.0, 0)
        return Target(numbers[target.y.astype(np.intp)], target.sample_weight)


def _limits(target: Target, width: int) -> Vector:
    if width == 1:
        lone = lone_label(target)
        return np.array([lone * np.inf if lone else 0.0])
    totals = np.bincount(target.y.astype(np.intp), target.sample_weight, width)
    return np.where(totals > 0, 0.0, -np.inf)
