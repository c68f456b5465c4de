"""The linear models, under the name of scikit-learn's module."""

from kinlearn.linear import LogisticRegression, RidgeRegression

__all__ = ["LogisticRegression", "RidgeRegression"]
