"""Rows that each mark a START or a STOP, joined into bouts."""

from typing import Any

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import quote
from behavgenome.core.names import key
from behavgenome.core.tables import numbered, refuse
from behavgenome.core.timeline import DAY, SECOND

UNPAIRED = "START or STOP with no partner"
_MARKS = {
    **dict.fromkeys(["start", "state_start", "begin", "on"], "start"),
    **dict.fromkeys(["stop", "state_stop", "end", "off"], "stop"),
    **dict.fromkeys(["point", "point_event", ""], "point"),
    "toggle": "toggle",  # a BORIS project does not say which
}
_REMEDY = 'Correct it, or set unpaired = "drop", or "close" to end the bout with its observation (--unpaired)'


def is_marked(status: pl.Series) -> bool:
    """Whether a column says START and STOP, and not, say, done and planned."""
    return bool({_MARKS.get(key(text)) for text in status.drop_nulls().unique()} & {"start", "stop"})


def _stray(row: dict[str, Any]) -> str:
    when = f" at {row['start'] / SECOND:g} s of" if row["start"] < limits.CLIP_DAYS * DAY else " in"
    place = f"{when} {quote(row['axis'])}" if row.get("axis") else ""
    what = "a START with no STOP" if row["status"] == "start" else "a STOP with no START"
    return f"{quote(row['label'])}{place} has {what}"


def _marks(table: pl.DataFrame, group: pl.Series) -> pl.Series:
    marks = {text: _MARKS.get(key(text)) for text in table["status"].drop_nulls().unique()}
    unknown = pl.col("status").is_in([text for text, mark in marks.items() if not mark])
    refuse(table.filter(unknown), lambda row: f"the status is {quote(row['status'])}", "Write START, STOP or POINT")
    mark = pl.col("status").replace_strict(marks, default="point", return_dtype=pl.String)
    opens = (mark == "toggle").cum_sum().over(group) % 2 == 1
    turn = pl.when(opens).then(pl.lit("start")).otherwise(pl.lit("stop"))
    return table.select(pl.when(mark == "toggle").then(turn).otherwise(mark)).to_series()


def _groups(table: pl.DataFrame, by: list[str]) -> pl.Series:
    """A number for each set of rows that match in `by`, however they were typed."""
    keys = []
    for column in table[by]:
        texts, which = numbered(column)
        keys.append(pl.Series(column.name, [key(text or "") for text in texts], pl.String).rank("dense").gather(which))
    return pl.DataFrame(keys).to_struct("group").rank("dense")


def pair(table: pl.DataFrame, by: list[str], unpaired: str) -> tuple[pl.DataFrame, int]:
    """Each START takes the `start` of the STOP that comes next among the rows that match it in `by` as its `end`.

    An open bout is closed at the row's `limit` where the table has one, or else at the table's last time. The number
    is that of the rows with no partner, which were left out.
    """
    table = table.sort("start", maintain_order=True)
    group, mark = _groups(table, by), pl.col("status")
    table = table.with_columns(status=_marks(table, group))
    among, starts = (group, mark == "point"), mark == "start"
    following, preceding = (mark.shift(step).over(among) for step in (-1, 1))
    opens, closed = starts & following.eq_missing("stop"), starts & following.is_null() & (unpaired == "close")
    last = pl.col("limit") if "limit" in table else pl.col("start").max()
    table = table.with_columns(
        end=pl.when(opens).then(pl.col("start").shift(-1).over(among)).when(closed).then(last).otherwise("end"),
        kept=opens | closed | (mark == "point"),
        stray=(starts & ~opens & ~closed) | ((mark == "stop") & preceding.ne_missing("start")),
    )
    refuse(table.filter(pl.col("stray") & (unpaired == "stop")), _stray, _REMEDY)
    return table.filter("kept").drop("status", "kept", "stray"), int(table["stray"].sum())
