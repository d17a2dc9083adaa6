"""The front door."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, Literal

import dask.array as da

from passcode.distributed.chunks import is_frame, read_collections, shape_of_a_row
from passcode.distributed.cluster import Cluster
from passcode.distributed.files import as_paths, read_files
from passcode.distributed.layout import Layout
from passcode.distributed.pieces import Labels, Pieces
from passcode.distributed.rounds import require_a_cluster_model, solve_each
from passcode.distributed.segments import Aim
from passcode.fast.settings import Settings
from passcode.files.checkpoint import require_checkpoint_path
from passcode.files.libsvm import reading_options, warn_of_index_0
from passcode.fitting.multiclass import Target
from passcode.fitting.parallel import JobUpdate
from passcode.reference.result import Progress, Result, Terms, warn_unless_converged
from passcode.reference.statement import Objective


def solve(
    X: Any,
    y: Any = None,
    *,
    loss: str = "hinge",
    C: float = 1.0,
    epsilon: float = 0.0,
    sample_weight: Any = None,
    bias: float | None = None,
    fit_intercept: bool = False,
    l1_ratio: float = 0.0,
    positive: bool = False,
    nu: float = 0.5,
    client: Any = None,
    tol: float = 1e-4,
    max_epochs: int = 1000,
    max_seconds: float | None = None,
    callback: Callable[[Progress], object] | None = None,
    seed: int = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    n_features: int | None = None,
    zero_based: bool | Literal["auto"] = "auto",
) -> Result:
    """Solves the problem of `passcode.solve` on a Dask cluster, with the same certificate.

    In a round, each worker passes over its share of the rows. The result's `epochs` counts rounds,
    its `method` and `trace` name what ran, and its `alpha` is a Dask array, which stays on the
    workers until it is computed.

    Args:
        X: A Dask array of dense or SciPy sparse chunks, or a Dask data frame. Or LIBSVM files that
            every worker can open: a path, a glob or a URL, or a list of them.
        y: An array, series or data frame, of Dask's or in memory. Leave it out for files.
        loss, C, epsilon, bias, fit_intercept, l1_ratio, positive, nu, tol, callback, seed: As in
            `passcode.solve`, but C must be finite, and the loss not crammer_singer or one_class.
        sample_weight: A factor on C for each row, given as y is, or one for all.
        client: A `distributed.Client`. By default, the current one.
        max_epochs: A limit on the rounds.
        max_seconds: A limit on the time after loading, checked between rounds.
        checkpoint: A file on the client's machine. The solve resumes from it if it exists, and
            keeps it up to date. One that was made for another problem is refused. Later columns of
            y use FILE.2, FILE.3 and so on.
        n_features, zero_based: For files, as in `passcode.load_libsvm`.

    Warns:
        ConvergenceWarning: If the gap of the result is above `tol`.
    """
    settings = Settings(tol=tol, max_epochs=max_epochs, max_seconds=max_seconds, seed=seed)
    objective = Objective.of(loss, C, epsilon, bias, fit_intercept, l1_ratio, positive, nu)
    require_a_cluster_model(objective, "distributed.solve")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    if checkpoint is not None:
        require_checkpoint_path(checkpoint)
    columns = shape_of_a_row(y)
    columns = () if objective.loss.multiclass and columns == (1,) else columns
    if len(columns) > (not objective.loss.multiclass) or 0 in columns:
        raise ValueError(f"y cannot have rows of shape {columns} for {loss} loss")
    labels = Labels(objective.loss.multiclass, objective.loss, bool(columns))
    read = _reader(X, y, sample_weight, labels, n_features, zero_based)

    def watch(update: JobUpdate) -> object:
        return callback and update.progress and callback(update.progress)

    with closing(Layout(Cluster(client), read)) as layout:
        known = layout.input
        if zero_based == "auto" and known.index_0_at:
            warn_of_index_0(known.index_0_at)
        numbers = Target(known.classes) if labels.classes else None
        places = range(*columns) if columns else [None]
        aims = [Aim.of(objective, known.shape[1], column, numbers) for column in places]
        solved = solve_each(layout, aims, settings, watch, checkpoint, keeps_alpha=True)
    results = [result for result, _ in solved]
    result = Result.of_columns(results) if columns else results[0]
    return warn_unless_converged(result, tol, Terms(resume="a checkpoint"))


def _reader(
    X: Any, y: Any, sample_weight: Any, labels: Labels, n_features: Any, zero_based: Any
) -> Callable[[Cluster], Pieces]:
    given = {"sample_weight": sample_weight, "labels": labels}
    if (paths := as_paths(X)) is not None:
        if y is not None:
            raise ValueError("files carry their own labels: leave y out")
        base, n_features = reading_options(zero_based, n_features)
        return partial(read_files, paths=paths, zero_based=base, n_features=n_features, **given)
    if not (isinstance(X, da.Array) or is_frame(X)):
        raise TypeError(
            f"X must be a Dask array or data frame, or name files, not {type(X).__name__}: "
            "for rows that fit on this machine, use passcode.solve"
        )
    if n_features is not None or zero_based != "auto":
        raise ValueError("n_features and zero_based are for files, and X is an array")
    return partial(read_collections, X=X, y=y, **given)
