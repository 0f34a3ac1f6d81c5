"""Excel workbooks as grids of text."""

import re
from functools import reduce
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.names import pick
from behavgenome.readers.files import ZIP, most_unpacked, read_bytes, understood

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*><[vif]')
_MIDNIGHT = " 00:00:00"


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray value far from its table would take gigabytes."""
    with ZipFile(path) as book:
        unpacked = sum(part.file_size for part in book.filelist)
        limits.check(unpacked >> 20, most_unpacked(path) >> 20, "MB in it, unpacked", "Save it as CSV", path)
        for part in (part for part in book.filelist if re.match(r"xl/worksheets/[^/]+$", part.filename)):
            most = max(limits.CELLS, part.file_size)
            with book.open(part) as file:
                stated = _EXTENT.search(file.read(4096))
            if stated and _column_number(stated[1]) * int(stated[2]) <= most:
                continue
            # Formatting alone often stretches the stated extent, and does no harm.
            cells = _FILLED.findall(book.read(part)) or [(b"A", b"1")]
            widest = max({letters for letters, _ in cells}, key=_column_number)
            if _column_number(widest) * int(cells[-1][1]) > most:
                problem = f"its values reach column {widest.decode()} and row {int(cells[-1][1])}, with few in between"
                raise InputError(problem, "Press Ctrl+End to find the stray cell, and clear it", path)


def grids(path: Path, only: str | None = None) -> dict[str, pl.DataFrame]:
    """The cells of each sheet, from A1."""
    import fastexcel

    with understood(path, "a workbook"):
        if read_bytes(path, 4) == ZIP:
            _check_size(path)
        book = fastexcel.read_excel(path)
        names = [pick(only, book.sheet_names, "sheet")] if only else book.sheet_names
        sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names)
        return {sheet.name: _as_shown(sheet.to_polars(), path, sheet.name) for sheet in sheets if sheet.height}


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
