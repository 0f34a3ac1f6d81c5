"""Statistics on an output folder: `behavgenome.stats.overlap("out")`.

The modules here are the pure analyses. The functions below also load, draw and save, so they live in
`pipeline.analyses`, and load on first use. No module here may share a name with one of them.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(["overlap", "profile", "space_use"], "events"),
    **dict.fromkeys(["compare", "measures", "states"], "animals"),
    **dict.fromkeys(["individuality", "personality", "pca"], "individuals"),
    "load": "results",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'behavgenome.stats' has no attribute {name!r}")
    return getattr(import_module(f"behavgenome.pipeline.analyses.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
