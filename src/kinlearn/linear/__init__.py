"""Linear models, whose intercept is not penalised."""

from kinlearn.linear.classifiers import LinearSVC, LogisticRegression
from kinlearn.linear.regressors import LinearSVR, RidgeRegression

__all__ = ["LinearSVC", "LinearSVR", "LogisticRegression", "RidgeRegression"]
