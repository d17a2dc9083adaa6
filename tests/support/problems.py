"""The reference's `Problem`s, for tests of the theory."""

from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis.strategies import SearchStrategy
from scipy import sparse

from passcode.proofs_check.strategies import problems
from passcode.proofs_check.theorems.constants import folded
from passcode.reference.problem import Problem


def posed(**limits: Any) -> SearchStrategy[Problem]:
    return problems(**limits).map(lambda drawn: Problem.of(*drawn[:2], **drawn[2]))


def copies_of(block: Problem, copies: int) -> Problem:
    """Each copy on features of its own. The first rows are the block's."""
    one = folded(block, np.tile(np.arange(block.n), copies))
    return Problem(replace(one, X=sparse.csr_array(sparse.kron(sparse.identity(copies), block.X))))
