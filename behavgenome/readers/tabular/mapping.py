"""Mapping files, which say what each of a table's columns means.

They are Pergola's: `behavioral_file:COLUMN > pergola:TERM`, or two plain columns. A line `set NAME = VALUE` is
ours, and gives a setting of the study file its default. The setting `columns` is a mapping with no file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError, SettingError, listing, nearest, quote
from behavgenome.core.installation import shipped
from behavgenome.core.names import key
from behavgenome.core.study import Recording, Table
from behavgenome.readers.files import read_text
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet

_OWN_TERMS = ("duration", "recipient", "frame", "x", "y", "location", "end_date", "note", "cage", "status")
ROLES = {
    **{term: term for term in ("start", "end", "dummy", "session_start", "session_end", "video", *_OWN_TERMS)},
    **{"chrom_start": "start", "chrom_end": "end", "date": "start_date"},
    **dict.fromkeys(["track", "animal"], "animal"),
    **dict.fromkeys(["data_types", "data_type", "label", "behaviour", "behavior", "event"], "label"),
    **dict.fromkeys(["data_value", "data_values", "value"], "value"),
    **dict.fromkeys(["chrom", "phase"], "phase"),
}
_SEVERAL = ("label", "value")  # each of their columns counts; of the others', the first that the table has
_LONGEST = 1000
_PREFIX = r"(?:\w*(?:file|pergola|behavgenome)\s*:\s*)?"
_LINE = re.compile(rf"{_PREFIX}(.+?)(?:\s*>\s*|[\s,;]+){_PREFIX}[\"']?(\w+)[\"']?[\s,;]*(?:[!#].*)?", re.IGNORECASE)
_SETTING = re.compile(r"set\s+(\w+)\s*=\s*(.*?)\s*", re.IGNORECASE)


def _same(cell: str) -> str:
    return key(cell.strip("#\"' "))


@dataclass
class Mapping:
    origin: str
    columns: dict[str, list[str]] = field(default_factory=dict)  # by role
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def _times(self) -> list[str]:
        return [name for role in ("start", "frame", "start_date") for name in self.columns.get(role, [])]

    def is_header(self, row: Sequence[str]) -> bool:
        """A row with the time's column and, if the mapping names more, another."""
        cells = {_same(cell) for cell in row}
        found = sum(_same(name) in cells for names in self.columns.values() for name in names)
        return any(_same(name) in cells for name in self._times) and found >= min(2, len(self.columns))

    def fits(self, row: Sequence[str]) -> bool:
        """Whether a row has a column for every role."""
        return not self.missing(row) and self.is_header(row)

    def missing(self, header: Sequence[str]) -> dict[str, str]:
        """The roles that a table has nothing for, each with the column that it lacks."""
        found = self.positions(header)
        return {role: names[0] for role, names in self.columns.items() if role not in found and role != "dummy"}

    def places(self, header: Sequence[str]) -> dict[str, list[int]]:
        """All of each role's columns that a table has."""
        places = {_same(cell): at for at, cell in reversed(list(enumerate(header)))}
        places = {str(at + 1): at for at in range(len(header))} | places
        return {role: [places[_same(n)] for n in names if _same(n) in places] for role, names in self.columns.items()}

    def positions(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The columns to read."""
        found = self.places(header)
        return {role: at if role in _SEVERAL else at[:1] for role, at in found.items() if at and role != "dummy"}

    def _says_what(self, row: Sequence[str]) -> bool:
        """Whether a header has a label or a value, if the mapping names any."""
        named = self.columns.keys() & _SEVERAL
        return self.is_header(row) and (not named or not named.isdisjoint(self.positions(row)))

    def sheets(self, path: Path, **where: Any) -> list[Sheet]:
        """The tables in a file. Columns that are given by number need no header."""
        if not all(name.isdecimal() for names in self.columns.values() for name in names):
            wanted = f"header with the columns {listing(n for names in self.columns.values() for n in names[:1])}"
            found = sheets.require(path, self.is_header, f"{wanted} that {self.origin} names", **where)
            if any(self._says_what(sheet.header) for sheet in found):
                return found
            # A table of times alone, such as Actiware's list of markers, may come before the one that is meant.
            return sheets.find(path, self._says_what, depth=sheets.DEEPEST_HEADER, **where) or found
        width, time = max(int(n) for names in self.columns.values() for n in names), int(self._times[0]) - 1

        def is_row(row: list[str]) -> bool:
            return len(row) >= width and bool(re.match(r"[-+.]?\d", row[time]))

        return sheets.require(path, is_row, f"row of {width} columns with a time", **{**where, "headed": False})


def _instead_of(term: str) -> str:
    return f"The nearest is {guess}" if (guess := nearest(term, ROLES)) else f"Use {listing(ROLES, 40)}"


def parse(text: str, origin: str) -> Mapping:
    mapping = Mapping(origin)
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line.strip(",;") or line.startswith(("!", "#")):
            continue
        if len(line) > _LONGEST:
            raise InputError(f"the line has over {_LONGEST:,} characters", "Check that it is a mapping", origin, number)
        if setting := _SETTING.fullmatch(line):
            mapping.settings[setting[1].lower()] = setting[2].strip("\"'")
            continue
        if not (found := _LINE.fullmatch(line)):
            remedy = "Write it like behavioral_file:Start > pergola:start, or start the line with !"
            raise InputError(f"{quote(line)} is not a mapping", remedy, origin, number)
        if (term := found[2].lower()) not in ROLES:
            raise InputError(f"there is no term {quote(found[2])}", _instead_of(term), origin, number)
        mapping.columns.setdefault(ROLES[term], []).append(found[1].strip("\"' "))
    if not mapping._times:
        raise InputError("no column is mapped to start", "Add a line like behavioral_file:Time > pergola:start", origin)
    return mapping


def ready_made() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("mappings").glob("*.txt"))}


def _path(name: str, base: Path) -> Path:
    path = base / name if (base / name).is_file() else ready_made().get(key(name).replace("-", "_"))
    if path is None:
        problem = f"the mapping {quote(name)} is neither a file nor ready-made"
        raise InputError(problem, f"Check the path, or use one of: {listing(ready_made())}")
    return path


def read(name: str, base: Path = Path()) -> Mapping:
    """The mapping in a file, or the ready-made one of that name."""
    path = _path(name, base)
    return parse(read_text(path), str(path) if path == base / name else f"the mapping {path.stem}")


def with_columns(mapping: Mapping | None, columns: dict[str, list[str]]) -> Mapping | None:
    """The mapping that the setting `columns` makes. Its terms replace those of a `mapping` beside it."""
    if not columns:
        return mapping
    own: dict[str, list[str]] = {}
    for term, names in columns.items():
        if key(term) not in ROLES:
            raise SettingError(f"there is no term {quote(term)} for columns", _instead_of(key(term)))
        if not names:
            raise SettingError(f"columns gives no heading for {quote(term)}", "Name one, or take the term out")
        own.setdefault(ROLES[key(term)], []).extend(names)
    under = mapping or Mapping("")
    both = Mapping("the setting columns", under.columns | own, under.settings)
    if not both._times:
        raise SettingError("columns has no start", 'Add the heading of the times, as in columns = { start = "Time" }')
    return both


def of(settings: Recording | Table, base: Path) -> Mapping | None:
    """The mapping that a section of the study gives, by `mapping`, by `columns`, or by both."""
    return with_columns(read(settings.mapping, base) if settings.mapping else None, settings.columns)


def text(name: str, base: Path) -> str:
    """A mapping's lines, checked."""
    read(name, base)
    return read_text(_path(name, base))
