"""The trainers in the race, each with a ladder of settings from loosest to tightest."""

import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from typing import Any
from unittest import mock

import numpy as np
from scipy import optimize

import passcode
from passcode.reference.arrays import Vector

from .cases import Case

OUR_TOLERANCES = (0.3, 0.1, 0.03, 0.01, 0.005, 0.002, 0.001)
TOLERANCES = tuple(float(f"{m}e{k}") for k in range(1, -7, -1) for m in (7, 5, 3, 2, 1.4, 1))
L1_TOLERANCES = tuple(float(f"{m}e{k}") for k in range(-1, -12, -1) for m in (7, 5, 3, 2, 1.4, 1))
EPOCHS = tuple(sorted({round(1.2**k) for k in range(40)}))

Timed = tuple[float, Vector]


@dataclass(frozen=True)
class Contestant:
    """`fit(case, setting)` gives the seconds that training took, and w with the intercept last.

    `scout(case, objective)` finds the first rung that gets down to an objective, for less than
    climbing to it would cost.
    """

    name: str
    fit: Callable[[Case, Any], Timed]
    ladder: Sequence[Any]
    scout: Callable[[Case, float], int] | None = None


def _joined(w: Any, intercept: Any) -> Vector:
    """From one weight vector or a row of them for each class."""
    rows = np.atleast_2d(w)
    joined = np.vstack([rows.T, np.broadcast_to(np.ravel(intercept), len(rows))]).astype(float)
    return joined if len(rows) > 1 else joined[:, 0]


def _fit_estimator(estimator: Any, case: Case) -> Timed:
    with contextlib.redirect_stdout(io.StringIO()):
        began = perf_counter()
        estimator.fit(case.X, case.y)
        seconds = perf_counter() - began
    fitted = getattr(estimator, "estimators_", [estimator])
    has_intercept = case.fit_intercept or case.bias
    intercept = np.hstack([each.intercept_ for each in fitted]) if has_intercept else 0
    rows = np.vstack([each.coef_ for each in fitted])
    # Cyanure has a column for each class.
    return seconds, _joined(rows if rows.shape[1] == case.X.shape[1] else rows.T, intercept)


def _passcode(case: Case, tol: float, **settings: Any) -> Timed:
    settings = {"n_threads": case.n_threads, **settings}
    if case.one_against_rest:
        n_jobs = settings.pop("n_threads")
        model = passcode.LinearSVC(loss=case.loss, C=case.C, tol=tol, n_jobs=n_jobs, **settings)
        return _fit_estimator(model, case)
    began = perf_counter()
    result = passcode.solve(case.X, case.y, tol=tol, **case.keywords, **settings)
    return perf_counter() - began, _joined(result.w.T, result.intercept)


def ours(name: str, ladder: Sequence[float] = OUR_TOLERANCES, **settings: Any) -> Contestant:
    return Contestant(name, partial(_passcode, **settings), ladder)


def _liblinear(flags: str, case: Case, tolerance: float) -> Timed:
    from liblinear.liblinear import parameter
    from liblinear.liblinearutil import train

    data, settings = case.for_liblinear, parameter(f"{flags} -c {case.C} -e {tolerance} -q")
    began = perf_counter()
    model = train(data, settings)
    seconds = perf_counter() - began
    w = np.zeros(case.X.shape[1] + 1)
    w[: model.nr_feature] = np.ctypeslib.as_array(model.w, (model.nr_feature,))
    w[-1] = model.w[model.nr_feature] if case.fit_intercept else 0
    return seconds, w * model.get_labels()[0]


def liblinear(case: Case) -> Contestant:
    solver = {"hinge": 3, "squared_hinge": 1, "logistic": 7}[case.loss]
    return Contestant("LIBLINEAR dual", partial(_liblinear, f"-s {solver}"), TOLERANCES)


def _estimator(name: str, make: Callable[..., Any], knob: str, ladder: Sequence[Any]) -> Contestant:
    def fit(case: Case, setting: Any) -> Timed:
        has_intercept = case.fit_intercept or case.bias is not None
        return _fit_estimator(make(fit_intercept=has_intercept, **{knob: setting}), case)

    return Contestant(name, fit, ladder)


def _liblinear_family(case: Case) -> Iterator[Contestant]:
    threads = f"-m {case.n_threads}"
    if case.n_classes > 2 or case.loss == "squared_error":
        return
    _ = case.for_liblinear  # now, so that a run in a child process finds it made
    if case.l1_ratio:
        for name, flags in (("LIBLINEAR multi-core", threads), ("LIBLINEAR", "")):
            yield Contestant(name, partial(_liblinear, f"-s 6 -B 1 -R {flags}"), L1_TOLERANCES)
        return
    if case.loss != "logistic" and not case.fit_intercept:  # its dual solver has no threads
        flags = f"-s {3 if case.loss == 'hinge' else 1} {threads}"
        yield Contestant("LIBLINEAR multi-core dual", partial(_liblinear, flags), TOLERANCES)
    if not case.fit_intercept:
        yield liblinear(case)
    if case.loss != "hinge":
        flags = (
            f"-s {0 if case.loss == 'logistic' else 2} {threads}" + " -B 1 -R" * case.fit_intercept
        )
        yield Contestant("LIBLINEAR Newton", partial(_liblinear, flags), TOLERANCES)


