"""The reasons for one prediction."""

import numpy as np
from matplotlib.axes import Axes

from kinlearn.plot.canvas import COLOURS, axes, literal
from kinlearn.profile.figures import rounded
from kinlearn.reasons import Explanation
from kinlearn.tables.notes import counted

_DOWN, _UP = COLOURS[0], COLOURS[5]


def reasons(explanation: Explanation, row: int = 0, n: int = 8, ax: Axes | None = None) -> Axes:
    """Draw how the columns of one row lead, step by step, from the base value to its prediction.

    Parameters
    ----------
    explanation : kinlearn.reasons.Explanation
        What the `explain` of an `AutoClassifier` or `AutoRegressor` returns.
    row : int, default=0
    n : int, default=8
        The most columns to draw by name. The rest share one bar.
    ax : Axes, optional

    Examples
    --------
    >>> from kinlearn import AutoRegressor
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> model = AutoRegressor(families=["linear"]).fit(X, X @ [3, -2, 1])
    >>> ax = reasons(model.explain(X[:1]))
    """
    if not isinstance(explanation, Explanation):
        raise ValueError("This plot needs the reasons that `model.explain(X)` returns.")
    values, base = explanation.values[row], explanation.base_values[row]
    shown = explanation.strongest(row, n)
    labels = [literal(explanation.label(row, column)) for column in shown]
    steps, answer = list(values[shown]), base + values.sum()
    if n_others := len(explanation.strongest(row, len(values))) - len(shown):
        labels.append(counted(n_others, "other column"))
        steps.append(values.sum() - sum(steps))

    ax, places, ends = axes(ax), np.arange(len(steps)), base + np.cumsum(steps)
    colours = [_UP if step > 0 else _DOWN for step in steps]
    bars = ax.barh(places, steps, height=0.6, left=ends - steps, color=colours)
    sizes = [rounded(step, 3, sign=True) for step in steps]
    ax.bar_label(bars, sizes, padding=3, bbox={"color": ax.get_facecolor(), "pad": 0.5})
    ax.vlines(ends[:-1], places[:-1], places[1:], color="grey", linewidth=0.8, zorder=0)
    for name, value, style in (("base", base, ":"), ("this row", answer, "--")):
        label = f"{name}: {rounded(value, 3)}"
        ax.axvline(value, color="grey", linestyle=style, linewidth=1, zorder=0, label=label)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    ax.set_yticks(places, labels)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    classes = explanation.output_names
    ax.set_xlabel("prediction" if classes is None else f"probability of {literal(classes[row])}")
    return ax
