"""Measures the figures of docs/distributed.md, on a LocalCluster that it starts on loopback.

PYTHONPATH=tests python -m benchmarks.cluster rounds FILE -c 1 --blocks 2 4 8 [--sorted]
PYTHONPATH=tests python -m benchmarks.cluster memory --gigabytes 4 --workers 4 [--sorted]
PYTHONPATH=tests python -m benchmarks.cluster parquet FOLDER --gigabytes 4 --workers 4 [--kill]
PYTHONPATH=tests python -m benchmarks.cluster peer FILE -c 1     (it needs dask-ml)
"""

import argparse
import os
import signal
import tempfile
import time
from itertools import product
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from dask import delayed
from distributed import Client
from scipy import sparse

import passcode
import passcode.distributed
from passcode.distributed.cluster import connect, start_local
from passcode.linear_model import LogisticRegression
from support.clusters import start_in_this_process

from .memory import peak

TOL = 1e-3
# More workers than this share one process, to save memory. They still talk over TCP.
MOST_PROCESSES = 4
CHUNK_ROWS, N_FEATURES, ENTRIES_PER_ROW = 50_000, 100_000, 100
CHUNK_BYTES = 12 * CHUNK_ROWS * ENTRIES_PER_ROW
TABLE_ROWS, COLUMNS = 100_000, [f"x{j}" for j in range(80)]
# The column of labels, and the problem.
MODELS = {
    "logistic": ("sign", {"loss": "logistic", "fit_intercept": True}),
    "softmax": ("rank", {"loss": "softmax", "fit_intercept": True}),
    "lasso": ("value", {"loss": "squared_error", "fit_intercept": True, "l1_ratio": 1, "C": 1e-5}),
    "hinge": ("sign", {"loss": "hinge", "bias": 1.0}),
}


