"""The intervals, events and time series in an NWB file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.study import Phase, Table
from behavgenome.core.tables import ROWS, SESSIONS, Coded, Unread, conform, stack
from behavgenome.readers import nwb_file
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, file_by_file, placed
from behavgenome.readers.files import decoded
from behavgenome.readers.nwb_file import NwbFile, Part, milliseconds, usual_step
from behavgenome.readers.tabular import timed

_HEADINGS = {
    "label": ("label", "behavior", "behaviour", "event_type", "event", "state", "annotation", "tags"),
    "animal": ("animal", "subject", "subject_id", "individual"),
    "recipient": ("recipient",),
}
_TIMES = ("start_time", "stop_time", "timestamp", "duration", "timeseries")
_SERIES = ("TimeSeries", "SpatialSeries", "IntervalSeries")
_NEURAL = ("ecephys", "icephys", "ophys", "ogen")  # NWB's names for modules that hold no behaviour
_FASTEST = 1000  # rows a second that a millisecond can keep apart


def _cells(table: Part, column: str) -> pl.Series:
    """A column's texts. A ragged one, such as tags, has its row's texts joined."""
    texts = table.texts(column)
    if (ends := table.array(f"{column}_index")) is not None:
        texts = [" ".join(texts[first:last]) for first, last in zip([0, *ends[:-1]], ends, strict=True)]
    return pl.Series(texts, dtype=pl.String).str.strip_chars().replace("", None)


def _from_table(table: Part, origin: str) -> tuple[pl.DataFrame, list[Unread]]:
    """A row is labelled by its table's name, unless a column does that."""
    columns = {key(name): name for name in map(decoded, table.attribute("colnames"))}
    found = {role: next((columns[n] for n in names if n in columns), None) for role, names in _HEADINGS.items()}
    rows = conform(
        table.spans().with_columns(**{role: _cells(table, name) for role, name in found.items() if name}), ROWS
    )
    others = [name for name in columns.values() if name not in (*found.values(), *_TIMES)]
    rows = rows.with_columns(pl.col("label").fill_null(table.path.name), row=pl.int_range(1, pl.len() + 1))
    return timed.with_kinds(rows), [Unread(origin, 0, f"{table.path.name}/{name}") for name in others]


def _from_marks(series: Part) -> pl.DataFrame:
    """In an IntervalSeries, a positive number starts an interval and its negative ends it."""
    times, marks, name = milliseconds(series.seconds(), series.path.name), series.values(), series.path.name
    numbers, parts = np.unique(np.abs(marks[marks != 0])), []
    for number in numbers:
        start, end = times[marks == number], times[marks == -number]
        if len(start) != len(end) or (end < start).any():
            raise InputError(f"the starts and stops of {quote(name)} do not pair up", "Give each interval both")
        parts.append(
            intervals.spans(start, end).with_columns(label=pl.lit(f"{name} {number:g}" if len(numbers) > 1 else name))
        )
    return timed.with_kinds(stack(parts, ROWS))


def _from_series(file: NwbFile, series: Part) -> pl.DataFrame:
    """Events are points. Any other series is a level, which holds until the next row or for the usual step."""
    if series.kind == "IntervalSeries":
        return _from_marks(series)
    start = milliseconds(series.seconds(), series.path.name)
    rows = pl.DataFrame({"start": start, "value": series.values().ravel()}).sort("start")
    rows = rows.with_columns(label=pl.lit(series.path.name))
    if file.holder(series).kind == "BehavioralEvents":
        return rows.with_columns(end=pl.col("start") + 1, kind=pl.lit("point"), value=pl.col("value").fill_nan(None))
    step = pl.col("start").shift(-1) - pl.col("start")
    usual = step.median().fill_null(1).clip(1)
    held = pl.when(step <= 1.5 * usual + 1).then(step).otherwise(usual).cast(pl.Int64).clip(1)
    return rows.with_columns(end=pl.col("start") + held, kind=pl.lit("level")).filter(pl.col("value").is_finite())


def _series(file: NwbFile) -> Iterator[tuple[Part, bool]]:
    """The series that may be of behaviour and are not positions, each with whether it can be read."""
    positions = {part.path for part in file.positions}
    for part in file.parts:
        if (
            part.kind in _SERIES
            and part.path not in positions
            and part.path.parts[1] not in _NEURAL
            and any(part.shape)
        ):
            is_numbers = part.shape[1:] in ((), (1,)) and part.member("data").dtype.kind in "biuf"
            yield part, is_numbers and (part.rate or 0) <= _FASTEST


def _listed(file: NwbFile) -> list[Part]:
    return [table for table in file.tables if table.path.name != "invalid_times" and len(table.spans())]


