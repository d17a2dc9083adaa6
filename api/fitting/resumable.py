"""Solves that a checkpoint lets go on after they were killed."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from passcode.fast.data import Data
from passcode.fast.events import Listener
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.files.checkpoint import Checkpoint
from passcode.files.identity import Identity, digest
from passcode.fitting.parallel import JobUpdate, Watch, time_left
from passcode.reference.arrays import Vector
from passcode.reference.result import Progress, Result, Status
from passcode.reference.statement import Statement

T = TypeVar("T")


def one_by_one(
    job: Callable[[int, Settings, Listener, str | None], T],
    count: int,
    settings: Settings,
    watch: Watch,
    checkpoint: str | None,
) -> list[T]:
    """The solves of one model, in turn."""
    began = time.monotonic()

    def run(k: int) -> T:
        def callback(progress: Progress) -> None:
            watch(JobUpdate(k, count, k, progress))

        return job(k, time_left(settings, began), callback, nth_checkpoint(checkpoint, k))

    return [run(k) for k in range(count)]


def nth_checkpoint(path: str | os.PathLike[str] | None, k: int) -> str | None:
    """The solves of one model use FILE, FILE.2, FILE.3 and so on."""
    return None if path is None else os.fspath(path) + f".{k + 1}" * (k > 0)


def solve_resumably(
    statement: Statement,
    settings: Settings,
    path: str | os.PathLike[str],
    callback: Listener | None = None,
    data: Data | None = None,
) -> Result:
    """As `solve_stated`, from the checkpoint at `path` if there is one, and keeping it fresh."""
    n_rows = len(statement.y)
    digests = digest(statement, np.arange(n_rows))
    checkpoint = Checkpoint(
        path, Identity(statement, statement.X.shape, digests, statement.classes)
    )
    alpha0 = w0 = None
    if checkpoint.exists():
        (alpha0,), weights = checkpoint.alpha(n_rows), checkpoint.weights()
        w0 = weights if weights.any() else None

    def save_if_due(progress: Progress, weights: Vector, alpha: Vector) -> None:
        # With any other penalty, it is the weights that hold the progress.
        merit = progress.dual if statement.penalty.is_plain else -progress.primal
        if checkpoint.is_due(merit) and np.isfinite(weights).all():
            checkpoint.save(weights, [alpha])

    result = solve_stated(
        statement,
        settings,
        alpha0=alpha0,
        w0=w0,
        data=data,
        callback=callback,
        observer=save_if_due,
    )
    if result.status is not Status.diverged:
        checkpoint.save(statement.join(result.w, result.intercept), [result.alpha])
    return result
