"""Several problems over one X, in one call to the engine, which shares its passes among them."""

from collections.abc import Callable, Sequence
from ctypes import byref, c_int, c_int64, sizeof
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from passcode.reference.arrays import Vector
from passcode.reference.result import Progress, Result
from passcode.reference.statement import Statement

from .call import Call
from .centring import Centring
from .data import Data
from .events import Cancelled, invoke
from .library import library
from .settings import Settings
from .solver import result_of
from .structs import CAnswer, CTask
from .threads import default_threads


class Column(NamedTuple):
    """A problem, and its start as `solve_stated` takes it."""

    statement: Statement
    alpha0: Vector | None = None
    w0: Vector | None = None


def group_size(statement: Statement, count: int, settings: Settings, data: Data) -> int:
    """How many of `count` such problems to solve together, if groups go side by side."""
    call = Call(statement, settings, data=data)
    arguments = map(byref, (call.task, settings.as_struct(), call.extras))
    return int(library().passcode_group_size(*arguments, c_int64(count)))


def solve_group(
    columns: Sequence[Column],
    settings: Settings,
    data: Data,
    callback: Callable[[int, Progress], object] = lambda k, progress: False,
    cancelled: Cancelled | None = None,
) -> list[Result]:
    """As `solve_stated`, for at most `group_size` problems that differ only in y and the costs.

    The callback is told whose certificate it sees, and stops that column alone.
    """
    given = [column.statement for column in columns]
    if centring := Centring.of(given[0], data, settings.n_threads):
        columns = [
            Column(centring.over(s), alpha0, centring.moved(w0)) for s, alpha0, w0 in columns
        ]
        data = centring.data
    settings = replace(settings, n_threads=settings.n_threads or default_threads())  # Asked once.
    warm = any(column.alpha0 is not None for column in columns)
    calls = [
        Call(s, settings, np.zeros(s.alpha_shape) if warm and alpha0 is None else alpha0, w0, data)
        for s, alpha0, w0 in columns
    ]
    histories: list[list[Progress]] = [[] for _ in calls]

    def listener(k: int, progress: Progress) -> object:
        histories[k].append(progress)
        return callback(k, progress)

    tasks = (CTask * len(calls))(*(call.task for call in calls))
    answers = (CAnswer * len(calls))(
        *(CAnswer(sizeof(CAnswer), call.w.ctypes.data, call.alpha.ctypes.data) for call in calls)
    )
    invoke(
        "passcode_fit_columns",
        tasks,
        settings.as_struct(warm),
        answers[0],
        calls[0].extras,
        c_int(len(calls)),
        listener=[partial(listener, k) for k in range(len(calls))],
        cancelled=cancelled,
    )
    statements = (column.statement for column in columns)
    results = list(map(result_of, statements, calls, answers, histories))
    return (
        list(map(partial(centring.restored, tol=settings.tol), results, given))
        if centring
        else results
    )
