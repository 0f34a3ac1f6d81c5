"""A mapping for a table that nobody has described, from its headings and its cells, and what is in doubt about it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import listing, quote
from behavgenome.core.names import key
from behavgenome.readers import husbandry
from behavgenome.readers.animals_table import SPECIES
from behavgenome.readers.tabular import sheet as cells
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, heading

_WHO = f"(?:id|ind|indiv|individual|animal|subject|{SPECIES}|calf|sow|fly|chimp)"
_NUMBERED = "(?:_?(?:id|name|number|no|nr|num|tag|file))?"
_PEOPLE = "observer|coder|rater|scorer|experimenter|technician|initials"
_NOT_ANIMALS = f"(?!{_PEOPLE}|session|trial|video|obs|event|row|record|study|behav|group|camera|cage)"
_ANY_TIME = ".*_time"  # as likely a reaction time as a start
# For each role, the headings in the order of trust.
_HEADINGS = {
    "start": ["t", "onset", ".*start.*", ".*begin.*", ".*stamp.*", _ANY_TIME],
    "end": ["offset", "(?!friend|weekend).*end(_?t|_?time)?", "end_(?!date).*", ".*stop.*"],
    "label": ["behaviou?rs?(_.*)?", "action", "act", "state", "nature", "code", "category"],
    "animal": [
        *("actor", "focal.*", f"{_WHO}_?1", f"{_WHO}{_NUMBERED}", "(ear_?)?tag", "rfid", "name", "initiator"),
        *(".*animal.*", ".*subject.*", f"{_NOT_ANIMALS}.*_id"),
    ],
    "recipient": ["recipient", "receiver", f"{_WHO}_?2", "partner", "target"],
    "frame": ["frame(_.*)?"],
    "video": [f"(video|movie|clip|media|file){_NUMBERED}"],
}
_SESSION = f"(session|observation|recording){_NUMBERED}"
_TIMES = ("start", "start_date", "frame")
_STAMP = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[ T]+\d{1,2}:\d\d"
_TERMS = {"start_date": "date", "label": "data_types", "animal": "track", "value": "data_value", "phase": "chrom"}


class Proposed(NamedTuple):
    text: str  # of a mapping file
    doubts: list[str]  # questions whose answers would change a result
    names_animals: bool
    focal: bool  # a heading speaks of a focal animal


def is_behavioural(row: list[str]) -> bool:
    """Whether a header speaks of behaviour or its amount, where a husbandry log has events."""
    return sheets.has(row, ["behavior", "behaviour", "value", "amount", "recipient"])


def roles_by_name(names: list[str]) -> dict[int, str]:
    roles: dict[int, str] = {}
    listed = {role: aliases for role, aliases in husbandry.COLUMNS.items() if role != "status"}
    for role, patterns in (("label", ["behaviou?r"]), ("phase", ["phase"]), *listed.items(), *_HEADINGS.items()):
        ranked = (at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name))
        if role not in roles.values() and (at := next((at for at in ranked if at not in roles), None)) is not None:
            roles[at] = role
    return roles


def _is_header(row: list[str]) -> bool:
    roles = roles_by_name([heading(cell)[0] for cell in row]).values()
    return sum(map(bool, row)) > 1 and not set(_TIMES).isdisjoint(roles)


def _column(roles: dict[int, str], *wanted: str) -> int | None:
    """The column of the first of these roles that has one."""
    return next((at for role in wanted for at in roles if roles[at] == role), None)


def _is_vague_start(sheet: Sheet, roles: dict[int, str], columns: list[pl.Series]) -> bool:
    """Whether the start holds no clock times, and is only called some kind of time."""
    if (at := _column(roles, "start")) is None or columns[at].head(1000).str.contains(r"\d:\d\d").any():
        return False
    known = [*husbandry.COLUMNS["start"], *(pattern for pattern in _HEADINGS["start"] if pattern != _ANY_TIME)]
    return not any(re.fullmatch(pattern, sheet.names[at]) for pattern in known)


def _roles(sheet: Sheet, columns: list[pl.Series]) -> dict[int, str]:
    roles = roles_by_name(sheet.names)
    free = (at for at, column in enumerate(columns) if at not in roles and column.count())
    stamped = next((at for at in free if columns[at].head(100).str.contains(_STAMP).all()), None)
    if stamped is not None and _is_vague_start(sheet, roles, columns):
        roles = {at: role for at, role in roles.items() if role != "start"} | {stamped: "start"}
    if not columns[_column(roles, *_TIMES) or 0].head(1000).str.contains(r"\d").any():
        return {}
    if (at := _column(roles, "animal")) is not None and sheet.names[at] == "id" and _counts_rows(columns[at]):
        others = [name if other != at else "" for other, name in enumerate(sheet.names)]
        roles = {other: role for other, role in roles_by_name(others).items() if role == "animal"} | roles
        roles[at] = "dummy"
    if "animal" not in roles.values():  # where each cage holds one animal, the cage names it
        roles = {at: "animal" if role == "cage" else role for at, role in roles.items()}
    if "status" in sheet.names and columns[sheet.names.index("status")].str.contains("(?i)^st(art|op)$").any():
        roles[sheet.names.index("status")] = "status"
    for at in (at for at, title in enumerate(sheet.header) if title and at not in roles):
        name = sheet.names[at]
        if re.fullmatch(_SESSION, name) and _column(roles, "video", "start_date") is None:
            roles[at] = "video"  # times with no date start again in each session
        elif cells.are_numbers(columns[at]) and not re.search(r"index|^row|^no$|number|^n$|_id$", name):
            roles[at] = "value"
    return roles if {"label", "value", "recipient"} & set(roles.values()) else {}


def _counts_rows(column: pl.Series) -> bool:
    return len(column) >= 10 and column.n_unique() == len(column)


def _holds_times(column: pl.Series) -> bool:
    """Whether a column has a time of its own for most rows, unlike a date of birth or the start of a session."""
    top = column.head(1000)
    return 2 * top.drop_nulls().n_unique() > len(top) and top.str.contains(r"\d:\d\d").all()


def _names(column: pl.Series) -> set[str]:
    return set(map(key, column.drop_nulls().unique()))


def _could_name_animals(column: pl.Series, times: pl.DataFrame) -> bool:
    """Words could. So could whole numbers, if they tell apart rows that have the same time."""
    column = column.replace(["nan", "NaN", "NA"], None)
    if column.drop_nulls().n_unique() < 2 or _counts_rows(column):
        return False
    if not cells.are_numbers(column):
        return True
    whole = column.str.contains(r"^\d+(\.0)?$").all()
    return whole and times.n_unique() <= 0.7 * times.with_columns(column).n_unique()


def _rivals(columns: list[pl.Series], roles: dict[int, str], actor: int) -> list[int]:
    """Columns that are left out, and that name the animals too, but not as the actor's column does."""
    recipient = _column(roles, "recipient")
    taken = [columns[at] for at in (actor, recipient) if at is not None]
    animals = {name for column in taken for name in _names(column)}

    def is_rival(at: int) -> bool:
        if at in roles and (roles[at] != "value" or not re.search(f"(^|_)({_WHO}|focal|actor)", columns[at].name)):
            return False
        names = _names(columns[at])
        return 2 * len(names & animals) > len(names) and not any(columns[at].equals(column) for column in taken)

    return list(filter(is_rival, range(len(columns))))


