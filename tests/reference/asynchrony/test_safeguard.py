import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passcode.proofs_check.theorems import instances, safeguard
from passcode.reference.asynchrony import (
    ALL,
    Problem,
    Schedule,
    Step,
    by_permutation,
    fixed_lag,
    lock_step,
    no_delay,
    random_delay,
)
from passcode.reference.asynchrony.safeguard import attempt, safeguarded_sweep
from support import every_loss
from support.problems import posed


@st.composite
def sweeps(draw):
    """A problem, and sweeps with any delays over any of its rows, as shrinking leaves them."""
    problem = draw(posed(zero_rows=False, max_rows=8, max_features=3))
    orders = st.lists(st.sampled_from(problem.movable.tolist()), min_size=1, unique=True)
    tau, seed = draw(st.integers(0, 8)), draw(st.integers(0, 99))
    return problem, [
        fixed_lag(order, tau) if draw(st.booleans()) else random_delay(problem, order, tau, seed)
        for order in draw(st.lists(orders, min_size=1, max_size=3))
    ]


@given(sweeps())
def test_every_guarded_sweep_lowers_the_dual(drawn):
    assert safeguard.check(*drawn)


@given(sweeps())
def test_the_cheap_bound_on_the_fall_is_safe_and_passes_serial_sweeps(drawn):
    problem, schedules = drawn
    alpha = problem.start()
    for schedule in schedules:
        serial, fall = attempt(problem, alpha, no_delay(schedule.order))
        noise = 1e-9 * (1 + abs(problem.D(alpha)))
        assert fall >= problem.q @ (serial - alpha) ** 2 / 2 - noise
        after, fall = attempt(problem, alpha, schedule)
        assert fall <= problem.D(alpha) - problem.D(after) + noise + 1e-9 * abs(fall)
        alpha = after


@pytest.mark.parametrize(
    ("loss", "k", "schedule"),
    [
        ("hinge", 2, lock_step(range(2), 2)),
        ("squared_error", 3, lock_step(range(3), 3)),
        ("squared_error", 8, fixed_lag(range(8), 2)),
    ],
)
def test_it_cures_the_cycle_and_the_divergence(loss, k, schedule):
    problem = Problem.of([[1.0]] * k, [1] * k, loss=loss)
    assert not safeguard.check(problem, [schedule] * 5, guarded=False)
    plain = guarded = problem.start()
    assert safeguarded_sweep(problem, guarded, schedule).undone
    for _ in range(200):
        plain = attempt(problem, plain, schedule)[0]
        guarded = safeguarded_sweep(problem, guarded, schedule).alpha
    assert problem.F(plain, problem.w_bar(plain)) >= 1
    assert problem.F(guarded, problem.w_bar(guarded)) < 1e-9


@every_loss
def test_it_leaves_short_delays_on_sparse_rows_alone(loss):
    problem = instances.scattered(loss, 60, 60, 3)
    alpha = problem.start()
    for epoch in range(5):
        schedule = lock_step(by_permutation(problem, 60, epoch), 2)
        alpha, undone = safeguarded_sweep(problem, alpha, schedule)
        assert not undone


@pytest.mark.parametrize(
    "schedule", [no_delay([0, 0]), no_delay([1]), Schedule([Step(0, lost=ALL)])]
)
def test_what_is_not_an_atomic_sweep_is_refused(schedule):
    with pytest.raises(ValueError, match="a sweep loses no write"):
        safeguarded_sweep(Problem.of([[1.0], [0]], [1, 1]), np.zeros(2), schedule)
