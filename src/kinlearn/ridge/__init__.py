"""Kernel ridge regression."""

from kinlearn.ridge.classifier import KernelRidgeClassifier
from kinlearn.ridge.regressor import KernelRidge

__all__ = ["KernelRidge", "KernelRidgeClassifier"]
