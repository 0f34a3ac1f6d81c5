"""Made-up stays in zones, in memory, with all that makes real studies hard to test. Calibration runs on these."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core import intervals, timeline
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Floats
from behavgenome.core.timeline import DAY, HOUR, MINUTE, Genome
from behavgenome.core.totals import Signal
from behavgenome.simulation.animals import rhythm
from behavgenome.stats._data.measure import Denominator, Measure, ObservedTime
from behavgenome.stats._data.observations import EVENTS, HOMES, Animal, Observations

ZONES = ("perch", "balcony", "front", "back", "hose")
LABEL = "event"
_OPENS, _CLOSES, _PEAK = 7 * HOUR, 19 * HOUR, 9 * HOUR
_STAY = MINUTE
_PERCH = 0.2  # its usual share of the visible time


@dataclass(frozen=True)
class Habits:
    """Spreads are on the scale of log odds."""

    days: int = 48
    cages: int = 1
    events: int = 10
    minutes: int = 60
    pattern: Literal["scattered", "alternate", "consecutive", "clusters", "early", "weekdays"] = "scattered"
    at_peak: bool = False
    ratio: float = 1.0  # of the time on the perch, during events
    in_view: float = 1.0  # the same for the time in view
    spread: float = 0.25  # from day to day; half of its variance is common to a cage
    correlation: float = 0.0  # of neighbouring days
    drift: float = 0.0  # from the first day to the last
    weekend: float = 0.0
    missing: float = 0.0  # the share of days that are lost, and again of those that are cut short


def _event_days(habits: Habits, weekend: np.ndarray, rng: Generator) -> Ints:
    days, count = habits.days, habits.events
    if habits.pattern in ("alternate", "consecutive"):
        steps = np.arange(count) * (2 if habits.pattern == "alternate" else 1)
        return steps + rng.integers(0, days - steps[-1])
    if habits.pattern == "clusters":
        starts = rng.choice(days - 5, -(-count // 3), replace=False)
        return np.unique([start + rng.choice(6, 3, replace=False) for start in starts])[:count]
    choices = {"early": np.arange(days // 2), "weekdays": np.flatnonzero(~weekend)}
    return np.sort(rng.choice(choices.get(habits.pattern, np.arange(days)), count, replace=False))


def _wander(habits: Habits, rng: Generator) -> Floats:
    """A column for each zone, and one for being in view."""
    steps = rng.normal(0, habits.spread / np.sqrt(2), (habits.days, len(ZONES) + 1))
    for day in range(1, habits.days):
        steps[day] = habits.correlation * steps[day - 1] + np.sqrt(1 - habits.correlation**2) * steps[day]
    return steps


def _animal(
    name: str, habits: Habits, moods: Floats, recorded: pl.DataFrame, events: pl.DataFrame, rng: Generator
) -> Animal:
    origin = recorded["start"][0] // DAY * DAY - recorded["day"][0] * DAY
    whole = habits.days * DAY
    edges = np.cumsum(rng.exponential(_STAY, whole // _STAY + 2000)).astype(np.int64) + origin
    edges = np.unique(np.concatenate([edges, *intervals.bounds(events)]))
    _, _, start, end = intervals.overlap_pairs((edges[:-1], edges[1:]), intervals.bounds(recorded))
    mood, activity = moods[(start - origin) // DAY], rhythm(start % DAY / HOUR)
    during = intervals.containing(start, intervals.bounds(events)) >= 0
    seen = rng.random(len(start)) < 0.3 * activity * np.exp(mood[:, -1]) * np.where(during, habits.in_view, 1)
    liking = np.exp(mood[seen, :-1])
    liking[:, 0] *= activity[seen] * _PERCH * (len(ZONES) - 1) / (1 - _PERCH)
    perched = rng.random(len(liking)) < liking[:, 0] / liking.sum(axis=1) * np.where(during[seen], habits.ratio, 1)
    others = liking[:, 1:].cumsum(axis=1)
    zone = np.where(perched, 0, 1 + (others < rng.random((len(others), 1)) * others[:, -1:]).sum(axis=1))
    stays = intervals.spans(start[seen], end[seen]).with_columns(label=pl.Series(ZONES).gather(zone))
    watch = ObservedTime({("cage", "camera"): recorded})
    visible = Denominator("visible", Signal.time(stays), watch)
    animal = Animal(name, stays=stays)
    animal.add(Measure("visible", visible.signal, Denominator("recorded", watch.time, watch)))
    animal.add(*(Measure(f"location:{z}", Signal.time(stays.filter(zone == n)), visible) for n, z in enumerate(ZONES)))
    return animal


def study(habits: Habits, seed: int) -> Observations:
    """Cages of two animals, filmed from 07:00 to 19:00. The cages belong in turn to the groups A and B."""
    rng = np.random.default_rng(seed)
    first = timeline.instant_of(date(2022, 5, 2) + timedelta(int(rng.integers(7))), "UTC")
    genome = Genome(timeline.day_sizes(first, first + habits.days * DAY - 1, "UTC"), "UTC")
    weekend = np.array([day.weekday() >= 5 for day in genome.days])
    midnight, fate = first + np.arange(habits.days) * DAY, rng.random(habits.days)
    closes = np.where(fate < 2 * habits.missing, rng.integers(_OPENS + HOUR, _CLOSES, habits.days), _CLOSES)
    recorded = intervals.spans(midnight + _OPENS, midnight + closes).with_columns(day=np.arange(habits.days))
    recorded = recorded.filter(fate >= habits.missing)

    days = _event_days(habits, weekend, rng)
    minute = rng.integers(_OPENS // MINUTE, _CLOSES // MINUTE - habits.minutes + 1, len(days))
    start = midnight[days] + (_PEAK if habits.at_peak else minute * MINUTE)
    events = intervals.spans(start, start + habits.minutes * MINUTE)

    animals, homes, logged = {}, [], []
    for number in range(habits.cages):
        cage = f"cage_{number + 1}"
        signs = rng.choice([-1, 1], len(ZONES) + 1)
        trend = np.outer(habits.drift * np.linspace(-0.5, 0.5, habits.days) + habits.weekend * weekend, signs)
        common = _wander(habits, rng) + trend + rng.normal(0, 0.2, len(signs))
        for name in (f"{cage}_a", f"{cage}_b"):
            moods = common + _wander(habits, rng) + rng.normal(0, 0.1, len(signs))
            animals[name] = _animal(name, habits, moods, recorded, events, rng)
            animals[name].factors = {"cage": cage, "group": "AB"[number % 2]}
            homes += [(chrom, cage, name) for chrom in genome.sizes]
            logged += [(id_, *span, LABEL, name, cage) for id_, span in enumerate(events.rows())]
    tables = (pl.DataFrame(rows, schema, orient="row") for rows, schema in ((logged, EVENTS), (homes, HOMES)))
    return Observations(genome, animals, events=next(tables), homes=next(tables))
