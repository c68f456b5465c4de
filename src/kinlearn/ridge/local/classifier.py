"""Classification by local kernel ridge regression of class indicators."""

import numpy as np

from kinlearn.data.arrays import Floats, Indices, Input, Labels
from kinlearn.data.targets import ClassWeight, encode_classes, numbered_labels, target_column
from kinlearn.kernels.names import KernelLike
from kinlearn.ridge.classifier import SignsClassifier, class_signs
from kinlearn.ridge.local.base import LocalMachine


class LocalKernelRidgeClassifier(SignsClassifier, LocalMachine):
    """`LocalKernelRidge` on a target of 1 for a row's own class and -1 for others.

    It stands in for `KernelRidgeClassifier` on many rows, and has the same decision values.

    Examples
    --------
    >>> LocalKernelRidgeClassifier().fit([[0], [1], [4], [5]], list("aabb")).predict([[4.5]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        kernel: KernelLike = "exponential",
        gamma: float | str = "scale",
        class_weight: ClassWeight = None,
        max_centers: int | None = None,
        random_state: Input = 0,
        time_limit: float | None = None,
        verbose: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.class_weight = class_weight
        self.max_centers = max_centers
        self.random_state = random_state
        self.time_limit = time_limit
        self.verbose = verbose
        self.n_jobs = n_jobs

    def _targets(self, y: Input, weights: Floats, *, reset: bool) -> tuple[Floats, Floats]:
        if reset:
            labels = encode_classes(y, weights, self.class_weight)
            self.classes_, self.class_weight_ = labels.classes, labels.class_weights
        codes = labels.codes if reset else self._codes(target_column(y, len(weights)))
        return class_signs(codes, len(self.classes_)), weights * self.class_weight_[codes]

    def _codes(self, labels: Labels) -> Indices:
        """Number a chunk's labels as the sample's were."""
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        found, codes = numbered_labels(labels)
        if unknown := [label for label in found.tolist() if label not in places]:
            raise ValueError(f"y has the class {unknown[0]!r}, which the sample did not have.")
        numbers: Indices = np.array([places[label] for label in found.tolist()])[codes]
        return numbers
