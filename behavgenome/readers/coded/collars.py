"""Activity collars and watches: AWD files, and Actiware's exports.

Such a device counts epochs from its start, and knows nothing of summer time. So only its first epoch is placed by
the clock, and the others follow it.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock
from behavgenome.core.clock import DateOrder
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.tables import Coded, Unread, refuse
from behavgenome.core.timeline import HOUR, MINUTE, SECOND
from behavgenome.readers.clip_names import clip_name, name_facts
from behavgenome.readers.coded import epochs
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, combine, file_by_file, has_one_name
from behavgenome.readers.files import RECOPY, read_text
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.sheet import Sheet

_AWD_HEADER = 7  # lines: name, date, time, the epoch's code, age, serial number and sex
_AWD_SECONDS = {"1": 15, "2": 30, "4": 60, "8": 120, "20": 300, "81": 2, "C1": 5, "C2": 10}
_AWD_EPOCH = r"^(?<value>\d+(?:\.\d+)?)(?:\s*,\s*(?<second>-?[\d.]+))?\s*(?<marker>M)?$"
_GIVE_DURATION = 'Give the length of an epoch under its [[behaviours]], as in duration = "30s"'


def _wearer(stated: str | None, file: NamedFile, request: Request) -> pl.Expr:
    """The animal that the study names, or else the one that the file does, or else the file's own name."""
    if has_one_name(request.settings):
        return pl.lit(None, pl.String)
    named = name_facts(file.name, request.settings.name_pattern).animal
    return pl.lit(named or stated or Path(clip_name(file.path)).stem)


def _counts(table: pl.DataFrame, first: int, length: int, animal: pl.Expr, origin: str) -> Coded:
    """`table` has each epoch's `number`, counted from 0, and its `value`."""
    start = first + pl.col("number").cast(pl.Int64) * length
    table = table.with_columns(start=start, end=start + length, animal=animal, label=pl.lit(epochs.ACTIVITY))
    return epochs.counts(table, origin)


def _read_awd(file: NamedFile, request: Request) -> Coded:
    settings, origin = request.settings, str(file.path)
    lines = pl.Series(read_text(file.path).split("\n")).str.strip_chars()
    if len(lines) <= _AWD_HEADER:
        raise InputError(f"the file has no epochs under its {_AWD_HEADER} lines of header", RECOPY)
    name, day, time, code = lines[:4]
    try:
        begun = clock.to_instants(clock.parse(pl.Series([f"{day} {time}"]), settings.date_order), request.timezone)
    except CellError as error:
        raise InputError(error.problem, "Lines 2 and 3 must be like 14-May-2024 and 10:00", origin, 2) from None
    if not (seconds := settings.duration or _AWD_SECONDS.get(code.upper())):
        raise InputError(f"{quote(code)} is no known code for the length of an epoch", _GIVE_DURATION, origin, 4)
    table = lines.to_frame("text").with_row_index("row", 1)[_AWD_HEADER:].filter(pl.col("text") != "")
    table = table.with_columns(pl.col("text").str.extract_groups(_AWD_EPOCH).struct.unnest(), origin=pl.lit(origin))
    refuse(table.filter(pl.col("value").is_null()), lambda row: f"{quote(row['text'])} is not a count", "Correct it")
    table = table.with_row_index("number").with_columns(pl.col("value").cast(pl.Float64))
    coded = _counts(table, begun[0], round(seconds * SECOND), _wearer(name, file, request), origin)
    extras = {"second": "second channel", "marker": "marker"}
    coded.unread = [Unread(origin, _AWD_HEADER, title) for column, title in extras.items() if table[column].count()]
    return coded


def _is_actiware_header(row: list[str]) -> bool:
    return sheets.has(row, ["line"], ["date"], ["time"], ["activity"])


def _is_actiware(row: list[str]) -> bool:
    """Its title tells an export, as pages of statistics come before the epochs."""
    return bool(row) and (row[0].lower().startswith("actiware export file") or _is_actiware_header(row))


