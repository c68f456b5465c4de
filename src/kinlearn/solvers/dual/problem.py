"""What the dual solver takes and gives."""

from dataclasses import dataclass

from kinlearn.data.arrays import Floats, Indices
from kinlearn.stopping import Stop


@dataclass(frozen=True)
class Fitted:
    """K c at each row of a problem, to within `error`."""

    values: Floats
    error: Floats


@dataclass(frozen=True)
class DualProblem:
    """Minimise ½ cᵀ K c - targetᵀ c + epsilon Σ |c|, for lower <= c <= upper and Σ c = Σ start.

    Variable i belongs to row `rows[i]` of the kernel matrix K. A coefficient carries its own sign,
    so the machine is f(x) = Σ cᵢ K(x, rows[i]) + intercept. `start` is feasible, and a warm start
    is just another one, with its `fitted` values if those are known. Problems that are solved
    together share their `epsilon`.
    """

    rows: Indices
    target: Floats
    lower: Floats
    upper: Floats
    start: Floats
    epsilon: float = 0.0
    fitted: Fitted | None = None


@dataclass(frozen=True)
class Solution:
    """The rows whose coefficients are not zero, and how near to optimal those are.

    `violation` is the gap of the most violating pair, in float64. To bound the memory, only the
    first batch of solutions have their `fitted` values.
    """

    support: Indices
    coef: Floats
    intercept: float
    violation: float
    steps: int
    stop: Stop
    fitted: Fitted | None = None
