import numpy as np
from scipy.special import softmax

from kinlearn.linear.mixing import learn_mixing


def test_scores_that_stand_for_other_classes_are_put_right_if_there_are_rows_enough():
    rng = np.random.default_rng(0)
    scores, matrix = 50 * rng.normal(size=(9000, 3)), rng.normal(size=(3, 3)) / 50
    codes, weights = (scores @ matrix + rng.gumbel(size=(9000, 3))).argmax(axis=1), np.ones(9000)
    found = learn_mixing(scores, codes, weights)
    assert np.abs(softmax(scores @ found, 1) - softmax(scores @ matrix, 1)).mean() < 0.01
    assert learn_mixing(scores[:900], codes[:900], weights[:900]) is None
    assert learn_mixing(scores[:, :2], codes % 2, weights) is None
