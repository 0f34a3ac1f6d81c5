"""The one place where clock time becomes coordinates, and back.

An *instant* is milliseconds since 1970 in UTC. A *wall* time is what a local clock shows, counted the
same way. A `Genome` lays its chromosomes along one line, on which a day's positions are instants.
"""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import CellError
from behavgenome.core.intervals import Ints
from behavgenome.core.names import file_name

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
UNDATED = 2**50  # recordings with no date lie on the line from here, past every real instant
_QUARTER = 15 * MINUTE  # clocks change only on a quarter hour
_EPOCH = datetime(1970, 1, 1)
_MS = timedelta(milliseconds=1)


def day_name(day: date) -> str:
    return f"d{day:%Y%m%d}"


def day_of(chrom: str) -> date | None:
    """The date of a chromosome. A recording with no date has none."""
    return date.fromisoformat(chrom[1:]) if re.fullmatch(r"d(19|20)\d\d[01]\d[0-3]\d", chrom) else None


def undated_name(clip: str, part: int = 0) -> str:
    """The chromosome of a recording with no date, for each 24 hours of it."""
    name = file_name(re.sub(r"[-. /]", "_", clip), allowed="A-Za-z0-9_")
    return f"r_{name}" + (f"_{part + 1:03d}" if part else "")


@lru_cache(maxsize=2**16)
def instant_of(day: date, timezone: str, at: time = time()) -> int:
    """When the clock first shows `at` on that day."""
    return round(datetime.combine(day, at, ZoneInfo(timezone)).timestamp() * SECOND)


def local(instant: int, timezone: str) -> datetime:
    return (_EPOCH.replace(tzinfo=UTC) + int(instant) * _MS).astimezone(ZoneInfo(timezone))


def _offsets(times: Ints, moment: Callable[[int], datetime]) -> Ints:
    quarters, which = np.unique(times // _QUARTER, return_inverse=True)
    found = [(moment(int(quarter) * _QUARTER).utcoffset() or timedelta()) // _MS for quarter in quarters]
    return np.array(found, np.int64)[which]


def _wall_offsets(wall: Ints, timezone: str, fold: int) -> Ints:
    zone = ZoneInfo(timezone)
    return _offsets(wall, lambda ms: (_EPOCH + ms * _MS).replace(tzinfo=zone, fold=fold))


def instants(wall: pl.Series, offset: pl.Series, timezone: str) -> pl.Series:
    """Instants of wall times. A stated offset from UTC wins; without one, a clock change is an error."""
    known = wall.drop_nulls()
    filled = wall.fill_null(known[0] if len(known) else 0).to_numpy()
    before, after = (_wall_offsets(filled, timezone, fold) for fold in (0, 1))
    unclear = np.flatnonzero((before != after) & (offset.is_null() & wall.is_not_null()).to_numpy())
    if len(unclear):
        row = int(unclear[0])
        shown = f"{_EPOCH + int(filled[row]) * _MS:%Y-%m-%d %H:%M:%S}"
        happens = "twice" if before[row] > after[row] else "never"
        options = " or ".join(shown + _offset_text(int(side[row])) for side in (before, after))
        raise CellError(
            f"the clocks change that night, so {shown} happens {happens} in {timezone}",
            f"Correct the time, or add its offset from UTC: {options}",
            row,
        )
    return wall - offset.fill_null(pl.Series(before))


def both_instants(moment: datetime, timezone: str) -> tuple[int, int]:
    """A clock time read with the offset before a change of the clocks, and with that after. Mostly they are equal."""
    first, second = (moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone), fold=fold) for fold in (0, 1))
    return round(first.timestamp() * SECOND), round(second.timestamp() * SECOND)


