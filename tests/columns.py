"""A column of a table, made from its cells alone."""

import numpy as np

from kinlearn.tables.table import Column, Notation


def column(*cells, **notation):
    texts = np.array(cells, dtype=np.dtypes.StringDType())
    return Column("x", texts, np.arange(len(cells)) + 2, Notation(**notation))
