import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from passcode import reference
from passcode.proofs_check.strategies import problems
from passcode.proofs_check.theorems.strategies import schedules
from passcode.reference import simulate
from passcode.reference.asynchrony import (
    ALL,
    Problem,
    Schedule,
    Step,
    by_permutation,
    lock_step,
    no_delay,
)
from passcode.reference.serial import sweep
from support import X4, Y4, every_loss, sample

METHODS = ["lock", "atomic", "wild"]


def assert_serial(run):
    problem = run.problem
    alpha = problem.start()
    w = problem.w_bar(alpha)
    sweep(problem, alpha, w, [i for i in run.schedule.order if i in problem.movable])
    assert (run.alpha.tobytes(), run.w.tobytes()) == (alpha.tobytes(), w.tobytes())
    assert not run.lost.any()


def by_the_definition(problem, schedule, tau):
    """The paper's model, word for word: a view is the sum of a set of single writes."""
    alpha, writes = problem.start(), []

    def lost(t):
        return schedule.steps[t].lost

    def total(missing):
        w = np.zeros(problem.d)
        for t, p, feature, increment in writes:
            w[feature] += 0 if missing(t) >> p & 1 else increment
        return w

    for j, step in enumerate(schedule):
        hidden = step.hidden + (0,) * tau
        view = total(lambda t, j=j, h=hidden: h[j - 1 - t] if j - t <= tau else lost(t))
        i, (features, values) = step.index, problem.row(step.index)
        if i in problem.movable:
            best = problem.step(i, alpha[i], values @ view[features])
            writes += [(j, p, k, (best - alpha[i]) * values[p]) for p, k in enumerate(features)]
            alpha[i] = best

    return alpha, total(lost)


@given(problems(), st.sampled_from(METHODS), st.integers(0, 99))
def test_no_delay_is_serial_descent_bit_for_bit(given_problem, method, seed):
    X, y, keywords = given_problem
    assert_serial(simulate(X, y, method=method, tau=0, steps=30, seed=seed, **keywords))


@given(problems(), st.integers(1, 6), st.integers(0, 99))
def test_lock_is_serial_descent_at_any_delay(given_problem, tau, seed):
    X, y, keywords = given_problem
    assert_serial(simulate(X, y, method="lock", tau=tau, steps=30, seed=seed, **keywords))


@every_loss
def test_permutations_without_delay_retrace_the_serial_solver(loss):
    X, y, keywords = sample(loss)
    solved = reference.solve(X, y, seed=3, tol=1e-2, **keywords)
    order = by_permutation(Problem.of(X, y, **keywords), 60 * solved.epochs, seed=3)
    run = simulate(X, y, method="wild", tau=0, schedule=no_delay(order), **keywords)
    assert (run.alpha.tobytes(), run.w.tobytes()) == (solved.alpha.tobytes(), solved.w.tobytes())


@given(problems(), st.integers(0, 4), st.data())
def test_any_schedule_follows_the_definition(given_problem, tau, data):
    X, y, keywords = given_problem
    problem = Problem.of(X, y, **keywords)
    schedule = data.draw(schedules(problem, tau=tau, lose_writes=True))
    run = simulate(X, y, method="wild", tau=tau, schedule=schedule, **keywords)
    alpha, w = by_the_definition(problem, schedule, tau)
    close = {"abs": 1e-9 * (1 + abs(alpha).max())}
    assert run.alpha == pytest.approx(alpha, **close)
    assert run.w == pytest.approx(w, **close)
    assert run.w + run.lost == pytest.approx(run.w_bar, **close)


def test_a_read_can_see_part_of_an_update():
    X, y = [[1.0, 1.0], [1.0, 3.0]], [1, 1]
    reached = {
        hidden: simulate(
            X, y, method="atomic", tau=1, schedule=Schedule([Step(0), Step(1, (hidden,))])
        ).alpha[1]
        for hidden in (0b00, 0b01, 0b10, ALL)
    }
    assert reached == {0b00: 0, 0b01: 0, 0b10: 0.05, ALL: 0.1}


