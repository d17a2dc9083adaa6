"""What was measured, and the quantities that tables and figures derive from it."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isnan, nan
from typing import Literal, NamedTuple

import numpy as np

from .peer import DEFAULT_TOLERANCE

CSV_VERSION = 1
# The excess over the optimum that counts as arriving.
TARGET = 1e-3

NAMES = {
    "serial": "Serial DCD",
    "lock": "Lock",
    "atomic": "Atomic",
    "wild": "Wild",
    "cocoa": "CoCoA",
    "cocoa+": "CoCoA+",
    "asyscd": "AsySCD",
    "auto": "auto",
    "liblinear": "LIBLINEAR",
}
ONE_THREAD = ("serial", "liblinear")

# bare: the algorithm alone for a fixed number of epochs, without shrinking or safeguard.
# solve: one whole solve, as a user would run it, for each of a ladder of tolerances.
# simulated: as bare, on more threads than there need be cores, and so without times.
Experiment = Literal["bare", "solve", "simulated"]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Point(NamedTuple):
    """One evaluation of the weights ŵ. What was not measured is NaN."""

    epochs: float
    seconds: float
    primal: float
    accuracy: float
    tolerance: float = nan
    setup_seconds: float = nan
    accuracy_w_bar: float = nan
    drift: float = nan  # ‖ε‖ = ‖w̄ − ŵ‖
    w_norm: float = nan


MISSING = Point(nan, nan, nan, nan)


class Spread(NamedTuple):
    """Of a quantity over repeats."""

    median: float
    least: float
    most: float

    @classmethod
    def of(cls, values: Iterable[float]) -> "Spread":
        known = [value for value in values if not isnan(value)] or [nan]
        return cls(float(np.median(known)), min(known), max(known))


@dataclass(frozen=True)
class Run:
    """`note` says why there are no points, or fewer than were asked for.

    `latency` is the seconds for a write to pass between its cores, just before it and just after.
    """

    experiment: Experiment
    method: str
    threads: int
    repeat: int = 1
    points: Sequence[Point] = ()
    note: str = ""
    latency: tuple[float, float] = (nan, nan)

    def __str__(self) -> str:
        return f"{NAMES[self.method]} on {counted(self.threads, 'thread')} ({self.experiment})"

    @property
    def last(self) -> Point:
        return self.points[-1] if self.points else MISSING

    def seconds_for(self, epochs: float) -> float:
        """Without initialisation."""
        spent = [point.seconds - point.setup_seconds for point in self.points]
        return float(np.interp(epochs, [point.epochs for point in self.points], spent))


@dataclass(frozen=True)
class Facts:
    """About the data. `labels` and `test_name` are as in `Split`."""

    name: str
    test_name: str | None
    labels: tuple[float, float]
    rows: int
    test_rows: int
    features: int
    values: int


@dataclass(frozen=True)
class Protocol:
    """`threads` ascends. `max_seconds` is for each run, or for each ladder of solves."""

    C: float
    threads: Sequence[int]
    epochs: int = 100
    max_seconds: float = 8.0
    repeats: int = 3


@dataclass(frozen=True)
class Comparison:
    """The optimum is certified to lie between `dual` and `dual` / (1 − `gap`)."""

    facts: Facts
    protocol: Protocol
    machine: str
    dual: float
    gap: float
    runs: Sequence[Run]

    def repeats(self, experiment: Experiment, method: str, threads: int | None = None) -> list[Run]:
        """By default, on the most real threads. A run that was not made has no points."""
        threads = 1 if method in ONE_THREAD else threads or self.protocol.threads[-1]
        key = (experiment, method, threads)
        return [r for r in self.runs if (r.experiment, r.method, r.threads) == key] or [Run(*key)]

    def run(self, experiment: Experiment, method: str, threads: int | None = None) -> Run:
        """The bare run of median pace. Of solves the first repeat, which has the whole ladder."""
        repeats = self.repeats(experiment, method, threads)
        if experiment == "bare" and (made := [run for run in repeats if run.points]):
            return sorted(made, key=lambda run: run.last.seconds / run.last.epochs)[len(made) // 2]
        return repeats[0]

    def excess(self, point: Point) -> float:
        """A bound on how far its objective is above the optimum, relatively."""
        return point.primal / self.dual - 1

    def first_within(self, run: Run, excess: float) -> Point:
        """Its epochs and seconds are infinite if the run never got there."""
        never = Point(inf, inf, nan, nan) if run.points else MISSING
        return next((point for point in run.points if self.excess(point) <= excess), never)

    def arrival(self, experiment: Experiment, method: str, measure: str = "seconds") -> Spread:
        """The epochs, or the seconds with initialisation, to come within the target."""
        repeats = self.repeats(experiment, method)
        return Spread.of(getattr(self.first_within(run, TARGET), measure) for run in repeats)

    def speed_ups(self, method: str, threads: int | None = None) -> list[float]:
        """For each repeat, the best serial run's time over its own."""
        serial = self.repeats("bare", "serial")
        return [
            Spread.of(_speed_up(run, yardstick) for yardstick in serial).least
            for run in self.repeats("bare", method, threads)
        ]

    def speed_up(self, method: str, threads: int | None = None) -> Spread:
        return Spread.of(self.speed_ups(method, threads))

    def latency(self, method: str, threads: int | None = None) -> Spread:
        """Between the cores around its bare runs, in nanoseconds."""
        return Spread.of(
            1e9 * x for run in self.repeats("bare", method, threads) for x in run.latency
        )

    @property
    def liblinear(self) -> Point:
        """At its default tolerance, the paper's yardstick, or as near to it as time allowed."""
        points = [
            p for p in self.run("solve", "liblinear").points if p.tolerance >= DEFAULT_TOLERANCE
        ]
        return points[-1] if points else MISSING

    @property
    def yardstick(self) -> str:
        """A name for `liblinear`."""
        tolerance = self.liblinear.tolerance
        return NAMES["liblinear"] + ("" if isnan(tolerance) else f" -e {tolerance:g}")

    def as_csv(self) -> str:
        text = io.StringIO()
        write = csv.writer(text, lineterminator="\n").writerow
        keys = ("experiment", "method", "threads", "repeat")
        write(["version", *keys, *Point._fields, "excess", "note"])
        for run in self.runs:
            for point in run.points or [MISSING]:
                numbers = ("" if isnan(x) else f"{x:.10g}" for x in (*point, self.excess(point)))
                write([CSV_VERSION, *(getattr(run, key) for key in keys), *numbers, run.note])
        return text.getvalue()


def _speed_up(run: Run, serial: Run) -> float:
    """Over the epochs that both completed."""
    if not (run.points and serial.points):
        return nan
    epochs = min(run.last.epochs, serial.last.epochs)
    return serial.seconds_for(epochs) / run.seconds_for(epochs)
