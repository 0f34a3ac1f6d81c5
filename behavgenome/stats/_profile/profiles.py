"""`profile`: a measure around events, over the day, within bouts, and beside another measure."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.timeline import DAY, HOUR, SECOND
from behavgenome.core.totals import Windows, divide
from behavgenome.sampling.derived import visits
from behavgenome.stats._data.measure import Measure
from behavgenome.stats._data.observations import ALL, Animal, Observations, TooLittle, check_bins
from behavgenome.stats._inference import inference
from behavgenome.stats._inference.control_days import ROLES, Cause, EventCalendar
from behavgenome.stats._inference.matching import AFTER, DURING, Matching

_MOST_COLUMNS = 2000


def _check_count(count: int, within: str, least: int, most: int) -> None:
    if not least <= count <= most:
        problem = f"{within} would hold {counted(count, 'bin')}, and it takes {least} to {most:,}"
        raise InputError(problem, f"Use {'longer' if count > most else 'shorter'} bins")


def usual_measure(observations: Observations) -> str:
    """The measure that best stands for activity: moving, or else the largest of the first kind that there is."""
    kinds = ("moving", "amount:", "proximity", "behaviour:", "scans:")
    names = next((found for kind in kinds if (found := observations.optional(kind))), observations.choose_measures())
    everyone = observations.animals.values()
    return max(names, key=lambda name: sum(m.signal.totals[-1:].sum() for a in everyone for m in a.having([name])))


def _having(animals: Sequence[Animal], *names: str) -> list[Animal]:
    if not (found := [animal for animal in animals if all(name in animal.measures for name in names)]):
        raise TooLittle(f"none of these animals has {' and '.join(names)}", "Choose another measure")
    return found


def _named(table: pl.DataFrame, animal: Animal, measure: Measure) -> pl.DataFrame:
    about = {"animal": animal.name, "measure": measure.name, "unit": measure.unit}
    return inference.finite(table.select(*(pl.lit(value).alias(name) for name, value in about.items()), pl.all()))


def _around(calendar: EventCalendar, cause: Cause, measure: Measure, offsets: np.ndarray, width: int) -> pl.DataFrame:
    """Each event's bins, and the same clock times on the control days that `overlap` gives it."""
    watch, days = measure.basis.watch, calendar.days
    match = Matching(calendar, cause, DURING, watch)
    if not len(match.own.owner):  # the events have no length, or the animal was away
        match = Matching(calendar, cause, AFTER, watch)
    controls = match.controls(np.ones_like(match.comparable))
    check_bins(controls.size * len(offsets))
    start = match.events["start"].to_numpy()
    edges = start[:, None] + offsets
    own = days.split(Windows.of(edges, edges + width))
    setup = match.setup.repeat(len(offsets))
    sums, basis = measure.sums(watch.under(own, setup))
    moved = days.shifted(own, match.shifts)
    moved = moved.take(controls.repeat(len(offsets), axis=0).ravel()[moved.owner])
    usual = measure.values(watch.under(Windows(moved.owner // len(match.shifts), *moved[1:3], own.size), setup))
    event = np.arange(len(start)).repeat(len(offsets))
    table = {
        "id": match.events["id"].gather(event),
        "start": timeline.clock_text(start, days.timezone).gather(event),
        "length_s": (match.events["end"] - match.events["start"]).gather(event) / SECOND,
        "offset_s": np.tile(offsets, len(start)) / SECOND,
        "basis_s": measure.basis.seconds(basis),
        "value": divide(sums, basis),
        "control": usual,
    }
    about = (pl.lit(cause.label).alias("event"), pl.lit(cause.role).alias("role"))
    return _named(pl.DataFrame(table), calendar.animal, measure).select(*about, pl.all())


def aligned(
    calendars: Sequence[EventCalendar], label: str, name: str, before: int, after: int, width: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The mean across events with its band, and each event's bins. Time counts from the events' starts."""
    _check_count(-(-before // width) - (-after // width), "the time around an event", 1, _MOST_COLUMNS)
    offsets = np.arange(before // -width * width, after, width)
    tables = [
        _around(calendar, Cause(label, role), measure, offsets, width)
        for role in ROLES
        for calendar in calendars
        for measure in calendar.animal.having([name])
        if Cause(label, role) in calendar.events
    ]
    if not tables or (cells := pl.concat(tables))["value"].count() == 0:
        raise TooLittle(f"{name} was never observed around {quote(label)}", "Choose another event or measure")
    by = ["event", "role", "animal", "measure", "unit", "offset_s"]
    several = cells.filter(pl.col("animal").n_unique().over("role") > 1).with_columns(animal=pl.lit(ALL))
    # An event is one unit, however many animals it concerned. Control counts only where the event was seen.
    paired = pl.concat([several, cells]).with_columns(control=pl.when(pl.col("value").is_not_null()).then("control"))
    each = paired.group_by(*by, "id", maintain_order=True).agg(pl.col("value", "control").mean())
    means = inference.mean_with_band(each, by, mean="value", control="control")
    return inference.finite(means), cells.drop("id")


def actogram(observations: Observations, animals: Sequence[Animal], name: str, width: int) -> pl.DataFrame:
    """Each day's bins. `hour` is the clock time at which a bin starts."""
    columns = -(-DAY // width)
    _check_count(columns, "a day", 1, _MOST_COLUMNS)
    windows, (day, column) = observations.days.bins(width), np.indices((len(observations.days), columns)).reshape(2, -1)
    grid, tables = pl.DataFrame({"day": observations.days.names.gather(day), "hour": column * width / HOUR}), []
    for animal in _having(animals, name):
        measure = animal.measures[name]
        watch = measure.basis.watch
        sums, basis = measure.sums(watch.under(windows, watch.setup_of(observations.days.whole).repeat(columns)))
        table = grid.with_columns(hours=width / HOUR, basis_s=measure.basis.seconds(basis), value=divide(sums, basis))
        tables.append(_named(table.filter(basis > 0), animal, measure))
    if (found := pl.concat(tables)).is_empty():
        raise TooLittle(f"{name} was never observed on a day with a date", "Choose another measure")
    return found


def mean_day(days: pl.DataFrame) -> pl.DataFrame:
    """The mean of an actogram's days, with the quartiles between which half of the days lie."""
    value = pl.col("value")
    quartiles = {"lower_quartile": value.quantile(0.25, "linear"), "upper_quartile": value.quantile(0.75, "linear")}
    by = days.group_by("animal", "measure", "unit", "hour", "hours")
    return by.agg(days=value.count(), mean=value.mean(), **quartiles).sort("animal", "hour")


def within_bouts(observations: Observations, animals: Sequence[Animal], name: str, by: str) -> tuple[pl.DataFrame, ...]:
    """A measure's distribution over the visits to each location, or the bouts of each behaviour, and each bout."""
    if by not in ("location", "behaviour"):
        raise InputError(f"there are no bouts of {quote(by)}", "Use location or behaviour")
    tables = []
    for animal in _having(animals, name):
        if (bouts := animal.stays if by == "location" else animal.bouts) is not None:
            measure, bouts = (
                animal.measures[name],
                visits(bouts, observations.max_gap_ms) if by == "location" else bouts,
            )
            sums, basis = measure.usual(Windows.of(*intervals.bounds(bouts)))
            table = bouts.select("start", "end", state="label", basis_s=measure.basis.seconds(basis))
            tables.append(_named(table.with_columns(value=divide(sums, basis)), animal, measure))
    if not tables:
        raise TooLittle(f"no animal has both {name} and a {by}", "Choose another measure")
    bouts, value = pl.concat(tables).with_row_index("id"), pl.col("value")
    points = {"lowest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "highest": 1}
    spread = bouts.group_by("animal", "measure", "unit", "state").agg(
        bouts=value.count(), mean=value.mean(), **{n: value.quantile(at, "linear") for n, at in points.items()}
    )
    return spread.sort("animal", "state"), observations.genome.place(bouts)


def correlation(
    observations: Observations, animals: Sequence[Animal], names: Sequence[str], width: int, span: int
) -> pl.DataFrame:
    """Pearson's r of two measures' bins within `span` around each bin, where a quarter of them were observed."""
    _check_count(span // width, "the span", 5, 10**6)
    tables = []
    for animal in _having(animals, *names):
        bins = observations.bins(animal.watched, width)
        x, y = (divide(*measure.usual(bins)) for measure in map(animal.measures.__getitem__, names))
        known = np.isfinite(x + y)
        start, x, y = bins.start[known], x[known], y[known]
        x, y = ((v - v.mean()) / (v.std() or 1) if len(v) else v for v in (x, y))
        first, last = np.searchsorted(start, start - span // 2), np.searchsorted(start, start + span // 2, "right")
        totals = np.pad(np.cumsum([x, y, x * x, y * y, x * y], axis=1), ((0, 0), (1, 0)))
        count = last - first
        mx, my, xx, yy, xy = (totals[:, last] - totals[:, first]) / count
        spread = np.array([xx - mx**2, yy - my**2])
        r = divide(xy - mx * my, np.sqrt(np.where(spread > 1e-8, spread, 0).prod(axis=0)))
        table = intervals.spans(start, bins.end[known]).with_columns(
            animal=pl.lit(animal.name), bins=count, value=r.clip(-1, 1)
        )
        tables.append(table.filter(count >= max(5, span // width / 4)).drop_nans())
    if (found := pl.concat(tables)).is_empty():
        raise TooLittle("the two measures never both vary within one window", "Use a longer window, or other measures")
    return found
