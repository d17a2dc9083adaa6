"""The rounds' arithmetic, with no cluster."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import passcode
from passcode.distributed import quadratic
from passcode.distributed.slopes import _softmax_hessian
from passcode.fast.solver import gram
from passcode.reference import certificate, exact
from passcode.reference.losses import ALL_LOSSES, LOSSES
from passcode.reference.problem import Problem
from passcode.reference.statement import state
from support import assert_certified, every_loss, sample
from support.rounds import MODELS, census, posed, solve_in_rounds
from support.scaled import badly_scaled, with_free_intercept

DUAL = {"method": "cocoa+"}


def rounds_to(tol, X, y, keywords, n_blocks, **settings):
    result = solve_in_rounds(X, y, keywords, n_blocks, tol=tol, max_epochs=300, **settings)
    assert result.converged
    return result.epochs


@given(
    loss=st.sampled_from(list(LOSSES)),
    n_blocks=st.integers(1, 6),
    C=st.sampled_from([1e-3, 1.0, 1e3]),
    shift=st.sampled_from([0.0, 5.0]),
    seed=st.integers(0, 1000),
)
def test_the_dual_methods_certificates_are_true_and_never_worsen(loss, n_blocks, C, shift, seed):
    X, y, keywords = sample(loss, n=24, d=5, seed=seed)
    X, keywords = X.toarray() + shift, keywords | {"C": C}
    problem, seen = Problem.of(X, y, **keywords), []

    def watch(w, alpha, progress):
        true = problem.certificate(w, problem.statement.feasible("alpha", alpha))
        slack = 1e-9 * true.primal
        assert progress[2:4] == pytest.approx(true[:2], abs=slack)
        for last in seen[-1:]:
            assert true.dual >= last.dual - slack and true.primal <= last.primal + slack
        seen.append(true)

    solve_in_rounds(X, y, keywords, n_blocks, watch, tol=1e-7, max_epochs=20, seed=seed, **DUAL)


def claims_too_much(X, y, keywords, **settings):
    statement, lies = state(X, y, **keywords), []

    def watch(w, alpha, progress):
        truth = exact.objectives(statement, *statement.split(w), alpha)
        lies.append(truth.gap[1] > progress.gap or progress.dual > max(truth.dual.low, 0))

    try:
        solve_in_rounds(X, y, keywords, 3, watch, tol=1e-12, max_epochs=6, **settings)
    except RuntimeError:  # The dual is above the primal.
        return True
    return any(lies)


@pytest.mark.parametrize(
    ("make", "settings"), [(badly_scaled, DUAL), (badly_scaled, {}), (with_free_intercept, {})]
)
def test_no_round_claims_too_much_but_many_do_without_the_allowance(monkeypatch, make, settings):
    def liars(count):
        problems = ((seed, make(seed)) for seed in range(count))
        return [
            seed for seed, problem in problems if problem and claims_too_much(*problem, **settings)
        ]

    assert not liars(60)
    monkeypatch.setattr(certificate, "UNIT", 0.0)
    assert len(liars(24)) > 5


def test_the_dual_method_needs_far_fewer_rounds_than_plain_cocoa_plus():
    X, y, _ = sample("hinge", n=2000, d=50)
    needed = int(rounds_to(1e-3, X, y, {}, 8, **DUAL))
    with pytest.warns(passcode.ConvergenceWarning):
        passcode.solve(
            X, y, method="cocoa+", n_threads=8, tol=1e-3, max_epochs=2 * needed, shrinking=False
        )


@every_loss
@pytest.mark.parametrize("settings", [DUAL, {}])
def test_both_methods_reach_a_tiny_gap(loss, settings):
    X, y, keywords = sample(loss, n=90, d=8)
    assert rounds_to(1e-6, X.toarray(), y, keywords | {"C": 0.5}, 3, **settings) < 200


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_catch_up_once_alpha_is_at_rest(seed):
    order = np.random.default_rng(seed).permutation(21)
    X, y = np.array([[0, 1.0]] * 20 + [[1, 0]])[order], np.r_[np.ones(20), -1][order]
    assert rounds_to(1e-9, X, y, {}, 3, seed=seed, **DUAL) < 200


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("most_weights", [2048, 100, 12], ids=["whole", "working set", "block"])
def test_each_model_reaches_the_optimum_however_much_hessian_fits(monkeypatch, model, most_weights):
    monkeypatch.setattr(quadratic, "MOST_WEIGHTS", most_weights)
    monkeypatch.setattr(quadratic, "_HEAVY_WEIGHTS", 9)
    X, y, keywords = posed(model, n=300, d=120, density=0.05)
    keywords = keywords | {"sample_weight": np.arange(300) % 3.0}
    result, here = solve_in_rounds(X, y, keywords, tol=1e-5), passcode.solve(X, y, **keywords)
    assert_certified(result, X, y, keywords, 1e-5)
    assert max(step.dual for step in result.history) <= here.primal
    assert result.method == ("newton-cholesky" if most_weights == 2048 else "block-lbfgs")
    assert np.count_nonzero(result.w) <= 1.1 * np.count_nonzero(here.w) + 2


@pytest.mark.parametrize("loss", ["squared_hinge", "logistic"])
def test_raw_columns_beside_wide_sparse_ones(loss):
    raw, y = census()
    X = sparse.hstack([raw, sample(loss, n=600, d=3000, density=0.01)[0]], format="csr")
    assert rounds_to(1e-6, X, y, {"loss": loss, "bias": 1.0}, 2) < 60


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("max_epochs", [0, 1, 2, 3])
def test_a_solve_that_is_cut_short_has_a_true_certificate(model, max_epochs):
    X, y, keywords = posed(model)
    result = solve_in_rounds(X, y, keywords, tol=0, max_epochs=max_epochs)
    assert (result.status, result.epochs) == ("max_epochs", max_epochs)
    assert result.dual >= 0 and result.primal <= result.history[0].primal
    true = passcode.certify(X, y, result.w, result.alpha, intercept=result.intercept, **keywords)
    assert true.gap <= result.gap + 1e-9


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("constant", [None, 2.0])
def test_the_engines_hessians_are_the_references(dense, constant):
    X, _, _ = sample("hinge", n=70, d=5)
    random, rows = (
        np.random.default_rng(0),
        np.c_[X.toarray(), np.full((70, int(bool(constant))), 2.0)],
    )
    X, C, z = X.toarray() if dense else X, np.arange(70) % 3.0, random.normal(size=(70, 3))
    np.testing.assert_allclose(gram(X, constant, C, 2), rows.T * C @ rows, atol=1e-12)
    roots = ALL_LOSSES["softmax"].root_curvature(z, None, C)
    A = np.einsum("ij,ikl->ikjl", rows, roots).reshape(3 * 70, -1)
    p = np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(_softmax_hessian(X, constant, p, C, 1), A.T @ A, atol=1e-12)
