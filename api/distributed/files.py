"""Has the workers read LIBSVM files, in pieces."""

import errno
import glob
import math
import os
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import fsspec
import numpy as np
from dask.delayed import delayed

from passcode.distributed.chunks import Runner, line_up
from passcode.distributed.cluster import Cluster
from passcode.distributed.pieces import Labels, Pieces, checked
from passcode.files.libsvm import Rows, object_to_header, read_range, read_rows
from passcode.files.source import Place, Remote, is_plain

PIECE_BYTES = 2**25

_Span = tuple[int, int] | None  # of bytes, or None for a whole file


def as_paths(X: Any) -> list[str] | None:
    """The paths, globs or URLs that X names, if it is one or a list of them."""
    names = list(X) if isinstance(X, list | tuple) else [X]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        return None
    if "-" in names:
        raise ValueError("workers cannot read standard input: name a file that they can all open")
    return [name if "://" in name else os.path.abspath(name) for name in map(os.fspath, names)]


def read_files(
    cluster: Cluster,
    paths: Sequence[str],
    sample_weight: Any,
    labels: Labels,
    zero_based: bool | None = None,
    n_features: int | None = None,
) -> Pieces:
    """As one after another. By default they are zero-based if any has index 0."""
    # On a worker, for the client may not see the files.
    (spans,) = cluster.fetch([cluster.submit(None, _spans, paths, PIECE_BYTES)])
    whole = labels.classes and labels.loss is None
    raw = [cluster.submit(None, _read, file, span, whole) for file, own in spans for span in own]
    outlines = cluster.fetch([cluster.submit(None, _Outline.of, rows) for rows in raw])
    found, rest = [], zip(raw, outlines, strict=True)
    for file, own in spans:
        filled = [(rows, o) for _, (rows, o) in zip(own, rest, strict=False) if o.n_rows]
        _require_rows(file.name, [outline for _, outline in filled])
        start = 0
        for rows, outline in filled:
            found.append(
                delayed(labels.found)(delayed(getattr)(rows, "y"), start, f"{file.name}: ")
            )
            start += outline.n_rows
    zero = next((outline for outline in outlines if outline.zero_line), None)
    zero_based = zero is not None if zero_based is None else zero_based
    if n_features is None:
        n_features = max(max(outline.top_index for outline in outlines) + zero_based, 0)

    ys = [delayed(getattr)(rows, "y") for rows in raw]
    runner = Runner(cluster.start, cluster.compute)
    sizes, others = line_up(ys, np.asarray, {"sample_weight": sample_weight}, runner)
    Xs = [
        delayed(Rows.matrix)(rows, zero_based, n_features)
        for rows, outline in zip(raw, outlines, strict=True)
        if outline.n_rows
    ]
    lined = [(X, *other) for X, other in zip(Xs, others, strict=True)]
    pieces = checked(cluster, lined, sizes, n_features, labels, found)
    where = zero and cluster.fetch([cluster.submit(None, zero.place.describe, zero.zero_line)])[0]
    return pieces._replace(input=pieces.input._replace(zero_based=zero_based, index_0_at=where))


class _Outline(NamedTuple):
    place: Place
    n_rows: int
    zero_line: int
    top_index: int
    lone_label: float | None

    @classmethod
    def of(cls, rows: Rows) -> "_Outline":
        return cls(rows.place, len(rows.y), rows.zero_line, rows.top_index, rows.lone_label)


def _require_rows(name: str, filled: list[_Outline]) -> None:
    """What `read_rows` checks of a whole file, and no one range can."""
    if not filled:
        raise ValueError(f"{name} is empty: it has no rows")
    object_to_header(Place(name), filled[0].lone_label, sum(o.n_rows for o in filled) - 1)


def _spans(patterns: Sequence[str], piece_bytes: int) -> list[tuple[Remote, list[_Span]]]:
    spans: list[tuple[Remote, list[_Span]]] = []
    for pattern in patterns:
        is_url = "://" in pattern
        system, path = fsspec.url_to_fs(pattern) if is_url else (fsspec.filesystem("file"), pattern)
        is_glob = glob.has_magic(path) and not system.exists(path)
        if not (paths := sorted(system.glob(path)) if is_glob else [path]):
            raise FileNotFoundError(errno.ENOENT, "No file matches", pattern)
        for path in paths:
            name, info = system.unstrip_protocol(path) if is_url else path, system.info(path)
            if info["type"] == "other":
                raise ValueError(f"{name} is a pipe or a device: workers need a file to read")
            file, size = Remote(name, partial(system.open, path, "rb")), info["size"] or 0
            if (count := math.ceil(size / piece_bytes)) > 1 and is_plain(file):
                spans.append((file, [*pairwise(size * k // count for k in range(count + 1))]))
            else:
                spans.append((file, [None]))
    return spans


def _read(file: Remote, span: _Span, classes: bool) -> Rows:
    if span is None:
        return read_rows(file, classes=classes, n_threads=1)
    return read_range(file, *span, classes=classes, n_threads=1)
