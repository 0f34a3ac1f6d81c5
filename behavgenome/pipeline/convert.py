"""Tracks straight from tracker files, through a study that is built from flags."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from behavgenome.core.errors import CoarseError
from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline import plan
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.tracks import make
from behavgenome.readers import cbc, study_file, trackers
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


def convert(
    files: Location | Iterable[Location],
    out: Location,
    *,
    format: str | None = None,
    fps: float | None = None,
    start: object = None,
    timezone: str | None = None,
    events: Location | None = None,
    zones: Location | None = None,
    bgzip: bool = False,
    progress: Progress = silent,
    **recording: Any,
) -> Account:
    """Turn tracker files into tracks in the folder `out`, with no study file.

    `events` is a husbandry log and `zones` a zone map. Other keywords are those of a study's [[recordings]].
    """
    by_format = defaultdict(list)
    for file in plan.expand(as_paths(files), Path()):
        by_format[format or trackers.require_format(file)].append(str(file))
    shared = given(fps=fps, start=start, **recording)
    notes, recordings = [], []
    for kind, members in sorted(by_format.items()):
        recordings.append({"files": members, "format": kind, "keep_unnamed": not shared.get("animals"), **shared})
        if kind == "cbc" and not fps:
            recordings[-1]["fps"] = cbc.USUAL_FPS
            notes.append(f"No fps was given, so frames are taken to come {cbc.USUAL_FPS} a second.")
    content = {
        "name": Path(out).resolve().name or "study",
        "timezone": timezone or "UTC",
        "recordings": recordings,
        "events": [{"file": file} for file in as_paths(events)],
        "zones": [{"file": file} for file in as_paths(zones)],
    }
    account = make_with_fitting_bins(content, Path(), Path(out), notes=notes, bgzip=bgzip, progress=progress)
    if account.days and not timezone:
        account.notes.append("No time zone was given, so clock times are taken as UTC.")
    return account
