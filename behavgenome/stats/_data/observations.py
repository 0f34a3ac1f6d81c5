"""What the analyses know of a study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import time, timedelta
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.analysis_settings import Analysis
from behavgenome.core.errors import InputError, listing, nearest, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.measures import kind_of
from behavgenome.core.names import key, pick
from behavgenome.core.timeline import DAY, HOUR, UNDATED, Genome, day_of, instant_of
from behavgenome.core.totals import Windows
from behavgenome.stats._data.measure import Measure
from behavgenome.store.session_list import SessionList


def day_texts(chroms: pl.Series) -> pl.Series:
    """Chromosomes as the tables of results spell them: a day as its date, and a recording with none as it is."""
    return chroms.replace({chrom: str(day) for chrom in chroms.unique() if (day := day_of(chrom))}).alias("day")


class Days:
    """The study's dated days, by number, with their edges on the timeline."""

    def __init__(self, genome: Genome) -> None:
        self.dates, self.timezone = genome.days, genome.timezone
        self.names = pl.Series([day.isoformat() for day in self.dates], dtype=pl.String)
        self.start = self.at(time())
        self.end = self.at(time(), later=1)
        self.weekend = np.array([day.weekday() >= 5 for day in self.dates], bool)
        # Clocks change at night, so counting from noon keeps the clock time of all but those small hours.
        self._origin = self.at(time(12)) - 12 * HOUR

    def __len__(self) -> int:
        return len(self.dates)

    def at(self, clock: time, later: int = 0) -> Ints:
        return np.array([instant_of(day + timedelta(later), self.timezone, clock) for day in self.dates], np.int64)

    def of(self, instants: Ints) -> Ints:
        """The day of each instant."""
        return np.searchsorted(self.start, instants, side="right") - 1

    @property
    def whole(self) -> Windows:
        return Windows.of(self.start, self.end)

    def bins(self, width: int) -> Windows:
        """A window for each day and each `width` of its clock."""
        edges = np.append(np.arange(0, DAY, width), DAY) + self._origin[:, None]
        edges = np.clip(edges, self.start[:, None], self.end[:, None])
        edges[:, 0], edges[:, -1] = self.start, self.end
        return Windows.of(edges[:, :-1], edges[:, 1:])

    def split(self, windows: Windows) -> Windows:
        return windows.clip((self.start, self.end))

    def touched(self, start: Ints, end: Ints, later: int = 0) -> np.ndarray:
        """Which days the intervals touch, with `later` more days after each."""
        first, last = self.of(start), self.of(end - 1) + later
        marked = np.zeros(len(self) + later, bool)
        marked[intervals.expand_ranges(first, last - first + 1)[1]] = True
        return marked[: len(self)]

    def shifted(self, windows: Windows, shifts: Ints) -> Windows:
        """Windows that are `split`, at the same clock times on other days: one for each window and shift."""
        day = self.of(windows.start)
        piece, step = np.nonzero((day[:, None] + shifts >= 0) & (day[:, None] + shifts < len(self)))
        target = day[piece] + shifts[step]
        move = self._origin[target] - self._origin[day[piece]]
        start, end = (np.clip(e[piece] + move, self.start[target], self.end[target]) for e in windows[1:3])
        return Windows(windows.owner[piece] * len(shifts) + step, start, end, windows.size * len(shifts))


Names = str | Iterable[str] | None
ALL = "(all)"  # stands for the animals, phases or hours together
_MOST_BINS = 50_000_000
_SPAN = {"start": pl.Int64, "end": pl.Int64}
EVENTS = {"id": pl.Int64, **_SPAN, **dict.fromkeys(["label", "animal", "cage"], pl.String)}
HOMES = dict.fromkeys(["chrom", "cage", "animal"], pl.String)
PAIRS = {**dict.fromkeys(["measure", "animal", "partner"], pl.String), "ms": pl.Int64, "basis_ms": pl.Int64}
MAPS = {"entry": pl.Int64, "cage": pl.String, "since": pl.Int64, "until": pl.Int64}
PHASES = {**_SPAN, "label": pl.String, "animal": pl.String}


class TooLittle(InputError):
    """The study lacks what an analysis needs. `run` says so, and goes on."""


def check_bins(count: int) -> None:
    if count > _MOST_BINS:
        raise InputError(f"this takes {count:,} bins, and {_MOST_BINS:,} is the most", "Use longer bins")


def as_list(names: Names) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def matching(patterns: Sequence[str], names: Iterable[str], what: str) -> list[str]:
    """The names that were asked for, however they were typed. `*` stands for any text."""
    found, names = [], list(names)
    for pattern in patterns:
        wanted = key(pattern).replace("[", "[[]").replace("?", "[?]")
        if not (hits := [name for name in names if fnmatchcase(key(name), wanted)]):
            guess = next((n for n in names if key(n).endswith(f":{key(pattern)}")), nearest(pattern, names, 0.8))
            remedy = f"The nearest is {guess}" if guess else f"Use one of: {listing(names, 40)}"
            raise InputError(f"there is no {what} {quote(pattern)}", remedy)
        found += hits
    return list(dict.fromkeys(found))


