"""The one solver behind every kernel machine."""

from kinlearn.solvers.dual.budget import Budget
from kinlearn.solvers.dual.gram import Gram
from kinlearn.solvers.dual.problem import Fitted, Problem, Solution
from kinlearn.solvers.dual.solve import solve

__all__ = ["Budget", "Fitted", "Gram", "Problem", "Solution", "solve"]
