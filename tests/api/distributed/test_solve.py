import gzip
from dataclasses import replace
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import fsspec
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets

import passcode
from passcode.distributed import files, layout, rounds, solve
from passcode.distributed.cluster import connect
from passcode.fast import lab, solver
from passcode.fast.settings import Settings
from support import X4, Y4, assert_certified, every_loss, sample
from support.clusters import lazy, start_in_this_process
from support.commands import write_libsvm
from support.rounds import MODELS, census, posed
from support.scaled import faults

TOL = 1e-2  # Dask's overhead makes rounds slow. test_methods.py goes deeper.


def assert_solved(result, X, y, keywords):
    assert_certified(replace(result, alpha=result.alpha.compute()), X, y, keywords, TOL)


@every_loss
def test_each_loss_is_certified(client, loss):
    X, y, keywords = sample(loss, n=90, d=8)
    weights = np.random.default_rng(0).choice([0, 0.2, 1], 90)
    keywords |= {"C": 0.5, "bias": 0.7, "sample_weight": weights}
    result = solve(lazy(X), da.from_array(y, 40), tol=TOL, **keywords)
    assert_solved(result, X, y, keywords)
    assert [step.epochs for step in result.history] == list(range(int(result.epochs) + 1))
    assert result.primal == pytest.approx(passcode.solve(X, y, **keywords).primal, rel=TOL)


@pytest.mark.parametrize("model", MODELS)
def test_each_kind_of_model_is_certified(client, model):
    X, y, keywords = posed(model)
    result = solve(lazy(X), da.from_array(y, 40), tol=TOL, **keywords)
    assert_solved(result, X, y, keywords)
    assert result.w.shape == passcode.solve(X, y, **keywords).w.shape


def test_unscaled_columns_take_a_few_rounds_of_newton(client):
    X, y = census()
    result = solve(lazy(X, 300), y, loss="logistic", bias=1.0)
    assert result.converged and result.epochs <= 10
    assert (result.method, [s.epochs for s in result.trace]) == ("newton-cholesky", [result.epochs])


def test_the_trace_names_each_method_that_ran(client):
    result = solve(lazy(census()[0], 300), census()[1], bias=1.0, tol=TOL)
    assert [stage.method for stage in result.trace] == ["primal-dual-cocoa", "newton-cholesky"]
    assert result.converged and sum(stage.epochs for stage in result.trace) == result.epochs


def test_raw_breast_cancer_and_wine_converge_by_default(client):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    assert solve(lazy(X, 300), 2 * y - 1).gap <= 1e-4
    assert solve(lazy(X, 300), 2 * y - 1, loss="logistic").gap <= 1e-4
    X, y = datasets.load_wine(return_X_y=True)
    assert solve(lazy(X, 90), y, loss="softmax", fit_intercept=True).gap <= 1e-4


def test_the_columns_of_y_share_their_rounds(client, monkeypatch):
    X, y, keywords = sample("squared_error")
    Y, asked, ask = np.c_[y, -2 * y, y**2], [], layout.Layout.ask
    monkeypatch.setattr(layout.Layout, "ask", lambda *given: asked.append(1) or ask(*given))
    result = solve(lazy(X), da.from_array(Y, (40, 2)), fit_intercept=True, **keywords)
    here = passcode.solve(X, Y, fit_intercept=True, tol=1e-12, **keywords)
    assert len(asked) == result.epochs + 1
    for name in ("w", "intercept", "alpha"):
        np.testing.assert_allclose(getattr(result, name), getattr(here, name), atol=1e-5)


def test_problems_that_do_not_fit_together_go_in_groups(client, monkeypatch):
    monkeypatch.setattr(rounds, "_GROUP_BYTES", 1)
    X, y, keywords = sample("squared_error")
    result = solve(lazy(X), np.c_[y, -y], **keywords)
    np.testing.assert_allclose(*(result.alpha.compute() * [1, -1]).T, atol=1e-9)


def solved_truly(X, y, tol=1e-4, **keywords):
    result = solve(lazy(np.array(X), 1), np.array(y), tol=tol, **keywords)
    assert not faults(X, y, keywords, replace(result, alpha=result.alpha.compute()), tol)
    return result


