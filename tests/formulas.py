"""Slow, literal versions of the vector and histogram kernels, one pair at a time."""

import numpy as np

from kinlearn import kernels


def chi_square(a, b):
    used = a + b > 0
    return ((a - b)[used] ** 2 / (a + b)[used]).sum()


def definite_chi_square(a, b):
    used = a + b > 0
    return 8 * ((a * b)[used] / (a + b)[used]).sum()


# Each takes non-negative rows, so that one data set serves all.
FORMULAS = {
    "linear": (kernels.Linear(), lambda a, b: a @ b),
    "rbf": (kernels.Gaussian(0.05), lambda a, b: np.exp(-0.05 * ((a - b) ** 2).sum())),
    "sigma": (kernels.Gaussian(sigma=0.1), lambda a, b: np.exp(-((a - b) ** 2).sum() / 0.02)),
    "poly": (kernels.Polynomial(3, 0.1, 0.5), lambda a, b: (0.1 * a @ b + 0.5) ** 3),
    "sigmoid": (kernels.Sigmoid(0.1, -0.5), lambda a, b: np.tanh(0.1 * a @ b - 0.5)),
    "laplacian": (kernels.Laplacian(0.1), lambda a, b: np.exp(-0.1 * np.abs(a - b).sum())),
    "exponential": (kernels.Exponential(0.3), lambda a, b: np.exp(-0.3 * np.linalg.norm(a - b))),
    "exponential_power": (
        kernels.Exponential(0.2, power=1.37),
        lambda a, b: np.exp(-0.2 * np.linalg.norm(a - b) ** 1.37),
    ),
    "chi_square": (kernels.ChiSquare(), lambda a, b: 1 - 2 * chi_square(a, b)),
    "exp_chi_square": (kernels.ExpChiSquare(0.1), lambda a, b: np.exp(-0.1 * chi_square(a, b))),
    "intersection": (kernels.Intersection(), lambda a, b: np.minimum(a, b).sum()),
    "sum": (
        kernels.Intersection() + 0.5 * kernels.Linear(),
        lambda a, b: np.minimum(a, b).sum() + 0.5 * a @ b,
    ),
    "product": (
        kernels.ChiSquare() * kernels.Linear(),
        lambda a, b: definite_chi_square(a, b) * (a @ b),
    ),
    "function": (
        kernels.Linear() + kernels.Function(lambda A, B: 2 * (A @ B.T)),
        lambda a, b: 3 * a @ b,
    ),
}


def literal_matrix(formula, A, B):
    return np.array([[formula(a, b) for b in B] for a in A])
