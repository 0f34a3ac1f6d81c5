"""ZooMonitor exports, which have only the columns that a project uses.

An interval channel gives scans, All Occurrence gives point events, and a continuous channel gives bouts. Each has
its own modifiers.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.study import Table
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, stack
from behavgenome.core.timeline import MINUTE, SECOND
from behavgenome.readers.coded import codings, mapped
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import timed
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import Sheet, heading

_CHANNEL = re.compile(r"((interval|continuous)_channel_\d+|all_occurrence)_value")
_KINDS = {"interval": "scan", "continuous": "state", None: "point"}
_HARMLESS = (
    r"configuration_name|device_?id|date|time|year|month|day|hour|project_animals|grid_size|image_size"
    r"|notes|channel_type|\w+_channel_\d+_name"
)
_CODED = {"origin": pl.String, "coding": pl.String}


class _Channel(NamedTuple):
    kind: str
    label: int
    recipient: int | None
    duration: int | None
    modifiers: list[int]


class _Export(NamedTuple):
    rows: pl.DataFrame
    sessions: pl.DataFrame
    blank: int  # rows with no label, such as scans that were missed


def _is_header(row: list[str]) -> bool:
    return any(_CHANNEL.fullmatch(heading(cell)[0]) for cell in row)


def _channels(sheet: Sheet) -> Iterator[_Channel]:
    for at, name in enumerate(sheet.names):
        if not (found := _CHANNEL.fullmatch(name)):
            continue
        own = {n: other for n, other in enumerate(sheet.names) if other.startswith(f"{found[1]}_")}
        social = next((n for n, other in own.items() if other.endswith("social_modifier")), None)
        modifiers = [n for n, other in own.items() if "modifier" in other and n != social]
        duration = sheet.column(f"{found[1]}_duration") if found[2] == "continuous" else None
        if found[2] == "continuous" and duration is None:
            problem = f"{quote(sheet.header[at])} has no column of durations beside it"
            raise InputError(problem, "Export the data again, and keep all columns", sheet.origin, sheet.first_row - 1)
        yield _Channel(_KINDS[found[2]], at, social, duration, modifiers)


def _lengths(
    sheet: Sheet, table: pl.DataFrame, start: str, column: int | None, unit: int, settings: Table, timezone: str
) -> pl.DataFrame:
    """The `start` and `end` of each row, from one column of clock times and one of durations."""
    duration = pl.lit(None, pl.String) if column is None else pl.col(str(column))
    cells = table.select("row", start=start, duration=duration)
    return timed.read(sheet, cells, {"start": None, "duration": column}, settings, timezone, unit)[0].drop("row")


def _from_their_ends(bouts: pl.DataFrame) -> bool:
    """Whether a channel's bouts are stamped with their end. They fit their sessions only if read the right way."""
    length = pl.col("end") - pl.col("start")
    late, early = pl.col("end") - pl.col("closed"), pl.col("opened") - (pl.col("start") - length)
    return bool(bouts.select(late.clip(0).sum() > early.clip(0).sum() + SECOND * pl.len()).item())


def _rows(sheet: Sheet, table: pl.DataFrame, channel: _Channel, settings: Table, timezone: str) -> pl.DataFrame:
    own = table.drop_nulls(str(channel.label))
    if own.is_empty():
        return own
    if channel.duration is not None:
        sheet.refuse(own, own[str(channel.duration)].is_null(), "the bout has no duration", "Fill it in")
    own = own.hstack(_lengths(sheet, own, "stamp", channel.duration, SECOND, settings, timezone))
    if channel.kind == "state" and _from_their_ends(own):
        own = own.with_columns(start=2 * pl.col("start") - pl.col("end"), end="start")
    if channel.kind == "scan":
        own = own.with_columns(pl.col("start") + pl.col("turn"))
    note = pl.concat_str([*map(str, channel.modifiers), pl.lit(None, pl.String)], separator=", ", ignore_nulls=True)
    own = timed.with_kinds(own).with_columns(
        label=str(channel.label),
        recipient=pl.lit(None, pl.String) if channel.recipient is None else pl.col(str(channel.recipient)),
        note=note.replace("", None),
    )
    return own.with_columns(kind=pl.lit("scan")) if channel.kind == "scan" else own


