"""The rules that decide a claim on the measurements of one data set."""

from collections.abc import Callable, Mapping, Sequence
from math import inf, isnan, nan
from typing import NamedTuple

from passcode.compare.experiments import SIMULATED
from passcode.compare.results import Comparison, Experiment, Run, Spread
from passcode.compare.tables import number, speed_up_at_latency, with_range

# Times closer than this ratio are a tie.
FASTER = 1.05
# About what the paper's linear axes can show, for claims on its curves against epochs.
VISIBLE = 1e-2
# The simulated count nearest to the paper's 10 threads.
MANY = 8
OURS = ("atomic", "wild")


class Finding(NamedTuple):
    """`holds` is None if a run that it needs could not be made, or ended too soon to tell."""

    holds: bool | None
    measured: str


UNDECIDED = Finding(None, "–")


def _finding(holds: bool, values: Sequence[float], spec: str = ".3g", unit: str = "") -> Finding:
    cells = ("never" if value == inf else number(value, spec, unit) for value in values)
    return UNDECIDED if any(map(isnan, values)) else Finding(holds, " / ".join(cells))


def _ratio(spread: Spread, passes: Callable[[float], bool]) -> Finding:
    holds = None if isnan(spread.median) else passes(spread.median)
    return Finding(holds, with_range(spread, ".2f", "×"))


Test = Callable[[Comparison], Finding]


def speed_up(method: str, threads: int, passes: Callable[[float], bool]) -> Test:
    def test(c: Comparison) -> Finding:
        holds = _ratio(c.speed_up(method, threads), passes).holds
        return Finding(holds, speed_up_at_latency(c, method, threads))

    return test


def _wild_over_atomic(c: Comparison) -> Spread:
    """Round by round, since in each the two ran one after the other."""
    pairs = zip(c.speed_ups("wild"), c.speed_ups("atomic"), strict=True)
    return Spread.of(wild / atomic for wild, atomic in pairs)


def wild_is_faster(c: Comparison) -> Finding:
    return _ratio(_wild_over_atomic(c), lambda ratio: ratio > FASTER)


def gain_rises_with_density(comparisons: Mapping[str, Comparison]) -> Test:
    """The one rule that sets data sets against each other."""

    def density(c: Comparison) -> float:
        return c.facts.values / c.facts.rows / c.facts.features

    def test(c: Comparison) -> Finding:
        gains = [_wild_over_atomic(o).median for o in sorted(comparisons.values(), key=density)]
        measured = f"{density(c):.2g}: {_wild_over_atomic(c).median:.2f}×"
        return Finding(None if any(map(isnan, gains)) else gains == sorted(gains), measured)

    return test


def w_hat_is_better(experiment: Experiment, threads: int | None) -> Test:
    def test(c: Comparison) -> Finding:
        end = c.run(experiment, "wild", threads).last
        both = [end.accuracy, end.accuracy_w_bar]
        return _finding(both[0] - both[1] >= 0.001, both, ".2%")

    return test


def matches_liblinear(method: str) -> Test:
    def test(c: Comparison) -> Finding:
        both = [c.run("bare", method).last.accuracy, c.liblinear.accuracy]
        return _finding(both[0] >= both[1] - 0.002, both, ".2%")

    return test


def _runs(c: Comparison, methods: Sequence[str], simulated: bool) -> list[Run]:
    return [
        c.run("simulated", m, MANY) if simulated and m in SIMULATED else c.run("bare", m)
        for m in methods
    ]


def like_serial(methods: Sequence[str], simulated: bool = False) -> Test:
    def test(c: Comparison) -> Finding:
        runs = _runs(c, [*methods, "serial"], simulated)
        *ours, serial = epochs = [c.first_within(run, VISIBLE).epochs for run in runs]
        allowed = max(1.25 * serial, serial + 1)
        # A run that ended without arriving has failed only if it was given long enough.
        failed = any(e > allowed <= run.last.epochs for e, run in zip(ours, runs, strict=False))
        holds = max(ours) <= allowed < inf
        return _finding(holds, epochs, ".0f") if holds or failed else UNDECIDED

    return test


def later_excess(
    methods: Sequence[str], passes: Callable[[list[float], float], bool], simulated: bool = False
) -> Test:
    """`passes` gets the last method's excess apart from the others'."""

    def level(c: Comparison, run: Run) -> float:
        # On dense data the objective jumps severalfold from one epoch to the next.
        excesses = (c.excess(point) for point in run.points if 10 <= point.epochs <= 20)
        return Spread.of(excesses).median if run.last.epochs >= 20 else nan

    def test(c: Comparison) -> Finding:
        levels = [level(c, run) for run in _runs(c, methods, simulated)]
        return _finding(passes(levels[:-1], levels[-1]), levels, ".3%")

    return test


def ahead_of_cocoa(simulated: bool = False) -> Test:
    return later_excess([*OURS, "cocoa"], lambda ours, cocoa: 1.5 * max(ours) <= cocoa, simulated)


def sooner(
    experiment: Experiment, rival: str, factor: float = FASTER, *, setup: bool = True
) -> Test:
    def seconds(c: Comparison, method: str) -> float:
        skipped = 0 if setup else c.run(experiment, method).last.setup_seconds
        return c.arrival(experiment, method).median - skipped

    def test(c: Comparison) -> Finding:
        times = [seconds(c, method) for method in (*OURS, rival)]
        # A rival that never arrived is known only to need longer than it was given.
        end = c.run(experiment, rival).last
        bound = times[-1] if times[-1] < inf else end.seconds - (0 if setup else end.setup_seconds)
        finding = _finding(factor * max(times[:-1]) < bound, times, ".2g")
        if times[-1] < inf or finding.holds is None:
            return finding
        measured = f"{finding.measured.removesuffix('never')}over {bound:.2g}"
        return Finding(True, measured) if finding.holds else UNDECIDED

    return test


def asyscd_scales_in_vain(c: Comparison) -> Finding:
    one, two = (c.speed_up("asyscd", threads).median for threads in (1, 2))
    return _finding(two < 1 and two / one >= 1.5, [two, two / one], ".2f", "×")


def hessian_is_too_large(c: Comparison) -> Finding:
    gigabytes = 8 * c.facts.rows**2 / 1e9
    return _finding(gigabytes > 256, [gigabytes], ",.0f", " GB")
