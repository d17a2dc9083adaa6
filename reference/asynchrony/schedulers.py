"""Ready-made schedules. Each takes an order of rows, and decides what each read misses."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

from ..arrays import Vector, as_count, as_seed
from ..problem import Problem
from .masks import ALL, from_flags
from .schedule import Schedule, Step, row_lengths
from .simulator import Simulator


def no_delay(order: Iterable[int]) -> Schedule:
    """Serial DCD."""
    return Schedule(Step(i) for i in order)


def fixed_lag(order: Iterable[int], tau: int) -> Schedule:
    """Every read misses the whole of the last τ updates."""
    tau = as_count("tau", tau)
    return Schedule(Step(i, (ALL,) * min(j, tau)) for j, i in enumerate(order))


def lock_step(order: Iterable[int], threads: int) -> Schedule:
    """The threads all read, and then all write, so τ = threads − 1."""
    threads = as_count("threads", threads, least=1)
    return Schedule(Step(i, (ALL,) * (j % threads)) for j, i in enumerate(order))


def random_delay(problem: Problem, order: Sequence[int], tau: int, seed: int = 0) -> Schedule:
    """Each read draws a delay from 0 to τ, and misses each write within it with probability ½."""
    tau, random, lengths = as_count("tau", tau), Random(as_seed(seed)), row_lengths(problem)
    no_delay(order).validate(problem, tau)

    def hidden(j: int) -> tuple[int, ...]:
        delay = min(j, random.randint(0, tau))
        return tuple(random.getrandbits(lengths[order[j - 1 - k]]) for k in range(delay))

    return Schedule(Step(i, hidden(j)) for j, i in enumerate(order))


def greedy_adversary(
    problem: Problem, order: Sequence[int], tau: int, alpha0: Any = None
) -> Schedule:
    """Hides from each read whichever recent writes leave D highest after its step.

    It looks at the row first, which the theorems on expectations do not allow a scheduler.
    """
    simulator = Simulator(problem, tau, alpha0)
    no_delay(order).validate(problem, tau)
    row = np.zeros(problem.d)
    steps = []
    with np.errstate(over="ignore", invalid="ignore"):
        for i in order:
            features, values = problem.row(i)
            row[features] = values
            pushes = [row[u.features] * u.increments for u in reversed(simulator.recent)]
            row[features] = 0
            steps.append(_worst_step(simulator, i, pushes))
            simulator.advance(steps[-1])
    return Schedule(steps)


def _worst_step(simulator: Simulator, i: int, pushes: list[Vector]) -> Step:
    """`pushes` is what each recent write adds to the margin.

    The step is monotone in the margin and D is convex, so the worst read is an extreme one.
    """
    problem = simulator.problem
    if not (problem.q[i] and problem.C[i]):
        return Step(i)
    features, values = problem.row(i)
    z = float(values @ simulator.view((), features))
    extremes = [tuple(from_flags(sign * push > 0) for push in pushes) for sign in (1, -1)]
    margins = [float(values @ simulator.view(hidden, features)) for hidden in extremes]
    reached = np.array([simulator.solve(i, margin) for margin in margins])
    delta = reached - simulator.alpha[i]
    g = problem.loss.conjugate(reached, problem.b[[i]], problem.C[[i]])
    return Step(i, extremes[np.argmax(z * delta + problem.q[i] * delta**2 / 2 + g)])


def with_overwrites(problem: Problem, schedule: Schedule) -> Schedule:
    """Wild's losses: a step that writes a feature wipes out the writes to it that it missed."""
    tau, steps = schedule.tau, schedule.steps
    schedule.validate(problem, tau)
    features = np.split(problem.X.indices.astype(np.intp), problem.X.indptr[1:-1])
    last_writer = np.full(problem.d, -1)
    lost = [step.lost for step in steps]
    hidden = []
    for j, step in enumerate(steps):
        last_writer[features[step.index]] = j
        for t, mask in zip(range(j - 1, -1, -1), step.hidden, strict=False):
            lost[t] |= mask & from_flags(last_writer[features[steps[t].index]] == j)
        # What has been wiped out stays hidden from later reads.
        missed = step.hidden + (0,) * (min(j, tau) - step.delay)
        hidden.append(tuple(mask | lost[j - 1 - k] for k, mask in enumerate(missed)))
    return Schedule(map(Step, schedule.order, hidden, lost))
