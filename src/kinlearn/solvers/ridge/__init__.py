"""The linear system of kernel ridge regression."""

from kinlearn.solvers.ridge.features import needs_primal, solve_primal
from kinlearn.solvers.ridge.solve import solve_ridge
from kinlearn.solvers.ridge.system import RidgeSolution, RidgeStopping, RidgeSystem

__all__ = [
    "RidgeSolution",
    "RidgeStopping",
    "RidgeSystem",
    "needs_primal",
    "solve_primal",
    "solve_ridge",
]
