"""Real processes, killed with SIGKILL."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import dask
import psutil
import pytest

import passcode
from passcode.distributed import solve
from passcode.distributed.cluster import connect, start_local
from support import assert_certified, sample
from support.clusters import lazy
from support.commands import PASSCODE, write_libsvm
from support.rounds import posed

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def processes():
    timeouts = {
        # Or Dask gives up a worker that is killed again just as it checks on the first death.
        "distributed.deploy.lost-worker-timeout": "1h",
        "distributed.comm.timeouts.connect": "8s",  # How long it may call a dead worker.
    }
    with dask.config.set(timeouts), start_local(2) as cluster, connect(cluster) as client:
        yield client


@pytest.fixture
def data(tmp_path):
    X, y, _ = sample("hinge", n=400, d=10)
    X.sum_duplicates()
    write_libsvm(tmp_path / "data", X, y)
    return tmp_path / "data"


def test_a_local_cluster_listens_only_on_loopback(processes):
    pids = [os.getpid(), *processes.run(os.getpid).values()]
    sockets = [socket for pid in pids for socket in psutil.Process(pid).net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_killing_one_worker_and_then_all_ends_certified(processes, data):
    victims, killed = {2.0: 1, 5.0: 2}, []

    def kill(progress):
        if count := victims.pop(progress.epochs, 0):
            processes.wait_for_workers(2)
            killed.extend(pids := list(processes.run(os.getpid).values())[:count])
            for pid in pids:
                os.kill(pid, signal.SIGKILL)

    result = solve(data, client=processes, tol=1e-3, callback=kill)
    assert len(killed) == 3
    alpha = processes.compute(result.alpha).result()
    assert_certified(replace(result, alpha=alpha), *passcode.load_libsvm(data), {}, 1e-3)


def test_a_killed_worker_does_not_stop_newton(processes):
    X, y, keywords = posed("softmax with a bias and L1")
    processes.wait_for_workers(2)
    victims = [next(iter(processes.run(os.getpid).values()))]

    def kill(progress):
        if progress.epochs == 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = solve(lazy(X), y, client=processes, tol=1e-6, callback=kill, **keywords)
    assert not victims
    alpha = processes.compute(result.alpha).result()
    assert_certified(replace(result, alpha=alpha), X, y, keywords, 1e-6)


def test_a_killed_client_resumes_from_its_checkpoint(processes, data, tmp_path):
    checkpoint, model = tmp_path / "checkpoint", tmp_path / "model"
    flags = ["-s", "3", "--cluster", processes.scheduler.address, "--checkpoint", checkpoint]
    command = [*PASSCODE, "train", *flags, "--json", data, model]
    with subprocess.Popen([*command, "--tol", "0", "--max-epochs", "100000"]) as endless:
        while not checkpoint.exists() and endless.poll() is None:
            time.sleep(0.02)
        endless.kill()
    assert endless.returncode == -signal.SIGKILL and not model.exists()

    with pytest.warns(passcode.ConvergenceWarning):
        saved = solve(data, client=processes, checkpoint=checkpoint, tol=0, max_epochs=0)
    assert saved.dual > 0  # A fresh start has 0.
    (resumed,) = json.loads(subprocess.check_output([*command, "--tol", "1e-2"]))["solves"]
    X, y = passcode.load_libsvm(data)
    w, best = passcode.load_model(model).coef[0], passcode.solve(X, y, tol=1e-8)
    assert resumed["status"] == "converged" and saved.dual <= resumed["dual"] <= best.primal
    assert passcode.certify(X, y, w, best.alpha).gap <= 1e-2


DYING_CLIENT = """
import json, os, signal, sys
from distributed import Client
import passcode.distributed

address, data, checkpoint, keywords = sys.argv[1:]

def die(progress):
    if progress.epochs >= 2 and os.path.exists(checkpoint):
        os.kill(os.getpid(), signal.SIGKILL)

with Client(address):
    passcode.distributed.solve(
        data, checkpoint=checkpoint, callback=die, tol=0, **json.loads(keywords)
    )
"""


@pytest.mark.parametrize("model", ["hinge with an intercept", "softmax", "Lasso"])
def test_a_killed_client_resumes_each_kind_of_model(processes, tmp_path, model):
    X, y, keywords = posed(model)
    X.sum_duplicates()
    write_libsvm(data := tmp_path / "data", X, y)
    checkpoint = tmp_path / "checkpoint"
    arguments = processes.scheduler.address, data, checkpoint, json.dumps(keywords)
    assert subprocess.call([sys.executable, "-c", DYING_CLIENT, *arguments]) == -signal.SIGKILL

    result = solve(data, client=processes, checkpoint=checkpoint, **keywords)
    fresh = solve(data, client=processes, tol=1e9, **keywords)
    assert result.history[0].primal < fresh.history[0].primal
    alpha = processes.compute(result.alpha).result()
    assert_certified(replace(result, alpha=alpha), *passcode.load_libsvm(data), keywords, 1e-4)
