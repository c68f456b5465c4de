"""How a family fits several settings of its parameters at once, sharing work between them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from sklearn.base import BaseEstimator

from kinlearn.data.arrays import Data, Floats, Labels
from kinlearn.stopping import Deadline, Stop
from kinlearn.tuning.folds import Fold

Params: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Sample:
    """Rows as the candidates see them. Each fold trains on some of `X`, and tests on `X_test`.

    `restore` puts predictions back in the target's own unit. `suit` gives an unfitted model any
    parameters that were learned along with the rows. If a sample `is_only_scored`, no user sees its
    models, so they need be no more exact than their scores.
    """

    X: Data
    y: Labels
    weights: Floats | None
    X_test: Data
    folds: Sequence[Fold]
    restore: Callable[[Labels], Labels] = lambda predictions: predictions
    suit: Callable[[BaseEstimator], BaseEstimator] = lambda model: model
    is_only_scored: bool = False


@dataclass(frozen=True)
class FoldFit:
    """One setting's model of one fold. A fit of its own would have taken `saved_seconds` more."""

    setting: int
    fold: int
    model: BaseEstimator
    stop: Stop = Stop.CONVERGED
    saved_seconds: float = 0.0


class Sweeping(ABC):
    """An estimator with a fast path over the parameters named in `swept`.

    A search takes a classifier's prediction to be the class with the largest score.
    """

    swept: ClassVar[tuple[str, ...]]

    @abstractmethod
    def sweep(
        self, settings: Sequence[Params], sample: Sample, deadline: Deadline
    ) -> Iterator[FoldFit]:
        """Yield a fitted copy for each setting and fold. Settings rise, and so must folds."""
