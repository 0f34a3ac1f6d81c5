"""Dates, times and durations as people type them."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

import polars as pl

from behavgenome.core import limits, timeline
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.timeline import DAY, HOUR, MINUTE, SECOND

DateOrder = Literal["dmy", "mdy", "ymd"]

UNITS = {
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], SECOND),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], MINUTE),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], HOUR),
    **dict.fromkeys(["d", "day", "days"], DAY),
}
SERIAL_1970 = 25569
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*\\.?"
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = "|".join(
    [
        r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,5}",
        r"\d{4}年\d{1,2}月\d{1,2}日",
        r"\d{8}",
        rf"\d{{4}}[-/ ]{_MONTH}[-/ ]{_NTH}",
        rf"{_NTH}[-/. ]*{_MONTH}[-/, ]*\d{{2,5}}",
        rf"{_MONTH}[-/ ]*{_NTH},?[-/ ]+\d{{2,5}}",
    ]
)
_TIME = (
    r"(?<h>\d{1,2})(?:[:h.]?(?<m>\d{2})(?:[:.]?(?<s>\d{2})(?<f>[.,]\d+)?)?)? ?(?:h|(?<half>[ap])\.?m\.?)?"
    r" ?(?<zone>z|utc|gmt)? ?(?:(?<sign>[+-])(?<oh>\d{2}):?(?<om>\d{2})?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_STAMP = f"^{_WEEKDAY}(?:(?<date>{_DATE})(?:$|t|[ ,_-]+(?:at )?))?(?:{_TIME})?$".replace(r"\d", "[0-9]")
_EXAMPLE = "Write it like 2022-05-12 09:30"


def _order_of(dates: list[str]) -> DateOrder | None:
    """Day first or month first, where some date shows which."""
    found = (re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\D+\d+", text) for text in dates)
    parts = [(int(m[1]), m[2], int(m[3])) for m in found if m]
    if any(first > 12 for first, _, _ in parts):
        return "dmy"
    if any(second > 12 for _, _, second in parts):
        return "mdy"
    # Nobody writes the month first with dots, and 05/05 reads the same both ways.
    return "dmy" if all(mark == "." or first == second for first, mark, second in parts) else None


def _year_month_day(text: str, order: DateOrder | None) -> tuple[int, int, int]:
    numbers = re.findall(r"\d+", text)
    if month := re.search("|".join(_MONTHS), text):
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return int(year), _MONTHS.index(month[0]) + 1, int(day)
    if len(numbers) == 1:
        return int(text[:4]), int(text[4:6]), int(text[6:])
    order = "ymd" if len(numbers[0]) > 2 else order
    if order is None:
        raise InputError(
            f"{quote(text)} could be day first or month first",
            'Set date_order = "dmy" or "mdy" in the study file, or write dates like 2022-06-01',
        )
    part = dict(zip(order, map(int, numbers), strict=True))
    return part["y"], part["m"], part["d"]


def _day_ms(text: str, order: DateOrder | None) -> int:
    year, month, day = _year_month_day(text, order)
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    if year not in limits.YEARS:
        raise InputError(f"{quote(text)} is in the year {year}", "Correct the year")
    try:
        return (date(year, month, day) - date(1970, 1, 1)).days * DAY
    except ValueError:
        raise InputError(
            f"{quote(text)} is not a date", "Correct it, and write all dates in one order, like 2022-05-12"
        ) from None


def _days(dates: pl.Series, order: DateOrder | None) -> pl.Series:
    distinct = dates.drop_nulls().unique(maintain_order=True).to_list()
    order, days = order or _order_of(distinct), {}
    for text in distinct:
        try:
            days[text] = _day_ms(text, order)
        except InputError as error:
            raise CellError(error.problem, error.remedy, dates.index_of(text) or 0) from None
    return dates.replace_strict(days, default=None, return_dtype=pl.Int64)


def _dates_in(text: pl.Series) -> pl.Series:
    return _from_serials(text).str.to_lowercase().str.extract(f"^{_WEEKDAY}({_DATE})(?:$|t|[ ,_-])")


def order_in(text: pl.Series) -> DateOrder | None:
    """Day first or month first, where some cell shows which, whatever else the cells hold."""
    return _order_of(_dates_in(text).drop_nulls().unique().to_list())


def days_in(text: pl.Series, order: DateOrder | None) -> list[int]:
    """The days with which some of the cells begin, whatever follows. There are none if one of them is no date."""
    try:
        return [_day_ms(found, order) for found in _dates_in(text).drop_nulls()]
    except InputError:
        return []


def year_first(text: str, order: DateOrder) -> str:
    """'12/05/2022 09:00' as '2022-05-12 09:00'. What is no date in that order stays as it is."""
    found = re.search(r"(?<![\d:/.-])\d\d?[-/.] ?\d\d?[-/.] ?\d+", text)
    if found and (days := days_in(pl.Series([found[0]]), order)):
        return text.replace(found[0], str(date(1970, 1, 1) + timedelta(milliseconds=days[0])), 1)
    return text


def _from_serials(text: pl.Series) -> pl.Series:
    """A spreadsheet counts days from 1899, and saves a cell with no date format as that number."""
    days = text.str.extract(r"^([2-7]\d{4}(?:[.,]\d+)?)$").str.replace(",", ".").cast(pl.Float64) - SERIAL_1970
    stamps = ((days * DAY / 10).round() * 10).cast(pl.Int64).cast(pl.Datetime("ms")).dt.to_string("%F %T%.3f")
    return stamps.str.head(10).zip_with((days == days.floor()).fill_null(False), stamps).fill_null(text)


def _spelled(text: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    tidy = _from_serials(text).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    parts = tidy.str.extract_groups(_STAMP).struct.unnest()
    h, m, s, oh, om = (pl.col(name).cast(pl.Int64) for name in ("h", "m", "s", "oh", "om"))
    fraction = (pl.col("f").str.replace(",", ".").cast(pl.Float64) * SECOND).round().cast(pl.Int64)
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(h).otherwise(h % 12 + 12 * (half == "p").cast(pl.Int64))
    time = hour * HOUR + m.fill_null(0) * MINUTE + s.fill_null(0) * SECOND + fraction.fill_null(0)
    offset = (oh * HOUR + om.fill_null(0) * MINUTE) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    wrong = pl.any_horizontal(
        pl.col("date").is_null() & h.is_null(),
        h.is_not_null() & m.is_null() & half.is_null(),
        half.is_not_null() & (h > 12),
        time > DAY,
        m > 59,
        s > 59,
        oh > 14,
        pl.lit(tidy).str.contains(r"(^| )0\.\d+$"),  # a spreadsheet's fraction of a day
    )
    parts = parts.select(
        "date",
        time=time,
        offset=pl.coalesce(offset, pl.when(pl.col("zone").is_not_null()).then(0)).cast(pl.Int64),
        wrong=wrong.fill_null(False) & text.is_not_null(),
    )
    if (index := parts["wrong"].index_of(True)) is not None:
        raise CellError(f"{quote(text[index])} is not a date or time", _EXAMPLE, index)
    return parts.select(_days(parts["date"], order).alias("day"), "time", "offset")


def parse(text: pl.Series, order: DateOrder | None = None) -> pl.DataFrame:
    """Columns `day`, `time` (of day) and `offset` (from UTC), in ms, each null where it is not written."""
    # Machines write millions of ISO stamps, which need none of the slow pattern matching.
    stamps = text.str.replace("T", " ", literal=True)
    wall = stamps.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
    if wall.null_count() == text.null_count() and wall.dt.year().is_in(list(limits.YEARS)).all():
        ms = wall.cast(pl.Int64)
        return pl.DataFrame({"day": ms - ms % DAY, "time": ms % DAY}).with_columns(offset=pl.lit(None, pl.Int64))
    distinct = text.unique(maintain_order=True).rename("text")
    try:
        parsed = _spelled(distinct, order).with_columns(distinct)
    except CellError as error:
        raise CellError(error.problem, error.remedy, text.index_of(distinct[error.index]) or 0) from None
    return text.to_frame("text").join(parsed, "text", "left", maintain_order="left").drop("text")


def to_instants(parsed: pl.DataFrame, timezone: str, *, ending: bool = False) -> pl.Series:
    """Instants of parsed stamps. A date alone is the start of that day, or its end if `ending`."""
    if (index := (parsed["day"].is_null() & parsed["time"].is_not_null()).index_of(True)) is not None:
        raise CellError("the time has no date", f"{_EXAMPLE}, or add a date column", index)
    timed = timeline.instants(parsed["day"] + parsed["time"], parsed["offset"], timezone)
    whole = parsed["day"].filter(parsed["time"].is_null()).drop_nulls().unique()
    first = date(1970, 1, 1).toordinal() + ending
    midnights = {day: timeline.instant_of(date.fromordinal(first + day // DAY), timezone) for day in whole}
    return timed.fill_null(parsed["day"].replace_strict(midnights, default=None, return_dtype=pl.Int64))


@lru_cache
def moment(text: str, timezone: str, *, ending: bool = False) -> int:
    """The instant of one typed date or clock time."""
    instant = to_instants(parse(pl.Series([text])), timezone, ending=ending)[0]
    return int(instant)


def duration(text: str | float, unit: float | None = SECOND) -> int:
    """Milliseconds of `90s`, `10 min`, `1h30m` or `1:30:00`. A bare number is in `unit`."""
    typed, number = str(text).strip().lower().replace(",", "."), r"\d+(?:\.\d+)?"
    terms = re.findall(rf"({number}) ?([a-z]+)", typed[:100])
    if parts := re.fullmatch(rf"(\d+):(\d\d):({number})", typed):
        ms = float(parts[1]) * HOUR + float(parts[2]) * MINUTE + float(parts[3]) * SECOND
    elif re.fullmatch(number, typed) and (unit or not float(typed)):
        ms = float(typed) * (unit or 0)
    elif len(typed) <= 100 and re.fullmatch(rf"(?:{number} ?[a-z]+ ?)+", typed) and all(w in UNITS for _, w in terms):
        ms = sum(float(size) * UNITS[word] for size, word in terms)
    else:
        raise InputError(f"{quote(text)} is not a length of time with a unit", "Write it like 90s, 10min or 1:30:00")
    if ms > limits.DAYS * DAY:
        raise InputError(f"{quote(text)} is longer than {limits.DAYS:,} days", "Check the number and its unit")
    return round(ms)
