"""`convert` and `read`, which take files with no study file: each builds the settings that one would hold."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import CoarseError, InputError, listing
from behavgenome.core.settings import Section, check_timezone
from behavgenome.core.study import Behaviours, Recording
from behavgenome.core.tables import to_pandas
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import SECOND, Genome
from behavgenome.pipeline.account import NO_TIMEZONE, Account
from behavgenome.pipeline.merge.coded_sources import read_files
from behavgenome.readers import idtracker_session, recognise, study_file
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import formats, genome_files
from behavgenome.readers.files import find_files
from behavgenome.readers.in_memory import Data, accepts_data
from behavgenome.readers.recognise import BEHAVIOUR, FileKind
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.trackers import formats as trackers
from behavgenome.store.output import STUDY, Location, Output
from behavgenome.store.track_files import Extras
from behavgenome.workflow import guesses
from behavgenome.workflow.exporting.settings import restored
from behavgenome.workflow.study import make

if TYPE_CHECKING:
    import pandas as pd


def as_paths(paths: Location | Iterable[Location] | None) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or [])]


def given(**settings: Any) -> dict[str, Any]:
    """The settings that were not left out."""
    return {name: value for name, value in settings.items() if value is not None}


def make_with_fitting_bins(
    content: Mapping[str, Any], base: Path, out: Path, *, notes: Sequence[str] = (), **options: Any
) -> Account:
    """`make`, with longer bins if the rows are too far apart for the usual ones."""
    wider: dict[str, int] = {}
    while True:
        said = [f"Rows are far apart, so bins are {ms / 1000:g} s long." for ms in wider.values()]
        try:
            return make(study_file.check({**content, **wider}), base, out, notes=[*notes, *said], **options)
        except CoarseError as error:
            wider = {"bin_ms": error.bin_ms}


def _mapped(mapping: str | None, columns: Mapping[str, Any]) -> Collection[str]:
    """The terms that a mapping and the setting `columns` give headings for."""
    own = study_file.check_section(Behaviours, given(mapping=mapping, columns=columns))
    found = mappings.of(own, Path())
    return found.columns if found else ()


def _kind(file: Path, format: str | None, mapping: str | None, terms: Collection[str]) -> FileKind:
    """What the user says that a file is, or else what its content shows."""
    if format:
        return FileKind(format, mapping)
    if terms and "x" not in terms:
        return FileKind(BEHAVIOUR, mapping)
    if terms:
        tracker = trackers.recognise(file)
        return FileKind(tracker if tracker and trackers.named(tracker).takes_mapping else "table", mapping)
    if found := recognise.identify(file):
        return found
    raise InputError(
        "this is not the output of a known tracker or coding program",
        "Positions need the columns time or frame, animal, x and y. For any other table, give --mapping, "
        "or let behavgenome init propose one",
        file,
    )


def _session_files(folder: Path) -> list[Path]:
    """The results of idtracker.ai in a session's folder, or in the sessions that a folder holds."""
    sessions = [folder] if folder.resolve().name.startswith("session_") else sorted(folder.glob("session_*"))
    inside = (file for session in sessions for file in session.glob("trajectories*/**/*"))
    return [file for file in inside if idtracker_session.video_name(file.resolve())]


def _files(patterns: Sequence[str]) -> list[Path]:
    """A folder stands for the files in it that could be data, and for the idtracker.ai sessions in it."""
    files = find_files([pattern for pattern in patterns if not Path(pattern).is_dir()], Path())
    for folder in (Path(pattern) for pattern in patterns if Path(pattern).is_dir()):
        # Data loggers often call their files .log.
        named = (file for file in folder.iterdir() if recognise.could_be_data(file.name) or file.suffix == ".log")
        if not (inside := [file for file in named if not file.is_dir()] + _session_files(folder)):
            raise InputError("the folder holds no files of data", "Name the folder that does", folder)
        files += inside
    return sorted(set(files))


