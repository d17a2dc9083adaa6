"""Runs the checks on a solver."""

import time
import warnings
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from passcode import reference
from passcode.reference.arrays import as_choice, as_number, as_seed
from passcode.reference.losses import LOSSES
from passcode.reference.result import ConvergenceWarning

from .answers import UNCONVERGED, Answer, Fault, Fit, Reply, Solver
from .case import OPTIONS, Case
from .diagnosis import GAVE_UP, Diagnostician
from .report import Failure, Outcome, Report, Verdict
from .shrink import shrink
from .specification import Check, checks_for

DEFAULT_TOL = 1e-6
# Below this, float64 cannot tell a wrong answer from a rounded one.
_SMALLEST_TOL = 1e-12
# Several orders, since one lucky order can jump a valley that the rest crawl along.
_ORDINARY_EPOCHS, _ORDINARY_ORDERS = 200, 5
_KEPT_EXCESS = 0.01


def check_solver(
    fit: Fit,
    *,
    losses: Collection[str],
    tol: float = DEFAULT_TOL,
    options: Collection[str] = (),
    seed: int = 0,
) -> Report:
    """Tests whether `fit` minimises ½‖w‖² + C·Σ loss(wᵀxᵢ, yᵢ) to a relative accuracy of `tol`.

    `fit(X, y, loss=, C=)` gets a SciPy CSR matrix of float64, and also those of `epsilon`,
    `sample_weight` and `bias` that `options` names. It returns `w`, `(w, alpha)`, or `None` to say
    that it did not converge. With a bias, `w` ends with the bias feature's weight.
    """
    session = Session(fit, losses=losses, tol=tol, options=options, seed=seed)
    return session.report(list(session.outcomes()))


class Session:
    """`check_solver` in two parts, for callers that show each outcome as it comes."""

    def __init__(
        self, fit: Fit, *, losses: Collection[str], tol: float, options: Collection[str], seed: int
    ) -> None:
        if not callable(fit):
            raise TypeError(f"fit must be a function, not {fit!r}")
        self.losses = [as_choice("loss", name, LOSSES) for name in _names(losses)]
        if not self.losses:
            raise ValueError("losses is empty: name at least one")
        tol = as_number("tol", tol)
        if not _SMALLEST_TOL <= tol < 1:
            raise ValueError(f"tol must be at least {_SMALLEST_TOL:g} and below 1, not {tol:g}")
        options = tuple(as_choice("option", name, OPTIONS) for name in _names(options))
        self.solver = Solver(fit, tol, options)
        self.seed = as_seed(seed)

    def outcomes(self) -> Iterator[Outcome]:
        for loss in self.losses:
            yield from _Examination(self.solver, loss, self.seed).outcomes()

    def report(self, outcomes: list[Outcome]) -> Report:
        return Report(outcomes, self.solver.tol, self.solver.options, self.seed)


def _names(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))


def _is_slow(case: Case, tol: float) -> bool:
    """A random draw on which plain coordinate descent crawls is a hard case too."""
    solve = partial(reference.solve, case.X, case.y, **case.keywords, max_epochs=_ORDINARY_EPOCHS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return not all(solve(tol=tol, seed=seed).converged for seed in range(_ORDINARY_ORDERS))


class _Examination:
    """Every check, on one loss."""

    def __init__(self, solver: Solver, loss: str, seed: int) -> None:
        self.solver, self.loss, self.seed = solver, loss, seed
        self.diagnostician = Diagnostician(solver, loss, seed)
        self.answers: list[Answer] = []
        # For each check that did not get through, the failed check at the root of it.
        self.blockers: dict[str | None, str] = {}

    def outcomes(self) -> Iterator[Outcome]:
        for check in checks_for(self.loss):
            began = time.perf_counter()
            outcome = self._outcome(check)
            yield replace(outcome, seconds=time.perf_counter() - began)

    def _outcome(self, check: Check) -> Outcome:
        def ending(verdict: Verdict, note: str, failure: Failure | None = None) -> Outcome:
            return Outcome(check.id, self.loss, check.sentence, verdict, note, failure)

        if check.option and check.option not in self.solver.options:
            return ending(Verdict.skipped, f"the solver does not declare {check.option}")
        if blocker := self.blockers.get(check.needs):
            self.blockers[check.id] = blocker
            return ending(Verdict.blocked, f"{blocker} failed")
        tried = unconverged = 0
        for case, reply in self._replies(check):
            tried += 1
            fault = self.solver.fault(reply, check.judge)
            if fault and self._is_excused(check, case, fault):
                unconverged += 1
            elif fault:
                self.blockers[check.id] = check.id
                failure = self._investigate(check, case, reply, fault)
                return ending(Verdict.failed, failure.message, failure)
        if not tried:
            return ending(Verdict.skipped, "the solver gives no alpha")
        if unconverged:
            return ending(Verdict.inconclusive, f"did not converge on {unconverged} of {tried}")
        return ending(Verdict.passed, "")

    def _replies(self, check: Check) -> Iterator[tuple[Case, Reply]]:
        if check.source is None:
            yield from (
                (answer.case, answer) for answer in self.answers if answer.alpha is not None
            )
        for case in check.cases(self.loss, self.seed):
            reply = self.solver.ask(case)
            if isinstance(reply, Answer):
                self.answers.append(reply)
            yield case, reply

    def _is_excused(self, check: Check, case: Case, fault: Fault) -> bool:
        return fault.kind == UNCONVERGED and (check.hard or _is_slow(case, self.solver.tol))

    def _investigate(self, check: Check, case: Case, reply: Reply, fault: Fault) -> Failure:
        if isinstance(reply, Answer):
            diagnosis = None if fault.kind == "infeasible" else self.diagnostician.diagnose(reply)
        else:
            diagnosis = GAVE_UP if fault.kind == UNCONVERGED else None
        # A racing solver may not fail twice, so what is reported is a reply that was seen.
        seen = [(reply, fault)]
        # An error that has dwindled is hard to see on paper, and may have another cause.
        least = _KEPT_EXCESS * reply.excess() if isinstance(reply, Answer) else 0.0

        def fails(candidate: Case) -> bool:
            again = self.solver.ask(candidate)
            found = self.solver.fault(again, check.judge)
            if not found or found.kind != fault.kind or self._is_excused(check, candidate, found):
                return False
            if found.kind == "suboptimal" and isinstance(again, Answer) and again.excess() < least:
                return False
            seen.append((again, found))
            return True

        smallest = shrink(case, fails)
        reply, fault = seen[-1]
        answer = reply if isinstance(reply, Answer) else None
        return Failure(fault.kind, fault.message, smallest, answer, diagnosis)
