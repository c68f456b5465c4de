"""The sample, against its definition, however the rows are cut up."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kinlearn.data.gaps import mistaken_targets
from kinlearn.streaming.parts import Part
from kinlearn.streaming.survey import Survey, scrambled
from kinlearn.tables.readers.frames import as_table

N, SIZE = 6000, 200


def sampled(y, seed, survey):
    """Cut the rows at random, survey runs of the parts, and add those up in a random order."""
    random = np.random.default_rng(seed)
    whole = Part("rows", as_table({"x": np.arange(N) / 2}), np.arange(N), y=y)
    cuts = np.sort(random.choice(np.arange(1, N), 3 * seed, replace=False))
    parts = [whole[rows] for rows in np.split(np.arange(N), cuts)]
    runs = [parts[start : start + 3] for start in range(0, len(parts), 3)]
    return reduce(add, (survey(runs[place]) for place in random.permutation(len(runs)))).sample()


def targets(kind):
    random = np.random.default_rng(0)
    if kind == "classes":
        return np.where(np.arange(N) == 4321, "rare", random.choice(["a", "b"], N))
    y = random.poisson(3, N) * 1.0 if kind == "counts" else random.normal(10, 2, N)
    y[[17, 5000]], y[[300, 301, 302, 4000]] = 1e6, -999
    return y


@pytest.mark.parametrize("kind", ["classes", "counts", "measurements"])
def test_the_sample_does_not_depend_on_the_parts(kind):
    y = targets(kind)
    first = sampled(y, 0, Survey(SIZE))
    least = np.sort(scrambled(np.arange(N)).argsort()[:SIZE])
    assert_array_equal(first.rows.positions[first.drawn], least)
    assert np.histogram(least, 4, (0, N))[0].min() > SIZE / 6
    for seed in range(1, 6):
        other = sampled(y, seed, Survey(SIZE) if seed % 2 else Survey.among(N, SIZE))
        assert other.n_rows == N
        assert_array_equal(other.rows.positions, first.rows.positions)
        assert_array_equal(other.drawn, first.drawn)
        assert_array_equal(other.rows.y, y[first.rows.positions])
        assert_array_equal(other.rows.table.columns["x"].values, first.rows.positions / 2)


def test_the_sample_has_every_class():
    assert set(sampled(targets("classes"), 2, Survey(SIZE)).rows.y) == {"a", "b", "rare"}


@pytest.mark.parametrize("kind", ["counts", "measurements"])
@pytest.mark.parametrize("n_far", [2, 3])
def test_the_sample_shows_the_mistakes_that_all_the_rows_show(kind, n_far):
    y = targets(kind)
    y[900] = 1e6 if n_far == 3 else y[900]
    rows = sampled(y, 3, Survey(SIZE)).rows
    for whole, seen in zip(mistaken_targets(y), mistaken_targets(rows.y), strict=True):
        assert set(rows.y[seen]) == set(y[whole])
    assert mistaken_targets(rows.y)[1].any() == (n_far == 2)
