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

    Preprocessing, which took `seconds`, says how to undo itself: `restore` puts predictions in the
    target's own unit, and `wrap` makes a fitted model take the original rows. `suit` gives an
    unfitted one any parameters that were learned along with the rows.
    """

    X: Data
    y: Labels
    weights: Floats | None
    X_test: Data
    folds: Sequence[Fold]
    restore: Callable[[Labels], Labels] = lambda predictions: predictions
    wrap: Callable[[BaseEstimator], BaseEstimator] = lambda model: model
    suit: Callable[[BaseEstimator], BaseEstimator] = lambda model: model
    seconds: float = 0.0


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

    A classifier's models must predict the class of the largest decision value or, without
    class weights, the largest probability.
    """

    swept: ClassVar[tuple[str, ...]]

    @abstractmethod
    def sweep(
        self, settings: Sequence[Params], sample: Sample, deadline: Deadline
    ) -> Iterator[FoldFit]:
        """Yield a fitted copy for each setting and fold. Settings rise, and so must folds."""