def _by_kind(
    files: Sequence[Path], format: str | None, mapping: str | None, columns: Mapping[str, Any]
) -> tuple[dict[FileKind, list[Path]], list[str]]:
    """The files of each kind, less those that repeat another, and notes."""
    terms = _mapped(mapping, columns)
    kind_of = recognise.once_a_series(lambda file: _kind(file, format, mapping, terms))
    skipped = recognise.by_products(files)
    if len(skipped) == len(files):
        skipped = {}  # so that their reader says why they will not do
    kinds = {file: found for file in files if file not in skipped and (found := kind_of(file))}
    skipped |= recognise.repeats(kinds)
    groups = defaultdict(list)
    for file in (file for file in kinds if file not in skipped):
        groups[kinds[file]].append(file)
        if not format and recognise.also_has_behaviour(file, kinds[file]):
            groups[FileKind(BEHAVIOUR)].append(file)
    reasons = [f"{file.name} ({why})" for file, why in sorted(skipped.items())]
    return groups, [f"These files were left out: {listing(reasons, 3)}."] if reasons else []


def _own_animals(paths: Sequence[Path], timed: bool) -> tuple[dict[str, Any], list[str]]:
    """The setting that keeps apart files of one nameless animal each, and notes.

    Files whose rows are `timed` by the clock may as well be one animal's days.
    """
    some = listing(map(clip_name, paths), 3)
    if timed or not (pattern := guesses.animal_pattern(paths)):
        raise InputError(
            f"nothing in {some} says which animal it is, so they could be one animal or several",
            "If they are one, name it: --animals NAME. If not, say where the file's name gives the animal: "
            "--name-pattern '{animal}', or '{animal}_%Y%m%d_%H%M%S' if it gives the start too",
        )
    note = f"{some} name no animal, so each is taken for another. If they are one, give --animals NAME."
    return {"name_pattern": pattern}, [note]


