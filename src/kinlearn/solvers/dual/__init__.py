"""The one solver behind every kernel machine."""

from kinlearn.solvers.dual.problem import DualProblems, Fitted, Solutions, filled
from kinlearn.solvers.dual.solve import solve
from kinlearn.solvers.dual.stopping import DualStopping

__all__ = ["DualProblems", "DualStopping", "Fitted", "Solutions", "filled", "solve"]
