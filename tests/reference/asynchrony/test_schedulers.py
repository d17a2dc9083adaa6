import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passcode.reference.asynchrony import (
    ALL,
    Problem,
    Run,
    Schedule,
    Simulator,
    Step,
    by_permutation,
    fixed_lag,
    greedy_adversary,
    lock_step,
    no_delay,
    random_delay,
    with_overwrites,
    with_replacement,
)
from support.problems import posed

# Rows 1 and 3 take no steps.
GAPPY = Problem.of([[1.0], [0], [2], [1], [3]], [1] * 5, sample_weight=[1, 1, 1, 0, 1])
CHAIN = Problem.of([[1.0, 1, 0], [0, 1, 1], [0, 0, 1]], [1, 1, 1])


def test_a_permutation_visits_each_movable_row_once_an_epoch():
    order = by_permutation(GAPPY, 31)
    epochs = [tuple(order[start : start + 3]) for start in range(0, 30, 3)]
    assert len(order) == 31
    assert all(sorted(epoch) == [0, 2, 4] for epoch in epochs)
    assert len(set(epochs)) > 1


def test_sampling_with_replacement_draws_only_movable_rows():
    assert set(with_replacement(GAPPY, 99)) == {0, 2, 4}


def test_the_regular_schedules_have_their_delays():
    assert [step.delay for step in no_delay(range(5))] == [0] * 5
    assert [step.delay for step in fixed_lag(range(5), 2)] == [0, 1, 2, 2, 2]
    assert [step.delay for step in lock_step(range(5), 3)] == [0, 1, 2, 0, 1]
    assert fixed_lag(range(3), 2).steps[2].hidden == (ALL, ALL)


def test_random_delays_take_every_length_and_every_subset():
    schedule = random_delay(CHAIN, [0, 1] * 200, tau=3)
    assert {step.delay for step in schedule} == {0, 1, 2, 3}
    assert {mask for step in schedule for mask in step.hidden} == {0, 1, 2, 3}


def test_in_lock_step_the_last_writer_wins():
    schedule = with_overwrites(CHAIN, lock_step([0, 1, 2], 3))
    assert [step.lost for step in schedule] == [0b10, 0b10, 0]
    assert Run.of(Simulator(CHAIN, 2), schedule).w.tolist() == [0.5, 0.5, 1]


def test_a_write_that_was_wiped_out_does_not_come_back():
    races = Schedule([Step(0), Step(1, (ALL,)), Step(0), Step(2, (0, 1))])
    assert with_overwrites(CHAIN, races).steps[2].hidden == (0, 0b10)


@given(posed(max_features=2, options=["epsilon", "sample_weight"]), st.integers(0, 99))
def test_no_view_raises_the_dual_more_than_the_adversarys(problem, seed):
    simulator = Simulator(problem, 2)

    def dual_after(step):
        fork = simulator.fork()
        fork.advance(step)
        return problem.D(fork.alpha)

    for step in greedy_adversary(problem, with_replacement(problem, 4, seed), 2):
        worst = max(dual_after(Step(step.index, h)) for h in itertools.product(range(4), repeat=2))
        assert dual_after(step) == pytest.approx(worst, rel=1e-9, abs=1e-9)
        simulator.advance(step)


@pytest.mark.parametrize("scheduler", [random_delay, greedy_adversary])
def test_a_row_that_does_not_exist_is_refused(scheduler):
    with pytest.raises(ValueError, match="step 1 updates row 3, but X has 3 rows"):
        scheduler(CHAIN, np.array([0, 3]), 1)
