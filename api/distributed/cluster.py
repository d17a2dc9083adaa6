"""What the solver asks of Dask: tasks near their rows, sums in trees, and word of trouble."""

import copy
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

import distributed

# Dask's classes are only partly typed.
Future: TypeAlias = Any

_BRANCHES = 4
_POLL_SECONDS = 1.0
# How long work may wait with no worker at all, with workers that are full, and with idle ones.
_ABSENT_SECONDS, _FULL_SECONDS, _IDLE_SECONDS = 600.0, 30.0, 3.0
_MORE_MEMORY = "use more workers, larger ones or smaller chunks, and let Dask spill to disk"


class WorkerLost(ConnectionError):
    """A worker died with something that Dask will not compute again."""


class Worker(NamedTuple):
    threads: int
    memory: float  # its limit in bytes
    is_full: bool  # Dask has paused it for want of memory


def start_local(n_workers: int, threads_per_worker: int = 1, **options: Any) -> Any:
    """A quiet LocalCluster, on loopback and with no dashboard."""
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=threads_per_worker,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        # Dask serves health checks over HTTP even so, by default on a port that may be taken.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        **options,
    )


def connect(address: Any) -> Any:
    """A client of a LocalCluster, or of the scheduler at an address."""
    return distributed.Client(address, set_as_default=False)


class Cluster:
    """A client, by default the current one."""

    def __init__(self, client: Any = None) -> None:
        if client is None:
            try:
                client = distributed.default_client()
            except ValueError:
                raise ValueError(
                    "there is no Dask client: start one with distributed.Client()"
                ) from None
        if not isinstance(client, distributed.Client):
            raise TypeError(f"client must be a distributed.Client, not {client!r}")
        if client.asynchronous:
            raise ValueError("client must be a blocking one, not asynchronous=True")
        self.client: Any = client
        self._preferred: set[str] = set()

    def workers(self) -> dict[str, Worker]:
        """By address. There may be none, until an adaptive cluster sees some work."""
        if self.client.status != "running":
            raise ConnectionError("the Dask client is closed, or has lost its scheduler")
        known = self.client.scheduler_info(n_workers=-1)["workers"]
        return {
            address: Worker(
                info["nthreads"], info["memory_limit"] or float("inf"), info["status"] == "paused"
            )
            for address, info in sorted(known.items())
            if info["status"] in ("running", "paused")
        }

    def submit(self, worker: str | None, function: Callable[..., Any], *arguments: Any) -> Future:
        """Runs on `worker` while that lives, so that no task waits for a dead one."""
        with _noticing_loss():
            return self.client.submit(function, *arguments, **self._near(worker))

    def unpack(self, worker: str | None, items: Future, count: int) -> list[Future]:
        """A future for each item of a list. In one request, for thousands swamp the scheduler."""
        with _noticing_loss():
            return self.client.map(getitem, [items] * count, range(count), **self._near(worker))

    def start(self, lazy: Sequence[Any]) -> list[Future]:
        """In one graph, so that what several of them need runs once."""
        with _noticing_loss():
            return self.client.compute(list(lazy))

    def send(self, value: Any) -> Future:
        """Puts a value on some worker, from which the others fetch it.

        Unlike a task's argument it does not stay with the scheduler. Dask forgets how to compute
        whatever came of it once it is released, so a long chain of rounds leaves nothing behind.
        """
        while True:
            try:
                return self.client.scatter([value], hash=False, direct=False, timeout=1)[0]
            except distributed.TimeoutError:  # No worker is running. A task waits for one.
                self.wait([self.submit(None, int)])
            except OSError as error:
                raise WorkerLost(f"a worker could not be reached: {error}") from error

    def total(self, add: Callable[..., Any], terms: list[Future], workers: Sequence[str]) -> Any:
        """Adds up a term from each worker in a tree, and fetches only the sum."""
        while len(terms) > 1:
            starts, workers = range(0, len(terms), _BRANCHES), workers[::_BRANCHES]
            groups = [terms[start : start + _BRANCHES] for start in starts]
            terms = [self.submit(w, add, *group) for w, group in zip(workers, groups, strict=True)]
        return self.fetch(terms)[0]

    def fetch(self, futures: Sequence[Future]) -> list[Any]:
        self.wait(futures)
        with _noticing_loss():
            return self.client.gather(list(futures))

    def compute(self, lazy: Sequence[Any]) -> list[Any]:
        return self.fetch(self.start(lazy))

    def wait(self, futures: Sequence[Future]) -> None:
        """Raises the error of the first, in this order, that fails."""
        # Not by Dask's timeouts: their tracebacks form cycles, which keep futures, and so rows.
        began = checked = busy = time.monotonic()
        for future in futures:
            while not future.done():
                time.sleep(min(0.001 + (time.monotonic() - began) / 50, 0.1))
                if time.monotonic() > checked + _POLL_SECONDS:
                    checked = time.monotonic()
                    busy = checked if self._is_busy(checked - busy) else busy
            if future.cancelled():
                raise WorkerLost("the cluster lost work that it cannot redo")
            if future.status == "error":
                with _noticing_loss():
                    # The client keeps the original, whose traceback would then keep the rows.
                    raise copy.copy(future.exception()).with_traceback(future.traceback())

    def holders(self, futures: Sequence[Future]) -> list[str | None]:
        """A worker that has each result right now, if any does."""
        with _noticing_loss():
            known = self.client.who_has([future for future in futures if not future.cancelled()])
        return [min(known.get(future.key, ()), default=None) for future in futures]

    def _near(self, worker: str | None) -> dict[str, Any]:
        if worker is None:
            return {"pure": False}
        self._preferred.add(worker)
        return {"pure": False, "workers": [worker], "allow_other_workers": True}

    def _is_busy(self, idle_seconds: float) -> bool:
        """Whether any task can run. Raises if none has for too long."""
        workers, tasks = self.workers(), self.client.processing()
        if any(tasks.get(address) for address, worker in workers.items() if not worker.is_full):
            return True
        if not workers:
            if idle_seconds > _ABSENT_SECONDS:
                raise TimeoutError(f"the cluster has had no worker for {_ABSENT_SECONDS:g} s")
        elif full := [worker.memory for worker in workers.values() if worker.is_full]:
            if idle_seconds > _FULL_SECONDS:
                raise MemoryError(
                    f"the rows do not fit: Dask has paused {len(full)} of {len(workers)} workers, "
                    f"with {min(full) / 1e9:.3g} GB each, for {_FULL_SECONDS:g} s; {_MORE_MEMORY}"
                )
        # Once a task has found no worker at all, Dask waits for the one it prefers, even if dead.
        elif idle_seconds > _IDLE_SECONDS and not self._preferred <= workers.keys():
            self._preferred.clear()
            raise WorkerLost("tasks are waiting for a worker that has gone")
        return False


@contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker as error:
        raise MemoryError(
            f"workers keep dying on one task, most likely for want of memory: {_MORE_MEMORY}"
        ) from error
    except CancelledError as error:
        raise WorkerLost(f"the cluster lost work that it cannot redo: {error}") from error
