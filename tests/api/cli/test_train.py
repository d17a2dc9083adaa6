import gzip
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import passcode
from passcode import load_libsvm, load_model
from passcode.cli.solving import gap_for_excess
from passcode.fast.structs import METHODS
from support.commands import PASSCODE, write_libsvm

pytestmark = pytest.mark.usefixtures("files")


@pytest.mark.parametrize(
    ("flags", "solver", "w"),
    [
        ("", "L2R_L2LOSS_SVC_DUAL", [0.8, 0.8]),
        ("-s 2", "L2R_L2LOSS_SVC", [0.8, 0.8]),
        ("-s 3", "L2R_L1LOSS_SVC_DUAL", [1, 1]),
        ("--solver hinge --cost 0.25", "L2R_L1LOSS_SVC_DUAL", [0.5, 0.5]),
        ("-s 0", "L2R_LR", [0.6748316] * 2),  # w = 2 / (1 + exp(w))
        ("-s 7", "L2R_LR_DUAL", [0.6748316] * 2),
        ("-s 11", "L2R_L2LOSS_SVR", [0.72, 0.72]),
        ("-s 12 -p 0", "L2R_L2LOSS_SVR_DUAL", [0.8, 0.8]),
        ("-s 13 --tube 0.25", "L2R_L1LOSS_SVR_DUAL", [0.75, 0.75]),
        ("-w1 3", "L2R_L2LOSS_SVC_DUAL", [8 / 9] * 2),
        ("-w-1 2 -w-1 1.5", "L2R_L2LOSS_SVC_DUAL", [8 / 9] * 2),
        ("-w+1 2 --class-weight -1 2", "L2R_L2LOSS_SVC_DUAL", [8 / 9] * 2),
        ("-w1 0", "L2R_L2LOSS_SVC_DUAL", [2 / 3] * 2),
    ],
)
def test_flags_state_the_problem(flags, solver, w, shell):
    shell(f"train {flags} --tol 1e-12 x4")
    model = load_model("x4.model")
    assert (model.solver, model.bias) == (solver, None)
    assert model.coef[0] == pytest.approx(w, abs=1e-5)


def test_one_against_the_rest_weighs_only_the_one(shell):
    Path("eye").write_text("0 1:1\n1 2:1\n2 3:1\n")
    shell("train -w0 10 --tol 1e-12 eye")
    assert load_model("eye.model").coef[:, 0] == pytest.approx([20 / 21, -2 / 3, -2 / 3])


@pytest.mark.parametrize(("flag", "bias"), [("-1", None), ("0", 0), ("2.5", 2.5)])
def test_the_certificate_that_is_printed_is_that_of_the_model_written(flag, bias, shell):
    (solve,) = shell.json(f"train -s 3 -c 2 -B {flag} two")["solves"]
    (X, y), model = load_libsvm("two"), load_model("two.model")
    signs = np.where(y == model.labels[0], 1, -1)
    penalty = np.sum(model.coef**2) + (model.intercept[0] / (bias or 1)) ** 2
    losses = np.maximum(1 - signs * model.decision_function(X), 0)
    assert model.bias == bias
    assert solve["primal"] == pytest.approx(penalty / 2 + 2 * losses.sum(), rel=1e-12)
    assert solve["status"] == "converged"
    assert solve["gap"] <= 1e-4


def test_the_log_has_liblinears_lines(shell):
    log = r"optimization finished, #iter = \d+\nObjective value = -0.800000\nnSV = 4\n"
    assert re.match(log + "Primal objective = 0.800000, gap = ", shell("train --tol 1e-9 x4"))
    assert "nSV" not in shell("train -s 7 x4")
    assert shell("train three").count("optimization finished") == 3
    assert shell("train -q x4") == ""


def test_json_keeps_its_fields(shell):
    report = shell.json("train three out")
    assert list(report) == ["version", "model", "labels", "tol", "converged", "solves"]
    assert (report["version"], report["model"], report["labels"]) == (1, "out", [7, -2, 4])
    fields = ["status", "primal", "dual", "gap", "epochs", "method", "n_threads", "n_support"]
    assert [list(solve) for solve in report["solves"]] == 3 * [fields]


@pytest.mark.parametrize(("e", "excess"), [(10, 1e-4), (0.1, 1e-4), (1e-4, 1e-4), (1e-7, 1e-7)])
def test_e_bounds_the_excess_over_the_optimum(e, excess, shell):
    assert 1 / (1 - gap_for_excess(e)) - 1 == pytest.approx(excess, rel=1e-8)
    report = shell.json(f"train -e {e} two")
    assert report["tol"] == gap_for_excess(e)
    assert report["solves"][0]["primal"] <= (1 + excess) * report["solves"][0]["dual"]


@pytest.mark.parametrize("method", ["serial", "lock", "atomic", "auto"])
def test_the_method_and_threads_reach_the_engine(method, shell):
    threads = 3 if method in ("lock", "atomic") else 1
    (solve,) = shell.json(f"train --method {method} -m {threads} two")["solves"]
    assert (solve["method"], solve["n_threads"]) == (method, threads)


