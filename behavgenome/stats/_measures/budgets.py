"""`measures`: the published behaviour measures, time budgets, visits, transitions and association."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import time

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.measures import CHANGES, FAST, kind_of
from behavgenome.core.names import key
from behavgenome.core.tables import Schema, stack
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.core.totals import Windows, divide
from behavgenome.sampling.derived import visits as visiting
from behavgenome.stats._data.from_samples import changes
from behavgenome.stats._data.measure import Measure
from behavgenome.stats._data.observations import Animal, Observations, TooLittle
from behavgenome.stats._inference import anova, inference

FIVE = (FAST, CHANGES, "tag:elevated", "tag:front", "proximity")  # the measures that the thesis published
WHOLE_DAY, DISTANCE = "day", "distance_moved"
_PERIODS = {"midday": (time(12), time(14)), "evening": (time(17), time(19))}
_FULLY = 0.99  # clips lose a moment between them
_NAMED = dict.fromkeys(["animal", "measure", "unit"], pl.String)
MEASURES: Schema = {
    **dict.fromkeys(["animal", "day", "period", "measure", "unit"], pl.String),
    **dict.fromkeys(["recorded_share", "basis_s", "value"], pl.Float64),
}
SESSIONS: Schema = {
    "session": pl.String,
    **_NAMED,
    **dict.fromkeys(["recorded_share", "basis_s", "total", "value"], pl.Float64),
}
BUDGET: Schema = {**_NAMED, **dict.fromkeys(["basis_s", "total", "value"], pl.Float64)}
VISITS: Schema = {
    **dict.fromkeys(["animal", "location"], pl.String),
    "visits": pl.Int64,
    **dict.fromkeys(["per_visible_hour", "mean_s", "median_s", "longest_s"], pl.Float64),
}
TRANSITIONS: Schema = {
    **dict.fromkeys(["animal", "kind", "from", "to"], pl.String),
    "count": pl.Int64,
    "share": pl.Float64,
}
EVER = Windows.of(np.array([-ENDLESS]), np.array([ENDLESS]))


def headline(animal: Animal) -> list[Measure]:
    """Those of the five published measures that the animal has, and those that their kind lists by day."""
    named = {key(name): measure for name, measure in animal.measures.items()}
    five = [named[name] for name in FIVE if name in named]
    return five + [measure for name, measure in animal.measures.items() if kind_of(name).daily]


def _periods(observations: Observations) -> Iterator[tuple[str, pl.Series, Windows]]:
    yield WHOLE_DAY, *observations.chromosomes
    for name, (since, until) in (observations.settings.periods or _PERIODS).items() if observations.genome.days else ():
        yield (
            name,
            observations.days.names,
            Windows.of(observations.days.at(since), observations.days.at(until, later=until <= since)),
        )


def _rows(measure: Measure, days: pl.Series, windows: Windows) -> pl.DataFrame:
    """Each window counts the time of its own main set-up."""
    watch = measure.basis.watch
    own = watch.under(windows, watch.setup_of(windows))
    sums, basis = measure.sums(own)
    table = pl.DataFrame({"day": days, "recorded_share": divide(own.sum(watch.time), windows.lengths)})
    table = table.with_columns(basis_s=measure.basis.seconds(basis), value=divide(sums, basis))
    if measure.name == "speed":
        moved = pl.Series(np.where(basis > 0, sums / SECOND, np.nan))
        return table.with_columns(measure=pl.lit(DISTANCE), unit=pl.lit(measure.unit.removesuffix("/s")), value=moved)
    return table.with_columns(measure=pl.lit(measure.name), unit=pl.lit(measure.unit))


def by_period(observations: Observations, animals: Sequence[Animal]) -> pl.DataFrame:
    tables = [
        _rows(measure, days, windows).with_columns(animal=pl.lit(animal.name), period=pl.lit(period))
        for period, days, windows in _periods(observations)
        for animal in animals
        for measure in [*headline(animal), *animal.having(["speed"])]
    ]
    table = inference.finite(stack(tables, MEASURES)).filter(pl.col("recorded_share") > 0)
    if table.is_empty():
        raise TooLittle("no animal was ever seen", "Check the study's recordings and behaviours")
    return table.sort("animal", "day", maintain_order=True)


def by_session(observations: Observations, animals: Sequence[Animal]) -> pl.DataFrame:
    """Every measure in each of an animal's sessions, beside the session's factors."""
    sessions, tables = observations.sessions, []
    numbered = sessions.rows.select("session", "animal", "start", "end").with_row_index("row")
    for animal in animals:
        own = numbered.filter(animal=animal.name)
        windows = Windows.of(*intervals.bounds(own))
        for measure in animal.measures.values() if len(own) else ():
            sums, basis = measure.sums(windows)
            sums = np.where(basis > 0, sums, np.nan)
            table = own.select("row", "session", "animal", measure=pl.lit(measure.name), unit=pl.lit(measure.unit))
            table = table.with_columns(
                recorded_share=divide(windows.sum(measure.basis.watch.time), windows.lengths),
                basis_s=measure.basis.seconds(basis),
                total=measure.total(sums),
                value=divide(sums, basis),
            )
            tables.append(table)
            if measure.name == "speed":
                unit = pl.lit(measure.unit.removesuffix("/s"))
                tables.append(table.with_columns(measure=pl.lit(DISTANCE), unit=unit, value=sums / SECOND))
    table = inference.finite(stack(tables, {"row": pl.UInt32, **SESSIONS})).filter(pl.col("recorded_share") > 0)
    table = table.sort("row", maintain_order=True)
    named = (
        sessions.rows[f].gather(table["row"]).alias(f"factor_{f}" if f in SESSIONS else f) for f in sessions.factors
    )
    return table.select("session", "animal", *named, *list(SESSIONS)[2:])


def budget(animals: Sequence[Animal]) -> pl.DataFrame:
    """Each measure over the whole study."""
    rows = []
    for animal in animals:
        for measure in animal.measures.values():
            sums, basis = measure.usual(EVER)
            numbers = (measure.basis.seconds(basis), measure.total(sums), divide(sums, basis))
            rows.append((animal.name, measure.name, measure.unit, *(float(number[0]) for number in numbers)))
    return inference.finite(pl.DataFrame(rows, BUDGET, orient="row"))


def visits(animals: Sequence[Animal], max_gap: int) -> pl.DataFrame:
    seconds, tables = (pl.col("end") - pl.col("start")) / SECOND, []
    for animal in animals:
        if animal.stays is None:
            continue
        found = visiting(animal.stays, max_gap).group_by(location="label")
        table = found.agg(visits=pl.len(), mean_s=seconds.mean(), median_s=seconds.median(), longest_s=seconds.max())
        rate = pl.col("visits") / (intervals.length(animal.stays) / HOUR)
        tables.append(table.with_columns(animal=pl.lit(animal.name), per_visible_hour=rate))
    return stack(tables, VISITS).sort("animal", "location")


def transitions(animals: Sequence[Animal], max_gap: int) -> pl.DataFrame:
    """Moves that were seen. What follows a longer gap than `max_gap` has no known origin."""
    tables = [
        changes(table, max_gap)
        .group_by(pl.col("before").alias("from"), to="label")
        .agg(count=pl.len())
        .with_columns(animal=pl.lit(animal.name), kind=pl.lit(kind))
        for animal in animals
        for kind, table in (("location", animal.stays), ("behaviour", animal.bouts))
        if table is not None
    ]
    table = stack(tables, TRANSITIONS).sort("animal", "kind", "from", "to")
    return table.with_columns(share=pl.col("count") / pl.col("count").sum().over("animal", "kind", "from"))


def association(observations: Observations, animals: Sequence[Animal]) -> pl.DataFrame:
    """Each pair's time together, as a share of the time in which that could have been seen."""
    pairs = observations.pairs.filter(
        pl.col("animal").is_in([animal.name for animal in animals]), pl.col("basis_ms") > 0
    )
    share = pl.col("ms") / pl.col("basis_ms")
    return pairs.select(
        "measure", "animal", "partner", seconds=pl.col("ms") / SECOND, basis_s=pl.col("basis_ms") / SECOND, share=share
    )


def published_anova(table: pl.DataFrame) -> pl.DataFrame:
    """Measure x animal x period, over the five measures in fully recorded periods."""
    five = [name for name in table["measure"].unique() if key(name) in FIVE]
    full = table.filter(
        pl.col("period") != WHOLE_DAY, pl.col("recorded_share") >= _FULLY, pl.col("measure").is_in(five)
    )
    if full.is_empty():
        raise TooLittle("no period was fully recorded", "Set periods under [analysis] to hours that were")
    return anova.anova(full.drop_nulls("value"), ["measure", "animal", "period"]).with_columns(
        note=pl.lit(anova.WARNING)
    )


def animal_means(animals: Sequence[Animal], names: Sequence[str] | None) -> Mapping[str, dict[str, float]]:
    """Each measure's value for each animal over the whole study. By default the measures are `headline`'s."""
    found: dict[str, dict[str, float]] = {}
    for animal in animals:
        for measure in animal.having(names) if names else headline(animal):
            found.setdefault(measure.name, {})[animal.name] = float(divide(*measure.usual(EVER))[0])
    return found
