"""One Newton solver for every linear model: a design, a loss, and the weights that suit them."""

from kinlearn.solvers.primal.corners import Hinge, Tube
from kinlearn.solvers.primal.design import Design
from kinlearn.solvers.primal.direction import suits_a_batch
from kinlearn.solvers.primal.losses import Logistic, Loss, Softmax, Squared
from kinlearn.solvers.primal.newton import PrimalStopping
from kinlearn.solvers.primal.solve import LinearFit, solve_linear

__all__ = [
    "Design",
    "Hinge",
    "LinearFit",
    "Logistic",
    "Loss",
    "PrimalStopping",
    "Softmax",
    "Squared",
    "Tube",
    "solve_linear",
    "suits_a_batch",
]
