"""What a folder of users' files holds: series of tracker files, tables of behaviour, logs and zone maps."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from behavgenome.core import questionnaire
from behavgenome.core.errors import InputError
from behavgenome.readers import animals_table, husbandry, idtracker_session
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.readers.coded import formats, isatab, proposing
from behavgenome.readers.files import find_files, read_text
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import clips_table
from behavgenome.readers.trackers import formats as trackers
from behavgenome.store.record import PROVENANCE

BEHAVIOUR = "behaviour"
Kind = tuple[str, str | None] | None  # what a file is, and the ready-made mapping that it needs
_NOT_DATA = re.compile(
    r"\.(mp4|avi|mov|mkv|h264|png|jpe?g|tiff?|pdf|docx?|toml|ya?ml|md|py|r|pt|log|mapping\.txt)$"
    r"|(?<!trajectories)\.pickle$",
    re.I,
)
_DATED_FOLDER = re.compile(r"(?<!\d)(19|20)\d\d[-_]?[01]\d([-_]?[0-3]\d)?(?!\d)")
_FRAME = re.compile(r"(?<=_)\d+\.txt$")
_CAMERA = re.compile(r"_(left|right)(?=\.csv|$)", re.IGNORECASE)
_TRACKED = re.compile(r"_(el|bx|sk|ctd)(_filtered)?\.")  # DeepLabCut's; its bare file is in the order of detection
_TRAINING = re.compile(r"CollectedData_|machinelabels")
_SEPARATORS = ",;\t|"


@dataclass
class Series:
    """Files that look like one cage's, or one source's."""

    format: str
    files: list[Path]
    pattern: str
    mapping: str | None = None

    def patterns(self, base: Path) -> list[str]:
        """One pattern if it matches just these files, or else their names."""
        if len(self.files) > 1 and find_files([self.pattern], base) == self.files:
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
            yield from (Path(folder, name) for name in names if is_data(name))


def is_data(name: str) -> bool:
    """Whether a file that lies in a user's folder could be an input, going by its name."""
    return not (name.startswith((".", "~$")) or _NOT_DATA.search(name))


def session_files(folder: Path) -> list[Path]:
    """The results of idtracker.ai in a session's folder, or in the sessions that a folder holds."""
    sessions = [folder] if folder.resolve().name.startswith("session_") else sorted(folder.glob("session_*"))
    inside = (file for session in sessions for file in session.glob("trajectories*/**/*"))
    return sorted(file for file in inside if idtracker_session.video_name(file.resolve()))


def identify(path: Path) -> Kind:
    """A tracker's format or `BEHAVIOUR`, with the ready-made mapping that the file needs."""
    coded = formats.recognise(path, exports=False)
    if not coded and (name := trackers.recognise(path)):
        return name, None
    if coded == "isatab":
        return BEHAVIOUR, formats.fitting_mapping(isatab.data_files(path)[0].path)
    if coded or formats.recognise(path):
        return BEHAVIOUR, None
    return (BEHAVIOUR, ready) if (ready := formats.fitting_mapping(path)) else None


def _kind(path: Path) -> Kind:
    from behavgenome.readers import zone_maps  # shapely is slow to import, and convert seldom needs it

    if path.suffix.lower() in (".json", ".geojson"):
        return (
            ("zones", None) if re.search(r'"(regions|geometry)"', read_text(path)) and zone_maps.regions(path) else None
        )
    if found := identify(path):
        return found
    # Split at its spaces, a heading such as Daily Activity would pass for a log's.
    separators = (
        _SEPARATORS if sheets.find(path, lambda row: len(row) > 2, separators=_SEPARATORS) else sheets.SEPARATORS
    )

    def has_header(fits: Callable[[list[str]], bool]) -> bool:
        return bool(sheets.find(path, fits, separators=separators))

    headers = {"zones": zone_maps.is_header, "events": husbandry.is_header, "clips": clips_table.is_header}
    if not has_header(proposing.is_behavioural) and (
        kind := next(filter(lambda k: has_header(headers[k]), headers), None)
    ):
        return kind, None
    if has_header(_is_questionnaire):
        return "ratings", None
    if proposing.mapping_for(path):
        return BEHAVIOUR, None
    return (
        ("animals", None)
        if has_header(lambda row: animals_table.is_header(row) and sheets.has(row, ["group"]))
        else None
    )


