"""A mapping for a table that nobody has described, from its headings and its first rows."""

import re
from pathlib import Path

import polars as pl

from behavgenome.readers import cells, husbandry, sheets
from behavgenome.readers.sheet import Sheet, heading

_OWN = {
    "start": r"t|onset|.*start.*|.*begin.*|.*stamp.*|.*_time",
    "end": r"offset|.*end(_?t|_time)?|.*stop.*",
    "label": r"behaviou?rs?(_.*)?|action|act|state|nature|code|category",
    "animal": r"actor|focal.*|id|tag|rfid|mouse|rat|name|initiator|.*animal.*|.*subject.*|.*_id",
    "recipient": r"recipient|receiver|partner|target",
    "frame": r"frame(_.*)?",
    "phase": r"phase",
}
_TERMS = {"start_date": "date", "label": "data_types", "animal": "track", "value": "data_value", "phase": "chrom"}


def is_behavioural(row: list[str]) -> bool:
    """Whether a header speaks of behaviour or its amount, where a husbandry log has events."""
    return sheets.has(row, ["behavior", "behaviour", "value", "amount", "recipient"])


def roles_by_name(names: list[str]) -> dict[int, str]:
    roles: dict[int, str] = {}
    listed = {role: "|".join(aliases) for role, aliases in husbandry.COLUMNS.items() if role != "status"}
    for role, pattern in (("label", r"behaviou?r"), ("phase", "phase"), *listed.items(), *_OWN.items()):
        ranked = (
            at
            for part in (pattern.split("|") if "(" not in pattern else [pattern])
            for at, name in enumerate(names)
            if re.fullmatch(part, name)
        )
        if role not in roles.values() and (at := next((at for at in ranked if at not in roles), None)) is not None:
            roles[at] = role
    return roles


def _is_header(row: list[str]) -> bool:
    roles = roles_by_name([heading(cell)[0] for cell in row]).values()
    return sum(map(bool, row)) > 1 and not {"start", "start_date", "frame"}.isdisjoint(roles)


def _roles(sheet: Sheet) -> dict[int, str]:
    roles = roles_by_name(sheet.names)
    top = sheet.read({str(at): at for at in range(len(sheet.header))}).head(1000)
    times = next(top[str(at)] for role in ("start", "start_date", "frame") for at in roles if roles[at] == role)
    if not times.str.contains(r"\d").fill_null(False).any():
        return {}
    if "animal" not in roles.values():  # where each cage holds one animal, the cage names it
        roles = {at: "animal" if role == "cage" else role for at, role in roles.items()}
    if "status" in sheet.names and top[str(sheet.names.index("status"))].str.contains("(?i)^st(art|op)$").any():
        roles[sheet.names.index("status")] = "status"
    for at in (at for at, title in enumerate(sheet.header) if title and at not in roles):
        column: pl.Series = top[str(at)]
        if cells.are_numbers(column) and not re.search(r"index|^row|^no$|number|^n$", sheet.names[at]):
            roles[at] = "value"
    return roles if {"label", "value", "recipient"} & set(roles.values()) else {}


def mapping_for(path: Path) -> str | None:
    """The text of a mapping file, or None if the table has no times, or nothing that happens at them."""
    found = sheets.find(path, _is_header, separators=",;\t|")
    if not (roles := _roles(found[0]) if found else {}):
        return None
    lines = ["! Proposed from the table's headings. Check each term; dummy leaves a column out."]
    for at, title in enumerate(found[0].header):
        role = roles.get(at, "dummy")
        lines += [f"behavioral_file:{' '.join(title.split())} > pergola:{_TERMS.get(role, role)}"] * bool(title)
    if "recipient" in roles.values() and "label" not in roles.values():
        lines.append("set kind = contact")
    return "\n".join(lines) + "\n"
