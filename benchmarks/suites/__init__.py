"""Each module here is a suite: a docstring that titles its table, and a list named `CASES`."""

import pkgutil
from importlib import import_module
from types import ModuleType


def all_suites() -> dict[str, ModuleType]:
    """Return every suite by name."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}") for name in names}
