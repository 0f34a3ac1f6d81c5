"""The pieces of sentences that several analyses share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.measures import SHARE
from behavgenome.stats._data.observations import Animal
from behavgenome.stats._inference.evidence import WITH_ANOTHER
from behavgenome.stats._inference.inference import CHANGED, HIGHER, LOWER, TOO_LITTLE

Row = Mapping[str, Any]
FOUND = (HIGHER, LOWER, CHANGED)
_NOTICED = 0.05  # of an animal's recorded time
_WHEN = {"during": "during", "after": "in the hours after", "next_day": "on the day after", "day": "on the day of"}


def number(value: float, unit: str = "") -> str:
    """Two or three digits, and a share as a percentage."""
    value = value * 100 if unit == SHARE else value
    text = f"{value:,.0f}" if abs(value) >= 9.95 else f"{value:.1f}" if abs(value) >= 0.995 else f"{value:#.2g}"
    text = "0" if abs(value) < 1e-9 else text
    return f"{text}%" if unit == SHARE else f"{text} {unit}".strip()


def chance(value: float, name: str = "q") -> str:
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {value:.2g}"


def printable(line: str) -> str:
    """Users' names may hold characters that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in line)


def when(row: Row) -> str:
    """A test's window and event, as in "in the hours after sedation"."""
    event = row["event"] if row["role"] == "subject" else f"a cage mate's {row['event']}"
    return f"{_WHEN[row['window']]} {event}"


def difference_interval(row: Row) -> Iterator[str]:
    """Nothing, if the interval lacks an end."""
    if row["low"] is not None and row["high"] is not None:
        scale, unit = (100, "percentage points") if row["unit"] == SHARE else (1, row["unit"])
        yield f"95% interval of the difference {number(row['low'] * scale)} to {number(row['high'] * scale, unit)}"


def caveats(row: Row) -> str:
    """Sentences on what else could explain a test's result, and on the events that it left out."""
    note = (row["note"] or "").replace(WITH_ANOTHER, "came too close in time to an event of another kind")
    parts = {"Other possible causes": row["confounds"], "Not counted": note}
    return "".join(f" {title}: {text}." for title, text in parts.items() if text)


def tally(table: pl.DataFrame) -> str:
    """What came of a table's tests."""
    tested = table.drop_nulls("p")
    if tested.is_empty():
        return f"Nothing could be tested: {listing(table['note'].drop_nulls().unique(maintain_order=True), 2)}."
    found, weak = (len(tested.filter(pl.col("verdict").is_in(words))) for words in (FOUND, [TOO_LITTLE]))
    text = f"Of {counted(len(tested), 'test')}, {found:,} {'stands' if found == 1 else 'stand'} out from chance"
    if weak:
        text += f", and {weak:,} had too little data to do so"
    return f"{text}." if found else f"{text}. That does not show that there is no difference."


def other_cameras(animals: Sequence[Animal]) -> list[str]:
    """A line on the time that whole-study values leave out, if there is much of it."""
    watches = {a.name: a.measures["visible"].basis.watch for a in animals if "visible" in a.measures}
    lost = {name: 1 - intervals.length(w.usual) / intervals.length(w.spans) for name, w in watches.items()}
    some = [f"{share:.0%} for {name}" for name, share in lost.items() if share >= _NOTICED]
    if not some:
        return []
    return [f"Time in which other cameras ran than usual is left out of whole-study values: {listing(some, 6)}."]
