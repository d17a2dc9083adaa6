"""For validation and experiments: runs of a fixed number of sweeps, and the tuning constants."""

from collections.abc import Callable, Mapping
from ctypes import POINTER, c_double, c_size_t
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passcode.reference.arrays import Vector, as_choice, as_count, as_flag, as_number, as_vector
from passcode.reference.result import Progress
from passcode.reference.statement import Statement, state

from .call import Call
from .library import library
from .memory import memory_limit
from .settings import Settings
from .structs import MAX_THREADS, CConstant, CExperiment

# Many constants are counts, which the engine converts to integers.
_LARGEST_CONSTANT = 1e9
# Those that tell the lab what they read and write.
_PAPER_METHODS = ("serial", "lock", "atomic", "wild")


class Constant(NamedTuple):
    value: float
    meaning: str


def tuning() -> dict[str, Constant]:
    """The engine's tuning constants, by name."""
    row_at = library()["passcode_constant"]
    row_at.argtypes, row_at.restype = (c_size_t,), POINTER(CConstant)
    table: dict[str, Constant] = {}
    while row := row_at(len(table)):
        table[row[0].name.decode()] = Constant(row[0].value, row[0].meaning.decode())
    return table


def tuned(settings: Settings, changes: Mapping[str, float]) -> Settings:
    """`settings`, with other values for some of the constants."""
    values = {name: constant.value for name, constant in tuning().items()}
    for name, value in changes.items():
        if as_number(name, value, positive=True) > _LARGEST_CONSTANT:
            raise ValueError(f"{name} must be at most {_LARGEST_CONSTANT:g}, not {value}")
        values[as_choice("a tuning constant", name, values)] = value
    return replace(settings, tuning=np.array(list(values.values()), float))


