"""What the user asks of an automatic fit."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from kinlearn.data.scaling import Scaling
from kinlearn.data.targets import ClassWeight
from kinlearn.kernels.names import KernelLike, as_kernel


@dataclass(frozen=True)
class Request:
    """The parameters of `AutoClassifier` or `AutoRegressor`."""

    classifying: bool
    cv: Any
    scoring: Any
    families: Any
    kernel: KernelLike | None
    C: float | None
    gamma: float | None
    n_neighbors: int | None
    scale: bool
    refit: bool
    n_jobs: int | None
    random_state: Any
    device: str
    class_weight: ClassWeight = None
    multi_class: str = "ovo"

    @property
    def named(self) -> list[Any] | None:
        return [self.families] if isinstance(self.families, str) else self.families

    @property
    def takes(self) -> str | None:
        return None if self.kernel is None else as_kernel(self.kernel).takes

    @property
    def scaling(self) -> Scaling:
        return (
            None if not self.scale else "non_negative" if self.takes == "histograms" else "standard"
        )

    @property
    def counts_folds(self) -> bool:
        """Whether `cv` is a number, which leaves the folds to kinlearn."""
        return self.cv is None or isinstance(self.cv, Integral)

    @property
    def calls_user(self) -> bool:
        """Whether a fit runs an estimator or a kernel function of the user's own."""
        is_named = all(isinstance(family, str) for family in self.named or ())
        return not is_named or (self.kernel is not None and as_kernel(self.kernel).calls_python)

    def asks_for(self, families: tuple[str, ...]) -> bool:
        return self.named is None or any(family in families for family in self.named)