def _extent(series: Part) -> Ints:
    """The start of a series' first row, and the end of its last."""
    seconds = series.seconds()
    return milliseconds(np.array([seconds.min(), seconds.max() + (usual_step(seconds) or 0)]), series.path.name).clip(0)


def _foreign(file: NwbFile) -> Coded:
    coded, parts, series = Coded(pl.DataFrame()), [], list(_series(file))
    for table in _listed(file):
        rows, unread = _from_table(table, file.name)
        parts.append(rows)
        coded.unread += unread
    rows = stack([*parts, *(_from_series(file, one) for one, readable in series if readable)], ROWS)
    if passed := [one.path.name for one, readable in series if not readable]:
        why = f"have several columns, hold text or have over {_FASTEST:,} rows a second"
        coded.notes.append(f"These series of an NWB file are not read, as they {why}: {listing(passed)}.")
    coded.rows = rows.filter(pl.col("end") > 0).with_columns(
        pl.col("start").clip(0), pl.col("animal").fill_null(pl.lit(file.subject, pl.String))
    )
    coded.set_aside["before the session's start"] = len(rows) - len(coded.rows)
    # An NWB file is one session, and its continuous series show how long that lasted.
    filmed = list(map(_extent, file.positions))
    edges = np.concatenate([*intervals.bounds(coded.rows), *filmed])
    if len(coded.rows) and (filmed or (coded.rows["kind"] == "level").any()):
        spans = intervals.subtract(intervals.spans([edges.min()], [edges.max()]), file.invalid)
        coded.sessions = coded.rows.select("animal").unique().join(spans, how="cross")
        coded.notes.append("An NWB file counts as observed from its first row to its last, unless observed is set.")
    return coded


def _own(file: NwbFile, wanted: list[str]) -> Coded:
    """The behaviour in a file that `export` wrote, from the sources that are `wanted`."""
    rows = file.own_rows.filter(pl.col("category").is_in(["observed", "behaviour", "contact"]))
    if wanted:
        rows = rows.filter(pl.col("source").map_elements(key, pl.String).is_in(list(map(key, wanted))))
    elif len(names := rows["source"].unique().sort()) > 1:
        raise InputError(
            f"it holds several sources, each with an observed time of its own: {listing(names)}",
            f'Give each a [[behaviours]] with a line such as observations = "{names[0]}"',
        )
    return Coded(rows.remove(category="observed"), rows.filter(category="observed"))


def _for_whom(rows: pl.DataFrame, everyone: int) -> pl.DataFrame:
    """One row for each event, as a log has it, from a row for each of its animals."""
    animals = pl.col("animal").unique(maintain_order=True)
    named = pl.when(animals.len() < everyone).then(animals.str.join("\n"))
    return rows.group_by("start", "end", "kind", "label", "value", maintain_order=True).agg(named)


def _on_axis(table: pl.DataFrame, zero: int | None, named: NamedFile) -> pl.DataFrame:
    axis = pl.lit(None if zero else named.name, pl.String)
    return table.with_columns(pl.col("start", "end") + (zero or 0), axis=axis, origin=pl.lit(str(named.path)))


def logged(path: Path, settings: Table, timezone: str) -> pl.DataFrame:
    """The `ROWS` of a file as a log: the events or the phases in our own, and all the tables of any other."""
    with nwb_file.opened(path) as file:
        if file.is_ours:
            category = "phase" if isinstance(settings, Phase) else "event"
            rows = _for_whom(file.own_rows.filter(category=category), file.own_rows["animal"].n_unique())
        else:
            rows = stack((_from_table(table, file.name)[0] for table in _listed(file)), ROWS)
            rows = rows.with_columns(pl.col("animal").fill_null(pl.lit(file.subject, pl.String)))
        zero = clock.moment(settings.start, timezone) if settings.start else file.start(timezone)[0]
    return conform(_on_axis(rows, zero, NamedFile(path, clip_name(path))), ROWS)


def has_behaviour(path: Path) -> bool:
    with nwb_file.opened(path) as file:
        if file.is_ours:
            return "observed" in file.own_rows["category"]
        return bool(_listed(file)) or any(readable for _, readable in _series(file))


def _read(named: NamedFile, request: Request) -> Coded:
    settings = request.settings
    with nwb_file.opened(named.path) as file:
        coded = _own(file, settings.observations) if file.is_ours else _foreign(file)
        start, notes = file.start(request.timezone)
    zero = None if settings.start else start
    coded.rows, coded.notes = conform(_on_axis(coded.rows, zero, named), ROWS), [*coded.notes, *notes]
    coded.sessions = None if coded.sessions is None else conform(_on_axis(coded.sessions, zero, named), SESSIONS)
    return placed(coded, named.name, request)


FORMAT = CodedFormat("nwb", file_by_file(_read), is_file=nwb_file.is_nwb)
