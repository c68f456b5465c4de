"""Kernel ridge regression."""

from kinlearn.ridge.classifier import KernelRidgeClassifier
from kinlearn.ridge.local.classifier import LocalKernelRidgeClassifier
from kinlearn.ridge.local.regressor import LocalKernelRidge
from kinlearn.ridge.regressor import KernelRidge

__all__ = ["KernelRidge", "KernelRidgeClassifier", "LocalKernelRidge", "LocalKernelRidgeClassifier"]
