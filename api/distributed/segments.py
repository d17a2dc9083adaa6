"""The rows as workers hold them, and the problems that can be posed on them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from passcode.fitting.multiclass import Target
from passcode.reference.arrays import Matrix, Vector
from passcode.reference.statement import Objective, Statement


class Aim(NamedTuple):
    """One problem over a cluster's rows."""

    statement: Statement  # over no rows
    column: int | None = None  # of a y that has several
    by_class: Target | None = None  # a label and a weight for each class, if y holds classes

    @classmethod
    def of(
        cls,
        objective: Objective,
        n_features: int,
        column: int | None = None,
        by_class: Target | None = None,
    ) -> "Aim":
        statement = objective.over_part(np.empty((0, n_features)), np.empty(0), None)
        if objective.loss.multiclass and by_class is not None:
            statement = replace(statement, n_outputs=int(by_class.y.max()) + 1)
        return cls(statement, column, by_class)


@dataclass(frozen=True, eq=False)
class Segment:
    """Checked rows, and their numbers in the input. Classes are held as their ranks."""

    X: Matrix
    y: NDArray[Any]
    sample_weight: Vector | None
    rows: NDArray[np.int64]
    mark: int = 0  # the sum of a checksum for each piece of the input that it comes from

    def __sizeof__(self) -> int:
        """Dask weighs this when it decides what to move or to spill."""
        X = self.X
        arrays = (X,) if isinstance(X, np.ndarray) else (X.data, X.indices, X.indptr)
        others = (self.y, self.sample_weight, self.rows)
        return sum(array.nbytes for array in (*arrays, *others) if array is not None)

    @property
    def weights(self) -> Vector:
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    def under(self, aim: Aim) -> Statement:
        """These rows' part of a problem."""
        y, weights = self.y, self.sample_weight
        if aim.column is not None:
            y = np.ascontiguousarray(y[:, aim.column])
        if (target := aim.by_class) is not None:
            if target.sample_weight is not None:
                weights = target.sample_weight[y] * self.weights
            y = target.y[y]
        return aim.statement.over_part(self.X, y, weights)

    def take(self, chosen: Any) -> "Segment":
        """A copy of some rows."""
        chosen = np.asarray(chosen, np.intp)
        weights = None if self.sample_weight is None else self.sample_weight[chosen]
        return Segment(self.X[chosen], self.y[chosen], weights, self.rows[chosen], self.mark)


def join(*parts: Segment) -> Segment:
    if len(parts) == 1:
        return parts[0]
    matrices = [part.X for part in parts]
    if any(map(sparse.issparse, matrices)):
        X: Matrix = sparse.vstack([sparse.csr_matrix(X) for X in matrices], format="csr")
    else:
        X = np.concatenate(matrices)
    weights = [part.sample_weight for part in parts if part.sample_weight is not None]
    return Segment(
        X,
        np.concatenate([part.y for part in parts]),
        np.concatenate(weights) if weights else None,
        np.concatenate([part.rows for part in parts]),
        sum(part.mark for part in parts),
    )
