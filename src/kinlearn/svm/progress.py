"""The progress bar of a verbose fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from kinlearn.solvers.dual import DualStopping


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
        bar.total = bar.n  # Small data has fewer calibration folds than were counted on.
