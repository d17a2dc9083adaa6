"""What every estimator shares: checking X, the fit routine, and scoring rows."""

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from numbers import Real
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import exceptions
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from passcode.fast.data import Data
from passcode.fast.settings import Settings
from passcode.files.model import Model
from passcode.files.solver_types import solver_for_loss
from passcode.fitting.batch import Batch
from passcode.fitting.multiclass import Lazy, Target, worst
from passcode.fitting.parallel import JobUpdate, Watch
from passcode.reference import result
from passcode.reference.arrays import Matrix, Vector, as_count, as_matrix
from passcode.reference.result import Result, Terms, falls_short, shortfall
from passcode.reference.statement import Objective, as_row_weights
from passcode.rows import as_dense, margins

from .export import to_sklearn
from .objectives import OBJECTIVES
from .parameters import count_threads, flag, seed_of

Method = TypeVar("Method", bound=Callable[..., Any])
Self = TypeVar("Self", bound="LinearModel")

_X_FORM = {
    "accept_sparse": True,
    "dtype": [np.float64, np.float32],
    "order": "C",
    "ensure_all_finite": False,
}
# In place of an infinite intercept: a probability below the last digit of 1.
_SUREST = -math.log(sys.float_info.epsilon)


class ConvergenceWarning(result.ConvergenceWarning, exceptions.ConvergenceWarning):  # type: ignore[misc]
    """Matches a filter for passcode's warning, and one for scikit-learn's."""


class Plan(NamedTuple):
    """The problems of one fit."""

    objective: Objective
    targets: Sequence[Target]
    classes: Any = None
    has_columns: bool = False  # whether y has a column for each target

    @property
    def width(self) -> int:
        """The rows of `coef_` that a target gives."""
        return len(self.classes) if self.objective.loss.multiclass else 1

    def describe(self, k: int) -> list[str]:
        if len(self.targets) == 1:
            return []
        return [f"column {k}" if self.has_columns else f"class {self.classes.tolist()[k]!r}"]


class Answers(NamedTuple):
    """Arrays with a row for each score, and the results of the targets that needed a solve."""

    coef: Vector
    intercept: Vector
    duals: Vector | None
    results: dict[int, Result]


def answer(
    batch: Batch,
    objective: Objective,
    settings: Settings,
    watch: Watch,
    *,
    duals: bool = False,
    dtype: Any = np.float64,
) -> Answers:
    (n_rows, n_features), limits = batch.shape, batch.limits
    # Column-major, so that SciPy's product with coef_.T needs no copy of it.
    coef = np.zeros((limits.size, n_features), dtype, order="F")
    intercept = limits.ravel().clip(-_SUREST, _SUREST).astype(dtype)
    alphas = np.zeros((limits.size, n_rows)) if duals else None

    def keep(k: int, result: Result) -> None:
        rows = k * limits.shape[1] + np.flatnonzero(limits[k] == 0)
        coef[rows], intercept[rows] = result.w.T, result.intercept
        if alphas is not None:
            alphas[rows] = result.alpha.T * (batch.targets[k].y if objective.loss.signed else 1)

    return Answers(coef, intercept, alphas, batch.solve(objective, settings, watch, keep))


def on_dask(X: Any) -> Any:
    """The module that handles X if that is one of Dask's, and else None. Dask is an extra."""
    is_dask = hasattr(type(X), "__dask_graph__") and hasattr(X, "ndim")
    return import_module("passcode.estimators.on_dask") if is_dask else None


def row_by_row(method: Method) -> Method:
    """Lets a method that answers for each row of X answer a Dask array with a lazy one."""

    @wraps(method)
    def answer(self: "LinearModel", X: Any) -> Any:
        dask = on_dask(X)
        return dask.map_rows(self, method.__name__, X) if dask else method(self, X)

    return cast(Method, answer)


