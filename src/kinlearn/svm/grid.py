"""The values of C and gamma that a search tries."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kinlearn.data.arrays import Data, Floats, Input
from kinlearn.data.checks import check_number
from kinlearn.kernels import Gaussian, Kernel
from kinlearn.kernels.decaying import Decaying
from kinlearn.kernels.gamma import mean_distance, resolve_gamma

# A default axis grows by at most this many values at either end.
_MOST_GROWTH = 3


@dataclass(frozen=True)
class Axis:
    """Values of one parameter. A default axis rises, and has `room` for more below and above."""

    values: tuple[float, ...]
    ratio: float = 1.0
    room: tuple[int, int] = (0, 0)

    @classmethod
    def around(cls, centre: float, ratio: float, powers: Sequence[int]) -> "Axis":
        return cls(tuple(centre * ratio**power for power in powers), ratio, (_MOST_GROWTH,) * 2)

    @classmethod
    def given(cls, name: str, values: Input) -> "Axis":
        if np.ndim(values) != 1 or len(values) == 0:
            raise ValueError(f"{name} must be None or a list of positive numbers, not {values!r}.")
        numbers = (check_number(f"Each of {name}", value, above=0) for value in values)
        return cls(tuple(dict.fromkeys(numbers)))

    def widened(self, best: float) -> "Axis":
        """Return the axis with one more value beyond `best`, if that is at an end with room."""
        below, above = self.room
        if best == self.values[0] and below:
            return Axis((best / self.ratio, *self.values), self.ratio, (below - 1, above))
        if best == self.values[-1] and above:
            return Axis((*self.values, best * self.ratio), self.ratio, (below, above - 1))
        return self


def has_gamma(kernel: Kernel) -> bool:
    return "gamma" in kernel.get_params(deep=False)


def with_gamma(kernel: Kernel, gamma: float | None) -> Kernel:
    """Return a copy of the kernel with this gamma, if one is given."""
    if gamma is None:
        return kernel
    changed: Kernel = copy.copy(kernel).set_params(gamma=gamma)
    return changed.set_params(sigma=None) if isinstance(changed, Gaussian) else changed


def gamma_axis(gammas: Input, kernel: Kernel, X: Data, weights: Floats) -> Axis | None:
    """Return the gammas to try, by default around the data's own distances.

    There are none for a kernel that has no gamma, or was given a width of its own.
    """
    if not has_gamma(kernel):
        return None
    if gammas is not None:
        return Axis.given("gammas", gammas)
    if kernel.gamma != "scale" or getattr(kernel, "sigma", None) is not None:
        return None
    if isinstance(kernel, Decaying):
        spread = partial(mean_distance, X, weights, kernel.measure)
        centre = 2 * resolve_gamma("scale", X.shape[1], spread)
    else:
        centre = kernel.resolved(X, weights).gamma
    return Axis.around(centre, 3.0, range(-2, 3))


def penalty_axis(Cs: Input, kernel: Kernel, X: Data, weights: Floats, unit: float) -> Axis:
    """Return the values of C to try. By default they follow the target's unit and the kernel's."""
    if Cs is not None:
        return Axis.given("Cs", Cs)
    if not has_gamma(kernel):
        unit /= _feature_variance(kernel.resolved(X, weights), X) or 1.0
    return Axis.around(unit, 4.0, range(-1, 4))


def _feature_variance(kernel: Kernel, X: Data) -> float:
    """Return the variance, in the kernel's feature space, of a sample of the rows."""
    step = 1 + X.shape[0] // 128
    values = X[::step, ::step] if kernel.takes == "matrix" else kernel(X[::step])
    return float(abs(values.diagonal().mean() - values.mean()))
