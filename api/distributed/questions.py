"""What a round is made of: the client asks, each segment answers, and the answers add up."""

import operator
from collections.abc import Generator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from passcode.distributed.segments import Aim, Segment
from passcode.reference.arrays import Vector
from passcode.reference.statement import Statement

T = TypeVar("T")


class Duals(NamedTuple):
    """What a worker keeps between rounds, for each row of a segment."""

    alpha: Vector  # the certified one
    trial: Vector  # a bolder α, and
    anchor: Vector  # an earlier one, for the methods that have them

    @classmethod
    def at(cls, alpha: Vector) -> "Duals":
        return cls(alpha, alpha, alpha)


class Part(NamedTuple):
    """A segment's part of one problem."""

    statement: Statement
    rows: NDArray[np.int64]
    duals: Duals
    is_new: bool  # It had no duals, or has lost them, and so they are zero.
    n_threads: int


class Question:
    """Dask may run a task twice, so an answer changes nothing that it is given."""

    def answer(self, part: Part) -> tuple[Duals, Any]:
        """The segment's next duals, and its terms of the sums."""
        raise NotImplementedError

    def follow(self, part: Part, so_far: Any) -> tuple[Duals, Any]:
        """The same, after the segments of this worker that gave `so_far`."""
        duals, terms = self.answer(part)
        return duals, add(so_far, terms)

    def close(self, so_far: Any) -> Any:
        """A worker's terms, after its last segment."""
        return so_far


# It yields a question for each round, and is sent the sums.
Dialogue: TypeAlias = Generator[Question, Any, T]


@dataclass(frozen=True, eq=False)
class Round:
    """A question for each of several problems, by number."""

    asked: dict[int, tuple[Aim, Question]]

    def __sizeof__(self) -> int:
        fields = (value for _, question in self.asked.values() for value in vars(question).values())
        return sum(getattr(value, "nbytes", 0) for value in fields)

    @np.errstate(all="ignore")  # The client looks for what is not finite.
    def follow(
        self,
        segment: Segment,
        state: dict[int, Duals] | None,
        so_far: dict[int, Any] | None,
        is_last: bool,
        n_threads: int,
    ) -> tuple[dict[int, Duals], dict[int, Any]]:
        state, terms = dict(state or {}), {}
        for k, (aim, question) in self.asked.items():
            statement, is_new = segment.under(aim), k not in state
            duals = Duals.at(np.zeros(statement.alpha_shape)) if is_new else state[k]
            part = Part(statement, segment.rows, duals, is_new, n_threads)
            state[k], terms[k] = question.follow(part, so_far and so_far[k])
            terms[k] = question.close(terms[k]) if is_last else terms[k]
        return state, terms


def add(*terms: Any) -> Any:
    """Tuples and dicts add up item by item, lists join, and None is nothing."""
    given = [term for term in terms if term is not None]
    if not given:
        return None
    if isinstance(first := given[0], dict):
        return {key: add(*(term[key] for term in given)) for key in first}
    if isinstance(first, tuple):
        return getattr(first, "_make", tuple)(add(*items) for items in zip(*given, strict=True))
    with np.errstate(all="ignore"):
        return reduce(operator.add, given)
