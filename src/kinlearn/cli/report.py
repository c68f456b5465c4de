"""The page that `compare --report` writes. The template escapes every text that it is given."""

from importlib.util import find_spec
from itertools import cycle
from typing import Any

import jinja2
import numpy as np

from kinlearn.auto.families import FAMILIES
from kinlearn.cli.report_charts import ChartAxis, class_charts, regression_charts
from kinlearn.cli.scores import important_columns
from kinlearn.cli.terminal import MOST_CLASSES_SHOWN, figure, inert
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.held_out import HeldOutScore
from kinlearn.evaluation.measures import confusion
from kinlearn.tables.columns.target import Classes
from kinlearn.tuning.answers import Answers

# The last two families get the colours that `kinlearn.plot` gives to the mutual and the plain rule.
_PALETTE = ("#0072B2", "#E69F00", "#CC79A7", "#009E73", "#D55E00", "#7B52AB", "#56B4E9")
_COLOURS = dict(zip(reversed(FAMILIES), cycle(_PALETTE)))


def render(title: str, experiment: Experiment, entries: list[HeldOutScore], said: list[str]) -> str:
    """Return the page, which refers to no other file."""
    scores, target = [entry for entry in entries if entry.answers], experiment.dataset.target
    best = next((entry for entry in scores if entry.name in FAMILIES), scores[0])
    answers = best.answers
    assert answers is not None
    labels = target.labels if isinstance(target, Classes) else []
    pictures = None
    if find_spec("matplotlib"):
        from kinlearn.cli.report_pictures import draw_pictures

        pictures = draw_pictures(experiment, entries)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kinlearn.cli", "."),
        autoescape=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "tick": "{:,.10g}".format}
    return environment.get_template("report.html").render(
        title=title,
        experiment=experiment,
        entries=entries,
        best=best,
        axis=ChartAxis.around([s.value + sign * s.error for s in scores for sign in (-1, 0, 1)]),
        longest=max(entry.seconds for entry in entries),
        baseline=next(entry for entry in entries if entry.name == "baseline"),
        colours=_COLOURS,
        confusion=_confusion(answers, labels) if labels else None,
        charts=class_charts(answers, labels) if labels else regression_charts(answers),
        columns=important_columns(best.model, 15) if best.model else {},
        pictures=pictures,
        said=said,
    )


def _confusion(answers: Answers, labels: list[str]) -> dict[str, Any]:
    matrix = confusion(answers)
    totals = matrix.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    return {
        "labels": [labels[place] for place in shown],
        "counts": matrix[np.ix_(shown, shown)].tolist(),
        "totals": totals[shown].tolist(),
        "n_classes": len(labels),
    }
