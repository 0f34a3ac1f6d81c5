"""The clock that a session's files share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import polars as pl

from behavgenome.core import clock, limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.privacy import without_folders
from behavgenome.core.study import Session, Study, Table
from behavgenome.core.timeline import DAY, SECOND, UNDATED
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.tabular.sheet import Sheet

# A session with no start is read as if it began then. That wins over any date in a name, and is taken off again.
# It is not midnight, which to the readers means a date alone.
_STAND_IN = "1972-01-15 12:00:00"
_FAR_PAST = 4  # times the tracker file's length; hardly any video has fewer than five frames a second
Settings = TypeVar("Settings", bound=Table)


class Clock(NamedTuple):
    """Times on it are instants or, with an `axis`, milliseconds from the session's start."""

    session: Session
    timezone: str
    tracked_ms: int = 0  # how long its tracker file runs
    labels: Mapping[str, str] = {}  # that file's own, and the animal of each

    @property
    def axis(self) -> str | None:
        return None if self.session.start else self.session.name

    @property
    def zero(self) -> int:
        return clock.moment(self.session.start, self.timezone) if self.session.start else 0

    @property
    def names(self) -> set[str]:
        """The keys of the names by which a file of several sessions may call this one."""
        return {
            key(name) for name in (self.session.name, *map(clip_name, [*self.session.tracker, *self.session.video]))
        }

    def own_rows(self, rows: pl.DataFrame, listed: pl.DataFrame, origin: str) -> pl.DataFrame:
        """This session's part of a table of several. `listed` has the `session` of each `row`."""
        typed, names = listed["session"].unique(maintain_order=True), self.names
        if not (own := [name for name in typed if names & {key(name), key(clip_name(without_folders(name)))}]):
            raise InputError(
                f"the table has rows of {listing(typed, 6)}, and none of the session {quote(self.session.name)}",
                "In the table of sessions, name the session as this table does, or take this file out of its row",
                origin,
            )
        return rows.join(listed.filter(pl.col("session").is_in(own)), "row", "semi", maintain_order="left")

    def reading(self, settings: Settings, file: Path) -> Settings:
        """The settings for one of the session's files."""
        start = settings.start or self.session.start or _STAND_IN
        own = {"file": [str(file)], "start": start, "fps": settings.fps or self.session.fps}
        return settings.model_copy(update=own)

    def for_column(self, settings: Settings, given: Table, sheet: Sheet, start: int) -> Settings:
        """`reading`'s settings for a plain table. Its times are seconds, unless the study or their heading differ."""
        counts_frames = "frame" in sheet.header[start].lower() or settings.times == "frames"
        cells = sheet.first_cells(start)
        on_stopwatch = self.axis and cells and all(re.fullmatch(r"\d+:[\d:.,]+", cell) for cell in cells)
        times = settings.times or ("video" if on_stopwatch else None)
        return settings.model_copy(update={"fps": settings.fps if counts_frames else given.fps, "times": times})

    def placed(self, table: pl.DataFrame, file: Path) -> pl.DataFrame:
        """Rows that were read with `reading`, on this clock."""
        if not self.axis:
            return table
        table = table.with_columns(
            pl.col("start", "end") - clock.moment(_STAND_IN, self.timezone), axis=pl.lit(self.axis)
        )
        if (table["start"] > limits.CLIP_DAYS * DAY).any():
            raise InputError(
                f"the file has dates, and its session {quote(self.session.name)} has no start to line them up with",
                "In the table of sessions, give the date and time at which it began in a column headed start",
                file,
            )
        return table

    def require_seconds(self, rows: pl.DataFrame, sheet: Sheet, start: int) -> None:
        """Stop on bare whole numbers that run so far past the tracker file that they may be frames or milliseconds."""
        is_bare = not sheet.unit(start) and "frame" not in sheet.header[start].lower()
        if not (is_bare and self.tracked_ms and len(rows) and all(map(str.isdecimal, sheet.first_cells(start)))):
            return
        if (last := rows["end"].to_numpy().max() - self.zero) > _FAR_PAST * self.tracked_ms:
            raise InputError(
                f"read as seconds, {quote(sheet.header[start])} runs to {last / SECOND:,.0f} s, but the tracker file "
                f"of the session {quote(self.session.name)} has only {self.tracked_ms / SECOND:,g} s",
                "Add the unit to the heading: (s), (ms) or (frames)",
                sheet.origin,
            )

    def require_overlap(self, rows: pl.DataFrame) -> None:
        """Stop on a file that is on another clock, or in another unit, than the session's tracker file."""
        start, end = pl.col("start") - self.zero, pl.col("end") - self.zero
        if self.tracked_ms and len(rows) and rows.filter(start < self.tracked_ms, end > 0).is_empty():
            origin, first = rows.sort("start").select("origin", start).row(0)
            raise InputError(
                f"its first row is {first / SECOND:,g} s from the start of the session {quote(self.session.name)}, "
                f"and none is within the {self.tracked_ms / SECOND:,g} s of the tracker file",
                'Check the row of the session, or give the unit under [sessions], as in behaviour = { times = "ms" }',
                origin,
            )


def clocks(study: Study, clips: Sequence[ClipResult] = ()) -> list[Clock]:
    """Each session's clock, which knows the length of the tracker file once the `clips` are read."""
    sources, ends, labels = study.sources, dict[str | None, int](), dict[str | None, dict[str, str]]()
    for clip in (clip for clip in clips if clip.time.spans):
        session = sources[clip.source].session
        ends[session] = max(ends.get(session, 0), clip.time.spans[-1][1])
        labels[session] = dict(clip.animals.renamed)
    found = [Clock(row, study.timezone, labels=labels.get(row.name, {})) for row in study.session_rows]
    return [
        own._replace(tracked_ms=max(0, ends.get(own.session.name, 0) - (UNDATED if own.axis else own.zero)))
        for own in found
    ]
