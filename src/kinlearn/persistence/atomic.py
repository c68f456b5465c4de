"""Writing a file so that a failed or interrupted run leaves the old one whole."""

import io
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` once the block has ended without an error."""
    if is_stream(Path(path)):
        # Writing through the descriptor itself keeps what the shell asked for, such as appending.
        descriptor = _descriptor(Path(path))
        raw = _Stream(path if descriptor is None else os.dup(descriptor), "w")
        with io.BufferedWriter(raw) as stream:
            yield stream
        return
    final = Path(path).resolve()
    draft = final.with_name(f".kinlearn-{secrets.token_hex(8)}.draft")
    with unwinding_on_termination():
        try:
            with open(draft, "xb") as file:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        except OSError as error:
            if error.filename == str(draft):
                error.filename = os.fspath(path)
            raise
        finally:
            draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Return whether the path is a device, a pipe or an open descriptor, such as /dev/stdout."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Let `finally` blocks run before SIGTERM or SIGHUP ends the process.

    A signal that the program already handles or ignores is left alone.
    """
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    fatal = [n for n in _TERMINATIONS if is_main and signal.getsignal(n) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


class _Stream(io.FileIO):
    """A file that refuses to seek, so that nothing tries to rewrite what has been appended."""

    def seekable(self) -> bool:
        return False


def _descriptor(path: Path) -> int | None:
    """Return the file descriptor that an existing path stands for, if any."""
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None
