"""L1, the elastic net and non-negative weights in the engine, by working sets."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import ElasticNet, LogisticRegression

import passcode
from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.proofs_check.strategies import STORAGES, problems, stored
from passcode.reference.losses import ALL_LOSSES, LOSSES
from passcode.reference.problem import Problem
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import assert_certified, sample

pytestmark = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")

SCALAR = [name for name, loss in LOSSES.items() if loss.smooth]
PENALTIES = [
    {"l1_ratio": 1.0},
    {"l1_ratio": 0.5},
    {"l1_ratio": 1.0, "positive": True},
    {"positive": True},
]
CONSTANTS = [{}, {"bias": 2.0}, {"fit_intercept": True}]
# What minimises the model. Left to choose, small problems would never see a sweep.
INNER = {
    "sweeps": {"working.pivot.most_bytes": 1},
    "pivots": {"working.pivot.first_credit": 1e9},
}
THREADED = {"threads.least_values": 10, "working.sweep.least_shared_values": 10}

each_loss = pytest.mark.parametrize("loss", [*SCALAR, "softmax"])
each_inner = pytest.mark.parametrize("inner", INNER)


def solve(X, y, keywords, tol=1e-7, tuning=None, start=None, **settings):
    statement = state(X, y, **keywords)
    chosen = tuned(Settings(tol=tol, **settings), tuning or {})
    if start is None:
        return solve_stated(statement, chosen)
    w0 = statement.join(start.w, start.intercept)
    return solve_stated(statement, chosen, alpha0=statement.clip(start.alpha), w0=w0)


def certified(X, y, keywords, tol=1e-7, tuning=None, **options):
    result = solve(X, y, keywords, tol, tuning, **options)
    assert_certified(result, X, y, keywords, tol)
    return result


def targets(loss, scores):
    """For a loss, from real scores."""
    if loss == "softmax":
        return np.digitize(scores, np.quantile(scores, [0.2, 0.6])).astype(float)
    return np.where(scores > np.median(scores), 1.0, -1.0) if LOSSES[loss].classifies else scores


def example(loss, **shape):
    X, scores, _ = sample("squared_error", **shape)
    return X, targets(loss, scores), {"loss": loss, "epsilon": 0.1 * ALL_LOSSES[loss].has_tube}


@given(
    problems(losses=SCALAR, options=["sample_weight", "epsilon"]),
    st.sampled_from(PENALTIES),
    st.sampled_from(CONSTANTS),
    st.sampled_from(list(INNER)),
    st.integers(0, 3),
)
def test_it_reaches_the_references_optimum(case, penalty, constant, inner, n_classes):
    X, y, keywords = case
    keywords = keywords | penalty | constant
    if n_classes > 1:
        y, keywords = np.arange(len(y)) % n_classes, keywords | {"loss": "softmax", "epsilon": 0}
    try:
        theirs = passcode.reference.solve(X, y, max_epochs=30, **keywords)
    except ValueError:  # a free intercept, and a class without weight
        assume(False)
    ours = solve(X, y, keywords, tuning=INNER[inner])
    assert_certified(ours, X, y, keywords)
    assert ours.dual <= theirs.primal * (1 + 1e-12) and theirs.dual <= ours.primal * (1 + 1e-12)
    assert ours.converged or ours.primal < 1e-12


@each_inner
@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
@pytest.mark.parametrize("loss", ["squared_error", "logistic", "softmax"])
def test_it_has_scikit_learns_objective_and_zeros(loss, l1_ratio, inner):
    X, y, keywords = example(loss, n=150, d=30)
    X, weights = X.toarray(), 1.0 + np.arange(150) % 3
    keywords |= {"C": 0.3, "l1_ratio": l1_ratio, "fit_intercept": True, "sample_weight": weights}
    if loss == "squared_error":
        peer = ElasticNet(1 / (0.6 * weights.sum()), l1_ratio=l1_ratio, tol=1e-12)
    else:
        options = {"solver": "saga", "tol": 1e-10, "max_iter": 5000, "random_state": 0}
        peer = LogisticRegression(C=0.3, l1_ratio=l1_ratio, **options)
    peer.fit(X, y, weights)
    ours = certified(X, y, keywords, 1e-10, INNER[inner])
    w, problem = peer.coef_.T.reshape(ours.w.shape), Problem.of(X, y, **keywords)
    theirs = problem.rough(problem.statement.join(w, np.squeeze(peer.intercept_)), ours.alpha)
    assert ours.primal == pytest.approx(theirs.primal, rel=1e-6)
    assert np.array_equal(ours.w == 0, w == 0) and 0 < np.count_nonzero(w) < w.size


@each_inner
@pytest.mark.parametrize("loss", ["squared_error", "softmax"])
def test_storage_changes_nothing(loss, inner):
    X, y, keywords = example(loss, n=200, d=40)
    X.data = np.round(X.data * 64) / 64
    keywords |= {"l1_ratio": 1.0, "fit_intercept": True}
    # Each value in three unequal parts, with the columns of each row in descending order.
    rows = np.repeat(np.arange(200), 3 * np.diff(X.indptr))
    values, columns = np.outer(X.data, [2, -1.5, 0.5]).ravel(), np.repeat(X.indices, 3)
    order = np.lexsort([-columns, rows])
    untidy = sparse.csr_array((values[order], columns[order], 3 * X.indptr), X.shape)
    first, *others = (
        solve(each, y, keywords, 1e-9, INNER[inner] | THREADED, n_threads=2)
        for each in [untidy, *(stored(X, storage) for storage in STORAGES)]
    )
    for other in others:
        assert other.converged and other.primal == pytest.approx(first.primal, rel=2e-9)
        assert first.converged and len(first.history) <= len(other.history) + 2


@each_loss
@pytest.mark.parametrize("constant", CONSTANTS)
def test_threads_give_the_same_bits_each_time_and_the_optimum_of_one(loss, constant):
    X, y, keywords = example(loss, n=1000, d=600, density=0.02)
    keywords |= {"l1_ratio": 1.0, "sample_weight": np.arange(1000) % 3, **constant}
    tuning = INNER["sweeps"] | THREADED | {"working.sweep.batch_values": 300}
    one, three, again = (certified(X, y, keywords, 1e-5, tuning, n_threads=n) for n in (1, 3, 3))
    assert three.n_threads == 3 and three.trace[0].method == "working-sets"
    assert np.array_equal(three.w, again.w) and np.array_equal(three.alpha, again.alpha)
    assert three.primal == pytest.approx(one.primal, rel=1e-5) and three.epochs < 3 * one.epochs


def test_a_batch_of_equal_columns_is_undone():
    X, y, keywords = example("squared_error", n=300, d=3, density=1)
    X, keywords = np.tile(X.toarray(), 40), keywords | {"l1_ratio": 1.0}
    assert certified(X, y, keywords, 1e-4, INNER["sweeps"] | THREADED, n_threads=2).epochs < 40


def awkward(kind):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 500) if kind == "wide" else (2000, 20))
    if kind in ("wide", "correlated"):
        X = np.cumsum(X, axis=1) + 10 * random.normal(size=(len(X), 1))
    scores = X[:, :8] @ random.normal(size=8)
    if kind == "unscaled":
        X *= np.logspace(-2, 4, 20)
    elif kind == "year":
        X[:, 0] = np.round(2010 + 4 * X[:, 0])
    return X, scores / scores.std() + 0.5 * random.normal(size=len(X))


@each_loss
@pytest.mark.parametrize("constant", CONSTANTS[1:])
@pytest.mark.parametrize("kind", ["correlated", "unscaled", "year", "wide"])
def test_awkward_columns_converge_with_the_defaults(kind, constant, loss):
    X, scores = awkward(kind)
    keywords = {"loss": loss, "l1_ratio": 1.0, **constant}
    certified(X, targets(loss, scores), keywords, 1e-4)


@each_loss
def test_descent_centres_a_year(loss):
    X, y, keywords = example(loss, n=300, d=6, density=1)
    X, keywords = X.toarray(), keywords | {"l1_ratio": 1.0, "fit_intercept": True}
    near, far = (certified(X + year, y, keywords, 1e-5, INNER["sweeps"]) for year in (0, 2020))
    assert far.epochs < 2 * near.epochs


@each_loss
@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_warm_start_saves_epochs(loss, penalty):
    X, y, keywords = example(loss, n=600, d=300, density=0.03)
    keywords |= {"fit_intercept": True, **penalty}
    cold = certified(X, y, keywords, 1e-6)
    assert not penalty.get("positive") or cold.w.min() == 0
    assert certified(X, y, keywords, 1e-5, start=cold).epochs <= 1
    near = certified(X, y, keywords | {"C": 0.99}, 1e-3)
    assert certified(X, y, keywords, 1e-6, start=near).epochs < cold.epochs


@each_loss
def test_a_start_that_is_far_off_does_no_harm(loss):
    X, y, keywords = example(loss)
    keywords |= {"l1_ratio": 1.0}
    cold = certified(X, y, keywords)
    statement = state(X, y, **keywords)
    far = solve_stated(statement, Settings(tol=1e-7), alpha0=cold.alpha, w0=-1e12 * cold.w)
    assert far.converged and far.epochs <= cold.epochs + 2


@each_loss
def test_a_strong_penalty_leaves_only_the_intercept(loss):
    X, y, keywords = example(loss)
    result = certified(X, y, keywords | {"C": 1e-3, "l1_ratio": 1.0, "fit_intercept": True}, 1e-10)
    assert not result.w.any()


@pytest.mark.parametrize("max_epochs", [1, 3, 10])
def test_it_keeps_to_its_budget(max_epochs):
    X, y = text_like(2000, 5000, 30)
    keywords = {"loss": "logistic", "C": 100.0, "l1_ratio": 1.0}
    result = solve(X, y, keywords, max_epochs=max_epochs)
    assert result.status == passcode.Status.max_epochs and result.epochs <= max_epochs
    assert_certified(result, X, y, keywords)


@pytest.mark.parametrize(("loss", "C"), [("squared_error", 1 / 40_000), ("logistic", 10)])
def test_a_faint_l1_term_on_a_raw_table_is_proved_to_six_digits(loss, C):
    random = np.random.default_rng(0)
    X = random.lognormal([11, 7, 3, 1], 0.5, (20_000, 4)).round()
    prices = np.exp(12.5 + 0.2 * ((X / X.std(0)).sum(1) - 8 + random.normal(size=len(X))))
    y = np.sign(prices - 270_000) if loss == "logistic" else prices
    keywords = {"loss": loss, "C": C, "l1_ratio": 1, "fit_intercept": True}
    result = passcode.solve(X, y, tol=1e-6, **keywords)
    checked = passcode.certify(X, y, result.w, result.alpha, intercept=result.intercept, **keywords)
    assert result.converged and checked.gap <= 1e-6
