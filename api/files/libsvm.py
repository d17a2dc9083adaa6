"""Reads LIBSVM data files."""

import math
import os
import warnings
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from passcode.fast.text import parse_rows
from passcode.files.causes import TOP_INDEX, explain_row
from passcode.files.multilabel import Header, split_header, with_marks
from passcode.files.pipeline import map_in_order
from passcode.files.source import (
    Place,
    Remote,
    Source,
    blocks,
    blocks_between,
    is_plain,
    line_start,
    opened,
)
from passcode.reference.arrays import Matrix, Vector, as_count, as_flag

# The smallest size that each type rounds to infinity.
_VALUE_LIMITS = {"float64": math.inf, "float32": 2.0**128 - 2.0**103}
# In a file with no more rows than this, a first label may well equal their number by chance.
_LARGEST_COINCIDENCE = 10


def load_libsvm(
    path: Source,
    *,
    n_features: int | None = None,
    zero_based: bool | Literal["auto"] = "auto",
    dtype: DTypeLike = np.float64,
    multilabel: bool = False,
) -> tuple[Matrix, Any]:
    """Reads a LIBSVM file as (X, y): a CSR matrix with sorted rows, and float64 labels.

    `path` is a path, "-" for standard input, or a binary file; gzip, bz2 and xz are unpacked.
    `n_features` is the width of X, by default the least that holds the file. `dtype` is float64
    or float32.

    `zero_based` says whether the first column is index 0 or index 1. "auto" means 1 unless index
    0 occurs, and then warns: a test file that happens to lack index 0 would be read one column
    off, so give both files `zero_based=True`.

    With `multilabel`, a row has any number of labels, such as "0,3", and y is a CSR matrix of 0
    and 1 whose column k is label k. If the file starts with the extreme-classification header,
    "rows features labels", that gives the shapes, and "auto" means zero-based.

    Anything ambiguous or wrong raises ValueError, with the file, the line and the cause.
    """
    base, n_features = reading_options(zero_based, n_features)
    rows = read_rows(path, dtype=dtype, multilabel=as_flag("multilabel", multilabel))
    if rows.header:
        base = True if base is None else base
        if rows.top_index + base > rows.header.features:
            remedy = (
                ""
                if rows.has_index_0 or not base
                else ": if it is one-based, pass zero_based=False"
            )
            cause = f"index {rows.top_index} is beyond the header's {rows.header.features} features"
            raise rows.place.error(rows.top_line, cause + remedy)
        n_features = rows.header.features if n_features is None else n_features
    if base is None and rows.has_index_0:
        warn_of_index_0(rows.place.describe(rows.zero_line))
    X = rows.matrix(rows.has_index_0 if base is None else base, n_features)
    if multilabel:
        return with_marks(X, rows.y, rows.label_offsets, rows.header, rows.place)
    return X, rows.y


def reading_options(zero_based: Any, n_features: Any) -> tuple[bool | None, int | None]:
    """`load_libsvm`'s two, checked, with None for what the file is to decide."""
    if not isinstance(zero_based, bool | np.bool_) and zero_based != "auto":
        raise ValueError(f'zero_based must be True, False or "auto", not {zero_based!r}')
    if n_features is not None:
        n_features = as_count("n_features", n_features, most=TOP_INDEX + 1)
    return None if zero_based == "auto" else bool(zero_based), n_features


def warn_of_index_0(line: str) -> None:
    warnings.warn(
        f"{line} has index 0, so the file is read as zero-based. Pass zero_based=True for it, "
        "for every file that goes with it and to save_model: a file that lacks index 0 would "
        "otherwise be shifted by a column",
        stacklevel=3,
    )


@dataclass
class Rows:
    """Parsed lines, before it is settled which index is the first column and how many there are."""

    place: Place
    y: Vector
    label_offsets: NDArray[np.int64]  # Where each row's labels begin in y, if it has a list.
    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[Any]
    zero_line: int  # The first line with index 0, or 0.
    top_index: int  # -1 if there are no entries.
    top_line: int
    first_index: int = 0  # What has been subtracted from `indices`.
    header: Header | None = None

    def __sizeof__(self) -> int:
        """Dask weighs this when it decides what to spill."""
        return sum(array.nbytes for array in (self.y, self.offsets, self.indices, self.values))

    @property
    def has_index_0(self) -> bool:
        return self.zero_line > 0

    @property
    def lone_label(self) -> float | None:
        """The first row's label, if that row has nothing else."""
        return float(self.y[0]) if len(self.y) and self.offsets[1] == 0 else None

    def matrix(self, zero_based: bool, n_features: int | None = None) -> Matrix:
        """X, which shares this object's arrays: only the latest call's result stays valid."""
        first_index = 0 if zero_based else 1
        if self.has_index_0 and not zero_based:
            raise self.place.error(
                self.zero_line,
                "index 0 in a file that is read as one-based: if it is zero-based, pass "
                "zero_based=True for it and for every file that goes with it",
            )
        needed = max(self.top_index + 1 - first_index, 0)
        if n_features is not None and n_features < needed:
            cause = f"index {self.top_index} needs {needed} features, but n_features={n_features}"
            raise self.place.error(self.top_line, cause)
        if first_index != self.first_index:
            self.indices -= first_index - self.first_index
            self.first_index = first_index
        shape = (len(self.offsets) - 1, needed if n_features is None else n_features)
        # SciPy's matrix class, unlike its array class, narrows indices to 32 bits where they fit.
        X = sparse.csr_matrix((self.values, self.indices, self.offsets), shape)
        X.has_canonical_format = True
        return X


