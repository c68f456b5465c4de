"""From what the user asks for, and the examples, to a contest and its winner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from kinlearn.auto import families, views
from kinlearn.auto.choice import Choice
from kinlearn.auto.examples import Examples
from kinlearn.auto.families import FAMILIES, KERNEL_FAMILIES, MAPPED, Entrant, Setting
from kinlearn.auto.leaderboard import Standing, standing_of
from kinlearn.auto.out_of_fold import OutOfFold
from kinlearn.auto.recommendation import recommend
from kinlearn.auto.request import Request
from kinlearn.auto.scaled import ScaledClassifier, ScaledRegressor, is_skewed_upward
from kinlearn.auto.search import Contest, Stages
from kinlearn.auto.verdict import affordable_rows, winner_of
from kinlearn.data.arrays import Data, Floats
from kinlearn.data.checks import check_choice, check_integer
from kinlearn.data.forms import can_take, dense_width
from kinlearn.data.inputs import check_rows
from kinlearn.data.scaling import apply_scaling, learn_scaling
from kinlearn.data.targets import ClassWeight, encode_classes
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.features import STRINGS, learn_features
from kinlearn.tables.notes import Notes
from kinlearn.tables.table import Table
from kinlearn.tuning.cross_validation import CrossValidation
from kinlearn.tuning.folds import Fold, make_folds, sampling_order, splits_in_time
from kinlearn.tuning.jobs import workers_for
from kinlearn.tuning.scoring import Scorer

_SAMPLE_ROWS = 300


@dataclass(frozen=True)
class _Rows:
    """What the folds are cut from. `kinds` are those of the table, if there is one.

    A table whose encoding learns nothing from the rows is encoded once, and `X` is the result.
    """

    X: Data | Table
    sample: Data  # some rows as the estimators will see them
    kinds: Mapping[str, str] | None = None


def choose(
    request: Request,
    examples: Examples,
    deadline: Deadline,
    progress: Callable[[str], object] | None,
) -> Choice:
    """Tune every family that suits on the same folds, and name the winner."""
    rng = check_random_state(request.random_state)
    folds: Sequence[Fold] = _folds(request, examples, rng)
    order = sampling_order(examples.strata, rng)
    rows = _rows(request, examples.X, order[:_SAMPLE_ROWS])
    metric = (
        views.metric_for(request, rows.sample, len(examples), deadline.seconds_left())
        if folds
        else None
    )
    if metric and request.counts_folds:
        folds = views.folds_beside_a_metric(folds, len(examples))
    shared = views.never_scored(folds, len(examples)) if metric else None
    available = max((len(fold.train) for fold in folds), default=1)
    stages = Stages.plan(rows.sample, available, deadline.seconds_left())
    folds = [Fold(fold.train[: stages.final], fold.test[: stages.scored]) for fold in folds]
    _check_device(request, rows.sample)
    class_weight, score_weights = _weights(request, examples)
    setting = Setting(
        classifying=request.classifying,
        sample=rows.sample,
        n_rows=len(examples),
        fewest_rows=min((len(fold.train) for fold in folds), default=1),
        kernel=request.kernel,
        C=request.C,
        gamma=request.gamma,
        n_neighbors=request.n_neighbors,
        multi_class=request.multi_class,
        class_weight=class_weight,
        weighted=examples.weights is not None,
        n_jobs=request.n_jobs,
        device=request.device,
        seed=rng.randint(2**31 - 1),
    )
    advice = recommend(len(examples), rows.sample.shape[1] if rows.sample.ndim == 2 else 1)
    favourite = advice.model.replace("gaussian", "svm")

    scorer = Scorer(request.scoring)
    data = CrossValidation(rows.X, examples.y, folds, scorer, examples.weights, score_weights)
    numbers = stages.final * rows.sample.size // rows.sample.shape[0]
    data = replace(
        data,
        workers=workers_for(
            numbers, request.n_jobs, alone=request.calls_user or request.device != "cpu"
        ),
    )
    kind = ScaledClassifier if request.classifying else ScaledRegressor
    wrapper = kind(None, request.scaling, kinds=rows.kinds if isinstance(rows.X, Table) else None)
    may_log = not request.classifying and examples.y.min() > 0 and is_skewed_upward(examples.y)
    if may_log and (probes := _entrants(request, setting, favourite)[0]):
        wrapper.set_params(
            log=views.log_is_better(data, wrapper, probes[0], stages.tuning, deadline)
        )
    wrappers, steps = {"": wrapper}, {"": views.plain_steps(request, wrapper)}
    if metric:
        wrappers[MAPPED] = clone(wrapper).set_params(metric=metric)
        steps[MAPPED] = views.mapped_steps(wrappers[MAPPED], rows.X, examples, shared)
    data = replace(data, views=steps)
    if metric:
        setting = replace(setting, mapped=data.sample(range(1), MAPPED, _SAMPLE_ROWS).X)
        favourite = "ridge" if favourite == "svm" else favourite
    entrants, absent = _entrants(request, setting, favourite)

    seeded = {one.family for one in (entrants[:1] if request.families is None else entrants)}
    contest = Contest(data, stages, seeded, deadline, request.refit, progress)
    ranked = contest.run(entrants)
    winner, reason = winner_of(ranked, contest, absent, by_log_loss=_breaks_ties(request))
    ranked.sort(key=lambda contender: contender is not winner)
    finals = {view: clone(own).set_params(kinds=rows.kinds) for view, own in wrappers.items()}
    board = [standing_of(one, contest, winner, finals[one.entrant.view]) for one in ranked]

    affordable = np.sort(order[: affordable_rows(winner, contest)])
    notes = [reason or board[0].note]
    notes += ["scored on later rows"] * (examples.times is not None and bool(folds))
    notes += ["the time limit cut the search short"] * contest.cut_short
    notes += [f"there was time to fit only {len(affordable):,} rows"] * (
        len(affordable) < len(order)
    )
    board[0] = replace(board[0], note="; ".join(notes))
    answers = OutOfFold.of(data, winner.result)
    return Choice(board + absent, advice, examples, answers, affordable, contest.cut_short)


def _check_device(request: Request, sample: Data) -> None:
    """Otherwise only the linear families would be left, as if the others had lost."""
    if request.device != "cpu" and not dense_width(sample):
        raise ValueError(
            "A PyTorch device takes dense rows, not sparse ones or text. Use device='cpu'."
        )


def _breaks_ties(request: Request) -> bool:
    return request.classifying and request.scoring is None


def _folds(request: Request, examples: Examples, rng: np.random.RandomState) -> list[Fold]:
    cv = request.cv
    if examples.times is not None and request.counts_folds:
        count = check_integer("cv", 5 if cv is None else cv, at_least=2)
        starts = np.linspace(1, 0.5, count + 1)[1:].tolist()
        cv = splits_in_time(examples.times, examples.groups, starts)
    return make_folds(cv, None, examples.y, examples.strata, examples.groups, rng)


def _rows(request: Request, X: Data | Table, sampled: Data) -> _Rows:
    kinds, scaling = None, request.scaling
    if isinstance(X, Table):
        kinds = _kinds(request, X)
        numbers = (X.columns[name].filled.all() for name in kinds)
        if STRINGS in kinds.values() or ({*kinds.values()} <= {"number"} and all(numbers)):
            X = learn_features(X, kinds, scaling).encode(X, Notes())
    sample = X[sampled]
    if isinstance(sample, Table):
        features = learn_features(sample, kinds or {}, scaling)
        sample = features.encode(sample, Notes())
        scaling = (features.needs_scaling and scaling) or None
    if request.takes not in (None, "anything"):
        check_rows(sample[:1], "strings" if request.takes == "strings" else "vectors")
    if scaling is not None and sample.ndim == 2:
        sample = apply_scaling(sample, *learn_scaling(sample, scaling), scaling)
    return _Rows(X, sample, kinds)


def _kinds(request: Request, table: Table) -> Mapping[str, str]:
    """A lone column of text goes to a string kernel as it is, unless that is ruled out."""
    kinds = table.kinds or {}
    if request.takes == "strings" and len(kinds) == 1 and "number" not in kinds.values():
        return dict.fromkeys(kinds, STRINGS)
    has_kernel = request.asks_for(KERNEL_FAMILIES)
    wants_numbers = request.gamma or request.takes not in (None, "anything") or not has_kernel
    is_lone_text = list(kinds.values()) == ["text"]
    return dict.fromkeys(kinds, STRINGS) if is_lone_text and not wants_numbers else kinds


def _weights(request: Request, examples: Examples) -> tuple[ClassWeight, Floats | None]:
    """Return the class weights for fitting, and each row's weight in a score."""
    by_class = request.class_weight
    if by_class is None:
        return None, examples.weights
    counts = np.ones(len(examples)) if examples.weights is None else examples.weights
    labels = encode_classes(examples.y, counts, by_class)
    if isinstance(by_class, Mapping):
        # Weights that name only some classes are refused in a fold that lacks one of those.
        by_class = dict(zip(labels.classes.tolist(), labels.class_weights.tolist(), strict=True))
    return by_class, labels.weights if request.scoring is None else examples.weights


def _entrants(
    request: Request, setting: Setting, favourite: str
) -> tuple[list[Entrant], list[Standing]]:
    """Return the entrants, the recommended ones first, and the families left out."""
    entrants: list[Entrant] = []
    absent, named = [], request.named
    for family in (
        sorted(FAMILIES, key=lambda f: (f != favourite, f != "svm")) if named is None else named
    ):
        if isinstance(family, tuple | list):
            name, found = family[0], iter([Entrant(*family)])
            reason = None if can_take(family[1], setting.sample) else "it needs dense rows"
            if setting.weighted and not has_fit_parameter(family[1], "sample_weight"):
                reason = "it cannot weight rows"
        else:
            check_choice("A family", family, FAMILIES)
            name, found = family, families.entrants(family, setting)
            reason = families.objection(family, setting, asked_for=named is not None)
        if reason:
            absent.append(Standing(name, note=f"left out: {reason}"))
        else:
            entrants += found
    return entrants, absent
