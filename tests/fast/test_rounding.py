"""The engine's certificate against exact arithmetic, and how a solve ends that falls short."""

import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

import passcode
from passcode.fast.lab import tuned
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.fast.structs import METHODS
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import ROOT, X4, Y4, assert_certified, every_loss, sample
from support.scaled import JUDGED, badly_scaled, false_claims, faults

pytestmark = pytest.mark.filterwarnings("ignore::passcode.ConvergenceWarning")


def test_auto_never_claims_too_much():
    assert not false_claims(passcode.solve, range(900))


@pytest.mark.parametrize("method", METHODS[1:])
def test_no_named_method_claims_too_much(method):
    solve = partial(passcode.solve, method=method, n_threads=2, max_epochs=40)
    first = 150 * METHODS.index(method)
    assert not false_claims(solve, range(first, first + 150))


@pytest.mark.parametrize("tol", [1e-13, 0])
def test_nor_at_the_last_digit(tol):
    assert not false_claims(partial(passcode.solve, max_epochs=60), range(2000, 2200), tol)


@pytest.mark.slow
def test_an_engine_without_the_allowance_claims_too_much(tmp_path):
    bounds = shutil.copytree(ROOT / "csrc", tmp_path / "csrc") / "model/bounds.h"
    bounds.write_text(bounds.read_text().replace("UNIT = 1.01 * 0x1p-53", "UNIT = 0x1p-500"))
    flags = ["-std=c11", "-Dalways_inline=unused", "-pthread", "-fPIC", "-shared", "-Icsrc"]
    sources = (tmp_path / "csrc").rglob("*.c")
    subprocess.run(["cc", *flags, *sources, "-lm", "-o", "broken.so"], cwd=tmp_path, check=True)
    script = f"""
import ctypes
real = ctypes.CDLL
ctypes.CDLL = lambda path, *rest, **more: real(
    {str(tmp_path / "broken.so")!r} if "libpasscode" in str(path) else path, *rest, **more)
import passcode
from support.scaled import false_claims
print(*false_claims(passcode.solve, range(120)).values(), sep="\\n")
"""
    found = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "tests", text=True)
    assert found.count("the gap is at least the exact one") > 10
    assert "internal error: a dual of at least" in found


def digits():
    X, y = load_digits(n_class=2, return_X_y=True)
    return 16 * X, 2.0 * y - 1, {"C": 1e10}


CORNERS = {
    "large values": ([[1e7], [-1e7]], [1, -1], {}),
    "large C": digits(),
    "slow after Newton": ([[9e9, 2e9], [7e9, -2e9]], [1, -1], {}),
    "a wide tube": ([[1], [2]], [1, 3], {"loss": "epsilon_insensitive", "epsilon": 3 - 1e-9}),
    "entries that cancel": (sparse.csr_array(([1e8, 1.1, -1e8], [0, 0, 0], [0, 3])), [1], {}),
    "a norm that underflows": ([[1e-170], [1]], [1, 1], {"C": 1e160, "loss": "logistic"}),
}


@pytest.mark.parametrize("case", CORNERS)
def test_a_hard_case_converges_in_truth(case):
    X, y, keywords = CORNERS[case]
    result = passcode.solve(X, y, **keywords)
    assert result.converged and not faults(X, y, keywords, result, 1e-4)


@pytest.mark.parametrize("loss", [loss.name for loss in JUDGED if loss.smooth])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_tolerance_near_the_last_digit_is_met_on_many_weights(loss, n_threads):
    X, y = text_like(400, 50_000, 20)
    keywords = {"loss": loss, "bias": 0.3}
    settings = tuned(Settings(n_threads=n_threads, tol=1e-13), {"threads.least_values": 1})
    result = solve_stated(state(X, y, **keywords), settings)
    assert result.converged and result.n_threads == n_threads
    assert not faults(X, y, keywords, result, 1e-13)


@pytest.mark.parametrize(
    ("X", "y", "keywords", "cause"),
    [
        ([[0, 3e9]], [1], {}, r"values of size 3e\+09 in column 1"),
        ([[3.0]], [1], {"C": 1e18}, r"C=1e\+18; lower C"),
        ([[1.0]], [1e-170], {"loss": "squared_error"}, "scale y or C up"),
        (
            *badly_scaled(83)[:2],
            badly_scaled(83)[2] | {"tol": 1e-9},
            "a tube that all but holds every target",
        ),
        (X4, Y4, {"tol": 0}, "raise tol"),
    ],
)
@pytest.mark.parametrize("method", ["auto", "serial", "atomic"])
def test_rounding_ends_a_solve_and_names_its_cause(X, y, keywords, cause, method):
    keywords = {"loss": "epsilon_insensitive", "method": method} | keywords
    with pytest.warns(passcode.ConvergenceWarning, match=r"\(rounding\).*" + cause) as caught:
        result = passcode.solve(X, y, **keywords)
    assert result.epochs < 150 and "max_epochs" not in str(caught[0].message)


def test_an_answer_that_only_seems_better_does_not_replace_the_best():
    X, y, keywords = badly_scaled(11308)
    result = passcode.solve(X, y, **keywords)
    assert result.gap <= 1.01 * min(each.gap for each in result.history)


def beside_raw_columns(loss):
    X, y, keywords = sample(loss, n=600, d=700, density=0.02)
    raw = np.random.default_rng(0).normal(50, 20, (600, 3))
    return sparse.hstack([X, raw], format="csr"), y, keywords


def test_a_stopped_solve_returns_the_best_without_calling_back_again():
    (X, y, keywords), seen = beside_raw_columns("logistic"), []

    def stop(progress):
        seen.append(progress)
        return progress.epochs >= 4

    result = passcode.solve(X, y, method="serial", callback=stop, **keywords)
    assert result.status == "stopped" and result.history[:-1] == seen
    assert result.primal == result.history[-1].primal < seen[-1].primal / 2


@every_loss
@pytest.mark.parametrize("method", ["auto", "serial", "atomic", "cocoa+"])
def test_an_unfinished_solve_returns_the_best_that_it_saw(loss, method):
    (X, y, keywords), seen = beside_raw_columns(loss), []
    result = passcode.solve(X, y, method=method, max_epochs=25, callback=seen.append, **keywords)
    assert_certified(result, X, y, keywords)
    assert seen == result.history and seen[-1][2:] == (result.primal, result.dual, result.gap)
    assert result.primal <= min(each.primal for each in seen) * (1 + 1e-9)
    assert result.dual >= max(each.dual for each in seen) * (1 - 1e-9)
    assert sum(stage.seconds for stage in result.trace) == pytest.approx(seen[-1].seconds)
