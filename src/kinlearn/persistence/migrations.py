"""How the objects in a file of an older format become those of the current one.

A migration edits one object's fields in place: its parameters and its state together, under their
names in the file. Objects nested in it have been migrated already. It must keep the answers.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

VERSION = 2

Fields: TypeAlias = dict[str, Any]
Migration: TypeAlias = Callable[[Fields], None]

FROM_VERSION_1: dict[str, Migration] = {}

# Each step raises the version by one.
_STEPS = {1: FROM_VERSION_1}


def migrate(tag: str, fields: Fields, version: int) -> None:
    """Bring the fields of an object that was saved in `version` up to date."""
    for older in range(version, VERSION):
        if migration := _STEPS[older].get(tag):
            migration(fields)
