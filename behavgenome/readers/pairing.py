"""Rows that each mark a START or a STOP, joined into bouts."""

from collections import Counter
from typing import Any

import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import key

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


def _fault(row: dict[str, Any], what: str) -> InputError:
    place = f" at {row['start'] / 1000:g} s of {quote(row['axis'])}" if row.get("axis") else ""
    return InputError(f"{quote(row['label'])}{place} has {what}", _REMEDY, row["origin"], row.get("row"))


def pair(table: pl.DataFrame, by: list[str], unpaired: str, set_aside: Counter[str]) -> pl.DataFrame:
    """Each START takes the `start` of the next STOP that matches it in `by` as its `end`.

    An open bout is closed at the row's `limit` where the table has one, or else at the table's last time.
    """
    rows = table.sort("start", maintain_order=True).to_dicts()
    bouts, running = [], dict[tuple[str, ...], dict[str, Any]]()
    strays: list[tuple[dict[str, Any], str]] = []
    for row in rows:
        which = tuple(key(row[name] or "") for name in by)
        mark = _MARKS.get(key(row["status"] or ""))
        if mark is None:
            raise InputError(
                f"the status is {quote(row['status'])}", "Write START, STOP or POINT", row["origin"], row["row"]
            )
        if mark == "point":
            bouts.append(row)
        elif mark != "start" and which in running:
            bouts.append(running.pop(which) | {"end": row["start"]})
        elif mark == "stop":
            strays.append((row, "a STOP with no START"))
        else:
            strays += [(running[which], "a START with no STOP")] if which in running else []
            running[which] = row
    if unpaired == "close":
        bouts += [row | {"end": row.get("limit") or rows[-1]["start"]} for row in running.values()]
    else:
        strays += [(row, "a START with no STOP") for row in running.values()]
    if strays and unpaired == "stop":
        raise _fault(*strays[0])
    set_aside["START or STOP with no partner"] += len(strays)
    return pl.DataFrame(bouts, schema=table.schema).drop("status")
