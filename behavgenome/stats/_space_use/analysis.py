"""The tables of `space-use`: each day's divergence and alarm, the tests of event days, and recovery."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.limits import check_range
from behavgenome.core.tables import Floats, Schema, conform, stack
from behavgenome.core.timeline import SECOND
from behavgenome.stats._data.observations import Names, Observations
from behavgenome.stats._inference import inference
from behavgenome.stats._inference.evidence import CONSTANT, Evidence, Pool, gather
from behavgenome.stats._inference.matching import NEXT_DAY, SAME_DAY
from behavgenome.stats._space_use.divergence import LEAST_VISIBLE, Alarms, Usage, explained, usages

_WHO = dict.fromkeys(["event", "animal", "role"], pl.String)
DAYS: Schema = {
    **dict.fromkeys(["animal", "day"], pl.String),
    "hour": pl.Int64,
    **dict.fromkeys(["recorded_s", "visible_s", "kl"], pl.Float64),
    "control": pl.Boolean,
    "events": pl.String,
    **dict.fromkeys(["alarm_p", "alarm_rate"], pl.Float64),
    "unusual": pl.Boolean,
    **dict.fromkeys(["zones", "note"], pl.String),
}
TESTS: Schema = {
    **_WHO,
    "window": pl.String,
    "n_events": pl.Int64,
    **dict.fromkeys(["kl", "usual_kl", "shifted"], pl.Float64),
    "zones": pl.String,
    **dict.fromkeys(["p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "confounds", "note"], pl.String),
}
RECOVERY: Schema = {**_WHO, "start": pl.String, "days_to_baseline": pl.Int64, "note": pl.String}


def _notes(usage: Usage, divergence: Floats, alarms: Floats) -> pl.Series:
    reasons = {
        "not recorded": usage.recorded.sum(axis=1) == 0,
        "in view for under a minute": usage.visible < LEAST_VISIBLE,
        "no other control day with the same cameras and hours": np.isnan(divergence),
        "too few earlier days for an alarm": np.isnan(alarms),
    }
    notes = np.select(list(reasons.values()), list(reasons), "").tolist()
    for day, change in usage.calendar.changes:
        notes[day] = "; ".join(filter(None, [notes[day], change]))
    return pl.Series([note or None for note in notes], dtype=pl.String)


def _daily(alarms: Alarms) -> pl.DataFrame:
    usage = alarms.usage
    divergence, spoilt = usage.divergence(), usage.calendar.spoilt
    events = ["; ".join(str(cause) for cause in spoilt if spoilt[cause][day]) or None for day in usage.every]
    zones = [alarms.zones(day) for day in range(len(usage.days))]
    table = pl.DataFrame({"day": usage.days.names, "kl": divergence, "alarm_p": alarms.p})
    return inference.finite(table).with_columns(
        recorded_s=usage.recorded.sum(axis=1),
        visible_s=usage.visible,
        control=usage.control,
        events=pl.Series(events, dtype=pl.String),
        alarm_rate=pl.lit(alarms.rate),
        unusual=pl.col("alarm_p") <= alarms.rate,
        zones=pl.Series(zones, dtype=pl.String),
        note=_notes(usage, divergence, alarms.p),
    )


def _recovery(alarms: Alarms) -> pl.DataFrame:
    calendar, days, rows = alarms.usage.calendar, alarms.usage.days, []
    for cause in calendar.spoilt:
        start, end = intervals.bounds(calendar.events[cause])
        when = timeline.clock_text(start, days.timezone)
        for text, first, last in zip(when, days.of(start), days.of(end - 1), strict=True):
            rows.append((cause.label, calendar.animal.name, cause.role, text, *alarms.recovery(first, last)))
    return pl.DataFrame(rows, RECOVERY, orient="row")


def _test(usage: Usage, evidence: Evidence, divergence: Floats, draws: int, rng: np.random.Generator) -> dict[str, Any]:
    """Whether the events' days, taken together, lie further from the days around them than moved ones do."""
    if not evidence.used.any():
        return {"n_events": int(evidence.seen.sum()), "note": evidence.why_unused()}
    pool = Pool([evidence], [measure.name for measure in evidence.measures])
    (_, observed, expected), (least, most), own = pool.totals(), pool.extremes(), evidence.match.own
    if (most - least).max() < 1e-9:
        return pool.described() | {"note": CONSTANT}
    placements = pool.placements()
    totals = placements.totals(draws, rng, slice(len(usage.zones)))
    overall = evidence.sums[evidence.used].sum(axis=(0, 1))
    distance = totals**2 @ (1 / (overall / overall.sum() + 0.01))
    days = np.unique(usage.days.of(own.start[evidence.used[own.owner]]))
    means = (pl.Series(divergence[which]).fill_nan(None).mean() for which in (days, usage.control))
    return pool.described() | {
        **dict(zip(("kl", "usual_kl"), means, strict=True)),
        "shifted": np.abs(observed - expected).sum() / 2,
        "zones": explained(usage.zones, observed, expected),
        "p": (distance >= distance[0] * (1 - 1e-9)).mean(),
        "p_min": 1 / len(distance),
    }


