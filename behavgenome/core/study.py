"""What a study file may say."""

from datetime import date, time
from functools import cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

import polars as pl
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from behavgenome.core import clock
from behavgenome.core.clock import DateOrder
from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key
from behavgenome.core.timeline import DAY, HOUR, MINUTE

DEFAULT_MOVING_SPEED = {"px": 20.0, "cm": 2.0}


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


def _text(value: Any) -> Any:
    """TOML gives dates and numbers a type of their own where the quotes are left off."""
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _time_of_day(value: Any) -> time:
    day, ms, _ = clock.parse(pl.Series([str(value)])).row(0)
    if day is not None:
        raise InputError(f"{quote(value)} is not a time of day", 'Write it like "07:00"')
    return time(ms % DAY // HOUR, ms % HOUR // MINUTE)


def _dated(text: str) -> str:
    if clock.parse(pl.Series([text]))["day"][0] is None:
        raise InputError(f"{quote(text)} has no date", 'Write it like "2022-05-12 09:30"')
    return text


def _roster(value: Any) -> Any:
    """A list names the animals as the files do; a table renames them."""
    value = [value] if isinstance(value, str) else value
    return {str(name): name for name in value} if isinstance(value, list) else value


Name = Annotated[str, BeforeValidator(_text), Field(min_length=1, max_length=4096)]
Names = Annotated[list[Name], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
Moment = Annotated[Name, AfterValidator(_dated)]
TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]
Timezone = Annotated[str, AfterValidator(check_timezone)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Lowered = BeforeValidator(lambda v: v.lower() if isinstance(v, str) else v)
Format = Literal["cbc", "behavgenome", "deeplabcut", "sleap", "mot", "yolo", "idtracker", "table"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class Period(Section):
    """Settings that hold for a time. A date alone means the whole of that day."""

    since: Moment | None = Field(None, alias="from")
    until: Moment | None = None

    def period(self, timezone: str) -> tuple[int, int]:
        return _period(self.since, self.until, timezone)


@cache
def _period(since: str | None, until: str | None, timezone: str) -> tuple[int, int]:
    start = clock.moment(since, timezone) if since else -ENDLESS
    end = clock.moment(until, timezone, ending=True) if until else ENDLESS
    if end <= start:
        raise InputError(f"until = {quote(until)} is not after from = {quote(since)}", "Correct one of them")
    return start, end


class Lights(Section):
    on: TimeOfDay
    off: TimeOfDay


class Recording(Period):
    """The tracker files of one cage over one period."""

    files: Names = []
    format: Annotated[Format | None, Lowered] = None
    cage: Name | None = None
    animals: Annotated[dict[Name, Name], BeforeValidator(_roster)] = {}
    keep_unnamed: bool = False
    fps: Annotated[Positive, Field(le=100_000)] | None = None
    clip_seconds: Positive | None = None
    clips: Name | None = None
    start: Moment | None = None
    name_pattern: Name | None = None
    camera: Name | None = None
    camera_timezone: Timezone | None = None
    date_order: Annotated[DateOrder | None, Lowered] = None
    keypoints: Names = []
    classes: list[int] = []
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    frame_size: tuple[Positive, Positive] | None = None
    px_per_cm: Positive | dict[Name, Positive] | None = None
    agreement: Annotated[Literal["all", "any"], Lowered] = "all"
    position_camera: Name | None = None
    moving_speed: Positive | None = None

    @property
    def clock(self) -> str:
        """The time zone of the stamps in the files. `Study.sources` fills it in."""
        return self.camera_timezone or "UTC"


class Events(Section):
    """A log of what was done to the animals."""

    file: Name
    sheet: Name | None = None
    away: Names = []
    date_order: Annotated[DateOrder | None, Lowered] = None
    timezone: Timezone | None = None


class Zones(Period):
    """A zone map, and the groups and tags of its zones."""

    file: Name | None = None
    cage: Name | None = None
    camera: Name | None = None
    image: Name | None = None
    attribute: Name | None = None
    groups: dict[Name, Names] = {}
    tags: dict[Name, Names] = {}


class Exclude(Period):
    """Time that does not count as recorded."""

    cage: Name | None = None
    animals: Names = []
    reason: str | None = None


class Study(Section):
    version: Literal[1] = 1
    name: Name = "study"
    timezone: Timezone
    lights: Lights | None = None
    bin_ms: Annotated[int, Field(ge=1, le=HOUR)] = 500
    max_gap: Annotated[float, Field(ge=0, le=86_400)] = 2.0
    proximity_distance: Positive | None = None
    distance_tracks: bool | None = None
    ignored: Names = []
    recordings: list[Recording] = []
    events: list[Events] = []
    zones: list[Zones] = []
    exclude: list[Exclude] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for section in (*self.recordings, *self.zones, *self.exclude):
            section.period(self.timezone)
        if any(not (part.since and part.until) for part in self.exclude):
            raise InputError("an [[exclude]] lacks from or until", "Give both, so that no more is lost than meant")
        if any(not recording.files for recording in self.recordings):
            raise InputError("a [[recordings]] names no files", 'Add a line such as files = "predictions/*.csv"')
        if self.lights and self.lights.on == self.lights.off:
            raise InputError("the lights go on and off at the same time", "Correct one of the two times")
        return self

    @property
    def sources(self) -> dict[str, Recording]:
        """Each recording under the name that the tables give it, with its cage and clock settled.

        Recordings that name no cage share one only if they name the same animals.
        """
        unnamed: dict[frozenset[str] | int, str] = {}
        spelling: dict[str, str] = {}
        sources = {}
        for number, recording in enumerate(self.recordings, 1):
            animals = frozenset(map(key, recording.animals.values()))
            cage = recording.cage or unnamed.setdefault(animals or number, f"cage_{number}")
            cage = spelling.setdefault(key(cage), cage)
            settled = {"cage": cage, "camera_timezone": recording.camera_timezone or self.timezone}
            sources[f"recording_{number}"] = recording.model_copy(update=settled)
        return sources
