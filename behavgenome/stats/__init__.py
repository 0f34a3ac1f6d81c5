"""Statistics on an output folder: `behavgenome.stats.overlap("out")`.

The modules here are the pure analyses. The functions below also load, draw and save, so each lives in a module
of its own name in `pipeline.analyses`, and loads on first use. No module here may share a name with one of them.
"""

from importlib import import_module
from typing import Any

__all__ = [
    "compare",
    "individuality",
    "load",
    "measures",
    "overlap",
    "pca",
    "personality",
    "profile",
    "space_use",
    "states",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'behavgenome.stats' has no attribute {name!r}")
    return getattr(import_module(f"behavgenome.pipeline.analyses.{name}"), name)


def __dir__() -> list[str]:
    return __all__
