"""The search: tune every family on a sample of each fold, then try the best on more rows."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from kinlearn.auto.families import Entrant
from kinlearn.data.arrays import Data
from kinlearn.stopping import Deadline
from kinlearn.tuning.cross_validation import Candidate, CrossValidation, score_candidates
from kinlearn.tuning.jobs import Jobs
from kinlearn.tuning.proposals import LocalSearch, Point, all_steps, params_at, upward_steps

# A refit is left this many times its estimate.
_MARGIN = 1.3

# On large data, a candidate is dropped after its first fold if it trails the leader there by this
# many standard deviations of the leader's fold scores.
_FAR_BEHIND = 2

# What stands for the noise in a score where there is only one fold.
_NOISE = 0.002


@dataclass(frozen=True)
class Stages:
    """The training rows of a fold while tuning and in the final, and the rows that are scored."""

    tuning: int
    final: int
    scored: int

    @classmethod
    def plan(cls, X: Data, available: int, time_limit: float) -> "Stages":
        """Take fewer rows where they are wide, as a sample shows, or the time limit is short."""
        entries = sum(map(len, X)) if X.ndim == 1 else X.size
        per_million = 1e6 * X.shape[0] / max(1, entries)
        tuning = int(max(300, min(3000, per_million, 1000 * math.sqrt(time_limit))))
        final = min(available, int(max(1000, min(20_000, 8 * per_million))))
        return cls(final if final <= 1.5 * tuning else tuning, final, tuning * 4 // 3)


class Contender(LocalSearch):
    """One entrant's local search, with `n_rows` training rows in each fold."""

    def __init__(
        self, entrant: Entrant, n_rows: int, point: Point, steps: Sequence[Point] = ()
    ) -> None:
        super().__init__(entrant.axes, point, steps)
        self.entrant, self.family, self.n_rows = entrant, entrant.family, n_rows
        self.least_gain = 0.0  # It retires after a round that gains less.
        self.retired = False

    @property
    def scored(self) -> bool:
        return self.result.score > -math.inf

    @property
    def fold_seconds(self) -> float:
        return self.result.fit_seconds + self.result.score_seconds

    def seconds_to_fit(self, n_rows: int) -> float:
        ratio = (n_rows + self.entrant.overhead) / (self.n_rows + self.entrant.overhead)
        return float(self.result.fit_seconds * ratio**self.entrant.growth)


