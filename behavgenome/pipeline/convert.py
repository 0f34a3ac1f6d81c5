"""Tracks straight from tracker files, through a study that is built from flags."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from behavgenome.core.errors import CoarseError, InputError
from behavgenome.core.progress import Progress, silent
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Behaviours, Recording
from behavgenome.pipeline import plan, survey
from behavgenome.pipeline.account import NO_TIMEZONE, Account
from behavgenome.pipeline.survey import BEHAVIOUR
from behavgenome.pipeline.tracks import make
from behavgenome.readers import cbc, study_file, trackers
from behavgenome.readers import mapping as mappings
from behavgenome.store.exports import Extras
from behavgenome.store.output import Location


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


def _kind(file: Path, format: str | None, mapping: str | None) -> tuple[str, str | None]:
    """A tracker's format, or `BEHAVIOUR`, and the file's mapping."""
    if format:
        return format, mapping
    if mapping and "x" not in mappings.read(mapping).columns:
        return BEHAVIOUR, mapping
    if mapping:
        return "ethovision" if trackers.recognise(file) == "ethovision" else "table", mapping
    if found := survey.identify(file):
        return found
    raise InputError(
        "this is not the output of a known tracker or coding program",
        "Positions need the columns time or frame, animal, x and y. For any other table, give --mapping, "
        "or let behavgenome init propose one",
        file,
    )


def _by_kind(files: Sequence[Path], format: str | None, mapping: str | None) -> dict[Any, list[str]]:
    kind, groups = survey.once_a_series(lambda file: _kind(file, format, mapping)), defaultdict(list)
    for file in files:
        groups[kind(file)].append(str(file))
    return groups


def convert(
    files: Location | Iterable[Location],
    out: Location,
    *,
    format: str | None = None,
    mapping: Location | None = None,
    timezone: str | None = None,
    events: Location | None = None,
    zones: Location | None = None,
    bgzip: bool = False,
    gff: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Account:
    """Turn tracker files or tables of behaviour into tracks in the folder `out`, with no study file.

    `events` is a husbandry log and `zones` a zone map. Other keywords, such as `fps` and `start`, are those of a
    study's [[recordings]] or [[behaviours]].
    """
    if events and not timezone:
        problem = "a log's clock times cannot be lined up with the recording without a time zone"
        raise InputError(problem, "Give the lab's, as in --timezone Europe/London")
    groups = _by_kind(plan.expand(as_paths(files), Path()), format, next(iter(as_paths(mapping)), None))
    zone, shared, notes = check_timezone(timezone or "UTC"), given(**settings), list[str]()
    sections = [Behaviours if kind == BEHAVIOUR else Recording for kind, _ in groups]
    content: dict[str, Any] = {"name": Path(out).resolve().name or "study", "timezone": zone}
    for ((kind, own), members), section in zip(groups.items(), sections, strict=True):
        # A setting that no section has stays in, to be reported.
        others = {name for other in sections for name in other.model_fields} - section.model_fields.keys()
        entry = given(mapping=own) | {name: value for name, value in shared.items() if name not in others}
        if kind == BEHAVIOUR:
            content.setdefault("behaviours", []).append({"file": members, **entry})
            continue
        if kind == "cbc" and "fps" not in entry:
            entry["fps"] = cbc.USUAL_FPS
            notes.append(f"No fps was given, so frames are taken to come {cbc.USUAL_FPS} a second.")
        entry = {"files": members, "format": kind, "keep_unnamed": "animals" not in entry, **entry}
        content.setdefault("recordings", []).append(entry)
    content["events"] = [given(file=file, date_order=shared.get("date_order")) for file in as_paths(events)]
    content["zones"] = [{"file": file} for file in as_paths(zones)]
    if not timezone:
        notes.append(NO_TIMEZONE)
    extras = Extras(bgzip, gff)
    return make_with_fitting_bins(content, Path(), Path(out), notes=notes, extras=extras, progress=progress, guess=True)
