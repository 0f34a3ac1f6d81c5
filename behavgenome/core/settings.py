"""The kinds of value and section from which the study file is built."""

import json
import re
from datetime import date, time
from functools import cache
from typing import Annotated, Any, get_args
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from behavgenome.core import clock
from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key
from behavgenome.core.timeline import DAY, HOUR, MINUTE, SECOND


@cache
def check_timezone(name: str) -> str:
    """The database's spelling of a time zone."""
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
    if found := [zone for zone in zones if key(zone) == key(name)]:
        return found[0]
    cities = {zone.rpartition("/")[2]: zone for zone in zones}
    guess = cities.get(nearest(name.rpartition("/")[2], cities, 0.75) or "", "Europe/London")
    raise InputError(f"{quote(name)} is not a time zone", f'Use a name such as "{guess}"')


def toml_list(text: str) -> str:
    """A list of one text, as a message shows it for pasting into the study file."""
    return json.dumps([text], ensure_ascii=not text.isprintable())


def _text(value: Any) -> Any:
    """TOML gives dates and numbers a type of their own where the quotes are left off."""
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _time_of_day(value: Any) -> time:
    if re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d(:00)?", str(value)):  # as most are; `clock.parse` is slow to start
        return time.fromisoformat(str(value))
    day, ms, _ = clock.parse(pl.Series([str(value)])).row(0)
    if day is not None:
        raise InputError(f"{quote(value)} is not a time of day", 'Write it like "07:00"')
    return time(ms % DAY // HOUR, ms % HOUR // MINUTE)


def _seconds(value: Any) -> Any:
    return clock.duration(value) / SECOND if isinstance(value, str) else value


def _dated(text: str) -> str:
    if clock.parse(pl.Series([text]))["day"][0] is None:
        raise InputError(f"{quote(text)} has no date", 'Write it like "2022-05-12 09:30"')
    return text


Name = Annotated[str, BeforeValidator(_text), Field(min_length=1, max_length=4096)]
Names = Annotated[list[Name], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
Moment = Annotated[Name, AfterValidator(_dated)]
TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]
Timezone = Annotated[str, AfterValidator(check_timezone)]
Length = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=DAY / SECOND)]  # seconds, or "5min"
Factor = Annotated[str, BeforeValidator(str)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Lowered = BeforeValidator(lambda v: v.lower() if isinstance(v, str) else v)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _dates_in_order(cls, given: Any) -> Any:
        """A date_order holds for the dates beside it too, and for those of its gaps. They are kept year first."""
        order: Any = str(given.get("date_order")).strip().lower() if isinstance(given, dict) else None
        if order not in get_args(clock.DateOrder):
            return given
        if isinstance(gaps := given.get("gaps"), list):
            given = given | {"gaps": [{"date_order": order} | gap if isinstance(gap, dict) else gap for gap in gaps]}
        moments = (name for name in ("start", "from", "until") if isinstance(given.get(name), str))
        return given | {name: clock.year_first(given[name], order) for name in moments}


class Period(Section):
    """Settings that hold for a time. A date alone means the whole of that day."""

    since: Moment | None = Field(default=None, alias="from")
    until: Moment | None = None
    date_order: Annotated[clock.DateOrder | None, Lowered] = None

    def period(self, timezone: str) -> tuple[int, int]:
        return _period(self.since, self.until, timezone)


@cache
def _period(since: str | None, until: str | None, timezone: str) -> tuple[int, int]:
    start = clock.moment(since, timezone) if since else -ENDLESS
    end = clock.moment(until, timezone, ending=True) if until else ENDLESS
    if end <= start:
        raise InputError(f"until = {quote(until)} is not after from = {quote(since)}", "Correct one of them")
    return start, end
