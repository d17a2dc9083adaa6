"""Chooses C by cross-validation."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passcode.fast.data import Data, as_data
from passcode.fast.settings import Settings
from passcode.fast.threads import at_most
from passcode.fitting.folds import Folds, deal, task_of
from passcode.fitting.multiclass import (
    Target,
    worst,
)
from passcode.fitting.parallel import Watch, time_left
from passcode.fitting.path import as_Cs, least_useful_C
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.result import Result, warn_unless_converged
from passcode.reference.statement import Objective, as_row_weights, state
from passcode.rows import combine_squared_rows, squared_norms

# A search ends early once this many values of C in a row have each moved the held-out scores by
# less than this share of their size.
_SETTLED_VALUES, _SETTLED_MOVE = 5, 0.01
# With an L1 term, a search goes down to about a ten-thousandth of the largest useful penalty.
_L1_DOUBLINGS = 14
# Both go on until C is 1, or most columns curve the loss this many times as much as the penalty.
_LOOSE = 1024


@dataclass(frozen=True, eq=False)
class Trial:
    """One value of C, cross-validated. Each row is predicted by the model that did not see it.

    `error` is the share of wrong labels, or the mean squared error. `worst` is the solve that was
    farthest from converging, without its arrays.
    """

    C: float
    error: float
    predictions: NDArray[Any] = field(repr=False)
    worst: Result = field(repr=False)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`errors[k]` is the share of wrong labels, or the mean squared error, at `Cs[k]`.

    `best_C` has the least error, and is the smallest such. `predictions` are those for `best_C`,
    each by the model that did not see the row. `gap` is the largest of all the solves.
    """

    Cs: Vector
    errors: Vector
    best_C: float
    predictions: NDArray[Any] = field(repr=False)
    gap: float


def cross_validate(
    X: Any,
    y: Any,
    Cs: Iterable[float] | None = None,
    *,
    folds: Any = 5,
    loss: str = "hinge",
    epsilon: float = 0.0,
    sample_weight: Any = None,
    bias: float | None = None,
    fit_intercept: bool = False,
    l1_ratio: float = 0.0,
    positive: bool = False,
    nu: float = 0.5,
    method: str = "auto",
    n_threads: int | None = None,
    tol: float = 1e-4,
    max_epochs: int = 1000,
    seed: int = 0,
    deterministic: bool = False,
) -> CrossValidation:
    """Estimates the error on unseen rows for each of `Cs`, from the smallest up.

    Args:
        y: For a classification loss, any labels, which may not be fractions if there are more
            than two. A scalar loss then takes each against the rest. Of two, `positive` weights
            speak for the larger. For one_class, +1 for the rows that belong and −1 for the others,
            or None if all belong. Columns are as in `solve`, and the error is their mean.
        Cs: By default the powers of two from where the model is too simple up to 1024, or until
            it stops changing. With an L1 term they begin where every weight is zero, and double
            at most 14 times. One class has only 1, since C does not change what it predicts.
        folds: How many to deal the rows into, by `seed` and with each class spread evenly; or a
            value for each row that names its fold.
        sample_weight: Weighs each row both in training and in the error.

    The rest are `solve`'s. With `fit_intercept`, a fold that holds out all of a class never
    predicts it.

    Warns:
        ConvergenceWarning: Once, about the worst solve, if `solve` would warn of any.
    """
    settings = Settings(method, n_threads, tol, max_epochs, seed=seed, deterministic=deterministic)
    X = as_data(X, n_threads)
    with at_most(n_threads):
        objective = Objective.of(loss, 1.0, epsilon, bias, fit_intercept, l1_ratio, positive, nu)
        values = None if Cs is None else sorted(set(as_Cs(Cs, objective)))
        trials = try_Cs(
            X,
            y,
            objective,
            values,
            settings,
            folds=folds,
            settle=Cs is None,
            sample_weight=sample_weight,
        )
        best = next(trials)
        errors, farthest = {best.C: best.error}, best.worst
        for trial in trials:
            errors[trial.C] = trial.error
            best = trial if trial.error < best.error else best
            farthest = worst([farthest, trial.worst])
    warn_unless_converged(farthest, tol)
    tried, found = np.array(list(errors)), np.array(list(errors.values()))
    return CrossValidation(tried, found, best.C, best.predictions, farthest.gap)


