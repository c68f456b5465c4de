"""What an automatic fit needs to know of a family of models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from kinlearn import kernels
from kinlearn.auto.families import FAMILIES
from kinlearn.data.arrays import Data, Indices
from kinlearn.data.checks import check_choice
from kinlearn.data.forms import can_take
from kinlearn.kernels.names import NAMED, KernelLike, as_kernel
from kinlearn.metric import LearnedMetric
from kinlearn.neighbors import NearestNeighbors
from kinlearn.tuning.axes import ParameterAxis, gamma_axis

# An estimator, and the axes along which to tune it.
Space: TypeAlias = tuple[BaseEstimator, tuple[ParameterAxis, ...]]


@dataclass(frozen=True)
class Setting:
    """The rows that a family is to be tuned on, and the `Auto*` that holds the user's options."""

    options: Any
    classifying: bool
    n_rows: int
    fewest_rows: int  # that any fold trains on
    weighted: bool
    sample: Data  # some rows, as the estimator will see them
    has_metric: bool = False  # whether any view has the learned metric
    mapped: bool = False  # whether this one has
    terms: bool = False  # whether the rows are the TF-IDF of a lone text
    n_classes: int = 1

    @property
    def strings(self) -> bool:
        return bool(self.sample.ndim == 1)

    def kernel_axes(self, parameter: str, default: str) -> Iterator[ParameterAxis]:
        """Yield the user's kernel or the default, or for strings each kind that suits them."""
        if (given := self.options.kernel) is not None or not self.strings:
            yield ParameterAxis(parameter, [default if given is None else given])
            return
        yield ParameterAxis(parameter, [kernels.Spectrum(n) for n in range(2, 6)], start=1)
        if len(set(map(len, self.sample))) == 1:
            degrees = [kernels.WeightedDegree(n) for n in (2, 3, 5, 8, 12, 20)]
            yield ParameterAxis(parameter, degrees, start=2)

    def kernel_spaces(self, estimator: BaseEstimator, penalty: ParameterAxis) -> Iterator[Space]:
        """A kernel object keeps its own gamma. A named one gets values around its "scale"."""
        for axis in self.kernel_axes("kernel", default="rbf"):
            kernel: KernelLike = axis.values[0]
            if isinstance(kernel, str) and "gamma" in NAMED[kernel][1]:
                gamma = gamma_axis(as_kernel(kernel), self.sample, np.ones(self.sample.shape[0]))
                yield estimator, (penalty, gamma.fixed_at(self.options.gamma), axis)
            else:
                yield estimator, (penalty, axis)


@dataclass(frozen=True, eq=False)
class Family:
    """One kind of model.

    Attributes
    ----------
    name : str
    classes : tuple of type
        The types of its estimators.
    spaces : callable
        Yields what to tune. Options such as `n_jobs` are then set wherever they are taken.
    options : tuple of str
        The parameters of `Auto*` that fix something of its own.
    growth : float
        Its fitting time is taken to go as this power of the rows.
    metric : {"never", "both", "only"}
        Whether it is tried without the learned metric, with and without, or only with it.
    suited : callable
        Gives an estimator whatever was learned along with the metric.
    objection : callable
        Says why it cannot be fitted, if it cannot.
    reservation : callable
        Says why it is not worth trying unless the user names it, if it is not.
    kept_rows : callable, optional
        Gives a search among the training rows that a fitted estimator keeps, and their places if it
        keeps only some.
    counts_votes : callable
        Tells whether a fitted classifier's scores are votes, which mean the same in every fit.
    explains_by : {"rows", "votes", "terms"}
    """

    name: str
    classes: tuple[type, ...]
    spaces: Callable[[Setting], Iterator[Space]]
    options: tuple[str, ...] = ()
    growth: float = 1.0
    metric: Literal["never", "both", "only"] = "never"
    suited: Callable[[BaseEstimator, LearnedMetric], BaseEstimator] = lambda estimator, _: estimator
    objection: Callable[[Setting], str | None] = lambda setting: None
    reservation: Callable[[Setting], str | None] = lambda setting: None
    kept_rows: Callable[[Any], tuple[Any, Indices | None]] | None = None
    counts_votes: Callable[[Any], bool] = lambda classifier: False
    explains_by: Literal["rows", "votes", "terms"] = "rows"


def family_named(name: str) -> Family:
    check_choice("A family", name, FAMILIES)
    family: Family = import_module(f"kinlearn.auto.families.{name}").FAMILY
    return family


def family_of(estimator: BaseEstimator, name: str = "") -> Family:
    """Return the family of one of kinlearn's estimators. Given a name, make one of any."""
    for family in map(family_named, () if name else FAMILIES):
        if isinstance(estimator, family.classes):
            return family

    def objection(setting: Setting) -> str | None:
        if setting.weighted and not has_fit_parameter(estimator, "sample_weight"):
            return "it cannot weight rows"
        return None if can_take(estimator, setting.sample) else "it needs dense rows"

    return Family(name, (), lambda _: iter([(clone(estimator), ())]), objection=objection)


def search_among(rows: Data, kernel: kernels.Kernel | None = None) -> NearestNeighbors:
    """Return a search by a string or histogram kernel's own distance, or else the Euclidean."""
    if not rows.shape[0]:
        raise ValueError("This model keeps no training rows.")
    has_distance = kernel is not None and kernel.takes != "vectors" and kernel.gives_metric
    return NearestNeighbors(metric=kernel if kernel and has_distance else "euclidean").fit(rows)
