"""Exact search, in which the device picks candidates and the native core measures them.

The lists are therefore those of the CPU, to the last bit. A list is complete if the worst of its
candidates was already too far, by the codec's bound. Any other is sought again with more.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinlearn.backends.codecs import Products, sketch_offsets
from kinlearn.backends.cpu import loops
from kinlearn.backends.cpu.float64 import dense_rows
from kinlearn.backends.cpu.search import SearchTerms
from kinlearn.backends.protocol import Found, TopK
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.encoding import Float32Tensors, require_dense
from kinlearn.data.arrays import Data, Flags, Floats, Indices
from kinlearn.data.ragged import offsets_of, places_in_lists
from kinlearn.data.rows import sample_of, typical_gap
from kinlearn.formulas import Formula, Vectors

_SPARE, _GROWTH = 16, 8
_MOST_CANDIDATES = 2**22  # for all the queries of one pass
_QUERIES_AT_ONCE = 4096


class TorchSearcher:
    def __init__(self, keys: Formula, terms: SearchTerms, device: Device) -> None:
        if not (isinstance(keys, Vectors) and keys.measure == "squared_euclidean"):
            raise ValueError(
                "A PyTorch device searches by the Euclidean or the cosine distance only. "
                "Use device='cpu'."
            )
        self._values, self._terms, self._device = require_dense(keys.values), terms, device
        self._rows, sample = dense_rows(keys.values, keys.measure), sample_of(keys.values)
        self._centre = np.median(sample, axis=0)
        self._scale = float(4.0 ** -np.clip(np.frexp(typical_gap(sample))[1], -400, 400))
        self._held: tuple[float, Products, Tensor] | None = None

    def __call__(self, queries: Any, k: int) -> TopK:
        values = self._values if queries is None else queries.values
        encoded, terms = dense_rows(values, "squared_euclidean"), self._terms
        gauge = terms.gauge

        def search(ids: Indices, limit: int, radii: Floats, count: int) -> Found:
            count = min(count, len(self._rows))
            if len(ids) > 1 and len(ids) * count > _MOST_CANDIDATES:
                halves = [search(half, limit, radii, count) for half in np.array_split(ids, 2)]
                sizes, reaches, rows, distances = map(np.concatenate, zip(*halves, strict=True))
                return sizes, reaches, rows, distances
            candidates, nearest_other = self._candidates(values[ids], count)
            found = loops.scan_candidates(
                self._rows, candidates, encoded, ids, terms.request(k, limit, radii), terms.threads
            )
            ends = np.minimum(found[1], radii[ids]) if len(radii) else found[1]
            with np.errstate(over="ignore"):
                keys = (1 + 1e-8) * (ends / gauge.factor) ** gauge.power + gauge.noise
                missed = ~(nearest_other > self._scale / 2 * keys)
            if count == len(self._rows) or not missed.any():
                return found
            return _mended(found, missed, search(ids[missed], limit, radii, _GROWTH * count))

        def run(ids: Indices, limit: int, radii: Floats) -> Found:
            return search(ids, limit, radii, _SPARE + (4 * _SPARE if len(radii) else k + k // 2))

        return TopK(np.arange(len(encoded)), run)

    def _candidates(self, queries: Data, count: int) -> tuple[Indices, Floats]:
        """Return each query's likeliest rows, and a lower bound on the scaled key of any other."""
        device, n_rows = self._device, len(self._rows)
        candidates, bounds = np.empty((len(queries), count), np.int64), np.empty(len(queries))
        with device.working(), np.errstate(over="ignore", invalid="ignore"):
            own, offsets = self._sketch()
            room = device.chunk_values()
            per_query = 2 * count + queries.shape[1]
            height = max(1, min(_QUERIES_AT_ONCE, len(queries), room // per_query))
            for top in range(0, len(queries), height):
                run, best, rows = slice(top, top + height), list[Tensor](), list[Tensor]()
                other = self._coded(queries[run])
                for left in range(0, n_rows, width := max(count, room // height)):
                    columns = slice(left, left + width)
                    promises = other.rows.block(slice(None), own.rows, columns)
                    promises.sub_(offsets[columns])
                    leaders = promises.topk(min(count, promises.shape[1]), sorted=False)
                    merged = torch.cat([*best, leaders.values], dim=1).topk(count, sorted=False)
                    rivals = torch.cat([*rows, leaders.indices + left], dim=1)
                    best, rows = [merged.values], [rivals.gather(1, merged.indices)]
                candidates[run] = device.get(rows[0])
                bounds[run] = sketch_offsets(other) - device.get(best[0].amin(dim=1))
        return candidates, bounds

    def _sketch(self) -> tuple[Products, Tensor]:
        """The bound follows PyTorch's settings, which may have changed since the last search."""
        error = self._device.operand_error()
        if self._held is None or self._held[0] != error:
            own = self._coded(self._values)
            self._held = error, own, self._device.put(sketch_offsets(own))
        return self._held[1:]

    def _coded(self, X: Data) -> Products:
        coder = Float32Tensors(self._device).products(X, self._scale, self._centre, np.inf)
        coded = coder and coder(X)
        assert coded is not None
        return coded


def _mended(found: Found, missed: Flags, again: Found) -> Found:
    """Put the lists that were sought again in the places of those that were missed."""
    sizes, reaches, starts = found[0].copy(), found[1].copy(), offsets_of(found[0])[:-1]
    sizes[missed], reaches[missed] = again[:2]
    starts[missed] = len(found[2]) + offsets_of(again[0])[:-1]
    entries = starts.repeat(sizes) + places_in_lists(sizes)
    return (
        sizes,
        reaches,
        np.append(found[2], again[2])[entries],
        np.append(found[3], again[3])[entries],
    )