def try_Cs(
    X: Any,
    y: Any,
    objective: Objective,
    Cs: Sequence[float] | None,
    settings: Settings,
    *,
    folds: Any = 5,
    most: float = 1024.0,
    settle: bool = False,
    classes: Any = None,
    class_weight: Any = None,
    sample_weight: Any = None,
    watch: Watch | None = None,
) -> Iterator[Trial]:
    """A trial for each of `Cs` as it is ready, each warm-started from the last. It does not warn.

    Each takes the place of the objective's own C. None is `cross_validate`'s default, with `most`
    for its 1024. X may be `Data`. `classes` (sorted by default) and `class_weight` are as for
    `one_vs_rest`. `settle` ends early once the models stop changing. `watch` counts the solves for
    one C at a time.
    """
    began, data = time.monotonic(), as_data(X, settings.n_threads)
    X, n = data.X, data.X.shape[0]
    weights = np.ones(n) if sample_weight is None else as_row_weights(sample_weight, n)
    task, classifies = (
        task_of(objective, X, y, weights, classes, class_weight),
        objective.loss.classifies,
    )
    strata = task.y if classifies and task.y.ndim == 1 else np.zeros(n)
    models = Folds(objective, data, task, deal(folds, strata, weights > 0, settings.seed))
    loose = _loose_C(X, weights) if settle or Cs is None else 0.0
    if Cs is None:
        Cs = _default_Cs(objective, data, task.targets, weights, most, loose)
    last, settled = np.zeros((n, task.width)), 0
    for C in Cs:
        products, intercepts, farthest = models.fit(C, time_left(settings, began), watch)
        predictions = task.predict(products + intercepts)
        misses = predictions != task.y if classifies else (predictions - task.y) ** 2
        error = np.average(misses.reshape(n, -1).mean(axis=1), weights=weights)
        yield Trial(C, float(error), predictions, farthest)
        # A free intercept is large from the start, and would hide how the weights move.
        scores = products if objective.fit_intercept else products + intercepts
        moved = np.linalg.norm(scores - last) > _SETTLED_MOVE * np.linalg.norm(scores)
        last, settled = scores, 0 if moved else settled + 1
        if settle and settled >= _SETTLED_VALUES and loose <= C:
            return


def _default_Cs(
    objective: Objective,
    data: Data,
    targets: Sequence[Target],
    weights: Vector,
    most: float,
    loose: float,
) -> list[float]:
    if objective.loss.one_class:
        return [1.0]
    if not objective.l1_ratio:
        return doubling_Cs(data, weights, objective.bias, most)
    least = min(least_useful_C(objective.over(data.X, t.y, t.sample_weight)) for t in targets)
    first = math.floor(np.clip(math.log2(least), -1000, 1000)) if 0 < least < math.inf else 0
    last = max(first + _L1_DOUBLINGS, math.ceil(math.log2(loose)))
    return [2.0**power for power in range(first, last + 1)]


def _loose_C(X: Matrix, weights: Vector) -> float:
    """Below it the penalty may still hold most columns, however settled the largest look."""
    with np.errstate(over="ignore"):
        squares = combine_squared_rows(X, weights)
    typical = float(np.median(squares[squares > 0])) if squares.any() else math.inf
    return min(max(_LOOSE / typical, 2.0**-1000), 1.0)


def doubling_Cs(
    X: Any, sample_weight: Any = None, bias: float | None = None, most: float = 1024.0
) -> list[float]:
    """Powers of two up to `most`, from a C at which no margin can reach 1 (LIBLINEAR's rule)."""
    X = as_data(X).X
    statement = state(X, np.ones(X.shape[0]), sample_weight=sample_weight, bias=bias)
    costs = statement.costs()
    longest = squared_norms(statement.X)[costs > 0].max() + (bias or 0) ** 2
    top = int(np.floor(np.log2(most)))
    first = np.floor(-np.log2(costs.sum()) - np.log2(longest)) if longest else top
    return [2.0**power for power in range(int(np.clip(first, -1000, top)), top + 1)]
