"""EthoVision's track exports, as text or a workbook with a sheet for each arena and subject."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import CellError, listing
from behavgenome.core.tables import SCORE, Clip
from behavgenome.core.timeline import DAY
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet
from behavgenome.readers.trackers import table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

_FLAGS = {"0": False, "1": True, "0.0": False, "1.0": True, "-": None}
_ZONE = re.compile(r"In zone(?: \d+)? ?\(((?:(?! / ).)+)(?: / cent(?:er|re)[- ]point)?\)", re.IGNORECASE)
_KIND = re.compile(r" ?\((mutually exclusive|start-stop|point event)[^)]*\)$", re.IGNORECASE)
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


def _flags(sheet: Sheet) -> pl.DataFrame:
    """`row`, and under its heading each column that holds nothing but 0 and 1, as true and false."""
    likely = {
        title: at
        for at, title in enumerate(sheet.header)
        if title and not re.fullmatch(_HARMLESS, sheet.names[at]) and set(sheet.first_cells(at)) <= _FLAGS.keys()
    }
    cells = sheet.read({"time": sheet.column("trial_time", "time"), **likely}) if likely else pl.DataFrame({"row": []})
    flags = [title for title in likely if cells[title].drop_nulls().is_in(list(_FLAGS)).all()]
    sheet.used -= {at for title, at in likely.items() if title not in flags}
    return cells.select(
        pl.col("row").cast(pl.Int64),
        *(cells[title].replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean) for title in flags),
    )


def _location(zones: dict[str, pl.Series]) -> tuple[pl.Series, list[str]]:
    """Each row's zone, and the zones that lose time to others.

    The file gives no areas, but a zone inside another holds fewer rows, so the rarer wins as the smaller would.
    """
    rarest = sorted(zones, key=lambda zone: (zones[zone].sum(), zone))
    location = pl.select(location=pl.coalesce(pl.when(zones[zone]).then(pl.lit(zone)) for zone in rarest)).to_series()
    return location, [zone for zone in rarest if (location == zone).sum() < zones[zone].sum()]


def _with_flags(clip: Clip, flags: pl.DataFrame) -> Clip:
    """Where the body's centre is becomes its location. All else, such as a nose in a zone, is behaviour."""
    own = clip.rows.select("row").join(flags, "row", "left", maintain_order="left").drop("row")
    zones = {found[1]: column for column in own if (found := _ZONE.fullmatch(column.name))}
    scores = [column.alias(SCORE + _KIND.sub("", column.name)) for column in own if not _ZONE.fullmatch(column.name)]
    rows, notes = clip.rows.with_columns(scores), list(clip.notes)
    if zones and "location" not in rows:
        location, shared = _location(zones)
        rows = rows.with_columns(location)
        if shared:
            notes.append(f"Where EthoVision's zones overlap, the less used one counts, and not {listing(shared)}.")
    return replace(clip, rows=rows, notes=notes)


def read(parsing: Parsing, path: Path) -> list[Clip]:
    mapping = parsing.own_mapping("ethovision")
    clips = []
    for sheet in sheets.require(path, is_header, "EthoVision header (Trial time, X center, Y center)"):
        arena = sheet.stated("arena_name")
        place = " ".join(filter(None, [arena, sheet.stated("subject_name")]))
        animal = sheet.stated("animal_id", "animal", "mouse_id", "rat_id", "id") or place or None
        flags, start = _flags(sheet), _start(sheet, parsing, "start_time", "date")
        notes = _other_day(sheet, parsing, start)
        for clip in (_with_flags(clip, flags) for clip in table.clips(sheet, parsing, mapping)):
            clip.unread = sheet.unread(_HARMLESS)
            unit = "cm" if not sheet.units else clip.unit  # old exports state none
            clips.append(replace(clip, animal=animal, cage=arena, start=start, unit=unit, notes=clip.notes + notes))
    return clips


FORMAT = TrackerFormat(read, is_header=is_header, names_cages=True, takes_mapping=True)
