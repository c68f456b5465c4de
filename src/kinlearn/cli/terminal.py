"""Printing. A control character in a user's text is shown as its escape code."""

import re
import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

MOST_CLASSES_SHOWN = 30

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Return the text with nothing in it that a terminal would act on."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def figure(value: float, error: float | None = None) -> str:
    """Return a score as text, to four places unless its unit is far from 1."""
    if error is not None:
        return f"{figure(value)} +/- {figure(error)}"
    if abs(value) >= 100:
        return f"{value:,.1f}" if abs(value) < 1e12 else f"{value:.4e}"
    return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"


def say(text: str = "") -> None:
    """Print a line of a command's result."""
    _write(text, sys.stdout)


def remark(*lines: str) -> None:
    """Print lines that must stay out of a command's result."""
    for text in lines:
        _write(text, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    printable = inert(text).encode(encoding, "backslashreplace").decode(encoding)
    print(printable, file=stream, flush=True)


def table_lines(rows: Sequence[Sequence[str]], *, text_last: bool = False) -> list[str]:
    """Put rows in columns: a name flush left, figures flush right, and perhaps a last text.

    That text is wrapped to the width of the terminal.
    """
    cells = [[inert(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = []
    for name, *values in cells:
        text = values.pop() if text_last else ""
        start = "  ".join(["", name.ljust(first), *map(str.rjust, values, widths), ""])
        room = max(20, shutil.get_terminal_size((100, 24)).columns - len(start))
        for number, part in enumerate(textwrap.wrap(text, room) or [""]):
            lines.append(((" " * len(start) if number else start) + part).rstrip())
    return lines


def say_table(rows: Sequence[Sequence[str]], *, text_last: bool = False) -> None:
    for line in table_lines(rows, text_last=text_last):
        say(line)


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a line of news, and draws a progress bar."""
    from tqdm import tqdm

    shape = "{bar:20} {elapsed} {desc}"
    ended = threading.Event()
    with tqdm(total=1, bar_format=shape, disable=None, leave=False) as bar:

        def show(share: float, news: str) -> None:
            bar.n = share
            bar.set_description_str(news)

        def tick() -> None:
            while not ended.wait(1):
                bar.refresh()

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield show
        finally:
            ended.set()
            clock.join()
