"""The reasons for some predictions, as numbers and as words."""

from dataclasses import dataclass, field

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices, Labels
from kinlearn.data.checks import check_integer
from kinlearn.profile.figures import rounded
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table

_LONGEST_CELL = 30

# A value below this share of its prediction's size is only rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Explanation:
    """How far each column moved each prediction. The names are those of SHAP's `Explanation`.

    Attributes
    ----------
    values : ndarray
        A row for each query, and a column for each of `feature_names`.
    base_values : ndarray
        The mean answer for the background. A row's values and its base add up to its answer.
    feature_names : list of str
    data : ndarray or sparse matrix
        The cells that were explained. A column that has no one cell, or is not used, has None.
    output_names : ndarray or None
        For a classifier, the class whose probability each row explains.

    Examples
    --------
    >>> cells = np.array([[2, "monthly"]], object)
    >>> reasons = Explanation(np.array([[0.21, -0.05]]), np.array([0.3]), ["tenure", "plan"], cells)
    >>> reasons.top(0)
    ['tenure=2 +0.21', 'plan=monthly -0.05']
    """

    values: Floats
    base_values: Floats
    feature_names: list[str]
    data: Data = field(repr=False)
    output_names: Labels | None = None

    def top(self, row: int, n: int = 3) -> list[str]:
        """Return up to `n` reasons for one row in words, the strongest first."""
        return [
            f"{self.label(row, column)} {rounded(self.values[row, column], 3, sign=True)}"
            for column in self.strongest(row, n)
        ]

    def strongest(self, row: int, n: int) -> Indices:
        """Return up to `n` of the columns that moved one row's answer, the strongest first."""
        sizes = np.abs(self.values[row])
        moved = np.flatnonzero(sizes > _ROUNDING * (abs(self.base_values[row]) + sizes.sum()))
        return moved[np.argsort(-sizes[moved], kind="stable")][: check_integer("n", n, at_least=1)]

    def label(self, row: int, column: int) -> str:
        """Return a column's name with one row's cell, as in "tenure=2"."""
        name, cell = self.feature_names[column], self.data[row, column]
        if cell is None:
            return name
        text = " ".join(cell.split()) if isinstance(cell, str) else rounded(cell, 6)
        short = text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."
        return f"{name}={short if text and cell == cell else '(gap)'}"


def given_cells(features: Data, schema: Schema | None, table: Table | None) -> Data:
    """Return the cells of encoded rows, with a column for each input. Numbers stay numbers."""
    if schema is None or table is None or schema.is_sparse:
        return features[:, None] if features.ndim == 1 else features
    cells = np.full((len(table), len(schema.inputs)), None)
    places = {name: place for place, name in enumerate(schema.inputs)}
    for name, own in table.columns.items():
        if name not in places:
            continue
        if own.texts is None and not own.unit and schema.features.kinds[name] == "number":
            cells[:, places[name]] = own.values
        else:
            texts, codes = own.distinct
            cells[:, places[name]] = np.array(texts, object)[codes]
    return cells
