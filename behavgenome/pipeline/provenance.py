"""What went into a run. It holds no clock time, so that equal runs give equal files."""

import platform
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from behavgenome.core.privacy import shown_path, stated_settings
from behavgenome.core.study import Study
from behavgenome.core.version import VERSION
from behavgenome.pipeline import inputs
from behavgenome.store.exports import Extras

_LIBRARIES = ("polars", "numpy", "pandas", "scipy", "shapely", "h5py", "fastexcel", "pysam", "matplotlib", "tzdata")


@cache
def versions() -> dict[str, str]:
    return {"behavgenome": VERSION, "python": platform.python_version()} | {n: version(n) for n in _LIBRARIES}


def _sizes(files: Iterable[str], base: Path) -> dict[str, dict[str, int]]:
    """Files outside the study's folder lose their folders, so those of one name are numbered."""
    sizes, uses = {}, Counter[str]()
    for file in files:
        if (path := base / file).exists():
            uses[name := shown_path(file)] += 1
            sizes[name if uses[name] == 1 else f"{name} ({uses[name]})"] = {"bytes": path.stat().st_size}
    return sizes


def describe(study: Study, base: Path, clips: Iterable[str], extras: Extras) -> dict[str, Any]:
    """`clips` are the tracker files that were read."""
    return {
        "versions": versions(),
        "settings": stated_settings(study) | extras._asdict(),
        "inputs": _sizes(sorted({*clips, *inputs.others(study, base)}), base),
    }
