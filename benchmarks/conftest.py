"""PASSCODE_DATA names a folder of LIBSVM files. A set that is not there is generated."""

import os
from functools import cache
from pathlib import Path

import pytest

from benchmarks.data import Data, read
from passcode.synthetic import text_like
from support.commands import write_libsvm


def given_file(name: str) -> Path:
    return Path(os.environ.get("PASSCODE_DATA") or os.devnull, f"{name}.svm")


@pytest.fixture(autouse=True)
def _no_pauses_unless_timing(request, monkeypatch):
    if request.config.getoption("benchmark_disable"):
        monkeypatch.setattr("benchmarks.timing.PAUSE_SECONDS", 0)


@pytest.fixture(scope="session")
def dataset(request):
    """dataset(name) gives (X, y): NAME.svm, or a text-like stand-in, tiny if nothing is timed."""
    usual = 2_000 if request.config.getoption("benchmark_disable") else 100_000

    @cache
    def load(name, n_classes=2, rows=usual):
        path = given_file(name)
        return read(path) if path.exists() else Data(*text_like(rows, n_classes=n_classes))

    return load


@pytest.fixture
def libsvm_file(dataset, tmp_path):
    """libsvm_file(name) gives the path of NAME.svm, or of its stand-in."""

    def find(name: str) -> Path:
        if not (path := given_file(name)).exists():
            write_libsvm(path := tmp_path / path.name, *dataset(name))
        return path

    return find
