"""EthoVision's track exports, as text or a workbook with a sheet for each arena and subject."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import CellError
from behavgenome.core.tables import Clip
from behavgenome.core.timeline import DAY
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet
from behavgenome.readers.trackers import flags, table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

_ZONE = re.compile(r"In zone(?: \d+)? ?\(((?:(?! / ).)+)(?: / cent(?:er|re)[- ]point)?\)", re.IGNORECASE)
# Its clocks, its results' numbers, and what it works out from the positions and the outline.
_HARMLESS = (
    r"(trial|recording)_time|time|sample_no|result(_\d+)?|[xy](_.+)?|area(change)?|elongation|direction|"
    r"distance_moved|velocity|acceleration|heading|turn_angle|angular_velocity|meander"
)


def is_header(row: list[str]) -> bool:
    return sheets.has(row, ["trial_time"], ["x_center"]) or sheets.has(row, ["sample_no"], ["time"], ["x"], ["y"])


def _start(sheet: Sheet, parsing: Parsing, *headings: str) -> int | None:
    text = sheet.stated(*headings) or ""
    if parsing.start or not any(mark in text for mark in "/- "):  # a spreadsheet may have cut it to 20:05.0
        return None
    try:
        return int(clock.to_instants(clock.parse(pl.Series([text]), parsing.date_order), parsing.clock)[0])
    except CellError as error:
        raise error.within(sheet.origin) from None


def _other_day(sheet: Sheet, parsing: Parsing, start: int | None) -> list[str]:
    """A trial that was tracked from a video file may bear the day of its tracking."""
    try:
        filmed = _start(sheet, parsing, "video_start_time")
    except CellError:
        return []
    if start is None or filmed is None or abs(start - filmed) < DAY:
        return []
    return [
        "Some EthoVision trials are dated by their Start time, though their Video start time is over a day away. "
        "If they were tracked later than they were filmed, give their starts in a clips table."
    ]


def read(parsing: Parsing, path: Path) -> list[Clip]:
    mapping = parsing.own_mapping("ethovision")
    clips = []
    for sheet in sheets.require(path, is_header, "EthoVision header (Trial time, X center, Y center)"):
        arena = sheet.stated("arena_name")
        place = " ".join(filter(None, [arena, sheet.stated("subject_name")]))
        animal = sheet.stated("animal_id", "animal", "mouse_id", "rat_id", "id") or place or None
        marks, start = flags.read(sheet, _HARMLESS), _start(sheet, parsing, "start_time", "date")
        notes = _other_day(sheet, parsing, start)
        for clip in (flags.added(clip, marks, _ZONE, "EthoVision") for clip in table.clips(sheet, parsing, mapping)):
            clip.unread = sheet.unread(_HARMLESS)
            unit = "cm" if not sheet.units else clip.unit  # old exports state none
            clips.append(replace(clip, animal=animal, cage=arena, start=start, unit=unit, notes=clip.notes + notes))
    return clips


FORMAT = TrackerFormat(read, is_header=is_header, names_cages=True, takes_mapping=True)
