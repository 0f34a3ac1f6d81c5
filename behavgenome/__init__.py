"""Animal tracking and husbandry logs as genome tracks: a day is a chromosome, a millisecond a base.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from behavgenome import stats, video
from behavgenome.core import lazy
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
_HOMES = {name: name.partition("_")[0] for name in __all__} | {"simulate": "demo", "pergola": "pergola.command"}
__getattr__, __dir__ = lazy.functions(__name__, _HOMES)

# These are functions here and subpackages too. Python binds a subpackage only when it first loads it.
for _name in ("simulate", "view"):
    import_module(f"behavgenome.{_name}")
    del globals()[_name]
