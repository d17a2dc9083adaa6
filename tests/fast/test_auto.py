"""Each path that `auto` can take ends at the reference's optimum, with a true certificate."""

import os
import time

import numpy as np
import pytest
from scipy import sparse

import passcode
from passcode.fast.call import Call
from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.reference.losses import LOSSES
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import assert_certified, every_loss, sample
from support.paths import NEWTON

SMOOTH = ["squared_hinge", "logistic", "squared_error", "squared_epsilon_insensitive"]
every_smooth_loss = pytest.mark.parametrize("loss", SMOOTH)


def unsorted(X):
    backwards = X[:, ::-1].tocsr()
    backwards.sort_indices()
    return sparse.csr_array((backwards.data, X.shape[1] - 1 - backwards.indices, backwards.indptr))


STORAGES = {
    "csr": lambda X: X,
    "unsorted": unsorted,
    "float32": lambda X: X.astype(np.float32),
    "dense": lambda X: X.toarray(),
    "full_csr": lambda X: sparse.csr_array(X.toarray() + 0.01),
}


def scaled(X, spread):
    return sparse.csr_array(X * spread ** np.linspace(0, 1, X.shape[1]))


def weighted(X, keywords):
    weights = np.random.default_rng(1).integers(0, 4, X.shape[0]) / 2
    return keywords | {"sample_weight": weights, "bias": 1.5}


def methods(result):
    return [stage.method for stage in result.trace]


def newton_first(X, y, keywords, **settings):
    """Descent is made to look slow."""
    slow = tuned(Settings(**settings), NEWTON)
    return solve_stated(state(X, y, **keywords), slow)


def text(loss, *shape):
    X, y = text_like(*shape)
    return X, y, {"loss": loss, "epsilon": 0.1 * LOSSES[loss].has_tube}


@every_loss
@pytest.mark.parametrize("storage", STORAGES)
def test_newton_solves_narrow_data_that_descent_cannot(loss, storage):
    X, y, keywords = sample(loss, n=1500, d=24)
    X, keywords = STORAGES[storage](scaled(X, 1000)), weighted(X, keywords)
    result = passcode.solve(X, y, tol=1e-7, **keywords)
    assert_certified(result, X, y, keywords, tol=1e-7)
    assert methods(result) == ["newton-cholesky"]
    assert result.epochs < (40 if loss in SMOOTH else 300)
    with pytest.warns(passcode.ConvergenceWarning):
        passcode.solve(X, y, method="serial", max_epochs=300, **keywords)


@every_loss
@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_newton_starts_on_samples_of_tall_data(loss, n_threads):
    X, y, keywords = sample(loss, n=60_000, d=30, density=0.4)
    order = np.argsort(y)  # the worst order for a sample
    X, y = scaled(X, 30)[order], y[order]
    result = newton_first(X, y, keywords, n_threads=n_threads)
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert methods(result) == ["newton-cholesky"] and result.history[1].epochs > 1
    assert result.epochs < (12 if loss in SMOOTH else 80)


@every_smooth_loss
@pytest.mark.parametrize("n_threads", [1, 3])
def test_conjugate_gradients_solve_wide_data_with_a_large_C(loss, n_threads):
    X, y, keywords = sample(loss, n=50_000, d=3000, density=0.003)
    keywords = weighted(X, keywords) | {"C": 300.0}
    result = passcode.solve(X, y, n_threads=n_threads, **keywords)
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert methods(result)[-1] == "newton-cg" and result.epochs < 150


@every_smooth_loss
def test_unscaled_columns_converge_by_default(loss):
    X, y = np.array([[1000.0, 1], [1001, -1], [1002, 1], [1003, -1]]), np.array([1.0, -1, 1, -1])
    result = passcode.solve(X, y, loss=loss)
    assert_certified(result, X, y, {"loss": loss}, tol=1e-4)
    assert (np.sign(X @ result.w) == y).all()


@every_loss
@pytest.mark.parametrize("n_threads", [4, 8])
def test_lost_writes_are_repaired(loss, n_threads):
    """Real threads may well lose none, so some weights are spoilt before the first sweep."""
    X, y, keywords = text(loss, 20_000, 200_000, 50)
    keywords |= {"C": 0.1}

    def solve(settings):
        def spoil(progress):
            call.w[::2] += 0.002 * (progress.epochs == 0)

        call = Call(state(X, y, **keywords), settings)
        answer = call.run("passcode_fit_with", listener=spoil)
        assert (answer.n_threads, answer.trace[0].method) == (n_threads, b"descent-wild")
        return answer.n_stages == 1 and passcode.certify(X, y, call.w, call.alpha, **keywords).gap

    settings = Settings(n_threads=n_threads, tol=1e-6, max_epochs=60)
    assert 0 < solve(settings) <= 1e-6
    assert not 0 < solve(tuned(settings, {"dual.accelerated.most_lost_share": 1e9})) <= 1e-6


