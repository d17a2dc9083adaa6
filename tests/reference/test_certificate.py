"""The certificate against exact arithmetic."""

from functools import cache, partial

import numpy as np
import pytest
from scipy import linalg, sparse

from passcode import ConvergenceWarning, reference, solve
from passcode.reference import certificate, direct, exact, newton
from passcode.reference.losses import LOSSES
from passcode.reference.problem import Problem
from passcode.reference.result import Scale, Terms, shortfall
from passcode.reference.statement import state
from support import X4, Y4, every_loss, sample
from support.peers import model
from support.scaled import (
    ADDITIONS,
    badly_scaled,
    exact_objectives,
    false_claims,
    scaled_problems,
    with_addition,
)

quietly = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
either_way = pytest.mark.parametrize("fit_intercept", [False, True])
each_stage = pytest.mark.parametrize("stage", ["rough", "sharp"])


@cache
def answers(fit_intercept):
    """Nearly optimal pairs, where rounding counts most, with their exact objectives."""
    found = []
    for X, y, keywords in scaled_problems(
        range(120 if fit_intercept else 240), fit_intercept
    ).values():
        problem = Problem.of(X, y, **keywords)
        w, alpha = direct.optimum(problem)
        truth = exact.objectives(problem.statement, *problem.statement.split(w), alpha)
        found.append((problem, w, alpha, truth))
    return found


def false_bounds(stage, cases):
    for problem, w, alpha, truth in cases:
        try:
            bounds = problem.rough(w, alpha)
            if stage == "sharp":
                bounds = problem.sharp(w, alpha, bounds._replace(floor=-np.inf, gap=np.inf))
        except RuntimeError as error:
            yield error
            continue
        encloses = bounds.low <= truth.primal.low and truth.primal.high <= bounds.high
        if not (encloses and bounds.floor <= truth.dual.low and truth.gap[1] <= bounds.gap):
            yield bounds


@either_way
@each_stage
def test_no_bound_is_false_but_many_are_without_the_allowance(stage, fit_intercept, monkeypatch):
    assert not list(false_bounds(stage, answers(fit_intercept)))
    monkeypatch.setattr(certificate, "UNIT", 0.0)
    assert len(list(false_bounds(stage, answers(fit_intercept)))) > len(answers(fit_intercept)) / 5


@each_stage
def test_no_bound_is_false_for_an_alpha_out_of_balance(stage, monkeypatch):
    cases = []
    for k, (problem, w, alpha, _) in enumerate(answers(True)):
        statement = problem.statement
        tilted = statement.clip(alpha * (1 + np.sign(statement.signs() * alpha) / 10 ** (k % 11)))
        cases.append((problem, w, tilted, exact.objectives(statement, *statement.split(w), tilted)))
    assert not list(false_bounds(stage, cases))
    monkeypatch.setattr("passcode.reference.problem.imbalance", lambda *_: 0.0)
    monkeypatch.setattr(certificate, "imbalance", lambda *_: 0.0)
    assert len(list(false_bounds(stage, cases))) > 20


@cache
def added_answers(addition):
    found = []
    for seed in range(30):
        X, y, keywords = with_addition(addition, seed)
        problem = Problem.of(X, y, **keywords)
        result = reference.solve(X, y, tol=0, max_epochs=10, **keywords)
        w = problem.statement.join(result.w, result.intercept)
        truth = exact.objectives(problem.statement, *problem.statement.split(w), result.alpha)
        found.append((problem, w, result.alpha, truth))
    return found


@pytest.mark.filterwarnings("ignore::UserWarning")
@each_stage
@pytest.mark.parametrize("addition", ADDITIONS)
def test_no_bound_of_an_added_model_is_false_but_many_are_without_the_allowance(
    addition, stage, monkeypatch
):
    cases = added_answers(addition)
    assert not list(false_bounds(stage, cases))
    monkeypatch.setattr(certificate, "UNIT", 0.0)
    assert len(list(false_bounds(stage, cases))) > len(cases) / 2


@pytest.mark.parametrize(
    "name", ["softmax, free", "softmax, l1", "crammer_singer, free", "one_class"]
)
def test_no_floor_passes_the_optimum_for_sums_that_are_off(name, monkeypatch):
    X, y, keywords = model(name)
    problem, optimum = Problem.of(X, y, **keywords), reference.solve(X, y, tol=1e-5, **keywords)
    w = problem.statement.join(optimum.w, optimum.intercept)
    # The optimal α without an intercept is out of balance, and has a higher objective.
    if problem.loss.one_class:
        alpha = optimum.alpha / 2
    else:
        alpha = reference.solve(X, y, **keywords | {"fit_intercept": False}).alpha
    assert problem.rough(w, alpha).floor <= optimum.primal
    monkeypatch.setattr(certificate.Balance, "of", lambda *_: certificate.Balance())
    assert problem.rough(0 * w, alpha).floor > optimum.primal


