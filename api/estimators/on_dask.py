"""The estimators' work when X is a Dask array or data frame. Fits use the current client."""

import copy
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from passcode.distributed.chunks import (
    CURRENT_SCHEDULER,
    chunks_of,
    is_frame,
    line_up,
    read_collections,
    rows_of,
    shape_of_a_row,
    whole_rows,
)
from passcode.distributed.cluster import Cluster
from passcode.distributed.layout import Layout
from passcode.distributed.pieces import Input, Labels
from passcode.distributed.rounds import require_a_cluster_model, solve_each
from passcode.distributed.segments import Aim
from passcode.fast.settings import Settings
from passcode.fitting.batch import Batch
from passcode.fitting.parallel import Watch
from passcode.fitting.targets import class_targets
from passcode.reference.arrays import Vector, as_vector
from passcode.reference.result import Result
from passcode.reference.statement import Objective

from .base import LinearModel, Plan, answer
from .classifiers import LinearClassifier, exact_labels, in_target_order
from .parameters import choice


def fit(model: LinearModel, X: Any, y: Any, sample_weight: Any, settings: Settings) -> None:
    """Keeps nothing of the cluster or of the rows, so the model outlives them."""
    _require_possible(model)
    classifies = is_classifier(model)
    y = exact_labels(y) if classifies else y
    columns = _columns(model, y)
    labels = Labels(classifies, has_columns=bool(columns))
    sample = _sample_row(whole_rows(X))
    validate_data(copy.copy(model), sample)
    read = partial(read_collections, X=X, y=y, sample_weight=sample_weight, labels=labels)
    with closing(Layout(Cluster(), read)) as layout:
        known = layout.input
        plan = _class_plan(model, known) if classifies else _column_plan(model, known, columns)
        dtype = known.dtype if model._keeps_float32() else np.float64
        watch = model._watch(plan.describe)
        answers = answer(_ClusterBatch(layout, plan), plan.objective, settings, watch, dtype=dtype)
    validate_data(model, sample)
    model._keep(plan, answers)


class _ClusterBatch(Batch):
    """Its targets have a row for each class, or one that stands for all rows."""

    def __init__(self, layout: Layout, plan: Plan) -> None:
        self._layout, self._plan = layout, plan
        self.targets, self.shape = plan.targets, layout.input.shape
        self._find_limits(plan.objective, plan.width)

    def solve(
        self,
        objective: Objective,
        settings: Settings,
        watch: Watch | None,
        keep: Callable[[int, Result], object],
    ) -> dict[int, Result]:
        assert watch is not None
        solved = solve_each(self._layout, list(map(self._aim, self._solvable)), settings, watch)
        results = {k: result for k, (result, _) in zip(self._solvable, solved, strict=True)}
        for k, result in results.items():
            keep(k, result)
        return results

    def _aim(self, k: int) -> Aim:
        plan, target = self._plan, self._present(k)
        objective = replace(plan.objective, C=target.C or plan.objective.C)
        require_a_cluster_model(objective, "a fit on a cluster")
        if plan.classes is not None:
            return Aim.of(objective, self.shape[1], by_class=target)
        return Aim.of(objective, self.shape[1], k if plan.has_columns else None)


def _require_possible(model: LinearModel) -> None:
    methods = ("auto",) if model._family == "Ridge" else ("auto", "cocoa+")
    for name, choices, reason in (
        ("method", methods, "a cluster has its own methods"),
        ("n_jobs", (None, -1), "a cluster's workers have their own threads"),
        ("warm_start", (False,), "a fit on a cluster keeps no dual_coef_"),
        ("keep_dual", (False,), "a fit on a cluster keeps no dual_coef_"),
        ("deterministic", (None, False), "a cluster cannot promise the same bits"),
    ):
        if hasattr(model, name):
            choice(model, name, choices, reason)


def _columns(model: LinearModel, y: Any) -> tuple[int, ...]:
    columns = shape_of_a_row(y)
    takes_several = not is_classifier(model) and model.__sklearn_tags__().target_tags.multi_output
    if columns == (1,) and not takes_several:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        return ()
    if len(columns) > takes_several or 0 in columns:
        raise ValueError(
            f"on a cluster, {type(model).__name__} needs a y of one dimension, "
            f"not rows of shape {columns}"
        )
    return columns


def _class_plan(model: LinearClassifier, known: Input) -> Plan:
    # A few rows of each class stand in for y.
    check_classification_targets(np.repeat(known.classes, np.minimum(known.counts, 3)))
    ranks = np.arange(len(known.classes))
    if model._family == "Ridge":
        return model._plan_by_class(known.classes, ranks, known.counts, None)
    objective = model._objective(len(ranks))
    _, factors = model._weigh_classes(known.classes, known.weights)
    lenient, has_weight = replace(objective, fit_intercept=False), known.weights > 0
    targets = class_targets(lenient, ranks, in_target_order(ranks), has_weight, factors)
    return Plan(objective, targets, known.classes)


