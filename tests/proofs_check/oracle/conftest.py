"""The tests put the same problems to dozens of solvers. Each optimum is worked out only once."""

import pickle

import pytest

from passcode.proofs_check.oracle import run, shrink
from passcode.reference import direct


def remembering(function, key):
    answers = {}

    def remembered(*arguments):
        if (name := pickle.dumps(key(*arguments))) not in answers:
            answers[name] = pickle.dumps(function(*arguments))
        return pickle.loads(answers[name])  # A copy, for the caller to change if it likes.

    return remembered


def content(problem):
    return problem.X.toarray(), problem.b, problem.C, problem.loss


optimum = remembering(direct.optimum, content)
is_slow = remembering(run._is_slow, lambda case, tol: (content(case.problem), tol))


@pytest.fixture
def no_shrinking(monkeypatch):
    monkeypatch.setattr(shrink, "_MAX_CALLS", 0)


@pytest.fixture(autouse=True)
def shared_optima(monkeypatch):
    monkeypatch.setattr(direct, "optimum", optimum)
    monkeypatch.setattr(run, "_is_slow", is_slow)
