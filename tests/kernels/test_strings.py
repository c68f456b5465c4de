"""The string kernels against literal readings of their formulas."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kinlearn.kernels import Spectrum, Subsequence, WeightedDegree
from kinlearn.matrices import values_of


def features(kernel, s):
    """Each kernel is the dot product of these."""
    found = Counter()
    match kernel:
        case Spectrum(length=n):
            found.update(s[i : i + n] for i in range(len(s) - n + 1))
        case Subsequence(length=n, decay=decay):
            for at in combinations(range(len(s)), n):
                found[tuple(s[i] for i in at)] += decay ** (at[-1] - at[0] + 1)
        case WeightedDegree(degree=d):
            for k in range(1, d + 1):
                for i in range(len(s) - k + 1):
                    found[i, s[i : i + k]] = math.sqrt(2 * (d - k + 1) / (d * (d + 1)))
    return found


def literal(kernel, A, B):
    def dot(f, g):
        return sum(weight * g[key] for key, weight in f.items())

    def value(f, g):
        if not kernel.normalize:
            return dot(f, g)
        return dot(f, g) / math.sqrt(dot(f, f) * dot(g, g)) if f and g else float(f == g)

    left, right = ([features(kernel, s) for s in strings] for strings in (A, B))
    return np.array([[value(f, g) for g in right] for f in left])


def draw(count, alphabet, seed, longest=9):
    random = np.random.default_rng(seed)
    lengths = random.integers(longest + 1, size=count)
    return ["".join(alphabet[i] for i in random.integers(len(alphabet), size=n)) for n in lengths]


KERNELS = [
    kind(*parameters, normalize=normalize)
    for normalize in (True, False)
    for kind, *parameters in [
        (Spectrum, 1),
        (Spectrum, 3),
        (Subsequence, 1, 0.5),
        (Subsequence, 2, 1.0),
        (Subsequence, 4, 0.7),
        (WeightedDegree, 1),
        (WeightedDegree, 3),
        (WeightedDegree, 20),
    ]
]
DEFAULTS = [Spectrum(), Subsequence(), WeightedDegree()]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("alphabet", ["AC", "a\0\U0001f600\ud800"], ids=["plain", "unicode"])
def test_equals_formula(kernel, alphabet):
    A, B = ["", *draw(9, alphabet + "z", seed=0)], ["", *draw(34, alphabet, seed=1)]
    assert_allclose(kernel(A, B), literal(kernel, A, B), rtol=1e-13)
    assert_allclose(kernel(B), literal(kernel, B, B), rtol=1e-13)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_only_empty_strings(kernel):
    assert_allclose(kernel(["", ""]), np.full((2, 2), float(kernel.normalize)))


def test_published_subsequence_values():
    assert Subsequence(2, 0.3, normalize=False)(["cat"], ["car"]) == pytest.approx(0.3**4)
    assert Subsequence(2, 0.3)(["cat"], ["car"]) == pytest.approx(1 / (2 + 0.3**2))


@pytest.mark.parametrize("kernel", DEFAULTS, ids=repr)
def test_values_depend_on_neither_company_nor_threads(kernel):
    A, B = draw(300, "ACGTN", seed=2, longest=40), draw(300, "ACGT", seed=3, longest=40)
    whole = kernel(A, B, n_jobs=2)
    assert_array_equal(whole, kernel(A, B, n_jobs=1))
    assert_array_equal(whole[7:10], kernel(A[7:10], B))
    assert_allclose(whole[:, 5:8], kernel(A, B[5:8]), rtol=1e-14)


@pytest.mark.parametrize("kernel", DEFAULTS, ids=repr)
def test_two_batches_of_unseen_strings_can_be_compared(kernel):
    A, B = (np.array(draw(8, "xyA", seed), dtype=object) for seed in (4, 5))
    encode = kernel.encoder(np.array(["AAAA"], dtype=object))
    assert_allclose(values_of(encode(B), encode(A)), literal(kernel, A, B), rtol=1e-13)


def test_long_strings():
    a, b = "ab" * 200, "ba" * 150
    kernel = Subsequence(2, 0.9, normalize=False)
    assert_allclose(kernel([a], [b]), literal(kernel, [a], [b]), rtol=1e-12)


def test_a_tiny_decay_does_not_underflow_and_leaves_the_spectrum():
    strings = draw(20, "AC", seed=6, longest=30)
    assert_allclose(Subsequence(5, 1e-200)(strings), Spectrum(5)(strings), atol=1e-14)


def test_subnormal_numbers_work_again_afterwards():
    Subsequence()(["abcd"])
    assert np.float64(1e-300) * np.float64(1e-10) > 0


def test_combinations_and_containers():
    strings = draw(6, "AC", seed=7)
    expected = Spectrum()(strings) + 2 * WeightedDegree()(strings) * Subsequence()(strings)
    for rows in (np.array(strings), pd.Series(strings, index=range(6, 0, -1))):
        assert_allclose((Spectrum() + 2 * WeightedDegree() * Subsequence())(rows), expected)


@pytest.mark.parametrize(
    ("kernel", "rows", "cause"),
    [
        (Spectrum(0), ["a"], "length"),
        (Spectrum(2.5), ["a"], "length"),
        (Spectrum(normalize="yes"), ["a"], "normalize"),
        (Subsequence(101), ["a"], "length.*at most 100"),
        (Subsequence(decay=0), ["a"], "decay"),
        (Subsequence(decay=1.5), ["a"], "decay"),
        (Subsequence(), ["a" * 100_001], "100,000 characters"),
        (WeightedDegree(0), ["a"], "degree"),
        (WeightedDegree(10**30), ["a"], "degree"),
        (WeightedDegree(), ["a", None], "row 1"),
    ],
)
def test_bad_input_is_named(kernel, rows, cause):
    with pytest.raises(ValueError, match=cause):
        kernel(rows)


@pytest.mark.parametrize("kernel", [Spectrum(-(2**31)), Subsequence(2**31), WeightedDegree(0)])
def test_parameters_from_an_edited_model_file_are_checked(kernel):
    with pytest.raises(ValueError, match="must be"):
        kernel.encoder(np.array(["a"], dtype=object))


def test_overflow_is_named():
    with pytest.raises(ValueError, match="overflow"):
        Subsequence(100, 1.0)(["a" * 1400])


@pytest.mark.parametrize("length", [1, 4, 17, 18, 45, 10**9])
def test_long_substrings_and_unseen_characters_are_counted_exactly(length):
    random = np.random.default_rng(0)
    gene = "".join(random.choice(list("ACGT"), 150))
    reference = [gene[:100], gene[30:] + gene[:60], "A" * 70, "", "AC"]
    queries = [gene[20:80] + "\0\U0010ffff" + gene[20:80], gene[::-1], "N" * 60, "A" * 50, ""]

    def unit_counts(text):
        counts = Counter(text[i : i + length] for i in range(len(text) - length + 1)) or {"": 1}
        return {key: n / np.linalg.norm(list(counts.values())) for key, n in counts.items()}

    expected = [
        [sum(n * b.get(key, 0) for key, n in a.items()) for b in map(unit_counts, reference)]
        for a in map(unit_counts, queries)
    ]
    assert_allclose(Spectrum(length)(queries, reference), expected, atol=1e-14)
