"""What happened to each animal on each day, and so which days are its control days."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals
from behavgenome.core.analysis_settings import Windows as Lengths
from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.tables import Flags
from behavgenome.core.timeline import UNDATED, day_name
from behavgenome.core.totals import Bounds, Signal, Windows
from behavgenome.stats._data.observations import Animal, Names, Observations, TooLittle, as_list, matching

SUBJECT, CAGE_MATE = ROLES = ("subject", "cage_mate")
_DAILY = 0.8  # a label that starts on this share of an animal's days is routine, whether or not the study says so
_FEWEST_DAYS = 5
Value = TypeVar("Value")


class Cause(NamedTuple):
    label: str
    role: str

    def __str__(self) -> str:
        return self.label if self.role == SUBJECT else f"a cage mate's {self.label}"


class Confounders(NamedTuple):
    """The causes that spoil days, rarest first, as arrays: a log in free text has hundreds."""

    causes: list[Cause]
    days: Flags  # a row for each
    reach: Windows  # and a window, from its events with the hours after them


def for_label(settings: Mapping[str, Value], label: str, usual: Value) -> Value:
    return next((value for name, value in settings.items() if key(name) == key(label)), usual)


def _check_spelling(named: Iterable[str], labels: Iterable[str]) -> None:
    """A label that has not happened yet is fine, but one that nearly has is a slip."""
    asked, known = {key(name): name for name in named}, {key(label): label for label in labels}
    for name in sorted(asked.keys() - known.keys()):
        if guess := nearest(name, known.keys() - asked.keys(), 0.8):
            problem = f"[analysis] names {quote(asked[name])}, but the log has {quote(known[guess])}"
            raise InputError(problem, "Spell them alike, and run behavgenome tracks again")


def pooled_events(observations: Observations) -> pl.DataFrame:
    """The dated events under one spelling of each label, or under the name of its pool."""
    settings, labels = observations.settings, observations.events["label"].unique().sort(descending=True)
    dated = observations.events.filter(pl.col("start") < UNDATED)  # the others have no clock time to be matched by
    pools = {key(member): pool for pool, members in settings.pool.items() for member in members}
    washouts = settings.washout if isinstance(settings.washout, dict) else {}
    primary = (label for question in settings.primary for label in question.event)
    _check_spelling([*pools, *settings.routine, *settings.windows, *washouts, *primary], [*labels, *settings.pool])
    spelling = {key(label): label for label in labels} | {key(pool): pool for pool in settings.pool} | pools
    names = {label: spelling[key(label)] for label in labels}
    return dated.with_columns(logged="label", label=pl.col("label").replace(names))


def choose_labels(observations: Observations, patterns: Names) -> list[str]:
    labels = pooled_events(observations)["label"].unique().sort().to_list()
    if not labels and len(observations.events):
        raise TooLittle(
            "the events have no clock time, so they cannot be tested",
            "To see what animals did in them, use behavgenome intersect OUT --event LABEL --track TRACK --table",
        )
    if not labels and observations.sessions.are_all:
        raise TooLittle("the study has no events", "Name each session's file in an events column of the sessions table")
    if not labels:
        raise TooLittle("the study has no events", "Name a husbandry log under [[events]]")
    return matching(as_list(patterns), labels, "event") or labels


class EventCalendar:
    """One animal's events and its cage mates'."""

    def __init__(self, observations: Observations, animal: Animal) -> None:
        self.observations, self.animal, self.days = observations, animal, observations.days
        self._homes = observations.homes.filter(animal=animal.name).select("chrom", "cage")
        events = pooled_events(observations)
        own = events.filter(animal=animal.name)
        near = observations.genome.place(events).join(self._homes, ["chrom", "cage"], "semi")
        mates = events.join(near, "id", "semi").join(own, "id", "anti")
        self.events = {
            Cause(label, role): rows.sort("start", "end", "id")
            for role, table in ((SUBJECT, own), (CAGE_MATE, mates))
            for (label,), rows in sorted(table.unique("id").partition_by("label", as_dict=True).items())
        }
        self.watched = self.days.whole.clip(intervals.bounds(animal.watched)).lengths > 0

    def lengths(self, label: str) -> Lengths:
        return for_label(self.observations.settings.windows, label, Lengths())

    def logged(self, cause: Cause) -> Bounds:
        """The events' times, with the length that the study gives the label, if it does."""
        start, end = intervals.bounds(self.events[cause])
        during = self.lengths(cause.label).during
        return start, (start + clock.duration(during) if during else end)

    @cached_property
    def taken(self) -> dict[Cause, tuple[Signal, ...]]:
        """The time of each cause's events, and the same with the hours after them."""
        found = {}
        for cause in self.events:
            (start, end), after = self.logged(cause), clock.duration(self.lengths(cause.label).after)
            found[cause] = tuple(Signal.time(intervals.spans(start, until)) for until in (end, end + after))
        return found

    def is_named(self, cause: Cause) -> bool:
        """Whether the study calls it routine."""
        named = {key(label) for label in self.observations.settings.routine}
        return key(cause.label) in named or named.issuperset(map(key, self.events[cause]["logged"]))

    def is_daily(self, cause: Cause) -> bool:
        start = self.events[cause]["start"].to_numpy()
        daily = self.days.touched(start, start + 1)[self.watched]
        return len(daily) >= _FEWEST_DAYS and bool(daily.mean() >= _DAILY)

    def _washout(self, *labels: str) -> int:
        washout = self.observations.settings.washout
        return max(for_label(washout, label, 0) for label in labels) if isinstance(washout, dict) else washout

    @cached_property
    def spoilt(self) -> dict[Cause, Flags]:
        """The days of each cause that is not routine, with its washout days."""
        return {
            cause: np.logical_or.reduce(
                [
                    self.days.touched(*intervals.bounds(rows), self._washout(cause.label, rows["logged"][0]))
                    for rows in events.partition_by("logged")
                ]
            )
            for cause, events in self.events.items()
            if not (self.is_named(cause) or self.is_daily(cause))
        }

    @cached_property
    def confounders(self) -> Confounders:
        causes = sorted(self.spoilt, key=lambda cause: (self.spoilt[cause].sum(), cause))
        days = np.array([self.spoilt[cause] for cause in causes], bool).reshape(len(causes), len(self.days))
        knots = [self.taken[cause][1].knots for cause in causes]
        owner = np.repeat(np.arange(len(causes)), [len(edges) // 2 for edges in knots])
        start, end = np.concatenate([[], *knots]).astype(np.int64).reshape(-1, 2).T
        return Confounders(causes, days, Windows(owner, start, end, len(causes)))

    @cached_property
    def named(self) -> Flags | None:
        """The control days that the study names, if it does."""
        periods = [part.period(self.days.timezone) for part in self.observations.settings.control_days]
        within = [(self.days.start < end) & (start < self.days.end) for start, end in periods]
        return np.logical_or.reduce(within) if periods else None

    @cached_property
    def control(self) -> Flags:
        if self.named is not None:
            return self.named & self.watched
        return np.logical_and.reduce([self.watched, *(~days for days in self.spoilt.values())])

    @cached_property
    def changes(self) -> list[tuple[int, str]]:
        """The days on which the animal's cage mates or zone map were not those of the day before."""
        number = {day_name(day): index for index, day in enumerate(self.days.dates)}
        company = self._homes.join(self.observations.homes, ["chrom", "cage"]).filter(pl.col("chrom").is_in(number))
        rows = company.group_by("chrom").agg(pl.col("animal", "cage").unique().sort()).sort("chrom").rows()
        maps, found, before = self.observations.maps.rows(), [], None
        for chrom, mates, cages in rows:
            day = number[chrom]
            last = self.days.end[day] - 1
            entries = {e for e, cage, since, until in maps if cage in (None, *cages) and since <= last < until}
            now = {"cage mates": mates, "zone map": entries}
            changed = [what for what in now if before and now[what] != before[what]]
            found += [(day, f"the {what} changed on {self.days.dates[day]}") for what in changed]
            before = now
        return found

    def changed_within(self, first: Ints, last: Ints) -> list[str]:
        """The changes that fall inside any of these ranges of days."""
        return [text for day, text in self.changes if ((first < day) & (day <= last)).any()]
