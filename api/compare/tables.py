"""The tables, as plain text cells that any format can lay out."""

from collections.abc import Sequence
from math import isinf, isnan
from typing import NamedTuple

from .experiments import PARALLEL, SIMULATED_THREADS
from .results import NAMES, TARGET, Comparison, Spread, counted

ABSENT = "–"


class Table(NamedTuple):
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def number(value: float, spec: str = ".3g", unit: str = "") -> str:
    if isnan(value):
        return ABSENT
    return "not reached" if isinf(value) else f"{value:{spec}}{unit}"


def with_range(spread: Spread, spec: str = ".3g", unit: str = "") -> str:
    """The median, and in brackets the range if the repeats differ."""
    median = number(spread.median, spec, unit)
    least, most = (f"{end:{spec}}".replace("inf", "∞") for end in (spread.least, spread.most))
    return median if least == most else f"{median} ({least}–{most})"


def speed_up_at_latency(comparison: Comparison, method: str, threads: int) -> str:
    speed_up = with_range(comparison.speed_up(method, threads), ".2f", "×")
    latency = comparison.latency(method, threads)
    return speed_up + f" at {latency.least:.0f}–{latency.most:.0f} ns" * (not isnan(latency.least))


def arrival_table(comparison: Comparison) -> Table:
    rows = []
    for method, name in NAMES.items():
        bare, solve = comparison.run("bare", method), comparison.run("solve", method)
        rows.append(
            [
                name,
                str(bare.threads),
                number(comparison.arrival("bare", method, "epochs").median, ".0f"),
                with_range(comparison.arrival("bare", method), unit=" s"),
                with_range(comparison.arrival("solve", method), unit=" s"),
                number((bare if bare.points else solve).last.accuracy, ".2%"),
            ]
        )
    return Table(
        f"Time to come within {TARGET:.1%} of the optimum",
        "The median of the repeats and their range, with initialisation. A bare run is the "
        "algorithm alone. A whole solve adds shrinking, safeguard and stopping rule, at the "
        "loosest tolerance that got there. “Not reached” is within the limits on epochs and time; "
        "a method's solves at all tolerances share one limit.",
        ["Method", "Threads", "Bare: epochs", "Bare: time", "Whole solve", "Final test accuracy"],
        rows,
    )


def speed_table(comparison: Comparison) -> Table:
    """The paper's Table 1."""
    protocol = comparison.protocol
    counts = sorted({1, *protocol.threads})

    def cell(method: str, threads: int) -> str:
        run = comparison.run("bare", method, threads)
        if not run.points:
            return ABSENT
        epochs = run.last.epochs
        cut = f" for {counted(int(epochs), 'epoch')}" if epochs < protocol.epochs else ""
        speed_up = speed_up_at_latency(comparison, method, threads)
        return f"{run.seconds_for(epochs):.3g} s{cut} / {speed_up}"

    return Table(
        f"Time for {counted(protocol.epochs, 'epoch')}, and speed-up (the paper's Table 1)",
        "Bare runs on real cores, without initialisation. The speed-up is over the best serial "
        "run: the median of the repeats, and their range. A run that was cut short is set against "
        "serial DCD's time for as many epochs. Epochs are not of equal worth: those of CoCoA and "
        "AsySCD usually achieve less. The nanoseconds are the latency between the cores: what a "
        "write took to pass from one to the next, just before and after the runs.",
        ["Method", *(counted(count, "thread") for count in counts)],
        [
            [NAMES["serial"], *(cell("serial", 1) if count == 1 else ABSENT for count in counts)],
            *([NAMES[method], *(cell(method, count) for count in counts)] for method in PARALLEL),
        ],
    )


def wild_table(comparison: Comparison) -> Table:
    """The paper's Table 2."""
    runs = [comparison.run("bare", "wild", count) for count in comparison.protocol.threads]
    runs += [comparison.run("simulated", "wild", count) for count in SIMULATED_THREADS]
    rows = [
        [
            f"{run.threads} ({'real' if run.experiment == 'bare' else 'simulated'})",
            number(run.last.epochs, ".0f"),
            number(run.last.accuracy, ".2%"),
            number(run.last.accuracy_w_bar, ".2%"),
            number(comparison.liblinear.accuracy, ".2%"),
            number(run.last.drift, ".2f"),
            number(run.last.w_norm, ".2f"),
        ]
        for run in runs
    ]
    return Table(
        "Test accuracy after Wild (the paper's Table 2)",
        "ŵ is the weights in shared memory, w̄ the weights that α implies, and ε = w̄ − ŵ the sum of "
        "the lost writes. LIBLINEAR is at its default -e 0.1, or as near to it as time allowed.",
        ["Threads", "Epochs", "Shared ŵ", "Implied w̄", comparison.yardstick, "‖ε‖", "‖ŵ‖"],
        rows,
    )


def notes(comparison: Comparison) -> list[str]:
    """What did not run, or not to its end."""
    return list(dict.fromkeys(f"{run}: {run.note}" for run in comparison.runs if run.note))
