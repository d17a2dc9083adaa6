import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning

import passcode
from passcode import linear_model as ours
from passcode import svm
from passcode.reference import exact
from passcode.reference.statement import state
from support import sample

X, VALUES, _ = sample("squared_error", n=90, d=6, density=0.6)
LAZY = da.from_array(X, (40, -1), asarray=False)
WEIGHTS = np.linspace(0, 1, 90)
TWO = np.where(VALUES > 0.4, 5, 2)
THREE = np.array(["c", "a", "b"])[np.digitize(VALUES, [-0.4, 0.4])]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (passcode.LinearSVC(C=0.1, class_weight={5: 3}, fit_intercept=False), TWO),
        (passcode.LogisticRegression(C=0.1, class_weight="balanced"), THREE),
        (passcode.LinearSVR(C=0.1, loss="squared_epsilon_insensitive", epsilon=0.1), VALUES + 2),
        (passcode.Ridge(alpha=2.0), VALUES + 2),
        (ours.LogisticRegression(class_weight={"a": 2}), THREE),
        (ours.LogisticRegression(class_weight={"a": 0}), THREE),
        (ours.LogisticRegression(l1_ratio=0.5), TWO),
        (ours.Ridge(alpha=[1.0, 9.0]), np.c_[VALUES, VALUES**2]),
        (ours.Ridge(), VALUES[:, None]),
        (ours.RidgeClassifier(class_weight="balanced"), THREE),
        (ours.Lasso(alpha=0.05, positive=True), VALUES),
        (ours.ElasticNet(alpha=0.05), np.c_[VALUES, VALUES**2]),
        (svm.LinearSVC(penalty="l1"), THREE),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_fit_on_a_cluster_is_the_fit_on_one_machine(client, model, y):
    here = clone(model).set_params(tol=1e-5, random_state=0).fit(X, y, WEIGHTS)
    there = pickle.loads(pickle.dumps(clone(here).fit(LAZY, da.from_array(y, 50), WEIGHTS)))
    assert there.gap_ <= 1e-5
    assert set(vars(here)) - set(vars(there)) <= {"dual_coef_"}
    for name in ("coef_", "intercept_"):
        assert np.shape(getattr(there, name)) == np.shape(getattr(here, name))
        assert getattr(there, name) == pytest.approx(getattr(here, name), abs=0.03)
    for name in ("predict", "decision_function", "predict_proba", "predict_log_proba"):
        if method := getattr(there, name, None):
            answer, expected = method(LAZY), method(X)
            assert isinstance(answer, da.Array)
            assert (answer.shape, answer.dtype) == (expected.shape, expected.dtype)
            np.testing.assert_array_equal(answer.compute(), expected)
    assert there.score(LAZY, y, WEIGHTS) == pytest.approx(there.score(X, y, WEIGHTS))


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_ridge_is_scikit_learns_on_unscaled_features(client, fit_intercept):
    dense = (X.toarray() + 3) * 10.0 ** np.arange(6)
    model = passcode.Ridge(fit_intercept=fit_intercept, tol=1e-14)
    model.fit(da.from_array(dense, (40, 4)), VALUES + 100, 2.0)
    theirs = linear_model.Ridge(fit_intercept=fit_intercept).fit(dense, VALUES + 100, 2.0)
    assert model.predict(dense) == pytest.approx(theirs.predict(dense), abs=1e-5)


def test_too_few_rounds_warn(client, capsys):
    with pytest.warns(passcode.ConvergenceWarning, match="max_iter"):
        passcode.LinearSVC(loss="hinge", max_iter=2, verbose=1).fit(LAZY, TWO)
    assert "2.0 epochs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"warm_start": True}, TWO, "warm_start"),
        ({"deterministic": True}, TWO, "deterministic"),
        ({"method": "wild"}, TWO, "method"),
        ({"n_jobs": 2}, TWO, "n_jobs"),
        ({}, np.c_[TWO, TWO], "one dimension"),
        ({}, VALUES, "continuous"),
        ({}, pd.Series([*THREE[1:], None]), "row 89"),
        ({"multi_class": "crammer_singer"}, THREE, "crammer_singer.*one machine"),
        ({}, 0 * TWO, "only one class"),
    ],
)
def test_what_a_cluster_cannot_honour_is_refused(client, parameters, y, message):
    with pytest.raises(ValueError, match=message):
        passcode.LinearSVC(**parameters).fit(LAZY, y)


