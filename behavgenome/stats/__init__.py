"""Statistics on an output folder: `behavgenome.stats.overlap("out")`.

The modules here are the pure analyses. The functions below also load, draw and save, so each lives in a module
of its own name in `pipeline.analyses`, and loads on first use. No module here may share a name with one of them.
"""

from behavgenome.core import lazy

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


__getattr__, __dir__ = lazy.functions(__name__, {name: f"analyses.{name}" for name in __all__})
