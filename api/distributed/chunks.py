"""Dask's arrays, data frames and series, as lazy chunks of whole rows that line up."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import compute, is_dask_collection, persist
from dask.delayed import delayed
from numpy.typing import NDArray

from passcode.distributed.cluster import Cluster
from passcode.distributed.pieces import Labels, Pieces, checked

_ADVICE = (
    "so their rows cannot be paired: take both from one data frame or array, after any shuffle or "
    "persist(), and leave out .values"
)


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
    others = {"y": y, "sample_weight": sample_weight}
    sizes, pieces = line_up(
        whole_rows(X), rows_of(X), others, Runner(cluster.start, cluster.compute)
    )
    starts = zip(pieces, accumulate(sizes, initial=0), strict=False)
    found = [delayed(labels.found)(piece[1], start) for piece, start in starts]
    return checked(cluster, pieces, sizes, X.shape[1], labels, found)


def whole_rows(X: Any) -> Any:
    """X, with each chunk as wide as the whole."""
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions (rows, features), not {X.ndim}")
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


def rows_of(X: Any) -> Callable[[Any], Any]:
    """What makes a NumPy array or a SciPy matrix of each chunk of X."""
    return partial(_as_rows, columns=X.columns if is_frame(X) else None)


def _as_rows(chunk: Any, columns: Any) -> Any:
    if columns is None:  # The `sparse` package's arrays, which Dask favours, convert themselves.
        return chunk.tocsr() if hasattr(chunk, "to_scipy_sparse") else chunk
    if not chunk.columns.equals(columns):  # as when files have their columns in different orders
        if odd := set(columns) ^ set(chunk.columns):
            raise ValueError(f"only some partitions of X have the column {odd.pop()!r}")
        chunk = chunk[columns]
    dtype = np.float32 if (chunk.dtypes == np.float32).all() else np.float64
    return np.ascontiguousarray(chunk.to_numpy(dtype, na_value=np.nan))


def line_up(
    X: Any, convert: Callable[[Any], Any], others: dict[str, Any], runner: Runner
) -> tuple[list[int], list[Any]]:
    """The sizes of X's chunks that have rows, and each, converted, with those rows of the others.

    X is a Dask collection, or a list of lazy chunks.
    """
    lazy = {"X": X if isinstance(X, list) else chunks_of(X)}
    lazy |= {
        name: chunks_of(v) for name, v in others.items() if is_dask_collection(v) and np.ndim(v)
    }
    kept = lazy | {"X": [delayed(convert)(chunk) for chunk in lazy["X"]]}
    asked = [delayed(_Outline.of)(chunk) for chunks in lazy.values() for chunk in chunks]
    # Together, so that whatever makes both a chunk and its labels runs once.
    started = runner.start([*asked, *chain(*kept.values())])
    outlines, made = iter(runner.compute(started[: len(asked)])), iter(started[len(asked) :])
    found = {name: [(next(made), next(outlines)) for _ in chunks] for name, chunks in lazy.items()}
    found = {name: [(c, o) for c, o in chunks if o.length] for name, chunks in found.items()}
    own = [outline for _, outline in found["X"]]
    if not (sizes := [outline.length for outline in own]):
        raise ValueError("X has no rows")

    def like_X(name: str, values: Any) -> list[Any]:
        if name not in found:
            values = runner.compute([values])[0] if is_dask_collection(values) else values
            parts = _cut(name, values, sizes)
            _require_order(name, own, [_Outline.of(values)] if np.ndim(values) else [])
            return parts
        theirs = [outline for _, outline in found[name]]
        _require_length(name, (sum(outline.length for outline in theirs),), sum(sizes))
        if [o.length for o in theirs] != sizes and not (_has_order(X) and _has_order(values)):
            raise ValueError(f"{name} is not cut into chunks as X is, {_ADVICE}")
        _require_order(name, own, theirs)
        return _recut([(chunk, outline.length) for chunk, outline in found[name]], sizes)

    columns = [like_X(name, values) for name, values in others.items()]
    return sizes, list(zip((chunk for chunk, _ in found["X"]), *columns, strict=True))


class _Outline(NamedTuple):
    length: int
    labels: int | None = None  # if it has an index: the sum of its hashes,
    order: int = 0  # and of each times its place

    @classmethod
    def of(cls, chunk: Any) -> "_Outline":
        if not hasattr(chunk, "iloc"):
            return cls(np.shape(chunk)[0])
        from pandas.util import hash_pandas_object

        hashes = hash_pandas_object(chunk.index).to_numpy()
        return cls(
            len(chunk), int(hashes.sum()), int(hashes @ np.arange(len(chunk), dtype=np.uint64))
        )


def _require_order(name: str, ours: list[_Outline], theirs: list[_Outline]) -> None:
    def summed(outlines: list[_Outline]) -> tuple[int, int]:
        starts = accumulate((outline.length for outline in outlines), initial=0)
        order = sum(
            o.order + start * (o.labels or 0) for o, start in zip(outlines, starts, strict=False)
        )
        return sum(o.labels or 0 for o in outlines) % 2**64, order % 2**64

    if theirs and all(outline.labels is not None for outline in ours + theirs):
        (labels, order), (same_labels, other_order) = summed(ours), summed(theirs)
        if labels == same_labels and order != other_order:
            raise ValueError(f"{name} has the index of X in another order, {_ADVICE}")


def _has_order(values: Any) -> bool:
    """Whether its rows have places that do not depend on how Dask computes them."""
    if is_frame(values):
        return bool(values.known_divisions)
    return isinstance(values, list) or not math.isnan(values.shape[0])


def _cut(name: str, values: Any, sizes: Sequence[int]) -> list[Any]:
    """Lazy parts of values that are in memory, or of one weight that stands for all rows."""
    if values is None:
        return [None] * len(sizes)
    values = np.asanyarray(values)
    if not values.ndim and name == "sample_weight":
        return [delayed(np.full)(size, values) for size in sizes]
    _require_length(name, values.shape, sum(sizes))
    spans = pairwise(accumulate(sizes, initial=0))
    return [delayed(values[start:stop], traverse=False) for start, stop in spans]


def _recut(chunks: list[tuple[Any, int]], sizes: Sequence[int]) -> list[Any]:
    """Dask's `rechunk` would cast every chunk to one type, and could cut strings short."""
    starts = list(accumulate((length for _, length in chunks), initial=0))
    parts = []
    for start, stop in pairwise(accumulate(sizes, initial=0)):
        first, end = bisect_right(starts, start) - 1, bisect_right(starts, stop - 1)
        span = start - starts[first], stop - starts[first]
        parts.append(delayed(_between)(*span, *(chunk for chunk, _ in chunks[first:end])))
    return parts


def _between(start: int, stop: int, *chunks: Any) -> NDArray[Any]:
    arrays = [np.asanyarray(chunk) for chunk in chunks]
    return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[start:stop]


def _require_length(name: str, shape: tuple[int, ...], n_rows: int) -> None:
    if shape[:1] != (n_rows,):
        raise ValueError(f"{name} must have shape ({n_rows},), one value per row of X, not {shape}")
