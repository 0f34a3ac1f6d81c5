"""Every file that a study makes us read. Provenance lists them, a rerun watches them, and Nextflow stages them."""

import platform
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError
from behavgenome.core.privacy import shown_path, stated_settings
from behavgenome.core.study import Study, Table
from behavgenome.core.version import VERSION
from behavgenome.readers.coded import formats
from behavgenome.readers.files import find_file_names, find_files
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.store.track_files import Extras

_LIBRARIES = ("polars", "numpy", "pandas", "scipy", "shapely", "h5py", "fastexcel", "pysam", "matplotlib", "tzdata")


def _existing(names: Iterable[object], base: Path) -> list[str]:
    """Some settings are either a file or a keyword."""
    return sorted({str(name) for name in names if isinstance(name, str | Path) and (base / name).is_file()})


def _with_companions(patterns: Sequence[str], base: Path) -> Iterator[Path]:
    for file in find_files(patterns, base):
        yield file
        yield from (p if file.is_absolute() else p.relative_to(base) for p in formats.companions(base / file))


def _read_by_merge(study: Study, base: Path) -> Iterator[object]:
    named: list[Table] = [*study.events, *study.phases, *study.behaviours]
    for table in named:
        yield from (*find_files(table.file, base), table.mapping)
    for source in study.behaviours:
        mapping = mappings.read(source.mapping, base) if source.mapping else None
        yield formats.with_defaults(source, mapping).observed
        yield from _with_companions(source.file, base)
    if sessions := study.sessions:
        yield from (sessions.file, sessions.behaviour.mapping, sessions.events.mapping, sessions.signal.mapping)
        for row in sessions.rows:
            yield from find_files(row.events, base)
            yield from _with_companions([*row.behaviour, *row.signal], base)
    yield from (recording.clips for recording in study.recordings)
    yield from (*(ratings.file for ratings in study.ratings), study.animals)


def tables(study: Study, base: Path) -> list[str]:
    """The files that merging reads, from `base`."""
    return _existing(_read_by_merge(study, base), base)


def others(study: Study, base: Path) -> list[str]:
    """Those and the files that planning reads, which is all but the trackers' own."""
    planned = (recording.mapping for recording in study.recordings)
    return _existing([*planned, *(zones.file for zones in study.zones), *_read_by_merge(study, base)], base)


def videos(study: Study, base: Path) -> list[str]:
    found: set[Path] = set()
    listed = [*(recording.videos for recording in study.recordings), *(row.video for row in study.session_rows)]
    for pattern in {pattern for patterns in listed for pattern in patterns}:
        with suppress(InputError):  # merging notes that they are missing
            found.update(find_files([pattern], base))
    return sorted(map(str, found))


def everything(study: Study, base: Path) -> list[str]:
    clips = (name for recording in study.recordings for name in find_file_names(recording.files, base))
    return [*others(study, base), *clips, *videos(study, base)]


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
    """What provenance.json says of a run. `clips` are the tracker files that were read."""
    return {
        "versions": versions(),
        "settings": stated_settings(study) | extras._asdict(),
        "inputs": _sizes(sorted({*clips, *others(study, base)}), base),
    }
