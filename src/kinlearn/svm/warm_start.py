"""Starting a fit from the coefficients of the last one, whatever has changed since."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kinlearn.data.arrays import Data, Floats, Indices
from kinlearn.solvers.dual import DualProblems, filled


def warm_starts(
    problems: Iterable[DualProblems], coef: Data, support: Indices
) -> Iterator[DualProblems]:
    """`coef` has a row for each machine, and a column for each of the rows in `support`."""
    first, coef = 0, coef.tocoo()
    width = int(support.max(initial=0)) + 2
    keys = coef.row.astype(np.int64) * width + support[coef.col]
    order = keys.argsort()
    keys, values = np.append(keys[order], np.iinfo(np.int64).max), np.append(coef.data[order], 0)
    for some in problems:
        wanted = (first + some.rows.owners()) * width + some.rows.ids.clip(max=width - 1)
        places, first = keys.searchsorted(wanted), first + len(some)
        earlier = np.where(keys[places] == wanted, values[places], 0.0)
        yield replace(some, start=_feasible(some, earlier), fitted=None)


def _feasible(problems: DualProblems, coef: Floats) -> Floats:
    """Scale the coefficients as their bounds seem to have been, and then mend each side's sum."""
    p, sides, bounds = problems, problems.sides, np.maximum(problems.upper, -problems.lower)
    shares = p.rows.reduce(np.maximum, np.abs(coef) / bounds, 0.0)
    at_bound = p.rows.count(np.abs(coef) / bounds >= p.rows.spread(shares) * (1 - 1e-12))
    # Several equal coefficients are at a bound. One largest may be far below it.
    scales = np.where((shares > 1) | ((at_bound > 2) & (shares > 0)), shares, 1.0)
    start: Floats = np.clip(coef / p.rows.spread(scales) * (1 + 1e-15), p.lower, p.upper)
    excess = sides.reduce(np.add, start - p.start, 0.0)
    signs = sides.spread(np.sign(excess))
    # Coefficients first shrink towards 0, and only then grow towards their bounds.
    for limit in (np.zeros(len(coef)), np.where(signs > 0, p.lower, p.upper)):
        room = np.clip(signs * (start - limit), 0, sides.spread(np.abs(excess)))
        moves = signs * filled(sides, room, np.abs(excess))
        start = np.clip(start - moves, p.lower, p.upper)
        excess -= sides.reduce(np.add, moves, 0.0)
    return start
