"""What went into a run. It holds no clock time, so that equal runs give equal files."""

import platform
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from behavgenome.core.study import Study
from behavgenome.core.version import VERSION
from behavgenome.pipeline import inputs
from behavgenome.store.exports import Extras

_LIBRARIES = ("polars", "numpy", "pandas", "scipy", "shapely", "h5py", "fastexcel", "pysam", "matplotlib", "tzdata")


@cache
def versions() -> dict[str, str]:
    return {"behavgenome": VERSION, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES}


def describe(study: Study, base: Path, clips: Iterable[str], extras: Extras) -> dict[str, Any]:
    """`clips` are the tracker files that were read."""
    files = sorted({*clips, *inputs.others(study, base)})
    return {
        "versions": versions(),
        "settings": study.model_dump(mode="json", by_alias=True, exclude_none=True) | extras._asdict(),
        "inputs": {file: {"bytes": path.stat().st_size} for file in files if (path := base / file).exists()},
    }
