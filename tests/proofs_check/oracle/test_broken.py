import pytest

from passcode.proofs_check import check_solver
from passcode.proofs_check.oracle.broken import BROKEN
from passcode.proofs_check.oracle.case import OPTIONS


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_solver_is_caught_and_diagnosed(name, no_shrinking):
    broken = BROKEN[name]
    report = check_solver(broken.fit, losses=[broken.loss], options=OPTIONS)
    assert not report.passed
    first = report.failed[0]
    diagnosis = first.failure.diagnosis
    assert (first.id, diagnosis and diagnosis.id) == (broken.caught_by, broken.diagnosis)
