"""Animal tracking and husbandry logs as genome tracks: a day is a chromosome, a millisecond a base.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from behavgenome import stats
from behavgenome.core.errors import InputError
from behavgenome.core.version import VERSION as __version__

if TYPE_CHECKING:
    from behavgenome.pipeline.convert import convert
    from behavgenome.pipeline.demo import demo, simulate
    from behavgenome.pipeline.init import init
    from behavgenome.pipeline.intersect import intersect
    from behavgenome.pipeline.load import (
        load_animals,
        load_coverage,
        load_intervals,
        load_quality,
        load_samples,
        load_track,
        load_visits,
    )
    from behavgenome.pipeline.locus import locus
    from behavgenome.pipeline.pergola.command import pergola
    from behavgenome.pipeline.read import read
    from behavgenome.pipeline.report import report
    from behavgenome.pipeline.run import run
    from behavgenome.pipeline.tracks import tracks
    from behavgenome.pipeline.validate import validate
    from behavgenome.pipeline.view import view

__all__ = [
    "InputError",
    "__version__",
    "convert",
    "demo",
    "init",
    "intersect",
    "load_animals",
    "load_coverage",
    "load_intervals",
    "load_quality",
    "load_samples",
    "load_track",
    "load_visits",
    "locus",
    "pergola",
    "read",
    "report",
    "run",
    "simulate",
    "stats",
    "tracks",
    "validate",
    "video",
    "view",
]
# The others are in a module named by their first word.
_HOMES = {"simulate": "demo", "pergola": "pergola.command"}

# These are functions here and subpackages too. Python binds a subpackage only when it first loads it.
for _name in ("simulate", "view"):
    import_module(f"behavgenome.{_name}")
    del globals()[_name]

# `video` stays the subpackage. Its steps join layers above it, so it gets them from here, on first use too.
_VIDEO_STEPS = ["frames", "overlay", "prepare", "record", "track", "train"]
video: Any = import_module("behavgenome.video")


def _video_step(name: str) -> Any:
    if name not in _VIDEO_STEPS:
        raise AttributeError(f"module 'behavgenome.video' has no attribute {name!r}")
    return getattr(import_module(f"behavgenome.pipeline.video.{name}"), name)


vars(video).update(__getattr__=_video_step, __dir__=lambda: _VIDEO_STEPS, __all__=_VIDEO_STEPS)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'behavgenome' has no attribute {name!r}")
    return getattr(import_module(f"behavgenome.pipeline.{_HOMES.get(name, name.partition('_')[0])}"), name)


def __dir__() -> list[str]:
    return __all__
