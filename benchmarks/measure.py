"""The measure: seconds to an objective within 1e-3 of the optimum, at the loosest setting."""

import math
import multiprocessing
import os
import signal
import statistics
import warnings
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from scipy import special

from passcode.reference.arrays import Vector
from passcode.reference.duals import balanced
from passcode.reference.losses import LOSSES
from passcode.reference.statement import state

from .cases import Case
from .contestants import Contestant, ours
from .timing import wait_until_idle

ACCURACY = 1e-3
REPEATS = 3
LONG_SECONDS = 30  # a run that takes longer is not repeated
SCOUTED_CLASSES = 4

T = TypeVar("T")


class Judge:
    """Evaluates weights in NumPy, against an optimum that is certified to a hundredth of that."""

    def __init__(self, case: Case, accuracy: float = ACCURACY) -> None:
        self.case, self.accuracy = case, accuracy
        self.scouted: int | None = None

    @cached_property
    def optimum(self) -> float:
        return self.objective(ours("").fit(self.case, self.accuracy / 100)[1])

    def objective(self, weights: Vector) -> float:
        case, y = self.case, self.case.y
        scores = case.X @ weights[:-1] + weights[-1]
        if case.loss == "softmax":
            losses = special.logsumexp(scores, axis=1) - scores[np.arange(len(y)), y.astype(int)]
        else:
            if case.one_against_rest:
                y = np.where(y[:, None] == np.arange(case.n_classes), 1.0, -1.0)
            losses = LOSSES[case.loss].value(y * scores, y**2, y**2)  # the targets too are ±1
        w = np.append(weights[:-1], weights[-1] / case.bias if case.bias else 0)
        penalty = case.l1_ratio * np.abs(w).sum() + (1 - case.l1_ratio) * (w * w).sum() / 2
        return float(penalty + case.C * losses.sum())

    def excess(self, weights: Vector) -> float:
        return self.objective(weights) / self.optimum - 1


class GapJudge(Judge):
    """For pure L1: the gap to the dual point that the weights imply, once balanced and scaled."""

    def excess(self, weights: Vector) -> float:
        case, loss = self.case, LOSSES[self.case.loss]
        ones = np.ones(len(case.y))
        margins = case.y * (case.X @ weights[:-1] + weights[-1])
        signs = state(case.X, case.y, loss="logistic", C=case.C, fit_intercept=True)
        alpha = balanced(signs, loss.response(margins, ones, case.C * ones))
        alpha = alpha / max(1, np.abs(case.X.T @ (case.y * alpha)).max())
        return float(1 + loss.conjugate(alpha, ones, case.C * ones).sum() / self.objective(weights))


@dataclass
class Outcome:
    """`seconds` is infinite if the accuracy was not reached. `trace` has (seconds, excess)."""

    seconds: float = math.inf
    setting: Any = None
    trace: list[tuple[float, float]] = field(default_factory=list)
    was_cut_off: bool = False  # and so needs more than `seconds`


def _in_a_child(work: Callable[..., T], *arguments: Any, seconds: float = math.inf) -> T:
    """Nothing else can stop a peer's C code.

    A child would wait for ever on the threads of a pool that its parent had started. So a peer that
    runs in one must never run in the parent.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            os.setpgrp()
            receiver.close()  # Or a child whose parent has died would wait for ever to send.
            sender.send(work(*arguments))
        except Exception as error:
            sender.send(error)
        finally:
            os._exit(0)
    sender.close()
    os.setpgid(child, child)
    try:
        answered = receiver.poll(seconds if seconds < math.inf else None)
        outcome = receiver.recv() if answered else TimeoutError()
    finally:
        os.killpg(child, signal.SIGTERM)  # its own workers too
        os.waitpid(child, 0)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _isolated(contestant: Contestant, seconds: float = math.inf) -> Contestant:
    fit, scout = (
        work and partial(_in_a_child, work, seconds=seconds)
        for work in (contestant.fit, contestant.scout)
    )
    return replace(contestant, fit=fit, scout=scout)


def _run(contestant: Contestant, judge: Judge, setting: Any) -> tuple[float, float]:
    wait_until_idle()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seconds, w = contestant.fit(judge.case, setting)
    return seconds, judge.excess(w)


def _scout_by_classes(contestant: Contestant, case: Case) -> int:
    """The first rung that is accurate enough for a few of the classes, each against the rest."""
    classes = np.unique(np.linspace(0, case.n_classes - 1, SCOUTED_CLASSES).round())
    judges = [Judge(replace(case, y=np.where(case.y == k, 1.0, -1.0))) for k in classes]

    def is_accurate(setting: Any) -> bool:
        excess = sum(_run(contestant, judge, setting)[1] * judge.optimum for judge in judges)
        return excess <= ACCURACY * sum(judge.optimum for judge in judges)

    return min(bisect_left(contestant.ladder, True, key=is_accurate), len(contestant.ladder) - 1)


def _first_steps(contestant: Contestant, hurried: Contestant, judge: Judge) -> tuple[int, int]:
    """The rung to start from, and the stride."""
    stride = max(1, len(contestant.ladder) // 11)
    if hurried.scout:
        objective = (1 + judge.accuracy) * judge.optimum
        return hurried.scout(judge.case, objective), 1
    if judge.case.one_against_rest and stride > 1:
        if judge.scouted is None:  # Its peers differ only in how they share out the classes.
            judge.scouted = _scout_by_classes(contestant, judge.case)
        return judge.scouted, 1
    return 0, stride


def measure(
    contestant: Contestant, judge: Judge, give_up_seconds: float = math.inf, limit: float = math.inf
) -> Outcome:
    """A run that outlasts `limit` is cut off, and no tighter setting is tried."""
    try:
        return _climb(contestant, judge, give_up_seconds, limit)
    except TimeoutError:
        return Outcome(limit, was_cut_off=True)


def _climb(contestant: Contestant, judge: Judge, give_up_seconds: float, limit: float) -> Outcome:
    """Climbs the ladder until every repeat is accurate enough, or a run has become too slow.

    A long ladder is climbed in strides, and rung by rung from the last stride that fell short.
    """
    ladder, accuracy, traces = contestant.ladder, judge.accuracy, {}
    hurried = contestant
    if limit < math.inf:
        contestant, hurried = _isolated(contestant), _isolated(contestant, limit)
    rung, stride = _first_steps(contestant, hurried, judge)
    outcome = Outcome()
    while rung < len(ladder):
        # A stride may pass rungs that would do, so it proves nothing by being slow.
        runs = [_run(hurried if stride == 1 else contestant, judge, ladder[rung])]
        if runs[0][1] <= accuracy and stride > 1:
            rung, stride = max(0, rung - stride + 1), 1
            continue
        while runs[-1][1] <= accuracy and len(runs) < REPEATS and runs[-1][0] < LONG_SECONDS:
            runs.append(_run(contestant, judge, ladder[rung]))
        traces[rung] = statistics.median(seconds for seconds, _ in runs), runs[-1][1]
        if runs[-1][1] <= accuracy:
            outcome.seconds, outcome.setting = traces[rung][0], ladder[rung]
            break
        if runs[-1][0] > limit:
            raise TimeoutError
        if min(seconds for seconds, _ in list(traces.values())[-2:]) > give_up_seconds:
            break
        rung += stride
    outcome.trace = list(traces.values())
    return outcome
