"""What scikit-learn's wrappers expect of the second output of a classifier inside them."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline

from kinlearn.onnx.graph import Value
from kinlearn.onnx.models import Decision


def wrapper_of(operator: Any) -> tuple[Any, int] | None:
    """Return the estimator that combines this operator's model with others, and its place there."""
    for other in operator.scope_inst.operators.values():
        for place, member in enumerate(_members(other.raw_operator)):
            if _last_step(member) is _last_step(operator.raw_operator):
                return other.raw_operator, place
    return None


def second_output(operator: Any, decision: Decision) -> Value:
    """Return the probabilities if there are any, unless a wrapper reads something else."""
    scores, probabilities = decision.scores, decision.probabilities
    usual = probabilities or scores
    if (found := wrapper_of(operator)) is None:
        return usual
    (wrapper, place), is_binary = found, len(operator.raw_operator.classes_) == 2
    _check_wrapper(wrapper, probabilities is not None)
    if isinstance(wrapper, VotingClassifier) and wrapper.voting == "hard":
        choices = np.arange(len(wrapper.classes_))
        return decision.codes.with_axis(1).apply("Equal", choices).as_double()
    if isinstance(wrapper, StackingClassifier) and place < len(wrapper.estimators_):
        methods = [method for method in wrapper.stack_method_ if method != "drop"]
        if methods[place] == "decision_function":
            return scores
        # skl2onnx drops the first of two probabilities only if every member gives them.
        return usual.columns([1]) if is_binary and set(methods) != {"predict_proba"} else usual
    both = scores * np.array([-1.0, 1.0]) if is_binary else scores
    is_raw = operator.scope_inst.get_options(wrapper, {}, fail=False).get("raw_scores")
    if is_raw or isinstance(wrapper, CalibratedClassifierCV | OneVsOneClassifier):
        return both
    if isinstance(wrapper, OneVsRestClassifier) and probabilities is None:
        # They are compared with a half, and with each other. A logistic curve would tie far ones.
        return both / (abs(both) + 1.0) * 0.5 + 0.5
    return probabilities or both


def _check_wrapper(wrapper: Any, has_probabilities: bool) -> None:
    """Refuse what skl2onnx turns into a graph that runs and is wrong, whatever the members are."""
    if isinstance(wrapper, BaggingClassifier) and not has_probabilities:
        raise ValueError(
            "skl2onnx cannot count the votes of a BaggingClassifier. Use members that have "
            "predict_proba, such as SVC(probability=True)."
        )
    if isinstance(wrapper, OneVsOneClassifier):
        classes = wrapper.classes_.tolist()
        if classes != list(range(len(classes))):
            raise ValueError(
                "skl2onnx gives the number of a OneVsOneClassifier's class in place of its label. "
                "Fit it on the labels 0, 1, 2 and so on."
            )


def _members(model: Any) -> list[Any]:
    if isinstance(model, CalibratedClassifierCV):
        return [each.estimator for each in model.calibrated_classifiers_]
    final = [model.final_estimator_] if isinstance(model, StackingClassifier) else []
    return [*getattr(model, "estimators_", []), *final]


def _last_step(model: Any) -> Any:
    """Return the estimator whose outputs a pipeline or a search passes on."""
    inner = model[-1] if isinstance(model, Pipeline) else getattr(model, "best_estimator_", model)
    return model if inner is model else _last_step(inner)
