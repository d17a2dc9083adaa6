"""Solves by the engine."""

from collections.abc import Callable
from ctypes import c_bool, c_double
from typing import Any

import numpy as np

from passcode.reference.arrays import Matrix, Vector, as_matrix
from passcode.reference.result import Progress, Result, Stage, Status, with_cause
from passcode.reference.statement import Objective, Statement

from .call import Call
from .centring import Centring
from .data import Data
from .events import Cancelled, Listener
from .library import library
from .settings import Settings
from .structs import CAnswer


def solve_stated(
    statement: Statement,
    settings: Settings,
    *,
    alpha0: Any = None,
    w0: Vector | None = None,
    data: Data | None = None,
    callback: Listener | None = None,
    cancelled: Cancelled | None = None,
    observer: Callable[[Progress, Vector, Vector], object] | None = None,
) -> Result:
    """As `passcode.solve`, without the warning.

    `w0` is weights near the answer, the bias feature's last, which may speed up a warm start.
    `data` is the statement's X, if that has been checked.

    Ctrl-C reaches only the main thread. A solve on another one can be given `cancelled`, which
    is asked ten times a second and ends it with KeyboardInterrupt. `observer` sees each
    certificate with the solve's present weights and α, which it must copy to keep.
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    if centring := Centring.of(statement, data, settings.n_threads):
        statement, w0 = centring.over(given := statement), centring.moved(w0)
        data, observer = centring.data, centring.observed(observer)
    history: list[Progress] = []

    def listener(progress: Progress) -> object:
        history.append(progress)
        if observer is not None:
            observer(progress, call.w, call.alpha)
        return callback is not None and callback(progress)

    call = Call(statement, settings, alpha0, w0, data)
    outcome = call.run("passcode_fit_with", listener=listener, cancelled=cancelled)
    result = result_of(statement, call, outcome, history)
    return centring.restored(result, given, settings.tol) if centring else result


def result_of(
    statement: Statement, call: Call, outcome: CAnswer, history: list[Progress]
) -> Result:
    last = Progress(*(getattr(outcome.progress, name) for name in Progress._fields))
    if last.seconds > history[-1].seconds:  # The best answer's, after the callback asked to stop.
        history.append(last)
    w, intercept = statement.split(call.w)
    result = Result(
        w=w,
        intercept=intercept,
        alpha=call.alpha,
        primal=outcome.progress.primal,
        dual=outcome.progress.dual,
        gap=outcome.progress.gap,
        drift=outcome.drift,
        status=list(Status)[outcome.status],
        epochs=outcome.progress.epochs,
        method=call.settings.method,
        n_threads=outcome.n_threads,
        history=history,
        safeguarded=outcome.safeguarded,
        trace=tuple(
            Stage(stage.method.decode(), stage.epochs, stage.seconds)
            for stage in outcome.trace[: outcome.n_stages]
        ),
    )
    return with_cause(result, statement)


def solve_locally(
    statement: Statement, alpha: Vector, w: Vector, n_threads: int, seed: int
) -> tuple[Vector, Vector]:
    """(α, w) after a sweep or two from the given ones, which need not match. No certificate."""
    # Other workers may share the machine.
    call = Call(statement, Settings(n_threads=n_threads, seed=seed, pin_threads=False), alpha, w)
    call.run("passcode_fit_locally")
    return call.alpha, call.w


def gram(X: Matrix, constant: float | None, D: Vector, n_threads: int) -> Vector:
    """XᵀDX in float64, with the constant appended to each row. D must not be negative."""
    X, order = as_matrix(X), X.shape[1] + (constant is not None)
    if not (order and D.any() and np.isfinite(D).all()):
        return np.full((order, order), 0 * D.sum())
    rows = Objective.of("squared_error", bias=constant).over_part(X, np.zeros(len(D)), D)
    square = np.zeros((order, order))
    call = Call(rows, Settings(n_threads=n_threads, pin_threads=False))
    call.run("passcode_gram", c_double.from_buffer(square.data))
    return square


def is_tall(statement: Statement) -> bool:
    """Whether the engine takes the rows that have weight to far outnumber the features."""
    function = library()["passcode_is_tall"]
    function.argtypes, function.restype = (c_double, c_double), c_bool
    return function(np.count_nonzero(statement.costs()), statement.n_weights)
