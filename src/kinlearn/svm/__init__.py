"""Support vector machines, and those that tune themselves."""

from kinlearn.svm.classifier import SVC
from kinlearn.svm.outliers import OneClassSVM
from kinlearn.svm.regressor import SVR
from kinlearn.svm.tuned import SVCCV, SVRCV

__all__ = ["SVC", "SVCCV", "SVR", "SVRCV", "OneClassSVM"]
