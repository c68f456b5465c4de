"""The native loops, in the build for the widest instruction set that this processor has."""

import os
from importlib import import_module

_processor = import_module(f"{__name__}.processor")
supported, is_amd = _processor.supported, _processor.is_amd
instruction_set = os.environ.get("KINLEARN_SIMD", "").lower() or supported[-1]
if instruction_set not in supported:
    raise ImportError(
        f"KINLEARN_SIMD is {instruction_set!r}, but this processor runs only: "
        + ", ".join(supported)
    )

_build = import_module(f"{__name__}.{instruction_set}")
globals().update({name: item for name, item in vars(_build).items() if not name.startswith("_")})
