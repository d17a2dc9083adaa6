"""--cluster and --checkpoint."""

import errno
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import passcode
from support import sample
from support.clusters import start_in_this_process
from support.commands import PASSCODE, write_libsvm

SAMPLE = Path(__file__).parents[1] / "files/samples/x4_v1.checkpoint"


@pytest.fixture(scope="module")
def cluster():
    with start_in_this_process(2) as running:
        yield f"--cluster {running.scheduler_address}"


@pytest.mark.parametrize(
    "problem",
    [
        "-s 0 -c 0.1 -B 1 -w7 2 three",
        "-s 12 -c 0.1 real",
        "-s softmax -B 1 -R -w7 2 three",
        "-s 6 three",
    ],
)
def test_a_cluster_trains_the_same_model(shell, files, cluster, problem):
    here = shell.json(f"train {problem} --tol 1e-4 here")
    there = shell.json(f"train {problem} --tol 1e-4 there {cluster}")
    assert there["converged"] and there["labels"] == here["labels"]
    for ours, theirs in zip(here["solves"], there["solves"], strict=True):
        assert ours["primal"] == pytest.approx(theirs["primal"], rel=1e-4)
        assert theirs["n_support"] == pytest.approx(ours["n_support"], rel=0.1)
    expected = passcode.load_model("here").coef
    assert passcode.load_model("there").coef == pytest.approx(expected, abs=0.05)


def test_a_local_cluster_is_silent(files):
    command = [*PASSCODE, "train", "--cluster", "local", "-m", "2", "--tol", "0.1", "--json", "x4"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    (solved,) = json.loads(ran.stdout)["solves"]
    assert (ran.stderr, solved["status"], solved["n_threads"]) == ("", "converged", 2)


def test_a_bad_line_on_a_worker_is_one_line_here(shell, cluster):
    Path("bad").write_text("1 1:1\n" * 30 + "1.5 1:1\n")
    assert "bad, line 31" in shell.refusal(f"train bad {cluster}")


def test_a_bad_row_on_a_worker_is_counted_from_the_top_of_the_file(shell, cluster):
    Path("bad").write_text("1 1:1\n" * 30 + "-1 1:1e200\n")
    assert "bad, row 31 (not counting" in shell.refusal(f"train bad {cluster}")


def test_a_checkpoint_moves_between_one_machine_and_a_cluster(shell, files, cluster):
    def epochs(flags):
        solves = shell.json(f"train -s 0 -c 0.1 three --checkpoint saved {flags}")["solves"]
        return [solve["epochs"] for solve in solves]

    assert min(epochs(f"--tol 1e-3 {cluster}")) > 0
    assert epochs("--tol 0.02") == [0, 0, 0]
    assert min(epochs("--tol 1e-12")) > 0
    assert epochs(f"--tol 1e-11 {cluster}") == [0, 0, 0]
    assert sorted(map(str, Path().glob("saved*"))) == ["saved", "saved.2", "saved.3"]
    assert "made for C=0.1" in shell.refusal(f"train -s 0 -c 2 three --checkpoint saved {cluster}")


@pytest.mark.parametrize("on_cluster", [False, True])
@pytest.mark.parametrize("fault", ["No space left", "No such file"])
def test_a_checkpoint_that_cannot_be_saved_costs_a_warning_not_the_model(
    shell, files, cluster, monkeypatch, on_cluster, fault
):
    def replace(draft, path, replace=os.replace):
        if "saved" in path and fault == "No space left":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), draft)
        if "saved" in path:
            shutil.rmtree("disk")
        replace(draft, path)

    line = "train -s 0 -c 0.1 --tol 1e-3 three"
    shell(f"{line} expected")
    Path("disk").mkdir()
    monkeypatch.setattr(os, "replace", replace)
    ran = shell.run(f"{line} model --checkpoint disk/saved {cluster * on_cluster}")
    assert ran.status == 0
    for name, warning in zip(["saved", "saved.2", "saved.3"], ran.err.splitlines(), strict=True):
        assert f"warning: the checkpoint disk/{name} could not be saved ({fault}" in warning
    expected = passcode.load_model("expected").coef
    assert passcode.load_model("model").coef == pytest.approx(expected, abs=0.1)


def test_a_killed_job_resumes_on_one_machine(shell):
    X, y, _ = sample("hinge", n=3000, d=300, density=0.02)
    X.sum_duplicates()
    write_libsvm("data", X, y)
    line = "train -s 3 -c 10 data --checkpoint saved"
    endless = f"{line} --method serial --tol 0 --max-epochs 1000000000"
    with subprocess.Popen([*PASSCODE, *endless.split()]) as job:
        while not Path("saved").exists() and job.poll() is None:
            time.sleep(0.002)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    start = json.loads(shell.run(f"{line} --max-epochs 0 --json").out)["solves"][0]
    assert start["dual"] > 0  # A fresh start has 0.
    assert shell.json(f"{line} --max-epochs 100000")["converged"]


def test_version_1_is_still_read(shell, files):
    shutil.copy(SAMPLE, "saved")
    (solved,) = shell.json("train -B 1 x4 --checkpoint saved")["solves"]
    assert (solved["status"], solved["epochs"]) == ("converged", 0)


@pytest.mark.parametrize(
    ("flags", "old", "new", "cause"),
    [
        ("-B 1 -s 3", "", "", "loss=squared_hinge, not loss=hinge"),
        ("-B 1 -c 2", "", "", "C=1.0, not C=2.0"),
        ("", "", "", "bias=1.0, not bias=None"),
        ("-B 1 -w1 2", "", "", "other weights"),
        ("-B 1", "2:-1", "2:-1.000001", "other data"),
        ("-B 1", "1 1:1\n1 2:1", "1 2:1\n1 1:1", "other data"),
        ("-B 1", "-1 2:", "1 2:", "other labels"),
        ("-B 1", "-1 2:-1\n", "", "n_rows=4, not n_rows=3"),
    ],
)
def test_a_checkpoint_of_another_problem_is_refused(shell, files, flags, old, new, cause):
    shutil.copy(SAMPLE, "saved")
    Path("x4").write_text(Path("x4").read_text().replace(old, new))
    assert f"made for {cause}:" in shell.refusal(f"train {flags} x4 --checkpoint saved")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--checkpoint x4", "x4 is not a passcode checkpoint"),
        ("--checkpoint x4.model", "both the model and the checkpoint"),
        ("--checkpoint nowhere/saved", "No such file"),
        ("--checkpoint -", "regular file"),
        ("--checkpoint saved -v 2", "neither"),
        ("--cluster local -C", "neither"),
        ("--cluster local --method wild", "its own methods"),
        ("--cluster local --deterministic", "cannot be promised"),
        ("--cluster ''", "needs a scheduler's address"),
        ("{} -m 2", "leave out -m"),
    ],
)
def test_refusals(shell, files, cluster, flags, message):
    assert message in shell.refusal(f"train x4 {flags.format(cluster)}")
