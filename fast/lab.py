"""Runs of a named method for a fixed number of sweeps, for validation and experiments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passcode.reference.arrays import Vector, as_count, as_vector
from passcode.reference.result import Progress
from passcode.reference.statement import Statement, state

from .call import Call
from .settings import Settings
from .structs import MAX_THREADS, CLab


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Where a run stands. `w` ends with the bias feature's weight, if there is one.

    `seconds` leaves out the time spent on snapshots, and includes `setup_seconds`.
    """

    w: Vector
    alpha: Vector
    epochs: float
    seconds: float
    setup_seconds: float


@dataclass(frozen=True, eq=False)
class Recording:
    """A run of real threads.

    `order` lists the rows in the order in which their updates finished. `delays` gives for each
    the number of other updates that finished after it began to read the weights.
    """

    w: Vector
    alpha: Vector
    order: NDArray[np.uint32]
    delays: NDArray[np.uint32]


def run_sweeps(
    statement: Statement,
    settings: Settings,
    *,
    alpha0: Any = None,
    w0: Any = None,
    order: Any = None,
    lock_step: int | None = None,
    observer: Callable[[Snapshot], object] | None = None,
) -> Snapshot:
    """Makes `settings.max_epochs` sweeps, with no certificate and no stopping rule but time.

    The weights start at `w0` if given, even if `alpha0` implies others. Each sweep can follow a
    fixed `order`, which is cut into equal parts for the threads. With `lock_step`, one real thread
    plays that many of Atomic or Wild, which all read and then all write. `observer` sees the start
    and every sweep, with the clock stopped and arrays that it must copy to keep, and stops the run
    by returning true.
    """
    call = Call(statement, settings, alpha0)
    lab = CLab(observe=observer is not None)
    if lock_step is not None:
        lab.lock_step = as_count("lock_step", lock_step, least=1, most=MAX_THREADS)
    if w0 is not None:
        if settings.method == "asyscd":
            raise ValueError("asyscd keeps no weights, so it cannot start from w0")
        lab.w0 = call.lend(as_vector("w0", w0, statement.n_weights, per="feature"))
    if order is not None:
        lab.order, lab.order_length = call.lend(np.asarray(order), np.uint32), len(order)
    return _run(call, lab, observer)


def record(
    X: Any, y: Any, *, method: str, n_threads: int, epochs: int, seed: int = 0, **problem: Any
) -> Recording:
    """Runs the bare method, without shrinking or safeguard, and records every update.

    `problem` takes loss, C, epsilon, sample_weight and bias. Recording adds a shared counter to
    each update, which slows the threads a little.
    """
    epochs = as_count("epochs", epochs)
    bare = Settings(
        method, n_threads, max_epochs=epochs, seed=seed, shrinking=False, safeguard=False
    )
    call = Call(state(X, y, **problem), bare)
    order, delays = np.empty((2, epochs * len(call.alpha)), np.uint32)
    lab = CLab(commits=order.ctypes.data, delays=delays.ctypes.data)
    end = _run(call, lab, None)
    return Recording(end.w, end.alpha, order[: lab.n_commits], delays[: lab.n_commits])


def _run(call: Call, lab: CLab, observer: Callable[[Snapshot], object] | None) -> Snapshot:
    if call.settings.method == "auto":
        raise ValueError("a run of fixed length needs a named method, not auto")
    snapshots: list[Snapshot] = []

    def listener(progress: Progress) -> object:
        setup = snapshots[0].seconds if snapshots else progress.seconds
        snapshots.append(Snapshot(call.w, call.alpha, progress.epochs, progress.seconds, setup))
        return observer is not None and observer(snapshots[-1])

    call.run(listener, lab)
    return snapshots[-1]