def rounds(options):
    X, y = passcode.load_libsvm(options.file)
    optima = {
        loss: passcode.solve(
            X, y, loss=loss, C=options.cost, tol=options.tol / 1000, max_epochs=10_000
        ).primal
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
                    result, traffic = metered(
                        path, client, loss=loss, C=options.cost, tol=options.tol
                    )
                    print(
                        f"{count:3} blocks, {loss:9} {result.epochs:4.0f} rounds, {result.method}, "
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

    result = passcode.distributed.solve(path, client=client, callback=meter, **problem)
    return result, readings[-1] - readings[0]


def memory(options):
    count = int(np.ceil(options.gigabytes * 1e9 / CHUNK_BYTES))
    chunks = [delayed(chunk, nout=2)(k, options.sorted and k / count) for k in range(count)]
    meta = sparse.csr_matrix((0, 0))
    X = da.concatenate([da.from_delayed(X, (CHUNK_ROWS, N_FEATURES), meta=meta) for X, _ in chunks])
    y = da.concatenate([da.from_delayed(y, (CHUNK_ROWS,), float) for _, y in chunks])
    with (
        start_local(options.workers, memory_limit=options.limit) as cluster,
        connect(cluster) as client,
    ):
        result = passcode.distributed.solve(X, y, client=client, tol=TOL, loss=options.loss)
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


def parquet(options):
    """Trains each kind of model on a folder of raw columns, which is written if it is missing."""
    with start_local(options.workers) as cluster, connect(cluster) as client:
        if not options.folder.exists():
            count = int(np.ceil(options.gigabytes * 1e9 / (8 * TABLE_ROWS * len(COLUMNS))))
            tables = dd.from_map(table, range(count), meta=table(0, n_rows=1))
            client.compute(tables.to_parquet(options.folder, compute=False)).result()
        frame = dd.read_parquet(options.folder)
        for name in options.models:
            label, problem = MODELS[name]
            victims = [min(client.run(os.getpid).values())] * options.kill

            def kill(progress, victims=victims):
                if progress.epochs >= 2 and victims:
                    os.kill(victims.pop(), signal.SIGKILL)

            began = time.perf_counter()
            result = passcode.distributed.solve(
                frame[COLUMNS], frame[label], client=client, callback=kill, **problem
            )
            print(
                f"{name}: {result.status} with a gap of {result.gap:.1e} after {result.epochs:.0f} "
                f"rounds and {time.perf_counter() - began:.0f} s",
                flush=True,
            )
            del result
            client.wait_for_workers(options.workers)
        own, *workers = (
            round(peak(p) / 1e6) for p in (os.getpid(), *client.run(os.getpid).values())
        )
        print(f"peak MB: client and scheduler {own}, workers {workers}")


def table(seed, n_rows=TABLE_ROWS):
    random, scales = np.random.default_rng([2, seed]), np.geomspace(0.1, 100, len(COLUMNS))
    values = random.normal(size=(n_rows, len(COLUMNS)))
    scores = values[:, ::10].sum(axis=1) / 3 + random.normal(size=n_rows)
    labels = {"value": scores, "sign": np.sign(scores), "rank": np.digitize(scores, [-1, 1])}
    return pd.DataFrame((values + 1) * scales, columns=COLUMNS).assign(**labels)


def peer(options):
    """Each of dask-ml's solvers runs with its defaults, and ours to the same objective."""
    from dask_ml.linear_model import LogisticRegression as Theirs

    X, y = passcode.load_libsvm(options.file)
    X, y, C = X.toarray(), y == y.max(), options.cost

    def objective(model):
        w = np.ravel(model.coef_)
        return w @ w / 2 + C * np.logaddexp(0, (1 - 2 * y) * (X @ w)).sum()

    def timed(model):
        began = time.perf_counter()
        model.fit(rows, labels)
        return time.perf_counter() - began, objective(model) / optimum - 1

    optimum = passcode.solve(X, 2.0 * y - 1, loss="logistic", C=C, tol=1e-12).primal
    with start_local(options.workers) as cluster, Client(cluster) as client:
        size = -(-len(y) // (2 * options.workers))
        rows, labels = client.persist([da.from_array(X, (size, -1)), da.from_array(y, size)])
        for kind in (Theirs, LogisticRegression):  # Workers import and compile off the clock.
            kind(fit_intercept=False, max_iter=1).fit(rows[:5000, :3], labels[:5000])
        # By default it standardises the columns, which is quicker but changes the penalty.
        for solver, scales in product(options.solvers, (True, False)):
            given = {"solver": solver, "solver_kwargs": {"normalize": scales}}
            seconds, excess = timed(Theirs(C=C, fit_intercept=False, **given))
            ours = LogisticRegression(C=C, fit_intercept=False, tol=min(max(excess, 1e-12), 0.1))
            own, own_excess = sorted(timed(ours) for _ in range(3))[1]
            print(
                f"{solver}, {scales=}: {seconds:.1f} s to {excess:.1e} above the optimum. "
                f"Ours: {own:.2f} s to {own_excess:.1e}. Ratio {seconds / own:.1f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    counting, weighing = commands.add_parser("rounds"), commands.add_parser("memory")
    counting.add_argument("file", type=Path)
    counting.add_argument("-c", "--cost", type=float, default=1.0)
    counting.add_argument("--blocks", type=int, nargs="+", default=[2, 4, 8, 16, 32, 64])
    counting.add_argument("--losses", nargs="+", default=["hinge", "logistic"])
    counting.add_argument("--sorted", action="store_true", help="sort the rows by label first")
    counting.add_argument("--tol", type=float, default=TOL)
    counting.set_defaults(run=rounds)
    weighing.add_argument("--gigabytes", type=float, default=4.0)
    weighing.add_argument("--workers", type=int, default=4)
    weighing.add_argument("--sorted", action="store_true", help="chunks differ, so rows must move")
    weighing.add_argument("--limit", default="auto", help="of each worker's memory")
    weighing.add_argument("--loss", default="hinge")
    weighing.set_defaults(run=memory)
    reading, racing = commands.add_parser("parquet"), commands.add_parser("peer")
    reading.add_argument("folder", type=Path)
    reading.add_argument("--gigabytes", type=float, default=4.0)
    reading.add_argument("--workers", type=int, default=4)
    reading.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    reading.add_argument("--kill", action="store_true", help="a worker, during each solve")
    reading.set_defaults(run=parquet)
    racing.add_argument("file", type=Path)
    racing.add_argument("-c", "--cost", type=float, default=1.0)
    racing.add_argument("--workers", type=int, default=2)
    racing.add_argument("--solvers", nargs="+", default=["admm", "lbfgs"])
    racing.set_defaults(run=peer)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
