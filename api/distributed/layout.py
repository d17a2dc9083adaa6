"""Keeps the rows spread evenly over whichever workers there are, and puts questions to them.

A worker's rows are its *block*. They lie in segments of a bounded size, each a key of its own, so
that Dask can spill one without the others.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from passcode.distributed import dealing
from passcode.distributed.cluster import Cluster, Future, Worker, WorkerLost
from passcode.distributed.pieces import Pieces
from passcode.distributed.questions import Round, add
from passcode.distributed.segments import Segment, join

T = TypeVar("T")

# A segment has about this many bytes, or more for each feature, but a small share of a worker's.
SEGMENT_BYTES, _BYTES_PER_FEATURE, _MEMORY_SHARE = 2**26, 64, 1 / 16
# Segments are cut finer if a worker would have more than this times its share.
_MOST_LOAD, _PARTS_PER_WORKER = 1.25, 4
_MOST_LOSSES = 4
# Between two looks for new workers. Moving rows must not crowd out the rounds.
_LEAST_ROUNDS, _LEAST_SECONDS = 4, 1.0


class _WorkersChanged(Exception):
    pass


class _InputChanged(WorkerLost):
    """Some rows were read again and came out otherwise, as after a shuffle with no seed."""


@dataclass
class Held:
    """A segment on a worker, with its duals for each problem."""

    segment: Future
    n_rows: int
    n_bytes: float
    mark: int
    home: str | None = None
    state: Future = None


class Layout:
    """`read` has the workers read the input. It is called again if Dask cannot recover the rows."""

    def __init__(self, cluster: Cluster, read: Callable[[Cluster], Pieces]) -> None:
        self.cluster, self._read = cluster, read
        self.held: list[Held] = []
        self._workers: dict[str, Worker] = {}
        self._rounds, self._is_mixed = 0, False
        self._next_look = 0, 0.0  # for new workers: the round and the time
        self.persevere(lambda: None)

    @property
    def blocks(self) -> dict[str, list[Held]]:
        blocks = {home: [h for h in self.held if h.home == home] for home in self._workers}
        return {home: block for home, block in blocks.items() if block}

    @property
    def n_threads(self) -> int:
        return sum(self._workers[home].threads for home in self.blocks)

    @property
    def least_memory(self) -> float:
        return min(worker.memory for worker in self._workers.values())

    def close(self) -> None:
        """Frees the rows now. An error's traceback could keep them on the workers for long."""
        for held in self.held:
            held.segment.release()
        self.held = []

    def forget_duals(self) -> None:
        for held in self.held:
            held.state = None

    def ask(self, questions: Round) -> dict[int, Any]:
        """The sums for each problem. The duals change only if all of them arrive."""
        cluster, blocks = self.cluster, self.blocks
        message, states, totals = cluster.send(questions), [], []
        random = np.random.default_rng(self._rounds)
        for home, block in blocks.items():
            so_far, threads = None, self._workers[home].threads
            # In a fixed order, a sweep's first segment would always take the brunt of its start,
            # and a worker that spills would never find the next one in memory.
            for place, index in enumerate(random.permutation(len(block)), 1):
                held, is_last = block[index], place == len(block)
                given = message, held.segment, held.state, so_far, is_last, threads
                state, so_far = cluster.unpack(
                    home, cluster.submit(home, _follow, held.mark, *given), 2
                )
                states.append((held, state))
            totals.append(so_far)
        answers = cluster.total(add, totals, list(blocks))
        cluster.wait([state for _, state in states])
        for held, state in states:
            held.state = state
        self._rounds += 1
        return answers

    def look_for_workers(self) -> None:
        """Starts the attempt of `persevere` anew if some have joined or left."""
        rounds, seconds = self._next_look
        if self._rounds >= rounds and time.monotonic() >= seconds:
            self._next_look = rounds, time.monotonic() + _LEAST_SECONDS
            if self.cluster.workers().keys() != self._workers.keys():
                raise _WorkersChanged

    def persevere(self, attempt: Callable[[], T], progress: Callable[[], int] = int) -> T:
        """Attempts again after each lost worker, until several in a row leave `progress` stuck."""
        losses, reached, is_sound = 0, progress(), bool(self.held)
        while True:
            try:
                if not is_sound:
                    self._mend()
                return attempt()
            except _WorkersChanged:
                pass
            except WorkerLost as loss:
                if isinstance(loss, _InputChanged):
                    self.close()
                losses, reached = losses + 1 if progress() == reached else 1, progress()
                if losses > _MOST_LOSSES:
                    raise
            is_sound = False

    def mix(self, seed: int) -> None:
        """Makes each block a fair sample of the rows. Segments that are dealt lose their duals."""
        if self._is_mixed:
            return
        homes, segments = list(self.blocks), [held.segment for held in self.held]
        if len(segments) <= len(homes) or not dealing.are_alike(self.cluster, segments):
            marks, self.held = [held.mark for held in self.held], []
            dealt = dealing.deal(self.cluster, segments, marks, homes, seed)
            self.held = [Held(*each) for each in dealt]
        self._is_mixed = True

    def _mend(self) -> None:
        """If this fails, no segments are left, and so the next try reads the input again."""
        held, self.held = self.held, []
        if not held:
            pieces = self._read(self.cluster)
            self.input, self._is_mixed = pieces.input, False
            held = [Held(*piece) for piece in pieces.segments]
            del pieces
        self.cluster.wait([each.segment for each in held])
        began, self._workers = time.monotonic(), self.cluster.workers()
        if not self._workers:
            raise WorkerLost("every worker has gone")
        self._locate(held)
        held = self._spread(held)
        self.cluster.wait([each.segment for each in held])
        pause = max(_LEAST_SECONDS, _LEAST_ROUNDS * (time.monotonic() - began))
        self.held, self._next_look = held, (self._rounds + _LEAST_ROUNDS, began + pause)

    def _locate(self, held: list[Held]) -> None:
        for each, home in zip(held, self.cluster.holders([h.segment for h in held]), strict=True):
            each.home = home
        stateful = [each for each in held if each.state is not None]
        for each, at in zip(
            stateful, self.cluster.holders([h.state for h in stateful]), strict=True
        ):
            each.state = each.state if at else None

    def _spread(self, held: list[Held]) -> list[Held]:
        """Cuts large segments, moves few, and joins small ones. Only the first and last lose α."""
        homes, share = list(self._workers), sum(h.n_bytes for h in held) / len(self._workers)
        size: float = max(SEGMENT_BYTES, _BYTES_PER_FEATURE * self.input.shape[1])
        size = min(size, _MEMORY_SHARE * self.least_memory)
        held = self._cut(held, size)
        if max(sum(h.n_bytes for h in own) for own in _shares(held, homes)) > _MOST_LOAD * share:
            held = self._cut(held, share / _PARTS_PER_WORKER)
        shares = zip(homes, _shares(held, homes), strict=True)
        return [self._joined(run, home) for home, own in shares for run in _runs(own, size)]

    def _cut(self, held: list[Held], size: float) -> list[Held]:
        def parts(whole: Held) -> Iterator[Held]:
            count = min(round(whole.n_bytes / size), whole.n_rows)
            if count <= 1:
                yield whole
                return
            for ends in pairwise(whole.n_rows * k // count for k in range(count + 1)):
                part = self.cluster.submit(whole.home, Segment.take, whole.segment, range(*ends))
                yield Held(part, ends[1] - ends[0], whole.n_bytes / count, whole.mark, whole.home)

        return [part for whole in held for part in parts(whole)]

    def _joined(self, run: list[Held], home: str) -> Held:
        if len(run) == 1 and run[0].home == home:
            return run[0]
        segment = self.cluster.submit(home, join, *(held.segment for held in run))
        if len(run) == 1:
            return replace(run[0], segment=segment, home=home)
        totals = sum(h.n_rows for h in run), sum(h.n_bytes for h in run), sum(h.mark for h in run)
        return Held(segment, *totals, home)


def _follow(mark: int, questions: Round, segment: Segment, *rest: Any) -> Any:
    if segment.mark != mark:
        raise _InputChanged("the input differs each time that it is read: persist it")
    return questions.follow(segment, *rest)


def _shares(held: list[Held], homes: list[str]) -> list[list[Held]]:
    """Each worker's segments: those it has, up to its share, then those that others can spare."""
    shares: dict[str | None, list[Held]] = {home: [] for home in homes}
    loads, spare = dict.fromkeys(shares, 0.0), []
    share = sum(each.n_bytes for each in held) / len(homes)
    for each in held:
        if loads.get(each.home, math.inf) + each.n_bytes / 2 <= share:
            shares[each.home].append(each)
            loads[each.home] += each.n_bytes
        else:
            spare.append(each)
    for each in spare:
        lightest = min(loads, key=loads.__getitem__)
        shares[lightest].append(each)
        loads[lightest] += each.n_bytes
    return list(shares.values())


def _runs(held: list[Held], size: float) -> list[list[Held]]:
    """Neighbours that together have no more than `size` bytes."""
    runs: list[list[Held]] = []
    room = 0.0
    for each in held:
        if each.n_bytes > room:
            runs.append([])
            room = size
        runs[-1].append(each)
        room -= each.n_bytes
    return runs
