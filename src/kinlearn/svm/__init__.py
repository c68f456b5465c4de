"""Support vector machines, and those that tune themselves."""

from kinlearn.linear import LinearSVC, LinearSVR
from kinlearn.svm.nu import NuSVC, NuSVR
from kinlearn.svm.outliers import OneClassSVM
from kinlearn.svm.regressor import SVR
from kinlearn.svm.svc import SVC
from kinlearn.svm.tuned import SVCCV, SVRCV

__all__ = [
    "SVC",
    "SVCCV",
    "SVR",
    "SVRCV",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
]