@dataclass
class Contest:
    """Runs local searches side by side, and leaves time to refit before `deadline`.

    The `seeded` families are tuned to the end, and reach the final, whatever the others score.
    """

    data: CrossValidation
    stages: Stages
    seeded: Collection[str]
    deadline: Deadline
    refit: bool
    progress: Callable[[str], object] | None

    def __post_init__(self) -> None:
        self._jobs, self._seconds = Jobs(self.data, self.data.workers), self.deadline.seconds_left()
        self.cut_short = False
        self._has_final = self.stages.final > self.stages.tuning

    def run(self, entrants: list[Entrant]) -> list[Contender]:
        """Return the best contender of each family, best first. Ties go to the earlier entrant."""
        best: dict[str, Contender] = {}
        for contender in _ranked(self._tune(entrants)):
            best.setdefault(contender.family, contender)
        ranked = list(best.values())
        if self._has_final:
            ranked = self._final(ranked)
            # The leader searches on, and so do any that the time limit had stopped.
            self._advance(ranked, ranked)
        return _ranked(ranked)

    def refit_seconds(self, contender: Contender) -> float:
        return contender.seconds_to_fit(len(self.data.y)) if self.refit else 0.0

    def _tune(self, entrants: list[Entrant]) -> list[Contender]:
        """Landmarks approximate the exact machine, so where that is tuned they take its values."""
        n_rows, share = self.stages.tuning, 0.6 if self._has_final else 1.0
        field = [
            Contender(
                entrant, n_rows, tuple(a.start for a in entrant.axes), all_steps(entrant.axes)
            )
            for entrant in entrants
        ]
        pairs = list(zip(_of_family(field, "svm"), _of_family(field, "landmarks"), strict=False))
        for _, follower in pairs:
            follower.steps = ()
            # Should the exact machine prove too slow to refit, its stand-in must have a score.
            if math.isinf(self._seconds) or not self._has_final:
                field.remove(follower)
        self._advance(field, field, share)
        best = _ranked([lead for lead, _ in pairs])[:1]
        followers = [
            Contender(late.entrant, n_rows, lead.point) for lead, late in pairs if lead in best
        ]
        self._advance(followers, field, share)
        return field + followers

    def _final(self, ranked: list[Contender]) -> list[Contender]:
        """Score the two best that were tuned on more rows, and let the best step upward."""
        standing, n_rows, n_folds = list(ranked), self.stages.final, len(self.data.folds)
        leaders = [contender for contender in ranked if contender.steps or not contender.axes][:2]
        # More rows would not make up for half as much error again.
        best = ranked[0].result.score if ranked else 0.0
        leaders = [
            one
            for one in leaders
            if not 0 < 1.5 * (1 - best) < 1 - one.result.score <= 1 or one is leaders[0]
        ]
        for place, contender in enumerate(ranked):
            if contender.scored and (contender in leaders or contender.family in self.seeded):
                final = Contender(contender.entrant, n_rows, contender.point)
                seconds = contender.fold_seconds + contender.seconds_to_fit(n_rows)
                if n_folds * seconds < self._until(standing).seconds_left():
                    self._advance([final], standing)
                if final.scored:
                    standing[place] = final
                    continue
                self.cut_short |= math.isfinite(self._seconds)
                if self._affordable(contender):
                    # Those behind it would overtake it only by having had more rows.
                    break
        leader = _ranked(standing)[0]
        if leader.n_rows == n_rows:
            # Each of these steps takes several times the last, so a gain within noise ends them.
            leader.steps = upward_steps(leader.axes)
            leader.least_gain = leader.result.std / math.sqrt(n_folds) if n_folds > 1 else _NOISE
        return standing

    def _advance(self, moving: list[Contender], field: list[Contender], share: float = 1.0) -> None:
        """Score the proposals of those `moving`, in rounds, until they have none or time is up."""
        while self.data.folds:
            wanted = [
                (one, point) for one in moving if not one.retired for point in one.proposals()
            ]
            if not wanted:
                return
            if (until := self._until(field, share)).passed():
                self.cut_short = True
                return
            if self._has_final and not any(contender.tried for contender in field):
                del wanted[1:]  # The favourite goes first, to set the bar for the others.
            asked = {self._candidate(one, point, field): (one, point) for one, point in wanted}
            before = [contender.result.score for contender in moving]
            for candidate, result in score_candidates(self._jobs, list(asked), until):
                contender, point = asked[candidate]
                # What the deadline cut short may be tried again, should time be left.
                if not (result.late and until.passed()):
                    contender.record(point, result)
                if self.progress is not None and result.score > -math.inf:
                    score, n_rows = contender.result.score, contender.n_rows
                    self.progress(f"{contender.family}: {score:.4f} from {n_rows:,} rows")
            for contender, earlier in zip(moving, before, strict=True):
                # It retires if two more steps like its last would leave it behind its best rival.
                score = contender.result.score
                gain, lead = score - earlier, self._leader(contender, moving).result.score
                contender.retired |= gain < contender.least_gain or score + 2 * gain < lead

    def _candidate(self, contender: Contender, point: Point, field: list[Contender]) -> Candidate:
        seconds, bar, n_folds = math.inf, -math.inf, len(self.data.folds)
        if contender.family not in self.seeded and not contender.tried:
            # A family that was not recommended gets 10% of the time limit for its first point.
            seconds = self._seconds / (10 * n_folds)
        peers = [other for other in field if other.n_rows == contender.n_rows]
        lead = self._leader(contender, peers).result
        if self._has_final and len(lead.scores) == n_folds > 2:
            # The bar is never above the mean, so that one easy fold cannot take the lead.
            bar = min(lead.scores[0] - _FAR_BEHIND * lead.std, lead.score)
        params = params_at(contender.axes, point)
        return Candidate(
            contender.entrant.estimator,
            params,
            contender.n_rows,
            seconds,
            bar,
            contender.entrant.view,
        )

    def _leader(self, contender: Contender, field: list[Contender]) -> Contender:
        """Return the best of a contender and its rivals. A seeded family competes with itself."""
        rivals = _of_family(field, contender.family) if contender.family in self.seeded else field
        return _ranked([contender, *rivals])[0]

    def _until(self, field: list[Contender], share: float = 1.0) -> Deadline:
        """Return when to stop, so that the best contender whose refit is affordable can have it."""
        if math.isinf(total := self._seconds):
            return self.deadline
        affordable = filter(self._affordable, _ranked(field))
        needs = (_MARGIN * self.refit_seconds(one) + one.fold_seconds for one in affordable)
        reserved = max(next(needs, 0.5 * total), 0.1 * total)
        return Deadline(self.deadline.at - total + share * (total - reserved))

    def _affordable(self, contender: Contender) -> bool:
        return contender.scored and self.refit_seconds(contender) < 0.7 * self._seconds


def _ranked(field: list[Contender]) -> list[Contender]:
    return sorted(field, key=lambda contender: -contender.result.score)


def _of_family(field: list[Contender], family: str) -> list[Contender]:
    return [contender for contender in field if contender.family == family]