def read_rows(
    source: Source,
    *,
    dtype: DTypeLike = np.float64,
    classes: bool = False,
    multilabel: bool = False,
    n_threads: int | None = None,
) -> Rows:
    """A whole file. With `classes`, labels must be 32-bit whole numbers."""
    on_disk = isinstance(source, str | os.PathLike) and is_plain(source)
    size = os.path.getsize(source) if on_disk else 0  # type: ignore[arg-type]
    place = Place.of(source)
    with closing(blocks(source)) as whole:
        header, text = split_header(whole, place) if multilabel else (None, whole)
        label_limit = header.labels if header else TOP_INDEX * multilabel
        rows = _collect(text, size, place, dtype, classes, n_threads, label_limit)
    if len(rows.offsets) == 1:
        raise ValueError(f"{place.name} is empty: it has no rows")
    if not multilabel:
        object_to_header(place, rows.lone_label, len(rows.y) - 1)
    return replace(rows, header=header)


def read_range(
    path: str | os.PathLike[str] | Remote,
    start: int,
    stop: int,
    *,
    dtype: DTypeLike = np.float64,
    classes: bool = False,
    n_threads: int | None = None,
) -> Rows:
    """The lines that begin at bytes `start` to `stop` − 1, so that ranges share a file out.

    There may be none. Errors count lines from the top of the file. For one matrix from several
    ranges, pass `matrix` the same arguments for all, from their `has_index_0` and `top_index`.
    """
    name = Place.of(path).name
    with opened(path) as file:
        if not is_plain(path):
            raise ValueError(f"{name} cannot be read in parts: it must be an unpacked UTF-8 file")
        start, stop = line_start(file, start), line_start(file, stop)
        place = Place(name, start, path if isinstance(path, Remote) else None)
        text = blocks_between(file, place, stop)
        return _collect(text, stop - start, place, dtype, classes, n_threads)


def object_to_header(place: Place, lone_label: float | None, count: int) -> None:
    """Some tools put the `count` of later rows first, which would become a class of its own."""
    if lone_label != count or count <= 2:
        return
    doubt = (
        f"{place.name} starts with a lone {count}, the number of rows after it: if that is a "
        f"header, remove it, and if it is a row, write it as '{count} 1:0'"
    )
    if count > _LARGEST_COINCIDENCE:
        raise ValueError(doubt)
    warnings.warn(f"{doubt}. It is read as a row", stacklevel=4)


def _collect(
    text: Iterable[bytes],
    size: int,
    place: Place,
    dtype: DTypeLike,
    classes: bool,
    n_threads: int | None,
    label_limit: int = 0,
) -> Rows:
    """`size` is that of the text, or 0 if unknown. It only helps to allocate once."""
    dtype = np.dtype(dtype)
    if dtype.name not in _VALUE_LIMITS:
        raise ValueError(f"dtype must be float64 or float32, not {dtype}")
    parse = partial(
        parse_rows, value_limit=_VALUE_LIMITS[dtype.name], classes=classes, label_limit=label_limit
    )
    y, label_offsets, offsets = _Growing(np.float64), _Growing(np.int64), _Growing(np.int64)
    indices, values = _Growing(np.int32), _Growing(dtype.name)
    for starts in (label_offsets, offsets):
        starts.extend(np.zeros(1), 1)
    lines = bytes_read = zero_line = top_line = 0
    top_index = -1
    for block, stop in map_in_order(parse, text, n_threads):
        if stop.fault:
            is_first = not (place.start or label_limit or y.size or len(block.row_ends))
            cause = explain_row(
                stop, block.repeated_index, is_first=is_first, label_limit=label_limit
            )
            raise place.error(lines + stop.lines + 1, cause)
        if block.zero_line and not zero_line:
            zero_line = lines + block.zero_line
        if block.top_index > top_index:
            top_index, top_line = block.top_index, lines + block.top_line
        lines += stop.lines
        bytes_read += stop.offset
        growth = 1.1 * size / bytes_read if size >= bytes_read else 2
        if label_limit:
            label_offsets.extend(block.label_ends + y.size, growth)
        y.extend(block.labels, growth)
        offsets.extend(block.row_ends + values.size, growth)
        indices.extend(block.indices, growth)
        values.extend(block.values, growth)
    labels = y.finish(), label_offsets.finish()
    entries = offsets.finish(), indices.finish(), values.finish()
    return Rows(place, *labels, *entries, zero_line, top_index, top_line)


class _Growing:
    """An array that is appended to. Its spare room is never touched, so it takes no memory."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._array = np.empty(0, dtype)
        self.size = 0

    def extend(self, items: NDArray[Any], growth: float) -> None:
        end = self.size + len(items)
        if end > len(self._array):
            larger = np.empty(int(end * growth), self._array.dtype)
            larger[: self.size] = self._array[: self.size]
            self._array = larger
        self._array[self.size : end] = items
        self.size = end

    def finish(self) -> NDArray[Any]:
        self._array.resize(self.size, refcheck=False)
        return self._array
