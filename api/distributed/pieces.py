"""Has the workers check the input, piece by piece. The client sees only a few numbers."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from passcode.distributed.cluster import Cluster, Future
from passcode.distributed.segments import Segment
from passcode.fast.data import Data
from passcode.fitting.multiclass import as_labels
from passcode.reference.arrays import Vector, as_matrix, as_vector, require_all
from passcode.reference.losses import Loss


class Input(NamedTuple):
    """What the client knows of the rows. Without classes, all of them count as one."""

    shape: tuple[int, int]
    dtype: Any
    n_values: int
    classes: NDArray[Any]  # ascending
    counts: Vector  # for each class: its rows,
    weights: Vector  # their total weight,
    first_rows: Vector  # and the first of them
    zero_based: bool = False
    index_0_at: str | None = None  # the first file and line that has index 0


class Pieces(NamedTuple):
    input: Input
    segments: list[tuple[Future, int, int, int]]  # each with its rows, bytes and mark


@dataclass(frozen=True)
class Labels:
    """What y must hold: classes of any type, or numbers that suit `loss`."""

    classes: bool = False
    loss: Loss | None = None
    has_columns: bool = False  # If not, y may still be one column.

    def check(self, y: Any) -> NDArray[Any]:
        if self.classes and self.loss is None:
            y = as_labels(y).ravel()
            if y.dtype.kind == "f":
                require_all("y", y, y % 1 == 0, "must hold classes, not continuous values")
            return y
        y = as_vector("y", y, len(y), classes=np.shape(y)[1:])
        y = y if self.has_columns else y.ravel()
        if self.loss and self.loss.signed:
            require_all("y", y, np.abs(y) == 1, f"must be +1 or -1 for {self.loss.name} loss")
        if self.loss and self.loss.multiclass:
            rule = f"must number the classes 0 to K - 1 for {self.loss.name} loss"
            require_all("y", y, (y >= 0) & (y % 1 == 0), rule)
        return y

    def found(self, y: Any, start: int, prefix: str = "") -> NDArray[Any]:
        """Checks a piece of y, and gives its classes."""
        with _counting_from(start, prefix):
            y = self.check(y)
        return np.unique(y) if self.classes else np.zeros(1)


def checked(
    cluster: Cluster,
    pieces: Sequence[tuple[Any, Any, Any]],
    sizes: Sequence[int],
    n_features: int,
    labels: Labels,
    found: Sequence[Any],
) -> Pieces:
    """From a lazy X, y and sample_weight for each piece, and what `Labels.found` will give."""
    classes = np.unique(np.concatenate(cluster.compute(found)))
    starts, ranks = accumulate(sizes, initial=0), delayed(classes)
    lazy = [
        delayed(_segment)(*piece, start, n_features, labels, ranks)
        for piece, start in zip(pieces, starts, strict=False)
    ]
    futures = cluster.start(lazy + [delayed(_outline)(s, labels, len(classes)) for s in lazy])
    outlines = cluster.fetch(futures[len(lazy) :])
    n_bytes, marks, dtypes, n_values, counts, weights, firsts = zip(*outlines, strict=True)
    if not np.any(weights):
        raise ValueError("sample_weight is zero for every row")
    tallies = np.sum(counts, axis=0), np.sum(weights, axis=0), np.min(firsts, axis=0)
    whole = Input(
        (sum(sizes), n_features), np.result_type(*set(dtypes)), sum(n_values), classes, *tallies
    )
    return Pieces(whole, list(zip(futures, sizes, n_bytes, marks, strict=False)))


def _segment(
    X: Any, y: Any, weights: Any, start: int, n_features: int, labels: Labels, classes: Any
) -> Segment:
    with _counting_from(start):
        X, y = as_matrix(X), labels.check(y)
        if X.shape[1] != n_features:
            raise ValueError(f"X has {n_features} columns, but its row 0 has {X.shape[1]}")
        if weights is not None:
            weights = as_vector("sample_weight", weights, len(y))
            require_all("sample_weight", weights, weights >= 0, "must not be negative")
        Data(X, n_threads=1)  # which checks it
    y = np.searchsorted(classes, y) if labels.classes else y
    values = X if isinstance(X, np.ndarray) else X.data
    mark = sum(
        zlib.crc32(np.ascontiguousarray(a).data) for a in (values, y, weights) if a is not None
    )
    return Segment(X, y, weights, np.arange(start, start + len(y)), mark)


def _outline(segment: Segment, labels: Labels, n_classes: int) -> tuple[Any, ...]:
    ranks = segment.y if labels.classes else np.zeros(len(segment.y), np.intp)
    present, places = np.unique(ranks, return_index=True)
    firsts = np.full(n_classes, np.inf)
    firsts[present] = segment.rows[places]
    tallies = (np.bincount(ranks, weights, n_classes) for weights in (None, segment.weights))
    return segment.__sizeof__(), segment.mark, segment.X.dtype, segment.X.size, *tallies, firsts


@contextmanager
def _counting_from(start: int, prefix: str = "") -> Iterator[None]:
    """Makes errors name the input's rows, not a piece's."""
    try:
        yield
    except ValueError as error:
        message = re.sub(r"\brow (\d+)", lambda at: f"row {start + int(at[1])}", str(error))
        error.args = (prefix + message,)
        if (row := getattr(error, "row", None)) is not None:
            error.row = start + row  # type: ignore[attr-defined]
        raise
