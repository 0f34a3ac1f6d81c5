"""One table, of delimited text or a workbook: its headings, and its cells as text or numbers."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock, limits
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.names import key
from behavgenome.core.tables import Unread
from behavgenome.readers.files import RECOPY, read_lines

_NUMBER = re.compile(r"[-+]?(\d*|\d{1,3}([.,\s']\d{3})+)([.,]\d*)?(e[-+]?\d+)?", re.IGNORECASE)
_MISSING = ["na", "n/a", "nan", "null", "none", "-", "#n/a", "<na>"]


def _with_points(text: pl.Series, commas_separate: bool) -> pl.Series:
    """Settle from the whole column whether a comma marks decimals or thousands."""
    if text.str.contains(r"\.\d{3}[.,]").any():
        text = text.str.replace_all(r"\.(\d{3})\b", "$1")
    with_comma = text.filter(text.str.contains(",", literal=True))
    if with_comma.is_empty():
        return text
    grouped = with_comma.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$").all()
    if grouped and text.str.contains(r"\.|,.*,").any():
        return text.str.replace_all(",", "", literal=True)
    if grouped and commas_separate:
        raise CellError(
            f"the comma in {quote(with_comma[0])} could mark decimals or thousands",
            "Write numbers with a decimal point and no thousands mark",
            text.index_of(with_comma[0]) or 0,
        )
    return text.str.replace(",", ".", literal=True)


def numbers(text: pl.Series, column: str, commas_separate: bool = False) -> pl.Series:
    """Numbers, with the usual spellings of 'missing' as nulls. Anything else is an error."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        text = text.set(text.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
        plain = text.str.normalize("NFKC").str.replace("\u2212", "-").str.replace_all(r"[\s'\u2019](\d{3})\b", "$1")
        values = _with_points(plain, commas_separate).cast(pl.Float64, strict=False)
    if (index := (values.is_null() & text.is_not_null()).index_of(True)) is not None:
        raise CellError(f"{column} is {quote(text[index])}, not a number", "Correct it, or leave it empty", index)
    return values


def are_numbers(text: pl.Series | Sequence[str]) -> bool:
    """Whether a column that could hold numbers or clock times holds numbers, going by most of its top."""
    top = first(text)
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in top) > len(top)


def first(text: pl.Series | Sequence[str]) -> Sequence[str]:
    return text.drop_nulls().head(100).to_list() if isinstance(text, pl.Series) else text


Columns = Mapping[str, int | None]
_NONE: Columns = {}
UNITS = {*clock.UNITS, "px", "pixels", "cm", "mm"}


