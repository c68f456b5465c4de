"""Smaller forms of the parts that surround an estimator."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from kinlearn.compact.vocabulary import on_features
from kinlearn.conformal.intervals import Intervals
from kinlearn.data.arrays import Indices
from kinlearn.metric import LearnedMetric
from kinlearn.ridge.local.halving import ROWS_PER_MEAN
from kinlearn.tables.columns.encoders import MOST_CATEGORIES, CategoryEncoder
from kinlearn.tables.columns.features import Columns, Encoder, TermColumn
from kinlearn.tables.columns.strings import ManyValues, TextEncoder
from kinlearn.tables.columns.terms import Terms
from kinlearn.tables.columns.texts import plain_text
from kinlearn.tables.notes import Notes
from kinlearn.tables.schema import Schema
from kinlearn.tables.table import Table

_MOST_LEVELS = 500


def without_rare_values(
    schema: Schema | None, estimator: Any, table: Table
) -> tuple[Schema | None, Any]:
    """Forget each category and term that so few training rows have that it could be a name."""
    if schema is None:
        return schema, estimator
    features = schema.features
    if isinstance(features, Columns):
        encoders = [_of_common_values(encoder, table) for encoder in features.encoders]
        texts = [_of_common_terms(text, table) for text in features.texts]
        features = replace(features, encoders=encoders, texts=texts)
    elif isinstance(features, TermColumn):
        terms, kept = _common_terms(features, table)
        if not len(kept):
            raise ValueError(
                f"No {ROWS_PER_MEAN} texts have a word in common, so compact=True would keep none."
            )
        features, estimator = replace(features, terms=terms), on_features(estimator, kept)
    return replace(schema, features=features), estimator


def _of_common_values(encoder: Encoder, table: Table) -> Encoder:
    """The commonest values come first. A rare one that may have a feature leaves a stand-in."""
    if not isinstance(encoder, CategoryEncoder):
        return encoder
    places = encoder.places(table.column(encoder.name), Notes())
    is_common = np.bincount(places[places >= 0], minlength=len(encoder.values)) >= ROWS_PER_MEAN
    count = len(encoder.values)
    if isinstance(encoder, ManyValues):
        count = max(MOST_CATEGORIES, np.flatnonzero(is_common).max(initial=0) + 1)
        rows = (encoder.table * is_common[:, None])[:count]
        encoder = replace(encoder, table=rows, spelling=_of_common_terms(encoder.spelling, table))
    values = [
        value if is_common[place] or not value else f"(rare value {place})"
        for place, value in enumerate(encoder.values[:count])
    ]
    return replace(encoder, values=values)


def _of_common_terms(encoder: TextEncoder, table: Table) -> TextEncoder:
    terms, kept = _common_terms(encoder, table)
    directions = replace(encoder.directions, slots=encoder.directions.slots[kept])
    return replace(encoder, terms=terms, loadings=encoder.loadings[kept], directions=directions)


def _common_terms(encoder: TextEncoder | TermColumn, table: Table) -> tuple[Terms, Indices]:
    """A term that one row has would tell that row's target to whoever can spell it."""
    (texts, codes), terms = table.column(encoder.name).cells.distinct, encoder.terms
    matrix = terms.matrix([plain_text(text, folded=encoder.folded) for text in texts])
    n_rows = np.bincount(codes, minlength=len(texts)) @ matrix.sign()
    kept = np.flatnonzero(n_rows >= ROWS_PER_MEAN)
    return terms.only(kept), kept


def smaller_metric(metric: LearnedMetric | None) -> LearnedMetric | None:
    """The map was learned in float32, which is all the precision that it has."""
    if metric is None or not metric.learned_:
        return metric
    metric = copy(metric)
    metric.projection_ = metric.projection_.astype(np.float32)
    return metric


def smaller_intervals(intervals: Intervals | None) -> Intervals | None:
    """Keep evenly spaced errors from the largest down, so that no interval becomes narrower."""
    if intervals is None:
        return None
    count = len(intervals.ratios)
    kept = np.arange(count - 1, -1, -(1 + count // _MOST_LEVELS))[::-1]
    return replace(intervals, ratios=intervals.ratios[kept], levels=intervals.levels[kept])
