"""Ridge, RidgeClassifier and RidgeCV."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from passcode.estimators.base import Answers, LinearModel, Plan
from passcode.estimators.classifiers import LinearClassifier, balance, columns_of, in_target_order
from passcode.estimators.objectives import costs_of
from passcode.estimators.parameters import choice, flag
from passcode.estimators.regressors import LinearRegressor
from passcode.estimators.search import Search, Trials, as_grid, best
from passcode.fast.data import Data
from passcode.fast.settings import Settings
from passcode.fitting.least_norm import near_least_norm
from passcode.fitting.leave_one_out import left_out_residuals
from passcode.fitting.multiclass import Lazy, Target
from passcode.reference.arrays import Vector

_TOL, _MAX_ITER = 1e-10, 15_000


class _Squares(LinearModel):
    _family = "Ridge"
    _terms = LinearModel._terms._replace(lower_C="raise alpha")

    def _keeps_float32(self) -> bool:
        return True

    def _max_iter(self) -> Any:
        return _MAX_ITER if self.max_iter is None else self.max_iter

    def _with_costs(self, targets: Sequence[Target]) -> Sequence[Target]:
        Cs, count = costs_of(self.alpha), len(targets)
        if len(Cs) not in (1, count):
            raise ValueError(f"y has {count} targets, but alpha has {len(Cs)} values")
        return Lazy(count, lambda k: targets[k]._replace(C=Cs[k % len(Cs)]))

    def _solve(self, data: Data, plan: Plan, settings: Settings) -> Answers:
        def started(k: int) -> Target:
            target = plan.targets[k]
            if math.inf == target.C and not plan.objective.positive:
                return near_least_norm(data.X, plan.objective, target)
            return target

        targets = Lazy(len(plan.targets), started)
        return super()._solve(data, plan._replace(targets=targets), settings)

    def _keep(self, plan: Plan, answers: Answers) -> None:
        super()._keep(plan, answers)
        self.n_iter_, self.solver_ = np.full(len(answers.results), self.n_iter_), self.solver


class Ridge(MultiOutputMixin, _Squares, LinearRegressor):  # type: ignore[misc]
    """Minimises ‖y − Xw − b‖² + alpha·‖w‖², as scikit-learn's, whose `gap_` is at most `tol`.

    y may have several columns, and `alpha` a value for each. The default `tol` stands in for a
    direct solve. Every `solver` gives the same model, and X is never overwritten.
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = _TOL,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        warm_start: bool = False,
        keep_dual: bool = False,
    ) -> None:
        self._store(locals())

    def _plan(self, y: Any, weights: Vector | None) -> Plan:
        plan = super()._plan(y, weights)
        return plan._replace(targets=self._with_costs(plan.targets))


class RidgeClassifier(_Squares, LinearClassifier):
    """Ridge on labels of +1 and −1, as scikit-learn's, whose `gap_` is at most `tol`.

    A class's weight applies to its rows in every problem, and "balanced" ignores sample weights.
    """

    _has_sparse_marks = False

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = _TOL,
        class_weight: Any = None,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        verbose: int = 0,
        n_jobs: int | None = None,
        warm_start: bool = False,
        keep_dual: bool = False,
    ) -> None:
        self._store(locals())

    def _plan(self, y: Any, weights: Vector | None) -> Plan:
        if y.ndim == 1:
            classes, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
            return self._plan_by_class(classes, numbers, counts, weights)
        self._has_sparse_marks = sparse.issparse(y)
        choice(self, "class_weight", (None, "balanced"), "y has several labels to a row")
        classes, marked, factors = np.arange(y.shape[1]), columns_of(y), np.ones(y.shape[0])
        for column in map(marked, classes if self.class_weight else []):
            factors *= balance(np.bincount(column, minlength=2))[column.astype(np.intp)]
        targets = self._targets(classes, marked, factors, weights)
        return Plan(self._objective(), targets, classes, has_columns=True)

    def _plan_by_class(
        self, classes: Any, numbers: Any, counts: Any, weights: Vector | None
    ) -> Plan:
        self._has_sparse_marks = False
        factors = in_target_order(self._weigh_classes(classes, counts)[1])[numbers]
        wanted = np.arange(len(classes) == 2, len(classes))
        return Plan(
            self._objective(), self._targets(wanted, numbers.__eq__, factors, weights), classes
        )

    def _targets(
        self, wanted: Any, marked: Callable[[int], Any], factors: Vector, weights: Vector | None
    ) -> Sequence[Target]:
        if self.class_weight:
            weights = factors if weights is None else factors * weights
        return self._with_costs(
            Lazy(len(wanted), lambda k: Target(np.where(marked(wanted[k]), 1.0, -1), weights))
        )

    def _keep(self, plan: Plan, answers: Answers) -> None:
        super()._keep(plan, answers)
        self._drop_target_axis()

    def _as_given(self, marks: Any) -> Any:
        return sparse.csr_matrix(marks) if self._has_sparse_marks else marks


