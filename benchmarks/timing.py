"""Ratios between two ways of doing one job, timed in turns so that both see the same machine."""

import math
from collections.abc import Callable, Iterable
from itertools import islice
from statistics import fmean, median, stdev
from time import perf_counter, process_time, sleep
from typing import Any, NamedTuple

from scipy import stats

from passcode.fast.lab import Snapshot, core_latency, run_sweeps
from passcode.fast.settings import Settings
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.statement import state

# Does the job once, and gives the seconds that count and the outcome.
Side = Callable[[], tuple[float, Any]]

EPOCHS = 5
PAUSE_SECONDS, MOST_PAUSES = 0.025, 40

# Does the job once, and gives its seconds.
Timer = Callable[[], float]

# Where code lands in memory can change its speed by a few percent, for as long as a build lives.
_HARMLESS, _HARMFUL = 1.05, 1.15
# One-sided. It is high because there are many workloads, and each is looked at after every round.
_CONFIDENCE = 0.995
_FEWEST_ROUNDS, _MOST_ROUNDS, _TURNS = 4, 40, 4


class Slowdown(NamedTuple):
    """The true ratio of the times is within a factor of `noise` of `ratio`."""

    seconds: float
    baseline_seconds: float
    ratio: float
    noise: float
    rounds: int

    @classmethod
    def of(cls, rounds: list[tuple[float, float]]) -> "Slowdown":
        """Student's interval for the logarithm of the rounds' ratios."""
        logs, n = [math.log(ours / base) for ours, base in rounds], len(rounds)
        margin = stats.t.ppf(_CONFIDENCE, n - 1) * stdev(logs) / math.sqrt(n)
        seconds, baseline_seconds = map(median, zip(*rounds, strict=True))
        return cls(seconds, baseline_seconds, math.exp(fmean(logs)), math.exp(margin), n)

    @property
    def is_proved(self) -> bool:
        return self.ratio / self.noise > _HARMLESS

    @property
    def is_ruled_out(self) -> bool:
        return self.ratio * self.noise < _HARMFUL

    def __str__(self) -> str:
        return (
            f"{1e3 * self.seconds:.1f} ms against {1e3 * self.baseline_seconds:.1f}, ratio "
            f"{self.ratio:.2f} ± {self.noise - 1:.0%} in {self.rounds} rounds"
        )


def slowdown(pairs: Iterable[tuple[Timer, Timer]]) -> Slowdown:
    """Takes a (subject, baseline) for each round, until a slowdown is proved or ruled out."""
    rounds = []
    for number, pair in enumerate(islice(pairs, _MOST_ROUNDS)):
        least = [math.inf, math.inf]
        for turn in range(_TURNS):
            for side in (0, 1) if (number + turn) % 2 else (1, 0):
                least[side] = min(least[side], pair[side]())
        rounds.append((least[0], least[1]))
        if len(rounds) >= _FEWEST_ROUNDS:
            found = Slowdown.of(rounds)
            if found.is_proved or found.is_ruled_out:
                break
    return found


def wait_until_idle() -> None:
    """The threads of OpenMP and of BLAS spin for a while after their work."""
    for _ in range(MOST_PAUSES):
        before = process_time()
        sleep(PAUSE_SECONDS)
        if process_time() - before < 0.002:
            return


def compare(benchmark: Any, subject: Side, baseline: Side, *, rounds: int) -> tuple[Any, Any]:
    """Records the median of baseline ÷ subject, and returns the last outcome of each.

    Only the subject is warmed up, and only it is on the benchmark's own clock. The latency between
    two cores is taken before each of its runs.
    """
    seconds: dict[Side, list[float]] = {subject: [], baseline: []}
    outcomes, latencies = {}, []

    def run(side: Side) -> None:
        elapsed, outcomes[side] = side()
        seconds[side].append(elapsed)

    def run_baseline() -> None:
        wait_until_idle()
        run(baseline)
        wait_until_idle()
        latencies.append(1e9 * core_latency(2))

    if not benchmark.disabled:
        subject()
    benchmark.pedantic(run, (subject,), setup=run_baseline, rounds=rounds)
    ours, theirs = seconds.values()
    ratio = median(b / a for a, b in zip(ours, theirs, strict=True))
    benchmark.extra_info.update(seconds=median(ours), baseline_seconds=median(theirs), ratio=ratio)
    benchmark.extra_info.update(least_latency_ns=min(latencies), most_latency_ns=max(latencies))
    figures = ", ".join(f"{name} {value:.3g}" for name, value in benchmark.extra_info.items())
    print(f"\n{benchmark.name}: {figures}")
    return outcomes[subject], outcomes[baseline]


def timed(work: Callable[..., Any], *arguments: Any) -> Side:
    """A side of which the whole call counts."""

    def side() -> tuple[float, Any]:
        began = perf_counter()
        outcome = work(*arguments)
        return perf_counter() - began, outcome

    return side


def time_epoch(X: Matrix, y: Vector, method: str, n_threads: int) -> tuple[float, Snapshot]:
    """Seconds for an epoch of hinge loss, over all rows and without the set-up; and the end."""
    settings = Settings(method, n_threads, max_epochs=EPOCHS, shrinking=False)
    snapshots: list[Snapshot] = []
    run_sweeps(state(X, y), settings, observer=snapshots.append)
    start, *_, end = snapshots
    return (end.seconds - start.seconds) / end.epochs, end
