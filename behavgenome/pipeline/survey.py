"""What a folder of users' files holds: series of tracker files, logs, zone maps and clips tables."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.pipeline import plan
from behavgenome.readers import clips_table, husbandry, trackers, zones
from behavgenome.readers import sheet as sheets
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.store.build import PROVENANCE

_NOT_DATA = re.compile(r"\.(mp4|avi|mov|mkv|h264|png|jpe?g|tiff?|pdf|docx?|toml|ya?ml|md|py|r|pickle|pt|log)$", re.I)
_DATED_FOLDER = re.compile(r"(?<!\d)(19|20)\d\d[-_]?[01]\d([-_]?[0-3]\d)?(?!\d)")
_CAMERA = re.compile(r"_(left|right)(?=\.csv)", re.IGNORECASE)


@dataclass
class Series:
    """Tracker files that look like one cage's."""

    format: str
    files: list[Path]
    pattern: str

    def patterns(self, base: Path) -> list[str]:
        """One pattern if it matches just these files, or else their names."""
        if len(self.files) > 1 and plan.expand([self.pattern], base) == self.files:
            return [self.pattern]
        return [file.as_posix() for file in self.files]


@dataclass
class Survey:
    series: list[Series] = field(default_factory=list)
    others: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # events, zones and clips
    skipped: dict[Path, str] = field(default_factory=dict)


def _walk(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the name", path)
        if not path.is_dir():
            yield path
        for folder, inner, names in os.walk(path):
            outputs = {name for name in inner if Path(folder, name, PROVENANCE).exists()}
            inner[:] = [name for name in inner if not name.startswith(".") and name not in outputs]
            yield from (Path(folder, n) for n in names if not n.startswith((".", "~$")) and not _NOT_DATA.search(n))


def _kind(path: Path) -> str | None:
    if path.suffix.lower() in (".json", ".geojson"):
        return "zones" if zones.regions(path) else None
    if name := trackers.recognise(path):
        return name
    headers = {"zones": zones.is_header, "events": husbandry.is_header, "clips": clips_table.is_header}
    return next((kind for kind, fits in headers.items() if sheets.find(path, fits)), None)


def _pattern(file: Path) -> str | None:
    """A dated file's name with * for what changes from clip to clip."""
    if not STAMP.search(file.name):
        return None
    name = _CAMERA.sub("_*", STAMP.sub("*", glob.escape(file.name)))
    return Path(_DATED_FOLDER.sub("*", glob.escape(file.parent.as_posix())), name).as_posix()


def _without_twins(files: Sequence[Path], found: Survey) -> Iterator[Path]:
    """Trackers save one video's results several times: as HDF5 and CSV, raw and filtered."""
    first: dict[Path, Path] = {}
    for file in sorted(files, key=lambda f: (f.suffix != ".h5", len(f.name), f)):
        if (twin := first.setdefault(file.with_name(clip_name(file)), file)) == file:
            yield file
        else:
            found.skipped[file] = f"the same video as {twin.name}"


def survey(paths: Iterable[Path], base: Path) -> Survey:
    """Look at the files under `paths`, and name them from `base`."""
    found = Survey()
    kinds: dict[object, str | None] = {}
    groups: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file in sorted({Path(os.path.relpath(path, base)) for path in _walk(paths)}):
        like = _pattern(file) or file  # one look serves a whole series of clips
        try:
            kinds[like] = kind = kinds.get(like) or _kind(base / file)
        except InputError as error:
            found.skipped[file] = error.problem
            continue
        if kind is None:
            found.skipped[file] = "neither a known tracker's output, a log nor a zone map"
        elif kind in ("events", "zones", "clips"):
            found.others[kind].append(file)
        else:
            folder = Path(glob.escape(str(file.parent)), "*" + file.suffix).as_posix()
            groups[kind, folder if kind == "yolo" else _pattern(file) or folder].append(file)
    kept = set(_without_twins([file for files in groups.values() for file in files], found))
    for (kind, pattern), files in groups.items():
        if own := [file for file in files if file in kept]:
            found.series.append(Series(kind, own, pattern))
    return found
