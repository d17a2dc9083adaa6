"""Deals the rows out at random, for the dual method.

Blocks that differ, as those of a file sorted by label do, would need many times the rounds.
Dask's own shuffles take data frames, or an index of every row on the client.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from passcode.distributed.cluster import Cluster, Future
from passcode.distributed.segments import Segment, join
from passcode.reference.arrays import Vector
from passcode.rows import margins

# Segments differ if a mean of theirs is this many standard errors from that of all rows.
_MOST_ERRORS = 5


def are_alike(cluster: Cluster, segments: Sequence[Future]) -> bool:
    moments = cluster.fetch([cluster.submit(None, _moments, segment) for segment in segments])
    counts, sums, squares = np.transpose(moments, (1, 0, 2))
    with np.errstate(over="ignore", invalid="ignore"):
        mean, mean_square = (part.sum(axis=0) / counts.sum(axis=0) for part in (sums, squares))
        variance = mean_square * (1 + 1e-9) - mean * mean
        return bool(((sums / counts - mean) ** 2 <= _MOST_ERRORS**2 * variance / counts).all())


def deal(
    cluster: Cluster, segments: list[Future], marks: Sequence[int], homes: Sequence[str], seed: int
) -> list[tuple[Future, int, int, int, str]]:
    """New segments, with their rows, bytes, marks and homes. Old ones are freed as they move.

    A wave takes segments from all over the input, and gives each worker one.
    """
    count, dealt = len(homes), list[Any]()
    n_waves = math.ceil(len(segments) / count)
    for wave in range(n_waves):
        hands = []
        for index in range(wave, len(segments), n_waves):
            (holder,) = cluster.holders([segments[index]])
            parts = cluster.submit(holder, _hands, segments[index], count, (seed, index))
            hands.append(cluster.unpack(holder, parts, count))
            segments[index] = None
        new = [cluster.submit(home, join, *own) for home, *own in zip(homes, *hands, strict=True)]
        del hands, parts
        sizes = cluster.fetch([cluster.submit(None, _size, segment) for segment in new])
        mark = [sum(marks[wave::n_waves])] * count
        dealt += zip(new, *zip(*sizes, strict=True), mark, homes, strict=True)
    return [each for each in dealt if each[1]]


def _hands(segment: Segment, count: int, seed: Sequence[int]) -> list[Segment]:
    random = np.random.default_rng(seed)
    owners = (random.permutation(len(segment.rows)) + random.integers(count)) % count
    return [segment.take(np.flatnonzero(owners == k)) for k in range(count)]


def _size(segment: Segment) -> tuple[int, int]:
    return len(segment.rows), segment.__sizeof__()


@np.errstate(over="ignore", invalid="ignore")
def _moments(segment: Segment) -> list[Vector]:
    """Of y, and of a random projection of the rows: the sums of their powers 0, 1 and 2."""
    direction = np.random.default_rng(0).normal(size=segment.X.shape[1])
    traits = np.column_stack([segment.y, margins(segment.X, direction)])
    return [(traits**power).sum(axis=0) for power in range(3)]
