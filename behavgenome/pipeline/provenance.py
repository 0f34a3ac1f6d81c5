"""What went into a run. It holds no clock time, so that equal runs give equal files."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from behavgenome.core.study import Study
from behavgenome.core.version import VERSION
from behavgenome.pipeline import plan
from behavgenome.store.exports import Extras

_LIBRARIES = ("polars", "numpy", "scipy", "shapely", "h5py", "fastexcel", "pybigtools", "pysam", "tzdata")


def describe(study: Study, base: Path, found: Sequence[str], extras: Extras) -> dict[str, Any]:
    """`found` are the tracker and behaviour files that the study's patterns matched."""
    logs = [str(file) for table in (*study.events, *study.phases) for file in plan.expand(table.file, base)]
    others = [
        *(zones.file for zones in study.zones),
        *(name for recording in study.recordings for name in (recording.clips, recording.mapping)),
        *(name for source in study.behaviours for name in (source.mapping, source.observed)),
        *(table.mapping for table in (*study.events, *study.phases)),
        study.animals,
    ]
    files = {*found, *logs, *(name for name in others if isinstance(name, str))}
    return {
        "versions": {"behavgenome": VERSION, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "settings": study.model_dump(mode="json", by_alias=True, exclude_none=True) | extras._asdict(),
        "inputs": {file: {"bytes": (base / file).stat().st_size} for file in sorted(files) if (base / file).is_file()},
    }
