"""What NWB asks about a subject, from the table of animals. What the table does not say stays unknown."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from behavgenome.core import clock, timeline
from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import key

_BIRTH = re.compile(r"date_of_birth|birth_?(date|day)?|born|d\.?o\.?b\.?")
_AGE = re.compile(r"age(?:[_(\[]+(?:in_)?(\w+?)[)\]]?)?")
_UNITS = {"D": "d|days?", "W": "w|wks?|weeks?", "M": "mo|mos|months?", "Y": "y|yrs?|years?"}
_DAYS = {"D": 1, "W": 7, "M": 30.4375, "Y": 365.25}
_SEXES = {"m": "M", "male": "M", "f": "F", "female": "F", "o": "O", "other": "O"}
_UNKNOWN_SEX, _ANY_AGE = "U", "P0D/"  # NWB's own ways to say that nobody knows


class Age(NamedTuple):
    number: float
    unit: str  # as ISO 8601 has it

    @property
    def days(self) -> float:
        return self.number * _DAYS[self.unit]

    def __str__(self) -> str:
        return f"P{self.number:g}{self.unit}"


class Animal(NamedTuple):
    name: str
    species: str | None
    sex: str | None
    born: datetime | None
    age: Age | None

    def age_on(self, start: datetime | None) -> Age | None:
        if self.born and start and self.born <= start:
            return Age((start.date() - self.born.date()).days, "D")
        return self.age


def _age(heading: str, cell: str) -> Age | None:
    """From "12 weeks" or "P12W", or from "12" under a heading such as "Age (weeks)"."""
    headed, stated = _AGE.fullmatch(heading), re.fullmatch(r"(p?)(\d+(?:[.,]\d+)?)_?([a-z]*)(?:_old)?", key(cell))
    if not headed or not stated:
        return None
    word = "months" if stated[1] and stated[3] == "m" else stated[3] or headed[1] or ("d" if stated[1] else "")
    unit = next((unit for unit, words in _UNITS.items() if re.fullmatch(words, word)), None)
    return Age(float(stated[2].replace(",", ".")), unit) if unit else None


def _born(heading: str, cell: str, timezone: str) -> datetime | None:
    if _BIRTH.fullmatch(heading):
        with suppress(InputError):  # `notes` names the animal
            return timeline.local(clock.moment(cell, timezone), timezone)
    return None


def animal(name: str, factors: Mapping[str, str], timezone: str) -> Animal:
    cells = {key(heading): cell for heading, cell in factors.items()}
    return Animal(
        name,
        cells.get("species"),
        _SEXES.get(key(cells.get("sex") or cells.get("gender") or "")),
        next(filter(None, (_born(heading, cell, timezone) for heading, cell in cells.items())), None),
        next(filter(None, (_age(heading, cell) for heading, cell in cells.items())), None),
    )


def subject(animals: Sequence[Animal], start: datetime | None) -> dict[str, Any]:
    """The fields of a file's one Subject. For several animals, it holds what they share and the range of their ages."""

    def shared(values: set[Any]) -> Any:
        return values.pop() if len(values) == 1 else None

    ages = sorted(filter(None, (one.age_on(start) for one in animals)), key=lambda age: age.days)
    born = shared({one.born for one in animals})
    if len(ages) < len(animals):
        age = None if born else _ANY_AGE
    else:
        age = str(ages[0]) if ages[0].days == ages[-1].days else f"{ages[0]}/{ages[-1]}"
    return {
        "subject_id": "+".join(one.name.replace("/", "_") for one in animals),
        "description": "See the table `animals`, which has each animal's cage and other factors.",
        "species": shared({one.species for one in animals}),
        "sex": shared({one.sex for one in animals}) or _UNKNOWN_SEX,
        "age": age,
        "date_of_birth": born,
    }


def notes(animals: Sequence[Animal]) -> list[str]:
    """What an archive will ask for, and the table of animals does not give."""
    lacking = {
        "species (such as Mus musculus)": [one.name for one in animals if not one.species],
        "sex (M or F)": [one.name for one in animals if not one.sex],
        "date_of_birth (such as 2021-03-15) or age (such as 12 weeks)": [
            one.name for one in animals if not (one.born or one.age)
        ],
    }
    return [
        f"The table of animals gives no {what} for {listing(names, 6)}, so the files leave it unknown."
        for what, names in lacking.items()
        if names
    ]
