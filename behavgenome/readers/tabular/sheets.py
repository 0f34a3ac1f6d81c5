"""Finding the tables in a file as people save it, with the header wherever it is.

The header is the first row, under any separator, whose cells the caller recognises.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from behavgenome.core import limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.readers.files import read_first_lines, read_lines
from behavgenome.readers.tabular import workbook
from behavgenome.readers.tabular.sheet import UNITS, Sheet, heading, text_rows

SEPARATORS = ",;\t| "
# Actiware puts several rows of statistics for each day above its header. Only a table that is known to be there is
# looked for so far down, as recognising files would otherwise be slow.
DEEPEST_HEADER = 5000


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


def _in_text(path: Path, accept: Callable[[list[str]], bool], headed: bool, separators: str, depth: int) -> list[Sheet]:
    data, is_whole = read_first_lines(path) if depth <= limits.HEADER_ROWS else (read_lines(path), True)
    rest = None if is_whole else path
    for separator in separators:
        above: list[list[str]] = []
        rows, start = text_rows(data, separator, depth), 0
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


def _in_workbook(
    path: Path, accept: Callable[[list[str]], bool], headed: bool, only: str | None, depth: int
) -> list[Sheet]:
    sheets = []
    for name, grid in workbook.grids(path, only).items():
        rows = [[(cell or "").strip() for cell in row] for row in grid.head(depth).rows()]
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
    depth: int = limits.HEADER_ROWS,
) -> list[Sheet]:
    """The tables with an accepted row among the first `depth`: at most one in text, one a sheet in a workbook."""
    if workbook.is_workbook(path):
        return _in_workbook(path, accept, headed, sheet, depth)
    return _in_text(path, accept, headed, separators, depth)


def require(path: Path, accept: Callable[[list[str]], bool], wanted: str, **where: Any) -> list[Sheet]:
    """Like `find`, but it looks further down, and a file with no such table is an error that says what was `wanted`."""
    if sheets := find(path, accept, **where) or find(path, accept, depth=DEEPEST_HEADER, **where):
        return sheets
    sheet = where.get("sheet")
    top = find(path, lambda row: sum(map(bool, row)) > 1, sheet=sheet) or find(path, any, sheet=sheet)
    seen = listing(map(quote, top[0].header), 8) if top else "nothing"
    remedy = f"Check the file, or rename its columns. Only its first {DEEPEST_HEADER:,} rows are searched"
    raise InputError(f"found no {wanted}; it starts with {seen}", remedy, path)
