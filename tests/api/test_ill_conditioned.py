"""Data on which coordinate descent crawls: low rank, raw columns, and corners at a large C."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_regression

import passcode
from passcode.fast import centring
from passcode.linear_model import Lasso, Ridge
from passcode.reference import exact
from passcode.reference.losses import LOSSES
from passcode.reference.statement import state
from passcode.synthetic import text_like


def spectra(n_rows, n_channels):
    random = np.random.default_rng(0)
    centres = random.uniform(0, n_channels, (10, 1))
    peaks = np.exp(-(((np.arange(n_channels) - centres) / (0.08 * n_channels)) ** 2))
    amounts = random.uniform(size=(n_rows, 10))
    X = amounts @ peaks + 1e-3 * random.normal(size=(n_rows, n_channels))
    y = amounts @ random.normal(size=10) + 0.3 * random.normal(size=n_rows)
    return X, y - np.median(y)


@pytest.mark.parametrize("intercept", [{"bias": 1}, {"fit_intercept": True}])
@pytest.mark.parametrize("loss", LOSSES)
def test_low_rank_at_a_large_c_converges(loss, intercept):
    X, y = spectra(80, 1500)
    y, problem = np.sign(y) if LOSSES[loss].signed else y, {"loss": loss, "C": 1e4, **intercept}
    result = passcode.solve(X, y, **problem)
    checked = passcode.certify(X, y, result.w, result.alpha, intercept=result.intercept, **problem)
    assert result.converged and checked.gap <= 1.01e-4
    assert LOSSES[loss].smooth or result.trace[-1].method == "interior-point"


def test_ridge_on_raw_spectra_is_the_svds():
    X, y = spectra(80, 1000)
    X = (3e4 * X).round()
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    w = Vt.T @ (s / (s**2 + 1) * (U.T @ (y - y.mean())))
    assert_allclose(Ridge().fit(X, y).coef_, w, atol=1e-5 * np.abs(w).max())


def test_ridge_at_an_embeddings_width_takes_few_passes():
    model = Ridge().fit(*make_regression(3000, 1536, noise=10, random_state=0))
    assert model.n_iter_ < 20


def test_text_beside_a_raw_column_converges():
    X, y = text_like(400, 3000, 40)
    lengths = np.random.default_rng(0).normal(1800, 300, 400)
    assert passcode.solve(np.c_[X.toarray(), lengths], y, bias=1).converged


def beside_categories(raw):
    """Raw columns beside one-hot fields with too many levels to factor, and a noisy score."""
    random, n = np.random.default_rng(0), len(raw)
    levels = (2000.0 ** random.random((n, 3))).astype(int) + np.arange(3) * 2000
    fields = sparse.csr_matrix((np.ones(3 * n), levels.ravel(), 3 * np.arange(n + 1)), (n, 6000))
    scores = fields @ random.normal(size=6000) + (raw[:, 0] - raw[:, 0].mean()) / raw[:, 0].std()
    return sparse.hstack([raw, fields], "csr"), scores + random.normal(size=n)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_error", "softmax"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_raw_columns_in_large_sparse_data_need_no_dense_factor(loss, shuffled):
    random = np.random.default_rng(1)
    X, y = beside_categories(
        np.c_[random.lognormal(11, 0.7, 13_000), random.normal(1960, 30, 13_000)]
    )
    if shuffled:  # Each row's entries are reversed, and split in two.
        order = np.arange(X.nnz).reshape(-1, 5)[:, ::-1].repeat(2, axis=1).ravel()
        X = sparse.csr_matrix((X.data[order] / 2, X.indices[order], 2 * X.indptr), X.shape)
    y = {"softmax": np.digitize(y, [-1, 1]), "squared_error": y}.get(loss, np.sign(y))
    result = passcode.solve(X, y, loss=loss, bias=1)
    assert result.converged and result.trace[-1].method in ("newton-cg", "proximal-descent")


def test_one_huge_column_does_not_make_rare_levels_separable():
    X, y = beside_categories(np.random.default_rng(1).uniform(1.7e9, 1.73e9, (13_000, 1)))
    assert passcode.solve(X, np.sign(y), loss="logistic", bias=1).converged


def dated(unit):
    """Three normal columns and a time since 1970, in seconds times `unit`, and a score."""
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(300, 3)), random.uniform(1.7e9, 1.73e9, 300) * unit]
    return X, X[:, 0] + (X[:, 3] - X[:, 3].mean()) / X[:, 3].std() + random.normal(size=300)


@pytest.mark.parametrize("intercept", [{}, {"bias": 1}, {"fit_intercept": True}])
def test_a_date_in_nanoseconds_gets_the_optimum_and_a_true_status(intercept):
    (X, y), (seconds, _) = dated(1e9), dated(1e-4)
    tame = passcode.solve(seconds, np.sign(y), **intercept)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = passcode.solve(X, np.sign(y), **intercept)
    assert result.primal == pytest.approx(tame.primal, rel=1e-3)
    assert result.status in ("converged", "rounding")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "problem",
    [
        {"loss": "hinge"},
        {"loss": "logistic", "C": 1e4},
        {"loss": "logistic", "C": np.inf},
        {"loss": "softmax"},
        {"loss": "squared_error", "l1_ratio": 1},
        {"loss": "squared_error", "positive": True, "C": np.inf},
    ],
    ids=str,
)
def test_an_offset_in_a_column_changes_only_a_free_intercept(form, problem):
    X, y = dated(1e-7)
    y = {"softmax": np.digitize(y, [-1, 1]), "squared_error": y}.get(problem["loss"], np.sign(y))
    offset, problem = np.array([1.7e9, 0, 0, 0]), problem | {"fit_intercept": True}
    near, far = (passcode.solve(form(rows), y, tol=1e-5, **problem) for rows in (X, X + offset))
    assert far.status == near.status and far.primal == pytest.approx(near.primal, rel=2e-5)
    assert_allclose((X + offset) @ far.w + far.intercept, X @ near.w + near.intercept, atol=0.05)
    again = passcode.solve(form(X + offset), y, start=far, tol=1e-4, **problem)
    assert again.epochs <= far.epochs


@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_error"])
def test_the_gap_allows_for_rounding_the_intercept_of_centred_columns(monkeypatch, loss):
    X, y = dated(1e-7)
    X, y, problem = (
        X[:20] + 1e14 * np.eye(4)[0],
        np.sign(y[:20]),
        {"loss": loss, "fit_intercept": True},
    )

    def claims_too_much():
        result = passcode.solve(X, y, tol=1e-9, **problem)
        truth = exact.objectives(state(X, y, **problem), result.w, result.intercept, result.alpha)
        assert result.dual <= truth.primal.low
        return (truth.primal.low - Fraction(result.dual)) / truth.primal.low > result.gap

    assert not claims_too_much()
    monkeypatch.setattr(centring, "_allowing_for", lambda error, result, statement: result)
    assert claims_too_much()


@pytest.mark.parametrize("model", [Ridge(), Lasso(alpha=0.01)])
@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
def test_least_squares_on_a_date_in_microseconds(model):
    X, y = dated(1e6)
    assert model.fit(X, np.c_[y, -y]).score(X, np.c_[y, -y]) > 0.6


def test_softmax_on_a_few_wide_rows_with_a_year():
    X = np.random.default_rng(0).normal(size=(20, 200))
    X[:, 0] = 2000 + np.arange(20)
    assert passcode.solve(X, np.arange(20) % 5, loss="softmax").converged


@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
@pytest.mark.parametrize(("scale", "l1_ratio"), [(1e5, 0), (1e5, 1), (1, 1e-3)])
def test_a_search_for_c_outlasts_the_plateau_of_a_large_column(scale, l1_ratio):
    X = np.random.default_rng(0).normal(size=(30, 4))
    problem = {"loss": "squared_error", "fit_intercept": True, "l1_ratio": l1_ratio}
    trials = passcode.cross_validate(X * [1, 1, 1, scale], X @ [3, 2, 1, 0], **problem)
    assert trials.errors.min() < 0.1
