"""Which rows of the logs, and which of the study's periods, bear on the time that was watched."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import PurePath

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals, timeline
from behavgenome.core.analysis_settings import Analysis
from behavgenome.core.errors import counted, listing, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.settings import Period
from behavgenome.core.timeline import DAY, UNDATED
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.readers import husbandry

NEAR = 20 * DAY  # less than a slip of one month
NOT_DONE = "cancelled or not done"
_FAR = f"over {NEAR // DAY} days from any recorded or observed time"


def watched_time(coverage: pl.DataFrame, sources: Sequence[Source], timezone: str) -> pl.DataFrame:
    """All recorded or observed time on the line, sorted and disjoint. One base stands for sessions with no date."""
    parts = [coverage["start", "end"]]
    for source in sources:
        since, until = source.settings.period(timezone)
        dated = intervals.union(source.sessions.filter(pl.col("axis").is_null()))
        parts.append(intervals.clip(dated, intervals.spans([since], [until])))
        if source.sessions["axis"].count():
            parts.append(intervals.spans([UNDATED], [UNDATED + 1]))
    return intervals.union(pl.concat(parts))


def _touching(start: Ints, end: Ints, watched: pl.DataFrame) -> np.ndarray:
    """Which intervals overlap the sorted, disjoint `watched`."""
    first, last = intervals.bounds(watched)
    return np.searchsorted(last, start, side="right") < np.searchsorted(first, end, side="left")


def _reach(label: str, analysis: Analysis) -> int:
    """How long after its end an event still matters: for its washout days, or for its windows."""
    names = {key(label), *(key(pool) for pool, members in analysis.pool.items() if key(label) in map(key, members))}
    washouts = analysis.washout if isinstance(analysis.washout, dict) else {label: analysis.washout}
    lengths = [days * DAY for name, days in washouts.items() if key(name) in names]
    windows = [window for name, window in analysis.windows.items() if key(name) in names]
    lengths += [clock.duration(window.during or 0) + clock.duration(window.after) for window in windows]
    return max([NEAR, *(length + 2 * DAY for length in lengths)])  # both count in whole days


def _which(rows: pl.DataFrame) -> str:
    """'log.csv, rows 2, 5', with no folder, as notes go into the report."""
    parts = []
    for (origin,), own in rows.sort("origin", "row").group_by("origin", maintain_order=True):
        numbers = own["row"].unique(maintain_order=True)
        parts.append(f"{PurePath(origin).name}, {'row' if len(numbers) == 1 else 'rows'} {listing(numbers, 5)}")
    return "; ".join(parts[:3]) + (f"; and {counted(len(parts) - 3, 'more table')}" if len(parts) > 3 else "")


def set_aside(rows: pl.DataFrame, what: str, why: str) -> Iterator[str]:
    if len(rows):
        yield f"Set aside {counted(len(rows), 'row')} of {what} ({_which(rows)}): {why}."


def _midnight(instant: int, timezone: str, later: int = 0) -> int:
    return timeline.instant_of(timeline.local(instant, timezone).date() + timedelta(later), timezone)


def _overlong(log: pl.DataFrame) -> Iterator[str]:
    length = pl.col("end") - pl.col("start")
    usual = length.quantile(0.5, "lower").over("label")
    if len(long := log.filter(kind="state").filter(length > pl.max_horizontal(NEAR, 100 * usual))):
        yield (
            f"{listing(map(quote, long['label'].unique().sort()), 3)} lasts over {NEAR // DAY} days, and far longer "
            f"than usual ({_which(long)}). Check the dates."
        )


def events(log: pl.DataFrame, watched: pl.DataFrame, analysis: Analysis) -> tuple[pl.DataFrame, list[str]]:
    """The events that happened near the `watched` time, and notes on the others.

    A facility's log spans years, so nothing that is wrong with a row far from that time stops the run.
    """
    notes = list(set_aside(log.filter("cancelled"), "the log", NOT_DONE))
    log, dated = log.remove("cancelled"), watched.filter(pl.col("start") < UNDATED)
    if dated.is_empty():
        return log.clear(), [*notes, *set_aside(log, "the log", "no recording has a date to line it up with")]
    reaches = {label: _reach(label or "", analysis) for label in log["label"].unique()}
    reach = np.array([reaches[label] for label in log["label"]], np.int64)
    start, end = intervals.bounds(log)
    near = _touching(start - NEAR, end + reach, dated)
    notes += set_aside(log.filter(~near), "the log", _FAR)
    log = log.filter(near)
    husbandry.refuse_faults(log)
    notes += _overlong(log)
    return log, notes


def refuse_early(log: pl.DataFrame, starts: Sequence[int]) -> None:
    """Stop before any clip is read, on a faulty row near one of the `starts` that the clips' names give."""
    faulty, known = log.drop_nulls("problem"), intervals.spans(starts, [start + 1 for start in starts])
    start, end = intervals.bounds(faulty)
    husbandry.refuse_faults(faulty.filter(_touching(start - NEAR, end + NEAR, intervals.union(known))))


