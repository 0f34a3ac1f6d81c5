"""What a study file may say about its statistics: [analysis] and [[ratings]]."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from behavgenome.core import clock
from behavgenome.core.errors import InputError, quote
from behavgenome.core.settings import Lowered, Name, Names, Period, Section, TimeOfDay
from behavgenome.core.timeline import DAY

Window = Literal["during", "after", "next_day"]
Role = Literal["subject", "cage_mate"]
RatingsKind = Literal["questionnaire", "novelty", "traits"]


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _length(text: str) -> str:
    if not 0 < clock.duration(text, unit=None) <= 30 * DAY:
        raise InputError(f"a window of {quote(text)} is empty or longer than 30 days", 'Write it like "2h"')
    return text


def _days(value: Any) -> Any:
    """A date, 'DATE to DATE', or a table with from and until."""
    if isinstance(value, dict):
        return value
    first, *rest = re.split(r"\s+to\s+", str(value), maxsplit=1)
    return {"from": first, "until": rest[0] if rest else first}


def _hours(value: Any) -> Any:
    return re.split(r"\s*(?:-|\u2013|to)\s*", value.strip()) if isinstance(value, str) else value


Length = Annotated[Name, AfterValidator(_length)]
Washout = Annotated[int, Field(ge=0, le=365)]


class Windows(Section):
    """One label's windows. `during` counts from the start, and replaces the logged length."""

    during: Length | None = None
    after: Length = "2h"


class Question(Section):
    """Tests that were chosen before looking. A key that is left out matches everything."""

    event: Names = []
    measure: Names = []
    animal: Names = []
    window: Annotated[list[Annotated[Window, Lowered]], BeforeValidator(listed)] = []
    role: Annotated[list[Annotated[Role, Lowered]], BeforeValidator(listed)] = []


class Analysis(Section):
    control_days: Annotated[list[Annotated[Period, BeforeValidator(_days)]], BeforeValidator(listed)] = []
    routine: Names = []
    washout: Washout | dict[Name, Washout] = 0
    windows: dict[Name, Windows] = {}
    pool: dict[Name, Names] = {}
    primary: Annotated[list[Question], BeforeValidator(listed)] = []
    periods: dict[Name, Annotated[tuple[TimeOfDay, TimeOfDay], BeforeValidator(_hours)]] = {}
    false_alarm_rate: Annotated[float, Field(gt=0, le=0.5)] = 0.05

    @property
    def primary_measures(self) -> list[str]:
        return [measure for question in self.primary for measure in question.measure]


class Ratings(Section):
    """A table with a row for each animal, or for each animal and rater."""

    file: Name
    sheet: Name | None = None
    kind: Annotated[RatingsKind, Lowered] = "questionnaire"
    raters: Names = []
    columns: Names = []
    domains: dict[Name, Names] = {}
    scale: tuple[float, float] = (1, 7)

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if not self.scale[0] < self.scale[1]:
            raise InputError("the scale of [[ratings]] does not rise", "Write it like scale = [1, 7]")
        return self
