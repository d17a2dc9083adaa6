import sys
import time

import numpy as np
import pytest
from scipy import sparse

import passcode
from passcode.compare import experiments
from passcode.compare.data import Split
from passcode.compare.experiments import Bench, compare
from passcode.compare.results import TARGET, Protocol, Run
from passcode.compare.tables import notes
from passcode.fast.settings import available_cpus
from passcode.synthetic import text_like

X, y = text_like(250, 300, 10)
SPLIT = Split(X[:200], y[:200], X[200:], y[200:], (-1, 1), "data", None)


@pytest.fixture(scope="module")
def comparison():
    return compare(SPLIT, Protocol(1, [1, 2], epochs=40, repeats=2))


def test_only_runs_on_several_cores_have_a_latency(comparison):
    for run in comparison.runs:
        has_cores = run.experiment == "bare" and 1 < run.threads <= available_cpus()
        assert all(seconds > 0 if has_cores else np.isnan(seconds) for seconds in run.latency)


def test_every_objective_is_above_the_optimum_and_the_solves_come_down_to_it(comparison):
    optimum = passcode.reference.solve(SPLIT.X, SPLIT.y, tol=1e-8)
    assert comparison.dual == pytest.approx(optimum.primal, rel=2e-6)
    assert min(comparison.excess(p) for run in comparison.runs for p in run.points) >= -1e-12
    for method in "serial", "lock", "atomic", "cocoa", "cocoa+", "auto":
        assert comparison.excess(comparison.run("solve", method).last) <= TARGET
    accuracy = np.mean(np.sign(SPLIT.X_test @ optimum.w) == SPLIT.y_test)
    assert comparison.run("solve", "auto").last.accuracy == pytest.approx(accuracy, abs=0.021)


def test_simulated_runs_have_no_times_and_only_wild_loses_writes(comparison):
    simulated = [run for run in comparison.runs if run.experiment == "simulated"]
    assert {run.threads for run in simulated} == {4, 8, 16, 32, 64}
    for run in simulated:
        assert np.isnan([point.seconds for point in run.points]).all()
        assert (run.last.drift > 1e-6) == (run.method == "wild")


def test_the_methods_take_turns():
    planned = []
    compare(SPLIT, Protocol(1, [1, 2], repeats=3), lambda plan: planned.extend(plan) or [])
    timed = [(r.method, r.threads) for r in planned if r.experiment == "bare"]
    rivals = [("serial", 1), ("atomic", 2), ("wild", 2), ("cocoa", 2), ("cocoa+", 2)]
    assert [run for run in timed if run in rivals] == rivals * 3
    assert len(set(timed)) == len(timed) - 2 * len(rivals) == 13


def test_a_repeated_solve_skips_the_tolerances_that_were_too_loose(comparison):
    first, second = comparison.repeats("solve", "serial")
    assert len(first.points) > 1
    assert [point.tolerance for point in second.points] == [first.last.tolerance]


def test_evaluation_is_off_the_clock(monkeypatch):
    def slowly(*arguments):
        time.sleep(0.05)
        return evaluate(*arguments)

    bench, evaluate = Bench(SPLIT, Protocol(1, [1], epochs=5)), Bench._evaluate
    monkeypatch.setattr(Bench, "_evaluate", slowly)
    points = bench.run(Run("bare", "serial", 1)).points
    assert 0 < points[0].setup_seconds < points[0].seconds
    assert np.diff([point.seconds for point in points]).min() < 0.05


def test_a_run_stops_at_the_time_limit():
    bench = Bench(SPLIT, Protocol(1, [1]))
    bench.protocol = Protocol(1, [1], epochs=10**9, max_seconds=0.05)
    assert "time limit" in bench.run(Run("bare", "serial", 1)).note


def test_asyscd_is_left_out_with_the_memory_that_it_would_need():
    y = np.resize([1.0, -1.0], 10**6)
    X = sparse.identity(len(y), format="csr")
    bench = Bench(Split(X, y, X, y, (-1, 1), "tall", None), Protocol(1, [1]))
    run = bench.run(Run("bare", "asyscd", 1))
    assert not run.points
    assert "needs 8000.0 GB" in run.note


def test_liblinear_is_left_out_once_if_it_is_not_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "liblinear.liblinearutil", None)
    monkeypatch.setattr(experiments, "SIMULATED", ())
    (note,) = notes(compare(SPLIT, Protocol(1, [1], epochs=1, repeats=2)))
    assert note.startswith("LIBLINEAR")
    assert "pip install" in note


@pytest.mark.parametrize("sign", [1, -1])
def test_liblinear_solves_the_same_problem_whichever_label_is_first(sign):
    bench = Bench(Split(X, sign * y, X, sign * y, (-1, 1), "data", None), Protocol(0.5, [1]))
    assert bench.run(Run("solve", "liblinear", 1)).last.primal == pytest.approx(bench.dual, 1e-3)
