import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kinlearn.data.rows import as_dense
from kinlearn.data.scaling import Scaler, apply_scaling, learn_scaling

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


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_far_values_take_no_part_in_scaling_and_get_a_feature_of_their_own(form):
    clean = np.random.default_rng(0).normal(size=(500, 3))
    dirty = clean.copy()
    dirty[:2, 1] = 1e300, -4000
    scaler = Scaler.learn(form(dirty), "standard", False, False)
    np.testing.assert_allclose(scaler.spread, clean.std(axis=0), rtol=0.02)
    scaled = as_dense(scaler.transform(form(dirty)))
    assert scaler.sources.tolist() == [0, 1, 2, 1]
    assert np.flatnonzero(scaled[:, 3]).tolist() == [0, 1]
    assert 10 < scaled[0, 1] == scaled[0, 3] < 20


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_value_passes_for_one_length_beyond_the_range_and_then_rises_to_a_bound(form):
    scaler = Scaler.learn(
        np.linspace([0, 0, 0], 10, 101), "standard", np.arange(3) == 2, np.arange(3) == 1
    )
    values = np.array([-1e9, -11, -10, 4, 20, 21, 50, 1e9])
    found = (
        as_dense(scaler.transform(form(np.tile(values, (3, 1)).T))) * scaler.spread + scaler.centre
    )
    np.testing.assert_allclose(
        found[:, 0], [-20, -10 - 1 / 1.1, -10, 4, 20, 20 + 1 / 1.1, 27.5, 30]
    )
    np.testing.assert_allclose(found[:, 1:], np.tile(values, (2, 1)).T)