class LinearModel(BaseEstimator):  # type: ignore[misc]
    """Scores X by `X @ coef_.T + intercept_`."""

    _family: str  # its key in OBJECTIVES
    _epochs_per_iteration = 1  # what one of `max_iter` and `n_iter_` counts
    _terms = Terms(max_epochs="max_iter")

    coef_: Any
    intercept_: Any
    dual_coef_: Vector
    n_iter_: Any

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(X, y, sample_weight)
        return self._conclude()

    def to_sklearn(self) -> Any:
        """scikit-learn's own estimator, fitted, which predicts the same without passcode."""
        check_is_fitted(self)
        return to_sklearn(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __getstate__(self) -> dict[str, Any]:
        """The dual variables tell of each training row, so they are stored only if asked for."""
        state = dict(super().__getstate__())
        if not self._keeps_duals():
            state.pop("dual_coef_", None)
        return state

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keeps `__init__`'s arguments, given as its `locals()`, unchecked until `fit`."""
        for name, value in arguments.items():
            if value is not self:
                setattr(self, name, value)

    def _forget(self, name: str) -> None:
        if hasattr(self, name):
            delattr(self, name)

    def _objective(self, n_classes: int = 0) -> Objective:
        return OBJECTIVES[self._family](self, n_classes)

    def _settings(self) -> Settings:
        as_count("verbose", int(self.verbose) if self.verbose in (False, True) else self.verbose)
        epochs = as_count("max_iter", self._max_iter()) * self._epochs_per_iteration
        return Settings(
            n_threads=count_threads(self.n_jobs),
            tol=self._tol(),
            max_epochs=min(epochs, sys.maxsize),
            seed=0 if self.random_state is None else seed_of(self.random_state),
            deterministic=True,
        )

    def _tol(self) -> float:
        return self.tol

    def _max_iter(self) -> Any:
        return self.max_iter

    def _keeps_duals(self) -> bool:
        return bool(self.keep_dual)

    def _keeps_float32(self) -> bool:
        return False

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        settings = self._settings()
        if dask := on_dask(X):
            dask.fit(self, X, y, sample_weight, settings)
        else:
            data, y, weights = self._training_data(X, y, sample_weight, settings)
            self._fit_plan(data, self._plan(y, weights), settings)

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, settings: Settings, **y_form: bool
    ) -> tuple[Data, Any, Vector | None]:
        X, y = validate_data(self, X, y, **_X_FORM, **y_form)
        if isinstance(sample_weight, Real):
            sample_weight = np.full(X.shape[0], sample_weight)
        weights = None if sample_weight is None else as_row_weights(sample_weight, X.shape[0])
        try:
            return Data(as_matrix(X), settings.n_threads), y, weights
        except ValueError:
            _as_finite_matrix(X)  # It has scikit-learn's words for NaN.
            raise

    def _plan(self, y: Any, weights: Vector | None) -> Plan:
        """From what `_training_data` gives."""
        raise NotImplementedError

    def _fit_plan(self, data: Data, plan: Plan, settings: Settings) -> None:
        flag(self, "keep_dual")
        if flag(self, "warm_start") and hasattr(self, "coef_"):
            plan = plan._replace(targets=self._resumed(data.X, plan))
        self._keep(plan, self._solve(data, plan, settings))

    def _solve(self, data: Data, plan: Plan, settings: Settings) -> Answers:
        batch = Batch(data, plan.objective, plan.targets, plan.width)
        duals = self._keeps_duals() or flag(self, "warm_start")
        dtype = data.X.dtype if self._keeps_float32() else np.float64
        watch = self._watch(plan.describe)
        return answer(batch, plan.objective, settings, watch, duals=duals, dtype=dtype)

    def _resumed(self, X: Matrix, plan: Plan) -> Sequence[Target]:
        """The targets, started from whatever of the last fit has the right shape."""
        (n, d), objective, width = X.shape, plan.objective, plan.width
        count, loss = len(plan.targets) * width, objective.loss
        coef, duals = np.atleast_2d(self._dense_coef(), getattr(self, "dual_coef_", []))
        has_coef = coef.shape == (count, d) and np.isfinite(coef).all()
        has_duals = duals.shape == (count, n) and np.isfinite(duals).all()
        if not (has_duals or (has_coef and loss.smooth)):
            return plan.targets

        def started(k: int) -> Target:
            target, rows = plan.targets[k], slice(None) if loss.multiclass else k
            statement = objective.over_part(X, target.y, target.sample_weight)
            alpha = duals[rows].T * (target.y if loss.signed else 1) if has_duals else None
            if not has_coef:
                return target._replace(alpha0=alpha)
            w = np.maximum(coef[rows].T, 0 if objective.positive else -np.inf, dtype=np.float64)
            b = np.broadcast_to(getattr(self, "intercept_", 0.0), count)[rows]
            b = b * (objective.constant is not None)
            if alpha is None:
                z = ((margins(X, w) + b).T * statement.signs()).T
                alpha = loss.response(z, statement.targets(), statement.costs())
            return target._replace(alpha0=alpha, w0=statement.join(w, b))

        return Lazy(len(plan.targets), started)

    def _keep(self, plan: Plan, answers: Answers) -> None:
        """Sets the fitted attributes. A subclass gives them scikit-learn's shapes."""
        objective, last = plan.objective, worst(list(answers.results.values()))
        self._loss, self._bias = objective.loss.name, objective.bias
        self._l1_ratio = objective.l1_ratio
        self.coef_ = answers.coef
        self.intercept_ = 0.0 if objective.constant is None else answers.intercept
        self._forget("dual_coef_")
        if answers.duals is not None:
            self.dual_coef_ = answers.duals
        self.n_iter_ = max(map(self._iterations, answers.results.values()))
        self.gap_, self._shortfall = last.gap, self._complaint(last)

    def _drop_target_axis(self) -> None:
        if len(self.coef_) == 1:
            self.coef_ = self.coef_[0]
            if hasattr(self, "dual_coef_"):
                self.dual_coef_ = self.dual_coef_[0]

    def _iterations(self, result: Result) -> int:
        return math.ceil(result.epochs / self._epochs_per_iteration)

    def _complaint(self, result: Result) -> str | None:
        return shortfall(result, self._tol(), self._terms) if falls_short(result) else None

    def _conclude(self: Self) -> Self:
        """For `fit` to call last: the warning may be raised, and it points at fit's caller."""
        self._say(f"done, with a gap of {self.gap_:.3g}")
        if self._shortfall is not None:
            warnings.warn(self._shortfall, ConvergenceWarning, stacklevel=3)
        return self

    def _watch(self, describe: Callable[[int], list[str]]) -> Watch:
        def report(update: JobUpdate) -> None:
            if self.verbose and (progress := update.progress):
                name = ", ".join(
                    [f"problem {update.job + 1} of {update.total}", *describe(update.job)]
                )
                self._say(
                    f"{name}: {progress.epochs:.1f} epochs, objective {progress.primal:.8g}, "
                    f"gap {progress.gap:.3g}"
                )

        return report

    def _say(self, text: str) -> None:
        if self.verbose:
            print(f"[{type(self).__name__}] {text}", file=sys.stderr)

    def _scores(self, X: Any) -> Vector:
        check_is_fitted(self)
        X = _as_finite_matrix(validate_data(self, X, reset=False, **_X_FORM))
        is_sparse = sparse.issparse(self.coef_)
        coef = self.coef_ if is_sparse else np.asarray(self.coef_)
        if X.shape[1] != coef.shape[-1]:
            raise ValueError(f"X has {X.shape[1]} features, but coef_ has {coef.shape[-1]}")
        if is_sparse:
            return safe_sparse_dot(X, coef.T, dense_output=True) + self.intercept_
        return margins(X, coef.T) + self.intercept_

    def _dense_coef(self) -> NDArray[Any]:
        return as_dense(self.coef_) if sparse.issparse(self.coef_) else np.asarray(self.coef_)

    def _fitted_loss(self) -> str:
        """For coefficients that were set by hand, it is what a fit would use."""
        if hasattr(self, "_loss"):
            return self._loss
        return self._objective(len(getattr(self, "classes_", ()))).loss.name

    def _as_model(self) -> Model:
        """What `save_model` writes."""
        check_is_fitted(self)
        labels, loss = self._labels(), self._fitted_loss()
        if labels is not None and loss == "squared_error":
            loss = "squared_hinge"  # It predicts alike, and LIBLINEAR has no least-squares classes.
        solver = solver_for_loss(loss, getattr(self, "_l1_ratio", 0.0)).name
        bias = getattr(self, "_bias", None)
        return Model(solver, self._dense_coef(), self.intercept_, labels, bias)

    def _labels(self) -> Any:
        """The model file's labels. Refuses a model that the format cannot hold."""
        raise NotImplementedError


def _as_finite_matrix(given: Any) -> Matrix:
    X = as_matrix(given)
    try:
        assert_all_finite(X)
    except ValueError:
        try:
            Data(X)
        except ValueError as cause:
            raise ValueError(f"Input X contains NaN or infinity: {cause}") from None
        raise
    return X
