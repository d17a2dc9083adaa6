"""Estimators that predict numbers."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from passcode.fast.data import Data
from passcode.fast.settings import Settings
from passcode.fitting.multiclass import Lazy, Target
from passcode.reference.arrays import Vector, as_vector
from passcode.rows import as_dense

from . import __getattr__ as __getattr__
from .base import Answers, LinearModel, Plan, on_dask, row_by_row


class LinearRegressor(RegressorMixin, LinearModel):  # type: ignore[misc]
    @row_by_row
    def predict(self, X: Any) -> Vector:
        return self._scores(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the weighted share of y's variance that is predicted. Targets are averaged."""
        if dask := on_dask(X):
            return dask.r2(self, X, y, sample_weight)
        return super().score(X, y, sample_weight)

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, settings: Settings, **y_form: bool
    ) -> tuple[Data, Any, Vector | None]:
        several = self.__sklearn_tags__().target_tags.multi_output
        data, y, weights = super()._training_data(
            X, y, sample_weight, settings, y_numeric=True, multi_output=several
        )
        y = as_dense(y)
        return data, as_vector("y", y, len(y), classes=y.shape[1:]), weights

    def _plan(self, y: Any, weights: Vector | None) -> Plan:
        columns = y.reshape(len(y), -1).T
        targets = Lazy(len(columns), lambda k: Target(np.ascontiguousarray(columns[k]), weights))
        return Plan(self._objective(), targets, has_columns=y.ndim == 2)

    def _keep(self, plan: Plan, answers: Answers) -> None:
        super()._keep(plan, answers)
        self._drop_target_axis()
        if plan.objective.fit_intercept and not plan.has_columns:
            self.intercept_ = self.intercept_[0]

    def _labels(self) -> None:
        if len(np.atleast_2d(self._dense_coef())) > 1:
            raise ValueError("a LIBLINEAR model has one target: pickle a model that has several")
