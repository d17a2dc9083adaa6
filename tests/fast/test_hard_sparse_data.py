"""Momentum, and the remedies for raw columns, on data too large for a cheap factor."""

import numpy as np
import pytest
from scipy import sparse

from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import assert_certified
from support.paths import AT_REST, NEWTON, NO_NEWTON

DESCENT_ONLY = {"choice.rescue_ratio": 1e-9, "choice.newton_margin": 1e9}
UNLEVELLED = {"dual.proximal.profile.least_part": 1}
NO_RESCUE = {"primal.interior.memory_share": 1e-9}
UNREPAIRED = {"primal.repair.most_rounds": 1e-9}


def noisy(X):
    random = np.random.default_rng(0)
    z = X @ random.normal(size=X.shape[1])
    return (z - z.mean()) / z.std() + 0.4 * random.normal(size=len(z))


def one_hot(n, levels):
    columns = (np.array(levels) ** np.random.default_rng(1).random((n, len(levels)))).astype(int)
    columns += np.cumsum([0, *levels[:-1]]) - 1
    return sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), np.arange(n + 1) * len(levels))
    )


def solved(X, y, keywords, tuning, **settings):
    return solve_stated(state(X, y, **keywords), tuned(Settings(**settings), tuning))


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize(
    "keywords",
    [
        {"loss": "hinge", "C": 10, "bias": 1.0},
        {"loss": "squared_hinge", "C": 100, "bias": 1.0},
        {"loss": "epsilon_insensitive", "C": 3, "epsilon": 0.05, "bias": 1.0},
        {"loss": "squared_error", "C": 30},
    ],
    ids=lambda keywords: keywords["loss"],
)
def test_momentum_saves_a_third_of_the_epochs_at_a_large_C(keywords, n_threads):
    X = one_hot(6000, [2, 5, 10, 30, 100, 300, 1000, 2000] * 2)
    y = np.sign(noisy(X)) if "hinge" in keywords["loss"] else noisy(X)
    tuning = DESCENT_ONLY | {"threads.least_values": 1000}
    result = solved(X, y, keywords, tuning, n_threads=n_threads)
    assert_certified(result, X, y, keywords, tol=1e-4)
    budget = {"n_threads": n_threads, "max_epochs": int(1.5 * result.epochs)}
    assert not solved(X, y, keywords, tuning | AT_REST, **budget).converged


@pytest.mark.parametrize("max_epochs", [9, 10, 11, 17, 30])
def test_pushes_stay_within_the_budget(max_epochs):
    X = one_hot(6000, [10, 100, 1000] * 2)
    keywords = {"loss": "squared_error", "C": 100}
    result = solved(X, noisy(X), keywords, DESCENT_ONLY, max_epochs=max_epochs)
    assert max_epochs - 1 <= result.epochs <= max_epochs
    assert_certified(result, X, noisy(X), keywords)


def test_momentum_with_no_row_to_push_ends():
    result = solved(np.zeros((3, 1)), [0.1, 0.2, 0.7], {"loss": "squared_error", "C": 3}, {}, tol=0)
    assert result.gap < 1e-14 and result.epochs <= 1000


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
@pytest.mark.parametrize("shape", [(4000, 15_000, 50), (2000, 100_000, 300)], ids=["short", "long"])
@pytest.mark.parametrize("n_raw", [1, 25])
@pytest.mark.parametrize(
    "intercept", [{"bias": 1.0}, {"fit_intercept": True}], ids=["bias", "free"]
)
def test_raw_columns_beside_text_are_levelled(loss, shape, n_raw, intercept):
    words, _ = text_like(*shape)
    ages = np.random.default_rng(2).integers(18, 90, (shape[0], n_raw))
    X, y = sparse.hstack([ages, words], format="csr"), np.sign(noisy(words) + ages[:, 0] / 27 - 2)
    keywords = {"loss": loss, "C": 10, **intercept}
    settings = {"n_threads": 2, "max_epochs": 150}
    assert_certified(solved(X, y, keywords, DESCENT_ONLY, **settings), X, y, keywords, tol=1e-4)
    assert not solved(X, y, keywords, DESCENT_ONLY | UNLEVELLED, **settings).converged


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic", "epsilon_insensitive"])
@pytest.mark.parametrize(
    "intercept", [{"bias": 1.0}, {"fit_intercept": True}], ids=["bias", "free"]
)
@pytest.mark.parametrize("n_threads", [1, 2])
def test_parallel_raw_columns_cost_descent_few_more_epochs(loss, intercept, n_threads):
    words, random = text_like(4000, 15_000, 50)[0], np.random.default_rng(2)
    ages, years = random.integers(18, 90, 4000), random.integers(1900, 2025, 4000)
    table = np.c_[ages, years, random.lognormal(11, 0.7, 4000)]
    y = noisy(words) + (years - 1960) / 36
    y = y if loss == "epsilon_insensitive" else np.sign(y)
    X, keywords = sparse.hstack([table, words], format="csr"), {"loss": loss, "C": 3, **intercept}
    plain = solved(words, y, keywords, DESCENT_ONLY, n_threads=n_threads)
    result = solved(X, y, keywords, DESCENT_ONLY, n_threads=n_threads)
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert result.epochs <= 2 * plain.epochs


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
def test_a_few_long_rows_do_not_hold_up_a_free_intercept(loss):
    words, _ = text_like(3000, 8000, 30)
    sizes = np.random.default_rng(2).lognormal(1, 2, (3000, 1))
    X, y = sparse.csr_array(words.multiply(sizes)), np.sign(noisy(words))
    biased = solved(X, y, {"loss": loss, "C": 10, "bias": 1.0}, DESCENT_ONLY)
    free = solved(X, y, {"loss": loss, "C": 10, "fit_intercept": True}, DESCENT_ONLY)
    assert free.converged and free.epochs <= 2 * biased.epochs


