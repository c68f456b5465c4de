import warnings

import numpy as np
import pytest
from sklearn import metrics

from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.choices import Choices
from kinlearn.evaluation.experiment import read_experiment
from kinlearn.evaluation.held_out import baseline
from kinlearn.evaluation.time_slot import TimeSlot
from kinlearn.evaluation.training import train
from kinlearn.stopping import Deadline
from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import ReadingOptions


def test_a_model_is_scored_with_nothing_printed_and_no_filter_changed(tmp_path, capsys):
    path, filters, shares = tmp_path / "steps.csv", list(warnings.filters), []
    path.write_text("x,y\n" + "".join(f"{n + 99 * (n > 29)}.5,{n > 29}\n" for n in range(50)))
    experiment = read_experiment(path, Choices("knn", "y"), ReadingOptions(), Notes())
    fit, score = train(experiment, TimeSlot(progress=lambda share, _: shares.append(share)))
    assert (fit.choice.board[0].family, len(fit.model.lines), score.value, score.error) == (
        "knn",
        50,
        1,
        0,
    )
    assert baseline(experiment)[1].value == 0.6
    assert sorted(set(shares)) == pytest.approx(np.arange(6) / 6)
    assert (capsys.readouterr(), warnings.filters) == (("", ""), filters)


def test_measures_are_scikit_learn_s():
    random = np.random.default_rng(0)
    y, shares = random.integers(3, size=50), random.dirichlet([1, 1, 1], size=50)
    answers = Answers(y, shares.argmax(axis=1), shares)
    assert answers.measure("neg_log_loss") == -metrics.log_loss(y, shares)
    assert answers.take(np.arange(9)).measure("accuracy") == np.mean(y[:9] == answers.predicted[:9])
    np.testing.assert_array_equal(
        answers.confusion(), metrics.confusion_matrix(y, answers.predicted)
    )


def test_time_that_a_slot_leaves_unused_goes_to_the_later_ones():
    slots = TimeSlot(Deadline.after(3000)).divided(3)
    assert [slot.deadline.seconds_left() for slot in slots] == pytest.approx([900, 1350, 2700], 0.1)
