"""`space-use`: how far each day's use of the zones is from the usual one."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import counted
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Schema, conform, stack
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.stats import inference
from behavgenome.stats.effects import CONSTANT, Evidence, Pool, gather
from behavgenome.stats.matching import NEAREST, NEXT_DAY, SAME_DAY
from behavgenome.stats.observations import Names, Observations, TooLittle
from behavgenome.stats.schedule import Schedule
from behavgenome.stats.signals import Bools, Floats, divide

PSEUDOCOUNT = 1.0  # seconds in each zone
LEAST_VISIBLE = 60.0  # seconds, for a divergence to mean anything
_FEWEST_DAYS, _FEWEST_SCORES, _SCORES = 3, 5, 40
_RECOVERY = 30  # days that are searched after an event
_WHO = dict.fromkeys(["event", "animal", "role"], pl.String)
DAYS: Schema = {
    **dict.fromkeys(["animal", "day"], pl.String),
    "hour": pl.Int64,
    **dict.fromkeys(["recorded_s", "visible_s", "kl"], pl.Float64),
    "control": pl.Boolean,
    "events": pl.String,
    "alarm_p": pl.Float64,
    "unusual": pl.Boolean,
    **dict.fromkeys(["zones", "note"], pl.String),
}
TESTS: Schema = {
    **_WHO,
    "window": pl.String,
    "n_events": pl.Int64,
    **dict.fromkeys(["kl", "usual_kl", "shifted"], pl.Float64),
    **dict.fromkeys(["zones"], pl.String),
    **dict.fromkeys(["p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "confounds", "note"], pl.String),
}
RECOVERY: Schema = {**_WHO, "start": pl.String, "days_to_baseline": pl.Int64, "note": pl.String}


def shares(seconds: Floats) -> Floats:
    padded = seconds + PSEUDOCOUNT
    return padded / padded.sum(axis=-1, keepdims=True)


def kl(seconds: Floats, usual: Floats) -> Floats:
    """The Kullback-Leibler divergence, in bits, between times in zones on the last axis."""
    p = shares(seconds)
    return np.maximum((p * np.log2(p / shares(usual))).sum(axis=-1), 0)


def _explained(zones: Sequence[str], seconds: Floats, usual: Floats) -> str:
    """The zones that hold most of a difference."""
    p, q = seconds / seconds.sum(), usual / usual.sum()
    parts = (np.sqrt(p) - np.sqrt(q)) ** 2
    largest = [at for at in np.argsort(-parts, kind="stable")[:3] if parts[at] >= 0.15 * parts.max()]
    return "; ".join(f"{zones[at]} {p[at]:.0%} (usually {q[at]:.0%})" for at in largest)


class Usage:
    """One animal's seconds in each zone, by day and clock hour, under each day's main set-up."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.days, measures = schedule, schedule.days, schedule.animal.locations
        self.zones, watch = [m.name.partition(":")[2] for m in measures], measures[0].basis.watch
        self.setup = watch.setup_of(self.days.whole)
        hours = watch.under(self.days.bins(HOUR), self.setup.repeat(24))
        self.recorded = hours.sum(watch.time).reshape(-1, 24) / SECOND
        self.seconds = np.stack([hours.sum(m.signal).reshape(-1, 24) for m in measures], axis=-1) / SECOND
        self.visible = self.seconds.sum(axis=(1, 2))
        self.control = schedule.control & (self.visible >= LEAST_VISIBLE)
        self.every = np.arange(len(self.days))

    def _alike(self, days: Ints) -> Bools:
        """For each of these days, the other control days on which the same cameras ran."""
        return self.control & (self.setup == self.setup[days, None]) & (self.every != days[:, None])

    def against(self, days: Ints, pools: Bools) -> tuple[Floats, Floats]:
        """Seconds by hour and zone on each day, and those that its pool of days had in the same recorded hours."""
        recorded = pools @ self.recorded
        pooled = (pools @ self.seconds.reshape(len(self.days), -1)).reshape(len(days), 24, -1)
        usual = np.nan_to_num(pooled * divide(self.recorded[days], recorded)[..., None])
        return self.seconds[days] * (recorded > 0)[..., None], usual

    def divergence(self, hourly: bool = False) -> Floats:
        seconds, usual = self.against(self.every, self._alike(self.every))
        seconds, usual = (seconds, usual) if hourly else (seconds.sum(axis=1), usual.sum(axis=1))
        enough = (seconds.sum(axis=-1) >= LEAST_VISIBLE) & (usual.sum(axis=-1) > 0)
        return np.where(enough, kl(seconds, usual), np.nan)

    def _before(self, days: Ints, since: Ints) -> tuple[Floats, Floats, Floats]:
        """Each day against the last control days before `since`: a score, its seconds and the usual ones.

        A thin day diverges by chance, so its score is scaled down. The cube root makes scores nearly normal.
        """
        pools = self._alike(days) & (self.every < since[:, None])
        pools &= np.cumsum(pools[:, ::-1], axis=1)[:, ::-1] <= NEAREST
        count = pools.sum(axis=1)
        seconds, usual = (part.sum(axis=1) for part in self.against(days, pools))
        visible = seconds.sum(axis=1)
        fullness = np.minimum(divide(visible * count, pools @ self.visible), 1)
        enough = (count >= _FEWEST_DAYS) & (visible >= LEAST_VISIBLE) & (usual.sum(axis=1) > 0)
        return np.where(enough, np.cbrt(kl(seconds, usual) * fullness * count / (count + 1)), np.nan), seconds, usual

    @cached_property
    def _running(self) -> tuple[Floats, Floats, Floats]:
        return self._before(self.every, self.every)

    def _surprise(self, scores: Floats, since: int, setup: int) -> Floats:
        """The chance of such a score on an ordinary day, going by the scores of the control days before `since`."""
        from scipy.special import stdtr

        past = self._running[0][self.control & (self.every < since) & (self.setup == setup)]
        past = past[np.isfinite(past)][-_SCORES:]
        if len(past) < _FEWEST_SCORES:
            return np.full(len(scores), np.nan)
        spread = max(past.std(ddof=1), 0.01) * np.sqrt(1 + 1 / len(past))
        return np.asarray(stdtr(len(past) - 1, (past.mean() - scores) / spread))

    @cached_property
    def alarms(self) -> Floats:
        """Each day's p against earlier days alone, so that adding days never changes an old alarm."""
        return np.concatenate([self._surprise(self._running[0][[day]], day, self.setup[day]) for day in self.every])

    def _notes(self, divergence: Floats) -> pl.Series:
        reasons = {
            "not recorded": self.recorded.sum(axis=1) == 0,
            "in view for under a minute": self.visible < LEAST_VISIBLE,
            "no other control day with the same cameras and hours": np.isnan(divergence),
            "too few earlier control days for an alarm": np.isnan(self.alarms),
        }
        notes = np.select(list(reasons.values()), list(reasons), "").tolist()
        for day, change in self.schedule.changes:
            notes[day] = "; ".join(filter(None, [notes[day], change]))
        return pl.Series([note or None for note in notes], dtype=pl.String)

    def daily(self, rate: float) -> pl.DataFrame:
        divergence, (_, seconds, usual), spoilt = self.divergence(), self._running, self.schedule.spoilt
        events = ["; ".join(str(cause) for cause in spoilt if spoilt[cause][day]) or None for day in self.every]
        zones = [_explained(self.zones, seconds[d], usual[d]) if self.alarms[d] <= rate else None for d in self.every]
        table = pl.DataFrame({"day": self.days.names, "kl": divergence, "alarm_p": self.alarms})
        return inference.finite(table).with_columns(
            recorded_s=self.recorded.sum(axis=1),
            visible_s=self.visible,
            control=self.control,
            events=pl.Series(events, dtype=pl.String),
            unusual=pl.col("alarm_p") <= rate,
            zones=pl.Series(zones, dtype=pl.String),
            note=self._notes(divergence),
        )

    def hourly(self) -> pl.DataFrame:
        day, hour = np.indices(self.recorded.shape).reshape(2, -1)
        return pl.DataFrame({"day": self.days.names.gather(day), "hour": hour}).with_columns(
            recorded_s=self.recorded.ravel(),
            visible_s=self.seconds.sum(axis=2).ravel(),
            kl=self.divergence(hourly=True).ravel(),
            control=self.control[day],
        )

    def shares(self, hourly: bool) -> pl.DataFrame:
        seconds = self.seconds if hourly else self.seconds.sum(axis=1, keepdims=True)
        day, hour, zone = np.indices(seconds.shape).reshape(3, -1)
        visible = seconds.sum(axis=2)[day, hour]
        table = {"day": self.days.names.gather(day), "hour": hour, "location": pl.Series(self.zones).gather(zone)}
        found = pl.DataFrame(table).with_columns(seconds=seconds.ravel(), visible_s=visible)
        found = found.with_columns(share=divide(seconds.ravel(), visible)).filter(visible > 0)
        return found if hourly else found.drop("hour")

    def _return(self, first: int, last: int, rate: float) -> tuple[int | None, str | None]:
        """Days from an event's end to the first ordinary day after it, judged by the days before the event."""
        days = np.arange(last, min(last + _RECOVERY + 1, len(self.days)))
        scores = self._before(days, np.full(len(days), first))[0]
        p = self._surprise(np.where(self.setup[days] == self.setup[last], scores, np.nan), first, self.setup[last])
        if np.isnan(p).all():
            return None, "too few control days before it, or no time in view after it"
        if not len(ordinary := np.flatnonzero(p[1:] > rate) + 1):
            judged = np.flatnonzero(np.isfinite(p))[-1]
            return (0, None) if p[judged] > rate else (None, f"still unusual after {counted(judged, 'day')}")
        back = int(ordinary[0])
        if p[0] > rate and back == 1:
            return 0, None
        others = [str(cause) for cause, spoilt in self.schedule.spoilt.items() if spoilt[days[1:back]].any()]
        notes = ["at most, since a day could not be judged"] * bool(np.isnan(p[:back]).any())
        return back, "; ".join([*notes, *(f"{cause} came in between" for cause in others)]) or None

    def recovery(self, rate: float) -> pl.DataFrame:
        rows = []
        for cause in self.schedule.spoilt:
            start, end = intervals.bounds(self.schedule.events[cause])
            when = timeline.clock_text(start, self.days.timezone)
            for text, first, last in zip(when, self.days.of(start), self.days.of(end - 1), strict=True):
                rows.append(
                    (cause.label, self.schedule.animal.name, cause.role, text, *self._return(first, last, rate))
                )
        return pl.DataFrame(rows, RECOVERY, orient="row")

    def _test(self, evidence: Evidence, divergence: Floats, draws: int, rng: np.random.Generator) -> dict[str, Any]:
        """Whether the events' days, taken together, lie further from the days around them than moved ones do."""
        if not evidence.used.any():
            return {"n_events": int(evidence.seen.sum()), "note": evidence.why_unused()}
        pool = Pool([evidence], [measure.name for measure in evidence.measures])
        (_, observed, expected), (least, most), own = pool.totals(), pool.extremes(), evidence.match.own
        if (most - least).max() < 1e-9:
            return pool.described() | {"note": CONSTANT}
        placements = pool.placements()
        totals = placements.totals(draws, rng, slice(len(self.zones)))
        overall = evidence.sums[evidence.used].sum(axis=(0, 1))
        distance = totals**2 @ (1 / (overall / overall.sum() + 0.01))
        days = np.unique(self.days.of(own.start[evidence.used[own.owner]]))
        means = (pl.Series(divergence[which]).fill_nan(None).mean() for which in (days, self.control))
        return pool.described() | {
            **dict(zip(("kl", "usual_kl"), means, strict=True)),
            "shifted": np.abs(observed - expected).sum() / 2,
            "zones": _explained(self.zones, observed, expected),
            "p": (distance >= distance[0] * (1 - 1e-9)).mean(),
            "p_min": 1 / len(distance),
        }

    def tests(self, draws: int, seed: int) -> Iterator[dict[str, Any]]:
        animal, divergence = self.schedule.animal, self.divergence()
        for cause in self.schedule.spoilt:
            for window in (SAME_DAY, NEXT_DAY):
                (evidence,) = gather(self.schedule, cause, window, animal.locations)
                question = {"event": cause.label, "animal": animal.name, "role": cause.role, "window": window}
                rng = inference.generator(seed, "space use", *question.values())
                yield question | self._test(evidence, divergence, draws, rng)


