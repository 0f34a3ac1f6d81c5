"""Tables that are headed with our own words, and so need no mapping."""

from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.readers import husbandry
from behavgenome.readers.tabular import pairing, sheets
from behavgenome.readers.tabular import sheet as cells
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import Sheet

_HEADINGS = {
    **{role: husbandry.COLUMNS[role] for role in ("duration", "animal", "note")},
    "start": [*husbandry.COLUMNS["start"], "start_frame", "onset", "t"],
    "end": [*husbandry.COLUMNS["end"], "end_frame", "stop_frame", "offset"],
    "start_date": ["date", "start_date"],
    "frame": ["frame"],
    "label": ["behaviour", "behavior", "event", "label"],
    "recipient": ["recipient"],
    "value": ["value"],
    "video": ["session", "session_id", "video", "video_name", "observation"],  # in each, the times start again
}


def _is_header(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1 and sheets.has(row, [*_HEADINGS["start"], "frame"])


def sessions_in(sheet: Sheet, mapped: Mapping | None = None) -> pl.DataFrame | None:
    """Each `row`, its `session` and that column's `heading`, if the table holds several sessions or videos."""
    given = mapped.positions(sheet.header).get("video") if mapped else None
    if (at := given[0] if given else sheet.column(*_HEADINGS["video"])) is None:
        return None
    table = sheet.read({"session": at}, keep_empty=True)
    # People often name only the first row of each.
    table = table.with_columns(pl.col("session").forward_fill(), heading=pl.lit(sheet.header[at]))
    return table.drop_nulls() if table["session"].drop_nulls().n_unique() > 1 else None


def holds_sessions(path: Path, mapped: Mapping | None) -> bool:
    found = sheets.find(path, mapped.is_header if mapped else _is_header)
    return bool(found) and sessions_in(found[0], mapped) is not None


def mapping(path: Path, sheet_name: str | None, are_levels: bool) -> Mapping:
    """The mapping that a table's headings spell out. With `are_levels`, each other column of numbers is a signal."""
    wanted = "time and one for each signal" if are_levels else "start, end and behaviour"
    sheet = sheets.require(path, _is_header, f"header with the columns {wanted}", sheet=sheet_name)[0]
    places = {role: [at] for role, names in _HEADINGS.items() if (at := sheet.column(*names)) is not None}
    if (status := sheet.column("status")) is not None and pairing.is_marked(sheet.read({"status": status})["status"]):
        places["status"] = [status]
    taken = {at for (at,) in places.values()}
    others = [at for at, title in enumerate(sheet.header) if title and at not in taken]
    if are_levels and "label" not in places:
        places.setdefault("value", []).extend(at for at in others if cells.are_numbers(sheet.first_cells(at)))
    if not (places.get("label") or places.get("value")):
        remedy = f"Use the columns {wanted}, or name a mapping under [sessions]"
        raise InputError("no column says what was observed", remedy, sheet.origin, sheet.first_row - 1)
    if "end" not in places and not are_levels:
        husbandry.refuse_unread_ends(sheet, taken)
    return Mapping("its own headings", {role: [sheet.header[at] for at in own] for role, own in places.items() if own})
