"""From the user's options and a dataset to a race, and who enters it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from kinlearn.auto.arguments import check_threshold
from kinlearn.auto.dataset import Dataset
from kinlearn.auto.families import COMPACT, FAMILIES
from kinlearn.auto.family import Family, Setting, family_named, family_of
from kinlearn.auto.judging import Contender
from kinlearn.auto.model import ScaledClassifier, ScaledModel, ScaledRegressor
from kinlearn.auto.race import Race
from kinlearn.auto.rungs import folds_of, rungs_of
from kinlearn.auto.view import View
from kinlearn.backends import device_name
from kinlearn.data.arrays import Data
from kinlearn.data.forms import dense_width
from kinlearn.data.inputs import check_rows
from kinlearn.data.target_scale import is_skewed_upward
from kinlearn.data.targets import encode_classes
from kinlearn.kernels.names import as_kernel
from kinlearn.metric import LearnedMetric
from kinlearn.stopping import Deadline
from kinlearn.tables.columns.features import STRINGS, TERMS
from kinlearn.tables.columns.terms import is_prose
from kinlearn.tables.table import Table
from kinlearn.tuning.cross_validation import CrossValidation
from kinlearn.tuning.folds import sampling_order
from kinlearn.tuning.jobs import workers_for
from kinlearn.tuning.scoring import Scorer

_SAMPLE_ROWS = 300

# Wider rows are images, embeddings or text, whose columns already count alike. A table's columns
# may each give several features.
_MOST_METRIC_COLUMNS, _MOST_METRIC_FEATURES = 300, 1_500
_FEWEST_METRIC_ROWS = 100

# Smaller fits are mostly Python, so threads would only wait for each other.
_FEWEST_THREADED_ROWS = 300


def plan_race(
    options: Any,
    cv: Any,
    dataset: Dataset,
    deadline: Deadline,
    progress: Callable[[str], object] | None,
) -> tuple[Race, list[Contender], dict[str, str]]:
    """Return the race that an `Auto*` asks for, its entrants, and why any family has none."""
    rng = check_random_state(options.random_state)
    folds, families = folds_of(cv, dataset, rng), _families(options)
    plain = _plain_model(options, dataset, families)
    sampled = dataset.take(sampling_order(dataset.strata, rng)[:_SAMPLE_ROWS])
    view = View.learn(plain, deadline, sampled.X, sampled.y, None)
    sample = view.mapped(view.encoded(sampled.X))
    _check_rows(options, sample)

    rungs = rungs_of(folds, sample)
    fewest = min((len(fold.train) for rung in rungs for fold in rung), default=1)
    weighted = dataset.weights is not None
    setting = Setting(options, dataset.classifying, len(dataset), fewest, weighted, sample)
    is_terms = TERMS in (plain.kinds or {}).values()
    setting = replace(setting, n_classes=int(dataset.strata.max()) + 1, terms=is_terms)
    forms = _target_forms(plain, dataset, options)
    if folds and _suits_a_metric(setting, families, dataset.X):
        metric = LearnedMetric(n_jobs=options.n_jobs)
        mapped = {f"mapped {name}": model.having(metric=metric) for name, model in forms.items()}
        forms, setting = forms | mapped, replace(setting, has_metric=True)
        if not dataset.classifying and view.time_feature is not None:
            forms |= {
                f"trending {name}": model.having(trend=True) for name, model in mapped.items()
            }

    is_own = any(not family.classes for family in families)
    calls_user = is_own or (options.kernel is not None and as_kernel(options.kernel).calls_python)
    n_rows = max((len(fold.train) for fold in folds), default=0)
    alone = calls_user or _is_on_device(options) or n_rows < _FEWEST_THREADED_ROWS
    workers = workers_for(n_rows * sample.size // sample.shape[0], options.n_jobs, alone=alone)
    scorer, score_weights = Scorer(options.scoring), dataset.weights
    if dataset.classifying and scorer.is_default:
        score_weights = dataset.counts * plain.class_weights[dataset.strata]
    last = rungs[-1] if rungs else []
    data = CrossValidation(
        dataset.X, dataset.y, last, scorer, dataset.weights, score_weights, workers
    )
    # Another kernel, or the user's own estimator or scorer, may look at single columns.
    may_rotate = not is_own and options.kernel is None and not scorer.needs_model
    width = sample.shape[1] if sample.ndim == 2 else 1
    race = Race(dataset, data, width, rungs, forms, deadline, options.refit, may_rotate, progress)
    race.sees_target = view.seen is not None
    entrants, absent = _entrants(race, setting, families, sampled, rng.randint(2**31 - 1))
    n_choices = sum(math.prod(len(axis.values) for axis in one.axes) for one in entrants)
    if n_choices == 1 and deadline == Deadline():
        # The first rungs only choose among candidates, and show what there is time for.
        race.rungs = rungs[-1:]
    return race, entrants, absent


def _families(options: Any) -> list[Family]:
    named = [options.families] if isinstance(options.families, str) else options.families
    return [
        family_of(item[1], name=item[0]) if isinstance(item, tuple | list) else family_named(item)
        for item in (FAMILIES if named is None else named)
    ]


def _takes(options: Any) -> str:
    return "anything" if options.kernel is None else as_kernel(options.kernel).takes


def _is_on_device(options: Any) -> bool:
    return device_name(options.device) != "cpu"


def _plain_model(options: Any, dataset: Dataset, families: list[Family]) -> ScaledModel:
    """Return the model with no estimator, no metric and the target as it is."""
    scaling = "non_negative" if _takes(options) == "histograms" else "standard"
    kinds = _kinds(options, dataset.X, families) if isinstance(dataset.X, Table) else None
    shared: dict[str, Any] = {"scaling": scaling if options.scale else None, "kinds": kinds}
    if not dataset.classifying:
        return ScaledRegressor(None, time=dataset.time, **shared)
    weights = encode_classes(dataset.y, dataset.counts, options.class_weight).class_weights
    check_threshold(options.threshold, len(weights))
    shared |= {"class_weights": weights, "threshold": options.threshold}
    return ScaledClassifier(None, sharpness=1.0, time=dataset.time, **shared)


def _kinds(options: Any, table: Table, families: list[Family]) -> Mapping[str, str]:
    """A lone text is TF-IDF if it is prose or no family has a kernel, and else goes to one."""
    kinds, takes = table.kinds or {}, _takes(options)
    if takes == "strings" and len(kinds) == 1 and "number" not in kinds.values():
        return dict.fromkeys(kinds, STRINGS)
    if list(kinds.values()) != ["text"] or takes != "anything" or options.gamma is not None:
        return kinds
    if all(family.explains_by == "terms" for family in families):
        return dict.fromkeys(kinds, TERMS)
    if options.families is None and is_prose(table.columns[next(iter(kinds))].distinct[0]):
        return dict.fromkeys(kinds, TERMS)
    has_kernel = any("kernel" in family.options for family in families) and not options.compact
    return dict.fromkeys(kinds, STRINGS) if has_kernel else kinds


def _check_rows(options: Any, sample: Data) -> None:
    """Otherwise some families would fail, and it would look as if they had lost."""
    if (takes := _takes(options)) != "anything":
        check_rows(sample[:1], "strings" if takes == "strings" else "vectors")
    if _is_on_device(options) and not dense_width(sample):
        raise ValueError(
            "A PyTorch device takes dense rows, not sparse ones or text. Use device='cpu'."
        )


def _target_forms(plain: ScaledModel, dataset: Dataset, options: Any) -> dict[str, ScaledModel]:
    """A target with far values is tried capped too, and one that may multiply on a log scale."""
    forms = {"plain": plain}
    if dataset.classifying:
        return forms
    y = dataset.y
    if (far := dataset.far_targets).any():
        forms["capped"] = plain.having(cap=(float(y[~far].min()), float(y[~far].max())))
    if options.log != "auto":
        return {name: model.having(log=bool(options.log)) for name, model in forms.items()}
    for name, model in list(forms.items()):
        may_grow = dataset.times is not None and y.min() > 0
        if may_grow or is_skewed_upward(y if model.cap is None else y.clip(*model.cap)):
            forms[f"log {name}"] = model.having(log=True)
    return forms


def _suits_a_metric(setting: Setting, families: list[Family], X: Data | Table) -> bool:
    options = setting.options
    is_free = options.scale and options.kernel is None and options.gamma is None
    width = dense_width(setting.sample)
    n_columns = len(X.kinds or {}) if isinstance(X, Table) else width
    is_table = 0 < width <= _MOST_METRIC_FEATURES and n_columns <= _MOST_METRIC_COLUMNS
    is_wanted = any(family.metric != "never" for family in families)
    return bool(is_free and is_table and is_wanted and setting.n_rows >= _FEWEST_METRIC_ROWS)


def _entrants(
    race: Race, setting: Setting, families: list[Family], sampled: Dataset, seed: int
) -> tuple[list[Contender], dict[str, str]]:
    options, settings = setting.options, dict.fromkeys(race.forms, setting)
    mapped = [form for form, model in race.forms.items() if model.metric is not None]
    race.learn_views(mapped, 1)
    for form in mapped:
        view = race.view(form, 0)
        settings[form] = replace(setting, sample=view.mapped(view.encoded(sampled.X)), mapped=True)
    shared = {"n_jobs": options.n_jobs, "device": options.device, "random_state": seed}
    if setting.classifying and options.class_weight is not None:
        shared["class_weight"] = _class_weight(options, race)

    entrants: list[Contender] = []
    reasons: dict[str, str] = {}
    for family in families:
        if options.compact and not (family.name in COMPACT and family.classes):
            reasons[family.name] = "it may keep training rows, so it cannot be compact"
            continue
        views = {"never": {False}, "both": {False, True}, "only": {bool(mapped)}}[family.metric]
        for form, own in ((form, own) for form, own in settings.items() if own.mapped in views):
            reservation = family.reservation(own) if options.families is None else None
            if own.terms and options.families is None and family.name != "linear":
                reservation = "prose goes to the linear family, unless others are named"
            if reason := family.objection(own) or reservation:
                reasons[family.name] = reason
                continue
            for estimator, axes in family.spaces(own):
                taken = shared.keys() & estimator.get_params() if family.classes else ()
                estimator.set_params(**{name: shared[name] for name in taken})
                model = race.forms[form].having(estimator=estimator)
                start = tuple(axis.start for axis in axes)
                entrants.append(Contender(len(entrants), family, form, model, axes, start))
    entered = {one.family.name for one in entrants}
    return entrants, {name: reason for name, reason in reasons.items() if name not in entered}


def _class_weight(options: Any, race: Race) -> Any:
    """Weights that name only some classes are refused in a fold that lacks one of those."""
    if not isinstance(options.class_weight, Mapping):
        return options.class_weight
    weights = race.forms["plain"].class_weights
    return dict(zip(np.unique(race.dataset.y).tolist(), weights.tolist(), strict=True))
