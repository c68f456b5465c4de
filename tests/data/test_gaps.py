import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kinlearn.data.gaps import Filler, holds_placeholders, without_placeholders

AGES = np.random.default_rng(0).integers(20, 70, 200).astype(float)


@pytest.mark.parametrize("count", [1, 9, 150])
@pytest.mark.parametrize("value", [-99, 999, -999, 999.9, np.float32(9999.99), 999_999_999])
def test_nines_far_from_the_rest_are_gaps_however_often_they_recur(count, value):
    dirty = np.append(np.full(count, float(value)), AGES)
    assert_array_equal(without_placeholders(dirty), np.append(np.full(count, np.nan), AGES))
    assert holds_placeholders(np.column_stack([np.ones(len(dirty)), dirty]))


@pytest.mark.parametrize("value", [0, 99, -9, 1000, 5000, 1e9])
def test_near_nines_and_other_repeated_values_are_data(value):
    values = np.append(np.full(30, float(value)), AGES)
    assert_array_equal(without_placeholders(values), values)
    assert not holds_placeholders(values[:, None])


def test_a_negative_placeholder_is_found_among_large_amounts_and_beside_another():
    incomes = np.append([-999, 9_999_999], 3000 * AGES)
    assert_array_equal(np.flatnonzero(np.isnan(without_placeholders(incomes))), [0, 1])


@pytest.mark.parametrize("others", [3000 * AGES, AGES - 35])
def test_minus_99_is_a_gap_among_amounts_and_among_temperatures(others):
    assert_array_equal(without_placeholders(np.append(-99, others)), np.append(np.nan, others))


def test_one_of_two_values_is_no_placeholder():
    assert not holds_placeholders(np.array([[0.0], [999]] * 20))


def test_new_rows_get_the_median_for_a_gap_or_a_placeholder():
    filler = Filler.learn(np.column_stack([AGES, 100 * AGES]))
    rows, gaps = filler.fill(np.array([[np.nan, 999], [999, 1e6]]))
    assert_array_equal(rows, [[filler.median[0], 999], [filler.median[0], 1e6]])
    assert gaps.sum() == 2