def test_a_loss_that_rounding_hides_is_not_certified_away(client):
    assert solved_truly([[1e7], [-1e7]], [1, -1]).converged


def test_rounding_ends_a_solve_with_its_best_weights_and_names_the_column(client):
    with pytest.warns(passcode.ConvergenceWarning, match=r"\(rounding\).* in column 1 "):
        result = solved_truly([[0, 3e9]], [1], loss="epsilon_insensitive")
    assert result.w[1] * 3e9 == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize("chunks", [(25, 8), ((0, 59, 0, 1), -1)])
def test_dense_float32_in_any_chunks(client, chunks):
    X, y, keywords = sample("logistic")
    X = X.toarray().astype(np.float32)
    assert_solved(solve(da.from_array(X, chunks), y, tol=TOL, **keywords), X, y, keywords)


def test_chunks_of_unknown_size(client):
    X, y, keywords = sample("logistic")
    X, kept = X.toarray(), da.arange(60, chunks=20) % 3 > 0
    result = solve(lazy(X, 20)[kept], da.from_array(y, 20)[kept], tol=TOL, **keywords)
    assert_solved(result, X[kept.compute()], y[kept.compute()], keywords)
    again = solve(lazy(X, 20)[kept], y[kept.compute()], tol=TOL, **keywords)
    assert again.w == pytest.approx(result.w)
    with pytest.raises(ValueError, match="y is not cut into chunks as X is"):
        solve(lazy(X, 20)[kept], da.from_array(y, 7)[kept.rechunk(7)])


def test_an_index_in_another_order_is_refused(client):
    table = pd.DataFrame(X40).assign(y=Y40).sample(frac=1, random_state=0)
    rows = dd.from_pandas(table[[0, 1]], 3)  # which sorts them
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        solve(rows, table.y)
    assert solve(rows, dd.from_pandas(table.y, 2), loss="logistic").w.min() > 1


def test_files_whose_columns_come_in_different_orders(client, tmp_path):
    table = pd.DataFrame({"a": Y40, "b": 0 * Y40, "y": Y40})
    table.to_csv(tmp_path / "1.csv", index=False)
    table[["b", "a", "y"]].to_csv(tmp_path / "2.csv", index=False)
    frame = dd.read_csv(tmp_path / "*.csv")
    weight = 1 / abs(frame.y).sum()
    result = solve(frame.drop(columns="y"), frame.y, loss="squared_error", sample_weight=weight)
    assert result.w == pytest.approx([2 / 3, 0])


def test_a_shuffled_and_filtered_folder_of_parquet_files(client, tmp_path):
    X, y, keywords = sample("logistic", d=4)
    X, weights = X.toarray(), np.arange(60) % 3.0
    table = pd.DataFrame(X, columns=list("abcd")).assign(y=y, weight=weights, key=np.arange(60) % 7)
    dd.from_pandas(table, 4).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path).shuffle("key").query("key > 0")
    result = solve(frame[list("abcd")], frame.y, sample_weight=frame.weight, tol=1e-9, **keywords)
    here = passcode.solve(X, y, sample_weight=weights * (table.key > 0), tol=1e-9, **keywords)
    assert result.w == pytest.approx(here.w, abs=1e-4)


def test_one_weight_stands_for_all(client):
    X, y, keywords = sample("logistic")
    assert_solved(solve(lazy(X), y, sample_weight=3, **keywords), X, y, keywords | {"C": 3})


@pytest.mark.parametrize("n", [1, 2, 3])
def test_about_as_many_rows_as_workers(client, n):
    assert_solved(solve(lazy(X4[:n], 1), Y4[:n], tol=TOL), X4[:n], Y4[:n], {})


def test_rows_that_are_empty_or_weigh_nothing(client):
    X, weights = np.vstack([X4, np.zeros((2, 2))]), np.array([1.0, 0, 0, 0, 0, 2])
    y, keywords = np.r_[Y4, 1, -1], {"sample_weight": weights}
    assert_solved(solve(lazy(X, 2), y, tol=TOL, **keywords), X, y, keywords)


