import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kinlearn import SVC, SVCCV, KNeighborsClassifier, MutualNeighborsRegressor, plot
from kinlearn.reasons import Explanation

pytestmark = pytest.mark.filterwarnings("error")

X, y = make_moons(80, noise=0.2, random_state=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_margins_lie_where_the_model_says_and_support_vectors_are_ringed(ax):
    model = make_pipeline(StandardScaler(), SVCCV(Cs=[10], gammas=[0.5], cv=2)).fit(X, y)
    contours, *_, rings = plot.decision_boundary(model, X, y, ax).collections
    for level, path in zip([-1, 0, 1], contours.get_paths(), strict=True):
        assert_allclose(model.decision_function(path.vertices), level, atol=0.01)
    assert_array_equal(rings.get_offsets(), X[model[-1].best_estimator_.support_])


def test_many_classes_whose_names_stay_text(ax):
    frame, labels = (
        pd.DataFrame(X, columns=["$\\in$ $\\", "up"]),
        np.array(["_a", "$\\b$", "c"])[np.arange(80) % 3],
    )
    plot.decision_boundary(KNeighborsClassifier().fit(frame, labels), frame, labels, ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert legend(ax) == ["\\$\\b\\$", "_a", "c"]


def test_the_score_map_puts_each_score_in_its_cell(ax):
    grid = {"svc__C": [10, 0.01, 1], "svc__gamma": [0.1, 3]}
    search = GridSearchCV(make_pipeline(SVC()), grid, cv=2).fit(X, y)
    plot.score_map(search, ax)
    by_C = search.cv_results_["mean_test_score"].reshape(3, 2)
    assert_array_equal(ax.images[0].get_array(), by_C[[1, 2, 0]].T)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.01", "1", "10"]


def test_the_error_curve_marks_the_chosen_k(ax):
    model = MutualNeighborsRegressor().fit(X, y)
    (line,) = plot.error_against_k(model, ax).lines
    assert_array_equal(line.get_ydata(), model.selection_errors_)
    assert line.get_xdata()[line.get_markevery()] == model.n_neighbors_


def test_the_hubness_histogram_counts_every_row_under_each_rule(ax):
    plot.hubness_histogram(np.random.default_rng(0).normal(size=(100, 30)), 3, ax)
    assert [sum(bar.get_height() for bar in bars) for bars in ax.containers] == [100, 100]
    assert legend(ax)[1] == "mutual: at most 3"


def test_the_wrong_input_is_named(ax):
    model = SVC().fit(X, y)
    with pytest.raises(ValueError, match="2 features"):
        plot.decision_boundary(model, np.ones((80, 3)), y, ax)
    with pytest.raises(ValueError, match="rows that the model was fitted on"):
        plot.decision_boundary(model, np.tile(X, (2, 1)), np.tile(y, 2), ax)
    with pytest.raises(ValueError, match="not fitted"):
        plot.decision_boundary(SVC(), X, y, ax)
    with pytest.raises(ValueError, match="fitted search"):
        plot.score_map(model, ax)
    with pytest.raises(ValueError, match="chose its own k"):
        plot.error_against_k(model, ax)


def test_reasons_lead_from_the_base_to_the_prediction(ax):
    values, cells = (
        np.array([[0.1, -0.5, 0.02, 0.01, 0.0]]),
        np.array([[1, "$a$", 3, 4, 5]], object),
    )
    plot.reasons(Explanation(values, np.array([2.0]), list("vwxyz"), cells), n=2, ax=ax)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == [r"w=\$a\$", "v=1", "2 other columns"]
    spans = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]
    np.testing.assert_allclose(spans, [(2, 1.5), (1.5, 1.6), (1.6, 1.63)])
    assert legend(ax) == ["base: 2", "this row: 1.63"]