@every_loss
@pytest.mark.parametrize("shape", [(20_000, 300, 50), (4000, 200_000, 200)], ids=["tall", "wide"])
@pytest.mark.parametrize("n_threads", [2, 7])
def test_deterministic_runs_give_the_same_bits(loss, shape, n_threads):
    X, y, keywords = text(loss, *shape)
    settings = {"n_threads": n_threads, "deterministic": True, "C": 0.1, **keywords}
    first, again = (passcode.solve(X, y, **settings) for _ in range(2))
    assert first.n_threads > 1
    assert (first.w == again.w).all() and (first.alpha == again.alpha).all()
    assert_certified(first, X, y, keywords | {"C": 0.1}, tol=1e-4)


@every_loss
def test_rows_that_all_collide_converge_on_many_threads(loss):
    """Wide, so that Wild is tried, but every row is nearly the same."""
    X, y, keywords = text(loss, 20_000, 200_000, 40)
    X = sparse.hstack([X, np.full((len(y), 10), 1.0)], format="csr")
    result = passcode.solve(X, y, n_threads=8, C=0.1, **keywords)
    assert_certified(result, X, y, keywords | {"C": 0.1}, tol=1e-4)


@every_loss
@pytest.mark.parametrize("max_epochs", [0, 1, 2, 3, 5, 9])
@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
def test_any_budget_is_kept_and_ends_on_a_true_certificate(loss, max_epochs):
    X, y, keywords = sample(loss, n=20_000, d=10)
    X = scaled(X, 100)
    result = passcode.solve(X, y, tol=0, max_epochs=max_epochs, **keywords)
    assert result.epochs <= max_epochs
    assert_certified(result, X, y, keywords)


@pytest.mark.parametrize("max_epochs", [100, 150, 200])
@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
def test_newton_out_of_budget_gives_its_best_weights_and_its_best_alpha(max_epochs):
    X, y, keywords = sample("hinge", n=500, d=10)
    X = scaled(X, 1000)
    result = passcode.solve(X, y, tol=0, max_epochs=max_epochs, **keywords)
    assert_certified(result, X, y, keywords)
    assert result.primal <= min(seen.primal for seen in result.history) * (1 + 1e-12)
    assert result.dual >= max(seen.dual for seen in result.history) * (1 - 1e-12)


@every_loss
@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
def test_a_tolerance_out_of_reach_does_not_spoil_the_answer(loss):
    X, y, keywords = sample(loss, n=500, d=10)
    X = scaled(X, 1000)
    result = passcode.solve(X, y, tol=0, **keywords)
    assert_certified(result, X, y, keywords)
    assert result.gap < 1e-8


@every_loss
@pytest.mark.parametrize("storage", ["csr", "float32", "unsorted"])
@pytest.mark.parametrize("n_threads", [2, 3])
def test_long_rows_are_split_into_stripes_that_lose_no_write(loss, storage, n_threads):
    X, y, keywords = text(loss, 1000, 300_000, 500)
    X, keywords = STORAGES[storage](X), weighted(X, keywords) | {"C": 0.1}
    result = passcode.solve(X, y, n_threads=n_threads, tol=1e-6, **keywords)
    assert_certified(result, X, y, keywords, tol=1e-6)
    if storage != "unsorted":
        implied = X.T @ (result.alpha * (y if LOSSES[loss].classifies else 1))
        assert methods(result)[-1].endswith("descent-stripes")
        assert (np.linalg.norm(result.w - implied) < 1e-12, result.safeguarded) == (True, 0)


@pytest.mark.parametrize("n_threads", [2, 3])
def test_a_plan_that_makes_the_dual_worse_is_replaced(n_threads):
    """Rows that are nearly the same overshoot when they step together."""
    X, y, keywords = text("hinge", 600, 300_000, 100)
    X = sparse.hstack([X, np.full((len(y), 600), 0.1)], format="csr")
    result = passcode.solve(X, y, n_threads=n_threads, **keywords)
    assert result.safeguarded == 1 and methods(result)[:2] == ["descent-stripes", "descent"]
    assert_certified(result, X, y, keywords, tol=1e-4)


