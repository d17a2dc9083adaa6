"""Races passcode against its peers, to an objective within 1e-3 of the optimum."""

import argparse
import csv
import math
import statistics
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table

from passcode.compare.machine import describe_machine
from passcode.fast.settings import available_cpus

from .cases import LOSSES, MODELS, SUITES, Case, Entry
from .contestants import PACKAGES, missing_peers, ours, peers
from .data import GENERATED, STAND_INS, Data, read
from .measure import ACCURACY, GapJudge, Judge, Outcome, measure

OURS = (
    ours("auto"),
    ours("default tol", ladder=[1e-4]),
    ours("deterministic", deterministic=True),
    ours("one thread", n_threads=1),
    ours("serial", method="serial"),
)
# A peer is dropped once a run that is still too rough takes this many times the best peer's time.
PATIENCE = 1.5

Heat = dict[str, Outcome]


@lru_cache(maxsize=1)
def load(folder: Path | None, name: str) -> Data:
    """Two labels become ±1, and more become 0 to K − 1."""
    paths = [folder / f"{name}.{kind}" for kind in ("svm", "npz")] if folder else []
    if path := next(filter(Path.exists, paths), None):
        X, y = read(path)
    else:
        print(f"{name} is generated", file=sys.stderr)
        X, y = (GENERATED | STAND_INS)[name]()
    labels, y = np.unique(y, return_inverse=True)
    return Data(X, 2.0 * y - 1 if len(labels) == 2 else y.astype(float))


def paper_entries(options: argparse.Namespace) -> Iterator[Entry]:
    """Each loss on each set that has two labels."""
    folder = options.folder
    models = options.losses
    if options.intercept:
        models = [f"{loss} with intercept" for loss in models if loss != "hinge"]
    for name in [path.stem for path in sorted(folder.glob("*.svm"))] if folder else GENERATED:
        if options.sets and name not in options.sets:
            continue
        if (n_labels := len(np.unique(load(folder, name).y))) == 2:
            yield from (Entry(name, model, dict(options.c).get(name, 1.0)) for model in models)
        else:
            print(f"{name} is left out: it has {n_labels} labels, not 2", file=sys.stderr)


def entries(suite: str, options: argparse.Namespace) -> Iterator[Entry]:
    for entry in SUITES.get(suite) or paper_entries(options):
        if entry.data in (options.sets or [entry.data]) and entry.model in (
            options.models or MODELS
        ):
            yield entry


def run_heat(
    case: Case, gap: float | None, packages: Sequence[str], most: float = math.inf
) -> Heat:
    """A peer is cut off at `most` times the time of `auto`."""
    if gap:
        entered = (ours("auto", ladder=[gap * factor for factor in (10, 3, 1, 0.5, 0.1)]),)
    elif case.n_classes > 2:
        entered = OURS[:1]
    else:
        entered = OURS[:-1] if case.fit_intercept else OURS  # serial does not take it
    judge, best = GapJudge(case, gap) if gap else Judge(case), math.inf
    heat = {contestant.name: measure(contestant, judge) for contestant in entered}
    for peer in peers(case, packages):
        heat[peer.name] = measure(peer, judge, PATIENCE * best, most * heat["auto"].seconds)
        best = min(best, heat[peer.name].seconds)
        print(f"  {peer.name}: {heat[peer.name].seconds:.3g} s", file=sys.stderr)
    return heat


def fastest_peer(heat: Heat) -> str:
    names = [name for name in heat if all(name != contestant.name for contestant in OURS)]
    if not names:
        sys.exit("none of the peers for this case is installed")
    return min(names, key=lambda name: heat[name].seconds)


def ratio(heat: Heat) -> float:
    return heat[fastest_peer(heat)].seconds / heat["auto"].seconds


def verdict(heat: Heat) -> str:
    bound = "over " * heat[fastest_peer(heat)].was_cut_off
    return f"{bound}{ratio(heat):.1f}" + ("" if ratio(heat) >= 1 else " (lost)")


def table(heats: dict[str, Heat]) -> Table:
    entered = [each.name for each in OURS if all(each.name in heat for heat in heats.values())]
    columns = ["Case", "Fastest peer", "peer", "peer ÷ auto", *entered]
    result = Table(*columns, title="Milliseconds", box=None)
    for case, heat in heats.items():
        peer = fastest_peer(heat)
        times = [f"{1e3 * heat[name].seconds:.1f}" for name in (peer, *entered)]
        result.add_row(case, peer, times[0], verdict(heat), *times[1:])
    return result


