"""What the user has fixed about training, and which families of model that leaves."""

from dataclasses import dataclass

from kinlearn.auto.families import FAMILIES

# These repeat the estimators' own lists, because importing those would slow down `--help`.
STRING_KERNELS = ("spectrum", "subsequence", "weighted_degree")
HISTOGRAM_KERNELS = ("chi_square", "exp_chi_square", "intersection")
KERNELS = (
    "rbf",
    "linear",
    "poly",
    "sigmoid",
    "laplacian",
    "exponential",
    *HISTOGRAM_KERNELS,
    *STRING_KERNELS,
)
KINDS = ("number", "date", "category", "text")

# Options that only some families take, and the parameter of `Auto*` that each one sets.
_PARAMETERS = {"kernel": "kernel", "C": "C", "gamma": "gamma", "sigma": "gamma"}
_PARAMETERS |= {"neighbors": "n_neighbors", "multi_class": "multi_class"}


@dataclass(frozen=True)
class Choices:
    """The command line's options of the same names. What is `None` is worked out or tuned."""

    model: str | None = None
    target: str | None = None
    task: str | None = None
    drop: tuple[str, ...] = ()
    kinds: tuple[tuple[str, str], ...] = ()
    match_case: bool = False
    group: str | None = None
    time: str | None = None
    split: str | None = None
    kernel: str | None = None
    C: float | None = None
    gamma: float | None = None
    sigma: float | None = None
    neighbors: int | None = None
    multi_class: str | None = None
    class_weight: str | dict[str, float] | None = None
    log: bool | None = None
    threshold: float | None = None
    scoring: str | None = None
    time_limit: float | None = None
    compact: bool = False
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.time and self.split == "random":
            raise ValueError("Give --time or --split random, not both.")
        if self.sigma and self.gamma:
            raise ValueError("Give --gamma or --sigma, not both: gamma is 1 / (2 sigma^2).")
        if self.sigma and self.kernel not in (None, "rbf"):
            raise ValueError(f"--sigma is for the rbf kernel, not {self.kernel}.")
        if self.gamma and self.kernel in ("linear", "chi_square", "intersection", *STRING_KERNELS):
            raise ValueError(f"The {self.kernel} kernel has no gamma.")

    @property
    def fixed_gamma(self) -> float | None:
        return 0.5 / self.sigma**2 if self.sigma else self.gamma

    def families(self) -> list[str] | None:
        """Return the families to try, or `None` for all. An option rules out those that lack it."""
        from kinlearn.auto.family import family_named  # This too would slow down `--help`.

        given = [option for option in _PARAMETERS if getattr(self, option) is not None]
        if (model := self.model) is None or (model == "auto" and not given):
            return None
        asked = FAMILIES if model == "auto" else (model,)
        lacked = {
            name: [
                option for option in given if _PARAMETERS[option] not in family_named(name).options
            ]
            for name in asked
        }
        if not (left := [name for name in asked if not lacked[name]]):
            barred = lacked.get(model, given)
            options = " and ".join(f"--{option.replace('_', '-')}" for option in barred)
            subject = "No one model takes" if model == "auto" else f"--model {model} does not take"
            raise ValueError(f"{subject} {options}.")
        return left