def _is_questionnaire(row: list[str]) -> bool:
    items = set(map(questionnaire.item_key, questionnaire.items({})))
    return 2 * len(items & set(map(questionnaire.item_key, row))) > len(items)


def undated(path: Path) -> str:
    """A path with * for what changes from clip to clip: its dates and times, and its camera."""
    return _CAMERA.sub("_*", _DATED_FOLDER.sub("*", STAMP.sub("*", path.as_posix())))


def _pattern(file: Path) -> str | None:
    """The pattern of the series that a dated file is part of."""
    return undated(Path(glob.escape(str(file)))) if STAMP.search(clip_name(file)) or STAMP.search(file.name) else None


def _in_folder(file: Path) -> str:
    """The pattern of a file and its like in one folder. Each idtracker.ai session has a folder of its own."""
    escaped = Path(glob.escape(str(file)))
    if video := idtracker_session.video_name(file):
        return escaped.as_posix().replace(glob.escape(f"session_{video}/"), "session_*/")
    return escaped.with_name("*" + file.suffix).as_posix()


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


def unwanted(files: Sequence[Path]) -> dict[Path, str]:
    """The files that trackers leave beside their results, each with the reason. Only their names are looked at."""
    spare = idtracker_session.spare_files(files)
    reasons = {file: f"part of the same idtracker.ai session as {kept.name}" for file, kept in spare.items()}
    return reasons | {file: "DeepLabCut's labels for training" for file in files if _TRAINING.match(file.name)}


def twins(kinds: Mapping[Path, str]) -> dict[Path, str]:
    """Of files with these kinds, those that repeat another, each with the reason.

    Trackers save one video's results several times: as HDF5 and CSV, before and after tracking, raw and filtered.
    """
    first: dict[tuple[Path, str], Path] = {}
    reasons = {}
    for file in sorted(kinds, key=lambda f: (not _TRACKED.search(f.name), f.suffix != ".h5", len(f.name), f)):
        if (twin := first.setdefault((file.with_name(clip_name(file)), kinds[file]), file)) != file:
            reasons[file] = f"the same {'data' if kinds[file] == BEHAVIOUR else 'video'} as {twin.name}"
    return reasons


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
    files = sorted({Path(os.path.relpath(path, base)) for path in _walk(paths)})
    found.skipped = unwanted(files)
    kinds: dict[Path, tuple[str, str | None]] = {}
    for file in _outside_investigations([file for file in files if file not in found.skipped], base):
        try:
            known = kind_of(file)
        except InputError as error:
            found.skipped[file] = error.problem
            continue
        if known is None:
            found.skipped[file] = "not a tracker's output, a table with times, or a zone map"
        elif known[0] in ("events", "zones", "clips", "animals", "ratings"):
            found.others[known[0]].append(file)
        else:
            kinds[file] = known
    found.skipped |= twins({file: kind for file, (kind, _) in kinds.items()})
    groups: dict[tuple[str, str, str | None], list[Path]] = defaultdict(list)
    for file, (kind, mapping) in kinds.items():
        if file not in found.skipped:
            alone = glob.escape(file.as_posix()) if (kind, mapping) == (BEHAVIOUR, None) else _in_folder(file)
            groups[kind, alone if kind == "yolo" else _pattern(file) or alone, mapping].append(file)
    for (kind, pattern, mapping), members in groups.items():
        (found.behaviours if kind == BEHAVIOUR else found.series).append(Series(kind, members, pattern, mapping))
    return found
