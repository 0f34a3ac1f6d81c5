"""Which factors of a sessions table are compared, and in what order their levels stand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import counted, listing, quote
from behavgenome.core.names import key, natural, pick
from behavgenome.stats._data.observations import Animal, Observations, TooLittle

MOST_LEVELS = 12
_REFERENCES = (
    *("baseline", "before", "control", "ctrl", "none", "off", "placebo", "pre", "saline", "sham", "untreated"),
    *("veh", "vehicle", "wild type", "wild-type", "wildtype", "wt"),
)


class Factors(NamedTuple):
    of_animal: list[str]
    of_session: list[str]
    asked: str | None  # the one that every test must be about
    notes: list[str]


def in_order(levels: Iterable[str]) -> list[str]:
    """A level that is named like a control comes first, so that a difference is the treatment's. Numbers rise."""

    def place(level: str) -> tuple[bool, float, list[str]]:
        try:
            amount = float(level.split(maxsplit=1)[0])
        except (ValueError, IndexError):
            amount = float("inf")
        return key(level) not in map(key, _REFERENCES), amount, natural(level)

    return sorted(sorted(set(levels)), key=place)


def _animals_by_level(observations: Observations, animals: Sequence[Animal], factor: str) -> list[int]:
    if factor in observations.sessions.changing:
        rows = observations.sessions.rows.select("animal", level=pl.col(factor))
    else:
        given = [(animal.name, animal.factors.get(factor)) for animal in animals]
        rows = pl.DataFrame(given, {"animal": pl.String, "level": pl.String}, orient="row")
    rows = rows.filter(pl.col("animal").is_in([animal.name for animal in animals])).drop_nulls().unique()
    return rows["level"].value_counts()["count"].to_list()


def choose(observations: Observations, animals: Sequence[Animal], by: str | None) -> Factors:
    """Every factor that sorts the animals into a few levels. With `by`, that one and those of the other kind."""
    sessions = observations.sessions
    known = {factor for animal in observations.animals.values() for factor in animal.factors}
    asked = pick(by, known | set(sessions.factors), "factor") if by else None
    if asked and len(_animals_by_level(observations, animals, asked)) > MOST_LEVELS:
        raise TooLittle(f"{quote(asked)} has more than {MOST_LEVELS} levels", "Choose another factor or fewer animals")
    usable, unfit = [asked] if asked else [], []
    for factor in dict.fromkeys(["group", *sessions.factors]):
        if asked and (factor in sessions.changing) == (asked in sessions.changing):
            continue
        sizes = _animals_by_level(observations, animals, factor)
        if len(sizes) <= MOST_LEVELS and sum(size > 1 for size in sizes) > 1:
            usable.append(factor)
        elif (len(sizes) > 1 or factor in sessions.changing) and not asked:
            unfit.append(factor)
    of_session = [factor for factor in usable if factor in sessions.changing]
    notes = [
        f"The tests of {factor} leave out {counted(empty, 'session')} in which it is empty."
        for factor in of_session
        if (empty := sessions.each[factor].null_count())
    ]
    if unfit:
        notes.append(
            f"Not compared: {listing(unfit)}. A factor needs 2 to {MOST_LEVELS} levels, two of which have at least "
            "2 animals. An empty cell is no level."
        )
    return Factors([factor for factor in usable if factor not in of_session], of_session, asked, notes)
