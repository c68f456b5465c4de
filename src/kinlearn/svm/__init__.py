"""Kernel machines, their landmark approximations, and their tuning."""

from kinlearn.svm.classifier import SVC
from kinlearn.svm.outliers import OneClassSVM
from kinlearn.svm.regressor import SVR

__all__ = ["SVC", "SVR", "OneClassSVM"]