@lru_cache(maxsize=2**14)
def heading(cell: str) -> tuple[str, str | None]:
    """A column's name and unit: 'Duration (min)' and 'duration_min' are both ('duration', 'min')."""
    text = key(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", cell))
    aside = re.findall(r"[(\[]([^)\]]*)[)\]]", text)
    words = re.findall(r"[^\W_]+", re.sub(r"[(\[][^)\]]*[)\]]", "", text))
    if len(words) > 1 and words[-1] in UNITS and not aside and words[-1] != "day":
        return "_".join(words[:-1]), words[-1]
    return "_".join(words), next((unit for unit in aside if unit in UNITS), None)


@dataclass
class Sheet:
    """One table. Rows are numbered as a spreadsheet shows them."""

    origin: str
    header: list[str]
    above: list[list[str]]
    top: bytes | pl.DataFrame  # the text or the cells; of a long file, only its start
    first_row: int
    separator: str = "\t"
    offset: int = 0  # of the first row in a body of text
    units: dict[int, str] = field(default_factory=dict)  # from a row of them under the header
    title: str | None = None  # of a workbook's sheet
    path: Path | None = None  # where there is more than `top`
    used: set[int] = field(default_factory=set)  # the columns that have been read

    @cached_property
    def body(self) -> bytes | pl.DataFrame:
        """Read when it is needed, as recognising a file takes only its top."""
        return read_lines(self.path) if self.path else self.top

    def first_cells(self, column: int) -> list[str]:
        """The filled cells among a column's first, as typed."""
        if isinstance(self.top, pl.DataFrame):
            cells = self.top[: limits.HEADER_ROWS, column].drop_nulls().to_list()
        else:
            cells = [row[column] for row, _ in text_rows(self.top[self.offset :], self.separator) if len(row) > column]
        return [cell.strip() for cell in cells if cell.strip() not in ("", self.header[column])]

    @cached_property
    def names(self) -> list[str]:
        return [heading(cell)[0] for cell in self.header]

    @cached_property
    def _padded(self) -> bool:
        """Whether any cell could need trimming. Looking at the bytes is far quicker than trimming them all."""
        if isinstance(self.body, pl.DataFrame):
            return True
        marks = {b" ", b'"', b"\t", b"\xa0"} - {self.separator.encode()}
        marks |= {b"\r\r"} if b"\r" in self.body else set()  # a search for two bytes is many times slower
        return any(self.body.find(mark, self.offset) >= 0 for mark in marks)

    def column(self, *aliases: str) -> int | None:
        """The position of the first of these names that the table has."""
        for alias in aliases:
            if self.names.count(alias) > 1:
                raise InputError(f"two columns are named {quote(alias)}", "Rename or remove one", self.origin)
            if alias in self.names:
                return self.names.index(alias)
        return None

    def unit(self, column: int | None) -> str | None:
        if column is None:
            return None
        return heading(self.header[column])[1] or self.units.get(column)

    def stated(self, *aliases: str) -> str | None:
        """The value beside one of these names, in the rows above the header."""
        pairs = {heading(row[0])[0]: row[1] for row in self.above if len(row) > 1 and row[1]}
        return next((pairs[alias] for alias in aliases if alias in pairs), None)

    def read(
        self, text: Columns = _NONE, numbers: Columns = _NONE, *, skim: bool = False, keep_empty: bool = False
    ) -> pl.DataFrame:
        """`row` and those of the named columns that exist. Empty rows and repeats of the header are left out.

        `skim` is for files that no person edits: other columns are not parsed, text is not trimmed, inf stays, and a
        column of whole numbers may come as integers.
        """
        texts, figures = ({k: at for k, at in part.items() if at is not None} for part in (text, numbers))
        wanted = texts | figures
        self.used.update(wanted.values())
        grid = self._grid(set(wanted.values()) if skim else None, set(figures.values()) - set(texts.values()))
        columns = {name: grid[str(at)] for name, at in wanted.items()}
        typed = [name for name, column in columns.items() if _is_text(column)]
        columns |= {name: _stripped(columns[name]) for name in typed if (not skim or name in figures) and self._padded}
        vars(self).pop("body", None)  # it may be gigabytes, and can be read again
        table = pl.DataFrame({"row": np.arange(self.first_row, self.first_row + len(grid)), **columns})
        if not keep_empty and all(column.has_nulls() for column in columns.values()):
            table = table.remove(pl.all_horizontal(pl.col(name).is_null() for name in wanted))
        if len(typed) == len(wanted):
            table = table.remove(pl.all_horizontal(pl.col(name) == self.header[at] for name, at in wanted.items()))
        for name in (name for name in figures if name in typed or not skim):
            table.replace_column(table.get_column_index(name), self.numbers(table, name, self.header[figures[name]]))
        return table

    def unread(self, harmless: str = "", could_be: tuple[str, ...] = (), rows: pl.Series | None = None) -> list[Unread]:
        """The columns that have not been read so far, but for those whose name fits the pattern `harmless`.

        `could_be` has "animal" and "cage" where no column gave them. The cells (of all rows, or of `rows`) are then
        kept, to be set against the study's names, unless they are measurements.
        """
        tops = {
            at: self.first_cells(at)
            for at, name in enumerate(self.names)
            if at not in self.used and not (name and re.fullmatch(harmless, name))
        }
        left = [at for at, top in tops.items() if top or self.names[at]]
        wanted = {at for at in left if could_be and not _are_measurements(tops[at])}
        grid = self._grid(wanted, set()) if wanted else pl.DataFrame()
        vars(self).pop("body", None)
        grid = grid[rows - self.first_row] if wanted and rows is not None else grid
        # A program's table repeats its few names, and every clip's result holds these. A facility's log has thousands.
        most = min(limits.ANIMALS, max(limits.HEADER_ROWS, len(grid) // 2)) if rows is None else len(grid)

        def described(at: int) -> Unread:
            title, values = self.header[at] or f"column {at + 1}", []
            if at in wanted and len(cells := grid[str(at)].unique(maintain_order=True)) <= most:
                values = [cell for cell in _stripped(cells).drop_nulls() if cell != title]
            return Unread(self.origin, self.first_row - 1, title, could_be, tuple(values))

        return list(map(described, left))

    def numbers(self, table: pl.DataFrame, name: str, title: str | None = None) -> pl.Series:
        """One column of `table` as finite numbers or nulls."""
        column = table[name]
        if _is_text(column):
            with self.located(table):
                column = numbers(column, title or name, self.separator == ",")
        return column if math.isfinite(column.sum()) else column.set(~column.is_finite().fill_null(True), None)

    @contextmanager
    def located(self, table: pl.DataFrame) -> Iterator[None]:
        """Name the file and row of a fault in one of `table`'s columns, or in several joined end to end."""
        try:
            yield
        except CellError as error:
            row = table["row"][error.index % len(table)]
            raise InputError(error.problem, error.remedy, self.origin, row) from None

    def refuse(self, table: pl.DataFrame, wrong: pl.Expr | pl.Series | np.ndarray, problem: str, remedy: str) -> None:
        """Stop at the first row that is `wrong`. Its cells fill the {braces} in `problem`."""
        found = table.select(wrong).to_series() if isinstance(wrong, pl.Expr) else wrong
        if found.any():
            row = table.row(pl.Series(found).index_of(True) or 0, named=True)
            shown = {name: "empty" if cell is None else quote(_plain(cell)) for name, cell in row.items()}
            raise InputError(problem.format(**shown), remedy, self.origin, row["row"])

    def require_whole(self) -> None:
        """A program writes whole rows, so a short last one means that the file was cut off."""
        if isinstance(self.body, pl.DataFrame):
            return
        last = self.body[max(self.body.rfind(b"\n") + 1, self.offset) :]
        if last.strip() and last.count(self.separator.encode()) < len(self.header) - 1:
            row = self.first_row + self.body.count(b"\n", self.offset)
            problem = f"the file is cut off after {quote(last.decode()[-60:])}"
            raise InputError(problem, f"{RECOPY}, or delete that last row", self.origin, row)

    def _types_to_try(self, numeric: set[int], skim: bool) -> Iterator[dict[str, pl.DataType]]:
        """The types of the numeric columns, quickest first. Integers are a sixth quicker to parse than decimals."""
        decimals: dict[str, pl.DataType] = {str(at): pl.Float64() for at in numeric}
        if skim and numeric and isinstance(self.top, bytes):
            first = self.top[self.offset : self.top.find(b"\n", self.offset)].split(self.separator.encode())
            if integers := {str(at): pl.Int64() for at, cell in enumerate(first) if at in numeric and cell.isdigit()}:
                yield decimals | integers
        if numeric:
            yield decimals
        yield {}

    def _grid(self, columns: set[int] | None, numeric: set[int]) -> pl.DataFrame:
        """The cells, under their positions. Numbers are parsed as they are read, unless one of them is unusual."""
        names = [str(at) for at in range(len(self.header))]
        if isinstance(self.body, pl.DataFrame):
            return self.body.rename(dict(zip(self.body.columns, names, strict=True)))
        for types in self._types_to_try(numeric, skim=columns is not None):
            with suppress(pl.exceptions.PolarsError):
                grid = pl.scan_csv(
                    self.body,
                    separator=self.separator,
                    skip_lines=self.body.count(b"\n", 0, self.offset),
                    has_header=False,
                    new_columns=names,
                    infer_schema=False,
                    schema_overrides=types,
                )
                return (grid.select(map(str, columns)) if columns else grid).collect(engine="in-memory")
        return pl.DataFrame(
            self._slow_rows(self.body[self.offset :].decode()), schema=dict.fromkeys(names, pl.String), orient="row"
        )

    def _slow_rows(self, text: str) -> list[list[str | None]]:
        """The slow way, which takes a stray quote as text and can name the row that is too long."""
        width, rows = len(self.header), []
        lines = csv.reader(io.StringIO(text), delimiter=self.separator, strict=True)
        try:
            for row in lines:
                if any(cell.strip() for cell in row[width:]):
                    raise csv.Error(f"{len(row)} cells under {width} headings, ending {quote(row[-1])}")
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
        except csv.Error as error:
            remedy = f"Put a pair of double quotes around any cell that holds {quote(self.separator)} or a quote"
            raise InputError(f"cannot be split ({error})", remedy, self.origin, self.first_row + len(rows)) from None
        return rows


def _are_measurements(top: list[str]) -> bool:
    """Whether most cells have decimals. Parsing such columns of a tracker's table would only slow it."""
    return 2 * sum(bool(re.fullmatch(r"[-+]?\d*[.,]\d{3,}(e[-+]?\d+)?", cell)) for cell in top) > len(top)


def _plain(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _is_text(column: pl.Series) -> bool:
    return column.dtype == pl.String


def _stripped(column: pl.Series) -> pl.Series:
    if not _is_text(column):
        return column
    column = column.str.strip_chars()
    blank = (column == "").fill_null(False)
    return column.set(blank, None) if blank.any() else column


def text_rows(data: bytes, separator: str, most: int = limits.HEADER_ROWS) -> Iterator[tuple[list[str], int]]:
    """The top rows, each with the offset at which it ends."""
    stream = io.BytesIO(data)
    lines = csv.reader((line.decode() for line in stream), delimiter=separator, skipinitialspace=True)
    try:
        for row in islice(lines, most):
            yield [cell.strip() for cell in row], stream.tell()
    except csv.Error:
        return


_MOST = 10**10  # a year at 300 frames a second


def whole_frames(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its `frame` column as integers."""
    frame = table["frame"].to_numpy()
    whole = frame.astype(np.int64) if (right := (frame >= 0) & (frame <= _MOST)).all() else np.floor(frame)
    remedy = "Correct it to a whole number, or delete the row"
    sheet.refuse(table, ~(right & (whole == frame)), "the frame number is {frame}", remedy)
    return table.clone().replace_column(table.get_column_index("frame"), pl.Series("frame", whole))