def _snap_ml(case: Case) -> Iterator[Contestant]:
    import snapml

    if case.fit_intercept or case.one_against_rest:  # it would penalise an intercept
        return
    make = partial(snapml.SupportVectorMachine, loss=case.loss)
    if case.loss == "logistic":
        make = partial(snapml.LogisticRegression)
    make = partial(make, regularizer=1 / case.C, n_jobs=case.n_threads, tol=1e-12)
    yield _estimator("Snap ML", make, "max_iter", EPOCHS)


def _cyanure(case: Case) -> Iterator[Contestant]:
    from cyanure.estimators import LinearSVC, LogisticRegression

    if case.loss != "hinge" and not case.l1_ratio and not case.one_against_rest:
        kind, scale = (LinearSVC, 0.5) if case.loss == "squared_hinge" else (LogisticRegression, 1)
        if case.loss == "softmax":
            kind = partial(kind, loss="multiclass-logistic")
        penalty = {"penalty": "l2", "lambda_1": scale / (case.C * len(case.y))}
        quiet = {"verbose": False, "tol": 1e-12, "duality_gap_interval": 10_000}
        make = partial(kind, n_threads=case.n_threads, **penalty, **quiet)
        yield _estimator("Cyanure", make, "max_iter", EPOCHS)


def _lasso_alpha(case: Case) -> float:
    return 1 / (2 * case.C * len(case.y))


def _skglm(case: Case) -> Iterator[Contestant]:
    import skglm

    if not case.l1_ratio:
        return
    make = partial(skglm.Lasso, _lasso_alpha(case))
    if case.loss == "logistic":
        make = partial(skglm.SparseLogisticRegression, 2 * _lasso_alpha(case))
    make(max_iter=1, max_epochs=1, tol=0).fit(case.X[:500], case.y[:500])  # compiles it
    yield _estimator("skglm", partial(make, max_iter=1000), "tol", L1_TOLERANCES)


def _celer(case: Case) -> Iterator[Contestant]:
    import celer

    if case.loss == "squared_error":  # its logistic regression has no intercept
        yield _estimator("celer", partial(celer.Lasso, _lasso_alpha(case)), "tol", L1_TOLERANCES)


class _Arrived(Exception):
    pass


def _scout_lbfgs(lbfgs: Contestant, case: Case, objective: float) -> int:
    """Reads the iterates of one run. scikit-learn minimises the objective over C times the rows."""
    minimize, seen = optimize.minimize, []

    def watch(intermediate_result: Any) -> None:
        seen.append(intermediate_result.fun * case.C * len(case.y))
        if seen[-1] <= objective:
            raise _Arrived

    def watched(*arguments: Any, **options: Any) -> Any:
        return minimize(*arguments, **options | {"callback": watch})

    with mock.patch.object(optimize, "minimize", watched), contextlib.suppress(_Arrived):
        lbfgs.fit(case, lbfgs.ladder[-1])
    return max(len(seen) - 1, 0)


def _scikit_learn(case: Case) -> Iterator[Contestant]:
    from sklearn.linear_model import Lasso, LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    logistic = partial(LogisticRegression, C=case.C, tol=1e-12)
    if case.loss == "squared_error":
        make = partial(Lasso, _lasso_alpha(case), tol=0.0)
        yield _estimator("scikit-learn", make, "max_iter", EPOCHS)
    elif case.l1_ratio:  # its copy of LIBLINEAR would penalise the intercept
        saga = partial(logistic, solver="saga", l1_ratio=case.l1_ratio)
        yield _estimator("scikit-learn", saga, "max_iter", EPOCHS)
    elif case.loss == "softmax":
        lbfgs = _estimator("scikit-learn", logistic, "max_iter", range(1, 10_000))
        yield replace(lbfgs, scout=partial(_scout_lbfgs, lbfgs))
    elif case.loss == "logistic":
        yield _estimator("scikit-learn", logistic, "max_iter", EPOCHS)
        if case.X.shape[1] <= 2000:  # it forms the Hessian
            newton = partial(logistic, solver="newton-cholesky")
            yield _estimator("scikit-learn Newton", newton, "max_iter", EPOCHS)
    elif not case.fit_intercept:
        svc = partial(LinearSVC, loss=case.loss, C=case.C, max_iter=100_000)

        def side_by_side(**options: Any) -> Any:
            return OneVsRestClassifier(svc(**options), n_jobs=case.n_threads)

        if case.one_against_rest:
            yield _estimator("scikit-learn in processes", side_by_side, "tol", TOLERANCES)
        yield _estimator("scikit-learn", svc, "tol", TOLERANCES)


# The likeliest winners come first, so that the others can be given up sooner.
_FAMILIES = {
    "liblinear": _liblinear_family,
    "snapml": _snap_ml,
    "skglm": _skglm,
    "celer": _celer,
    "cyanure": _cyanure,
    "sklearn": _scikit_learn,
}
PACKAGES = tuple(_FAMILIES)


def missing_peers() -> list[str]:
    return [package for package in _FAMILIES if not find_spec(package)]


def peers(case: Case, packages: Sequence[str] = PACKAGES) -> Iterator[Contestant]:
    for package, family in _FAMILIES.items():
        if package in packages and package not in missing_peers():
            yield from family(case)