def cut(events: pl.DataFrame, watched: pl.DataFrame, analysis: Analysis, zone: str) -> tuple[pl.DataFrame, list[str]]:
    """The events without their parts far outside the `watched` time, so that a diet of years adds no years."""
    if events.is_empty():
        return events, []
    dated = watched.filter(pl.col("start") < UNDATED)
    reach = max(_reach(label, analysis) for label in events["label"].unique())
    # A day is to spare, so that what is kept for being just near enough is not cut for that.
    first, last = _midnight(dated["start"][0] - reach, zone, -1), _midnight(dated["end"][-1] + NEAR, zone, 2)
    longer = events.filter((pl.col("start") < first) | (pl.col("end") > last)).unique("id")
    if longer.is_empty():
        return events, []
    days = " to ".join(f"{timeline.local(at, zone):%Y-%m-%d}" for at in (first, last - 1))
    note = f"Cut {counted(len(longer), 'long event')} to the days around the recordings, {days} ({_which(longer)})."
    return events.with_columns(pl.col("start", "end").clip(first, last)), [note]


def phases(table: pl.DataFrame, watched: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Like `events`. The note names a phase that holds none of the `watched` time."""
    notes = list(set_aside(table.filter("cancelled"), "the phases", NOT_DONE))
    table = table.remove("cancelled")
    start, end = intervals.bounds(table)
    near, within = _touching(start - NEAR, end + NEAR, watched), _touching(start, end, watched)
    far = table.filter(~near).drop_nulls("origin")
    notes += set_aside(far, "the phases", _FAR)
    husbandry.refuse_faults(table.filter(near))
    named = table.filter(near | table["origin"].is_null().to_numpy())["label"]
    if empty := sorted(set(named) - set(table["label"].filter(within))):
        notes.append(
            f"These phases hold no recorded or observed time: {listing(map(quote, empty))}. Check their dates."
        )
    return table.filter(near), notes


def _dates(part: Period) -> str:
    return f"from {part.since} until {part.until}"


def idle_exclusion(number: int, part: Period, rows: pl.DataFrame, timezone: str) -> Iterator[str]:
    """A note if an [[exclude]] touches none of the `rows` of coverage that it is for."""
    start, end = part.period(timezone)
    if rows.filter(pl.col("start") < end, pl.col("end") > start).is_empty():
        yield f"[[exclude]] number {number}, {_dates(part)}, excludes nothing. Check its dates."


def idle_gaps(source: Source, timezone: str) -> Iterator[str]:
    sessions, idle = source.sessions.filter(pl.col("axis").is_null()), []
    for gap in source.settings.gaps:
        start, end = gap.period(timezone)
        own = sessions.filter(pl.col("start") < end, pl.col("end") > start)
        if (own.filter(animal=gap.animal) if gap.animal else own).is_empty():
            idle.append(_dates(gap))
    if idle:
        yield f"These gaps of {source.name} take away no observed time: {listing(idle, 3)}. Check their dates."