def instant_at(moment: datetime, timezone: str) -> int:
    """`instants` for one time, without the cost of a table unless the clocks change then."""
    first, second = both_instants(moment, timezone)
    if first == second:
        return first
    return int(instants(pl.Series([(moment - _EPOCH) // _MS]), pl.Series([None], dtype=pl.Int64), timezone)[0])


def _offset_text(offset: int) -> str:
    return f"{'-' if offset < 0 else '+'}{abs(offset) // HOUR:02d}:{abs(offset) % HOUR // MINUTE:02d}"


def clock_text(times: Ints, timezone: str) -> pl.Series:
    """Instants as local clock times, with an offset only in the hour that happens twice."""
    offset = _offsets(times, lambda ms: local(ms, timezone))
    wall = times + offset
    pattern = "%Y-%m-%d %H:%M:%S" + ("%.3f" if (wall % SECOND).any() else "")
    text = pl.Series(wall).cast(pl.Datetime("ms")).dt.to_string(pattern)
    twice = np.flatnonzero(_wall_offsets(wall, timezone, 0) != _wall_offsets(wall, timezone, 1))
    return text.scatter(twice, [text[int(i)] + _offset_text(int(offset[i])) for i in twice]) if len(twice) else text


def undated_sizes(clip: str, length: int) -> dict[str, int]:
    return {undated_name(clip, part): min(DAY, length - part * DAY) for part in range(-(-length // DAY))}


def day_sizes(first: int, last: int, timezone: str) -> dict[str, int]:
    """The length of every day from the one that holds instant `first` to the one that holds `last`."""
    ordinals = range(local(first, timezone).toordinal(), local(last, timezone).toordinal() + 1)
    days = map(date.fromordinal, ordinals)
    return {day_name(d): instant_of(d + timedelta(1), timezone) - instant_of(d, timezone) for d in days}


class Genome:
    """Chromosomes in order, and the place of each on one line of time."""

    def __init__(self, sizes: Mapping[str, int], timezone: str) -> None:
        self.timezone = timezone
        self.sizes = {chrom: sizes[chrom] for chrom in sorted(sizes) if sizes[chrom] > 0}
        self.origins: dict[str, int] = {}
        for index, chrom in enumerate(self.sizes):
            first, _, part = chrom.rpartition("_")
            if day := day_of(chrom):
                self.origins[chrom] = instant_of(day, timezone)
            elif self.sizes.get(first) == DAY and re.fullmatch(r"\d{3}", part):  # it carries on from `first`
                self.origins[chrom] = self.origins[first] + (int(part) - 1) * DAY
            else:
                self.origins[chrom] = UNDATED + index * 1000 * DAY
        self._in_line = sorted(self.sizes, key=self.origins.__getitem__)
        starts = np.array([self.origins[chrom] for chrom in self._in_line], np.int64)
        self._bounds = starts, starts + np.array([self.sizes[chrom] for chrom in self._in_line], np.int64)

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(self._in_line, dtype=pl.String)

    @cached_property
    def _starts(self) -> Ints:
        return np.fromiter(self.origins.values(), np.int64)

    @cached_property
    def lengths(self) -> Ints:
        return np.fromiter(self.sizes.values(), np.int64)

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(list(self.sizes))

    def numbers(self, chroms: pl.Series) -> Ints:
        """Each chromosome's place in `sizes`."""
        return chroms.cast(self._enum).to_physical().to_numpy()

    @property
    def days(self) -> list[date]:
        return [day for chrom in self.sizes if (day := day_of(chrom))]

    @property
    def whole(self) -> pl.DataFrame:
        """Each chromosome as an interval on the line, in the order of `sizes`."""
        return intervals.spans(self._starts, self._starts + self.lengths)

    def to_line(self, table: pl.DataFrame) -> pl.DataFrame:
        """Swap `chrom` and positions within it for positions on the line."""
        origin = pl.Series(self._starts[self.numbers(table["chrom"])])
        return table.with_columns(pl.col("start", "end") + origin).drop("chrom")

    def from_axes(self, table: pl.DataFrame) -> pl.DataFrame:
        """Put rows on the line whose times are instants, or count from the start of the recording `axis`."""
        origins = {axis: self.origins[undated_name(axis)] for axis in table["axis"].drop_nulls().unique()}
        origin = pl.col("axis").replace_strict(origins, default=0, return_dtype=pl.Int64)
        return table.with_columns(pl.col("start", "end") + origin).drop("axis")

    def place(self, table: pl.DataFrame) -> pl.DataFrame:
        """Give intervals on the line their `chrom`, splitting them at midnight."""
        rows, chroms, start, end = intervals.overlap_pairs(intervals.bounds(table), self._bounds)
        origin = self._bounds[0][chroms]
        placed = intervals.pieces(table, rows, start - origin, end - origin)
        placed = placed.with_columns(chrom=self._names.gather(chroms))
        return placed.select("chrom", "start", "end", pl.exclude("chrom", "start", "end"))

    def windows(self, spans: pl.DataFrame, width: int) -> pl.DataFrame:
        """Sorted, disjoint `spans` in windows that count from midnight."""
        _, chroms, start, end = intervals.overlap_pairs(intervals.bounds(spans), self._bounds)
        origin = self._bounds[0][chroms]
        rows, start, end = intervals.split_at_multiples(start - origin, end - origin, width)
        return intervals.spans(start + origin[rows], end + origin[rows])

    def _holding(self, points: Ints) -> Ints:
        return np.searchsorted(self._bounds[0], points, side="right") - 1

    def bin_starts(self, points: Ints, width: int) -> Ints:
        """Bins count from midnight. Most widths divide every day, so that any midnight will do."""
        origins = self._bounds[0]
        origin = origins[self._holding(points)] if ((origins - origins[0]) % width).any() else origins[0]
        start = points - origin
        start //= width
        start *= width
        start += origin
        return start

    def bins(self, points: Ints, width: int) -> tuple[Ints, Ints]:
        """The bin of each point. A day's last one is clipped."""
        start = self.bin_starts(points, width)
        return start, np.minimum(start + width, self._bounds[1][self._holding(points)])
