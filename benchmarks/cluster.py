"""Measures the figures of docs/distributed.md, on a LocalCluster that it starts on loopback.

PYTHONPATH=tests python -m benchmarks.cluster rounds FILE -c 1 --blocks 2 4 8 [--sorted]
PYTHONPATH=tests python -m benchmarks.cluster memory --gigabytes 4 --workers 4 [--sorted]
"""

import argparse
import os
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import psutil
from dask import delayed
from scipy import sparse

import passcode
import passcode.distributed
from passcode.distributed.cluster import connect, start_local
from support.clusters import start_in_this_process

from .memory import peak

TOL = 1e-3
# More workers than this share one process, to save memory. They still talk over TCP.
MOST_PROCESSES = 4
CHUNK_ROWS, N_FEATURES, ENTRIES_PER_ROW = 50_000, 100_000, 100
CHUNK_BYTES = 12 * CHUNK_ROWS * ENTRIES_PER_ROW


def rounds(options):
    X, y = passcode.load_libsvm(options.file)
    optima = {
        loss: passcode.solve(X, y, loss=loss, C=options.cost, tol=1e-6, max_epochs=10_000).primal
        for loss in options.losses
    }
    print(f"{options.file.name}: {X.shape[0]:,} rows, {X.shape[1]:,} features")
    del X, y
    with tempfile.TemporaryDirectory() as folder:
        path = sorted_copy(options.file, folder) if options.sorted else options.file
        for count in options.blocks:
            start = start_local if count <= MOST_PROCESSES else start_in_this_process
            with start(count) as cluster, connect(cluster) as client:
                for loss, optimum in optima.items():
                    result, traffic = metered(path, client, loss=loss, C=options.cost)
                    print(
                        f"{count:3} blocks, {loss:9} {result.epochs:4.0f} rounds, "
                        f"gap {result.gap:.1e}, {result.primal / optimum - 1:.1e} above one "
                        f"machine, {traffic / result.epochs / count / 1e6:.3f} MB a round a block",
                        flush=True,
                    )


def sorted_copy(path, folder):
    lines = sorted(path.read_bytes().splitlines(), key=lambda line: float(line.split(None, 1)[0]))
    (copy := Path(folder, path.name)).write_bytes(b"\n".join(lines))
    return copy


def metered(path, client, **problem):
    """The result, and all the bytes that crossed the loopback interface during its rounds."""
    readings = []

    def meter(progress):
        counters = psutil.net_io_counters(pernic=True)
        readings.append((counters.get("lo") or counters["lo0"]).bytes_sent)

    result = passcode.distributed.solve(path, client=client, tol=TOL, callback=meter, **problem)
    return result, readings[-1] - readings[0]


def memory(options):
    count = int(np.ceil(options.gigabytes * 1e9 / CHUNK_BYTES))
    chunks = [delayed(chunk, nout=2)(k, options.sorted and k / count) for k in range(count)]
    meta = sparse.csr_matrix((0, 0))
    X = da.concatenate([da.from_delayed(X, (CHUNK_ROWS, N_FEATURES), meta=meta) for X, _ in chunks])
    y = da.concatenate([da.from_delayed(y, (CHUNK_ROWS,), float) for _, y in chunks])
    with start_local(options.workers) as cluster, connect(cluster) as client:
        result = passcode.distributed.solve(X, y, client=client, tol=TOL)
        pids = client.run(os.getpid).values()
        spilled = client.run(lambda dask_worker: dask_worker.data.spilled_total.memory).values()
        print(
            f"{count * CHUNK_BYTES / 1e9:.2f} GB in {X.shape[0]:,} rows, {sum(spilled)} B spilled"
        )
        seconds = result.history[-1].seconds
        print(f"{result.epochs:.0f} rounds in {seconds:.0f} s, gap {result.gap:.1e}")
        own, *workers = (round(peak(pid) / 1e6) for pid in (os.getpid(), *pids))
        print(f"peak MB: client and scheduler {own}, workers {workers}")


def chunk(seed, lean):
    """Random rows with a noisy linear label. `lean` makes later chunks more often positive."""
    random = np.random.default_rng([1, seed])
    shape = CHUNK_ROWS, ENTRIES_PER_ROW
    step = N_FEATURES // ENTRIES_PER_ROW
    columns = random.integers(step, size=shape, dtype=np.int32)
    columns += np.arange(0, N_FEATURES, step, dtype=np.int32)
    values = random.normal(scale=ENTRIES_PER_ROW**-0.5, size=columns.size)
    offsets = np.arange(CHUNK_ROWS + 1, dtype=np.int32) * ENTRIES_PER_ROW
    X = sparse.csr_matrix((values, columns.ravel(), offsets), (CHUNK_ROWS, N_FEATURES))
    scores = X @ np.random.default_rng(0).normal(size=N_FEATURES)
    return X, np.where(scores + 0.3 * random.normal(size=CHUNK_ROWS) + lean > 0, 1.0, -1.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    counting, weighing = commands.add_parser("rounds"), commands.add_parser("memory")
    counting.add_argument("file", type=Path)
    counting.add_argument("-c", "--cost", type=float, default=1.0)
    counting.add_argument("--blocks", type=int, nargs="+", default=[2, 4, 8, 16, 32, 64])
    counting.add_argument("--losses", nargs="+", default=["hinge", "logistic"])
    counting.add_argument("--sorted", action="store_true", help="sort the rows by label first")
    counting.set_defaults(run=rounds)
    weighing.add_argument("--gigabytes", type=float, default=4.0)
    weighing.add_argument("--workers", type=int, default=4)
    weighing.add_argument("--sorted", action="store_true", help="chunks differ, so rows must move")
    weighing.set_defaults(run=memory)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
