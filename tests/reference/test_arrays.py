import re

import numpy as np
import pytest
from scipy import sparse

from passcode.reference.arrays import as_count, as_matrix, as_number, as_vector


def changed(X, **attributes):
    vars(X).update({name: np.array(value) for name, value in attributes.items()})
    return X


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_the_solvers_can_read_is_borrowed(store, dtype):
    X = store(np.eye(2, dtype=dtype))
    assert as_matrix(X) is X


@pytest.mark.parametrize("store", [sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_other_sparse_matrices_become_csr_and_are_left_alone(store, dtype):
    dense = np.array([[0, 100, 0], [3, 0, 0], [0, 0, 0]], dtype)
    X = as_matrix(given := store(dense))
    assert (X.format, X.dtype) == ("csr", np.float32 if dtype == np.float32 else np.float64)
    assert np.array_equal(X.toarray(), dense) and given.dtype == dtype


@pytest.mark.parametrize("given", [np.eye(2, 3).T, np.eye(3, 2, dtype=object), np.eye(3, 2) > 0])
def test_other_arrays_become_rows_of_float64(given):
    X = as_matrix(given)
    assert X.dtype == np.float64 and X.flags.c_contiguous and np.array_equal(X, np.eye(3, 2))
    column = as_vector("y", given[:, 0], 3)
    assert column.dtype == np.float64 and column.flags.c_contiguous


def test_converted_values_share_the_structure():
    X = sparse.csr_array(np.eye(2, 3, dtype=int))
    assert as_matrix(X).indices is X.indices


@pytest.mark.parametrize(
    ("X", "kind", "complaint"),
    [
        ([1.0], ValueError, "X must have two dimensions (rows, features), not shape (1,)"),
        (np.ones((0, 2)), ValueError, "X has no rows"),
        ([[1], [1, 2]], TypeError, "X must be an array of real numbers: setting an array"),
        ([["1"]], TypeError, "X must hold real numbers, not <U1"),
        (sparse.csr_array([[1j]]), TypeError, "X must hold real numbers, not complex128"),
        (np.ma.array([[1.0]], mask=True), ValueError, "X has masked entries"),
        (changed(sparse.csr_array([[1.0, 2]]), indptr=[0]), ValueError, "CSR: 1 rows, 1 row"),
        (changed(sparse.csr_array([[1.0, 2]]), indices=[0]), ValueError, "1 column indices and 2"),
        (changed(sparse.csc_array([[1.0], [2]]), indices=[0, 2]), ValueError, "must be < 2"),
    ],
)
def test_a_bad_matrix_is_refused(X, kind, complaint):
    with pytest.raises(kind, match=re.escape(complaint)):
        as_matrix(X)


@pytest.mark.parametrize(
    ("values", "per", "complaint"),
    [
        ([1], {}, "v must have shape (2,), one value per row of X, not (1,)"),
        ([1, np.inf], {}, "v must be finite, but row 1 has inf"),
        ([np.nan, np.inf], {"per": "feature"}, "v must be finite, but feature 0 has nan"),
        ([1, 10**400], {}, "v must be an array of real numbers: int too large"),
        (["a", "b"], {}, "v must hold real numbers"),
    ],
)
def test_a_bad_vector_is_refused(values, per, complaint):
    with pytest.raises((ValueError, TypeError), match=re.escape(complaint)):
        as_vector("v", values, 2, **per)


def test_numbers_are_taken_up_to_their_bounds():
    assert (as_number("x", 0), as_number("x", 0.5, positive=True)) == (0, 0.5)
    assert (as_count("n", 0), as_count("n", 2**63 - 1)) == (0, 2**63 - 1)


@pytest.mark.parametrize(
    ("check", "value", "keywords", "complaint"),
    [
        (as_number, True, {}, "x must be a number, not True"),
        (as_number, "1", {}, "x must be a number, not '1'"),
        (as_number, -0.5, {}, "x must be finite and at least 0, not -0.5"),
        (as_number, np.nan, {}, "x must be finite and at least 0, not nan"),
        (as_number, 10**400, {}, "x must be finite and at least 0, not 1000"),
        (as_number, 0, {"positive": True}, "x must be finite and above 0, not 0"),
        (as_count, True, {}, "x must be a whole number, not True"),
        (as_count, 1.0, {}, "x must be a whole number, not 1.0"),
        (as_count, 2**63, {}, f"x must be between 0 and {2**63 - 1}, not {2**63}"),
        (as_count, 1, {"least": 2, "most": 3}, "x must be between 2 and 3, not 1"),
    ],
)
def test_a_bad_number_is_refused(check, value, keywords, complaint):
    with pytest.raises((ValueError, TypeError), match=re.escape(complaint)):
        check("x", value, **keywords)