@dataclass
class Animal:
    name: str
    measures: dict[str, Measure] = field(default_factory=dict)
    stays: pl.DataFrame | None = None  # unbroken time in one location: start, end and label
    bouts: pl.DataFrame | None = None  # coded behaviour: start, end and label
    factors: dict[str, str | None] = field(default_factory=dict)

    def add(self, *measures: Measure) -> None:
        self.measures |= {measure.name: measure for measure in measures}

    def having(self, names: Iterable[str]) -> list[Measure]:
        return [self.measures[name] for name in names if name in self.measures]

    @property
    def locations(self) -> list[Measure]:
        return [measure for name, measure in self.measures.items() if name.startswith("location:")]

    @cached_property
    def watched(self) -> pl.DataFrame:
        """The time in which any source was looking."""
        watches = {measure.basis.watch for measure in self.measures.values()}
        return intervals.union(pl.concat([intervals.spans([], []), *(watch.spans for watch in watches)]))


@dataclass
class Observations:
    """A study as the analyses take it. Times in its tables are instants on the timeline, not places within a day."""

    genome: Genome
    animals: dict[str, Animal]
    settings: Analysis = field(default_factory=Analysis)
    events: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENTS))
    homes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=HOMES))
    maps: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=MAPS))
    phases: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PHASES))
    pairs: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PAIRS))
    lights: dict[str, pl.DataFrame] = field(default_factory=dict)
    sessions: SessionList = field(default_factory=SessionList)
    occupancy: pl.DataFrame | None = None
    fast: dict[str, float] = field(default_factory=dict)  # the third quartile of speed, in each unit
    bin_ms: int = 500
    max_gap_ms: int = 2000

    @cached_property
    def days(self) -> Days:
        if not self.genome.days and self.sessions:
            raise TooLittle(
                "this compares clock times, and the study is made of sessions that have none",
                "For sessions, use behavgenome stats measures or behavgenome stats compare",
            )
        if not self.genome.days:
            raise TooLittle("no recording has a date", "Give the recordings a start, since this needs clock time")
        return Days(self.genome)

    @cached_property
    def cages(self) -> dict[str, str]:
        """Each animal's unit in a comparison. Animals that ever shared a cage or a session are one unit."""
        units, rows = {name: {name} for name in self.animals}, self.sessions.rows
        company = (
            self.homes.group_by("chrom", "cage"),
            rows.group_by("session"),
            rows.drop_nulls("cage").group_by("cage"),
        )
        for mates in pl.concat(met.agg(pl.col("animal").sort())["animal"] for met in company).unique().to_list():
            joined = set().union(*(units[name] for name in mates if name in units))
            units |= dict.fromkeys(joined, joined)
        return {name: min(unit) for name, unit in units.items()}

    @property
    def chromosomes(self) -> tuple[pl.Series, Windows]:
        """Each day, as its date, and each recording that has none, as its name. An undated session is neither."""
        names = day_texts(pl.Series(list(self.genome.sizes), dtype=pl.String))
        start, size = (np.array(list(part.values()), np.int64) for part in (self.genome.origins, self.genome.sizes))
        kept = (start < UNDATED) | ~np.isin(start, self.sessions.rows["start"].to_numpy())
        return names.filter(kept), Windows.of(start[kept], (start + size)[kept])

    def bins(self, watched: pl.DataFrame, width: int) -> Windows:
        """The bins, counted from midnight, that hold any watched time."""
        check_bins(intervals.length(watched) // width)
        starts = self.genome.bins(self.genome.windows(watched, width)["start"].to_numpy(), width)[0]
        return Windows.of(*self.genome.bins(np.unique(starts), width))

    def choose_animals(self, names: Names = None) -> list[Animal]:
        chosen = dict.fromkeys(pick(name, self.animals, "animal") for name in as_list(names))
        return [self.animals[name] for name in chosen or self.animals]

    def choose_measures(self, patterns: Names = None) -> list[str]:
        """The measures that were asked for, or else all but those that come on request."""
        known = {name: measure for animal in self.animals.values() for name, measure in animal.measures.items()}
        if not known:
            raise TooLittle("no animal was ever observed", "Check the study's recordings and behaviours")
        return matching(as_list(patterns), known, "measure") or [n for n in known if not kind_of(n).on_request]

    def optional(self, prefix: str) -> list[str]:
        """The measures whose names start so, if there are any."""
        names = (name for animal in self.animals.values() for name in animal.measures if name.startswith(prefix))
        return list(dict.fromkeys(names))
