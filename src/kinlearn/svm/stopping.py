"""When a fit stops, and what the user sees while it runs and if it falls short."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sklearn.exceptions import ConvergenceWarning

from kinlearn.data.checks import check_choice, check_integer, check_number
from kinlearn.solvers.dual import DualStopping, Solution
from kinlearn.stopping import Deadline, Stop


def stopping_rule(
    tol: float, max_iter: int, time_limit: float | None, shrinking: bool
) -> DualStopping:
    """Check the parameters that end a fit, and start its clock."""
    check_choice("shrinking", shrinking, (True, False))
    return DualStopping(
        check_number("tol", tol, above=0),
        None if check_integer("max_iter", max_iter, at_least=-1) == -1 else int(max_iter),
        Deadline.after(time_limit),
        bool(shrinking),
    )


@contextmanager
def watched(stopping: DualStopping, problems: int, verbose: bool | int) -> Iterator[DualStopping]:
    """Yield the stopping rule, reporting to a progress bar on standard error if `verbose`."""
    if not verbose:
        yield stopping
        return
    from tqdm.auto import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc="Fitting", total=problems, bar_format=layout, miniters=0) as bar:

        def advance(solved: float, violation: float) -> None:
            bar.set_postfix_str(f"violation {violation:.2g}", refresh=False)
            bar.update(min(solved, problems - bar.n))

        yield replace(stopping, advance=advance)


def report_shortfall(
    solutions: Sequence[Solution], stopping: DualStopping, *, hard_margin: bool
) -> None:
    """Warn, saying why, if any problem is not solved to `tol`. Refuse one that has no solution."""
    worst = max(solutions, key=lambda solution: solution.violation)
    if worst.stop is Stop.CONVERGED:
        return
    advice = "Scaling the features, or a smaller C, usually helps."
    if worst.stop is Stop.MAX_ITER:
        cause = f"reached max_iter={stopping.max_iter}"
    elif worst.stop is Stop.DEADLINE:
        cause, advice = "reached its time_limit", "Allow it more time."
    elif hard_margin:
        raise ValueError(
            "With C=inf a machine must fit every row, and none was found. Use a finite C."
        )
    else:
        cause = "could make no more progress"
    warnings.warn(
        f"The solver {cause}, with a violation of {worst.violation:.3g} against "
        f"tol={stopping.tol:g}. The model is usable but not optimal. {advice}",
        ConvergenceWarning,
        stacklevel=3,
    )