def usages(study: Observations, animals: Names = None) -> list[Usage]:
    chosen = study.choose_animals(animals)
    if not (found := [Usage(Schedule(study, animal)) for animal in chosen if animal.locations]):
        raise TooLittle("no animal was seen in a zone", "Give the study a zone map under [[zones]]")
    return found


def _of_each(found: Sequence[Usage], tables: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for usage, table in zip(found, tables, strict=True):
        yield table.select(pl.lit(usage.schedule.animal.name).alias("animal"), pl.all())


def occupancy(study: Observations, usage: Usage) -> pl.DataFrame:
    """The share of time in each cell of the animal's main view, on control days and on the days of each cause."""
    assert study.occupancy is not None
    own = study.occupancy.filter(animal=usage.schedule.animal.name)
    view = pl.struct("cage", "camera", "unit")
    own = own.filter(view.rank("dense") == view.rank("dense").sort_by(pl.col("ms").sum().over(view), view).last())
    kinds = {"control": usage.schedule.control} | {str(cause): days for cause, days in usage.schedule.spoilt.items()}
    maps = []
    for name, days in kinds.items():
        chroms = [timeline.day_name(usage.days.dates[day]) for day in np.flatnonzero(days)]
        cells = own.filter(pl.col("chrom").is_in(chroms)).group_by("camera", "unit", "cell", "x", "y")
        totals = cells.agg(seconds=pl.col("ms").sum() / SECOND).sort("x", "y")
        maps.append(
            totals.select(pl.lit(name).alias("days"), pl.all(), share=pl.col("seconds") / totals["seconds"].sum())
        )
    return pl.concat(maps)


def space_use(
    study: Observations,
    *,
    animals: Names = None,
    hourly: bool = False,
    rate: float | None = None,
    draws: int = inference.DRAWS,
    seed: int = 0,
) -> dict[str, pl.DataFrame]:
    """The tables `days`, `shares`, `tests` and `recovery`, and those of `hours` and `occupancy` if there are any."""
    rate = study.settings.false_alarm_rate if rate is None else rate
    inference.check_draws(draws)
    inference.check_range("the false alarm rate", rate, 1e-6, 0.5)
    found = usages(study, animals)
    unseen = [
        pl.DataFrame({"day": study.days.names, "animal": animal.name, "note": "never seen in a zone"})
        for animal in study.choose_animals(animals)
        if not animal.locations
    ]
    tests = pl.DataFrame([row for usage in found for row in usage.tests(draws, seed)], schema=TESTS)
    tables = {
        "days": stack([*_of_each(found, (u.daily(rate) for u in found)), *unseen], DAYS).drop("hour"),
        "shares": pl.concat(_of_each(found, (usage.shares(hourly) for usage in found))),
        "tests": tests.with_columns(inference.q_values()).with_columns(inference.verdict(None)),
        "recovery": pl.concat(usage.recovery(rate) for usage in found),
    }
    if hourly:
        hours = conform(pl.concat(_of_each(found, (usage.hourly() for usage in found))), DAYS)
        tables["hours"] = hours.select(list(DAYS)[:7])
    if study.occupancy is not None:
        tables["occupancy"] = pl.concat(_of_each(found, (occupancy(study, usage) for usage in found)))
    return {name: inference.finite(table) for name, table in tables.items()}