def test_files_plain_and_packed_are_read_as_one(client, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 700)
    X, y, keywords = sample("logistic", n=90)
    X.sum_duplicates()
    first, second, whole = (tmp_path / name for name in ("first", "second.gz", "whole"))
    write_libsvm(whole, X, y)
    lines = whole.read_bytes().splitlines(keepends=True)
    first.write_bytes(b"".join(lines[:60]))
    second.write_bytes(gzip.compress(b"".join(lines[60:])))
    keywords["sample_weight"] = np.linspace(0, 1, 90)
    result = solve([first, second], n_features=23, tol=TOL, **keywords)
    assert_solved(result, *passcode.load_libsvm(whole, n_features=23), keywords)


@pytest.mark.parametrize("name", ["{}/part*", "file://{}/part?", "memory://rows/part*", "{}/[all]"])
def test_globs_and_urls(client, tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "PIECE_BYTES", 2000)
    X, y, keywords = sample("logistic")
    X.sum_duplicates()
    for file, rows in (("part1", slice(40)), ("part2", slice(40, 60)), ("[all]", slice(60))):
        write_libsvm(tmp_path / file, X[rows], y[rows])
        fsspec.filesystem("memory").pipe(f"/rows/{file}", (tmp_path / file).read_bytes())
    result = solve(name.format(tmp_path), n_features=20, tol=TOL, **keywords)
    assert_solved(result, *passcode.load_libsvm(tmp_path / "[all]", n_features=20), keywords)


def test_a_bad_line_behind_a_url_and_a_glob_that_matches_nothing(client, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 100)
    fsspec.filesystem("memory").pipe("/bad", b"1 1:1\n" * 50 + b"1 1:x\n")
    with pytest.raises(ValueError, match="memory:///bad, line 51"):
        solve("memory://bad")
    with pytest.raises(FileNotFoundError, match=r"No file matches.*none\*"):
        solve("memory://none*")


def test_index_0_in_one_range_makes_the_whole_file_zero_based(client, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 50)
    (path := tmp_path / "data").write_text("1 1:1\n" * 20 + "-1 0:1\n")
    with pytest.warns(UserWarning, match="line 21 has index 0"):
        result = solve(path, loss="logistic", tol=TOL)
    assert np.sign(result.w).tolist() == [-1, 1]


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_blocks_of_several_segments(client, monkeypatch, loss):
    monkeypatch.setattr(layout, "SEGMENT_BYTES", 1500)
    X, y, keywords = sample(loss, n=120, d=6)
    assert_solved(solve(lazy(X, 20), y, tol=TOL, **keywords), X, y, keywords)


def test_a_deep_tree_of_workers_with_several_threads(monkeypatch):
    eager = {"threads.least_values": 1}
    monkeypatch.setattr(solver, "Settings", lambda **given: lab.tuned(Settings(**given), eager))
    with start_in_this_process(5, 2) as cluster, connect(cluster) as client:
        for d in (5, 400):  # The threads copy narrow weights, and share wide ones.
            X, y, keywords = sample("logistic", n=120, d=d, density=3 / d)
            result = solve(lazy(X), y, client=client, tol=TOL, **keywords)
            alpha = client.compute(result.alpha).result()
            assert_certified(replace(result, alpha=alpha), X, y, keywords, TOL)
            assert result.n_threads == 10


def test_rounds_move_no_rows_and_leave_no_tasks_behind(client):
    X, y, _ = sample("hinge", n=30_000, d=10)
    sent, tasks = [], []

    def watch(progress):
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        sent.append(sum(totals.values()))
        tasks.append(client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))

    with pytest.warns(passcode.ConvergenceWarning, match="max_epochs"):
        solve(lazy(X, 10_000), y, tol=0, max_epochs=12, callback=watch)
    assert sent[-1] - sent[0] < y.nbytes / 3  # In all: less than one block's α.
    assert max(tasks[-5:]) < max(tasks[:5]) + 20


def test_a_callback_stops_it(client):
    X, y, _ = sample("hinge")
    with pytest.warns(passcode.ConvergenceWarning, match="checkpoint"):
        result = solve(lazy(X), y, tol=0, callback=lambda progress: progress.epochs == 2)
    assert (result.status, result.epochs) == ("stopped", 2)


