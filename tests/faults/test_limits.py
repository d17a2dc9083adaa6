"""Tiny files that claim much, files at the stated limits, and what we never do with a file."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import passcode
from passcode.cli import main
from support import ROOT

WITHIN_2_GB = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
import passcode
from benchmarks.memory import peak
from passcode.cli import main
try:
    {}
except (ValueError, MemoryError, OSError) as error:
    print(repr(error))
print(peak())
"""

FILES = {
    "wide": "1 1:1\n-1 2147483647:1\n" * 6,
    "model": "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n1\n",
    "classes": "solver_type L2R_LR\nnr_class 2147483647\nlabel 1 2\n",
    "features": "solver_type L2R_L2LOSS_SVR\nnr_class 2\nnr_feature 2147483647\nbias -1\nw\n1\n",
}
TOO_WIDE = "wide, line 2: index 2147483647 calls for"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("print(passcode.load_libsvm('wide')[0].shape)", "(12, 2147483647)"),
        ("passcode.solve(*passcode.load_libsvm('wide'))", "2,147,483,647 features need at least"),
        ("passcode.load_model('classes')", "classes, line 4: the label is missing"),
        ("passcode.load_model('features')", "2147483647 weights, but it is cut off after 1"),
        ("main('predict wide model out'.split())", "Accuracy = 100%"),
        ("main('verify wide model'.split())", TOO_WIDE),
        ("main('demo wide'.split())", TOO_WIDE),
        ("main('theorems wide'.split())", TOO_WIDE),
        ("main('compare wide --out out'.split())", "2,147,483,647 features need at least"),
        (
            "passcode.solve([[1.0]], [1], method='lock', n_threads=1024)",
            "the system cannot start 1024 threads",
        ),
    ],
)
def test_a_huge_claim_is_refused_or_costs_little(line, expected, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHIN_2_GB.format(line)],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)},
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert expected in printed
    assert int(printed.split()[-1]) < 300e6


TIGHT = """
import resource, numpy as np, passcode
from scipy import sparse
X = sparse.csr_array((np.ones(10**6), np.arange(10**6) * {step}, np.arange(0, 10**6 + 1, 20)))
y = np.resize([1.0, -1.0], X.shape[0])
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + {room}, resource.RLIM_INFINITY))
result = passcode.solve(X, y, n_threads=8)
print(result.converged, result.n_threads)
"""


@pytest.mark.parametrize(
    ("step", "room", "threads"),
    [(10, 2 * 10**9, {8}), (10, 4 * 10**8, {1, 2}), (1, 10**8, {1, 2, 3})],
    ids=["room for all", "no room for vectors", "no room for stacks"],
)
def test_auto_takes_fewer_threads_when_memory_is_short(step, room, threads):
    code = TIGHT.format(step=step, room=room)
    converged, count = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert converged == "True" and int(count) in threads


SHRINKING = """
import resource, numpy as np, passcode
from scipy import sparse
random, levels = np.random.default_rng(0), np.array([5, 100, 2500, 30_000])
columns = (levels ** random.random((30_000, 4))).astype(int) + np.cumsum(levels) - levels
X = sparse.csr_array((np.ones(columns.size), columns.ravel(), np.arange(30_001) * 4))
def shrink(progress):
    if progress.epochs > 100 and resource.getrlimit(resource.RLIMIT_AS)[0] < 0:
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 10**7, resource.RLIM_INFINITY))
for callback in (None, shrink):
    y = np.resize([1, -1], 30_000)
    result = passcode.solve(X, y, C=1e4, n_threads=1, max_epochs=400, callback=callback)
    print(any(stage.method == "interior-point" for stage in result.trace))
"""


def test_a_rescue_is_given_up_if_its_memory_has_gone():
    command = [sys.executable, "-W", "ignore", "-c", SHRINKING]
    assert subprocess.check_output(command, text=True).split() == ["True", "False"]


def test_a_row_of_a_million_entries(tmp_path):
    entries = ":1 ".join(map(str, range(1, 1_000_001)))
    (tmp_path / "long").write_text(f"1 {entries}:1\n")
    X, y = passcode.load_libsvm(tmp_path / "long")
    assert np.allclose(passcode.solve(X, y).w * 1e6, 1)


def test_a_thousand_classes(tmp_path):
    (tmp_path / "data").write_text("".join(f"{k} {k + 1}:1\n" for k in range(1000)))
    assert main(["train", "-q", str(tmp_path / "data"), str(tmp_path / "model")]) == 0
    assert passcode.load_model(tmp_path / "model").predict(np.eye(1000)).tolist() == [*range(1000)]


def names_used():
    """Each dotted name that the package imports, calls or passes as a keyword."""
    for folder in ("api", "fast", "proofs_check", "reference"):
        for path in Path(ROOT, folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                    yield from (module + alias.name for alias in node.names)
                elif isinstance(node, ast.Call):
                    yield ast.unparse(node.func)
                    yield from map(ast.unparse, node.keywords)


def test_nothing_is_unpickled_or_evaluated_and_scikit_learns_privacy_is_kept():
    names = set(names_used())
    assert {"json.loads", "sklearn.base.BaseEstimator"} <= names
    runs_code = r"(\w*pickle|marshal|shelve|joblib|yaml|eval|exec|compile|os\.system)\b|shell=True"
    assert [name for name in names if re.match(rf"{runs_code}|sklearn.*\._", name)] == []
