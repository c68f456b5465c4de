"""Reference rows on a device, held for comparing with queries."""

from itertools import pairwise

from kinlearn.backends.protocol import Terms, require_finite
from kinlearn.backends.torch import tiles
from kinlearn.backends.torch.device import Device
from kinlearn.backends.torch.encoding import float64_encoder
from kinlearn.data.arrays import Floats
from kinlearn.formulas import Formula


class TorchResident:
    def __init__(self, reference: Formula, device: Device) -> None:
        self.device, self.encode = device, float64_encoder(reference, device)
        with device.working():
            self.rows = self.encode(reference)

    def square(self) -> Floats:
        with self.device.working():
            return require_finite(tiles.block(self.device, self.rows, self.rows))

    def block(self, queries: Formula) -> Floats:
        with self.device.working():
            return require_finite(tiles.block(self.device, self.encode(queries), self.rows))

    def sums(self, terms: Terms) -> "TorchSums":
        return TorchSums(self, terms)


class TorchSums:
    def __init__(self, held: TorchResident, terms: Terms) -> None:
        self._held, self._offsets = held, terms.offsets.tolist()
        self._weights, self._sums, self._starts = map(
            held.device.put, (terms.weights, terms.sums, terms.starts)
        )

    def exact(self, queries: Formula) -> Floats:
        device, rows = self._held.device, self._held.rows
        with device.working():
            others = self._held.encode(queries)
            device.require(
                8 * len(self._starts) * len(others), f"The sums of {len(others):,} queries"
            )
            out = self._starts[:, None].repeat(1, len(others))
            for sums, (first, end) in zip(self._sums, pairwise(self._offsets), strict=True):
                for run, columns in tiles.tiles(device, rows.width, end - first, len(others)):
                    own = slice(first + run.start, first + run.stop)
                    out[:, columns].index_add_(
                        0, sums, self._weights[own].T @ rows.block(own, others, columns)
                    )
            return require_finite(device.get(out))

    def approximate(self, queries: Formula, count: int) -> None:
        return None
