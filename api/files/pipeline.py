"""Works on the blocks of a file side by side, and keeps them in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from passcode.fast.threads import default_threads

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")

# The one thread that reads and collects cannot feed more.
_MOST_THREADS = 16
_WARM_BYTES = 24 * 2**20


def map_in_order(
    work: Callable[[Block], Outcome], blocks: Iterable[Block], n_threads: int | None = None
) -> Iterator[Outcome]:
    """Like `map`. Few blocks are under way at once, so memory stays low and Ctrl-C is prompt."""
    n_threads = min(n_threads or default_threads(), _MOST_THREADS)
    rest = iter(blocks)
    first = list(islice(rest, 2))
    if n_threads == 1 or len(first) < 2:
        yield from map(work, chain(first, rest))
        return
    # Once glibc has freed this much at a time, it keeps the blocks' pages for reuse.
    np.empty(_WARM_BYTES, np.uint8)
    waiting: deque[Callable[[], Outcome]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for block in chain(first, rest):
            try:
                waiting.append(pool.submit(work, block).result)
            except RuntimeError:  # No thread could be started.
                pool.shutdown()
                waiting.append(partial(work, block))
            if len(waiting) > 2 * n_threads:
                yield waiting.popleft()()
        for outcome in waiting:
            yield outcome()
