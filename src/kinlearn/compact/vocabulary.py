"""Fewer terms of text, with their numbers in half precision, so that a model stays small."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from kinlearn.data.arrays import Indices
from kinlearn.tables.columns.directions import Directions
from kinlearn.tables.columns.features import Columns
from kinlearn.tables.columns.strings import ManyValues, TextEncoder

# The terms may take this many bytes, which leaves room in a megabyte for a linear model. To make
# room for a kernel model's centres too would cost up to a sixth more error.
MOST_BYTES = 900_000

# Terms that would take fewer than this are not worth rounding.
_FEWEST_BYTES = 100_000

# However many classes share the room, a lone text keeps this many terms. Fewer cost accuracy.
_FEWEST_TERMS = 5_000

# A term has a hash and a weight. Each other number that goes with it is kept in two bytes.
_TERM_BYTES, _NUMBER_BYTES = 8, 2


def strongest_terms(linear: Any) -> Indices | None:
    """Return the terms of a lone text that have the largest coefficients, unless all have room."""
    coef = np.atleast_2d(linear.coef_)
    if _TERM_BYTES * coef.shape[1] + coef.nbytes <= MOST_BYTES:
        return None
    count = max(_FEWEST_TERMS, MOST_BYTES // (_TERM_BYTES + _NUMBER_BYTES * len(coef)))
    return np.sort(np.argsort(-np.linalg.norm(coef, axis=0), kind="stable")[:count])


def on_features(linear: Any, kept: Indices) -> Any:
    """Return a linear model that reads only some of its features."""
    linear = copy(linear)
    linear.coef_, linear.n_features_in_ = linear.coef_[..., kept], len(kept)
    return linear


def commonest_terms(columns: Columns) -> Columns:
    """Keep the commonest terms among all of a table's texts and spellings of categories."""
    spellings = [one.spelling for one in columns.encoders if isinstance(one, ManyValues)]
    every = [*columns.texts, *spellings]
    sizes = [_bytes_of_each_term(one) for one in every]
    if sum(map(np.sum, sizes)) < _FEWEST_BYTES:
        return columns
    order = np.argsort(np.concatenate([one.terms.weights[:-1] for one in every]), kind="stable")
    is_kept = np.zeros(len(order), bool)
    is_kept[order] = np.concatenate(sizes)[order].cumsum() <= MOST_BYTES
    parts = np.split(is_kept, np.cumsum([len(one.terms) for one in every])[:-1])
    cut = {one: _narrowed(one, np.flatnonzero(own)) for one, own in zip(every, parts, strict=True)}
    encoders = [
        replace(one, spelling=cut[one.spelling]) if isinstance(one, ManyValues) else one
        for one in columns.encoders
    ]
    return replace(columns, encoders=encoders, texts=[cut[one] for one in columns.texts])


def _bytes_of_each_term(encoder: TextEncoder) -> Indices:
    slots, vectors = encoder.directions.slots, encoder.directions.vectors
    n_numbers = 1 + encoder.loadings.shape[1] + vectors.shape[1] * (slots < len(vectors) - 1)
    return np.asarray(_TERM_BYTES + _NUMBER_BYTES * n_numbers)


def _narrowed(encoder: TextEncoder, kept: Indices) -> TextEncoder:
    whole, loadings = encoder.directions, encoder.loadings[kept].astype(np.float16)
    used = np.union1d(whole.slots[kept], len(whole.vectors) - 1)
    slots = used.searchsorted(whole.slots[kept]).astype(np.int16)
    directions = Directions(slots, whole.vectors[used].astype(np.float16), whole.centre)
    terms = encoder.terms.only(kept)
    return replace(encoder, terms=terms, loadings=loadings, directions=directions)
