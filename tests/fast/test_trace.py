"""What the engine says of itself: the methods that ran, and its tuning constants."""

import re

import numpy as np
import pytest

import passcode
from passcode.fast import columns, data
from passcode.fast.lab import tuned, tuning
from passcode.fast.settings import Settings
from passcode.fast.solver import solve_stated
from passcode.fast.structs import METHODS
from passcode.reference.statement import state
from passcode.synthetic import text_like
from support import ROOT, assert_certified, sample


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_named_method_is_its_whole_trace(method):
    X, y, keywords = sample("squared_hinge")
    result = passcode.solve(X, y, method=method, n_threads=1, tol=1e-2, C=0.01, **keywords)
    assert result.trace == ((method, result.epochs, result.history[-1].seconds),)


def test_the_stages_add_up_to_the_solve():
    X, y, keywords = sample("hinge", n=2000, d=10)
    settings = tuned(Settings(tol=1e-9), {"choice.first_budget_share": 1e-9})
    result = solve_stated(state(X, y, **keywords, C=1e4), settings)
    assert [stage.method for stage in result.trace] == ["proximal-descent", "newton-cholesky"]
    _, epochs, seconds = zip(*result.trace, strict=True)
    assert min(*epochs, *seconds) > 0
    assert (sum(epochs), sum(seconds)) == pytest.approx(result.history[-1][:2])


def test_each_row_of_the_table_has_its_own_name_and_a_meaning():
    table = (ROOT / "csrc/auto/tuning.def").read_text()
    assert list(tuning()) == re.findall(r"^TUNE\(([\w.]+),", table, re.MULTILINE)
    assert all(constant.meaning for constant in tuning().values())


def test_an_override_changes_the_choice_and_the_tables_own_values_do_not():
    X, y, keywords = sample("logistic", n=2000, d=10)
    problem, settings = state(X, y, **keywords, C=100), Settings()
    no_factor = {"primal.cost.always_narrow": 1, "primal.cost.dearest_factor": 1e-9}
    plain, same, other = (
        solve_stated(problem, each)
        for each in (settings, tuned(settings, {}), tuned(settings, no_factor))
    )
    assert np.array_equal(plain.w, same.w)
    assert (plain.trace[-1].method, other.trace[-1].method) == ("newton-cholesky", "newton-cg")


@pytest.mark.slow
@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_no_constant_bears_on_what_a_certificate_proves(factor):
    problems = [
        (*sample("hinge", n=3000, d=8)[:2], {"loss": "hinge", "C": 30, "bias": 1}),
        (*text_like(1500, 400, 12), {"loss": "logistic", "C": 10, "bias": 1}),
    ]
    for name, constant in tuning().items():
        changes = {"threads.least_values": 1000, name: min(constant.value * factor, 1e9)}
        settings = tuned(Settings(n_threads=2, max_epochs=30), changes)
        for X, y, keywords in problems:
            assert_certified(solve_stated(state(X, y, **keywords), settings), X, y, keywords)


@pytest.mark.parametrize("changes", [{"no.such": 1}, {"model.tall_ratio": 0}, {"cg": np.nan}])
def test_a_bad_override_is_refused_by_name(changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        tuned(Settings(), changes)


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: passcode.solve_path(X, np.sign(y - 0.5), [0.1, 1, 10]),
        lambda X, y: passcode.cross_validate(X, y, [0.1, 1]),
        lambda X, y: passcode.cross_validate(X / 100, y),
        lambda X, y: passcode.LinearSVC().fit(X, y),
        lambda X, y: passcode.Ridge(method="serial", alpha=100).fit(X, np.c_[y, y**2]),
    ],
    ids=["path", "folds", "search", "classes", "targets"],
)
def test_x_is_checked_once_for_all_its_solves(fit, monkeypatch):
    checks, solves_that_check = [], []
    for module in (data, columns):

        def spy(function, *arguments, invoke=module.invoke, **keywords):
            if function == "passcode_check":
                checks.append(function)
            if function == "passcode_fit_columns":
                solves_that_check.extend([arguments[3].data is None] * len(arguments[0]))
            invoke(function, *arguments, **keywords)

        monkeypatch.setattr(module, "invoke", spy)
    fit(sample("hinge", n=90)[0], np.arange(90) % 3)
    assert len(checks) == 1 and len(solves_that_check) > 1 and not any(solves_that_check)