def _behaviours(files: Sequence[Path], entry: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The [[behaviours]] for files of one kind, from the settings in `entry`, and notes on what was guessed."""
    entry = {"file": list(map(str, files)), **entry}
    columns = _mapped(entry.get("mapping"), entry.get("columns", {}))
    if not columns or entry.keys() & {"animals", "name_pattern"} or not guesses.could_be_several(files):
        return entry, []
    if "animal" in columns or any(map(formats.recognise, files)):
        return entry, []
    naming, notes = _own_animals(files, timed="start_date" in columns)
    return entry | naming, notes


def _recording(kind: str, files: Sequence[Path], entry: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The [[recordings]] for files of one format, from the settings in `entry`, and notes on what was guessed."""
    entry = {"files": list(map(str, files)), "format": kind, "keep_unnamed": "animals" not in entry, **entry}
    text = given(mapping=entry.get("mapping") and mappings.text(entry["mapping"], Path()))
    recording = study_file.check_section(Recording, entry | text)
    groups = trackers.gather(kind, files, Path())
    clips = guesses.readable(recording, guesses.sample(list(groups.items())), Path())  # read only if they are needed
    if trackers.named(kind).usual_fps:
        rate = guesses.shown_rate(clips, recording)
        if rate and rate.doubt:
            raise InputError(rate.doubt, "Give the camera's rate with --fps", files[0])
        if rate:
            return entry | {"fps": rate.fps}, [f"No fps was given. The clips' last frames show {rate.fps:g} a second."]
    elif not (recording.animals or recording.name_pattern) and guesses.could_be_several(groups):
        first = next((clip for _, clip in clips if len(clip.rows)), None)
        if first and guesses.is_nameless(first):
            naming, notes = _own_animals(list(groups), timed="instant" in first.rows)
            return entry | naming, notes
    return entry, []


def _for_section(settings: Mapping[str, Any], section: type[Section], used: Iterable[type[Section]]) -> dict[str, Any]:
    """The settings less those of another of the `used` sections. One that none has stays, to be reported."""
    others = {name for other in used for name in other.model_fields} - section.model_fields.keys()
    return {name: value for name, value in settings.items() if name not in others}


@accepts_data(files="table", events="events", observed="observed", clips="clips")
def convert(
    files: Data | Iterable[Data],
    out: Location,
    *,
    format: str | None = None,
    mapping: Location | None = None,
    timezone: str | None = None,
    events: Data | None = None,
    zones: Location | None = None,
    bgzip: bool = False,
    gff: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Account:
    """Turn tracker files or tables of behaviour into tracks, with no study file.

    Parameters
    ----------
    files : path, DataFrame or movement dataset, or a list or dict of them
        Files, patterns or folders, or data in memory, which a dict's keys name. The format is told from the content.
    out : path
        The output folder.
    format : str, optional
        A tracker's format, such as "deeplabcut", for all the files.
    mapping : path or str, optional
        A mapping file or a ready-made one, for a table with columns of its own.
    timezone : str, optional
        The lab's, such as "Europe/London". Without it, clock times are taken to be UTC, and a note says so.
    events : path or DataFrame, optional
        A husbandry log. It needs `timezone`.
    zones : path, optional
        A VIA or GeoJSON zone map.
    bgzip : bool
        Also write the tracks compressed, with a tabix index.
    gff : bool
        Also write the intervals as GFF3.
    progress : callable, optional
        Shows the progress of long steps. By default nothing is shown.
    **settings
        Keys of a study's [[recordings]] or [[behaviours]], such as `fps`, `start` and `animals`. `observed` and
        `clips` may be DataFrames.

    Returns
    -------
    Account
        How many rows were read, used and set aside, each animal's recorded and visible time, and notes.

    Notes
    -----
    Time in which an animal was not seen has no value, and is never filled in. A total such as the distance moved is
    then too low, while a share of the visible time is right only if the animal does the same out of view. Where a
    table of behaviour does not say when it was observed, that is guessed from its rows, with long silences left out;
    rates are too high if somebody was watching then. Give `observed` to settle it.

    Examples
    --------
    >>> import behavgenome
    >>> names = {"1": "BM", "2": "BC"}
    >>> account = behavgenome.convert("predictions", "quick", timezone="Europe/London", fps=2.5, animals=names)
    >>> account.days, account.clips
    (2, 24)
    """
    found, shared = _files(as_paths(files)), given(**settings)
    ours = restored([] if format else found)
    timezone = timezone or ours.study.get("timezone")
    if events and not timezone:
        problem = "a log's clock times cannot be lined up with the recording without a time zone"
        raise InputError(problem, "Give the lab's, as in --timezone Europe/London")
    others, own_mapping = sorted(set(found) - set(ours.files)), next(iter(as_paths(mapping)), None)
    groups, notes = _by_kind(others, format, own_mapping, shared.get("columns", {}))
    content = {**ours.study, "name": Path(out).resolve().name or "study", "timezone": check_timezone(timezone or "UTC")}
    sections = {Behaviours if kind == BEHAVIOUR else Recording for kind, _ in groups}
    sections |= {section for section, own in ((Recording, ours.recordings), (Behaviours, ours.behaviours)) if own}
    of_recording, of_behaviour = (_for_section(shared, section, sections) for section in (Recording, Behaviours))
    content["recordings"] = [entry | of_recording for entry in ours.recordings]
    content["behaviours"] = [entry | of_behaviour for entry in ours.behaviours]
    notes += ours.notes
    for (kind, own), members in groups.items():
        if kind == BEHAVIOUR:
            entry, said = _behaviours(members, given(mapping=own) | of_behaviour)
        else:
            entry, said = _recording(kind, members, given(mapping=own) | of_recording)
        content["behaviours" if kind == BEHAVIOUR else "recordings"].append(entry)
        notes += said
    if events:
        content["events"] = [given(file=file, date_order=shared.get("date_order")) for file in as_paths(events)]
    content["zones"] = [{"file": file} for file in as_paths(zones)]
    if not timezone:
        notes.append(NO_TIMEZONE)
    extras = Extras(bgzip, gff)
    return make_with_fitting_bins(content, Path(), Path(out), notes=notes, extras=extras, progress=progress, guess=True)


def _timezone(path: Path, stated: str | None) -> str:
    """A track in an output folder is in its study's time zone."""
    if stated:
        return check_timezone(stated)
    for folder in path.resolve().parents[:3]:
        if (folder / STUDY).is_file():
            return Output(folder).timezone
    raise InputError("the time zone of its clock times is not known", "Give one, as in --timezone Europe/London", path)


def rows(file: Location, timezone: str | None, mapping: Location | None = None, **settings: Any) -> pl.DataFrame:
    """`read`, without the time that importing pandas takes."""
    path, zone = Path(file), _timezone(Path(file), timezone)
    if mapping is None and not settings.get("columns") and not genome_files.is_track(path):
        mapping = kind.mapping if (kind := recognise.identify(path)) else None
    entry = given(file=str(path), mapping=mapping and os.fspath(mapping), **settings)
    table = read_files(study_file.check_section(Behaviours, entry), Path(), zone)[2].rows
    table = table.sort("axis", "start", "end", maintain_order=True)
    dated, (start, end) = table["axis"].is_null(), intervals.bounds(table)
    chrom = pl.Series([timeline.undated_name(axis) for axis in table["axis"].drop_nulls()], dtype=pl.String)
    offset = start.copy()
    if count := int(dated.sum()):  # these rows come first
        days = Genome(timeline.day_sizes(start[0], start[count - 1], zone), zone)
        placed = days.place(intervals.spans(start[:count], start[:count] + 1))
        chrom, offset[:count] = pl.concat([placed["chrom"], chrom.rename("chrom")]), placed["start"]
    length = np.where(table["kind"].is_in(["point", "scan"]), 0, end - start)
    text = timeline.clock_text(np.concatenate([start, start + length]), zone)
    times = {"time": text[: len(table)].set(~dated, None), "until": text[len(table) :].set(~dated, None)}
    about = (
        column for column in table["animal", "label", "kind", "value", "recipient", "note", "phase"] if column.count()
    )
    place = {"chrom": chrom, "start": offset, "end": offset + end - start}
    return pl.DataFrame({**place, **times, "seconds": length / SECOND}).hstack(list(about))


@accepts_data(file="table")
def read(
    file: Data, *, timezone: str | None = None, mapping: Location | None = None, **settings: Any
) -> "pd.DataFrame":
    """Read a track or a table of behaviour, with the clock time of each row.

    Parameters
    ----------
    file : path or DataFrame
        A BED, bedGraph, bigWig or GFF file, or any file or table of coded behaviour that `convert` takes.
    timezone : str, optional
        That of the clock times. It may be left out for a track in an output folder.
    mapping : path or str, optional
        A mapping file or a ready-made one, for a table with columns of its own.
    **settings
        Keys of a study's [[behaviours]], such as `fps` and `date_order`.

    Returns
    -------
    pandas.DataFrame
        `chrom`, `start` and `end`, the clock times `time` and `until`, and the length in `seconds`. Those of
        `animal`, `label`, `kind`, `value`, `recipient`, `note` and `phase` that the file fills follow.

    Notes
    -----
    A row is on the day of its start, and is not split at midnight. One with no date has no `time` or `until`. Rows
    with no label, and levels with no value, are left out. The table does not say when anybody was watching, so
    counting time without rows as zero makes a rate too low.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.read("out/tracks/events.bed")[["chrom", "time", "seconds", "label"]]
           chrom                 time  seconds     label
    0  d20220512  2022-05-12 09:50:00   1800.0  cleaning
    1  d20220513  2022-05-13 09:52:00   1200.0   new_toy
    """
    return to_pandas(rows(file, timezone, mapping, **settings))