def test_nor_if_the_labels_lead_by_far_and_the_optimal_intercepts_are_far_apart():
    """Two groups of three classes, each in its own plane, and a light row with a raw column."""
    angles = np.radians(np.add.outer([0, 120, 240], [-50, 50]).ravel())
    plane = np.c_[np.cos(angles), np.sin(angles)]
    X, y = linalg.block_diag(plane, plane, 100.0), np.r_[np.arange(12) // 2, 0]
    keywords = {"loss": "crammer_singer", "sample_weight": np.r_[[1e4] * 12, 1]}
    without, optimum = (
        solve(X, y, tol=1e-5, max_epochs=20_000, fit_intercept=free, **keywords)
        for free in (False, True)
    )
    problem = Problem.of(X, y, fit_intercept=True, **keywords)
    w = problem.statement.join(without.w, np.zeros(6))
    assert without.dual > optimum.primal >= problem.certificate(w, without.alpha).dual


def test_no_floor_passes_the_optimum_for_an_alpha_that_pulls_harder_than_l1():
    X, y, keywords = model("lasso")
    problem, optimum = Problem.of(X, y, **keywords), reference.solve(X, y, tol=1e-9, **keywords)
    w = problem.statement.join(optimum.w, optimum.intercept)
    assert -problem.D(1.1 * optimum.alpha) > optimum.primal
    assert 0.9 * optimum.primal < problem.rough(w, 1.1 * optimum.alpha).floor < optimum.primal


@pytest.mark.parametrize("name", ["softmax, free", "softmax, l1", "lasso", "positive ridge"])
def test_the_allowance_of_an_added_model_is_small_on_ordinary_data(name):
    X, y, keywords = model(name, n=300)
    problem = Problem.of(X, y, **keywords)
    zeros = np.zeros(problem.statement.weights_shape)
    assert problem.rough(*newton.optimum(problem, zeros)).gap < 1e-10


def test_a_lasso_on_house_prices_is_proved_by_the_sharp_stage():
    random = np.random.default_rng(0)
    X = random.uniform(0, [5, 100, 5000], (20_000, 3))
    y = X @ [4e4, 1e3, 30] + 1e5 * random.normal(size=len(X))
    keywords = {"loss": "squared_error", "C": 0.5 / len(X), "l1_ratio": 1, "fit_intercept": True}
    result, problem = reference.solve(X, y, tol=1e-8, **keywords), Problem.of(X, y, **keywords)
    rough = problem.rough(problem.statement.join(result.w, result.intercept), result.alpha)
    assert result.converged and rough.gap > 1e-7


def test_a_negative_weight_proves_nothing_if_weights_must_be_positive():
    problem = Problem.of(X4, Y4, loss="logistic", positive=True)
    assert problem.certificate(np.array([1, -1e-300]), np.zeros(4)).gap == np.inf


@either_way
def test_the_sharp_gap_is_close_to_the_exact_one(fit_intercept):
    for problem, w, alpha, truth in answers(fit_intercept):
        gap = problem.sharp(w, alpha, problem.rough(w, alpha)).gap
        # The allowance for an imbalance in α grows with C‖x‖².
        assert gap <= 1.01 * truth.gap[1] + 1e-13 or (fit_intercept and problem.C @ problem.q > 1e9)


def test_no_solve_with_a_free_intercept_claims_too_much():
    solve = partial(reference.solve, max_epochs=20)
    assert not false_claims(solve, range(1000, 1072), fit_intercept=True)


def test_no_solve_claims_too_much_but_many_do_without_the_allowance(monkeypatch):
    solve = partial(reference.solve, max_epochs=20)
    assert not false_claims(solve, range(1000, 1300))
    monkeypatch.setattr(certificate, "UNIT", 0.0)
    assert len(false_claims(solve, range(1000, 1060))) > 10


@every_loss
@pytest.mark.parametrize("intercept", [{"bias": 1}, {"fit_intercept": True}])
def test_ordinary_data_needs_no_second_stage(loss, intercept):
    X, y, keywords = sample(loss, n=500)
    problem = Problem.of(X, y, **intercept, **keywords)
    assert problem.rough(*direct.optimum(problem)).gap < 1e-11


@pytest.mark.parametrize("loss", [name for name in LOSSES if LOSSES[name].smooth])
def test_a_tolerance_near_the_last_digit_is_met(loss):
    X, y, keywords = sample(loss)
    assert reference.solve(X, y, bias=1, tol=1e-13, **keywords).converged


def test_entries_that_cancel_are_allowed_for():
    # In floating point the entry is 2, and the margin 1. In truth they are 1.5 and 0.75.
    X = sparse.csr_array(([1e16, 1.5, -1e16], [0, 0, 0], [0, 3]), (1, 1))
    assert Problem.of(X, [1]).certificate(np.array([0.5]), np.array([0.25])).gap > 0.5


def test_a_margin_just_short_of_the_corner_is_nudged_over_it():
    X, y = [[1e7], [-1e7]], [1, -1]
    result = reference.solve(X, y)
    assert result.converged and exact_objectives(X, y, {}, result).gap[1] <= result.gap < 1e-12


@quietly
def test_an_objective_that_underflows_is_not_taken_for_zero():
    result = reference.solve([[1.0]], [1e-170], loss="squared_error")
    assert result.status == "rounding" and "scale y" in shortfall(result, 1e-4)


@quietly
def test_an_intercept_that_underflows_is_allowed_for():
    X, y, keywords = [[0.0]], [1e-100], {"loss": "squared_error", "bias": 1e-200, "C": 1e200}
    result = reference.solve(X, y, tol=1e-300, **keywords)
    assert exact_objectives(X, y, keywords, result).gap[1] <= result.gap < 1e-10


@pytest.mark.parametrize("weight", [1e200, np.inf, np.nan])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
def test_overflow_proves_nothing(loss, weight):
    problem = Problem.of(X4, Y4, loss=loss)
    _, dual, gap = problem.certificate(np.full(2, weight), np.full(4, 0.5))
    assert gap == np.inf and dual == pytest.approx(-problem.D(np.full(4, 0.5)))


def test_a_dual_above_the_primal_is_an_internal_error():
    problem = Problem.of(X4, Y4, C=0.1)
    with pytest.raises(RuntimeError, match="internal error"):
        problem.certificate(np.full(2, 0.2), np.full(4, 0.5))


@pytest.mark.parametrize(
    ("X", "y", "keywords", "cause"),
    [
        ([[0, 3e9]], [1], {}, r"values of size 3e\+09 in column 1 \(counting from 0\)"),
        ([[3.0]], [1], {"C": 1e18}, r"C=1e\+18; lower C"),
        ([[0.0]], [0.9], {"bias": 7e8}, r"a bias feature of 7e\+08"),
        (*badly_scaled(83), "a tube that all but holds every target"),
        (X4, Y4, {"tol": 0}, "no more for this problem; raise tol"),
    ],
)
def test_rounding_ends_a_solve_and_names_its_cause(X, y, keywords, cause):
    with pytest.warns(ConvergenceWarning, match=r"\(rounding\).*" + cause) as caught:
        result = reference.solve(X, y, **{"loss": "epsilon_insensitive"} | keywords)
    assert result.epochs < 20 and "max_epochs" not in str(caught[0].message)


@quietly
def test_the_cause_is_in_the_terms_of_the_interface():
    result = reference.solve([[0, 3e9]], [1], loss="epsilon_insensitive")
    message = shortfall(result, 1e-4, Terms(tol="--tol", first_column=1))
    assert "column 2 (counting from 1)" in message and message.endswith("raise --tol")


def test_the_largest_value_is_found_in_any_storage():
    X = np.array([[1, 0, 2], [0, -7, 3.0]])
    for stored in (X, sparse.csr_array(X, dtype=np.float32)):
        assert Scale.of(state(stored, [1, 1], C=2, sample_weight=[1, 3], bias=5)) == (7, 1, 6, 1, 0)
    assert Scale.of(state(sparse.csr_array((2, 3)), [1, 1], bias=8)) == (8, -1, 1, 1, 0)


def test_the_scale_of_blocks_is_that_of_the_whole():
    X, y, weights = np.array([[1, -9], [2, 0], [0, 0]]), np.array([1, 0, 4]), np.array([1, 7, 1])

    def scale(rows):
        keywords = {"loss": "epsilon_insensitive", "epsilon": 3, "sample_weight": weights[rows]}
        return Scale.of(state(X[rows], y[rows], **keywords))

    assert (
        Scale.of_all([scale([1]), scale([0]), scale([2])]) == scale([0, 1, 2]) == (9, 1, 7, 0.25, 0)
    )
