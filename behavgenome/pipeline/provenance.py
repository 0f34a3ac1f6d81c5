"""What went into a run. It holds no clock time, so that equal runs give equal files."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from behavgenome.core.study import Study
from behavgenome.core.version import VERSION
from behavgenome.pipeline.jobs import ClipJob

_LIBRARIES = ("polars", "numpy", "shapely", "h5py", "fastexcel", "pybigtools", "pysam", "tzdata")


def describe(study: Study, base: Path, jobs: Sequence[ClipJob], bgzip: bool) -> dict[str, Any]:
    named = [part.file for part in (*study.events, *study.zones)] + [part.clips for part in study.recordings]  # type: ignore[attr-defined]
    files = {file for job in jobs for file in job.files} | set(filter(None, named))
    return {
        "versions": {"behavgenome": VERSION, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        "settings": study.model_dump(mode="json", by_alias=True, exclude_none=True) | {"bgzip": bgzip},
        "inputs": {file: {"bytes": (base / file).stat().st_size} for file in sorted(files) if (base / file).exists()},
    }
