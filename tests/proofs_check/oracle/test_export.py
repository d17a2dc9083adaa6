"""Reads the files as docs/oracle.md describes them, the way a port in another language would."""

import json
from pathlib import Path

import numpy as np
import pytest

import passcode
from passcode.proofs_check import check_solver
from passcode.proofs_check.oracle.broken import BROKEN
from passcode.proofs_check.oracle.export import export
from passcode.reference.statement import find_loss

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    export(folder, ["hinge", "logistic", "squared_epsilon_insensitive"])
    return folder


def listed(folder, kind):
    return [folder / name for name in json.loads((folder / "manifest.json").read_text())[kind]]


def read(path):
    record = json.loads(path.read_text(), parse_constant=pytest.fail)
    X, y = passcode.load_libsvm(
        path.parent / record["data"], n_features=record["features"], zero_based=False
    )
    assert record["version"] == 1 and len(y) == record["rows"]
    return record, X, y


def test_each_problem_comes_with_a_certified_optimum(vectors):
    paths = listed(vectors, "problems")
    assert len(paths) > 150
    for path in [*paths, *listed(SAMPLES, "problems")]:
        record, X, y = read(path)
        problem = {key: record[key] for key in ("loss", "C", "epsilon", "sample_weight", "bias")}
        w, alpha = record["optimum"]["w"], record["optimum"]["alpha"]
        intercept = w.pop() * record["bias"] if record["bias"] else 0.0
        primal, _, gap = passcode.certify(X, y, w, alpha, intercept=intercept, **problem)
        assert gap <= 1e-9 and primal == pytest.approx(record["optimum"]["primal"], rel=1e-12)


def test_each_trace_can_be_replayed(vectors):
    for path in [*listed(vectors, "traces"), *listed(SAMPLES, "traces")]:
        record, X, y = read(path)
        loss, steps = find_loss(record["loss"], record["epsilon"]), record["steps"]
        rows, b = (
            (X.toarray() * y[:, None], np.ones_like(y)) if loss.classifies else (X.toarray(), y)
        )
        alpha, (made, kept) = np.zeros(len(y)), np.zeros((2, len(steps), X.shape[1]))
        for j, step in enumerate(steps):
            i, recent = step["row"], max(j - record["tau"], 0)
            seen = np.r_[kept[:recent], made[recent:j]]
            for t, feature in step["misses"]:
                seen[t, feature] = 0
            view = seen.sum(axis=0)
            best = loss.step(alpha[i], rows[i] @ view, rows[i] @ rows[i], b[i], record["C"])
            made[j] = kept[j] = (best - alpha[i]) * rows[i]
            kept[j, step["lost"]], alpha[i] = 0, best
            expected = [*step["read"], step["alpha"], *step["w"]]
            assert [*view, best, *kept.sum(axis=0)] == pytest.approx(expected, abs=1e-12)
        assert any(step["misses"] for step in steps) == ("serial" not in path.name)
        assert any(step["lost"] for step in steps) == ("lost_writes" in path.name)


def keys(value):
    """Every path of keys in a JSON value."""
    if isinstance(value, list):
        return set().union(*map(keys, value))
    pairs = value.items() if isinstance(value, dict) else ()
    return {(key, *rest) for key, inner in pairs for rest in {(), *keys(inner)}}


def test_files_keep_the_fields_of_version_1(vectors, no_shrinking):
    report = check_solver(BROKEN["flipped sign"].fit, losses=["hinge"])
    (vectors / "report.json").write_text(report.to_json())
    samples = list(SAMPLES.rglob("*.json"))
    assert len(samples) == 4
    for sample in samples:
        old, new = (
            json.loads(path.read_text()) for path in (sample, vectors / sample.relative_to(SAMPLES))
        )
        assert keys(old) == keys(new) and old["format"] == new["format"]
