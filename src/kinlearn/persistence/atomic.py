"""Writing a file so that a failed or interrupted run leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` once the block has ended without an error."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe has no old content to keep, and must not be renamed over.
        with open(path, "wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    draft = final.with_name(f".kinlearn-{secrets.token_hex(8)}.draft")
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