def core_latency(n_threads: int) -> float:
    """Seconds for a write to pass between threads. NaN unless several have a CPU each."""
    function = library()["passcode_core_latency"]
    function.restype = c_double
    return float(function(as_count("n_threads", n_threads, least=1, most=MAX_THREADS)))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Where a run stands. `w` ends with the bias feature's weight, if there is one.

    `seconds` leaves out the time spent on snapshots, and includes `setup_seconds`. `margins`, if
    asked for, are those that the rows last read, with labels folded in; 0 for a row not yet read.
    """

    w: Vector
    alpha: Vector
    epochs: float
    seconds: float
    setup_seconds: float
    margins: Vector | None = None


class Sweep(NamedTuple):
    """One sweep, write for write. It left `w` and `alpha`, and `updates` is its part of the order.

    The last three have a value for each stored entry of X, with the bias at the end of each row:
    the weight that went into the margin, and the weight before and after the write. Where there
    was no read or no write, they have NaN.
    """

    w: Vector
    alpha: Vector
    updates: slice
    read: Vector
    replaced: Vector
    written: Vector


class Writes(NamedTuple):
    statement: Statement
    method: str
    sweeps: list[Sweep]


@dataclass(frozen=True, eq=False)
class Recording:
    """A run of real threads.

    `order` lists the rows in the order in which their updates finished. `delays` gives for each
    the number of other updates that finished after it began to read the weights. For the paper's
    methods, `numbers` counts the updates as they pass from reading to writing, so that none has
    read a write of a higher number. `writes` is for `passcode.proofs_check.replay`.
    """

    w: Vector
    alpha: Vector
    order: NDArray[np.uint32]
    delays: NDArray[np.uint32]
    numbers: NDArray[np.int64] | None = None
    writes: Writes | None = field(default=None, repr=False)


def run_sweeps(
    statement: Statement,
    settings: Settings,
    *,
    alpha0: Any = None,
    w0: Any = None,
    order: Any = None,
    lock_step: int | None = None,
    observer: Callable[[Snapshot], object] | None = None,
    margins: bool = False,
) -> Snapshot:
    """Makes `settings.max_epochs` sweeps, with no certificate and no stopping rule but time.

    The weights start at `w0` if given, even if `alpha0` implies others. Each sweep can follow a
    fixed `order`, which is cut into equal parts for the threads. With `lock_step`, one real thread
    plays that many of Atomic or Wild, which all read and then all write. `observer` sees the start
    and every sweep, with the clock stopped and arrays that it must copy to keep, and stops the run
    by returning true. `margins` adds those to the snapshots, and shares nothing between threads.
    """
    if w0 is not None:
        if settings.method == "asyscd":
            raise ValueError("asyscd keeps no weights, so it cannot start from w0")
        w0 = as_vector("w0", w0, statement.n_weights, per="feature")
    call = Call(statement, settings, alpha0, w0)
    lab = CExperiment()
    if lock_step is not None:
        lab.lock_step = as_count("lock_step", lock_step, least=1, most=MAX_THREADS)
    if order is not None:
        lab.order, lab.order_length = call.loans.array(np.asarray(order), np.uint32), len(order)
    if margins:
        as_choice("to record margins, method", settings.method, _PAPER_METHODS)
    return _run(call, lab, observer, np.zeros_like(call.alpha) if margins else None)


def record(
    X: Any,
    y: Any,
    *,
    method: str,
    n_threads: int,
    epochs: int,
    seed: int = 0,
    writes: bool = False,
    **problem: Any,
) -> Recording:
    """Runs the bare method, without shrinking or safeguard, and records every update.

    `problem` takes loss, C, epsilon, sample_weight and bias. Recording adds shared counters to
    each update, which slows the threads a little.

    `writes` also keeps each weight that an update read, replaced and wrote, for
    `passcode.proofs_check.replay`. That takes 24 bytes for each stored value of X and each epoch,
    and raises MemoryError if it comes to more than half the memory. X is not copied, and must not
    change before the replay.
    """
    epochs = as_count("epochs", epochs)
    bare = Settings(
        method, n_threads, max_epochs=epochs, seed=seed, shrinking=False, safeguard=False
    )
    statement = state(X, y, **problem)
    call, n = Call(statement, bare), len(statement.y)
    lab, sweeps, observer = CExperiment(), list[Sweep](), None
    if as_flag("writes", writes):
        as_choice("with writes=True, method", method, _PAPER_METHODS)
        observer = _logger(statement, epochs, lab, sweeps)
    # With an epoch to spare, so that an engine that makes too many updates is seen to.
    lab.room = (epochs + 1) * n
    order, delays = np.empty((2, lab.room), np.uint32)
    numbers = np.empty(lab.room, np.int64) if method in _PAPER_METHODS else None
    lab.commits, lab.delays, lab.numbers = map(call.loans.array, (order, delays, numbers))
    end = _run(call, lab, observer)
    made = slice(lab.n_commits)
    return Recording(
        end.w,
        end.alpha,
        order[made],
        delays[made],
        None if numbers is None else numbers[made],
        Writes(statement, method, sweeps) if writes else None,
    )


def require_room(what: str, size: int) -> None:
    """A recording may have half of the memory, and its replay the other half."""
    if size > (limit := memory_limit()) / 2:
        raise MemoryError(
            f"{what} takes {size / 1e9:,.1f} GB, which is more than half of the "
            f"{limit / 1e9:,.1f} GB of memory: record less"
        )


def _logger(
    statement: Statement, epochs: int, lab: CExperiment, sweeps: list[Sweep]
) -> Callable[[Snapshot], None]:
    """Gives `lab` a log of accesses, and returns an observer that moves it to `sweeps`."""
    X, n = statement.X, len(statement.y)
    # Not X.size, which for CSR trusts offsets that the engine has yet to check.
    stored = X.size if isinstance(X, np.ndarray) else len(X.data)
    entries = stored + n * bool(statement.bias)
    size = (epochs + 1) * 8 * (3 * entries + 3 * n + statement.n_weights)
    require_room(f"a recording of {epochs:,} epochs with writes=True", size)
    log = np.full((entries, 3), np.nan)
    lab.accesses = log.ctypes.data

    def keep(now: Snapshot) -> None:
        if now.epochs:
            updates = slice(sweeps[-1].updates.stop if sweeps else 0, lab.n_commits)
            sweeps.append(Sweep(now.w.copy(), now.alpha.copy(), updates, *log.T.copy()))
            log.fill(np.nan)

    return keep


def _run(
    call: Call,
    lab: CExperiment,
    observer: Callable[[Snapshot], object] | None,
    margins: Vector | None = None,
) -> Snapshot:
    if call.settings.method == "auto":
        raise ValueError("a run of fixed length needs a named method, not auto")
    lab.observe, lab.margins = observer is not None, call.loans.array(margins)
    snapshots: list[Snapshot] = []

    def listener(progress: Progress) -> object:
        setup = snapshots[0].seconds if snapshots else progress.seconds
        now = progress.epochs, progress.seconds, setup
        snapshots.append(Snapshot(call.w, call.alpha, *now, margins))
        return observer is not None and observer(snapshots[-1])

    call.run("passcode_experiment", lab, listener=listener)
    return snapshots[-1]
