"""From some rows of a study to a tuned model. Nothing here sees any other row."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from kinlearn.auto import AutoClassifier, AutoRegressor
from kinlearn.cli.choices import HISTOGRAM_KERNELS, KERNEL_FAMILIES, STRING_KERNELS
from kinlearn.cli.study import Study
from kinlearn.data.arrays import Data, Indices, Labels
from kinlearn.data.scaling import Scaling
from kinlearn.stopping import Deadline, Stop
from kinlearn.tables.columns.features import Columns, Features, LoneText, SparseColumns
from kinlearn.tables.columns.target import Classes
from kinlearn.tables.model import TableModel
from kinlearn.tables.notes import Notes, listed, quoted
from kinlearn.tables.spelling import Spellings


@dataclass(frozen=True)
class TrainingSet:
    """Some rows of a study, with features learnt from them alone."""

    study: Study
    rows: Indices
    features: Features
    X: Data

    @classmethod
    def prepare(
        cls, study: Study, rows: Indices, families: Sequence[str] | None, notes: Notes
    ) -> Self:
        table, choices = study.table.rows(rows), study.choices
        features: Features
        if _takes_strings(study, families):
            features = LoneText(*study.kinds)
        elif table.sparse is not None:
            features = SparseColumns.learn(table)
        else:
            scaling: Scaling = "non_negative" if choices.kernel in HISTOGRAM_KERNELS else "standard"
            features = Columns.learn(table, study.kinds, scaling, choices.seed)
        return cls(study, rows, features, features.encode(table, notes))

    @property
    def y(self) -> Labels:
        return self.study.y[self.rows]

    def tune(
        self, families: Sequence[str] | None, seconds: float, progress: Callable[[str], object]
    ) -> Any:
        """Return the fitted search over these families."""
        return self.tune_by(families, seconds, progress)[0]

    def tune_by(
        self, families: Sequence[str] | None, seconds: float, progress: Callable[[str], object]
    ) -> tuple[Any, Stop]:
        """Return the fitted search, and why its last fit ended."""
        choices = self.study.choices
        search = (AutoClassifier if self.study.classifying else AutoRegressor)(
            scoring=choices.scoring,
            families=families,
            kernel=choices.kernel if _has_kernel(families) else None,
            C=choices.C,
            gamma=choices.fixed_gamma,
            n_neighbors=choices.neighbors,
            scale=self.features.needs_scaling,
            random_state=choices.seed,
            **class_options(self.study),
        )
        groups = self.study.groups[self.rows]
        return search, search.fit_by(Deadline.after(seconds), self.X, self.y, groups, progress)

    def model(self, fitted: Any, places: Indices | slice = slice(None)) -> TableModel:
        """Return an estimator that was fitted on these rows, or some, as a model of tables."""
        study, table = self.study, self.study.table
        lines = table.lines[self.rows[places]]
        return TableModel(
            table.names, table.header, study.missing, self.features, study.target, fitted, lines
        )


class Budget:
    """The time that is left of `--time-limit`."""

    def __init__(self, seconds: float | None) -> None:
        self.end = time.time() + (seconds or math.inf)

    def share(self, jobs_left: int) -> float:
        """Return the seconds for the next of so many jobs, with a little kept for scoring it."""
        return max(0.05, 0.9 * (self.end - time.time()) / jobs_left)


def _has_kernel(families: Sequence[str] | None) -> bool:
    return families is None or any(family in KERNEL_FAMILIES for family in families)


def _takes_strings(study: Study, families: Sequence[str] | None) -> bool:
    choices, is_lone_text = study.choices, list(study.kinds.values()) == ["text"]
    if choices.kernel in STRING_KERNELS and not is_lone_text:
        raise ValueError(
            f"The {choices.kernel} kernel needs a lone column of text. "
            "Leave the others out with --drop, or name it with --column COLUMN=text."
        )
    wants_numbers = choices.fixed_gamma or choices.kernel not in (None, *STRING_KERNELS)
    return is_lone_text and _has_kernel(families) and not wants_numbers


def class_options(study: Study) -> dict[str, Any]:
    """Return the search's parameters that only classification has."""
    choices = study.choices
    if isinstance(study.target, Classes):
        weights = _class_weights(choices.class_weight, study.target.labels)
        return {"multi_class": choices.multi_class or "ovo", "class_weight": weights}
    if choices.multi_class or choices.class_weight:
        raise ValueError("--multi-class and --class-weight are for classes; this is a regression.")
    return {}


def _class_weights(text: str | None, labels: list[str]) -> str | dict[int, float] | None:
    """Return what `--class-weight` stands for, with each label as its place."""
    if text in (None, "balanced"):
        return text
    weights = dict.fromkeys(range(len(labels)), 1.0)
    for pair in str(text).split(","):
        label, _, number = pair.rpartition("=")
        place = Spellings(labels).place(label.strip())
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if place < 0 or not 0 < weight < math.inf:
            raise ValueError(
                f"--class-weight takes 'balanced' or LABEL=WEIGHT,... with positive weights, not "
                f"{quoted(pair)}. The labels are {listed(labels)}."
            )
        weights[place] = weight
    return weights


def describe_parameters(parameters: dict[str, Any]) -> str:
    """Return tuned parameters as "C=4, gamma=0.125"."""
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
    )