def _with_sessions(sheet: Sheet, table: pl.DataFrame, planned: int | None, settings: Table, zone: str) -> pl.DataFrame:
    """When each row's session `opened` and `closed`.

    One with no end ran for its planned duration, unless it has fewer scans than others of that duration: it was then
    given up, and ends with its last row.
    """
    spans = mapped.session_times(sheet, table, settings, zone)
    due = _lengths(sheet, table, "session_start", planned, MINUTE, settings, zone)["end"]
    table = table.with_columns(opened=spans["start"], closed=spans["end"], planned=due - spans["start"])
    frame = pl.col("frame").cast(pl.Float64, strict=False)
    given_up = (frame.max().over("coding") < frame.max().over("planned")).fill_null(False)
    return table.with_columns(pl.col("closed").fill_null(pl.when(~given_up).then(pl.col("opened") + pl.col("planned"))))


def _sessions(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each focal animal's. The last scan is often entered just after the end, which moves to hold it."""
    spans = table.select("origin", "coding", "animal", start="opened", end="closed").unique(maintain_order=True)
    lasts = rows.join(spans.select("coding", opened="start", closed="end").unique(), "coding")
    lasts = lasts.remove(pl.col("start") > 2 * pl.col("closed") - pl.col("opened"))  # too late to be part of it
    spans = spans.join(lasts.group_by("coding").agg(last=pl.col("end").max()), "coding", "left")
    return spans.with_columns(end=pl.max_horizontal("end", "last")).drop_nulls("end")


def _export(sheet: Sheet, mapping: Mapping, settings: Table, timezone: str) -> _Export:
    if missing := {role: name for role, name in mapping.missing(sheet.header).items() if role != "session_end"}:
        problem = f"there is no column {quote(next(iter(missing.values())))}"
        raise InputError(problem, "Rename it back, or export the data again", sheet.origin, sheet.first_row - 1)
    places = {"stamp" if role == "start" else role: at[0] for role, at in mapping.positions(sheet.header).items()}
    channels, planned = list(_channels(sheet)), sheet.column("duration")
    cells = [planned, *(at for c in channels for at in (c.label, c.recipient, c.duration, *c.modifiers))]
    about = {
        "coding": sheet.column("sessionid", "session_id"),
        "coder": sheet.column("observer"),
        "frame": sheet.column("frame_number"),
    }
    table = sheet.read({**places, **about, **{str(at): at for at in cells}})
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in about if name not in table)
    table = table.with_columns(pl.col("coding").fill_null(pl.col("session_start")), origin=pl.lit(sheet.origin))
    # A spreadsheet drops the seconds, and a millisecond then keeps two scans of one minute apart.
    turn = pl.col("frame").cast(pl.Float64, strict=False).rank("dense").over("coding", "animal", "stamp")
    table = _with_sessions(sheet, table.with_columns(turn=turn.fill_null(1) - 1), planned, settings, timezone)
    rows = stack(
        (_rows(sheet, table, channel, settings, timezone) for channel in channels),
        {**ROWS, **_CODED, "coder": pl.String},
    )
    sessions = conform(_sessions(table, rows), {**SESSIONS, **_CODED})
    return _Export(rows, sessions, len(table) - rows["row"].n_unique())


def _read(files: Sequence[NamedFile], request: Request) -> Coded:
    """A source's files are read together, as two exports may hold the same session."""
    mapping = request.mapping or mappings.read("zoomonitor")
    found = [sheet for file in files for sheet in mapping.sheets(file.path, sheet=request.settings.sheet)]
    settings = request.settings.model_copy(update={"duration": None, "times": "clock"})
    exports = [_export(sheet, mapping, settings, request.timezone) for sheet in found]
    rows, sessions = pl.concat(one.rows for one in exports), pl.concat(one.sessions for one in exports)
    coded = codings.once(rows, sessions, "ZooMonitor session")
    coded.set_aside["no label"] = sum(one.blank for one in exports)
    coded.unread = [column for sheet in found for column in sheet.unread(_HARMLESS)]
    return coded


def _leaves_the_channels(mapping: Mapping) -> bool:
    """A mapping that names no behaviour only renames the columns around an export's channels."""
    return not mapping.columns.keys() & {"label", "value"}


FORMAT = CodedFormat("zoomonitor", _read, is_header=_is_header, takes_mapping=_leaves_the_channels)
