"""The engine's passes over the rows: an epoch per method and storage type, and the certificate."""

import numpy as np
import pytest
from scipy import sparse

import passcode
from benchmarks.data import dense
from benchmarks.timing import time_epoch


@pytest.fixture(scope="module", params=["csr64", "csr32", "long_indices", "dense64", "dense32"])
def stored(request, dataset):
    X, y = dataset("tripadvisor")
    if request.param.startswith("dense"):
        X, y = dense(len(y) // 4, 200, decay=0.0)
    X = X.astype(np.float32 if request.param.endswith("32") else np.float64)
    if request.param == "long_indices":
        X = sparse.csr_array((X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)))
    return X, y


@pytest.mark.parametrize("method", ["serial", "lock", "atomic", "wild", "cocoa", "cocoa+"])
def test_epochs(benchmark, stored, method):
    seconds, _ = benchmark.pedantic(time_epoch, (*stored, method, 2), rounds=5)
    benchmark.extra_info["seconds_per_epoch"] = seconds


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_certificate(benchmark, stored, loss):
    """A warm start at the optimum checks the input, forms w and certifies it."""
    alpha = passcode.solve(*stored, loss=loss).alpha
    result = benchmark(passcode.solve, *stored, loss=loss, alpha0=alpha, tol=1e300, n_threads=2)
    assert result.epochs == 0


def test_a_tiny_problem(benchmark):
    assert benchmark(passcode.solve, *dense(100, 10, decay=0.0)).converged
