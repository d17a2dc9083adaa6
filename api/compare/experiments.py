"""Makes the runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf, isfinite, nan
from time import perf_counter

import numpy as np

from passcode.fast.lab import Snapshot, core_latency, run_sweeps
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference.arrays import Vector
from passcode.reference.result import Result
from passcode.reference.statement import state

from .data import Split
from .machine import describe_machine
from .peer import Liblinear
from .results import NAMES, ONE_THREAD, TARGET, Comparison, Facts, Point, Protocol, Run

PARALLEL = ("lock", "atomic", "wild", "cocoa", "cocoa+", "asyscd")
# These have no run of a fixed length, so their curves come from their whole ladders.
BY_LADDER = ("auto", "liblinear")
SIMULATED = ("atomic", "wild", "cocoa")
SIMULATED_THREADS = (4, 8, 16, 32, 64)
SIMULATED_EPOCHS = 20

_LADDER = (0.3, 0.1, 0.03, 0.01, 0.005, 0.002, 0.001, 3e-4, 1e-4, 1e-5)
_LIBLINEAR_LADDER = (10, 5, 3, 2, 1.4, 1, 0.7, 0.5, 0.3, 0.2, 0.1, 0.07, 0.05, 0.03, 0.01)
_OPTIMUM_TOL = 1e-6
# Several times slower than the rest, so that repeats would cost much and decide nothing.
_SLOW = ("lock", "asyscd")
_OUT_OF_TIME = "stopped at the time limit"

Tracker = Callable[[Sequence[Run]], Iterable[Run]]


def compare(split: Split, protocol: Protocol, track: Tracker = iter) -> Comparison:
    """`track` hands out the planned runs one by one, and may show progress."""
    bench = Bench(split, protocol)
    runs = [run for empty in track(list(_plan(protocol))) if (run := bench.run(empty))]
    runs.sort(key=lambda run: (run.experiment, list(NAMES).index(run.method), run.threads))
    sizes = (len(split.y), len(split.y_test), split.X.shape[1], split.X.nnz)
    facts = Facts(split.name, split.test_name, split.labels, *sizes)
    return Comparison(facts, protocol, describe_machine(), bench.dual, bench.gap, runs)


def _plan(protocol: Protocol) -> Iterator[Run]:
    """In rounds, so that a change in the machine's state shows as spread and favours no method."""
    most = protocol.threads[-1]
    repeated, single = [Run("bare", "serial", 1)], list[Run]()
    for count in protocol.threads:
        for method in PARALLEL:
            once = method in _SLOW or count == 1 < most
            (single if once else repeated).append(Run("bare", method, count))
    for method in NAMES:
        if method != "asyscd":  # It has no shrinking, so a solve would only repeat its bare run.
            solve = Run("solve", method, 1 if method in ONE_THREAD else most)
            (single if method in _SLOW else repeated).append(solve)
    single += [Run("simulated", m, count) for m in SIMULATED for count in SIMULATED_THREADS]
    for turn in range(protocol.repeats):
        yield from (replace(run, repeat=turn + 1) for run in repeated)
        yield from single[turn :: protocol.repeats]


def _norm(w: Vector) -> float:
    # Not by BLAS, whose threads would go on spinning while ours are timed.
    return float(np.sqrt(np.square(w).sum()))


