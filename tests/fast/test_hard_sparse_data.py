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
from support.paths import AT_REST

DESCENT_ONLY = {"choice.rescue_ratio": 1e-9, "choice.newton_margin": 1e9}
UNLEVELLED = {"dual.proximal.profile.least_part": 1}
UNREPAIRED = {"primal.heavy.most_repairs": 1e-9}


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
    settings = {"n_threads": 2, "max_epochs": 150 if "bias" in intercept else 300}
    assert_certified(solved(X, y, keywords, DESCENT_ONLY, **settings), X, y, keywords, tol=1e-4)
    assert not solved(X, y, keywords, DESCENT_ONLY | UNLEVELLED, **settings).converged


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
    tuning = {"primal.interior.memory_share": 1e-9}
    result = solved(X, y, keywords, tuning, max_epochs=400)
    assert result.trace[-1].method == "newton-cg"
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert not solved(X, y, keywords, tuning | UNREPAIRED, max_epochs=400).converged


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "epsilon_insensitive"])
def test_a_solve_that_is_cut_short_has_a_repaired_gap(loss):
    (X, y), keywords = dated_categories(loss), {"loss": loss, "bias": 1.0}
    result = solved(X, y, keywords, {}, max_epochs=300, tol=0)
    assert_certified(result, X, y, keywords)
    assert result.gap < 1e-3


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