def test_masks_reach_past_64_writes():
    schedule = Schedule([Step(0, lost=1 << 150)])
    run = simulate(np.ones((1, 200)), [1], method="wild", tau=0, schedule=schedule)
    assert np.flatnonzero(run.lost).tolist() == [150]


def test_the_method_decides_what_comes_of_a_race():
    X, y, _ = sample("hinge")
    wild = simulate(X, y, method="wild", tau=5, steps=300)
    atomic, lock = (
        simulate(X, y, method=method, tau=5, schedule=wild.schedule)
        for method in ("atomic", "lock")
    )
    assert np.linalg.norm(wild.lost) > 0.1
    assert atomic.w == pytest.approx(atomic.w_bar)
    assert (atomic.schedule.tau, atomic.schedule.loses_writes) == (5, False)
    assert abs(atomic.alpha - lock.alpha).max() > 0.01
    assert_serial(lock)


def test_the_seed_alone_decides_the_run():
    X, y, _ = sample("hinge")
    a, b, c = (simulate(X, y, method="wild", tau=3, steps=99, seed=seed) for seed in (1, 1, 2))
    assert a.schedule == b.schedule != c.schedule
    assert a.w.tobytes() == b.w.tobytes() != c.w.tobytes()


@every_loss
def test_atomic_with_short_delays_reaches_the_optimum(loss):
    X, y, keywords = sample(loss, n=30, d=60, density=0.05)
    run = simulate(X, y, method="atomic", tau=2, steps=2500, **keywords)
    assert run.problem.certificate(run.w, run.alpha).gap < 1e-4


def test_a_warm_start_is_part_of_every_view():
    run = simulate(X4, Y4, method="wild", tau=3, steps=20, alpha0=[0.5] * 4)
    assert run.alpha.tolist() == [0.5] * 4
    assert run.w.tolist() == [1, 1]


def test_a_step_touches_nothing_of_size_n_or_d():
    size = 200_000
    X = sparse.csr_array(sparse.identity(size))
    simulator = simulate(X, np.ones(size), method="wild", tau=4, steps=0).start
    peaks = []  # Other threads' allocations count too, so the least decides.
    for first in (0, 50, 100):
        tracemalloc.start()
        for j in range(first, first + 50):
            simulator.advance(Step(j, (1,) * min(j, 4), lost=j % 2))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks) < size / 4


def test_overflow_is_reported():
    schedule = lock_step(list(range(9)) * 400, 9)
    with pytest.warns(RuntimeWarning, match="atomic diverged with tau=8"):
        simulate(
            [[1.0]] * 9,
            [1] * 9,
            loss="squared_error",
            C=99,
            method="atomic",
            tau=8,
            schedule=schedule,
        )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"method": "auto"}, ValueError, "one of lock, atomic, wild, not 'auto'"),
        ({"tau": -1}, ValueError, "tau must be between 0"),
        ({"tau": 1.5}, TypeError, "tau must be a whole number"),
        ({"steps": None}, TypeError, "steps must be a whole number"),
        ({"seed": -1}, ValueError, "seed must be between 0"),
        ({"alpha0": [2, 0, 0, 0]}, ValueError, "dual domain"),
        ({"schedule": [0, 1, 2]}, TypeError, "must be a Schedule, not list"),
        ({"schedule": no_delay([0])}, ValueError, "steps=3, but the schedule has 1"),
        ({"schedule": no_delay([0, 1, 4])}, ValueError, "step 2 updates row 4, but X has 4 rows"),
        (
            {"schedule": Schedule([Step(0), Step(1), Step(2, (0, 1))])},
            ValueError,
            "step 2 has a delay of 2, which exceeds tau=1",
        ),
        (
            {"schedule": Schedule([Step(0), Step(1), Step(2, (0b10,))])},
            ValueError,
            "step 2 names write 1 of row 1, which has only 1 nonzeros",
        ),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_bad_arguments_are_refused(method, arguments, error, message):
    with pytest.raises(error, match=message):
        simulate(X4, Y4, **{"method": method, "tau": 1, "steps": 3, **arguments})
