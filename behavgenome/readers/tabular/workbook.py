"""A workbook's cells as text.

fastexcel reads them. Two things that it does not tell are looked up in an xlsx file's XML: how much memory a sheet
would take, and which cells show a time of day.
"""

import re
from contextlib import nullcontext
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.names import pick
from behavgenome.readers.files import OLD_EXCEL, ZIP, most_unpacked, read_bytes, understood

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*><[vif]')
_MIDNIGHT = " 00:00:00"
_BUILT_IN_TIMES = ("18", "19", "20", "21", "22", "45", "46", "47")  # Excel's own number formats with a time of day
_NO_CODES = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')  # in a number format: fixed text, colours and languages
_STYLES = "xl/styles.xml"


def is_workbook(path: Path) -> bool:
    return read_bytes(path, 4) in (ZIP, OLD_EXCEL)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)


def _check_size(archive: ZipFile, path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray value far from its table would take gigabytes."""
    unpacked = sum(part.file_size for part in archive.filelist)
    limits.check(unpacked >> 20, most_unpacked(path) >> 20, "MB in it, unpacked", "Save it as CSV", path)
    for part in (part for part in archive.filelist if re.match(r"xl/worksheets/[^/]+$", part.filename)):
        most = max(limits.CELLS, part.file_size)
        with archive.open(part) as file:
            stated = _EXTENT.search(file.read(4096))
        if stated and _column_number(stated[1]) * int(stated[2]) <= most:
            continue
        # Formatting alone often stretches the stated extent, and does no harm.
        cells = _FILLED.findall(archive.read(part)) or [(b"A", b"1")]
        widest = max({letters for letters, _ in cells}, key=_column_number)
        if _column_number(widest) * int(cells[-1][1]) > most:
            problem = f"its values reach column {widest.decode()} and row {int(cells[-1][1])}, with few in between"
            raise InputError(problem, "Press Ctrl+End to find the stray cell, and clear it", path)


def _elements(archive: ZipFile, part: str, where: str) -> list[dict[str, str]]:
    """The attributes, without their namespaces, of some elements of one of the archive's files."""
    found = ElementTree.fromstring(archive.read(part)).iterfind(where)
    return [{name.rpartition("}")[2]: value for name, value in element.items()} for element in found]


def _sheet_part(archive: ZipFile, sheet: str) -> str:
    links = {one["name"]: one["id"] for one in _elements(archive, "xl/workbook.xml", "{*}sheets/*")}
    targets = {one["Id"]: one["Target"] for one in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    return "xl/" + targets[links[sheet]].removeprefix("/").removeprefix("xl/")


def _styles_with_time(archive: ZipFile) -> set[str]:
    if _STYLES not in archive.namelist():
        return set()
    codes = {one["numFmtId"]: one["formatCode"] for one in _elements(archive, _STYLES, "{*}numFmts/*")}
    timed = {number for number, code in codes.items() if re.search("[hHsS]", _NO_CODES.sub("", code))}
    timed.update(_BUILT_IN_TIMES)
    styles = _elements(archive, _STYLES, "{*}cellXfs/*")
    return {str(at) for at, style in enumerate(styles) if style.get("numFmtId") in timed}


def _cells_with_time(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column, in the sheet's grid, of each value whose format shows a time of day."""
    part, styles = _sheet_part(archive, sheet), _styles_with_time(archive)
    if not styles:
        return []
    timed, filled, row = [], set(), 0
    with archive.open(part) as file:
        for cells in (element for _, element in ElementTree.iterparse(file) if element.tag.endswith("}row")):
            row, column = int(cells.get("r", row + 1)), 0  # a row or cell with no address follows the one before
            for cell in cells:
                column = _column_number(cell.get("r", "").rstrip("0123456789").encode()) or column + 1
                if any(inner.tag.endswith("}is") or (inner.tag.endswith("}v") and inner.text) for inner in cell):
                    filled.add(column)
                    if cell.get("s", "0") in styles:
                        timed.append((row, column))
            cells.clear()
    left = min(filled)  # fastexcel leaves out empty columns on the left
    return [(row - 1, column - left) for row, column in timed]


def _as_shown(grid: pl.DataFrame, archive: ZipFile | None, sheet: str) -> pl.DataFrame:
    """Excel stores a time with a dummy date, and a date with a dummy time."""
    grid = grid.select(pl.all().str.replace(r"^1899-12-3[01] (\d\d:)", "$1"))
    if not any(column.str.ends_with(_MIDNIGHT).any() for column in grid):
        return grid
    # A date alone is a whole day and midnight is a moment. Only the cell's format tells them apart.
    timed, rows = _cells_with_time(archive, sheet) if archive else [], pl.int_range(len(grid), eager=True)
    return pl.DataFrame(
        column.zip_with(rows.is_in([row for row, at in timed if at == index]), column.str.strip_suffix(_MIDNIGHT))
        for index, column in enumerate(grid)
    )


def grids(path: Path, only: str | None = None) -> dict[str, pl.DataFrame]:
    """The cells of each sheet that has any, or of `only` one, from its first row."""
    import fastexcel

    with understood(path, "a workbook"), ZipFile(path) if read_bytes(path, 4) == ZIP else nullcontext() as archive:
        if archive:
            _check_size(archive, path)
        book = fastexcel.read_excel(path)
        names = [pick(only, book.sheet_names, "sheet")] if only else book.sheet_names
        sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names)
        return {sheet.name: _as_shown(sheet.to_polars(), archive, sheet.name) for sheet in sheets if sheet.height}
