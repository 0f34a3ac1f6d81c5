"""An output folder in pieces: the merged study, and the parts that later tasks add to it."""

import json
import shutil
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from behavgenome.store.build import Build, building
from behavgenome.store.record import PROVENANCE, read_provenance

MERGED = Path("merged")


def record(folder: Path) -> dict[str, Any]:
    """A task whose analyses were all skipped has written none."""
    return read_provenance(folder) or {"files": {}, "added": {}}


def copy(folder: Path, names: Iterable[str], build: Build) -> None:
    for name in names:
        shutil.copyfile(folder / name, build.path(name))


def add(folder: Path, out: Path, but: Collection[str] = ()) -> list[str]:
    """Copy the parts in `folder` to `out`. Returns the names under which files that a user had changed were kept."""
    kept = []
    for part, names in record(folder)["added"].items():
        if part not in but:
            with building(out) as build:
                copy(folder, names, build)
                kept += build.add(part)
    return kept


def overlay(folders: Sequence[Path], whole: Path) -> None:
    """Make `whole` an output folder of links to the files in `folders`, the first of which is the merged study."""
    records = [record(folder) for folder in folders]
    for folder, own in zip(folders, records, strict=True):
        for name in own["files"]:
            (whole / name).parent.mkdir(parents=True, exist_ok=True)
            (whole / name).symlink_to((folder / name).absolute())
    joined = {kind: dict(sorted(item for own in records for item in own[kind].items())) for kind in ("files", "added")}
    (whole / PROVENANCE).write_text(json.dumps(records[0] | joined), encoding="utf-8")