def _tests(usage: Usage, draws: int, seed: int) -> Iterator[dict[str, Any]]:
    animal, divergence = usage.calendar.animal, usage.divergence()
    for cause in usage.calendar.spoilt:
        for window in (SAME_DAY, NEXT_DAY):
            (evidence,) = gather(usage.calendar, cause, window, animal.locations)
            question = {"event": cause.label, "animal": animal.name, "role": cause.role, "window": window}
            rng = inference.generator(seed, "space use", *question.values())
            yield question | _test(usage, evidence, divergence, draws, rng)


def _of_each(found: Sequence[Usage], tables: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for usage, table in zip(found, tables, strict=True):
        yield table.select(pl.lit(usage.calendar.animal.name).alias("animal"), pl.all())


def occupancy(observations: Observations, usage: Usage) -> pl.DataFrame:
    """The share of time in each cell of the animal's main view, on control days and on the days of each cause."""
    assert observations.occupancy is not None
    own = observations.occupancy.filter(animal=usage.calendar.animal.name)
    view = pl.struct("cage", "camera", "unit")
    own = own.filter(view.rank("dense") == view.rank("dense").sort_by(pl.col("ms").sum().over(view), view).last())
    kinds = {"control": usage.calendar.control} | {str(cause): days for cause, days in usage.calendar.spoilt.items()}
    maps = []
    for name, days in kinds.items():
        chroms = [timeline.day_name(usage.days.dates[day]) for day in np.flatnonzero(days)]
        cells = own.filter(pl.col("chrom").is_in(chroms)).group_by("camera", "unit", "cell", "x", "y")
        totals = cells.agg(seconds=pl.col("ms").sum() / SECOND).sort("x", "y")
        maps.append(
            totals.select(pl.lit(name).alias("days"), pl.all(), share=pl.col("seconds") / totals["seconds"].sum())
        )
    return pl.concat(maps)


def analyse(
    observations: Observations,
    *,
    animals: Names = None,
    hourly: bool = False,
    rate: float | None = None,
    draws: int = inference.DRAWS,
    seed: int = 0,
) -> dict[str, pl.DataFrame]:
    """The tables `days`, `shares`, `tests` and `recovery`, and those of `hours` and `occupancy` if there are any."""
    rate = observations.settings.false_alarm_rate if rate is None else rate
    inference.check_draws(draws)
    check_range(1e-6, 0.5, false_alarm_rate=rate)
    found = usages(observations, animals)
    alarms = [Alarms(usage, rate) for usage in found]
    unseen = [
        pl.DataFrame({"day": observations.days.names, "animal": animal.name, "note": "never seen in a zone"})
        for animal in observations.choose_animals(animals)
        if not animal.locations
    ]
    tests = pl.DataFrame([row for usage in found for row in _tests(usage, draws, seed)], schema=TESTS)
    tables = {
        "days": stack([*_of_each(found, map(_daily, alarms)), *unseen], DAYS).drop("hour"),
        "shares": pl.concat(_of_each(found, (usage.shares(hourly) for usage in found))),
        "tests": tests.with_columns(inference.q_by_event()).with_columns(inference.verdict(None)),
        "recovery": pl.concat(map(_recovery, alarms)),
    }
    if hourly:
        hours = conform(pl.concat(_of_each(found, (usage.hourly() for usage in found))), DAYS)
        tables["hours"] = hours.select(list(DAYS)[:7])
    if observations.occupancy is not None:
        tables["occupancy"] = pl.concat(_of_each(found, (occupancy(observations, usage) for usage in found)))
    return {name: inference.finite(table) for name, table in tables.items()}
