"""Dask's arrays, data frames and series, as lazy chunks of whole rows that line up."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import compute, is_dask_collection, persist
from dask.delayed import delayed
from numpy.typing import NDArray

from passcode.distributed.cluster import Cluster
from passcode.distributed.pieces import Labels, Pieces, checked


class Runner(NamedTuple):
    """For a list of lazy values, `start` keeps them where they are made, and `compute` fetches."""

    start: Callable[[Sequence[Any]], Sequence[Any]]
    compute: Callable[[Sequence[Any]], Sequence[Any]]


# It needs no cluster.
CURRENT_SCHEDULER = Runner(lambda lazy: persist(*lazy), lambda lazy: compute(*lazy))


def is_frame(values: Any) -> bool:
    """Or a series. Asking its type would import pandas."""
    return is_dask_collection(values) and hasattr(values, "divisions")


def shape_of_a_row(y: Any) -> tuple[int, ...]:
    shape = (y.shape if is_dask_collection(y) else np.shape(y))[1:]
    if any(map(math.isnan, shape)):
        raise ValueError("the width of y is unknown: call y.compute_chunk_sizes() first")
    return tuple(shape)


def read_collections(
    cluster: Cluster, X: Any, y: Any, sample_weight: Any, labels: Labels
) -> Pieces:
    """X is a Dask array or data frame. The others may also be in memory."""
    if y is None:
        raise TypeError("y is needed with a Dask array: only files carry their own labels")
    rows = [delayed(as_rows)(chunk) for chunk in chunks_of(whole_rows(X))]
    runner = Runner(cluster.start, cluster.compute)
    sizes, pieces = line_up(rows, {"y": y, "sample_weight": sample_weight}, runner)
    starts = zip(pieces, accumulate(sizes, initial=0), strict=False)
    found = [delayed(labels.found)(piece[1], start) for piece, start in starts]
    return checked(cluster, pieces, sizes, X.shape[1], labels, found)


def whole_rows(X: Any) -> Any:
    """X, with each chunk as wide as the whole."""
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions (rows, features), not shape {X.shape}")
    if is_frame(X):
        for name, dtype in X.dtypes.items():
            if dtype.kind not in "biuf":
                raise TypeError(f"X must hold real numbers, but column {name!r} holds {dtype}")
        return X
    if math.isnan(X.shape[1]):
        raise ValueError("the width of X is unknown: call X.compute_chunk_sizes() first")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def chunks_of(values: Any) -> list[Any]:
    """Optimised apart, X and y could each shuffle the frame that they share, and differently."""
    if isinstance(values, da.Array):
        values = values if values.ndim == 1 else whole_rows(values)
        return list(values.to_delayed(optimize_graph=False).ravel())
    return list(values.to_delayed(optimize_graph=False))


def as_rows(chunk: Any) -> Any:
    """A NumPy array or a SciPy matrix. The `sparse` package's arrays, which Dask favours, too."""
    if hasattr(chunk, "columns"):
        dtype = np.float32 if (chunk.dtypes == np.float32).all() else np.float64
        return np.ascontiguousarray(chunk.to_numpy(dtype, na_value=np.nan))
    return chunk.tocsr() if hasattr(chunk, "to_scipy_sparse") else chunk


def line_up(
    chunks: list[Any], others: dict[str, Any], runner: Runner
) -> tuple[list[int], list[Any]]:
    """The sizes of the chunks that have rows, and each with the same rows of the others."""
    lazy = {name: chunks_of(v) for name, v in others.items() if is_dask_collection(v)}
    # Together, so that whatever makes both a chunk and its labels runs once.
    made = runner.start(sum(lazy.values(), chunks))
    lengths = runner.compute([delayed(_length)(chunk) for chunk in made])
    ends = accumulate(map(len, [chunks, *lazy.values()]), initial=0)
    first, *rest = (list(zip(made[a:b], lengths[a:b], strict=True)) for a, b in pairwise(ends))
    if not (sizes := [length for _, length in first if length]):
        raise ValueError("X has no rows")
    sized = dict(zip(lazy, rest, strict=True))
    columns = [
        _recut(name, sized[name], sizes) if name in sized else cut_like(name, values, sizes)
        for name, values in others.items()
    ]
    return sizes, list(zip((chunk for chunk, length in first if length), *columns, strict=True))


def cut_like(name: str, values: Any, sizes: Sequence[int]) -> list[Any]:
    """Lazy parts of values that are in memory, or of one number that stands for all rows."""
    if values is None:
        return [None] * len(sizes)
    if isinstance(values, Real) and name == "sample_weight":
        return [delayed(np.full)(size, values) for size in sizes]
    values = np.asanyarray(values)
    _require_length(name, values.shape, sum(sizes))
    spans = pairwise(accumulate(sizes, initial=0))
    return [delayed(values[start:stop], traverse=False) for start, stop in spans]


def _recut(name: str, chunks: list[tuple[Any, int]], sizes: Sequence[int]) -> list[Any]:
    """Dask's `rechunk` would cast every chunk to one type, and could cut strings short."""
    chunks = [(chunk, length) for chunk, length in chunks if length]
    starts = list(accumulate((length for _, length in chunks), initial=0))
    _require_length(name, (starts[-1],), sum(sizes))
    parts = []
    for start, stop in pairwise(accumulate(sizes, initial=0)):
        first, end = bisect_right(starts, start) - 1, bisect_right(starts, stop - 1)
        span = start - starts[first], stop - starts[first]
        parts.append(delayed(_between)(*span, *(chunk for chunk, _ in chunks[first:end])))
    return parts


def _between(start: int, stop: int, *chunks: Any) -> NDArray[Any]:
    arrays = [np.asanyarray(chunk) for chunk in chunks]
    return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[start:stop]


def _length(chunk: Any) -> int:
    return chunk.shape[0]


def _require_length(name: str, shape: tuple[int, ...], n_rows: int) -> None:
    if shape[:1] != (n_rows,):
        raise ValueError(f"{name} must have shape ({n_rows},), one value per row of X, not {shape}")
