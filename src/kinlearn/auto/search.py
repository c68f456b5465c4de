"""The search: tune every candidate on a sample of each fold, then try the best on more rows."""

import math
import statistics
import time
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass
from itertools import islice

from sklearn.base import BaseEstimator, clone

from kinlearn.auto.climb import Climb, Position, Result
from kinlearn.auto.families import Candidate
from kinlearn.auto.problem import Problem
from kinlearn.auto.trials import Trial, held_out_sharpness, run_trial
from kinlearn.data.arrays import Data
from kinlearn.tuning.jobs import Jobs

# A refit is left this many times its estimate.
_MARGIN = 1.3


@dataclass(frozen=True)
class Stages:
    """The training rows of a fold while tuning and in the final, and the rows that are scored."""

    tuning: int
    final: int
    scored: int

    @classmethod
    def plan(cls, X: Data, available: int, time_limit: float) -> "Stages":
        """Wide rows cost more, so fewer are taken. Only a time limit makes the clock matter."""
        entries = sum(map(len, X)) if X.ndim == 1 else X.size
        per_million = 1e6 * X.shape[0] / max(1, entries)
        tuning = int(max(300, min(3000, per_million, 1000 * math.sqrt(time_limit))))
        final = min(available, int(max(1000, min(20_000, 8 * per_million))))
        return cls(final if final <= 1.5 * tuning else tuning, final, tuning * 4 // 3)


@dataclass
class Search:
    """Runs climbs in rounds of independent jobs, and leaves time to refit before `end`.

    `scaled` is the wrapper that every estimator is put in. The `seeded` families are tuned to the
    end, and reach the final, whatever the others score.
    """

    problem: Problem
    scaled: BaseEstimator
    seeded: Collection[str]
    end: float
    refit: bool
    progress: Callable[[str], object] | None

    def __post_init__(self) -> None:
        self.jobs = Jobs(self.problem)
        self.start = time.monotonic()

    def run(self, candidates: list[Candidate], stages: Stages) -> list[Climb]:
        """Return the best climb of each family, best first. Ties go to the earlier candidate."""
        has_final = stages.final > stages.tuning
        climbs = self._tune(candidates, stages.tuning, share=0.6 if has_final else 1.0)
        best: dict[str, Climb] = {}
        for climb in _ranked(climbs):
            best.setdefault(climb.candidate.family, climb)
        ranked = list(best.values())
        if has_final:
            ranked = self._final(ranked, stages.final)
            # The leader climbs on, and so do any that the time limit had stopped.
            self._climb(ranked, lambda: self._deadline(ranked))
        return _ranked(ranked)

    def estimator(self, climb: Climb, position: Position) -> BaseEstimator:
        model = copy(self.scaled)
        model.estimator = copy(climb.candidate.estimator).set_params(**climb.params(position))
        return clone(model)

    def refit_seconds(self, climb: Climb) -> float:
        return climb.seconds_to_fit(self.problem.X.shape[0]) if self.refit else 0.0

    def sharpness(self, climb: Climb) -> float:
        """Calibrate a classifier's probabilities, on 1,000 held-out rows if time allows."""
        if climb.result.failure or time.monotonic() + climb.result.seconds > self.end:
            return 1.0
        estimator = self.estimator(climb, climb.position)
        count = min(len(self.problem.folds), math.ceil(1000 / len(self.problem.folds[0].test)))
        spare = self.end - time.monotonic() - _MARGIN * self.refit_seconds(climb)
        count = max(1, int(min(count, spare / climb.result.seconds)))
        trials = [Trial(estimator, fold, climb.n_rows, self.end) for fold in range(count)]
        return statistics.median(self.jobs.map(held_out_sharpness, trials))

    def _tune(self, candidates: list[Candidate], n_rows: int, share: float) -> list[Climb]:
        """Landmarks approximate the exact machine, so where that is tuned they take its values."""
        climbs = [Climb.from_start(candidate, n_rows) for candidate in candidates]
        pairs = list(zip(_of_family(climbs, "svm"), _of_family(climbs, "landmarks"), strict=False))
        for _, follower in pairs:
            follower.steps = []
            # Should the exact machine prove too slow to refit, its stand-in must have a score.
            if math.isinf(self.end) or share == 1:
                climbs.remove(follower)
        self._climb(climbs, lambda: self._deadline(climbs, share))
        followers = [Climb(late.candidate, n_rows, lead.position, steps=[]) for lead, late in pairs]
        self._climb(followers, lambda: self._deadline(climbs, share))
        return climbs + followers

    def _final(self, ranked: list[Climb], n_rows: int) -> list[Climb]:
        """Score the two best tuned climbs on more rows, and point the best upward."""
        standing = list(ranked)
        leaders = [climb for climb in ranked if climb.steps][:2]
        for place, climb in enumerate(ranked):
            qualified = climb in leaders or climb.candidate.family in self.seeded
            if qualified and not climb.result.failure:
                final = Climb(climb.candidate, n_rows, climb.position, steps=[])
                seconds = climb.result.seconds + climb.seconds_to_fit(n_rows)
                if time.monotonic() + len(self.problem.folds) * seconds < self._deadline(standing):
                    self._climb([final], lambda: self._deadline(standing))
                if not final.result.failure:
                    standing[place] = final
                elif self._affordable(climb):
                    # Those behind it would overtake it only by having had more rows.
                    break
        leader = _ranked(standing)[0]
        if leader.n_rows == n_rows:
            # Each of these steps takes several times the last, so a gain within noise ends them.
            leader.steps = leader.upward_steps()
            leader.least_gain = leader.result.std / math.sqrt(max(1, len(self.problem.folds)))
        return standing

    def _climb(self, climbs: list[Climb], deadline: Callable[[], float]) -> None:
        n_folds = len(self.problem.folds)
        while n_folds and time.monotonic() < (until := deadline()):
            wanted = [(climb, place) for climb in climbs for place in climb.proposals()]
            if not wanted:
                return
            before = [climb.merit for climb in climbs]
            trials = [trial for job in wanted for trial in self._trials(*job, until)]
            outcomes = self.jobs.map(run_trial, trials)
            for climb, place in wanted:
                result = Result.of(list(islice(outcomes, n_folds)))
                # What the deadline cut short may be tried again, should time be left.
                if not result.failure or time.monotonic() < until:
                    climb.record(place, result)
                    self._report(climb, place)
            # joblib ends a round only when it is asked for one result too many.
            next(outcomes, None)
            self._retire_the_hopeless(climbs, before)

    def _trials(self, climb: Climb, position: Position, until: float) -> list[Trial]:
        """A slow outsider may take only a tenth of the time limit from the favourites."""
        estimator, n_folds = self.estimator(climb, position), len(self.problem.folds)
        outsider = climb.candidate.family not in self.seeded and not climb.results
        seconds = (self.end - self.start) / (10 * n_folds) if outsider else math.inf
        return [Trial(estimator, fold, climb.n_rows, until, seconds) for fold in range(n_folds)]

    def _retire_the_hopeless(self, climbs: list[Climb], before: list[float]) -> None:
        """End each climb that two more steps like its last would leave behind a rival."""
        for climb, earlier in zip(climbs, before, strict=True):
            family = climb.candidate.family
            rivals = _of_family(climbs, family) if family in self.seeded else climbs
            gain, lead = climb.merit - earlier, max(rival.merit for rival in rivals)
            climb.resigned |= gain < climb.least_gain or climb.merit + 2 * gain < lead

    def _deadline(self, climbs: list[Climb], share: float = 1.0) -> float:
        """Return when to stop, so that the best climb whose refit is affordable can have it."""
        if math.isinf(self.end):
            return math.inf
        total = self.end - self.start
        affordable = filter(self._affordable, _ranked(climbs))
        needs = (_MARGIN * self.refit_seconds(climb) + climb.result.seconds for climb in affordable)
        return self.start + share * (total - max(next(needs, 0.5 * total), 0.1 * total))

    def _affordable(self, climb: Climb) -> bool:
        most = 0.7 * (self.end - self.start)
        return not climb.result.failure and self.refit_seconds(climb) < most

    def _report(self, climb: Climb, position: Position) -> None:
        if self.progress is not None and not climb.results[position].failure:
            family, score = climb.candidate.family, climb.result.score
            self.progress(f"{family}: {score:.4f} from {climb.n_rows:,} rows")


def _ranked(climbs: list[Climb]) -> list[Climb]:
    return sorted(climbs, key=lambda climb: -climb.merit)


def _of_family(climbs: list[Climb], family: str) -> list[Climb]:
    return [climb for climb in climbs if climb.candidate.family == family]
