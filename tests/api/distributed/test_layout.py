"""Where the rows lie, on clusters that behave as Dask's do."""

import gc
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof

import passcode
from passcode.distributed import cluster as plumbing
from passcode.distributed import layout, solve
from passcode.distributed.chunks import read_collections
from passcode.distributed.cluster import Cluster, connect
from passcode.distributed.pieces import Labels
from passcode.files.libsvm import read_rows
from support import X4, Y4, assert_certified, sample
from support.clusters import lazy, start_in_this_process
from support.commands import write_libsvm
from support.rounds import MODELS, posed


def laid_out(client, X, y):
    read = partial(read_collections, X=X, y=y, sample_weight=None, labels=Labels())
    return closing(layout.Layout(Cluster(client), read))


@pytest.mark.parametrize("rows", [30, 900])
def test_chunks_of_any_size_become_even_blocks_of_bounded_segments(client, monkeypatch, rows):
    monkeypatch.setattr(layout, "SEGMENT_BYTES", 8000)
    X, y, _ = sample("hinge", n=900, d=4)
    with laid_out(client, lazy(X.toarray(), rows), y) as laid:
        blocks = [client.gather([h.segment for h in block]) for block in laid.blocks.values()]
    assert sorted(row for block in blocks for part in block for row in part.rows) == [*range(900)]
    for block in blocks:
        assert 2 <= len(block) <= 4 and max(map(sizeof, block)) <= 12_000
        assert sum(len(part.rows) for part in block) <= 1.25 * 450


@pytest.mark.parametrize("ordered", [False, True])
def test_rows_are_dealt_only_if_segments_differ(client, monkeypatch, ordered):
    monkeypatch.setattr(layout, "SEGMENT_BYTES", 5000)
    X, y, _ = sample("hinge", n=900, d=4)
    order = np.argsort(y) if ordered else np.arange(900)
    with laid_out(client, lazy(X[order], 100), y[order]) as laid:
        before = {held.segment.key for held in laid.held}
        laid.mix(seed=0)
        assert (before != {held.segment.key for held in laid.held}) == ordered
        blocks = [client.gather([h.segment for h in block]) for block in laid.blocks.values()]
    assert sorted(row for block in blocks for part in block for row in part.rows) == [*range(900)]
    for block in blocks:
        assert np.hstack([part.y for part in block]).mean() == pytest.approx(y.mean(), abs=0.2)


def test_rows_that_were_dealt_are_held_only_once(client, monkeypatch):
    """Even if the waits are long, and without the help of the garbage collector."""
    monkeypatch.setattr(plumbing, "_POLL_SECONDS", 0.001)
    gc.disable()
    try:
        with laid_out(client, lazy(np.tile(X4, (10, 1)), 10), np.tile(Y4, 10)) as laid:
            laid.mix(seed=0)
            client.nthreads()  # A round trip, before which the client's own thread drops futures.
            assert set(client.futures) == {held.segment.key for held in laid.held}
    finally:
        gc.enable()


def test_parsed_rows_report_their_size(tmp_path):
    (path := tmp_path / "data").write_text("1 1:1 2:1\n" * 1000)
    assert sizeof(read_rows(path)) == pytest.approx(1000 * (8 + 8 + 2 * 12), rel=0.01)


@pytest.mark.parametrize("from_file", [False, True])
def test_an_adaptive_cluster_scales_up_from_zero(tmp_path, from_file):
    write_libsvm(tmp_path / "data", X4, Y4)
    with start_in_this_process(0) as cluster, connect(cluster) as client:
        cluster.adapt(minimum=0, maximum=2, interval="50ms")
        given = [tmp_path / "data"] if from_file else [lazy(X4), Y4]
        assert solve(*given, client=client, loss="logistic").converged


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_workers_that_join_are_used_and_those_that_retire_are_not_missed(monkeypatch, loss):
    monkeypatch.setattr(layout, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(layout, "_LEAST_ROUNDS", 0)
    X, y, keywords = sample(loss, n=200, d=8)
    with start_in_this_process(1) as cluster, connect(cluster) as client:
        first = list(client.nthreads())

        def change(progress):
            if progress.epochs == 1 and len(cluster.workers) == 1:
                cluster.scale(3)
                client.wait_for_workers(3)
            if progress.epochs == 3 and first:
                client.retire_workers([first.pop()])

        result = solve(lazy(X, 200), y, client=client, callback=change, tol=1e-6, **keywords)
        alpha = client.compute(result.alpha).result()
    assert_certified(replace(result, alpha=alpha), X, y, keywords, 1e-6)
    assert result.n_threads == 2 and not first


def test_a_scheduler_that_runs_no_functions_for_clients(monkeypatch):
    monkeypatch.setattr(plumbing, "_POLL_SECONDS", 0.01)
    blocked = dask.config.set({"distributed.scheduler.blocked-handlers": ["run_function"]})
    slow = lazy(X4).map_blocks(lambda chunk: time.sleep(0.2) or chunk, meta=X4)
    with blocked, start_in_this_process(1) as cluster, connect(cluster) as client:
        assert solve(slow, Y4, client=client, loss="logistic").converged


def test_workers_that_stay_full_give_an_error(monkeypatch):
    monkeypatch.setattr(plumbing, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(plumbing, "_FULL_SECONDS", 0.3)
    small = start_in_this_process(1, memory_limit="20MB")  # This process alone takes more.
    with small as cluster, connect(cluster) as client:
        while not all(worker.is_full for worker in Cluster(client).workers().values()):
            time.sleep(0.02)
        with pytest.raises(MemoryError, match=r"do not fit.* 1 of 1 workers, with 0.02 GB"):
            solve(lazy(X4), Y4, client=client)


@pytest.mark.parametrize("model", MODELS)
def test_each_model_resumes_from_its_checkpoint(client, tmp_path, model):
    X, y, keywords = posed(model)
    run = partial(solve, lazy(X), y, checkpoint=tmp_path / "checkpoint", **keywords)
    with pytest.warns(passcode.ConvergenceWarning):
        first = run(tol=0, max_epochs=3)
    again = run(tol=max(first.gap / 2, 1e-9))
    assert again.history[0][2:] == pytest.approx(first.history[-1][2:], rel=1e-6)
    assert again.converged


def test_an_input_that_differs_when_it_is_read_again_is_all_read_again():
    X, y, keywords = sample("logistic", n=200, d=3)
    table = dd.from_pandas(pd.DataFrame(X.toarray()).assign(y=y), 1)
    table = table.map_partitions(lambda part: part.sample(frac=1))
    with start_in_this_process(2) as cluster, connect(cluster) as client:

        def lose(progress):
            if progress.epochs == 2 and len(client.nthreads()) == 2:
                cluster.sync(cluster.workers[0].close)

        result = solve(
            table[[0, 1, 2]], table.y, client=client, callback=lose, tol=1e-9, **keywords
        )
    assert result.primal == pytest.approx(passcode.solve(X, y, tol=1e-9, **keywords).primal)


def test_a_refused_input_leaves_nothing_on_the_cluster(client):
    with pytest.raises(ValueError, match="row 0"):
        solve(lazy(np.nan * X4, 1), Y4)
    gc.collect()
    client.nthreads()  # A round trip, before which the client's own thread drops futures.
    assert not client.futures
