"""Which contender wins, and how many rows there is time to fit it on."""

import math

import numpy as np

from kinlearn.auto.leaderboard import Standing, failure_of
from kinlearn.auto.out_of_fold import OutOfFold
from kinlearn.auto.search import Contender, Contest


def winner_of(
    ranked: list[Contender], contest: Contest, absent: list[Standing], *, by_log_loss: bool
) -> tuple[Contender, str | None]:
    """Return the best that there is time to refit; failing that, the best or the first.

    With `by_log_loss`, that decides among those within noise of the best accuracy, and the reason
    says so.
    """
    scored = [contender for contender in ranked if contender.scored]
    time_left = contest.deadline.seconds_left()
    choices = [one for one in scored if contest.refit_seconds(one) <= time_left] or scored
    if choices and by_log_loss and (best := _best_calibrated(choices, contest)) is not choices[0]:
        return best, f"chosen: within noise of {choices[0].family}, and preferred by log loss"
    if choices := choices or [one for one in ranked if one.result.late]:
        return choices[0], None
    reasons = [f"{contender.family}: {failure_of(contender.result)}" for contender in ranked]
    reasons += [f"{standing.family}: {standing.note}" for standing in absent]
    raise ValueError(f"No family could be fitted. {'; '.join(reasons)}")


def affordable_rows(winner: Contender, contest: Contest) -> int:
    """Return how many rows there is time to fit: all, unless no family could manage that."""
    n_rows, time_left = len(contest.data.y), contest.deadline.seconds_left()
    if math.isinf(time_left) or not (contest.data.folds and contest.refit):
        return n_rows
    if not winner.scored:
        return min(n_rows, 2 * winner.n_rows)
    seconds = contest.refit_seconds(winner)
    if seconds <= time_left or n_rows <= 2 * winner.n_rows:
        return n_rows
    share = (time_left / seconds) ** (1 / winner.entrant.growth)
    return max(winner.n_rows, int(share * n_rows))


def _best_calibrated(ranked: list[Contender], contest: Contest) -> Contender:
    """Accuracy is a coarse measure, so a lead of under two standard errors counts for nothing."""
    data, best = contest.data, ranked[0]
    if not best.result.held_out:
        return best

    def is_close(other: Contender) -> bool:
        n_folds = min(len(best.result.held_out), len(other.result.held_out))
        rows = np.concatenate([fold.test for fold in data.folds[:n_folds]])
        right = [
            np.concatenate([held.predictions for held in one.result.held_out[:n_folds]])
            == data.y[rows]
            for one in (best, other)
        ]
        weights = np.ones(len(rows)) if data.score_weights is None else data.score_weights[rows]
        leads = weights * (1.0 * right[0] - right[1])
        return bool(leads.sum() <= 2 * np.sqrt(leads @ leads))

    close = [one for one in ranked if one.result.held_out and is_close(one)]
    if any(one.family == "svm" for one in close):
        # Landmarks only approximate that machine, so a lead of theirs over it would be chance.
        close = [one for one in close if one.family != "landmarks" or one is best]
    if len(close) == 1:
        return best
    n_folds, classes = min(len(one.result.held_out) for one in close), np.unique(data.y)
    found = {one: OutOfFold.of(data, one.result, n_folds).log_losses(classes) for one in close}
    losses = {one: rows for one, rows in found.items() if rows is not None}
    if not losses:
        return best
    least = min(losses, key=lambda one: losses[one].sum())
    # The recommended family keeps its place against a gain that is within noise too.
    holder = next((one for one in losses if {one.family} == set(contest.seeded)), least)
    gains = losses[holder] - losses[least]
    return least if gains.sum() > 1.5 * np.sqrt(len(gains)) * gains.std() else holder
