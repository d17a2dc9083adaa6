"""One problem's solve: which method runs, when it ends, its checkpoint and its result."""

import math
import os
import time

import numpy as np

from passcode.distributed import quadratic
from passcode.distributed.certificate import (
    Begin,
    Digest,
    Finding,
    Judge,
    Measure,
    Scales,
    Sharpen,
    Survey,
    Tally,
)
from passcode.distributed.cocoa import Cocoa
from passcode.distributed.duals import Load, chunk_rows, fetch_alpha
from passcode.distributed.layout import Layout
from passcode.distributed.newton import Newton
from passcode.distributed.questions import Dialogue, Question, Round
from passcode.distributed.segments import Aim
from passcode.fast.events import Listener
from passcode.fast.settings import Settings
from passcode.files.checkpoint import Checkpoint
from passcode.files.identity import Identity
from passcode.reference.arrays import Vector
from passcode.reference.certificate import Bounds
from passcode.reference.monitor import Best, polish
from passcode.reference.result import Progress, Result, Scale, Stage, Status
from passcode.reference.statement import Statement

# The dual method's rate is first taken after this many rounds, and then at twice as many each time.
_FIRST_REVIEW = 12
# It gives way if it needs more rounds than the primal method usually does: for a smooth loss, and
# for one with corners on narrow and on wide data.
_SMOOTH_ROUNDS, _NARROW_ROUNDS, _WIDE_ROUNDS = 30, 50, 200
# Weights with a larger gap than this may be far worse than the best.
_CLOSE = 0.01


