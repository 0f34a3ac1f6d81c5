"""Getting the user's files to a task that cannot see the user's folders, and tasks' files into an output folder."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError
from behavgenome.core.study import Study
from behavgenome.readers.files import read_bytes
from behavgenome.store.build import Build, building
from behavgenome.store.record import PROVENANCE, read_provenance

_UNESCAPED = re.compile(r"[$*?\[\]{}\x00-\x1f]")  # Nextflow writes these into its staging scripts as they are
_PATH_KEYS = ("file", "mapping", "observed", "videos", "clips")
_KINDS_OF_FILE = ("behaviour", "events", "signal")  # of a session, which merging reads


def stageable(file: Path, links: Path) -> str:
    """A path that Nextflow can stage: the file's own, or else that of a hard link or copy in the folder `links`."""
    if not file.is_file():
        read_bytes(file)  # a broken link gets the message of any missing file
    file = file.resolve()
    if not _UNESCAPED.search(str(file)):
        return str(file)
    link = links / hashlib.sha256(os.fsencode(file)).hexdigest()[:16]
    if not link.exists() or _stamp(link) != _stamp(file):
        links.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        try:
            link.hardlink_to(file)
        except OSError:  # another file system
            shutil.copy2(file, link)
    return str(link)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def from_base(study: Study, base: Path) -> Study:
    """The study with the paths of its tables and videos all starting from `base`."""

    def relative(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(relative, value))
        path = os.path.expanduser(value) if isinstance(value, str) else ""  # noqa: PTH111
        return os.path.relpath(path, base) if Path(path).is_absolute() else value

    def moved(section: Any, keys: Collection[str] = _PATH_KEYS) -> Any:
        return section.model_copy(
            update={name: relative(getattr(section, name)) for name in section.model_fields_set & {*keys}}
        )

    kinds = ("recordings", "events", "phases", "behaviours", "ratings", "zones")
    changes: dict[str, Any] = {kind: [moved(section) for section in getattr(study, kind)] for kind in kinds}
    if sessions := study.sessions:
        own = {kind: moved(getattr(sessions, kind)) for kind in _KINDS_OF_FILE}
        rows = [moved(row, _KINDS_OF_FILE) for row in sessions.rows]
        changes["sessions"] = moved(sessions).model_copy(update=own | {"rows": rows})
    return study.model_copy(update={**changes, "animals": relative(study.animals)})


def mirror(root: Path, base: Path, files: Sequence[tuple[str, Path | None]]) -> Path:
    """Lay staged files out under `root` as they lay around `base`, and return what stands for `base`.

    A name with no file gets an empty one, for patterns to find.
    """
    inner = root / base.relative_to(base.anchor)
    inner.mkdir(parents=True)
    for name, file in files:
        if not (inner / name).resolve().is_relative_to(root):
            raise InputError("climbs above the top folder", "Remove the spare ../", name)
        (inner / name).parent.mkdir(parents=True, exist_ok=True)
        if file:
            shutil.copyfile(file, inner / name)
        else:
            (inner / name).touch()
    return inner


def record(folder: Path) -> dict[str, Any]:
    """The provenance of a task's folder. A task whose analyses were all skipped has written none."""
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