def draw(heats: dict[str, Heat], path: Path) -> None:
    """Each point is a whole run at one setting of the ladder."""
    columns = min(len(heats), 3)
    rows = math.ceil(len(heats) / columns)
    figure = Figure(figsize=(4 * columns, 2.8 * rows + 0.8), layout="constrained")
    names = dict.fromkeys(name for heat in heats.values() for name in heat)
    shown = [name for name in names if all(name != each.name for each in OURS[1:])]
    lines = {}
    for place, (case, heat) in enumerate(heats.items(), 1):
        axes = figure.add_subplot(rows, columns, place, xscale="log", yscale="log")
        axes.set(title=case.replace("$", r"\$"), xlabel="Seconds", ylim=(ACCURACY / 100, 1))
        axes.set_ylabel("Objective / optimum − 1, or gap")
        axes.tick_params(which="minor", labelbottom=False)
        axes.axhline(ACCURACY, color="0.8", linewidth=1)
        for name in (name for name in shown if name in heat and heat[name].trace):
            seconds, excess = np.transpose(heat[name].trace)
            style = ("k*-", 9) if name == "auto" else (f"C{shown.index(name)}.-", 4)
            excess = excess.clip(min=ACCURACY / 70)
            [lines[name]] = axes.plot(seconds, excess, style[0], markersize=style[1], linewidth=1)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def save(heats: dict[str, Heat], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draw(heats, folder / "race.png")
    with open(folder / "race.csv", "w", newline="") as file:
        rows = [(c, n, o.setting, o.seconds) for c, heat in heats.items() for n, o in heat.items()]
        csv.writer(file).writerows([("case", "contestant", "setting", "seconds"), *rows])


def report(heats: dict[str, Heat], n_threads: int) -> None:
    Console(width=160, markup=False).print(table(heats))
    ratios = [ratio(heat) for heat in heats.values()]
    mean = statistics.geometric_mean(ratios) if min(ratios) > 0 else 0
    print(f"Peer ÷ auto: geometric mean {mean:.2f}, least {min(ratios):.2f},", end=" ")
    print(f"with {n_threads} threads on {describe_machine()}.")


def name_and_cost(text: str) -> tuple[str, float]:
    name, cost = text.split("=")
    return name, float(cost)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.race", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="of NAME.svm files (default: generated data)")
    add(
        "--suites",
        nargs="+",
        choices=["paper", *SUITES],
        default=["paper", "intercept", "l1", "l1-gap"],
        help="default: all but classes, which takes an hour or more",
    )
    add("--sets", nargs="+", metavar="NAME", help="default: all")
    add("--models", nargs="+", choices=MODELS, metavar="NAME", help="default: all")
    add("--losses", nargs="+", choices=LOSSES, default=LOSSES, help="of the paper's suite")
    add("--intercept", action="store_true", help="a free one in that suite, but for hinge")
    add(
        "-c",
        nargs="+",
        type=name_and_cost,
        default=[],
        metavar="NAME=C",
        help="in the paper's suite; default: 1",
    )
    add("--peers", nargs="+", choices=PACKAGES, default=PACKAGES, help="default: all")
    add("--cut-off", type=float, default=math.inf, help="stop a peer at this many times our time")
    add("--threads", type=int, default=available_cpus())
    add("--out", type=Path, default=Path("build/race"), help="for race.png and race.csv")
    options = parser.parse_args(arguments)
    for package in missing_peers():
        print(f"{package} is not installed, and is left out", file=sys.stderr)

    everything: dict[str, Heat] = {}
    for suite in options.suites:
        heats = {}
        for entry in entries(suite, options):
            case = entry.case(*load(options.folder, entry.data), options.threads)
            packages = ["sklearn"] if suite == "classes" else options.peers
            heat = heats[entry.title] = run_heat(case, entry.gap, packages, options.cut_off)
            print(f"{entry.title}: {verdict(heat)} × {fastest_peer(heat)}", file=sys.stderr)
            save(everything := everything | heats, options.out)
        if heats:
            report(heats, options.threads)
    if not everything:
        sys.exit("there is nothing to race: no such set, or none with two labels")


if __name__ == "__main__":
    main()
