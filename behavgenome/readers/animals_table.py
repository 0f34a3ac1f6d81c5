"""A table with a row for each animal, and a column for its group and each other factor."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.names import key
from behavgenome.readers.tabular import sheets

# Species by which tables head their column of animals, as a pattern.
SPECIES = "monkey|macaque|baboon|mouse|rat|cow|pig|sheep|goat|horse|dog|cat|hen|bird|fish"
# Here a bare name or id is the animal's. In a log it could be a person's, so logs have a list of their own.
ANIMAL = ("animal", "animal_id", "animal_name", "subject", "subject_id", "individual", "monkey", "mouse", "name", "id")
_TOTAL = r"(?i)^(grand |sub-?)?(totals?|sum|mean|average|avg|median)( animals| \(.*\))?:?$|^n ?= ?\d+$"
_SPREAD = r"(?i)^(sd|stdev|std\.? ?dev|sem):?$"


class Listed(NamedTuple):
    """Each animal's factors, and where the study gives them."""

    factors: dict[str, dict[str, str]]
    origin: str | None = None
    rows: Mapping[str, int] = {}
    totals: Sequence[int] = ()  # the rows that were set aside


def is_summary(name: pl.Expr) -> pl.Expr:
    """Which rows sum up the others. SD is an animal's initials, unless there is a mean or a total too."""
    total = name.str.contains(_TOTAL).fill_null(False)
    return total | (name.str.contains(_SPREAD).fill_null(False) & total.any())


def is_header(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1 and sheets.has(row, ANIMAL)


def read(path: Path) -> Listed:
    sheet = sheets.require(path, is_header, "header with the columns animal and group")[0]
    animal = sheet.column(*ANIMAL)
    titles = {f"factor{at}": at for at, title in enumerate(sheet.header) if title and at != animal}
    table = sheet.read({"animal": animal, **titles})
    summary = is_summary(pl.coalesce("animal", *titles))
    totals, table = table.filter(summary)["row"].to_list(), table.remove(summary)
    sheet.refuse(table, table["animal"].is_null(), "the animal has no name", "Fill it in, or delete the row")
    again = ~pl.Series([key(name) for name in table["animal"]], dtype=pl.String).is_first_distinct()
    sheet.refuse(table, again, "{animal} is listed twice", "Keep one row")
    rows = table.iter_rows(named=True)
    factors = {row["animal"]: {sheet.header[at]: row[name] for name, at in titles.items() if row[name]} for row in rows}
    return Listed(factors, sheet.origin, dict(table["animal", "row"].iter_rows()), totals)
