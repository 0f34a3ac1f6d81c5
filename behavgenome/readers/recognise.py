"""What a user's files are, where no study says: their formats, and which of them belong together or repeat another."""

import glob
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from behavgenome.core.tracker_formats import TRACKER_FORMATS
from behavgenome.readers import idtracker_session
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.readers.coded import formats as coded
from behavgenome.readers.coded import frame_labels, nwb
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import formats as trackers
from behavgenome.readers.trackers import trex

BEHAVIOUR = "behaviour"
_NOT_DATA = re.compile(
    r"\.(mp4|avi|mov|mkv|h264|png|jpe?g|tiff?|pdf|docx?|toml|ya?ml|md|py|r|pt|log|mapping\.txt)$"
    r"|(?<!trajectories)\.pickle$",
    re.I,
)
_DATED_FOLDER = re.compile(r"(?<!\d)(19|20)\d\d[-_]?[01]\d([-_]?[0-3]\d)?(?!\d)")
_FRAME = re.compile(r"(?<=_)\d+\.txt$")
_CAMERA = re.compile(r"_(left|right)(?=\.csv|$)", re.IGNORECASE)
_TRACKED = re.compile(r"_(el|bx|sk|ctd)(_filtered)?\.")  # DeepLabCut's; its bare file is in the order of detection
_RICHER = (".h5", ".npz")  # than the same results as CSV
_TRAINING = re.compile(r"CollectedData_|machinelabels")
# These are known only by a few headings or by rows of numbers, which a classifier's table of labels can have too.
_PLAIN_TRACKERS = ("wide", "table", "yolo", "mot")


class FileKind(NamedTuple):
    name: str  # a tracker's format, `BEHAVIOUR`, or a part of a study such as "zones"
    mapping: str | None = None  # that the file is read through


def could_be_data(name: str) -> bool:
    """Whether a file that lies in a user's folder could be an input, going by its name."""
    return not (name.startswith((".", "~$")) or _NOT_DATA.search(name))


def _fitting_mapping(path: Path) -> str | None:
    """The ready-made mapping of behaviour whose columns a table has. A format's own mapping is only for that format."""
    others = {"husbandry", *(format.name for format in coded.FORMATS)}
    ready = {name: mappings.read(name) for name in mappings.ready_made() if name not in others}
    ready = {name: mapping for name, mapping in ready.items() if "x" not in mapping.columns}
    found = sheets.find(path, lambda row: any(mapping.fits(row) for mapping in ready.values()))
    return next(name for name, mapping in ready.items() if mapping.fits(found[0].header)) if found else None


def identify(path: Path) -> FileKind | None:
    """What a file's content shows, if it is a tracker's output or a known kind of coded behaviour."""
    if trackers.named("nwb").is_binary(path):  # it may hold behaviour too
        return FileKind("nwb")
    if format := coded.by_file(path):
        return FileKind(BEHAVIOUR, _fitting_mapping(format.mapped_table(path)) if format.mapped_table else None)
    tracker = trackers.recognise(path)
    if (tracker is None or tracker in _PLAIN_TRACKERS) and coded.by_header(path):
        return FileKind(BEHAVIOUR)
    if tracker:
        return FileKind(tracker)
    return FileKind(BEHAVIOUR, mapping) if (mapping := _fitting_mapping(path)) else None


def frame_label_headings(path: Path) -> tuple[str, ...] | None:
    """The headings of a table of labels by frame. Files that share them were scored for the same behaviours."""
    if coded.recognise(path) is not frame_labels.FORMAT:
        return None
    return tuple(sheets.find(path, frame_labels.is_header)[0].names)


def also_has_behaviour(path: Path, kind: FileKind) -> bool:
    """Whether a file of positions holds coded behaviour as well."""
    return kind.name == "nwb" and nwb.has_behaviour(path)


def undated(path: Path) -> str:
    """A path with * for what changes from clip to clip: its dates and times, and its camera."""
    return _CAMERA.sub("_*", _DATED_FOLDER.sub("*", STAMP.sub("*", path.as_posix())))


def series_pattern(file: Path) -> str | None:
    """The pattern that matches a dated file and the other clips of its cage."""
    return undated(Path(glob.escape(str(file)))) if STAMP.search(clip_name(file)) or STAMP.search(file.name) else None


def is_file_per_frame(kind: str) -> bool:
    return kind in TRACKER_FORMATS and trackers.named(kind).file_per_frame


def once_a_series(look: Callable[[Path], FileKind | None]) -> Callable[[Path], FileKind | None]:
    """One look serves all the dated clips of a camera, and all the frames of a video, which may be millions."""
    known: dict[object, FileKind | None] = {}

    def kind(file: Path) -> FileKind | None:
        video = _FRAME.sub("*", str(file))
        if found := known.get(video) or known.get(clips := series_pattern(file) or file):
            return found
        found = look(file)
        known[video if found and is_file_per_frame(found.name) else clips] = found
        return found

    return kind


def by_products(files: Sequence[Path]) -> dict[Path, str]:
    """The files that trackers leave beside their results, each with the reason. Only their names are looked at."""
    spare = idtracker_session.spare_files(files)
    reasons = {file: f"part of the same idtracker.ai session as {kept.name}" for file, kept in spare.items()}
    reasons |= {file: "one of TRex's files with no positions" for file in files if trex.is_by_product(file)}
    return reasons | {file: "DeepLabCut's labels for training" for file in files if _TRAINING.match(file.name)}


def repeats(kinds: Mapping[Path, FileKind]) -> dict[Path, str]:
    """The files that repeat another, each with the reason.

    Trackers save one video's results several times: as HDF5 and CSV, before and after tracking, raw and filtered.
    """
    first: dict[tuple[Path, str], Path] = {}
    reasons = {}
    for file in sorted(kinds, key=lambda f: (not _TRACKED.search(f.name), f.suffix not in _RICHER, len(f.name), f)):
        kind = kinds[file].name
        if (kept := first.setdefault((file.with_name(clip_name(file)), kind), file)) != file:
            reasons[file] = f"the same {'data' if kind == BEHAVIOUR else 'video'} as {kept.name}"
    return reasons
