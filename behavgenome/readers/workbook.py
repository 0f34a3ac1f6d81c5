"""Excel workbooks as grids of text."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.names import pick
from behavgenome.readers.files import RECOPY, ZIP, read_bytes

_MIDNIGHT = " 00:00:00"


def grids(path: Path, only: str | None = None) -> Iterator[tuple[str, pl.DataFrame]]:
    """The name and cells of each sheet, from A1."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        for name in [pick(only, book.sheet_names, "sheet")] if only else book.sheet_names:
            grid = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            if not grid.is_empty():
                yield name, _as_shown(grid, path, name)
    except fastexcel.FastExcelError:
        raise InputError("the workbook is cut off or damaged", RECOPY, path) from None


def _as_shown(grid: pl.DataFrame, path: Path, sheet: str) -> pl.DataFrame:
    """Excel stores a time with a dummy date, and a date with a dummy time."""
    grid = grid.select(pl.all().str.replace(r"^1899-12-3[01] (\d\d:)", "$1"))
    if not any(column.str.ends_with(_MIDNIGHT).any() for column in grid):
        return grid
    # A date alone is a whole day and midnight is a moment. Only the cell's format tells them apart.
    timed = _timed_midnights(path, sheet) if read_bytes(path, 4) == ZIP else set()
    return pl.DataFrame(
        column.str.strip_suffix(_MIDNIGHT).zip_with(
            ~pl.int_range(len(grid), eager=True).is_in([row for row, at in timed if at == index]), column
        )
        for index, column in enumerate(grid)
    )


def _timed_midnights(path: Path, sheet: str) -> set[tuple[int, int]]:
    import openpyxl
    from openpyxl.styles.numbers import is_datetime

    with path.open("rb") as file:
        rows = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet].iter_rows()
        cells = [cell for row in rows for cell in row if cell.value is not None]
        left = min(cell.column for cell in cells)  # fastexcel leaves out empty columns on the left
        timed = (cell for cell in cells if cell.is_date and is_datetime(cell.number_format) != "date")
        return {(cell.row - 1, cell.column - left) for cell in timed}
