"""Trains on generated data of large sizes, and prints the time and memory that it takes."""

import argparse
import ctypes
import math
from time import perf_counter

import numpy as np
from scipy import sparse

import passcode
from passcode.reference.arrays import Vector

from .data import Data
from .memory import peak, reset_peak

# Rows, features, values in a row, and their type.
SIZES = {
    "rcv1/10": (67_740, 47_236, 73, np.float64),
    "rcv1": (677_399, 47_236, 73, np.float64),
    "kddb": (19_264_097, 29_890_095, 29, np.float32),
    "tripadvisor": (196_203, 52_684, 69, np.float64),
    "tripadvisor*10": (1_962_030, 52_684, 69, np.float64),
}
FREE = {"fit_intercept": True}
MODELS = {
    "hinge": {},
    "intercept": {"loss": "logistic", **FREE},
    "softmax": {"loss": "softmax", **FREE},
    "crammer-singer": {"loss": "crammer_singer"},
    "columns": {"loss": "squared_error", **FREE},
    "lasso": {"loss": "squared_error", "l1_ratio": 1.0, "C": 0.1, **FREE},
    "l1-logistic": {"loss": "logistic", "l1_ratio": 1.0, **FREE},
    "one-class": {"loss": "one_class"},
}
N_OUTPUTS = 5
CHUNK_ROWS = 100_000


def zipf_rows(n_rows: int, n_features: int, length: int, dtype: type) -> Data:
    """Unit rows whose features follow Zipf's law, scattered over the columns, and noisy scores."""
    random = np.random.default_rng(0)
    edges = np.geomspace(length, n_features, length + 1).astype(np.int64) - length
    scatter = next(k for k in range(n_features // 3, n_features) if math.gcd(k, n_features) == 1)
    rule = random.standard_normal(n_features, np.float32)
    columns, scores = np.empty((n_rows, length), np.int32), np.empty(n_rows)
    for start in range(0, n_rows, CHUNK_ROWS):
        chunk = columns[start : start + CHUNK_ROWS]
        ranks = edges[:-1] + (random.random(chunk.shape) * np.diff(edges)).astype(np.int64)
        chunk[:] = np.sort(ranks * scatter % n_features)
        scores[start : start + CHUNK_ROWS] = rule[chunk].sum(axis=1) + random.normal(
            size=len(chunk)
        )
    values = np.full(columns.size, length**-0.5, dtype)
    offsets = np.arange(0, columns.size + 1, length, dtype=np.int32)
    X = sparse.csr_array((values, columns.ravel(), offsets), (n_rows, n_features))
    return Data(X, scores)


def labels_for(model: str, scores: Vector) -> Vector:
    """The scores are cut into equal shares, for classes or for columns that each mark one."""
    classes = np.digitize(scores, np.quantile(scores, np.arange(1, N_OUTPUTS) / N_OUTPUTS))
    if model == "columns":
        return np.eye(N_OUTPUTS)[classes]
    if model in ("softmax", "crammer-singer"):
        return classes.astype(float)
    return np.where(scores > np.median(scores), 1.0, -1.0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES)[:3])
    parser.add_argument("--methods", nargs="+", default=["auto", "serial", "atomic", "wild"])
    parser.add_argument("--models", nargs="*", choices=MODELS, help="by auto; alone, all of them")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--max-epochs", type=int, default=1000)
    parser.add_argument("--tol", type=float, default=1e-3)
    options = parser.parse_args()
    runs = {method: {"method": method} for method in options.methods}
    if options.models is not None:
        runs = {model: MODELS[model] for model in options.models or MODELS}
    settings = {"n_threads": options.threads, "tol": options.tol, "max_epochs": options.max_epochs}
    for size in options.sizes:
        X, scores = zipf_rows(*SIZES[size])
        print(f"{size}: X takes {(X.data.nbytes + X.indices.nbytes) / 1e6:.0f} MB")
        for name, keywords in runs.items():
            y = labels_for(name, scores)
            ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed would hide the need
            before, began = reset_peak(), perf_counter()
            result = passcode.solve(X, y, **settings, **keywords)
            seconds, extra = perf_counter() - began, peak() - before
            print(
                f"  {name:15}{seconds:7.2f} s{result.epochs:6.1f} epochs  gap {result.gap:.1e}"
                f"{1e9 * seconds / max(result.epochs, 1) / X.nnz:6.1f} ns a value and epoch"
                f"{extra / 1e6:6.0f} MB extra",
                flush=True,
            )
            del result


if __name__ == "__main__":
    main()