def spoiled(values, row, value):
    values = np.array(values, float)
    values[row] = value
    return values


X40, Y40 = np.tile(X4, (10, 1)), np.tile(Y4, 10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": lazy(spoiled(X40, 33, np.nan))}, "row 33"),
        ({"X": lazy(sparse.csr_array(spoiled(X40, 27, np.inf)))}, "row 27"),
        ({"X": X40}, "use passcode.solve"),
        ({"X": dd.from_dict({"a": Y40, "b": ["x"] * 40}, 2)}, "column 'b' holds str"),
        ({"X": dd.from_dict({"a": pd.array([1] * 39 + [None])}, 2)}, "row 39"),
        ({"y": da.from_array(Y40[1:], 7)}, r"shape \(40,\)"),
        ({"y": np.ones((40, 2, 2))}, "rows of shape"),
        ({"y": Y40**2, "fit_intercept": True}, "no row with the label -1"),
        ({"y": Y40 + 1, "loss": "softmax", "fit_intercept": True}, "no row of class 1"),
        ({"y": spoiled(Y40 + 1, 31, 0.5), "loss": "softmax"}, "0 to K - 1 .* row 31"),
        ({"X": da.ones(40)}, "two dimensions"),
        ({"X": lazy(X40[:0]), "y": Y40[:0]}, "no rows"),
        ({"X": "-", "y": None}, "standard input"),
        ({"X": "data"}, "leave y out"),
        ({"y": None}, "y is needed"),
        ({"y": Y40[1:]}, r"shape \(40,\)"),
        ({"y": spoiled(Y40, 30, 0)}, r"\+1 or -1 for hinge loss, but row 30"),
        ({"y": Y40 * 1e200, "loss": "squared_error"}, "overflows"),
        ({"sample_weight": spoiled(Y40**2, 39, -1)}, "negative, but row 39"),
        ({"sample_weight": 0 * Y40}, "zero for every row"),
        ({"loss": "no_such"}, "loss must be"),
        ({"C": 0}, "C must be"),
        ({"n_features": 2}, "for files"),
        ({"client": "here"}, "distributed.Client"),
        ({"callback": 3}, "callable"),
        ({"checkpoint": 3}, "must be a path"),
    ],
)
def test_bad_arguments(client, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve(**{"X": lazy(X40), "y": Y40} | change)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1\n" * 50 + "1 1:x\n" + "1 1:1\n" * 5, "bad, line 51: .*x"),
        ("1 1:1\n" * 50 + "2 1:1\n", r"bad: y must be \+1 or -1 .* row 50"),
        ("1 1:1\n" * 50 + "1 9:1\n", "bad, line 51: index 9 needs 9 features"),
        ("50\n" + "1 1:1\n" * 50, "bad starts with a lone 50"),
        ("# nothing\n", "bad is empty"),
    ],
    ids=["value", "label", "index", "header", "empty"],
)
def test_a_bad_shard_is_named(client, tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    Path("good").write_text("1 1:1\n" * 7)
    Path("bad").write_text(text)
    with pytest.raises(ValueError, match=message):
        solve(["good", "bad"], n_features=3)


@pytest.mark.parametrize(
    ("keywords", "name"),
    [
        ({"loss": "logistic", "C": np.inf}, "C=inf"),
        ({"loss": "crammer_singer"}, 'loss="crammer_singer"'),
        ({"loss": "one_class", "nu": 0.1}, 'loss="one_class"'),
    ],
)
def test_what_a_cluster_cannot_solve_is_refused_before_any_file_is_read(keywords, name):
    with pytest.raises(ValueError, match=rf"distributed\.solve does not take {name}: "):
        solve("missing", **keywords)


def test_a_missing_file_and_a_huge_index(client, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="data"):
        solve(tmp_path / "data")
    monkeypatch.setattr(rounds, "memory_limit", lambda: 10**10)
    (tmp_path / "data").write_text("1 2000000000:1\n")
    with pytest.raises(MemoryError, match="2,000,000,000 features"):
        solve(tmp_path / "data")


def test_no_client():
    with pytest.raises(ValueError, match="no Dask client"):
        solve(lazy(X4), Y4)