class Job:
    """Honours the tol, max_epochs, max_seconds and seed of `settings`. It does not warn.

    `_best` keeps no α, which stays with the workers.
    """

    def __init__(
        self,
        layout: Layout,
        number: int,
        aim: Aim,
        settings: Settings,
        callback: Listener,
        path: str | os.PathLike[str] | None,
    ) -> None:
        self._layout, self.number, self.aim, self._statement = layout, number, aim, aim.statement
        self._settings, self._callback, self._path = settings, callback, path
        self._checkpoint: Checkpoint | None = None
        self._best = Best(np.zeros(aim.statement.weights_shape), np.empty(0))
        self._closest = math.inf, self._best.w  # the least gap, and its weights
        self._is_dual = _starts_on_the_dual(aim.statement, layout.input.shape[0], settings)
        self._newton: Newton | None = None
        self._review: tuple[int, Progress | None]  # the round of the next, and the last one's
        self._history: list[Progress] = []
        self._trace: list[Stage] = []
        self.rounds, self._due, self._stopped, self._began = 0, 0, False, time.monotonic()

    def run(self) -> Dialogue[Result]:
        """The result has no α. After a lost worker, a new run goes on from the best weights."""
        if self._is_dual:
            self._layout.mix(self._settings.seed)
        if self._path is not None and self._checkpoint is None:
            yield from self._resume(self._path)
        survey, tally = yield Begin(self._best.w)
        self._judge = self._judge_of(survey)
        found = self._judge.find(self._best.w, tally)
        if not math.isfinite(found.bounds.primal):
            raise ValueError("the loss overflows at the start: scale y or the weights down")
        self._best = Best(found.w, np.empty(0), improved=self.rounds)
        self._choose_method()
        steps = self._method.steps(found)
        status = yield from self._announce(found)
        while status is None:
            if self._checkpoint and self._checkpoint.is_due(self._merit()):
                self._save(self._checkpoint)
            if self._is_dual and self._is_slow():
                self._is_dual = False
                self._choose_method()
                steps = self._method.steps(self._found)
            asked = next(steps)
            while isinstance(asked, Question) and not (status := self._limit()):
                asked = steps.send((yield asked))
                self.rounds += 1
            if isinstance(asked, Finding):
                status = yield from self._announce(asked)
        if status is not Status.converged:
            status = yield from self._fall_back(status)
        if self._checkpoint and status is not Status.diverged:
            self._save(self._checkpoint)
        return (yield from self._result(status))

    @property
    def n_support(self) -> int:
        return self._found.tally.n_support

    def _resume(self, path: str | os.PathLike[str]) -> Dialogue[None]:
        statement, shape = self._statement, self._layout.input.shape
        checkpoint = Checkpoint(
            path, Identity(statement, shape, (yield Digest()), statement.classes)
        )
        if checkpoint.exists():
            self._best.w, step = checkpoint.weights(), chunk_rows(statement.classes)
            for k, chunk in enumerate(checkpoint.alpha(step)):
                yield Load(k * step, chunk)
        self._checkpoint = checkpoint

    def _judge_of(self, survey: Survey) -> Judge:
        statement, costs = self._statement, survey.class_costs
        if statement.loss.classifies and np.isfinite(costs).all():
            # A row for each class shows whether an intercept has a best value.
            labels = np.arange(len(costs)) if statement.loss.multiclass else [-1, 1]
            statement.over(np.empty((len(costs), 0)), labels, np.sign(costs))
        return Judge(statement, survey)

    def _choose_method(self) -> None:
        self._method: Cocoa | Newton
        layout, settings = self._layout, self._settings
        if self._is_dual:
            self._method = Cocoa(self._judge, len(layout.blocks), (settings.seed, self.rounds))
            self._review = self.rounds + _FIRST_REVIEW // 2, None
        else:
            shape, n_values = layout.input.shape, layout.input.n_values
            self._newton = self._newton or Newton(self._judge, shape, n_values, settings.tol)
            self._newton.judge = self._judge  # The segments may have changed.
            self._method = self._newton
        if not self._trace or self._trace[-1].method != self._method.name:
            self._trace.append(Stage(self._method.name, self.rounds, self._seconds()))

    def _is_slow(self) -> bool:
        """Whether, at its rate since the last review, the dual method should give way."""
        (due, before), now, settings = self._review, self._history[-1], self._settings
        if self.rounds < due or settings.method != "auto":
            return False
        self._review = 2 * self.rounds if before else self.rounds + _FIRST_REVIEW // 2, now
        if before is None or not 0 < now.gap < math.inf:
            return False
        rate = math.log(before.gap / now.gap) / (now.epochs - before.epochs)
        cornered = _NARROW_ROUNDS if quadratic.is_narrow(self._statement) else _WIDE_ROUNDS
        allowed = _SMOOTH_ROUNDS if self._statement.loss.smooth else cornered
        return rate * allowed < math.log(now.gap / max(settings.tol, 1e-12))

    def _announce(self, found: Finding) -> Dialogue[Status | None]:
        """Records a certificate, and says whether the solve ends with it."""
        tol, rough = self._settings.tol, found.bounds
        self._best.offer(found.w, np.empty(0), rough, self.rounds)
        has_stalled = self._best.has_stalled(self.rounds)
        # Balancing α and sharpening are dear, so after each try they wait for a while.
        is_due = self.rounds >= self._due and (rough.hides(tol) or has_stalled)
        if tries := is_due or rough.gap <= tol:
            self._due = self.rounds + 1 + self.rounds // 8
            found, rounds = yield from self._made_feasible(found)
            self.rounds = min(self.rounds + rounds, self._settings.max_epochs)
        self._certify(found, sharply=tries and found.bounds.hides(tol))
        self._record()
        must_fall = self._statement.loss.smooth and not self._is_dual  # the primal, at each step
        ends = {
            Status.converged: self._answer[1].gap <= tol,
            Status.diverged: not math.isfinite(found.bounds.primal),
            Status.rounding: tries and has_stalled and (found.bounds.is_noise or must_fall),
        }
        return next((status for status, applies in ends.items() if applies), self._limit())

    def _made_feasible(self, found: Finding) -> Dialogue[tuple[Finding, int]]:
        """With α balanced for a free intercept and scaled for an L1 term, and the rounds taken."""
        w, tally, rounds = found.w, found.tally, 0
        if tally.flows is not None:
            tally, rounds = (yield Measure(w, tally.flows)), 1
        if (scale := self._judge.dual_scale(tally)) < 1:
            tally, rounds = (yield Measure(w, scale=scale)), rounds + 1
        return self._judge.find(w, tally) if rounds else found, rounds

    def _limit(self) -> Status | None:
        settings = self._settings
        limits = {
            Status.stopped: self._stopped,
            Status.max_epochs: self.rounds >= settings.max_epochs,
            Status.max_seconds: self._seconds() >= (settings.max_seconds or math.inf),
        }
        return next((status for status, applies in limits.items() if applies), None)

    def _fall_back(self, status: Status) -> Dialogue[Status]:
        """A solve that fell short answers with the weights proved closest, or else the best."""
        gap, w = self._closest
        w, tol = w if gap < _CLOSE else self._best.w, self._settings.tol
        answer = yield self._method.question_at(w) if self.rounds else Measure(w)
        tally = answer if isinstance(answer, Tally) else answer.tally
        found, _ = yield from self._made_feasible(self._judge.find(w, tally))
        if not found.bounds.dual >= 0:
            found = self._judge.find(w, (yield Measure(w, scale=0.0)))
        self._certify(found, sharply=found.bounds.needs_polish(tol))
        if not self._history or self._answer[1].certificate != self._history[-1][2:]:
            self._record()
        return Status.converged if self._answer[1].gap <= tol else status

    def _certify(self, found: Finding, sharply: bool) -> None:
        def sharpen(w: Vector, rough: Bounds) -> Bounds:
            asked = Round({self.number: (self.aim, Sharpen(w))})
            return self._judge.sharpen(w, rough, *self._layout.ask(asked)[self.number])

        self._found, self._answer = found, (found.w, found.bounds)
        if sharply:
            # Nudges are for the corners of the paper's losses.
            tol = self._settings.tol if self._statement.penalty.is_plain else math.inf
            self._answer = polish(found.w, found.bounds, sharpen, tol)

    def _record(self) -> None:
        progress = Progress(float(self.rounds), self._seconds(), *self._answer[1].certificate)
        self._history.append(progress)
        self._closest = min((progress.gap, self._found.w), self._closest, key=lambda pair: pair[0])
        self._stopped |= bool(self._callback(progress))

    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def _merit(self) -> float:
        return self._best.dual if self._is_dual else -self._best.primal

    def _save(self, checkpoint: Checkpoint) -> None:
        checkpoint.save(
            self._best.w, fetch_alpha(self._layout, self.number, self._statement.classes)
        )

    def _result(self, status: Status) -> Dialogue[Result]:
        statement, penalty, (weights, bounds) = (
            self._statement,
            self._statement.penalty,
            self._answer,
        )
        w_bar, drift = statement.penalised(self._found.tally.pulls), 0.0
        if penalty.l2:
            drift = float(
                np.linalg.norm(penalty.shrunk(w_bar) / penalty.l2 - statement.penalised(weights))
            )
        ends = [stage[1:] for stage in self._trace[1:]] + [(self.rounds, self._seconds())]
        trace = tuple(
            Stage(stage.method, float(rounds - stage.epochs), seconds - stage.seconds)
            for stage, (rounds, seconds) in zip(self._trace, ends, strict=True)
        )
        return Result(
            *statement.split(weights),
            alpha=np.empty(0),
            **bounds.certificate._asdict(),
            drift=drift,
            status=status,
            epochs=float(self.rounds),
            method=trace[-1].method,
            n_threads=self._layout.n_threads,
            history=self._history,
            trace=trace,
            _scale=Scale.of_all((yield Scales())) if status is Status.rounding else None,
        )


def _starts_on_the_dual(statement: Statement, n_rows: int, settings: Settings) -> bool:
    """Newton's method needs few rounds only if the loss is smooth."""
    loss = statement.loss
    if statement.fit_intercept or loss.multiclass or not statement.penalty.is_plain:
        return False
    suits_newton = loss.smooth and quadratic.is_narrow(statement) and n_rows > statement.n_weights
    return settings.method != "auto" or not suits_newton
