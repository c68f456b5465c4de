import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from kinlearn.tuning.calibration import aligned, calibrate


def drawn(offsets, n=20_000, seed=0):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(n, len(offsets)))
    codes = (logits + offsets + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return logits, codes, softmax(logits + offsets, axis=1)


@pytest.mark.parametrize("offsets", [[0, 0], [0, -4], [0, 0, 0], [1, -3, 0]])
@pytest.mark.parametrize("unit", [1e-7, 1, 1e7])
def test_the_true_probabilities_are_recovered(offsets, unit):
    logits, codes, truth = drawn(offsets)
    found = calibrate(unit * logits, codes, np.ones(len(codes)))
    assert_allclose(found.probabilities(unit * logits), truth, atol=0.03)


def test_offsets_that_are_not_needed_are_seldom_kept():
    samples = [drawn([0, 0, 0], 300, seed)[:2] for seed in range(60)]
    kept = [calibrate(*sample, np.ones(300)).offsets is not None for sample in samples]
    assert np.mean(kept) < 0.15


def test_a_faint_signal_beside_a_large_intercept():
    logits, codes, truth = drawn([0, -3])
    scores = 1e-7 * (logits[:, 1] - logits[:, 0]) - 1
    assert_allclose(
        calibrate(scores, codes, np.ones(len(codes))).probabilities(scores), truth, atol=0.03
    )


def test_an_impossible_class_gets_nothing():
    logits, codes, truth = drawn([0, -2])
    scores = np.column_stack([logits, np.full(len(codes), -np.inf)])
    found = calibrate(scores, codes, np.ones(len(codes)))
    assert_allclose(found.probabilities(scores), np.pad(truth, ((0, 0), (0, 1))), atol=0.03)


def test_alignment_undoes_a_scale_and_a_shift():
    final = np.random.default_rng(0).normal(size=(30, 3))
    own = 0.8 * final + [1, -1, 0]
    assert_allclose(aligned(own[20:], own[:20], final[:20]), final[20:])
