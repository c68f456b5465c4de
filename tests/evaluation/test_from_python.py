import warnings

import numpy as np
import pytest
from sklearn import metrics

from kinlearn.cli.choices import Choices
from kinlearn.cli.training_file import read_experiment
from kinlearn.evaluation.held_out import baseline, cross_validate, turns
from kinlearn.evaluation.measures import confusion, measure
from kinlearn.stopping import Deadline
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import ReadingOptions
from kinlearn.tuning.answers import Answers


def test_a_model_is_scored_with_nothing_printed_and_no_filter_changed(tmp_path, capsys):
    path, filters, shares = tmp_path / "steps.csv", list(warnings.filters), []
    path.write_text("x,y\n" + "".join(f"{n + 99 * (n > 29)}.5,{n > 29}\n" for n in range(50)))
    experiment = read_experiment(path, Choices("knn", "y"), ReadingOptions(), Notes())
    score = cross_validate("knn", experiment, turns(5, Deadline(), lambda at, _: shares.append(at)))
    assert (len(score.answers.rows), score.value, score.error) == (50, 1, 0)
    assert baseline(experiment).value == 0.6
    assert sorted(set(shares)) == pytest.approx(np.arange(5) / 5)
    assert (capsys.readouterr(), warnings.filters) == (("", ""), filters)


def test_measures_are_scikit_learn_s():
    random = np.random.default_rng(0)
    y, shares = random.integers(3, size=50), random.dirichlet([1, 1, 1], size=50)
    answers = Answers(np.arange(50), y, shares.argmax(axis=1), np.arange(3), None, shares)
    assert measure(answers, "neg_log_loss") == -metrics.log_loss(y, shares)
    assert measure(answers.take(slice(9)), "accuracy") == np.mean(y[:9] == answers.predicted[:9])
    np.testing.assert_array_equal(
        confusion(answers), metrics.confusion_matrix(y, answers.predicted)
    )
    numbers, weights = Answers(np.arange(50), *shares.T[:2]), shares[:, 2]
    expected = metrics.r2_score(*shares.T[:2], sample_weight=weights)
    assert measure(numbers, "r2", weights) == pytest.approx(expected)


def test_time_that_a_fit_leaves_unused_goes_to_the_later_ones():
    seconds = [deadline.seconds_left() for deadline, _ in turns(3, Deadline.after(3000), print)]
    assert seconds == pytest.approx([900, 1350, 2700], 0.1)
