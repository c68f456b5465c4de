import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kinlearn.data.rows import as_dense
from kinlearn.data.scaling import apply_scaling, learn_scaling

rng = np.random.default_rng(0)
TABLE = np.column_stack(
    [
        1e9 + 1e3 * rng.normal(size=400),
        1e-12 * rng.normal(size=400),
        np.arange(400) < 3,
        np.arange(400) >= 3,
        np.where(np.arange(400) % 2, 0.1 + 0.2, 0.3),
        np.zeros(400),
    ]
)


def scaled(rows, scaling, queries=None):
    queries = rows if queries is None else queries
    return apply_scaling(queries, *learn_scaling(rows, scaling), scaling)


def test_each_kind_of_column():
    result = scaled(TABLE, "standard")
    assert_allclose(result[:, :2].std(axis=0), 1, atol=0.02)
    assert_array_equal(np.ptp(result[:, 2:4], axis=0), 1)
    assert_allclose(result[:, 4:], 0, atol=1e-15)


@pytest.mark.parametrize("scaling", ["standard", "non_negative"])
def test_sparse_rows_scale_as_dense_ones_and_stay_sparse(scaling):
    rows = sparse.csr_array(TABLE)
    result = scaled(rows, scaling)
    assert_allclose(result.toarray(), scaled(TABLE, scaling))
    assert result[:, [2, 5]].nnz == 3
    assert_array_equal(rows.toarray(), TABLE)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_histogram_kernels_never_see_a_negative_value(form):
    assert as_dense(scaled(form(TABLE), "non_negative", form(-2 * TABLE))).min() == 0
