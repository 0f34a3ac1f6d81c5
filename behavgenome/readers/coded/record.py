"""What a format of coded behaviour consists of, and the steps that the formats' readers share."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import ROWS, SESSIONS, Coded, stack
from behavgenome.core.timeline import SECOND
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import Sheet


class NamedFile(NamedTuple):
    path: Path
    name: str  # of its chromosome, if its times have no date; it may also give its start and its animal


class Request(NamedTuple):
    """How one [[behaviours]] entry asks for its files to be read."""

    settings: Behaviours
    mapping: Mapping | None
    timezone: str
    animals: Collection[str] = ()  # those that the study knows so far


Reader = Callable[[Sequence[NamedFile], Request], Coded]


class CodedFormat(NamedTuple):
    name: str
    read: Reader  # all of an entry's files of this format; `file_by_file` makes one from a reader of one file
    is_file: Callable[[Path], bool] | None = None  # going by the file's name or first bytes
    is_header: Callable[[list[str]], bool] | None = None  # going by a row of a table
    is_sheet: Callable[[Sheet], bool] = lambda sheet: True  # going by the cells, where the header is not enough
    # A table that is given a mapping is read as any other table, unless its own format takes that mapping.
    takes_mapping: Callable[[Mapping], bool] = lambda mapping: False
    companions: Callable[[Path], list[Path]] = lambda path: []  # the other files that reading this one opens
    mapped_table: Callable[[Path], Path] | None = None  # for a file that only lists tables, the first of them


def combine(parts: Sequence[Coded]) -> Coded:
    """Several tables as one."""
    sessions = [part.sessions for part in parts if part.sessions is not None]
    return Coded(
        stack((part.rows for part in parts), ROWS),
        stack(sessions, SESSIONS) if sessions else None,
        {animal: factors for part in parts for animal, factors in part.factors.items()},
        sum((part.set_aside for part in parts), Counter()),
        [column for part in parts for column in part.unread],
        list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def file_by_file(read_one: Callable[[NamedFile, Request], Coded]) -> Reader:
    """The reader of a format whose files have no bearing on each other."""

    def read(files: Sequence[NamedFile], request: Request) -> Coded:
        parts = []
        for file in files:
            try:
                parts.append(read_one(file, request))
            except InputError as error:
                raise error.within(file.path) from None
        return combine(parts)

    return read


def ms_per_unit(settings: Behaviours) -> float | None:
    """The length of one unit of a file's bare numbers, if the settings give it."""
    if settings.times in clock.UNITS:
        return clock.UNITS[settings.times]
    return SECOND / settings.fps if settings.fps and settings.times in (None, "frames") else None


def in_ms(table: pl.DataFrame, ms_per_unit: float) -> pl.DataFrame:
    return table.with_columns((pl.col("start", "end") * ms_per_unit).round().cast(pl.Int64))


def has_one_name(settings: Behaviours) -> bool:
    """Whether the entry says whose its files are, as `animals = ["Ada"]` does, and does not just rename one animal."""
    return len(settings.animals) == 1 and all(label == name for label, name in settings.animals.items())


def of_animal(coded: Coded, animal: str | None) -> Coded:
    """All of a file's rows and sessions under one name."""
    coded.rows = coded.rows.with_columns(animal=pl.lit(animal, pl.String))
    if coded.sessions is not None:
        coded.sessions = coded.sessions.with_columns(animal=pl.lit(animal, pl.String))
    return coded


def placed(coded: Coded, name: str, request: Request) -> Coded:
    """Put undated rows on the clock, if the study or the file's name gives their start, and fill in its animal."""
    settings, timezone = request.settings, request.timezone
    named = name_facts(name, settings.name_pattern)
    zero = clock.moment(settings.start, timezone) if settings.start else name_start(named, timezone)

    def moved(table: pl.DataFrame) -> pl.DataFrame:
        table = table.with_columns(pl.col("animal").fill_null(pl.lit(named.animal, pl.String)))
        shift = pl.when(pl.col("axis").is_null()).then(0).otherwise(zero or 0)
        return table.with_columns(pl.col("start", "end") + shift, axis=pl.lit(None, pl.String)) if zero else table

    coded.rows, coded.sessions = moved(coded.rows), None if coded.sessions is None else moved(coded.sessions)
    return coded
