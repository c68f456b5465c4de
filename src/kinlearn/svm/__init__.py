"""Kernel machines, their landmark approximations, and their tuning."""

from kinlearn.svm.classifier import SVC
from kinlearn.svm.landmark_machines import LandmarkRidge, LandmarkSVC
from kinlearn.svm.landmarks import Landmarks
from kinlearn.svm.outliers import OneClassSVM
from kinlearn.svm.regressor import SVR
from kinlearn.svm.tuned import SVCCV, SVRCV

__all__ = [
    "SVC",
    "SVCCV",
    "SVR",
    "SVRCV",
    "LandmarkRidge",
    "LandmarkSVC",
    "Landmarks",
    "OneClassSVM",
]
