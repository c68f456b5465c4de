"""What a reader or an encoder tells the user: each rule that it applied, and to what."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from kinlearn.data.checks import warn_of_data

_MOST_REMARKS = 30


class Notes:
    """Passes remarks on at once, and sums those that recur from row to row until `flush`.

    `say` gets what is routine. `warn`, which is by default the same, gets what may be a mistake.
    """

    def __init__(
        self,
        say: Callable[[str], object] = lambda text: None,
        warn: Callable[[str], object] | None = None,
    ) -> None:
        self.say, self.warn = say, warn or say
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[str, bool]] = {}

    @classmethod
    def as_warnings(cls) -> "Notes":
        """Return the notes of a call from Python."""
        return cls(warn=warn_of_data)

    def count(
        self, what: str, where: str, cell: str = "", n: int = 1, *, routine: bool = False
    ) -> None:
        """Record that `what` happened `n` more times, starting with `cell` at `where`."""
        self._counts[what] += n
        self._first.setdefault(what, (where + (f", {quoted(cell)}" if cell else ""), routine))

    def flush(self) -> None:
        """Say what has been counted, and start again."""
        counts, first = self._counts, self._first
        self._counts, self._first = Counter(), {}
        for what in islice(sorted(counts, key=lambda what: first[what][1]), _MOST_REMARKS):
            n, (where, routine) = counts[what], first[what]
            tell = self.say if routine else self.warn
            tell(f"{what}: {n:,} ({'first on ' if n > 1 else ''}{where}).")
        if len(counts) > _MOST_REMARKS:
            self.say(f"And {len(counts) - _MOST_REMARKS:,} more such remarks.")


def quoted(text: str) -> str:
    """Return a user's text in quotes, on one line, and short enough for a message."""
    return repr(str(text) if len(text) <= 50 else text[:47] + "...")


def listed(texts: Sequence[str], most: int = 6) -> str:
    """Return the first few texts in quotes, and the number of the rest."""
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


def counted(n: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
