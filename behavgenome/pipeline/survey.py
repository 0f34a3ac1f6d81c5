"""What a folder of users' files holds: series of tracker files, tables of behaviour, logs and zone maps."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.pipeline import plan
from behavgenome.readers import animals_table, clips_table, husbandry, isatab, proposing, sheets, sources, trackers
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.readers.files import read_text
from behavgenome.store.record import PROVENANCE

BEHAVIOUR = "behaviour"
Kind = tuple[str, str | None] | None  # what a file is, and the ready-made mapping that it needs
_NOT_DATA = re.compile(
    r"\.(mp4|avi|mov|mkv|h264|png|jpe?g|tiff?|pdf|docx?|toml|ya?ml|md|py|r|pickle|pt|log|mapping\.txt)$", re.I
)
_DATED_FOLDER = re.compile(r"(?<!\d)(19|20)\d\d[-_]?[01]\d([-_]?[0-3]\d)?(?!\d)")
_FRAME = re.compile(r"(?<=_)\d+\.txt$")
_CAMERA = re.compile(r"_(left|right)(?=\.csv)", re.IGNORECASE)


@dataclass
class Series:
    """Files that look like one cage's, or one source's."""

    format: str
    files: list[Path]
    pattern: str
    mapping: str | None = None

    def patterns(self, base: Path) -> list[str]:
        """One pattern if it matches just these files, or else their names."""
        if len(self.files) > 1 and plan.expand([self.pattern], base) == self.files:
            return [self.pattern]
        return [file.as_posix() for file in self.files]


@dataclass
class Survey:
    series: list[Series] = field(default_factory=list)
    behaviours: list[Series] = field(default_factory=list)
    others: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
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


def identify(path: Path) -> Kind:
    """A tracker's format or `BEHAVIOUR`, with the ready-made mapping that the file needs."""
    coded = sources.recognise(path, exports=False)
    if not coded and (name := trackers.recognise(path)):
        return name, None
    if coded == "isatab":
        return BEHAVIOUR, sources.fitting_mapping(isatab.data_files(path)[0].path)
    if coded or sources.recognise(path):
        return BEHAVIOUR, None
    return (BEHAVIOUR, ready) if (ready := sources.fitting_mapping(path)) else None


def _kind(path: Path) -> Kind:
    from behavgenome.readers import zones  # shapely is slow to import, and convert seldom needs it

    if path.suffix.lower() in (".json", ".geojson"):
        return ("zones", None) if re.search(rb'"(regions|geometry)"', read_text(path)) and zones.regions(path) else None
    if found := identify(path):
        return found
    behavioural = sheets.find(path, proposing.is_behavioural)
    headers = {"zones": zones.is_header, "events": husbandry.is_header, "clips": clips_table.is_header}
    kind = None if behavioural else next((kind for kind, fits in headers.items() if sheets.find(path, fits)), None)
    if kind or proposing.mapping_for(path):
        return kind or BEHAVIOUR, None
    return (
        ("animals", None)
        if sheets.find(path, lambda row: animals_table.is_header(row) and sheets.has(row, ["group"]))
        else None
    )


def _pattern(file: Path) -> str | None:
    """A dated file's name with * for what changes from clip to clip."""
    if not STAMP.search(file.name):
        return None
    name = _CAMERA.sub("_*", STAMP.sub("*", glob.escape(file.name)))
    return Path(_DATED_FOLDER.sub("*", glob.escape(file.parent.as_posix())), name).as_posix()


def once_a_series(look: Callable[[Path], Kind]) -> Callable[[Path], Kind]:
    """One look serves all the dated clips of a camera, and all the frames of a video, which may be millions."""
    known: dict[object, Kind] = {}

    def kind(file: Path) -> Kind:
        video = _FRAME.sub("*", str(file))
        if found := known.get(video) or known.get(clips := _pattern(file) or file):
            return found
        found = look(file)
        known[video if found and found[0] == "yolo" else clips] = found
        return found

    return kind


def _without_twins(files: Sequence[Path], found: Survey) -> Iterator[Path]:
    """Trackers save one video's results several times: as HDF5 and CSV, raw and filtered."""
    first: dict[Path, Path] = {}
    for file in sorted(files, key=lambda f: (f.suffix != ".h5", len(f.name), f)):
        if (twin := first.setdefault(file.with_name(clip_name(file)), file)) == file:
            yield file
        else:
            found.skipped[file] = f"the same video as {twin.name}"


def _outside_investigations(files: Sequence[Path], base: Path) -> list[Path]:
    """An ISA-Tab investigation stands for its study, assay and data files."""
    inside = set()
    for file in (file for file in files if re.fullmatch(r"i_.*\.txt", file.name)):
        with suppress(InputError):  # it is reported when its own turn comes
            inside |= {file.with_name(data.path.name) for data in isatab.data_files(base / file)}
            inside |= {other for other in files if other.parent == file.parent and other.name[:2] in ("s_", "a_")}
    return [file for file in files if file not in inside]


def survey(paths: Iterable[Path], base: Path) -> Survey:
    """Look at the files under `paths`, and name them from `base`."""
    found = Survey()
    kind_of = once_a_series(lambda file: _kind(base / file))
    groups: dict[tuple[str, str, str | None], list[Path]] = defaultdict(list)
    files = sorted({Path(os.path.relpath(path, base)) for path in _walk(paths)})
    for file in _outside_investigations(files, base):
        try:
            known = kind_of(file)
        except InputError as error:
            found.skipped[file] = error.problem
            continue
        if known is None:
            found.skipped[file] = "not a tracker's output, a table with times, or a zone map"
        elif known[0] in ("events", "zones", "clips", "animals"):
            found.others[known[0]].append(file)
        else:
            folder = Path(glob.escape(str(file.parent)), "*" + file.suffix).as_posix()
            alone = glob.escape(file.as_posix()) if known == (BEHAVIOUR, None) else folder
            groups[known[0], folder if known[0] == "yolo" else _pattern(file) or alone, known[1]].append(file)
    kept = set(_without_twins([file for members in groups.values() for file in members], found))
    for (kind, pattern, mapping), members in groups.items():
        if own := [file for file in members if file in kept]:
            (found.behaviours if kind == BEHAVIOUR else found.series).append(Series(kind, own, pattern, mapping))
    return found
