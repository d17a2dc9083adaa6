"""The dual method, for the paper's problem.

Plain CoCoA+ sends w̄ = Xᵀα and asks for local problems with σ′ = K, the number of blocks. That
guards against all blocks moving w the same way, and so crawls where their moves cancel. Here
σ′ = θK, and the weights sent move only a share θ of the way to an extrapolated w̄: the primal-dual
method of Chambolle and Pock (2011), with CoCoA+'s local problem as its dual step.
θ = 1 in the first round, which is plain CoCoA+'s.

Those iterates, the *trial* α and the *probe*, are not monotone. The certified α and the best
weights follow them by line searches, and are.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from passcode.distributed.certificate import Finding, Judge, Measure, Tally, margins_of, pulls_of
from passcode.distributed.questions import Duals, Part, Question, add
from passcode.fast.solver import solve_locally
from passcode.reference.arrays import Vector
from passcode.reference.certificate import Sums
from passcode.reference.statement import Statement

# The shares of the way from the best weights to the probe at which the loss is measured.
_PRIMAL_STEPS = np.array([0, 1 / 64, 1 / 24, 1 / 10, 1 / 4, 1 / 2, 1])
# θ is tuned after each stretch of rounds: at least this many, and this share of all so far.
_LEAST_STRETCH, _STRETCH_SHARE = 8, 0.3
# The best θ for exact local solves would be about the ratio of the distances. Ours are rough.
_BALANCE = 0.6


class _Swept(NamedTuple):
    tally: Tally  # of α, at each of _PRIMAL_STEPS
    w_trial: Vector
    g_trial: float  # Σ g(trial)
    convexity: float  # Σ μ·(trial − α)²
    travel: Any  # at the end of a stretch, Xᵀ(α − anchor), and for a whole block its squared norm


@dataclass(frozen=True, eq=False)
class _Sweep(Question):
    """Takes the step that the client chose for α, then solves the next local problem roughly."""

    best: Vector
    probe: Vector
    sigma: float  # CoCoA+'s σ′, which scales the local problem's quadratic term
    dual_step: float
    ends_stretch: bool
    seed: tuple[int, ...]

    def follow(self, part: Part, so_far: Any) -> tuple[Duals, tuple[Vector, _Swept]]:
        (view, earlier), statement, old = so_far or (self.probe, None), part.statement, part.duals
        alpha = statement.clip(_between(old.alpha, old.trial, self.dual_step))
        seed = int(np.random.default_rng([*self.seed, part.rows[0]]).integers(2**63))
        trial, view = _local_step(statement, old.trial, view, self.sigma, part.n_threads, seed)
        loss, C = statement.loss, statement.costs()
        start, end = margins_of(statement, self.best), margins_of(statement, self.probe)
        swept = _Swept(
            Tally.of(statement, (_between(start, end, step) for step in _PRIMAL_STEPS), alpha),
            pulls_of(statement, trial),
            loss.conjugate(trial, statement.targets(), C).sum(),
            np.sum(loss.convexity(np.where(C > 0, C, 1.0)) * (trial - alpha) ** 2),
            pulls_of(statement, alpha - old.anchor) if self.ends_stretch else 0.0,
        )
        anchor = alpha if self.ends_stretch else old.anchor
        return Duals(alpha, trial, anchor), (view, add(earlier, swept))

    def close(self, so_far: tuple[Vector, _Swept]) -> _Swept:
        _, swept = so_far
        return swept._replace(travel=np.sum(swept.travel**2))


class Cocoa:
    name = "primal-dual-cocoa"

    def __init__(self, judge: Judge, n_blocks: int, seed: tuple[int, ...]) -> None:
        self._judge, self._n_blocks, self._seed = judge, n_blocks, seed

    def question_at(self, w: Vector) -> Question:
        """Its answer begins with a tally of w and of the best α that this method has for it."""
        return Measure(w)

    def steps(self, start: Finding) -> Generator[Question | Finding, Any, None]:
        best = anchor = start.w
        probe = w_trial = start.tally.pulls
        theta, dual_step, anchored = 1.0, 0.0, 0
        for rounds in count():
            tunes = rounds - anchored >= max(_LEAST_STRETCH, _STRETCH_SHARE * rounds)
            seed = (*self._seed, rounds)
            swept = yield _Sweep(best, probe, theta * self._n_blocks, dual_step, tunes, seed)
            found = self._best_between(best, probe, swept.tally)
            yield found
            best, dual_step, earlier_theta = found.w, _dual_step(swept), theta
            theta /= 1 + theta
            if tunes:
                # The first stretch only shows how far away the start was.
                if anchored:
                    moved = float(np.linalg.norm(best - anchor))
                    theta = self._tuned(theta, moved, swept.travel, rounds + 1)
                anchor, anchored = best, rounds + 1
            with np.errstate(over="ignore", invalid="ignore"):
                ahead = swept.w_trial + min(theta / earlier_theta, 1) * (swept.w_trial - w_trial)
                probe, w_trial = _between(probe, ahead, theta), swept.w_trial

    @np.errstate(over="ignore", invalid="ignore")
    def _best_between(self, best: Vector, probe: Vector, tally: Tally) -> Finding:
        way, steps = probe - best, _PRIMAL_STEPS
        primals = steps * (best @ way + steps * (way @ way) / 2) + Sums(*tally.sums.T).losses
        choice = int(np.argmin(np.nan_to_num(primals, nan=np.inf, posinf=np.inf)))
        ends = float(np.linalg.norm(best) + np.linalg.norm(probe)) if choice else 0.0
        w = _between(best, probe, steps[choice]) if choice else best
        return self._judge.find(w, tally._replace(sums=tally.sums[[choice]]), ends)

    def _tuned(self, theta: float, moved: float, travel: float, rounds: int) -> float:
        """Weighs the two sides by how far each has moved in this stretch, as PDLP does."""
        if not (moved or travel):
            return theta
        # Once α is at rest, nothing is gained by holding the weights back.
        balanced = _BALANCE * moved / math.sqrt(self._n_blocks * travel) if travel else math.inf
        return min(max(math.sqrt(theta * balanced), theta / 4, 0.03 / rounds), 0.5)


@np.errstate(over="ignore", invalid="ignore")
def _dual_step(swept: _Swept) -> float:
    """The share t of the way from α to the trial point that minimises a bound on the dual.

    By strong convexity, g there is at most (1 − t)·g(α) + t·g(trial) − ½t(1 − t)·Σμ(trial − α)².
    The bound is exact at t = 0, so the dual cannot get worse, whatever the trial point is.
    """
    w_alpha, g_alpha = swept.tally.pulls, Sums(*swept.tally.sums[0]).conjugates
    way = swept.w_trial - w_alpha
    slope = w_alpha @ way + swept.g_trial - g_alpha - swept.convexity / 2
    curvature = way @ way + swept.convexity
    if not slope < 0:
        return 0.0
    return 1.0 if -slope >= curvature else float(-slope / curvature)


def _local_step(
    statement: Statement, alpha: Vector, w: Vector, sigma: float, n_threads: int, seed: int
) -> tuple[Vector, Vector]:
    """Lowers g(a) + wᵀv + ½σ′‖v‖², where v = Xᵀ(a − α), and gives a and w + σ′v.

    That is CoCoA+'s local problem. Times σ′, it is the ordinary dual in σ′a with cost σ′C.
    """
    scaled = replace(statement, C=statement.C * sigma)
    alpha, w = solve_locally(scaled, scaled.clip(alpha * sigma), w, n_threads, seed)
    return statement.clip(alpha / sigma), w


def _between(start: Vector, end: Vector, share: float) -> Vector:
    return start + share * (end - start)