def test_a_seed_repeats_the_model(shell):
    for name, seed in zip("abc", (1, 1, 2), strict=True):
        shell(f"train --deterministic --method serial --seed {seed} three {name}")
    assert Path("a").read_text() == Path("b").read_text() != Path("c").read_text()


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("-q --tol 0 --max-epochs 1 two", r"\(max_epochs\) .* a gap of .* raise --max-epochs"),
        ("--tol 0 --max-seconds 1e-9 three", r"\(max_seconds\) .* raise --max-seconds"),
        ("-w3 2 x4", "class label 3 specified in weight is not found"),
        ("one", "every row has the label 5"),
        ("many", "30 classes in 30 rows: for regression, use -s 11"),
    ],
)
def test_a_warning_is_one_line_and_the_model_is_written(line, warning, shell):
    Path("one").write_text("5 1:1\n5 2:1\n")
    write_libsvm("many", np.eye(30), range(30))
    ran = shell.run(f"train {line} model")
    assert ran.status == 0
    assert re.fullmatch(f"passcode train: warning: .*{warning}.*\n", ran.err)
    assert load_model("model").n_features > 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-s 21 -c 2 x4", "-s 21 has its own intercept and no C"),
        ("-s 21 -B 1 x4", "-s 21 has its own intercept"),
        ("-s 21 -w1 2 x4", "-wi weighs classes, but -s 21 is one class"),
        ("-s 21 -n 0 x4", "-n must be above 0 and at most 1"),
        ("-s 21 -C x4", "-C searches for C, and -s 21 has none"),
        ("-s 0 -c inf -C x4", "-C searches for C, and -c inf has none"),
        ("-s 3 -c inf x4", "-c inf needs a smooth loss, but that of -s 3"),
        ("-s 4 --l1-ratio 0.5 x4", "--l1-ratio needs a smooth loss"),
        ("-s 13 --positive x4", "--positive needs a smooth loss"),
        ("--l1-ratio 2 x4", "--l1-ratio: must be from 0 to 1"),
        ("-s 6 --method wild x4", "--method wild does not take -s 6"),
        ("-s 4 --cluster local x4", '--cluster does not take loss="crammer_singer": '),
        ("-c inf --cluster local x4", "--cluster does not take C=inf: "),
        ("-s softmax -B 1 -R -w4 0 three", "needs weight in each class, but 4 has none"),
        ("-s 4 -w4 0 -w7 0 -w-2 0 three", "-wi leaves every class with no weight"),
        ("-s 8 x4", "unknown solver type '8'"),
        ("-R x4", "-R frees the intercept of -B 1"),
        ("-B 2 -R x4", "-R frees the intercept of -B 1"),
        ("-B 1 -R --method wild x4", "--method wild must penalise the bias"),
        ("-B 1 -R -w-1 0 x4", "needs weight in each class, but -1 has none"),
        ("-n 2 x4", "-n is for the one-class SVM.*use -m"),
        ("-x 2 x4", "unrecognized arguments: -x"),
        ("x4 a b", "unrecognized arguments: b"),
        ("", "required: data"),
        ("x4 -c", "-c/--cost: expected one argument"),
        ("-c abc x4", "-c/--cost: 'abc' is not a decimal number"),
        ("-c 0,5 x4", "decimal comma"),
        ("-c 0 x4", "-c/--cost: must be above 0"),
        ("-c nan x4", "not finite"),
        ("-B 1e999 x4", "overflows"),
        ("-e 0 x4", "-e/--excess: must be above 0"),
        ("-e 0.1 --tol 0.1 x4", "not allowed with"),
        ("-s 11 -p -1 x4", "-p/--tube: must be 0 or more"),
        ("-p 0.1 x4", "-p is for regression"),
        ("-s 12 -w1 2 x4", "-wi weighs classes"),
        ("-w1 -2 x4", "-w1 -2 needs"),
        ("-w1.5 2 x4", "-w1.5 2 needs a whole label"),
        ("-w1 0 -w-1 0 x4", "-wi leaves every class with no weight"),
        ("-m 0 x4", "-m/--threads: must be a whole number from 1 to"),
        ("-m 100000 x4", "-m/--threads: must be a whole number from 1 to"),
        (f"--seed {2**64} x4", f"--seed: must be a whole number from 0 to {2**64 - 1}, not"),
        (f"--max-epochs {2**63} x4", f"must be a whole number from 0 to {2**63 - 1}, not"),
        pytest.param(f"--seed {'9' * 5000} x4", "a whole number from 0 to", id="5000 digits"),
        ("--seed 1.5 x4", "--seed: must be a whole number from 0 up, not '1.5'"),
        ("-v 1 x4", "-v/--folds: must be a whole number from 2"),
        ("--method fast x4", f"choose from.*{METHODS[-1]}"),
        ("--method atomic -m 2 --deterministic x4", "deterministic"),
        ("absent", "absent: No such file"),
        (". model", r"\.: Is a directory"),
        ("x4 absent/model", "absent/model: No such file"),
        ("x4 ''", "name of a file cannot be empty"),
        ("x4 ./x4", "x4 is an input"),
        ("x4 two", "two is a data file"),
        ("-", "name the model file"),
        ("real", "real, line 4: the label .* is not a class.*-s 11"),
    ],
)
def test_what_cannot_be_honoured_is_refused(line, cause, shell):
    assert re.match(f"passcode train: .*{cause}", shell.refusal(f"train {line}"))


def test_flags_may_come_anywhere_and_the_default_model_is_here(shell):
    os.mkdir("folder")
    os.rename("x4", "folder/-w1")
    shell("train folder/-w1 -s 3")
    shell("train folder/-w1 -s 3 other")
    for name in ("-w1.model", "other"):
        assert load_model(name).solver == "L2R_L1LOSS_SVC_DUAL"


def test_packed_data_in_and_the_model_out_through_pipes():
    packed = gzip.compress(Path("x4").read_bytes())
    child = subprocess.run([*PASSCODE, "train", "-", "-"], input=packed, capture_output=True)
    assert child.stderr.startswith(b"optimization finished")
    Path("model").write_bytes(child.stdout)
    assert passcode.load_model("model").coef[0] == pytest.approx([0.8, 0.8], abs=0.02)


def test_every_seed_that_python_takes_is_taken(shell, files):
    shell(f"train -v 2 --seed {2**64 - 1} two")
