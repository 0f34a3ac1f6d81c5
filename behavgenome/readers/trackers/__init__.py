"""Readers of trackers' files: a module for each format, which ends with its `FORMAT`. Each loads on first use."""

import lazy_loader  # type: ignore[import-untyped]

from behavgenome.core.tracker_formats import TRACKER_FORMATS

# The package's own name is a format too, and its module goes by another.
MODULES = {name: "native" if name == "behavgenome" else name for name in TRACKER_FORMATS}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, MODULES.values())
