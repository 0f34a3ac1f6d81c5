"""What a folder of users' files holds: series of tracker files, tables of behaviour, logs and zone maps."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

import polars as pl

from behavgenome.core import questionnaire
from behavgenome.core.errors import InputError
from behavgenome.core.study import Events
from behavgenome.readers import animals_table, husbandry, idtracker_session, recognise, sessions
from behavgenome.readers.coded import isatab, proposing
from behavgenome.readers.files import find_files, read_text
from behavgenome.readers.recognise import BEHAVIOUR, FileKind
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import clips_table, trex
from behavgenome.store.clip_times import is_video
from behavgenome.store.record import PROVENANCE

_OTHER_PARTS = ("events", "zones", "clips", "animals", "ratings", "sessions")  # beside recordings and behaviours
_SEPARATORS = ",;\t|"
UNKNOWN = "not a tracker's output, a table with times, or a zone map"
_OF_FILES = re.compile(r"(tracker|tracking|poses?|behaviou?rs?|events?|signals?)(_file)?")
_DATA_FILE = re.compile(r"\.(csv|tsv|txt|gz|xlsx?|h5|slp|nwb|np[yz]|parquet|boris)$", re.IGNORECASE)


@dataclass
class Series:
    """Files that look like one cage's, or one source's."""

    format: str  # a tracker's, or `BEHAVIOUR`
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
    recordings: list[Series] = field(default_factory=list)
    behaviours: list[Series] = field(default_factory=list)
    others: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by `_OTHER_PARTS`
    skipped: dict[Path, str] = field(default_factory=dict)  # with the reason
    videos: list[Path] = field(default_factory=list)

    def take_out(self, files: Collection[Path]) -> None:
        """Forget the files that the table of sessions stands for."""
        for series in (*self.recordings, *self.behaviours):
            series.files = [file for file in series.files if file not in files]
        self.recordings = [series for series in self.recordings if series.files]
        self.behaviours = [series for series in self.behaviours if series.files]
        self.skipped = {file: why for file, why in self.skipped.items() if file not in files}
        self.others |= {kind: [file for file in own if file not in files] for kind, own in self.others.items()}

    def logs(self, base: Path, timezone: str) -> Iterator[tuple[Path, pl.DataFrame]]:
        """The rows of each log that can be read. The trial reports the others."""
        for file in self.others["events"]:
            with suppress(InputError):
                yield base / file, husbandry.read_log(base / file, Events(), timezone).rows


def _is_wanted(name: str) -> bool:
    return recognise.could_be_data(name) or (is_video(Path(name)) and not name.startswith("."))


def _walk(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the name", path)
        if not path.is_dir():
            yield path
        for folder, inner, names in os.walk(path):
            outputs = {name for name in inner if Path(folder, name, PROVENANCE).exists()}
            inner[:] = [name for name in inner if not name.startswith(".") and name not in outputs]
            yield from (Path(folder, name) for name in names if _is_wanted(name))


def _is_questionnaire(row: list[str]) -> bool:
    items = set(map(questionnaire.item_key, questionnaire.items({})))
    return 2 * len(items & set(map(questionnaire.item_key, row))) > len(items)


def _lists_sessions(path: Path, separators: str) -> bool:
    """A table of bouts may also have the columns animal, behaviour and video, but its cells name no files of data."""
    found = sheets.find(path, sessions.is_header, separators=separators)
    columns = ((sheet, at) for sheet in found for at, name in enumerate(sheet.names) if _OF_FILES.fullmatch(name))
    return any(_DATA_FILE.search(cell) for sheet, at in columns for cell in sheet.first_cells(at))


def _table_kind(path: Path) -> str | None:
    """What a table of no known format holds, going by its header."""
    from behavgenome.readers import zone_maps  # shapely is slow to import

    # Split at its spaces, a heading such as Daily Activity would pass for a log's.
    is_delimited = sheets.find(path, lambda row: len(row) > 2, separators=_SEPARATORS)
    separators = _SEPARATORS if is_delimited else sheets.SEPARATORS

    def has_header(fits: Callable[[list[str]], bool]) -> bool:
        return bool(sheets.find(path, fits, separators=separators))

    if _lists_sessions(path, separators):
        return "sessions"
    if not has_header(proposing.is_behavioural):
        headers = {"zones": zone_maps.is_header, "events": husbandry.is_header, "clips": clips_table.is_header}
        for kind, fits in headers.items():
            if has_header(fits):
                return kind
    if has_header(_is_questionnaire):
        return "ratings"
    if proposing.mapping_for(path):
        return BEHAVIOUR
    if has_header(lambda row: animals_table.is_header(row) and sheets.has(row, ["group"])):
        return "animals"
    return None


def _kind(path: Path) -> FileKind | None:
    if path.suffix.lower() in (".json", ".geojson"):
        from behavgenome.readers import zone_maps  # shapely is slow to import

        is_map = re.search(r'"(regions|geometry)"', read_text(path)) and zone_maps.regions(path)
        return FileKind("zones") if is_map else None
    if known := recognise.identify(path):
        return known
    return FileKind(name) if (name := _table_kind(path)) else None


def _in_folder(file: Path) -> str:
    """The pattern of a file and its like in one folder. Each idtracker.ai session has a folder of its own."""
    escaped = Path(glob.escape(str(file)))
    if video := idtracker_session.video_name(file):
        return escaped.as_posix().replace(glob.escape(f"session_{video}/"), "session_*/")
    return escaped.with_name("*" + file.suffix).as_posix()


def _outside_investigations(files: Sequence[Path], base: Path) -> list[Path]:
    """An ISA-Tab investigation stands for its study, assay and data files."""
    inside = set()
    for file in (file for file in files if re.fullmatch(r"i_.*\.txt", file.name)):
        with suppress(InputError):  # it is reported when its own turn comes
            inside |= {file.with_name(data.path.name) for data in isatab.data_files(base / file)}
            inside |= {other for other in files if other.parent == file.parent and other.name[:2] in ("s_", "a_")}
    return [file for file in files if file not in inside]


def _pattern(file: Path, kind: FileKind) -> str:
    """The pattern of a file's series: its cage's other dated clips, or else the like files in its folder."""
    if not recognise.is_file_per_frame(kind.name) and (dated := recognise.series_pattern(file)):
        return trex.of_all_individuals(dated) if kind.name == "trex" else dated
    # With no ready-made mapping in common, two tables of behaviour may have nothing to do with each other.
    return glob.escape(file.as_posix()) if kind == FileKind(BEHAVIOUR) else _in_folder(file)


def _in_series(kinds: Mapping[Path, FileKind], base: Path) -> list[Series]:
    groups = defaultdict(list)
    for file, kind in kinds.items():
        # As one source, an animal that never showed a behaviour has a zero for it, and not a gap.
        headings = recognise.frame_label_headings(base / file) if kind == FileKind(BEHAVIOUR) else None
        groups[kind, _in_folder(file) if headings else _pattern(file, kind), headings].append(file)
    return [Series(kind.name, files, pattern, kind.mapping) for (kind, pattern, _), files in groups.items()]


def survey(paths: Iterable[Path], base: Path) -> Survey:
    """Look at the files under `paths`, and name them from `base`."""
    found = Survey()
    kind_of = recognise.once_a_series(lambda file: _kind(base / file))
    files = sorted({Path(os.path.relpath(path, base)) for path in _walk(paths)})
    found.videos, files = list(filter(is_video, files)), list(filterfalse(is_video, files))
    found.skipped = recognise.by_products(files)
    kinds: dict[Path, FileKind] = {}
    for file in _outside_investigations([file for file in files if file not in found.skipped], base):
        try:
            known = kind_of(file)
        except InputError as error:
            found.skipped[file] = error.problem
            continue
        if known is None:
            found.skipped[file] = UNKNOWN
        elif known.name in _OTHER_PARTS:
            found.others[known.name].append(file)
        else:
            kinds[file] = known
    found.skipped |= recognise.repeats(kinds)
    kinds = {file: kind for file, kind in kinds.items() if file not in found.skipped}
    both = {file: FileKind(BEHAVIOUR) for file in kinds if recognise.also_has_behaviour(base / file, kinds[file])}
    for series in (*_in_series(kinds, base), *_in_series(both, base)):
        (found.behaviours if series.format == BEHAVIOUR else found.recordings).append(series)
    return found
