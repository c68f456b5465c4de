"""Kernel ridge regression, under the name of scikit-learn's module."""

from kinlearn.ridge import KernelRidge

__all__ = ["KernelRidge"]
