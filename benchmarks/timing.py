"""Ratios between two ways of doing one job, timed in turns so that both see the same machine."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

from passcode.fast.lab import Snapshot, run_sweeps
from passcode.fast.settings import Settings
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.statement import state

# Does the job once, and gives the seconds that count and the outcome.
Side = Callable[[], tuple[float, Any]]

EPOCHS = 5


def compare(benchmark: Any, subject: Side, baseline: Side, *, rounds: int) -> tuple[Any, Any]:
    """Records the median of baseline ÷ subject, and returns the last outcome of each.

    Only the subject is warmed up, and only it is on the benchmark's own clock.
    """
    seconds: dict[Side, list[float]] = {subject: [], baseline: []}
    outcomes = {}

    def run(side: Side) -> None:
        elapsed, outcomes[side] = side()
        seconds[side].append(elapsed)

    if not benchmark.disabled:
        subject()
    benchmark.pedantic(run, (subject,), setup=lambda: run(baseline), rounds=rounds)
    ours, theirs = seconds.values()
    ratio = median(b / a for a, b in zip(ours, theirs, strict=True))
    benchmark.extra_info.update(seconds=median(ours), baseline_seconds=median(theirs), ratio=ratio)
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