def test_predicting_needs_no_chunk_sizes_and_allows_empty_chunks():
    model, kept = passcode.LogisticRegression().fit(X, THREE), np.arange(90) > 50
    rows = da.from_array(X.toarray(), (40, 4))[da.from_array(kept, 40)]
    np.testing.assert_array_equal(model.predict(rows).compute(), model.predict(X)[kept])
    np.testing.assert_allclose(model.predict_proba(rows).compute(), model.predict_proba(X)[kept])


def test_predicting_checks_the_width_at_once():
    with pytest.raises(ValueError, match="has 5 features"):
        passcode.Ridge().fit(X, VALUES).predict(da.ones((9, 5)))


def test_nullable_labels_come_back_from_a_cluster(client):
    y = pd.Series(TWO == 5, dtype="boolean")
    assert passcode.LinearSVC(C=0.01, tol=0.1).fit(LAZY, y).predict(LAZY).dtype == bool


def test_ridge_does_not_understate_its_gap_beside_timestamps(client):
    random = np.random.default_rng(1)
    rows = random.normal([0, 0, 1.7e9], size=(200, 3))
    y = rows @ [1, -1, 1] + random.normal(size=200)
    with pytest.warns(passcode.ConvergenceWarning, match=r"\(rounding\)"):
        there = passcode.Ridge(tol=1e-15).fit(da.from_array(rows, (100, 3)), y)
    with pytest.warns(passcode.ConvergenceWarning):
        here = passcode.Ridge(tol=1e-15).fit(rows, y)
    statement = state(rows, y, loss="squared_error", C=0.5, fit_intercept=True)
    found, best = (
        exact.objectives(statement, model.coef_, model.intercept_, here.dual_coef_).primal.low
        for model in (there, here)
    )
    assert (found - best) / found <= there.gap_ < 1e-3


FRAME = pd.DataFrame(X.toarray(), columns=list("uvwxyz"))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_frames_and_labels_of_any_type_stay_on_the_workers(client, monkeypatch, dtype, is_lazy):
    y = pd.Series(THREE, dtype=dtype)
    here = ours.LogisticRegression(tol=1e-2).fit(FRAME, y)
    rows, labels = dd.from_pandas(FRAME, 3), dd.from_pandas(y, 2) if is_lazy else y
    for kind in (dd.DataFrame, dd.Series, da.Array):
        monkeypatch.setattr(kind, "__array__", None)
    there = clone(here).fit(rows, labels, 1.0)
    assert there.feature_names_in_.tolist() == list("uvwxyz")
    assert there.classes_.tolist() == ["a", "b", "c"]
    assert here.score(rows, labels) == pytest.approx(here.score(FRAME, y))
    assert there.predict(rows).compute().tolist() == there.predict(FRAME).tolist()
    assert there.predict_proba(rows).compute() == pytest.approx(here.predict_proba(FRAME), abs=0.1)


def test_a_frame_with_other_columns_is_refused_at_once():
    with pytest.raises(ValueError, match="same order"):
        ours.Ridge().fit(FRAME, VALUES).predict(dd.from_pandas(FRAME.iloc[:, ::-1], 2))


@pytest.mark.parametrize("model", [ours.LogisticRegression(), svm.LinearSVR(C=0.01, tol=0.1)])
def test_a_y_that_is_one_column(client, model):
    y = dd.from_pandas(pd.DataFrame({"y": TWO}), 2)
    with pytest.warns(DataConversionWarning):
        model.fit(LAZY, y)
    assert model.score(LAZY, y) == pytest.approx(model.score(X, TWO))


@pytest.mark.parametrize("y", [VALUES, 0 * VALUES, THREE])
def test_scoring_needs_no_chunk_sizes(y):
    model, kept = (ours.RidgeClassifier if y is THREE else ours.Ridge)().fit(X, y), VALUES > 0
    rows, labels = (da.from_array(v, 40)[da.from_array(kept, 40)] for v in (X.toarray(), y))
    assert model.score(rows, labels) == pytest.approx(model.score(X[kept], y[kept]))


def test_a_lazy_prediction_keeps_the_model_that_made_it():
    model = passcode.Ridge().fit(X, VALUES)
    expected, lazy = model.predict(X), model.predict(LAZY)
    model.coef_ *= 2
    model.set_params(alpha=1e3).fit(X, VALUES)
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_float32_stays_float32(client):
    rows = LAZY.astype(np.float32)
    model = ours.Ridge().fit(rows, VALUES)
    assert (
        model.coef_.dtype
        == model.predict(rows).dtype
        == model.predict(rows).compute().dtype
        == "f4"
    )
