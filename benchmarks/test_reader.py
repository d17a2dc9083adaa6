"""`load_libsvm` against scikit-learn's reader, for the very same matrix."""

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from benchmarks.timing import compare, timed
from passcode import load_libsvm


@pytest.mark.parametrize("name", ["tripadvisor", "covtype", "news20_bigram", "rcv1_subset"])
def test_reader(benchmark, name, libsvm_file):
    path = libsvm_file(name)
    benchmark.extra_info["megabytes"] = path.stat().st_size / 1e6
    sides = timed(load_libsvm, path), timed(load_svmlight_file, path)
    (X, y), (their_X, their_y) = compare(benchmark, *sides, rounds=3)
    assert np.array_equal(y, their_y)
    assert (their_X != X).nnz == 0