def _doubts(sheet: Sheet, columns: list[pl.Series], roles: dict[int, str], named: bool) -> Iterator[str]:
    def titles(places: list[int]) -> str:
        return listing((quote(sheet.header[at]) for at in places), 6)

    if _is_vague_start(sheet, roles, columns):
        start = titles([_column(roles, "start") or 0])
        yield f"Does {start} say when each row starts? Map the column that does to start"
    clocks = [at for at, column in enumerate(columns) if at not in roles and _holds_times(column)]
    if clocks and _column(roles, "end", "duration") is None:
        yield f"Does {titles(clocks)} say when each row ends? The rows have no length until a column is mapped to end"
    actor = _column(roles, "animal")
    if actor is not None and (rivals := _rivals(columns, roles, actor)):
        yield (
            f"Which column says who acted? The mapping takes {titles([actor])}, but the animals are also named in "
            f"{titles(rivals)}. Map the actor to track, and the animal that it acts on to recipient"
        )
    if not named:
        times = pl.DataFrame([columns[at] for at, role in roles.items() if role in (*_TIMES, "video")])
        free = (at for at in range(len(columns)) if roles.get(at, "value") == "value")
        free = (at for at in free if not re.search(_PEOPLE, sheet.names[at]))
        if likely := [at for at in free if _could_name_animals(columns[at], times)]:
            yield (
                "Which column names the animal? No animal column was found, so all rows count as one animal's. "
                f"If {titles(likely)} names it, map that column to track"
            )


def mapping_for(path: Path, named_elsewhere: bool = False) -> Proposed | None:
    """None if the table has no times, or nothing that happens at them. Its animal may be `named_elsewhere`."""
    if not (found := sheets.find(path, _is_header, separators=",;\t|")):
        return None
    sheet = found[0]
    columns = sheet.read({f"{name}_{at}": at for at, name in enumerate(sheet.names)}).drop("row").get_columns()
    if not (roles := _roles(sheet, columns)):
        return None
    lines = ["! Proposed from the table's headings. Check each term; dummy leaves a column out."]
    for at, title in enumerate(sheet.header):
        if title:
            role = roles.get(at, "dummy")
            lines.append(f"behavioral_file:{' '.join(title.split())} > pergola:{_TERMS.get(role, role)}")
    if "recipient" in roles.values() and "label" not in roles.values():
        lines.append("set kind = contact")
    focal = any("focal" in name for name in sheet.names)
    named = named_elsewhere or "animal" in roles.values()
    return Proposed("\n".join(lines) + "\n", list(_doubts(sheet, columns, roles, named)), named, focal)
