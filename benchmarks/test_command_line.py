"""Whole processes, start-up included: `passcode train` against LIBLINEAR's, and the import."""

import os
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.timing import compare, timed
from passcode import load_libsvm, load_model
from support.commands import PASSCODE, liblinear


@pytest.fixture(autouse=True)
def _compiled_as_an_installed_package_is(benchmark, monkeypatch, tmp_path_factory):
    if benchmark.disabled:
        return
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", os.fspath(tmp_path_factory.getbasetemp() / "pyc"))


def squared_hinge_objective(path, X, y):
    model = load_model(path)
    margins = np.where(y == model.labels[0], 1, -1) * model.decision_function(X)
    return np.sum(model.coef**2) / 2 + np.sum(np.maximum(1 - margins, 0) ** 2)


@pytest.mark.parametrize("name", ["tripadvisor", "covtype"])
def test_train_from_file_to_model(benchmark, name, libsvm_file, tmp_path):
    path, ours, theirs = libsvm_file(name), tmp_path / "a", tmp_path / "b"
    compare(
        benchmark,
        timed(subprocess.check_call, [*PASSCODE, "train", "-q", "-s", "1", path, ours]),
        timed(liblinear, f"train -q -s 1 '{path}' '{theirs}'"),
        rounds=3,
    )
    X, y = load_libsvm(path)
    our_value, their_value = (squared_hinge_objective(model, X, y) for model in (ours, theirs))
    assert our_value <= their_value / (1 - 1e-4)
    benchmark.extra_info["objective_over_peers"] = our_value / their_value


def test_import(benchmark):
    """The benchmark's own time is that of the whole process. The share that is ours is extra."""
    script = (
        "import time, numpy, scipy.sparse; began = time.perf_counter(); import passcode\n"
        "print(time.perf_counter() - began)"
    )
    seconds = []

    def start():
        seconds.append(float(subprocess.check_output([sys.executable, "-c", script])))

    benchmark.pedantic(start, rounds=9, warmup_rounds=1)
    benchmark.extra_info["seconds_beyond_numpy_and_scipy"] = np.median(seconds)
    print(f"\nimport passcode: {1e3 * np.median(seconds):.0f} ms beyond NumPy and SciPy")
