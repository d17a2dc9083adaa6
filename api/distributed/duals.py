"""Moves α between the segments and the input's order, a bounded chunk at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from passcode.distributed.layout import Layout
from passcode.distributed.questions import Duals, Part, Question
from passcode.distributed.segments import Segment
from passcode.reference.arrays import Vector

_CHUNK_VALUES = 2**22

# Row numbers, and their α.
_Run = tuple[NDArray[np.int64], Vector]


def chunk_rows(classes: tuple[int, ...]) -> int:
    return max(_CHUNK_VALUES // math.prod(classes), 1)


@dataclass(frozen=True, eq=False)
class Load(Question):
    """Sets the α of the rows from `start` on."""

    start: int
    chunk: Vector

    def answer(self, part: Part) -> tuple[Duals, None]:
        alpha, places = part.duals.alpha.copy(), part.rows - self.start
        inside = (places >= 0) & (places < len(self.chunk))
        alpha[inside] = self.chunk[places[inside]]
        return Duals.at(part.statement.clip(alpha)), None


def lazy_alpha(layout: Layout, problem: int, classes: tuple[int, ...]) -> Any:
    """α as a Dask array. It keeps α on the workers, and lets them free the rows."""
    cluster, n_rows, chunks = layout.cluster, layout.input.shape[0], []
    blocks = [
        [cluster.submit(home, _run, held.segment, held.state, problem) for held in block]
        for home, block in layout.blocks.items()
    ]
    cluster.wait([run for block in blocks for run in block])
    for start in range(0, n_rows, chunk_rows(classes)):
        shape = (min(chunk_rows(classes), n_rows - start), *classes)
        parts = [delayed(_within)(start, start + shape[0], *block) for block in blocks]
        chunks.append(da.from_delayed(delayed(_filled)(start, shape, *parts), shape, float))
    return da.concatenate(chunks)


def fetch_alpha(layout: Layout, problem: int, classes: tuple[int, ...]) -> Iterator[Vector]:
    for chunk in lazy_alpha(layout, problem, classes).to_delayed().ravel():
        yield from layout.cluster.compute([chunk])


def _run(segment: Segment, state: dict[int, Duals], problem: int) -> _Run:
    return segment.rows, state[problem].alpha


def _within(start: int, stop: int, *runs: _Run) -> list[_Run]:
    insides = ((rows >= start) & (rows < stop) for rows, _ in runs)
    return [(rows[at], alpha[at]) for (rows, alpha), at in zip(runs, insides, strict=True)]


def _filled(start: int, shape: tuple[int, ...], *parts: list[_Run]) -> Vector:
    chunk = np.empty(shape)
    for runs in parts:
        for rows, alpha in runs:
            chunk[rows - start] = alpha
    return chunk
