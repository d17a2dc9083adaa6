"""The race still runs, on files too small to say anything about speed."""

import csv
import subprocess
import sys
import time

import numpy as np
import pytest

from benchmarks import race
from benchmarks.cases import SUITES, Entry
from benchmarks.contestants import Contestant, peers
from benchmarks.data import dense, embeddings, topics
from benchmarks.measure import Judge, Outcome, measure
from support import ROOT
from support.commands import write_libsvm


@pytest.mark.parametrize(
    ("options", "name", "data", "n_cases"),
    [
        ("paper --losses logistic", "tiny", dense(300, 5, decay=0.0), 1),
        ("paper --losses logistic --intercept", "tiny", dense(300, 5, decay=0.0), 1),
        ("l1 l1-gap", "rcv1_subset", dense(300, 5, decay=0.0), 4),
        ("intercept", "news20_multiclass", topics(120, 30, 3), 1),
        ("classes", "embeddings_100", embeddings(120, 5, 3), 2),
    ],
)
def test_race(tmp_path, capsys, options, name, data, n_cases):
    write_libsvm(tmp_path / f"{name}.svm", *data)
    common = f"--sets {name} --peers liblinear sklearn --threads 1 --suites {options}"
    race.main([str(tmp_path), "--out", str(tmp_path), *common.split()])
    assert "geometric mean" in capsys.readouterr().out
    with open(tmp_path / "race.csv") as file:
        rows = [row for row in csv.DictReader(file) if float(row["seconds"]) < np.inf]
    finishers = [row["contestant"] for row in rows]
    assert finishers.count("auto") == n_cases
    assert (
        len(
            {
                row["case"]
                for row in rows
                if row["contestant"] != "auto" and row["contestant"].startswith(("scikit", "LIB"))
            }
        )
        == n_cases
    )
    assert (tmp_path / "race.png").stat().st_size > 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scouting_finds_the_fewest_iterations_that_are_accurate():
    judge = Judge(Entry("tiny", "softmax", 10.0).case(*embeddings(120, 5, 3), n_threads=1))
    [lbfgs] = peers(judge.case, ["sklearn"])
    outcome = measure(lbfgs, judge)
    assert len(outcome.trace) == 1
    assert judge.excess(lbfgs.fit(judge.case, outcome.setting - 1)[1]) > judge.accuracy


def test_a_peer_that_is_cut_off_is_shown_as_a_bound():
    judge = Judge(Entry("tiny", "logistic", 1.0).case(*dense(300, 5, decay=0.0), n_threads=1))
    endless = Contestant("endless", lambda case, setting: time.sleep(600), ladder=[1])
    heat = {"auto": Outcome(0.001), "endless": measure(endless, judge, limit=0.01)}
    assert race.verdict(heat) == "over 10.0"


def test_a_threaded_peer_that_is_quick_is_not_cut_off():
    """In a fresh process, since the peer must not have run in this one."""
    script = """
from benchmarks.cases import Entry
from benchmarks.contestants import peers
from benchmarks.data import dense
from benchmarks.measure import Judge, measure

case = Entry("tiny", "logistic", 1.0).case(*dense(2000, 20, decay=0.0), n_threads=2)
*_, newton = peers(case, ["liblinear"])
assert not measure(newton, Judge(case), limit=30).was_cut_off
"""
    subprocess.check_call([sys.executable, "-c", script], cwd=ROOT)


def test_every_set_of_a_suite_can_be_generated():
    assert {entry.data for suite in SUITES.values() for entry in suite} <= set(race.STAND_INS)