def _column_plan(model: LinearModel, known: Input, columns: tuple[int, ...]) -> Plan:
    """A model that scales its weights does so to their total, and C takes that factor."""
    plan = model._plan(np.zeros((1, *columns)), known.weights)
    (total,), targets = known.weights, []
    for target in plan.targets:
        assert target.sample_weight is not None
        C = (target.C or plan.objective.C) * (float(target.sample_weight[0]) / total)
        targets.append(target._replace(C=C))
    return plan._replace(targets=targets)


def map_rows(model: LinearModel, method: str, X: Any) -> Any:
    """The lazy answer of the method so named, in the chunks of X."""
    rows, (answer, empty) = whole_rows(X), _answerer(model, method, X)
    if is_frame(X):
        shape = (np.nan, *empty.shape[1:])
        parts = (answer(chunk) for chunk in chunks_of(X))
        return da.concatenate([da.from_delayed(part, shape, meta=empty) for part in parts])
    # map_blocks would concatenate along the features, which some Dasks cannot do to sparse chunks.
    return da.blockwise(
        _answer_only_chunk,
        "ik"[: empty.ndim],
        *(rows, "ij"),
        *(answer, None),
        new_axes=dict(zip("k", empty.shape[1:], strict=False)),
        align_arrays=False,
        meta=empty,
    )


def _answerer(model: LinearModel, method: str, X: Any) -> tuple[Any, NDArray[Any]]:
    """A lazy function from a chunk of X to the method's answer, and the answer for no rows."""
    check_is_fitted(model)
    # One row shows the answer's type and width, and raises now if X's columns are wrong.
    empty = getattr(model, method)(_sample_row(X))[:0]
    answer = partial(_answer, getattr(_snapshot(model), method), rows_of(X), empty)
    return delayed(answer, traverse=False), empty


def _sample_row(X: Any) -> Any:
    row = np.zeros((1, X.shape[1]), np.float32 if _is_float32(X) else float)
    if not is_frame(X):
        return row
    import pandas  # Dask's data frames need it, and its arrays do not.

    return pandas.DataFrame(row, columns=X.columns)


def _is_float32(X: Any) -> bool:
    return all(dtype == np.float32 for dtype in (X.dtypes if is_frame(X) else [X.dtype]))


def _snapshot(model: LinearModel) -> LinearModel:
    """What predicts as the model does now, from rows whose names have been checked."""
    light = copy.copy(model)
    light._forget("dual_coef_")
    light._forget("feature_names_in_")
    return copy.deepcopy(light)


def _answer(method: Any, as_rows: Any, empty: NDArray[Any], chunk: Any) -> Any:
    return method(as_rows(chunk)) if chunk.shape[0] else empty


def _answer_only_chunk(chunks: list[Any], answer: Any) -> Any:
    return answer(*chunks)


def accuracy(model: LinearModel, X: Any, y: Any, sample_weight: Any) -> float:
    totals, hits = np.transpose(_by_chunk(_hits, model, X, exact_labels(y), sample_weight))
    return float(hits.sum() / totals.sum())


def r2(model: LinearModel, X: Any, y: Any, sample_weight: Any) -> float:
    parts = _by_chunk(_squares, model, X, y, sample_weight)
    totals, means, spreads, misses = (np.array(part) for part in zip(*parts, strict=True))
    spread = spreads.sum(axis=0) + totals @ (means - totals @ means / totals.sum()) ** 2
    # As in scikit-learn, a constant target scores 1 if it is predicted exactly, and else 0.
    missed = misses.sum(axis=0)
    return float(np.mean(1 - np.divide(missed, spread, out=np.sign(missed), where=spread > 0)))


def _by_chunk(
    measure: Callable[..., Any], model: LinearModel, X: Any, y: Any, sample_weight: Any
) -> Sequence[Any]:
    """`measure(predictions, y, weights)` for each chunk, which begins with its total weight."""
    others = {"y": y, "sample_weight": 1.0 if sample_weight is None else sample_weight}
    rows, (predict, _) = whole_rows(X), _answerer(model, "predict", X)
    _, pieces = line_up(rows, predict, others, CURRENT_SCHEDULER)
    parts = CURRENT_SCHEDULER.compute([delayed(_weighed)(measure, *piece) for piece in pieces])
    if not (parts := [part for part in parts if part is not None]):
        raise ValueError("sample_weight is zero for every row")
    return parts


def _weighed(measure: Callable[..., Any], predicted: Any, y: Any, weights: Any) -> Any:
    weights = as_vector("sample_weight", weights, len(y))
    return measure(predicted, y, weights) if weights.any() else None


def _hits(predicted: Any, y: Any, weights: Vector) -> tuple[float, float]:
    hits = accuracy_score(exact_labels(y), predicted, sample_weight=weights, normalize=False)
    return weights.sum(), hits


def _squares(predicted: Vector, y: Any, weights: Vector) -> tuple[Any, ...]:
    predicted = predicted.reshape(len(y), -1)
    y = as_vector("y", np.reshape(y, (len(y), -1)), len(y), classes=predicted.shape[1:])
    mean = np.average(y, axis=0, weights=weights)
    return weights.sum(), mean, weights @ (y - mean) ** 2, weights @ (y - predicted) ** 2
