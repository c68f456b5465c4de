"""The one solver behind every kernel machine."""

from kinlearn.solvers.dual.problem import DualProblem, Fitted, Solution
from kinlearn.solvers.dual.solve import solve
from kinlearn.solvers.dual.stopping import DualStopping

__all__ = ["DualProblem", "DualStopping", "Fitted", "Solution", "solve"]