def _stamps(sheet: Sheet, table: pl.DataFrame, order: DateOrder | None) -> tuple[pl.DataFrame, pl.Series]:
    """The rows' parsed stamps, and the milliseconds of each by the clock's face."""
    (parsed,) = stamps.parse(sheet, table, [("date", "time")], order)
    face = parsed["day"] + parsed["time"]
    sheet.refuse(table, face.is_null(), "the epoch has no date or no time", "Fill it in")
    return parsed, face


def _date_order(sheet: Sheet, table: pl.DataFrame) -> DateOrder | None:
    """Days follow one another, so read in the wrong order, the dates of a week lie months apart."""
    days, spans = table.unique("date", maintain_order=True), {}
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    for order in orders:
        with suppress(InputError):
            spans[order] = np.ptp(_stamps(sheet, days, order)[1].to_numpy())
    return min(spans, key=spans.__getitem__) if len(set(spans.values())) == 2 else None


def _epoch_ms(sheet: Sheet, table: pl.DataFrame, face: pl.Series, request: Request) -> int:
    if request.settings.duration:
        return round(request.settings.duration * SECOND)
    if stated := sheet.stated("epoch_length"):
        return clock.duration(stated)
    if usual := pl.select((face.diff() / table["number"].diff()).median()).item():
        return max(1, round(usual))
    raise InputError("the file does not say how long an epoch is", _GIVE_DURATION, sheet.origin)


def _actiware_sheet(sheet: Sheet, file: NamedFile, request: Request) -> Coded:
    text = {"date": sheet.column("date"), "time": sheet.column("time"), "status": sheet.column("interval_status")}
    table = sheet.read(
        text, {"line": sheet.column("line"), "value": sheet.column("activity"), "off": sheet.column("off_wrist_status")}
    )
    if table.is_empty():
        return combine([])
    sheet.refuse(table, table["line"].is_null(), "the epoch has no line number", "Fill it in, or delete the row")
    table = table.sort("line", maintain_order=True).with_columns(number=pl.col("line") - pl.col("line").min())
    sheet.refuse(table, ~table["line"].is_first_distinct(), "a second epoch has the line {line}", "Delete one of them")
    parsed, face = _stamps(sheet, table, request.settings.date_order or _date_order(sheet, table))
    length = _epoch_ms(sheet, table, face, request)
    # An export may follow summer time, and a spreadsheet may have dropped the seconds.
    drift = (face - face[0] - table["number"] * length).abs()
    problem = f"the time {{date}} {{time}} does not fit line {{line}} of epochs that last {length / SECOND:g} s"
    sheet.refuse(table, (drift >= MINUTE) & ((drift - HOUR).abs() >= MINUTE), problem, RECOPY)
    if "off" in table:
        table = table.with_columns(value=pl.when(pl.col("off").ne_missing(1)).then("value"))
    if "status" in table:
        table = table.with_columns(
            value=pl.when(pl.col("status").str.to_lowercase().ne_missing("excluded")).then("value")
        )
    with sheet.located(table):
        first = clock.to_instants(parsed.head(1), request.timezone)[0]
    coded = _counts(table, first, length, _wearer(sheet.stated("identity"), file, request), sheet.origin)
    coded.unread = sheet.unread()
    return coded


def _read_actiware(file: NamedFile, request: Request) -> Coded:
    found = sheets.require(
        file.path, _is_actiware_header, "header with Line, Date, Time and Activity", sheet=request.settings.sheet
    )
    return combine([_actiware_sheet(sheet, file, request) for sheet in found])


def _is_awd(path: Path) -> bool:
    return bool(re.search(r"\.awd(\.gz)?$", path.name, re.IGNORECASE))


AWD = CodedFormat("awd", file_by_file(_read_awd), is_file=_is_awd)
ACTIWARE = CodedFormat("actiware", file_by_file(_read_actiware), is_header=_is_actiware)