def dated_categories(loss, n=8000, levels=(2, 5, 30, 100, 300, 1000)):
    categories = one_hot(n, levels)
    seconds = np.random.default_rng(3).integers(1.7e9, 1.73e9, (n, 1))
    score = noisy(categories) + (seconds[:, 0] - 1.715e9) / 1e7
    X = sparse.hstack([seconds, categories], format="csr")
    return X, score if loss == "epsilon_insensitive" else np.sign(score)


@pytest.mark.parametrize("loss", ["hinge", "epsilon_insensitive"])
@pytest.mark.parametrize(
    "intercept", [{"bias": 1.0}, {"fit_intercept": True}], ids=["bias", "free"]
)
def test_alpha_is_repaired_along_a_column_of_timestamps(loss, intercept):
    (X, y), keywords = dated_categories(loss), {"loss": loss, **intercept}
    tuning = NO_RESCUE | NEWTON
    result = solved(X, y, keywords, tuning)
    assert result.trace[-1].method == "newton-cg"
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert solved(X, y, keywords, tuning | UNREPAIRED).epochs > 2 * result.epochs


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "epsilon_insensitive"])
def test_a_solve_that_is_cut_short_has_a_repaired_gap(loss):
    (X, y), keywords = dated_categories(loss), {"loss": loss, "bias": 1.0}
    result = solved(X, y, keywords, NEWTON, max_epochs=300, tol=0)
    assert_certified(result, X, y, keywords)
    assert result.gap < 1e-3


def test_descent_that_loses_its_levelling_hands_over_to_newton():
    """Or it stalls with a wide gap, and blames rounding."""
    (X, y), keywords = dated_categories("hinge", 3000), {"loss": "hinge", "C": 1e4, "bias": 1.0}
    result = solved(X, y, keywords, {}, max_epochs=10_000)
    assert "newton-cg" in [stage.method for stage in result.trace]
    assert_certified(result, X, y, keywords, tol=1e-4)


def test_costs_whose_sum_overflows_level_no_column():
    X, _ = text_like(1000, 3000, 5)
    keywords = {"loss": "squared_error", "C": 1e306, "fit_intercept": True}
    assert solved(X, 1e-10 * noisy(X), keywords, {}, max_epochs=30).epochs <= 30


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_error", "epsilon_insensitive"])
@pytest.mark.parametrize("intercept", [{}, {"bias": 2.0}, {"fit_intercept": True}], ids=str)
@pytest.mark.parametrize("untidy", [False, True])
def test_the_rescue_eliminates_rare_levels(loss, intercept, untidy):
    """There is memory only for the other columns' matrix."""
    X = one_hot(3000, [5, 30, 100, 1500])
    X.data = np.random.default_rng(4).uniform(0.5, 2, X.nnz)
    y = np.sign(noisy(X)) if loss in ("hinge", "logistic") else noisy(X)
    keywords = {"loss": loss, "C": 1e4, "sample_weight": np.arange(3000) % 4, **intercept}
    if untidy:  # Each row's entries are reversed, and its first is split in two.
        order = np.arange(X.nnz).reshape(-1, 4)[:, [3, 2, 1, 0, 0]].ravel()
        halves = np.tile([1, 1, 1, 0.5, 0.5], 3000)
        X = sparse.csr_array((X.data[order] * halves, X.indices[order], np.arange(3001) * 5))
    tuning = NO_NEWTON | {"primal.interior.spare_bytes": 4e6, "choice.rescue_share": 0.01}
    result = solved(X, y, keywords, tuning, tol=1e-8)
    assert result.trace[-1].method == "interior-point"
    assert_certified(result, X, y, keywords, tol=1e-8)


def classes_of(X, count):
    score = noisy(X)
    return np.searchsorted(np.quantile(score, np.arange(1, count) / count), score)


@pytest.mark.parametrize(
    "keywords",
    [{"loss": "softmax", "C": 1000, "fit_intercept": True}, {"loss": "crammer_singer", "C": 3}],
    ids=lambda keywords: keywords["loss"],
)
@pytest.mark.parametrize("n_threads", [1, 3])
def test_momentum_serves_k_classes_too(keywords, n_threads):
    X = one_hot(1500, [5, 30, 300, 1000] * 2)
    y, tuning = classes_of(X, 4), DESCENT_ONLY | {"threads.least_values": 1000}
    result = solved(X, y, keywords, tuning, n_threads=n_threads)
    assert_certified(result, X, y, keywords, tol=1e-4)
    budget = {"n_threads": n_threads, "max_epochs": int(1.5 * result.epochs)}
    assert not solved(X, y, keywords, tuning | AT_REST, **budget).converged


@pytest.mark.parametrize(("scale", "method"), [(0.01, "block-descent"), (1, "newton-cg")])
def test_softmax_starts_with_newton_beside_a_raw_column(scale, method):
    words, _ = text_like(2000, 15_000, 50)
    ages = scale * np.random.default_rng(2).integers(18, 90, (2000, 1))
    X, keywords = sparse.hstack([ages, words], format="csr"), {"loss": "softmax", "bias": 1.0}
    result = solved(X, classes_of(words, 3), keywords, {})
    assert result.converged and [stage.method for stage in result.trace] == [method]
