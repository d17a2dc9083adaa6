"""Runs the problems of one model in step, so that a round serves many, and through lost workers."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from passcode.distributed import quadratic
from passcode.distributed.duals import lazy_alpha
from passcode.distributed.job import Job
from passcode.distributed.layout import Layout
from passcode.distributed.questions import Round
from passcode.distributed.segments import Aim
from passcode.fast.memory import memory_limit
from passcode.fast.settings import Settings
from passcode.fitting.parallel import JobUpdate, Watch, time_left
from passcode.fitting.resumable import nth_checkpoint
from passcode.reference.result import Progress, Result
from passcode.reference.statement import Objective, Statement

# The client and each worker hold about this many vectors of weights during a round.
_VECTORS = 12
# What problems in step may take of the client's memory, and beyond the rows of the workers'.
_GROUP_BYTES, _GROUP_SHARE = 2**28, 0.25


def require_a_cluster_model(objective: Objective, solver: str) -> None:
    """Refuses what stays on one machine."""
    loss = objective.loss
    if math.isinf(objective.C):
        given, reason = "C=inf", "without a penalty no gap closes, so the rounds could not end"
    elif loss.one_class or (loss.multiclass and not loss.smooth):
        given = f'loss="{loss.name}"'
        reason = "its corners tie rows or classes together, which no method of a cluster follows"
    else:
        return
    raise ValueError(f"{solver} does not take {given}: {reason}; use one machine")


def solve_each(
    layout: Layout,
    aims: Sequence[Aim],
    settings: Settings,
    watch: Watch,
    checkpoint: str | os.PathLike[str] | None = None,
    *,
    keeps_alpha: bool = False,
) -> list[tuple[Result, int]]:
    """A result for each aim, and its number of support vectors. It does not warn."""
    began, size, stopped = time.monotonic(), _group_size(layout, aims[0].statement), False
    solved: dict[int, tuple[Result, int]] = {}

    def report(k: int, progress: Progress) -> bool:
        nonlocal stopped
        stopped |= bool(watch(JobUpdate(len(solved), len(aims), k, progress)))
        return stopped

    def in_step(jobs: dict[int, Job]) -> None:
        runs = {k: job.run() for k, job in jobs.items() if keeps_alpha or k not in solved}
        answers: dict[int, Any] = dict.fromkeys(runs)
        while answers:
            asked = {}
            for k, answer in answers.items():
                try:
                    asked[k] = aims[k], runs[k].send(answer)
                except StopIteration as end:
                    solved[k] = end.value, jobs[k].n_support
            if asked:
                layout.look_for_workers()
            answers = layout.ask(Round(asked)) if asked else {}
        for k in jobs if keeps_alpha else ():
            alpha = lazy_alpha(layout, k, aims[k].statement.classes)
            solved[k] = replace(solved[k][0], alpha=alpha), solved[k][1]

    def rounds_of(jobs: dict[int, Job]) -> int:
        return sum(job.rounds for job in jobs.values())

    for first in range(0, len(aims), size):
        left = time_left(settings, began)
        jobs = {
            k: Job(layout, k, aims[k], left, partial(report, k), nth_checkpoint(checkpoint, k))
            for k in range(first, min(first + size, len(aims)))
        }
        layout.persevere(partial(in_step, jobs), partial(rounds_of, jobs))
        layout.forget_duals()
    return [solved[k] for k in range(len(aims))]


def _group_size(layout: Layout, statement: Statement) -> int:
    """A tiny input can ask for a huge model. Says so, before the system would kill a process."""
    needed = 8 * _VECTORS * math.prod(statement.weights_shape)
    if needed > (present := min(memory_limit(), layout.least_memory)):
        classes = f" and {statement.n_outputs:,} classes" * statement.loss.multiclass
        raise MemoryError(
            f"{statement.X.shape[1]:,} features{classes} need about {needed / 1e9:,.1f} GB on the "
            f"client and on each worker, and one of them has {present / 1e9:,.1f} GB"
        )
    on_client = _GROUP_BYTES / (needed + quadratic.footprint(statement) + 1)
    room = max(_GROUP_BYTES, _GROUP_SHARE * sum(held.n_bytes for held in layout.held))
    return max(int(min(on_client, room / (3 * 8 * layout.input.shape[0]))), 1)
