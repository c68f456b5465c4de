"""Printing. Users' text is shown, never obeyed: a control character appears as its escape."""

import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Return the text with nothing in it that a terminal would act on."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    """Print a line of a command's result."""
    _write(text, sys.stdout)


def remark(*lines: str) -> None:
    """Print lines that must stay out of a command's result."""
    for text in lines:
        _write(text, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(
        inert(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
    )


def say_table(rows: Sequence[Sequence[str]], *, text_last: bool = False) -> None:
    """Print rows in columns: a name flush left, figures flush right, and perhaps a last text."""
    cells = [[inert(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    if text_last:
        widths[-1] = 0
    for name, *values in cells:
        say("  ".join(["", name.ljust(first), *map(str.rjust, values, widths)]).rstrip())


@contextmanager
def progress(steps: int) -> Iterator[Any]:
    """Yield a tqdm bar, which shows only on a terminal, and whose clock runs during long steps."""
    from tqdm import tqdm

    shape = "{desc} {bar:20} {n_fmt}/{total_fmt} {elapsed}{postfix}"
    ended = threading.Event()
    with tqdm(total=steps, bar_format=shape, disable=None, leave=False) as bar:

        def tick() -> None:
            while not ended.wait(1):
                bar.refresh()

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            ended.set()
            clock.join()