class RidgeCV(MultiOutputMixin, Search, LinearRegressor):  # type: ignore[misc]
    """Chooses Ridge's alpha, as scikit-learn's does. By default it leaves one row out at a time.

    That takes one decomposition of XᵀX or of XXᵀ, whichever is smaller, so `gcv_mode` changes
    nothing. The folds of a given `cv`, and the refit, are solved to Ridge's default `tol`.
    """

    _family, _terms = Ridge._family, Ridge._terms._replace(max_epochs="Ridge's max_iter")
    _plain = Ridge
    _default_scoring = "r2"

    def __init__(
        self,
        alphas: Any = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
        verbose: int = 0,
        n_jobs: int | None = None,
        keep_dual: bool = False,
    ) -> None:
        self._store(locals())

    def _keeps_float32(self) -> bool:
        return True

    def _settings(self) -> Settings:
        return self._candidate()._settings()

    def _tol(self) -> float:
        return _TOL

    def _split(self, *arguments: Any) -> Any:
        return [] if self.cv is None else super()._split(*arguments)

    def _search(self, trials: Trials) -> None:
        choice(self, "gcv_mode", (None, "auto", "svd", "eigen"))
        for name in ("store_cv_results", "alpha_per_target"):
            if flag(self, name) and self.cv is not None:
                raise ValueError(f"cv!=None and {name}=True are incompatible")
        bounds = "neither" if self.cv is None else "left"
        alphas = as_grid("alphas", self.alphas, min_val=0.0, include_boundaries=bounds)
        self._forget("cv_results_")
        scores = (self._leave_one_out if self.cv is None else self._fold)(trials, alphas)
        chosen = best(scores, axis=0)
        self._refit(trials, alpha=alphas[chosen])
        del self.n_iter_
        self.alpha_ = alphas[chosen] if np.ndim(chosen) else float(alphas[chosen])
        self.best_score_ = np.take_along_axis(scores, chosen[None], axis=0)[0]

    def _fold(self, trials: Trials, alphas: Vector) -> Vector:
        """The mean score of each alpha."""
        order, scores = np.argsort(-alphas, kind="stable"), np.zeros(len(alphas))
        model, scorer = self._candidate(), self._scorer()
        for a, step in zip(order, self._follow(trials, "alpha", alphas[order]), strict=True):
            for (_, rows), coef, intercept in zip(trials.splits, *step[:2], strict=True):
                model.coef_, model.intercept_ = coef[0] if len(coef) == 1 else coef, intercept
                held_out = trials.data.X[rows], trials.y[rows]
                scores[a] += scorer(model, *held_out, **trials.scoring_params(rows))
        return scores / len(trials.splits)

    def _leave_one_out(self, trials: Trials, alphas: Vector) -> Vector:
        """The score of each alpha, for each target if they have their own."""
        X, y, weights = trials.data.X, trials.y, trials.weights
        Y, scores, kept = y.reshape(len(y), -1), [], []
        apart = self.alpha_per_target and Y.shape[1] > 1
        for misses in left_out_residuals(X, Y, weights, flag(self, "fit_intercept"), alphas):
            if self.scoring is None:
                found = misses**2 * (1.0 if weights is None else weights[:, None])
                scores.append(-found.mean(axis=0 if apart else None))
            else:
                found = Y - misses
                pairs = zip(found.T, Y.T, strict=True) if apart else [(found.reshape(y.shape), y)]
                each = [self._scorer()(_Echo(), *pair, **trials.score_params) for pair in pairs]
                scores.append(each if apart else each[0])
            if self.store_cv_results:
                kept.append(found.reshape(y.shape).astype(X.dtype))
        if kept:
            self.cv_results_ = np.stack(kept, axis=-1)
        return np.array(scores)


class _Echo(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Lets a scorer see predictions that no one model made."""

    def predict(self, predictions: Vector) -> Vector:
        return predictions
