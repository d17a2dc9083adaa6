"""A problem as its user stated it: arguments checked, X borrowed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import Matrix, Vector, as_choice, as_matrix, as_number, as_vector, require_all
from .losses import LOSSES, Loss


@dataclass(frozen=True)
class Statement:
    """Minimise ½‖w‖² + Σ C·sample_weightᵢ·loss(wᵀxᵢ, yᵢ), with `bias` appended to each row."""

    X: Matrix
    y: Vector
    loss: Loss
    C: float
    sample_weight: Vector | None
    bias: float | None

    @property
    def n_weights(self) -> int:
        """Features, and one more for the bias if there is one."""
        return self.X.shape[1] + (self.bias is not None)

    def costs(self) -> Vector:
        if self.sample_weight is None:
            return np.full(len(self.y), self.C)
        return self.C * self.sample_weight

    def clip(self, alpha: Vector) -> Vector:
        """The nearest feasible dual variables."""
        return np.clip(alpha, *self.loss.domain(self.costs()))

    def feasible(self, name: str, alpha: Any) -> Vector:
        """A checked copy of someone's dual variables. Only rounding past a bound is forgiven."""
        given = as_vector(name, alpha, len(self.y))
        clipped = self.clip(given)
        close = np.abs(clipped - given) <= 1e-12 * np.maximum(np.abs(clipped), self.C)
        require_all(name, given, close, f"must lie in the dual domain of {self.loss.name} loss")
        return clipped

    def split(self, weights: Vector) -> tuple[Vector, float]:
        """(w, intercept) from weights that end with the bias feature's."""
        if self.bias is None:
            return weights, 0.0
        return weights[:-1], float(weights[-1] * self.bias)

    def join(self, w: Any, intercept: float) -> Vector:
        """The inverse of `split`, for someone's answer."""
        weights = as_vector("w", w, self.X.shape[1], per="feature")
        if not np.isfinite(intercept):
            raise ValueError(f"intercept must be finite, not {intercept}")
        if intercept and not self.bias:
            raise ValueError(f"intercept={intercept} needs the bias feature's value: pass bias")
        if self.bias is None:
            return weights
        return np.append(weights, intercept / self.bias if intercept else 0.0)


def state(
    X: Any,
    y: Any,
    *,
    loss: str = "hinge",
    C: float = 1.0,
    epsilon: float = 0.0,
    sample_weight: Any = None,
    bias: float | None = None,
) -> Statement:
    """Checks everything but the entries of X, in O(rows)."""
    chosen = find_loss(loss, epsilon)
    C = as_number("C", C, positive=True)
    X = as_matrix(X)
    y = as_vector("y", y, X.shape[0])
    if chosen.classifies:
        require_all("y", y, (y == 1) | (y == -1), f"must be +1 or -1 for {loss} loss")
    if sample_weight is not None:
        sample_weight = as_vector("sample_weight", sample_weight, X.shape[0])
        require_all("sample_weight", sample_weight, sample_weight >= 0, "must not be negative")
        if not sample_weight.any():
            raise ValueError("sample_weight is zero for every row")
        finite = sample_weight <= np.finfo(np.float64).max / max(C, 1.0)
        require_all("sample_weight", sample_weight, finite, f"times C={C} must not overflow")
    if bias is not None:
        bias = as_number("bias", bias)
    return Statement(X, y, chosen, C, sample_weight, bias)


def find_loss(name: str, epsilon: float = 0.0) -> Loss:
    loss = LOSSES[as_choice("loss", name, LOSSES)]
    if as_number("epsilon", epsilon) == 0:
        return loss
    if not loss.has_tube:
        raise ValueError(f"epsilon={epsilon} has no meaning for {name} loss, which has no tube")
    return replace(loss, epsilon=float(epsilon))
