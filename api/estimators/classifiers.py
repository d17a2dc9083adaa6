"""From labels to problems, and from scores back to labels."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from passcode.fast.data import Data
from passcode.fast.settings import Settings
from passcode.fitting.multiclass import Lazy, Target, as_labels, choose_classes, one_vs_rest
from passcode.fitting.targets import class_targets
from passcode.reference.arrays import Vector, as_number
from passcode.rows import as_dense

from . import __getattr__ as __getattr__
from .base import Answers, LinearModel, Plan, on_dask, row_by_row
from .parameters import choice

Self = TypeVar("Self", bound="LinearClassifier")


class LinearClassifier(ClassifierMixin, LinearModel):  # type: ignore[misc]
    """y holds a label for each row or, for several labels at once, a 0/1 column for each."""

    _multilabel = False

    @row_by_row
    def decision_function(self, X: Any) -> Vector:
        """A column for each of `classes_`. Two classes share one score: above 0 is the second."""
        scores = self._class_scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @row_by_row
    def predict(self, X: Any) -> NDArray[Any]:
        scores = self._class_scores(X)
        if self._multilabel:
            return self._as_given((scores > 0).astype(int))
        classes = np.asarray(self.classes_)
        if scores.shape[1] == len(classes):
            return classes[scores.argmax(axis=1)]
        return choose_classes(scores, in_target_order(classes))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of rows that are predicted rightly."""
        if dask := on_dask(X):
            return dask.accuracy(self, X, y, sample_weight)
        return super().score(X, exact_labels(y), sample_weight)

    def sparsify(self: Self) -> Self:
        """Stores `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = sparse.csr_matrix(self.coef_)
        return self

    def densify(self: Self) -> Self:
        """Stores `coef_` as an array."""
        check_is_fitted(self)
        self.coef_ = self._dense_coef()
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _as_given(self, marks: NDArray[Any]) -> Any:
        """0/1 columns in the form that `predict` gives."""
        return marks

    def _class_scores(self, X: Any) -> Vector:
        scores = self._scores(X)
        scores, n_classes = scores.reshape(len(scores), -1), len(self.classes_)
        if scores.shape[1] != n_classes and (scores.shape[1], n_classes) != (1, 2):
            raise ValueError(
                f"coef_ has {scores.shape[1]} rows, but there are {n_classes} classes_"
            )
        return scores

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, settings: Settings, **y_form: bool
    ) -> tuple[Data, Any, Vector | None]:
        y_form = {"multi_output": True} | y_form
        data, y, weights = super()._training_data(
            X, exact_labels(y), sample_weight, settings, **y_form
        )
        if y.ndim == 2 and y.shape[1] > 1:
            return data, _as_marks(y), weights
        y = column_or_1d(as_dense(y), warn=True)
        check_classification_targets(y)
        return data, y, weights

    def _plan(self, y: Any, weights: Vector | None) -> Plan:
        if y.ndim == 2:
            return self._per_column(y, weights)
        classes, numbers = np.unique(y, return_inverse=True)
        ordered, factors = self._weigh_classes(classes, np.bincount(numbers, weights))
        objective = self._objective(len(classes))
        # A class of no weight is left to `Batch`, and not refused as it is for a free intercept.
        lenient = replace(objective, fit_intercept=False)
        places = in_target_order(np.arange(len(ordered)))
        return Plan(objective, class_targets(lenient, numbers, places, weights, factors), classes)

    def _keep(self, plan: Plan, answers: Answers) -> None:
        super()._keep(plan, answers)
        self.classes_, self._multilabel = plan.classes, plan.has_columns

    def _labels(self) -> Any:
        if self._multilabel:
            raise ValueError("a LIBLINEAR model gives one label a row: pickle a multilabel model")
        return in_target_order(np.asarray(self.classes_))

    def _weigh_classes(self, classes: NDArray[Any], totals: NDArray[Any]) -> tuple[Any, Vector]:
        """The classes and their factors on C, in the targets' order."""
        if len(classes) < 2:
            raise ValueError(f"y needs at least 2 classes, but has only one class: {classes[0]}")
        return in_target_order(classes), in_target_order(self._class_factors(classes, totals))

    def _per_column(self, Y: Any, weights: Vector | None) -> Plan:
        labels, marked = np.arange(Y.shape[1]), columns_of(Y)
        own = self._class_factors(labels, np.ones(len(labels)))

        def target(k: int) -> Target:
            column, factors = marked(k), np.array([own[k], 1.0])
            if self.class_weight == "balanced":
                factors = balance(np.bincount(~column, weights, minlength=2))
            return one_vs_rest(column, [1, 0], sample_weight=weights, class_weight=factors)[0]

        return Plan(self._objective(2), Lazy(len(labels), target), labels, has_columns=True)

    def _class_factors(self, classes: NDArray[Any], totals: NDArray[Any]) -> Vector:
        if isinstance(self.class_weight, dict):
            return _look_up(self.class_weight, classes.tolist())
        choice(self, "class_weight", (None, "balanced"), "or give a dict of class weights")
        return np.ones(len(classes)) if self.class_weight is None else balance(totals)


def exact_labels(y: Any) -> Any:
    """Labels that scikit-learn's checks will not convert."""
    return y if y is None or sparse.issparse(y) or on_dask(y) else as_labels(y)


def in_target_order(per_class: NDArray[Any]) -> NDArray[Any]:
    """Of two classes, a positive score means LIBLINEAR's first and scikit-learn's second."""
    return per_class[::-1] if len(per_class) == 2 else per_class


def balance(totals: NDArray[Any]) -> Vector:
    """Factors that give each class that has any weight the same total."""
    present = totals > 0
    return totals.sum() / present.sum() / np.where(present, totals, np.inf)


def columns_of(marks: Any) -> Callable[[int], NDArray[np.bool_]]:
    """Gives one column at a time, so that sparse marks are never made dense."""
    return lambda k: as_dense(marks[:, [k]])[:, 0] == 1


def _as_marks(Y: Any) -> Any:
    values = Y
    if not isinstance(Y, np.ndarray):
        Y = Y.tocsc(copy=True)
        Y.sum_duplicates()
        values = Y.data
    if not ((values == 0) | (values == 1)).all():
        raise ValueError("a y with several columns marks labels, and must hold only 0 and 1")
    return Y


def _look_up(class_weight: dict[Any, Any], classes: list[Any]) -> Vector:
    """As scikit-learn's helper, this lets a fold lack a weighted class, and finds "1" under 1.

    That helper, though, cannot find "1" under "1".
    """
    given = {str(key): w for key, w in class_weight.items() if isinstance(key, Integral)}
    given |= class_weight
    unweighted = [label for label in classes if label not in given]
    strays = [key for key in class_weight if key not in classes and str(key) not in classes]
    if unweighted and strays:
        raise ValueError(
            f"the classes {unweighted} are not in class_weight, whose {strays} are not in y"
        )
    return np.array([as_number(f"the weight of class {c!r}", given.get(c, 1)) for c in classes])
