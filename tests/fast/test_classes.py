"""Softmax and Crammer-Singer in the engine, on each path of `auto`, held to the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import passcode
from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference.problem import Problem
from passcode.reference.statement import state
from support import assert_certified
from support.paths import AT_REST, NEWTON, NO_FACTOR, NO_NEWTON
from support.peers import model, peer_weights, weighted

pytestmark = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
both_losses = pytest.mark.parametrize("loss", ["softmax", "crammer_singer"])
INTERCEPTS = [{}, {"bias": 1.0}, {"fit_intercept": True}]

THREADS = {"threads.least_values": 1, "dual.blocks.least_work": 1}
PATHS = {
    "descent": ("block-descent", NO_NEWTON),
    "whole factor": ("newton-cholesky", NEWTON),
    "a factor for each class": (
        "newton-cholesky",
        NEWTON | {"primal.cost.dearest_whole_factor": 1e-9, "primal.cost.always_narrow": 1e-9},
    ),
    "conjugate gradients": (
        "newton-cg",
        NEWTON | NO_FACTOR | {"primal.cost.dearest_whole_factor": 1e-9},
    ),
}


def solve(X, y, keywords, tuning=None, alpha0=None, **settings):
    chosen = tuned(Settings(**{"tol": 1e-6, "n_threads": 2} | settings), THREADS | (tuning or {}))
    return solve_stated(state(X, y, **keywords), chosen, alpha0=alpha0)


def certified(X, y, keywords, tuning=None, tol=1e-6, **settings):
    result = solve(X, y, keywords, tuning, tol=tol, **settings)
    assert_certified(result, X, y, keywords, tol)
    return result


@given(
    st.sampled_from(["softmax", "crammer_singer"]),
    st.sampled_from(INTERCEPTS),
    st.sampled_from(list(PATHS)),
    st.sampled_from([0.01, 1, 30]),
    st.tuples(st.integers(1, 30), st.integers(1, 9), st.integers(2, 6)),
    st.integers(0, 2**32 - 1),
)
def test_neither_solver_passes_the_others_bound(loss, intercept, path, C, shape, seed):
    (n, d, K), random = shape, np.random.default_rng(seed)
    X = random.integers(-9, 10, (n + K, d)) * (random.random((n + K, d)) < 0.6) / 10
    y, weights = np.r_[:K, random.integers(K, size=n)], np.r_[[1] * K, random.integers(3, size=n)]
    keywords = {"loss": loss, "C": C, "sample_weight": weights, **intercept}
    ours = solve(sparse.csr_array(X) if seed % 2 else X, y, keywords, PATHS[path][1])
    theirs = passcode.reference.solve(X, y, max_epochs=5, **keywords)
    assert_certified(ours, X, y, keywords, 1e-6 if loss == "softmax" and C < 30 else None)
    assert ours.dual <= theirs.primal * (1 + 1e-12) and theirs.dual <= ours.primal * (1 + 1e-12)


@pytest.mark.parametrize(
    "name", ["softmax", "softmax, free", "crammer_singer", "crammer_singer, free"]
)
def test_the_optimum_is_a_peers_and_no_bound_passes_it(name):
    X, y, keywords = model(name)
    problem = Problem.of(X, y, **keywords)
    theirs = problem.P(problem.statement.join(*peer_weights(X, y, keywords)))
    assert certified(X, y, keywords, tol=1e-8).primal == pytest.approx(theirs, rel=1e-6)
    assert 0 < solve(X, y, keywords, NO_NEWTON, max_epochs=1).dual <= theirs


@both_losses
@pytest.mark.parametrize("intercept", INTERCEPTS, ids=str)
@pytest.mark.parametrize("path", PATHS)
def test_each_path_converges_and_repeats_its_bits(loss, intercept, path):
    X, y, keywords = weighted(loss, n=400, d=21, classes=5)
    keywords |= {"C": 0.3, **intercept}
    name, tuning = PATHS[path]
    first, second = (certified(X - 0.25, y, keywords, tuning, 1e-4) for _ in range(2))
    assert first.trace[0].method == name and first.n_threads == 2
    assert first.w.tobytes() == second.w.tobytes()


@pytest.mark.parametrize("classes", [2, 13, 29])
@pytest.mark.parametrize("path", ["descent", "conjugate gradients"])
@pytest.mark.parametrize("storage", ["float32", "int64", "unsorted, with repeats"])
def test_every_storage_and_ragged_edge_of_a_tile_gives_the_same_model(classes, path, storage):
    random = np.random.default_rng(0)
    X, y = random.integers(-8, 9, (203, 301)) / 128, np.arange(203) % classes
    stored = X.astype(np.float32) if storage == "float32" else sparse.csr_array(X)
    if storage == "int64":
        stored.indices, stored.indptr = (
            stored.indices.astype(np.int64),
            stored.indptr.astype(np.int64),
        )
    elif storage != "float32":
        columns = np.tile(random.permutation(2 * 301) % 301, 203)
        values = X[np.repeat(np.arange(203), 602), columns] / 2
        stored = sparse.csr_array((values, columns, 602 * np.arange(204)), X.shape)
    keywords = {"loss": "softmax", "fit_intercept": True}
    assert_certified(solve(stored, y, keywords, PATHS[path][1]), X, y, keywords, 1e-6)


@both_losses
def test_rows_that_are_alike_are_not_stepped_on_together(loss):
    X, y, keywords = weighted(loss, n=600, d=40)
    keywords |= {"C": 0.05}
    plain = NO_NEWTON | AT_REST
    alone = certified(X, y, keywords, plain | {"dual.blocks.dense_rows": 1}, 1e-3)
    assert certified(X, y, keywords, plain, 1e-3).epochs < 3 * alone.epochs
    blind = plain | {"dual.blocks.least_overlap": 1e9, "dual.blocks.most_overlap": 1e9}
    assert not solve(X, y, keywords, blind, tol=1e-3, max_epochs=int(3 * alone.epochs)).converged


@both_losses
@pytest.mark.parametrize("name", ["wine", "iris"])
def test_raw_columns_converge_with_the_defaults(loss, name):
    X, y = getattr(pytest.importorskip("sklearn.datasets"), f"load_{name}")(return_X_y=True)
    keywords = {"loss": loss, "fit_intercept": True}
    assert_certified(passcode.solve(X, y, **keywords), X, y, keywords, 1e-4)


@both_losses
def test_a_start_from_the_answer_takes_no_epoch(loss):
    X, y, keywords = weighted(loss)
    alpha = certified(X, y, keywords, tol=1e-9).alpha
    assert certified(X, y, keywords, alpha0=alpha, tol=1e-4).epochs == 0


@pytest.mark.parametrize("C", [1e200, np.inf])
@pytest.mark.parametrize("path", ["whole factor", "conjugate gradients"])
def test_softmax_without_a_penalty_gives_the_frequencies_or_says_that_nothing_does(C, path):
    counts = np.array([[2, 3, 5], [6, 3, 1]])
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.repeat([0, 1, 2] * 2, counts.ravel())
    keywords = {"loss": "softmax", "C": C, "fit_intercept": True}
    result = solve(X, y, keywords, PATHS[path][1])
    odds = np.exp(X[[0, -1]] @ result.w + result.intercept)
    assert result.status == "stationary"
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), counts / 10, atol=1e-5)
    assert solve(X[:-1], y[:-1], keywords, PATHS[path][1]).status == "separable"


def raw_table(largest):
    random = np.random.default_rng(0)
    X = random.lognormal(0, 0.7, (3000, 4)) * [1, 30, 1000, largest]
    return X, np.searchsorted([3, 4, 5], (X / X.std(0)).sum(1) + random.normal(size=3000))


@pytest.mark.parametrize("solver", [passcode.solve, passcode.reference.solve])
def test_free_intercepts_beside_a_raw_column_are_proved_to_six_digits(solver):
    X, y = raw_table(1e6)
    keywords = {"loss": "softmax", "fit_intercept": True}
    assert_certified(solver(X, y, tol=1e-6, **keywords), X, y, keywords, 1e-6)


def test_softmax_soon_says_when_rounding_forbids_a_proof():
    result = passcode.solve(*raw_table(1e12), loss="softmax", fit_intercept=True)
    assert result.status == "rounding" and result.epochs < 100
