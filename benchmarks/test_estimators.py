"""The estimators against scikit-learn's, and a path over C against cold fits."""

import numpy as np
import pytest
from sklearn import linear_model, svm

import passcode
import passcode.linear_model
from benchmarks.data import dense
from benchmarks.timing import compare, timed
from passcode.reference.losses import LOSSES

ROUNDS = 3
TOLERANCES = [factor * 10.0**-power for power in range(1, 15) for factor in (3, 1)]


def loosest(fit, objective, target):
    return next(tol for tol in TOLERANCES if objective(fit(tol)) <= target)


@pytest.mark.parametrize("accuracy", [1e-4, None], ids=["within_1e-4", "as_its_default"])
def test_twenty_classes(benchmark, dataset, accuracy):
    """Each side gets the loosest tol that is that accurate; or we match the rival's default fit."""
    X, y = dataset("news20_multiclass", n_classes=20)
    signs = np.where(y[:, None] == np.unique(y), 1, -1)

    def objective(model):
        misses = np.maximum(1 - signs * model.decision_function(X), 0)
        return ((model.coef_**2).sum() + (model.intercept_**2).sum()) / 2 + (misses**2).sum()

    def ours(tol):
        return passcode.LinearSVC(tol=tol, random_state=0).fit(X, y)

    def theirs(tol=1e-4):
        return svm.LinearSVC(tol=tol, random_state=0).fit(X, y)

    if accuracy is None:
        target, their_tol = objective(theirs()), 1e-4
    else:
        target = objective(ours(accuracy / 100)) * (1 + accuracy)
        their_tol = loosest(theirs, objective, target)
    tol = loosest(ours, objective, target)
    benchmark.extra_info |= {"tol": tol, "rival_tol": their_tol}
    model, _ = compare(benchmark, timed(ours, tol), timed(theirs, their_tol), rounds=ROUNDS)
    assert objective(model) <= target


@pytest.mark.parametrize("name", ["rcv1_subset", "tripadvisor", "a9a"])
def test_ridge(benchmark, dataset, name):
    """Ours gets the loosest tol that matches the objective of the rival's default fit."""
    X, y = dataset(name)

    def objective(model):
        return (model.coef_**2).sum() + ((y - model.predict(X)) ** 2).sum()

    def ours(tol):
        return passcode.Ridge(tol=tol, random_state=0).fit(X, y)

    def theirs():
        return linear_model.Ridge().fit(X, y)

    target = objective(theirs())
    tol = benchmark.extra_info["tol"] = loosest(ours, objective, target)
    model, _ = compare(benchmark, timed(ours, tol), timed(theirs), rounds=ROUNDS)
    assert objective(model) <= target


@pytest.mark.parametrize("n_targets", [1, 40])
@pytest.mark.parametrize(
    "shape", [(300, 4000), (3000, 1536), (20_000, 1000), (100_000, 300)], ids=str
)
def test_dense_ridge(benchmark, shape, n_targets):
    """Correlated columns, and both at their defaults, which are direct solves."""
    n_rows, n_features = (size // 50 if benchmark.disabled else size for size in shape)
    X, random = dense(n_rows, n_features, decay=0.7, mean=1.0).X, np.random.default_rng(0)
    Y = X @ random.normal(size=(n_features, n_targets)) + random.normal(size=(n_rows, n_targets))
    ours, theirs = compare(
        benchmark,
        timed(passcode.linear_model.Ridge().fit, X, Y),
        timed(linear_model.Ridge().fit, X, Y),
        rounds=5,
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)


@pytest.mark.parametrize("name", ["rcv1_subset", "a9a"])
@pytest.mark.parametrize("loss", LOSSES)
def test_path(benchmark, dataset, name, loss):
    """Ten values of C from 1/256 to 2, warm and cold, all certified to the default tol."""
    X, y = dataset(name)
    Cs = 2.0 ** np.arange(-8, 2)
    options = {"loss": loss, "epsilon": 0.1 * LOSSES[loss].has_tube, "max_epochs": 10**5}
    warm = timed(lambda: passcode.solve_path(X, y, Cs, **options))
    cold = timed(lambda: [passcode.solve(X, y, C=C, **options) for C in Cs])
    results, _ = compare(benchmark, warm, cold, rounds=9)
    assert all(result.converged for result in results)
