"""The linear system of kernel ridge regression."""

from kinlearn.solvers.ridge.solve import RidgeSolution, RidgeStopping, solve_ridge
from kinlearn.solvers.ridge.system import RidgeSystem

__all__ = ["RidgeSolution", "RidgeStopping", "RidgeSystem", "solve_ridge"]
