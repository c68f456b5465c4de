"""The page that `compare --report` writes. The template escapes every text that it is given."""

from importlib.util import find_spec
from typing import Any

import jinja2
import numpy as np

from kinlearn.cli.report_charts import ChartAxis, class_charts, regression_charts
from kinlearn.cli.scores import important_columns
from kinlearn.cli.terminal import MOST_CLASSES_SHOWN, figure, inert
from kinlearn.evaluation.answers import Answers
from kinlearn.evaluation.experiment import Experiment
from kinlearn.evaluation.ranking import Entry
from kinlearn.tables.columns.target import Classes

# The first two are also those that `kinlearn.plot` gives to the plain and the mutual rule.
_COLOURS = {
    "knn": "#0072B2",
    "mutual": "#E69F00",
    "svm": "#009E73",
    "landmarks": "#CC79A7",
    "logistic": "#56B4E9",
    "ridge": "#D55E00",
    "linear": "#7B52AB",
}


def render(title: str, experiment: Experiment, entries: list[Entry], said: list[str]) -> str:
    """Return the page, which refers to no other file."""
    scores = [entry.score for entry in entries if entry.score]
    best = next((e for e in entries if e.score and e.is_ours), entries[0])
    answers, target = next(e.score.answers for e in (best, *entries) if e.score), experiment.target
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
        baseline=next(entry.score for entry in entries if entry.name == "baseline"),
        colours=_COLOURS,
        confusion=_confusion(answers, labels) if labels else None,
        charts=class_charts(answers, labels) if labels else regression_charts(answers),
        columns=important_columns(best.fit.model, 15) if best.fit and best.is_ours else {},
        pictures=pictures,
        said=said,
    )


def _confusion(answers: Answers, labels: list[str]) -> dict[str, Any]:
    matrix = answers.confusion()
    totals = matrix.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    return {
        "labels": [labels[place] for place in shown],
        "counts": matrix[np.ix_(shown, shown)].tolist(),
        "totals": totals[shown].tolist(),
        "n_classes": len(labels),
    }
