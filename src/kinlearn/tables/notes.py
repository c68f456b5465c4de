"""What a reader or an encoder tells the user: each rule that it applied, and to what."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

_MOST_REMARKS = 30


class Notes:
    """Passes remarks on at once, and sums those that recur from row to row until `flush`."""

    def __init__(self, say: Callable[[str], object] = lambda text: None) -> None:
        self.say = say
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def count(self, what: str, line: int, cell: str = "", n: int = 1) -> None:
        """Record that `what` happened `n` more times, starting with `cell` on `line`."""
        self._counts[what] += n
        self._first.setdefault(what, f"line {line}" + (f", {quoted(cell)}" if cell else ""))

    def flush(self) -> None:
        """Say what has been counted, and start again."""
        for what, n in islice(self._counts.items(), _MOST_REMARKS):
            self.say(f"{what}: {n:,} ({'first on ' if n > 1 else ''}{self._first[what]}).")
        if len(self._counts) > _MOST_REMARKS:
            self.say(f"And {len(self._counts) - _MOST_REMARKS:,} more such remarks.")
        self._counts.clear()
        self._first.clear()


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