def test_stripes_give_the_same_bits_on_one_cpu_as_on_several():
    X, y, keywords = text("hinge", 2000, 500_000, 400)
    free = passcode.solve(X, y, n_threads=2, **keywords)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        crowded = passcode.solve(X, y, n_threads=2, **keywords)
    finally:
        os.sched_setaffinity(0, allowed)
    assert (free.w == crowded.w).all()


@pytest.mark.parametrize("size", [1e10, 1e15, 1e20])
def test_huge_early_steps_leave_no_rounding_error_in_the_certificate(size):
    X, y = sparse.eye_array(3000, format="csr") * 0.7, np.ones(3000)
    keywords = {"loss": "squared_hinge"}
    result = passcode.solve(X, y, alpha0=size * (1 + np.arange(3000) / 7), **keywords)
    assert_certified(result, X, y, keywords, tol=1e-4)


@pytest.mark.parametrize("loss", ["squared_hinge", "squared_error"])
@pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")
def test_running_out_of_time_in_newton_does_not_lose_a_warm_start(loss):
    X, y, keywords = sample(loss, n=500, d=10)
    keywords |= {"C": 10.0}
    start = passcode.solve(X, y, method="serial", max_epochs=30, **keywords)
    slow = {"max_seconds": 0.2, "callback": lambda at: time.sleep(0.2 * (at.epochs > 0))}
    result = passcode.solve(X, y, alpha0=start.alpha, **slow, **keywords)
    assert_certified(result, X, y, keywords)
    assert result.gap <= result.history[0].gap


def skewed(n, d, per_row):
    """Positive rows in which a few features are common and most are rare, and exact targets."""
    random = np.random.default_rng(0)
    columns = (d * random.random(n * per_row) ** 4).astype(int)
    values = abs(random.normal(size=n * per_row)) / np.sqrt(per_row)
    X = sparse.csr_array((values, (np.repeat(np.arange(n), per_row), columns)), shape=(n, d))
    return X, X @ random.normal(size=d)


def test_descent_gets_its_turn_back_from_conjugate_gradients_that_crawl():
    X, z = skewed(3000, 20_000, 25)
    y, keywords = np.where(z > np.median(z), 1.0, -1.0), {"loss": "squared_hinge", "C": 1e4}
    result = newton_first(X, y, keywords, n_threads=1)
    assert methods(result) == ["newton-cg", "descent"]
    assert_certified(result, X, y, keywords, tol=1e-4)


def test_newton_leaves_its_samples_when_they_can_be_fitted_exactly():
    X, y = skewed(7000, 20, 8)
    keywords = {"loss": "epsilon_insensitive", "C": 1e8}
    result = passcode.solve(X, y, **keywords)
    assert passcode.certify(X, y, result.w, result.alpha, **keywords).gap <= 1e-4


def test_many_threads_do_not_crowd_out_the_factor():
    """There is no room for a Hessian on every thread."""
    X, y, keywords = sample("squared_error", n=3000, d=500, density=1)
    X = scaled(X, 1000).toarray()
    result = passcode.solve(X, y, n_threads=12, **keywords)
    assert_certified(result, X, y, keywords, tol=1e-4)
    assert (result.n_threads, result.epochs < 10) == (12, True)


def test_revisits_settle_the_few_rows_that_contradict_each_other():
    X, y = text_like(2000, 50_000, 100)
    twins = state(sparse.vstack([X, X[:5]]), np.r_[y, -y[:5]], loss="squared_hinge", C=8)
    usual = Settings(n_threads=1)
    never = tuned(usual, {"dual.accelerated.least_stiffness": 1e9})
    assert solve_stated(twins, usual).epochs < 0.8 * solve_stated(twins, never).epochs


def test_foresight_brings_two_sweeps_nearer_to_the_optimum():
    text = state(*text_like(30_000, 20_000, 60), loss="logistic")
    usual = Settings(n_threads=1, max_epochs=2)
    blind = tuned(usual, {"dual.accelerated.foresight": 1e-9})
    assert solve_stated(text, usual).gap < 0.7 * solve_stated(text, blind).gap


@every_loss
@pytest.mark.parametrize("keywords", [{"bias": 1.0}, {"fit_intercept": True}], ids=["bias", "free"])
def test_threads_do_not_race_on_the_bias(loss, keywords):
    X, y, stated = text(loss, 20_000, 200_000, 50)
    result = passcode.solve(X, y, n_threads=8, C=0.1, **stated, **keywords)
    assert "descent-wild" not in methods(result)
