import pytest
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB

from kinlearn import SVC, SVR, LandmarkSVC, LogisticRegression
from kinlearn.auto import ScaledClassifier, ScaledRegressor
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.fitting import fit_by

X, y = make_moons(100, noise=0.3, random_state=0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        SVC(max_iter=1),
        LogisticRegression(C=100, max_iter=1),
        LandmarkSVC(C=100, max_iter=1, random_state=0),
        ScaledClassifier(SVC(max_iter=1)),
        ScaledRegressor(SVR(max_iter=1)),
    ],
)
def test_only_fit_turns_a_stop_into_a_warning(model):
    assert fit_by(model, Deadline(), X, y) is Stop.MAX_ITER
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        model.fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
def test_a_deadline_stops_what_can_be_stopped():
    assert fit_by(LogisticRegression(C=100, tol=1e-12), Deadline(0), X, y) is Stop.DEADLINE
    other = GaussianNB()
    assert fit_by(other, Deadline(0), X, y) is Stop.CONVERGED
    assert other.score(X, y) > 0.8
