"""The values that a search may give a parameter, and the one definition of those of C and gamma."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from kinlearn.data.arrays import Data, Floats
from kinlearn.data.rows import shifted
from kinlearn.data.scaling import learn_scaling
from kinlearn.kernels import Exponential, Gaussian, Kernel

# An index into each axis.
Point: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class ParameterAxis:
    """The values of one parameter. More rows call for later ones.

    A local search begins at the index `start`, and a grid with all that are within `reach` of it.
    """

    parameter: str
    values: Sequence[Any]
    start: int = 0
    reach: int = 2

    def fixed_at(self, value: object) -> "ParameterAxis":
        """Return an axis of this value alone, unless it is None."""
        return self if value is None else ParameterAxis(self.parameter, [value])


def params_at(axes: Sequence[ParameterAxis], point: Point) -> dict[str, Any]:
    return {axis.parameter: axis.values[index] for axis, index in zip(axes, point, strict=True)}


def penalty_axis(unit: float = 1.0) -> ParameterAxis:
    """Return a kernel machine's values of C."""
    return ParameterAxis("C", [unit * 4.0**power for power in range(-4, 7)], start=5)


def gamma_axis(kernel: Kernel, X: Data, weights: Floats) -> ParameterAxis:
    """Return values of gamma around the one that the kernel takes for these rows."""
    if isinstance(kernel, Gaussian | Exponential):
        # Its "scale" counts the offsets between columns as spread, though no distance does.
        X = shifted(X, learn_scaling(X[weights > 0], "standard")[0])
    centre = kernel.resolved(X, weights).get_params()["gamma"]
    values = [float(f"{centre * 2.5**power:.3g}") for power in range(-7, 8)]
    return ParameterAxis("gamma", values, start=7)
