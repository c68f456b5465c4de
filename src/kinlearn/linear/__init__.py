"""Linear models, whose intercept is not penalised."""

from kinlearn.linear.estimators import LinearSVC, LogisticRegression, RidgeRegression

__all__ = ["LinearSVC", "LogisticRegression", "RidgeRegression"]
