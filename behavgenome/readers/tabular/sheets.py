"""Finding the tables in a file as people save it, with the header wherever it is.

The header is the first row, under any separator, whose cells the caller recognises.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import pick
from behavgenome.readers.files import (
    OLD_EXCEL,
    ZIP,
    most_unpacked,
    read_bytes,
    read_first_lines,
    understood,
)
from behavgenome.readers.tabular.sheet import UNITS, Sheet, heading, text_rows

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


SEPARATORS = ",;\t| "


def has(row: Sequence[str], *columns: Iterable[str]) -> bool:
    """Whether a row holds one of the names of each column."""
    names = {heading(cell)[0] for cell in row}
    return all(not names.isdisjoint(aliases) for aliases in columns)


def _units(row: Sequence[str]) -> dict[int, str]:
    """The cells of a row that holds nothing but units."""
    cells = {at: cell.strip("()[] ").lower() for at, cell in enumerate(row) if cell}
    known = [cell in UNITS for cell in cells.values()]
    wordy = any(re.search(r"^[-+]?[\d.]|\w{9}", cell) for cell in cells.values())
    return cells if any(known) and not wordy else {}


def _in_text(path: Path, accept: Callable[[list[str]], bool], headed: bool, separators: str) -> list[Sheet]:
    data, is_whole = read_first_lines(path)
    rest = None if is_whole else path
    for separator in separators:
        above: list[list[str]] = []
        rows, start = text_rows(data, separator), 0
        for row, end in rows:
            if accept(row) and not headed:
                return [Sheet(str(path), _numbered(row), above, data, len(above) + 1, separator, start, path=rest)]
            if accept(row):
                below, after = next(rows, ([], end))
                units = _units(below)
                first = len(above) + 2 + bool(units)
                return [Sheet(str(path), row, above, data, first, separator, after if units else end, units, path=rest)]
            above.append(row)
            start = end
    return []


def _numbered(row: Sequence[str]) -> list[str]:
    return [f"column {number}" for number in range(1, len(row) + 1)]


def _in_workbook(path: Path, accept: Callable[[list[str]], bool], headed: bool, only: str | None) -> list[Sheet]:
    sheets = []
    for name, grid in grids(path, only).items():
        rows = [[(cell or "").strip() for cell in row] for row in grid.head(limits.HEADER_ROWS).rows()]
        if (at := next((i for i, row in enumerate(rows) if accept(row)), None)) is not None:
            units = _units(rows[at + 1]) if headed and at + 1 < len(rows) else {}
            header, first = rows[at] if headed else _numbered(rows[at]), at + headed + bool(units)
            origin = f"{path}, sheet {quote(name)}"
            sheets.append(Sheet(origin, header, rows[:at], grid[first:], first + 1, units=units, title=name))
    return sheets


def find(
    path: Path,
    accept: Callable[[list[str]], bool],
    *,
    headed: bool = True,
    sheet: str | None = None,
    separators: str = SEPARATORS,
) -> list[Sheet]:
    """The file's tables that start with an accepted row: at most one in text, one a sheet in a workbook."""
    if read_bytes(path, 4) in (ZIP, OLD_EXCEL):
        return _in_workbook(path, accept, headed, sheet)
    return _in_text(path, accept, headed, separators)


def require(path: Path, accept: Callable[[list[str]], bool], wanted: str, **where: Any) -> list[Sheet]:
    """Like `find`, but a file with no such table is an error that says what was `wanted`."""
    if sheets := find(path, accept, **where):
        return sheets
    sheet = where.get("sheet")
    top = find(path, lambda row: sum(map(bool, row)) > 1, sheet=sheet) or find(path, any, sheet=sheet)
    seen = listing(map(quote, top[0].header), 8) if top else "nothing"
    raise InputError(f"found no {wanted}; it starts with {seen}", "Check the file, or rename its columns", path)
