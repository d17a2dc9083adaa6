"""A certified solve by the engine."""

from collections.abc import Callable
from typing import Any

from passcode.reference.arrays import Vector
from passcode.reference.result import Progress, Result, Status
from passcode.reference.statement import Statement

from .call import Call, Listener
from .settings import Settings


def solve_stated(
    statement: Statement,
    settings: Settings,
    *,
    alpha0: Any = None,
    hint: Vector | None = None,
    callback: Listener | None = None,
    cancelled: Callable[[], bool] | None = None,
    observer: Callable[[Progress, Vector], object] | None = None,
) -> Result:
    """As `passcode.solve`, without the warning.

    `hint` is weights near the answer, the bias feature's last, which may speed up a warm start.

    Ctrl-C reaches only the main thread. A solve on another one can be given `cancelled`, which
    is asked ten times a second and ends it with KeyboardInterrupt. `observer` sees each
    certificate with its α, which it must copy to keep.
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    history: list[Progress] = []

    def listener(progress: Progress) -> object:
        history.append(progress)
        if observer is not None:
            observer(progress, call.alpha)
        return callback is not None and callback(progress)

    call = Call(statement, settings, alpha0, hint)
    outcome = call.run(listener, cancelled=cancelled)
    w, intercept = statement.split(call.w)
    return Result(
        w=w,
        intercept=intercept,
        alpha=call.alpha,
        primal=outcome.progress.primal,
        dual=outcome.progress.dual,
        gap=outcome.progress.gap,
        drift=outcome.drift,
        status=list(Status)[outcome.status],
        epochs=outcome.progress.epochs,
        method=settings.method,
        n_threads=outcome.n_threads,
        history=history,
        safeguarded=outcome.safeguarded,
    )
