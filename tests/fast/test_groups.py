"""Several problems in one pass over X, held to the reference and to solves of one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import passcode
from passcode.fast.columns import Column, group_size, solve_group
from passcode.fast.data import as_data
from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.proofs_check.strategies import STORAGES, problems, stored
from passcode.reference.losses import LOSSES
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import assert_certified, every_loss, sample
from support.scaled import faults, scaled_problems

pytestmark = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")

# Sharing looks free, so that columns stay together while they make progress.
EAGER = {"groups.sweep_passes": 1e-9, "groups.least_swept": 4}
CONSTANTS = [{}, {"bias": 2.0}, {"fit_intercept": True}]


def variants(y, keywords, count, weighted=True):
    """(y, keywords) for each column. The first is the given problem."""
    random, found = np.random.default_rng(0), [(y, keywords)]
    for k in range(1, count):
        own = keywords | {"C": keywords.get("C", 1) * 2.0 ** (k % 5 - 2)}
        if weighted and k % 2:
            factors = random.uniform(0.1, 2, len(y))
            own["sample_weight"] = factors * keywords.get("sample_weight", 1)
        found.append((-y if k % 3 else y, own))
    return found


def together(X, columns, starts=None, tuning=EAGER, callback=lambda k, p: False, **settings):
    data = as_data(X)
    statements = [state(data.X, y, **keywords) for y, keywords in columns]
    group = [Column(s, *(starts[k] if starts else ())) for k, s in enumerate(statements)]
    return solve_group(group, tuned(Settings(**settings), tuning), data, callback)


@given(problems(), st.integers(4, 16), st.booleans(), st.booleans())
def test_no_column_passes_the_bound_of_a_solve_of_its_own(case, count, free, weighted):
    X, y, keywords = case
    if free:
        counted = y[keywords.get("sample_weight", np.ones(len(y))) > 0]
        assume(not LOSSES[keywords["loss"]].classifies or len(set(counted)) == 2)
        keywords = keywords | {"bias": None, "fit_intercept": True}
    columns = variants(y, keywords, count, weighted)
    results = together(X, columns, tol=1e-6)
    for k, solve in ((1, passcode.reference.solve), (count - 1, passcode.solve)):
        (y, own), ours = columns[k], results[k]
        theirs = solve(X, y, max_epochs=50, tol=1e-6, **own)
        assert ours.dual <= theirs.primal * (1 + 1e-12) and theirs.dual <= ours.primal * (1 + 1e-12)
        assert ours.converged or not theirs.converged


@every_loss
@pytest.mark.parametrize("storage", STORAGES)
def test_shared_sweeps_do_all_but_the_last_digit(loss, storage):
    X, y, keywords = sample(loss, n=150, d=21)
    X, constant = stored(X, storage), CONSTANTS[(STORAGES.index(storage) + len(loss)) % 3]
    columns = variants(y, keywords | constant, 7)
    # Single precision could not hold these weights.
    tol = 1e-12 if LOSSES[loss].smooth else 1e-3
    results = together(X, columns, tol=tol, max_epochs=10_000)
    for (y, own), result in zip(columns, results, strict=True):
        method, epochs, _ = result.trace[0]
        assert method == "shared-descent"
        assert min(seen.gap for seen in result.history if seen.epochs <= epochs) <= 10 * tol
        assert_certified(result, X, y, own, tol)


@pytest.mark.parametrize("constant", CONSTANTS)
@pytest.mark.parametrize("storage", STORAGES)
def test_one_step_with_a_shared_factor_reaches_tol(storage, constant):
    X, y, keywords = sample("squared_error", n=7000, d=35, density=1)
    X, weights = stored(X, storage), np.arange(7000) % 3 * 1.0
    columns = variants(y + 5, keywords | constant | {"sample_weight": weights}, 3, weighted=False)
    results = together(X, columns, tol=1e-10, n_threads=2)
    assert {(r.trace[0].method, r.epochs) for r in results} == {("shared-cholesky", 1)}
    for (y, own), result in zip(columns, results, strict=True):
        assert_certified(result, X, y, own, 1e-10)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("max_epochs", [1, 200])
def test_no_column_claims_too_much(max_epochs, fit_intercept):
    for X, y, keywords in scaled_problems(
        range(max_epochs, max_epochs + 90), fit_intercept
    ).values():
        columns = variants(y, keywords, 4, weighted=False)
        results = together(X, columns, max_epochs=max_epochs)
        assert not faults(X, *columns[3], results[3], 1e-4)
        assert max(result.epochs for result in results) <= max_epochs


TEXT, LABELS = text_like(1500, 400, 15, n_classes=8)
CLASSES = [np.where(np.equal(LABELS, k), 1.0, -1.0) for k in range(1, 9)]


def test_finished_columns_drop_out_and_a_slow_one_goes_on_alone():
    columns = [(y, {"loss": "squared_hinge", "C": 0.1, "bias": 1}) for y in CLASSES]
    columns[5][1]["C"] = 1e3
    results = together(TEXT, columns, tuning={})
    assert all(result.converged for result in results)
    assert [len(result.trace) > 1 for result in results] == [k == 5 for k in range(8)]
    assert results[5].trace[0].method == "shared-descent"
    assert results[5].trace[0].epochs >= results[0].epochs


@pytest.mark.parametrize("size", [1e-60, 1e60])
def test_values_beyond_single_precision_are_solved_all_the_same(size):
    columns = [(y, {"loss": "logistic", "C": size**-2}) for y in CLASSES]
    assert all(result.converged for result in together(TEXT * size, columns))


@pytest.mark.parametrize("loss", ["logistic", "squared_error"])
@pytest.mark.parametrize("constant", CONSTANTS)
def test_a_column_that_starts_at_its_answer_needs_no_epoch(loss, constant):
    columns = [(y, {"loss": loss} | constant) for y in CLASSES[:4]]
    first = together(TEXT, columns, tol=1e-10)
    statement = state(TEXT, CLASSES[0], **columns[0][1])
    starts = [(r.alpha, statement.join(r.w, r.intercept)) for r in first]
    starts[1], starts[2] = (None, None), (first[2].alpha, None)
    again = together(TEXT, columns, starts)
    assert all(result.converged for result in again)
    assert again[0].epochs == again[3].epochs == 0 < again[1].epochs
    assert again[2].epochs == 0 or "fit_intercept" in constant


def test_each_certificate_goes_to_its_own_column():
    columns = [(y, {"loss": "logistic"}) for y in CLASSES]
    results = together(TEXT, columns, callback=lambda k, progress: k == 2)
    assert [result.status == "stopped" for result in results] == [k == 2 for k in range(8)]
    assert all(result.history[-1].primal == result.primal for result in results)


def test_groups_are_bounded_and_leave_work_for_every_thread():
    data, narrow = as_data(TEXT), as_data(TEXT[:, :30])
    logistic, two = state(data.X, CLASSES[0], loss="logistic"), Settings(n_threads=2)
    assert [group_size(logistic, count, two, data) for count in (3, 10, 1000)] == [1, 5, 16]
    assert group_size(logistic, 1000, replace(two, method="serial"), data) == 1
    assert group_size(logistic, 1000, tuned(two, {"groups.spare_bytes": 1e5}), data) == 1
    assert group_size(state(narrow.X, LABELS, loss="squared_error"), 40, two, narrow) == 40


def test_targets_that_fit_in_the_memory_of_all_threads_share_one_factor():
    narrow = as_data(TEXT[:, :30])
    ridge = state(narrow.X, LABELS, loss="squared_error")
    tight = tuned(Settings(n_threads=2), {"groups.spare_bytes": 1000 * len(LABELS)})
    each = group_size(ridge, 1000, tight, narrow)
    assert 1 < each < 32
    assert group_size(ridge, each + 5, tight, narrow) == each + 5