class Bench:
    """A hinge-loss problem, its certified optimum, and the ways of running a method on it."""

    def __init__(self, split: Split, protocol: Protocol) -> None:
        self.split, self.protocol = split, protocol
        self.statement = state(split.X, split.y, C=protocol.C)
        best = self._solve("auto", protocol.threads[-1], _OPTIMUM_TOL, 3 * protocol.max_seconds)
        if not best.dual > 0:
            raise ValueError(f"the solve for the optimum ended ({best.status}) without a bound")
        self.dual, self.gap = best.dual, best.gap
        # For each method, the loosest tolerance at which its first ladder came within the target.
        self._sufficient: dict[str, float] = {}

    def run(self, empty: Run) -> Run | None:
        """A method that cannot run gives the reason as its note. None is a pointless repeat."""
        is_solve = empty.experiment == "solve"
        if is_solve and empty.repeat > 1 and empty.method not in self._sufficient:
            return None
        try:
            with np.errstate(all="ignore"):  # Bare methods can diverge.
                return self._climb(empty) if is_solve else self._sweep(empty)
        except (MemoryError, OSError) as error:
            return replace(empty, note=str(error) or "not enough memory")
        except ImportError:
            return replace(empty, note="not installed: run pip install liblinear-official")

    def _solve(self, method: str, threads: int, tol: float, max_seconds: float) -> Result:
        settings = Settings(method, threads, tol, max_epochs=100_000, max_seconds=max_seconds)
        return solve_stated(self.statement, settings)

    def _sweep(self, empty: Run) -> Run:
        simulated, epochs = empty.experiment == "simulated", self.protocol.epochs
        # CoCoA's result does not depend on timing, so its threads can share the cores.
        lock_step = empty.threads if simulated and empty.method != "cocoa" else None
        settings = Settings(
            empty.method,
            n_threads=1 if lock_step else empty.threads,
            max_epochs=min(epochs, SIMULATED_EPOCHS) if simulated else epochs,
            max_seconds=self.protocol.max_seconds,
            shrinking=False,
            safeguard=False,
        )
        points: list[Point] = []

        def evaluate(now: Snapshot) -> Point:
            seconds, setup = (nan, nan) if simulated else (now.seconds, now.setup_seconds)
            return self._evaluate(now.w, now.epochs, seconds)._replace(setup_seconds=setup)

        def observe(now: Snapshot) -> bool:
            # Every epoch at first, and then at even steps on a logarithmic axis.
            if now.epochs >= (int(1.1 * points[-1].epochs) + 1 if points else 1):
                points.append(evaluate(now))
            return bool(points) and not isfinite(points[-1].primal)

        cores = 1 if simulated else empty.threads
        before = core_latency(cores)
        end = run_sweeps(self.statement, settings, lock_step=lock_step, observer=observe)
        empty = replace(empty, latency=(before, core_latency(cores)))
        if end.epochs == 0:
            return replace(empty, note="its initialisation outlasted the time limit")
        w_bar = self.split.X.T @ (end.alpha * self.split.y)
        last = evaluate(end)._replace(
            accuracy_w_bar=self._accuracy(w_bar), drift=_norm(w_bar - end.w), w_norm=_norm(end.w)
        )
        note = _OUT_OF_TIME if end.epochs < settings.max_epochs else ""
        points = [point for point in points if point.epochs < end.epochs] + [last]
        return replace(empty, points=points, note=note if isfinite(last.primal) else "diverged")

    def _climb(self, empty: Run) -> Run:
        """Solves to ever tighter tolerances. A repeat starts from the one that was sufficient."""
        ladder = _LIBLINEAR_LADDER if empty.method == "liblinear" else _LADDER
        loosest = self._sufficient.get(empty.method, inf)
        points: list[Point] = []
        left = self.protocol.max_seconds
        for tolerance in (rung for rung in ladder if rung <= loosest):
            # The next rung takes at least as long as the last, and LIBLINEAR cannot be stopped.
            if points and points[-1].seconds > left:
                return replace(empty, points=points, note=_OUT_OF_TIME)
            points.append(self._fit(empty, tolerance, left)._replace(tolerance=tolerance))
            left -= points[-1].seconds
            if points[-1].primal <= (1 + TARGET) * self.dual:
                self._sufficient.setdefault(empty.method, tolerance)
                if empty.method not in BY_LADDER or empty.repeat > 1:
                    break
        return replace(empty, points=points, note="" if left > 0 else _OUT_OF_TIME)

    def _fit(self, run: Run, tolerance: float, max_seconds: float) -> Point:
        if run.method == "liblinear":
            w, seconds = self._peer.fit(tolerance)
            return self._evaluate(w, nan, seconds)
        began = perf_counter()
        result = self._solve(run.method, run.threads, tolerance, max_seconds)
        return self._evaluate(result.w, result.epochs, perf_counter() - began)

    @cached_property
    def _peer(self) -> Liblinear:
        return Liblinear(self.split.X, self.split.y, self.protocol.C)

    def _evaluate(self, w: Vector, epochs: float, seconds: float) -> Point:
        X, y, statement = self.split.X, self.split.y, self.statement
        losses = statement.loss.value(y * (X @ w), np.ones(len(y)), statement.costs())
        primal = float(np.square(w).sum() / 2 + losses.sum())
        if not isfinite(primal):
            return Point(epochs, seconds, inf, nan)
        return Point(epochs, seconds, primal, self._accuracy(w))

    def _accuracy(self, w: Vector) -> float:
        return float(np.mean((self.split.X_test @ w > 0) == (self.split.y_test > 0)))
