"""A table with a row for each animal, and a column for its group and each other factor."""

from pathlib import Path

import polars as pl

from behavgenome.core.names import key
from behavgenome.readers import sheets

_ANIMAL = ("animal", "animal_id", "animal_name", "subject", "individual", "name", "id")


def is_header(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1 and sheets.has(row, _ANIMAL)


def read(path: Path) -> dict[str, dict[str, str]]:
    sheet = sheets.require(path, is_header, "header with the columns animal and group")[0]
    animal = sheet.column(*_ANIMAL)
    titles = {f"factor{at}": at for at, title in enumerate(sheet.header) if title and at != animal}
    table = sheet.read({"animal": animal, **titles})
    sheet.refuse(table, table["animal"].is_null(), "the animal has no name", "Fill it in, or delete the row")
    again = ~pl.Series([key(name) for name in table["animal"]], dtype=pl.String).is_first_distinct()
    sheet.refuse(table, again, "{animal} is listed twice", "Keep one row")
    rows = table.iter_rows(named=True)
    return {row["animal"]: {sheet.header[at]: row[name] for name, at in titles.items() if row[name]} for row in rows}
