import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model

import passcode
from passcode import Ridge
from passcode.reference import exact
from passcode.reference.statement import state
from passcode.synthetic import text_like

RANDOM = np.random.default_rng(0)
# Neither is centred. Under auto the narrow one is factorised, and the wide one is not.
NARROW, WIDE = text_like(200, 20, 8)[0], text_like(200, 3000, 30)[0]
Y, WEIGHTS = 50 + RANDOM.normal(size=(200, 3)), np.arange(200) % 4 / 2


@pytest.mark.parametrize("method", ["auto", "serial"])
@pytest.mark.parametrize(
    "X", [NARROW, WIDE, WIDE.astype(np.float32)], ids=["narrow", "wide", "f32"]
)
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("y", "alpha"), [(Y[:, 0], 0.5), (Y[:, :1], [2]), (Y, 1), (Y, [3, 0.2, 3])], ids="abcd"
)
def test_it_matches_a_direct_solve(X, y, alpha, fit_intercept, method):
    ours = Ridge(alpha, fit_intercept=fit_intercept, method=method).fit(X, y, WEIGHTS)
    dense = X.toarray().astype(np.float64)
    theirs = linear_model.Ridge(np.array(alpha, ndmin=1), fit_intercept=fit_intercept)
    theirs.fit(dense, y, WEIGHTS)
    assert ours.gap_ <= 1e-10
    close = {"atol": 1e-4 * np.linalg.norm(theirs.coef_), "strict": True}
    assert_allclose(ours.coef_, theirs.coef_, **close)
    assert_allclose(ours.intercept_, theirs.intercept_, **close)
    assert_allclose(ours.predict(X), theirs.predict(dense), **close)


@pytest.mark.parametrize("tol", [1e-1, 1e-3, 1e-6])
def test_the_gap_is_the_certificate_of_the_fitted_model(tol):
    model = Ridge(0.25, tol=tol).fit(WIDE, Y[:, 0], WEIGHTS)
    problem = {"loss": "squared_error", "C": 2, "sample_weight": WEIGHTS, "fit_intercept": True}
    again = passcode.certify(
        WIDE, Y[:, 0], model.coef_, model.dual_coef_, intercept=model.intercept_, **problem
    )
    assert tol >= model.gap_ == pytest.approx(again.gap, rel=1e-4, abs=1e-9)


@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
@pytest.mark.parametrize("alpha", [1, 1e-6])
@pytest.mark.parametrize("spread", [1, 1e3, 1e7])
def test_the_gap_is_true_beside_a_column_of_timestamps(spread, alpha):
    random = np.random.default_rng(1)
    X = random.normal(size=(200, 3)) * [1, 1, spread] + [0, 0, 1.7e9]
    y = X @ [1, -1, 1 / spread] + random.normal(size=200)
    model = Ridge(alpha).fit(X, y)
    statement = state(X, y, loss="squared_error", C=0.5 / alpha, fit_intercept=True)
    truth = exact.objectives(statement, model.coef_, model.intercept_, model.dual_coef_)
    assert truth.gap[1] <= model.gap_ <= 1e-7 / alpha
    assert_allclose(model.coef_, linear_model.Ridge(alpha).fit(X, y).coef_, rtol=1e-5)


@pytest.mark.parametrize("method", ["auto", "serial"])
def test_max_iter_bounds_all_the_work(method, capsys):
    with pytest.warns(passcode.ConvergenceWarning, match="max_iter"):
        model = Ridge(1e-3, max_iter=5, method=method, verbose=1).fit(WIDE, Y[:, 0])
    epochs = [float(found) for found in re.findall(r"([\d.]+) epochs", capsys.readouterr().err)]
    # Each solve counts from 0.
    assert np.maximum(np.diff(epochs), 0).sum() <= model.n_iter_[0] <= 5


@pytest.mark.parametrize("alpha", [1e-3, 1e-9])
def test_more_epochs_are_not_advised_where_they_cannot_help(alpha):
    x = np.linspace(0, 10, 100)
    X, y = np.vander(x, 11, increasing=True), np.sin(x)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = Ridge(alpha, max_iter=10**6).fit(X, y)
    assert len(caught) == (model.gap_ > 1e-10) and (caught or alpha == 1e-3)
    assert all("(rounding)" in str(w.message) and "max_iter" not in str(w.message) for w in caught)
    best = linear_model.Ridge(alpha, solver="svd").fit(X, y)
    assert_allclose(model.predict(X), best.predict(X), atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "serial"])
@pytest.mark.parametrize("X", [NARROW, WIDE], ids=["narrow", "wide"])
def test_a_warm_refit_needs_no_epoch(X, method):
    model = Ridge([1, 2, 3], warm_start=True, method=method).fit(X, Y, WEIGHTS)
    assert not model.set_params(tol=1e-7).fit(X, Y, WEIGHTS).n_iter_.any()


def test_large_offsets_and_scales_lose_nothing():
    X = RANDOM.normal(size=(500, 4)) * [1, 1e-2, 1e5, 1] + [2e3, 0, 1e9, 1e6]
    y = X @ [1, 50, 1e-5, -1] + RANDOM.normal(size=500)
    assert_allclose(Ridge().fit(X, y).coef_, linear_model.Ridge().fit(X, y).coef_, rtol=1e-8)


@pytest.mark.filterwarnings("ignore:.*rounding")  # Whether 1e-10 can be proved is luck.
def test_collinear_features_with_a_vanishing_penalty_still_predict():
    x = RANDOM.normal(size=(100, 1))
    model = Ridge(1e-15).fit(np.c_[x, x, x], 3 * x[:, 0] + 1)
    assert_allclose(model.predict(np.c_[x, x, x]), 3 * x[:, 0] + 1, atol=1e-8)


@pytest.mark.parametrize("X", [NARROW, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("value", [0, 0.1, 1e9 / 7])
def test_a_constant_target_is_all_intercept(X, value):
    model = Ridge().fit(X, np.full(200, value), WEIGHTS)
    assert model.intercept_ == pytest.approx(value)
    assert_allclose(model.coef_, 0, atol=1e-12)


def test_sparse_rows_are_never_made_dense():
    X = sparse.eye_array(100_000, format="csr")
    y = np.arange(100_000) % 2.0
    model = Ridge().fit(X, y)
    assert_allclose(model.predict(X), 0.25 + y / 2, atol=1e-4)


def test_read_only_input_is_left_alone():
    X = NARROW.toarray()
    X.flags.writeable = False
    Ridge(copy_X=False).fit(X, Y)
    assert_array_equal(X, NARROW.toarray())


def test_a_target_that_overflows_is_refused():
    with pytest.raises(ValueError, match="scale down y"):
        Ridge().fit(NARROW, Y * 1e200)
