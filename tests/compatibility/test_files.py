"""Files that v0.1.0 wrote open, and give the results that it recorded (see write_samples.py)."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import passcode
from passcode.reference import simulate
from passcode.reference.asynchrony import Schedule
from support.clusters import start_in_this_process
from support.commands import Shell

RELEASE = Path(__file__).with_name("v0.1.0")
RESULTS = json.loads((RELEASE / "results.json").read_text())
X, Y = passcode.load_libsvm(RELEASE / "rows.svm")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
every_estimator = pytest.mark.parametrize(
    "name", ["LinearSVC", "LogisticRegression", "LinearSVR", "Ridge"]
)


def assert_as_recorded(thing, record, tolerance=1e-12):
    """Each attribute, and each method's answer for X."""
    for name, expected in record.items():
        value = getattr(thing, name)
        value = np.asarray(value(X) if callable(value) else value)
        assert value == pytest.approx(np.asarray(expected), abs=tolerance), name


def unpickle(name):
    return pickle.loads((RELEASE / f"{name}.pickle").read_bytes())


def test_a_model_predicts_the_same_and_is_written_back_the_same(tmp_path):
    model = passcode.load_model(RELEASE / "logistic.model")
    assert_as_recorded(model, RESULTS["model"])
    passcode.save_model(model, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (RELEASE / "logistic.model").read_bytes()


@pytest.fixture(params=["one machine", "cluster"])
def where(request):
    if request.param == "one machine":
        yield ""
        return
    with start_in_this_process(2) as cluster:
        yield f"--cluster {cluster.scheduler_address}"


def test_a_job_resumes_where_it_stopped_and_reaches_the_model(tmp_path, monkeypatch, capfd, where):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "copy"))
    shell, line = Shell(capfd), "train -s 0 -c 2 -B 1 -w7 3 rows.svm model --checkpoint checkpoint"
    line = f"{line} {where}"
    solves = json.loads(shell.run(f"{line} --max-epochs 0 --json").out)["solves"]
    assert [solve["dual"] for solve in solves] == pytest.approx(RESULTS["checkpoint"], rel=1e-9)
    assert shell.json(f"{line} --tol 1e-10")["converged"]
    assert_as_recorded(passcode.load_model("model"), RESULTS["model"], 1e-3)


def test_a_schedule_replays_the_same_and_is_written_back_the_same(tmp_path):
    schedule = Schedule.load(RELEASE / "schedule.json")
    run = simulate(X, np.sign(Y), method="wild", tau=3, schedule=schedule)
    assert_as_recorded(run, RESULTS["schedule"])
    schedule.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (RELEASE / "schedule.json").read_bytes()


@every_estimator
def test_a_pickle_is_whole_and_predicts_the_same(name):
    model, record = unpickle(name), RESULTS[name]
    assert type(model) is getattr(passcode, name)
    assert model.get_params().items() >= record["parameters"].items()
    assert_as_recorded(model, record["fitted"] | record["answers"])


@every_estimator
def test_a_pickle_refits_from_where_it_was(name):
    model, record = unpickle(name), RESULTS[name]
    model.set_params(tol=1e-6, method="serial")  # auto needs too few passes to show a warm start.
    cold = clone(model).fit(X, record["y"])
    assert_as_recorded(model.fit(X, record["y"]), record["answers"], 1e-2)
    assert np.max(model.n_iter_) < np.max(cold.n_iter_)


@pytest.mark.parametrize("name", ["LogisticRegression", "LinearSVR"])
def test_a_pickle_is_saved_as_a_model_file(name, tmp_path):
    passcode.save_model(unpickle(name), tmp_path / "model")
    assert_as_recorded(passcode.load_model(tmp_path / "model"), RESULTS[name]["answers"])
