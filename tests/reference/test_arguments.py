"""What all of the reference's entry points do with their counts, seeds and problem keywords."""

import re
from functools import partial

import numpy as np
import pytest

from passcode import reference
from passcode.reference import asynchrony
from passcode.reference.baselines import solve_baseline
from passcode.reference.problem import Problem
from support import sample

X, Y, _ = sample("hinge", n=8, d=3, density=1)
PROBLEM, ORDER = Problem.of(X, Y), [0, 1, 2, 3, 4, 5]

# Each with the least value that its counts may take.
CALLS = {
    "solve": (partial(reference.solve, X, Y, tol=0.9), {"max_epochs": 0}),
    "baseline": (partial(solve_baseline, PROBLEM, "cocoa", workers=2, tol=0.9), {"workers": 1}),
    "simulate": (
        partial(reference.simulate, X, Y, method="wild", tau=2, steps=9),
        {"tau": 0, "steps": 0},
    ),
    "with_replacement": (partial(asynchrony.with_replacement, PROBLEM, steps=9), {"steps": 0}),
    "by_permutation": (partial(asynchrony.by_permutation, PROBLEM, steps=9), {"steps": 0}),
    "random_delay": (partial(asynchrony.random_delay, PROBLEM, ORDER, tau=3), {"tau": 0}),
    "every_schedule": (
        partial(asynchrony.every_schedule, PROBLEM, method="wild", tau=1, steps=2, limit=3),
        {"tau": 0, "steps": 0, "limit": 1},
    ),
    "interleavings": (
        partial(asynchrony.interleavings, PROBLEM, [[0, 1], [2, 3]], method="wild", limit=3),
        {"limit": 1},
    ),
    "fixed_lag": (partial(asynchrony.fixed_lag, ORDER), {"tau": 0}),
    "lock_step": (partial(asynchrony.lock_step, ORDER), {"threads": 1}),
    "Simulator": (partial(asynchrony.Simulator, PROBLEM), {"tau": 0}),
    "adversary": (partial(asynchrony.greedy_adversary, PROBLEM, ORDER), {"tau": 0}),
}
SEEDED = list(CALLS)[:-4]

pytestmark = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")


@pytest.mark.parametrize("name", CALLS)
def test_counts_are_taken_down_to_their_least_and_named_below_it(name):
    call, counts = CALLS[name]
    for count, least in counts.items():
        call(**{count: least})
        with pytest.raises(ValueError, match=f"^{count} must be between {least} and"):
            call(**{count: least - 1})


@pytest.mark.parametrize("name", SEEDED)
def test_the_seed_is_0_unless_given_and_decides_the_outcome(name):
    def outcome(**seed):
        found = CALLS[name][0](**seed)
        return found.alpha.tolist() if hasattr(found, "alpha") else found

    assert outcome() == outcome(seed=0) != outcome(seed=1)


@pytest.mark.parametrize("name", SEEDED)
def test_a_seed_has_64_bits(name):
    with pytest.raises(ValueError, match=re.escape(f"seed must be between 0 and {2**64 - 1},")):
        CALLS[name][0](seed=2**64)


def test_simulate_states_the_problem_as_solve_does():
    keywords = {"loss": "epsilon_insensitive", "C": 3, "epsilon": 0.25, "bias": 2.0}
    for given in ({}, {"loss": "epsilon_insensitive"}, keywords | {"sample_weight": np.arange(8)}):
        ours, expected = CALLS["simulate"][0](**given).problem, Problem.of(X, Y, **given)
        assert (ours.loss, ours.d, ours.C.tolist()) == (expected.loss, expected.d, list(expected.C))
