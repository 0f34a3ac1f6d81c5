"""What a BORIS observation's times count from: a video's start, a stopwatch's, midnight, or 1970.

An observation's date is when it was set up, which for a video is the day of coding. It dates a time of day, and
otherwise counts only on request. A stamp in the observation's id always does.
"""

import polars as pl

from behavgenome.core import clock, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import refuse
from behavgenome.core.timeline import DAY, HOUR, SECOND
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.coded.boris_files import DATE_FROM, LIVE, TIME_OF_DAY

OBSERVATION = "observation"  # the column of its number
_DATES = (3e8, 4e9)  # seconds from 1970 to 1979, and to 2096
_LONGEST_WAIT = 3 * HOUR  # on a stopwatch, for a live observation's first event


def _numbered(events: pl.DataFrame, spans: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both with a number for each observation, by which rows are grouped far more quickly than by its file and id."""
    names = ["origin", "coding"]
    changes = events.select(pl.any_horizontal(pl.col(n).ne_missing(pl.col(n).shift()) for n in names)).to_series()
    runs = events.select(names).filter(changes).with_columns(pl.struct(names).rank("dense").alias(OBSERVATION))
    return events.with_columns(runs[OBSERVATION].gather(changes.cum_sum() - 1)), spans.join(runs.unique(), names)


def _check(events: pl.DataFrame) -> None:
    refuse(
        events.filter(pl.col("start").is_nan()),
        lambda row: f"{quote(row['label'])} in {quote(row['coding'])} has no time",
        "Give its pictures a time lapse or their EXIF dates in BORIS, or choose other observations",
    )
    times = pl.col("start", "end")
    if events.select(pl.max_horizontal(pl.col("start", "end", "offset").abs().max()) <= DATE_FROM).item():
        return
    dated = (pl.col("start").median() > DATE_FROM).over(OBSERVATION)
    wrong = pl.when(dated).then(~times.is_between(*_DATES)).otherwise(times.abs() > DATE_FROM)
    refuse(
        events.filter(pl.any_horizontal(wrong, pl.col("offset").abs() > _DATES[1])),
        lambda row: f"the time {row['start']:g} s is past any observation, or far from the others of its own",
        "Correct it",
    )


def _in_ms(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns((pl.col("^(start|end|offset)$") * SECOND).round().cast(pl.Int64, strict=False))


def _observations(events: pl.DataFrame) -> pl.DataFrame:
    """A row for each, with its `first` and `last` time, and whether they count from 1970."""
    about = pl.col("origin", "coding", "date", "clock", "media", "offset").first()
    last = pl.max_horizontal(pl.col("start").max(), pl.col("end").max())
    found = events.group_by(OBSERVATION, maintain_order=True).agg(about, first=pl.col("start").min(), last=last)
    return found.with_columns(epoch=pl.col("first") > DATE_FROM * SECOND)


def _by_time_of_day(observations: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """The observations that count from midnight, each with the time before which it is the `next` day."""
    found = observations.filter(pl.col("clock").is_in([TIME_OF_DAY, LIVE]), ~pl.col("epoch"))
    # The time alone, or a spreadsheet's number: the order of day and month is asked for only if the day is needed.
    hour = found["date"].str.extract(r"(\d{1,2}:\d.*|^\d{5}[.,]\d+$)")
    found = found.with_columns(opened=clock.parse(hour)["time"].fill_null(0))
    if found.is_empty():
        return found.select(OBSERVATION, "origin", "coding", "date", next="first")
    times = events.join(found.select(OBSERVATION, "opened"), OBSERVATION)
    times = times.unpivot(["start", "end"], index=[OBSERVATION, "opened"]).drop_nulls("value")
    time, opened = pl.col("value"), pl.col("opened")
    near = times.group_by(OBSERVATION).agg(
        before=time.filter(time < opened).max(), after=time.filter(time >= opened).min()
    )
    found = found.join(near, OBSERVATION, maintain_order="left")
    # BORIS sorts events by time of day, so one that ran past midnight has its end first, and then a long silence.
    silence = pl.coalesce("after", "opened") - pl.col("before")
    wraps = (silence > pl.col("first") + DAY - pl.max_horizontal("last", "opened")).fill_null(False)
    # An export is read in the way that makes the observation shorter.
    by_clock = pl.when(pl.col("before").is_null()).then("last").otherwise(pl.col("before") + DAY) - opened
    late = pl.col("first") - pl.col("offset") > _LONGEST_WAIT
    likely = (pl.col("last") <= DAY) & (late | (by_clock < pl.col("last") - pl.col("offset")))
    found = found.filter((pl.col("clock") == TIME_OF_DAY) | likely)
    return found.select(OBSERVATION, "origin", "coding", "date", next=pl.when(wraps).then("opened").otherwise(0))


def _days(found: pl.DataFrame, settings: Behaviours) -> pl.Series:
    dates = found["date"] if not settings.start else pl.Series([settings.start] * len(found), dtype=pl.String)
    days = clock.parse(dates, settings.date_order)["day"]
    if (at := days.is_null().index_of(True)) is not None:
        problem = f"{quote(found['coding'][at])} has times of day, and no date"
        raise InputError(problem, 'Fill in its date, or set start = "2022-05-12"', found["origin"][at])
    return days


def _past_midnight(events: pl.DataFrame) -> pl.DataFrame:
    """BORIS pairs the starts and stops of such an observation wrongly, so each becomes a bare change of state."""
    wraps = (pl.col("next") > 0).fill_null(False)
    whole = wraps & pl.col("status").is_null() & (pl.col("end") > pl.col("start"))
    changes = whole | (wraps & pl.col("status").str.contains("(?i)start|stop"))
    stops = events.filter(whole).with_columns(start="end", status=pl.lit("toggle"), end=pl.lit(None, pl.Int64))
    events = events.with_columns(
        status=pl.when(changes).then(pl.lit("toggle")).otherwise("status"), end=pl.when(~wraps).then("end")
    )
    return pl.concat([events, stops])


def _dated(table: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Times of day as instants."""
    for side in ("start", "end"):
        wall = table.select(pl.col("day") + pl.col(side) + DAY * (pl.col(side) < pl.col("next"))).to_series()
        instants = timeline.instants(wall, wall.clear(len(wall)), timezone)
        table = table.with_columns(instants.fill_null(table[side]).alias(side))
    return table


def _zeros(observations: pl.DataFrame, settings: Behaviours, timezone: str) -> list[int | None]:
    """The instant that each of these observations counts from, if anything says."""
    if settings.start and observations["origin"].is_duplicated().any():
        remedy = 'Choose one: observations = ["NAME"] (--observations)'
        raise InputError("one start cannot serve several observations", remedy, observations["origin"][0])
    if settings.start:
        return [clock.moment(settings.start, timezone)] * len(observations)
    if settings.use_observation_date:
        return clock.to_instants(clock.parse(observations["date"], settings.date_order), timezone).to_list()
    return [name_start(name_facts(name, settings.name_pattern), timezone) for name in observations["coding"]]


def _plausible(spans: pl.DataFrame) -> pl.DataFrame:
    """An edge that is on another clock than the events says nothing, such as a zero beside times of day."""
    midnight = pl.col("next").is_not_null() & (pl.col("start") <= pl.col("offset"))
    near = (pl.col("start", "end") - pl.col("first")).abs() <= DATE_FROM * SECOND
    spans = spans.with_columns(start=pl.when(~midnight).then("start"))
    return spans.with_columns(pl.when(near).then(pl.col("start", "end")))


def place(
    events: pl.DataFrame, spans: pl.DataFrame, settings: Behaviours, timezone: str
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Events and spans in ms, by `OBSERVATION`. Each event has a `zero` to add: 0 for instants, null with no date."""
    events, spans = _numbered(events, spans)
    _check(events)
    events, spans = _in_ms(events), _in_ms(spans)
    observations = _observations(events)
    of_day = _by_time_of_day(observations, events)
    of_day = of_day.select(OBSERVATION, "next", day=_days(of_day, settings))
    observations = observations.join(of_day, OBSERVATION, "left", maintain_order="left")
    own_date = pl.col("epoch") | pl.col("day").is_not_null()
    others = observations.remove(own_date)
    others = others.with_columns(zero=pl.Series(_zeros(others, settings, timezone), dtype=pl.Int64))
    observations = pl.concat([others, observations.filter(own_date).with_columns(zero=pl.lit(0, pl.Int64))])
    spans = _plausible(spans.join(observations, OBSERVATION))
    events = events.join(
        observations.select(OBSERVATION, "zero", "next", "day"), OBSERVATION, "left", maintain_order="left"
    )
    if len(of_day):
        events, spans = _dated(_past_midnight(events), timezone), _dated(spans, timezone)
    return events.drop("next", "day"), spans.select(OBSERVATION, "start", "end")
