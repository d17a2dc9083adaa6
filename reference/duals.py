"""From a solver's α, which lies in the loss's domain, to one that a free intercept allows.

Nothing here has to be trusted: the certificate measures what is left, and allows for it.
"""

import numpy as np
from scipy import sparse

from .arrays import Vector
from .certificate import sides
from .statement import Statement

# A flow between every two classes, far below rounding, which gives any chain one steady state.
_TRICKLE = 2.0**-60


@np.errstate(over="ignore", invalid="ignore")
def balanced(statement: Statement, alpha: Vector) -> Vector:
    """A copy of α. With a free intercept, Σsα is then `alpha_total` to rounding."""
    if not statement.fit_intercept:
        return alpha.copy()
    if statement.loss.one_class:
        return _filled(alpha, statement.costs(), statement.alpha_total())
    return rebalanced(statement, alpha, flows_of(statement, alpha))


def flows_of(statement: Statement, alpha: Vector) -> Vector:
    """What each class gives to each other, or the two `sides`. Those of blocks of rows add up."""
    if not statement.loss.multiclass:
        return np.array(sides(statement, alpha))
    members = sparse.eye(statement.n_outputs, format="csr")[statement.y.astype(np.intp)]
    return members.T @ np.maximum(-alpha, 0.0)


def rebalanced(statement: Statement, alpha: Vector, flows: Vector) -> Vector:
    """For some rows of those whose `flows` these are."""
    if statement.loss.multiclass:
        return statement.clip(alpha * _steady_state(flows)[statement.y.astype(np.intp), None])
    up, down = flows
    is_heavier = statement.signs() * alpha * (1 if up > down else -1) > 0
    return np.where(is_heavier, alpha * (flows.min() / (flows.max() or 1.0)), alpha)


def _filled(alpha: Vector, C: Vector, wanted: float) -> Vector:
    """α, scaled down or moved towards C. Its zeros stay, if the other rows have room."""
    lacking = wanted - alpha.sum()
    if lacking <= 0:
        return alpha * (wanted / alpha.sum() if lacking else 1.0)
    room = np.where(alpha > 0, C - alpha, 0.0)
    if room.sum() < lacking:
        room = C - alpha
    return np.minimum(alpha + room * (lacking / max(room.sum(), lacking)), C)


def _steady_state(flows: Vector) -> Vector:
    """The t, at most 1, for which tⱼ·flows[j, k] brings each class as much as it takes away.

    Grassmann, Taksar and Heyman's elimination never subtracts, so even a tiny t is accurate.
    """
    flows, t = flows / (flows.max() or 1.0) + _TRICKLE, np.ones(len(flows))
    for k in range(len(t) - 1, 0, -1):
        flows[:k, k] /= flows[k, :k].sum()
        flows[:k, :k] += np.outer(flows[:k, k], flows[k, :k])
    for k in range(1, len(t)):
        t[k] = t[:k] @ flows[:k, k]
    return t / t.max()
