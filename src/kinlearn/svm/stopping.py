"""When a fit stops, and what the user sees while it runs and if it falls short."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sklearn.exceptions import ConvergenceWarning

from kinlearn.checks import check_choice, check_integer, check_number, check_time_limit
from kinlearn.solvers.dual import Budget, Solution


def make_budget(tol: float, max_iter: int, time_limit: float | None, shrinking: bool) -> Budget:
    """Check the parameters that end a fit, and start its clock."""
    check_choice("shrinking", shrinking, (True, False))
    return Budget(
        check_number("tol", tol, above=0),
        None if check_integer("max_iter", max_iter, at_least=-1) == -1 else int(max_iter),
        time.monotonic() + check_time_limit(time_limit),
        bool(shrinking),
    )


@contextmanager
def watched(budget: Budget, problems: int, verbose: bool | int) -> Iterator[Budget]:
    """Yield the budget, reporting to a progress bar on standard error if `verbose`."""
    if not verbose:
        yield budget
        return
    from tqdm.auto import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc="Fitting", total=problems, bar_format=layout, miniters=0) as bar:

        def advance(solved: float, violation: float) -> None:
            bar.set_postfix_str(f"violation {violation:.2g}", refresh=False)
            bar.update(min(solved, problems - bar.n))

        yield replace(budget, advance=advance)


def report_shortfall(solutions: Sequence[Solution], budget: Budget, *, hard_margin: bool) -> None:
    """Warn, saying why, if any problem is not solved to `tol`. Refuse one that has no solution."""
    worst = max(solutions, key=lambda solution: solution.violation)
    if worst.violation <= budget.tol:
        return
    advice = "Scaling the features, or a smaller C, usually helps."
    if budget.max_iter is not None and worst.steps >= budget.max_iter:
        cause = f"reached max_iter={budget.max_iter}"
    elif budget.out_of_time():
        cause, advice = "reached its time_limit", "Allow it more time."
    elif hard_margin:
        raise ValueError(
            "With C=inf a machine must fit every row, and none was found. Use a finite C."
        )
    else:
        cause = "could make no more progress"
    warnings.warn(
        f"The solver {cause}, with a violation of {worst.violation:.3g} against "
        f"tol={budget.tol:g}. The model is usable but not optimal. {advice}",
        ConvergenceWarning,
        stacklevel=3,
    )
