"""`passcode train --cluster`: the workers read the file, and this process only coordinates."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from passcode.cli.fitting import Fit, watch_on
from passcode.cli.problem import ProblemFlags, order_classes
from passcode.cli.progress import Bar
from passcode.distributed.cluster import Cluster, connect, start_local
from passcode.distributed.files import as_paths, read_files
from passcode.distributed.layout import Layout
from passcode.distributed.pieces import Labels
from passcode.distributed.rounds import require_a_cluster_model, solve_each
from passcode.distributed.segments import Aim
from passcode.fast.settings import Settings
from passcode.fast.threads import default_threads
from passcode.fitting.multiclass import Target
from passcode.fitting.targets import oriented


def fit_on_cluster(
    options: argparse.Namespace, problem: ProblemFlags, settings: Settings, bar: Bar
) -> tuple[Fit, bool]:
    """The fit, and whether the file's first column is index 0."""
    _require_possible(options)
    require_a_cluster_model(problem.objective, "--cluster")
    read = partial(
        read_files,
        paths=as_paths(options.data) or [],
        sample_weight=None,
        labels=Labels(classes=problem.classifies),
        zero_based=options.zero_based or None,
    )
    with _client(options.cluster, options.threads) as client:
        layout = Layout(Cluster(client), read)
        known, labels = layout.input, None
        targets: Sequence[Target | None] = [None]
        if problem.classifies:
            as_met = known.classes[known.first_rows.argsort()]
            labels = oriented(problem.objective, order_classes(as_met, known.shape[0]))
            targets = problem.targets(known.classes, labels)
        aims = [Aim.of(problem.objective, known.shape[1], by_class=target) for target in targets]
        bar.rename("training")
        solved = solve_each(layout, aims, settings, watch_on(bar, settings.tol), options.checkpoint)
    results, support_sizes = zip(*solved, strict=True)
    return Fit(labels, results, support_sizes), known.zero_based


def _require_possible(options: argparse.Namespace) -> None:
    if not options.cluster.strip():
        raise ValueError("--cluster needs a scheduler's address, or local")
    if options.method not in ("auto", "cocoa+"):
        raise ValueError(f"a cluster has its own methods: leave out --method {options.method}")
    if options.deterministic:
        raise ValueError("--deterministic cannot be promised on a cluster")
    if options.threads and options.cluster != "local":
        raise ValueError("a running cluster's workers have their own threads: leave out -m")


@contextmanager
def _client(address: str, n_workers: int | None) -> Iterator[Any]:
    with ExitStack() as stack:
        # Dask would log a page about each error that this command reports in a line.
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        if address == "local":
            address = stack.enter_context(start_local(n_workers or default_threads()))
        yield stack.enter_context(connect(address))
