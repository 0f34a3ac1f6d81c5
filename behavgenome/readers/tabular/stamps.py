"""A table's times: clock times, epoch times, or seconds or frames from a start."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import clock, limits
from behavgenome.core.clock import DateOrder
from behavgenome.core.errors import GIVE_FPS, InputError, quote
from behavgenome.core.timeline import DAY, SECOND
from behavgenome.readers.tabular import sheet as cells
from behavgenome.readers.tabular.sheet import Sheet

_EPOCH_MS = (3e11, 4e12)  # 1979 to 2096; no recording runs for the ten years that would reach it
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")
_SERIALS = (36_526, 62_093)  # 2000 to 2069, as a spreadsheet counts days


class Scale(NamedTuple):
    """What a column's numbers mean."""

    ms: float  # in one unit
    epoch: bool = False


def parse(
    sheet: Sheet, table: pl.DataFrame, columns: Sequence[tuple[str, str]], order: DateOrder | None
) -> list[pl.DataFrame]:
    """`clock.parse` for each pair of a date and a time column. Either may be absent, or hold both.

    All are read together, as one date anywhere in the table settles the order of day and month.
    """
    names = [name for name in dict.fromkeys(name for pair in columns for name in pair) if name in table]
    with sheet.located(table):
        both = clock.parse(pl.concat([table[name] for name in names]), order)
    parts = {name: both.slice(index * len(table), len(table)) for index, name in enumerate(names)}
    blank = both.clear(len(table))
    return [
        pl.DataFrame(own.fill_null(parts.get(date, blank)[own.name]) for own in parts.get(time, blank))
        for date, time in columns
    ]


def are_counts(text: pl.Series | Sequence[str], times: str | None) -> bool:
    """Whether a column with no date column beside it holds numbers, and not clock times such as 20220512."""
    if times and times != "video":
        return times != "clock"
    top = cells.first(text)
    return cells.are_numbers(top) and not all(map(_COMPACT.fullmatch, top))


def scale(
    sheet: Sheet, column: int | None, values: pl.Series, times: str | None, fps: float | None, *, seconds: bool
) -> Scale:
    """Settle what a time column counts. `seconds` says that nothing else is likely, where nothing is stated."""
    title, middle = sheet.header[column or 0], values.median()
    middle = middle if isinstance(middle, float) else 0.0
    for ms in (SECOND, 1, 1e-3, 1e-6) if times in (None, "epoch") else ():
        if _EPOCH_MS[0] <= middle * ms <= _EPOCH_MS[1]:
            return Scale(ms, epoch=True)
    unit = times or sheet.unit(column) or ("frames" if "frame" in title.lower() else None)
    numbers = values.to_numpy()
    whole = (numbers == np.floor(numbers)).all()
    if unit is None and not whole and _SERIALS[0] <= numbers.min() <= numbers.max() <= _SERIALS[1]:
        problem = f"{quote(title)} could hold seconds, or a spreadsheet's dates"
        raise InputError(problem, 'Set times = "seconds" or "clock"', sheet.origin)
    unit = unit or ("seconds" if not whole or seconds else None)
    if unit in clock.UNITS:
        return Scale(clock.UNITS[unit])
    if unit == "frames" and fps:
        return Scale(SECOND / fps)
    if unit == "frames":
        raise InputError(f"{quote(title)} counts frames", GIVE_FPS, sheet.origin)
    problem = f"{quote(title)} could count seconds or frames"
    if times == "epoch":
        problem += ", but not from 1970"
    raise InputError(problem, 'Set times = "seconds" or "frames" (with convert, --times)', sheet.origin)


def milliseconds(sheet: Sheet, table: pl.DataFrame, name: str, values: pl.Series, scale: Scale) -> pl.Series:
    """Instants if the scale is an epoch's, or else time from the start."""
    ms = values.to_numpy().clip(-1e20, 1e20) * scale.ms
    low, high = _EPOCH_MS if scale.epoch else (0, limits.DAYS * DAY)
    problem = f"the time {{{name}}} is negative, or far from those of the other rows"
    sheet.refuse(table, (ms < low) | (ms > high), problem, "Correct it")
    return pl.Series(name, np.rint(ms, out=ms), nan_to_null=values.has_nulls()).cast(pl.Int64)
