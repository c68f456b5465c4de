"""Choosing a model. The names are imported on first use, so that `--help` can list the families."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
