"""A study's sessions, as the analyses, the report and the browsers take them."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.names import natural
from behavgenome.core.timeline import DAY, UNDATED
from behavgenome.store.output import Output

_OWN: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["session", "animal", "cage"], pl.String),
    **dict.fromkeys(["start", "end"], pl.Int64),
}


@dataclass(frozen=True)
class SessionList:
    """`rows` has one for each session and animal, on the line, with a column for each factor.

    `are_all` says that the study has nothing but sessions, none of which runs over several dated days. It is then
    shown session by session, and otherwise day by day.
    """

    rows: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_OWN))
    are_all: bool = False

    def __bool__(self) -> bool:
        return not self.rows.is_empty()

    @property
    def factors(self) -> list[str]:
        return [name for name in self.rows.columns if name not in _OWN]

    @cached_property
    def changing(self) -> list[str]:
        """The factors of the session: those that differ, or are empty, in some of an animal's sessions."""
        levels = self.rows.group_by("animal").agg(pl.exclude(*_OWN).n_unique())
        return [name for name in self.factors if (levels[name] > 1).any()]

    @property
    def has_cages(self) -> bool:
        """Whether any row names a cage. One that does not has a cage named after its animals."""
        return any(
            cage not in (None, "+".join(sorted(own, key=natural))) for own, cage in self.each["animal", "cage"].rows()
        )

    @cached_property
    def each(self) -> pl.DataFrame:
        """A row for each session, in which `animal` is a list."""
        return self.rows.group_by("session", maintain_order=True).agg(
            "animal", pl.col("start").min(), pl.col("end").max(), pl.exclude("animal", "start", "end").first()
        )


def list_sessions(output: Output) -> SessionList:
    """In the order of their names."""
    pieces = output.sessions
    if pieces.is_empty():
        return SessionList()
    rows = pieces.group_by("session", "animal", maintain_order=True).agg(
        pl.col("start").min(), pl.col("end").max(), pl.exclude("start", "end").first()
    )
    order = pl.Enum(sorted(set(rows["session"]), key=natural))
    rows = rows.sort(pl.col("session").cast(order), maintain_order=True)
    covered = intervals.union(output.on_line("coverage"))
    within = intervals.overlap_pairs(intervals.bounds(covered), intervals.bounds(intervals.union(rows)))[0]
    lasts_days = (rows["start"] < UNDATED) & (rows["end"] - rows["start"] > DAY)
    return SessionList(rows, are_all=len(set(within)) == len(covered) and not lasts_days.any())
