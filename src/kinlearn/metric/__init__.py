"""Learning what "similar" means, from the target."""

from kinlearn.metric.estimator import LearnedMetric

__all__ = ["LearnedMetric"]
