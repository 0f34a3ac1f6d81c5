"""The columns that no reader used: each is named, and one that says which animal or cage stops the run.

Left unread, such a column would give every event of a log to all animals, or make one animal out of several.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, counted, listing, quote
from behavgenome.core.names import key
from behavgenome.core.settings import toml_list
from behavgenome.core.study import Study
from behavgenome.core.tables import Unread
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.readers.animals_table import SPECIES
from behavgenome.readers.tabular.sheet import heading
from behavgenome.sampling.events import split_names

Names = Mapping[str, Collection[str]]  # under "animal" and "cage"

_WHICH = r"(_?(id|name|no|nr|num|number|code|tag))*"
# Headings that say it by themselves, and those that say it if a single cell is one of the study's names.
_SURE = {
    "animal": f"(focal_)?(animal|subject|individual|{SPECIES}|marmoset|primate|nhp|rabbit|ferret"
    f"|ear_?tag|tattoo|rfid|microchip){_WHICH}",
    "cage": f"(home_?)?(cage|tank|pen|enclosure|aquarium|aviary){_WHICH}",
}
_LIKELY = {"animal": f"(id|name|tag|chip|focal|patient){_WHICH}", "cage": f"(box|room|stall|arena|chamber){_WHICH}"}
# Headings under which a name or a number matches one of the study's by chance: of a person, or of a quantity.
_PERSON = re.compile(
    r"\b(by|initials?|inits?|tech|technicians?|staff|operator|observer|vet|veterinarian|surgeon|ana?esthetist|nurse"
    r"|keeper|carer|caretaker|handler|experimenter|researcher|investigator|person|personnel|responsible|user|author"
    r"|witness|sig|sign|signed|signature|coder|scorer|rater)\b"
)
_QUANTITY = re.compile(
    r"\b(dos(e|es|age)|counts?|n|(number|no) of|num|amount|quantity|qty|total|volume|weight|mass|score|grade|severity"
    r"|temp|temperature|age|days?|weeks?|trial|session|attempts?|repeats?|row|index|entry|frame|zone|pellets|treats"
    r"|[mµuk]?g|[mµu]?l|iu|[cm]m|px|m?s|sec|min|h)\b|%"
)
_SHORT_NUMBER = re.compile(r"\d{1,2}")
_MOST = 0.75  # of the study's names


class Column(NamedTuple):
    """An unread column, and the animals and cages to which its table's rows go without it."""

    unread: Unread
    given: Names


def of_logs(columns: Iterable[Unread], ours: Names) -> Iterator[Column]:
    """A row of a log that names nobody goes to all, which is the same as naming the only one."""
    given = {role: names if len(names) == 1 else () for role, names in ours.items()}
    return (Column(column, given) for column in columns)


def of_clips(clips: Iterable[ClipResult]) -> Iterator[Column]:
    return (Column(column, {"animal": c.animals.seen, "cage": [c.cage]}) for c in clips for column in c.remarks.unread)


def of_source(source: Source) -> Iterator[Column]:
    """Where a table of behaviour names its animals, its cages change nothing."""
    nameless = {column.file for column in source.coded.unread if "animal" in column.could_be}
    rows = source.coded.rows.filter(pl.col("origin").is_in(nameless)) if nameless else source.coded.rows.clear()
    animals = dict(rows.group_by("origin").agg(pl.col("animal").unique()).iter_rows())
    for column in source.coded.unread:
        given = {"animal": animals.get(column.file, ()), "cage": [source.settings.cage or ""]}
        yield Column(column if column.file in nameless else column._replace(could_be=()), given)


def _key(name: str) -> str:
    """Spreadsheets add a .0 to numbers, and take their leading zeros."""
    return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", key(name))


def _holds_names(title: str, role: str, cells: Iterable[str], known: set[str], given: frozenset[str]) -> bool:
    """Whether a column may say which animal or cage (the `role`) each row is about, by its heading and its cells."""
    values = {_key(name) for cell in cells for name in split_names(cell, known) or ()}
    ours, name, words = values & known, heading(title)[0], re.sub(r"[^\w%]+|_", " ", key(title))
    words += " " + name.replace("_", " ")
    telling = {value for value in ours if not _SHORT_NUMBER.fullmatch(value)}  # these do not match by chance
    if len(values) <= len(given) and telling <= given:
        return False  # reading it would part no rows
    if re.fullmatch(_SURE[role], name) or (ours and re.fullmatch(_LIKELY[role], name)):
        return True
    numbers = all(re.fullmatch(r"[\d.,]+", value) for value in values)
    if _PERSON.search(words):
        return not numbers and len(ours) > 1 and ours == values
    if numbers and _QUANTITY.search(words):
        return False
    if telling or ours == values:
        return True
    # Small numbers that go beyond the study's could be a whole colony's, unless they start from 0 as counts do.
    return numbers and "0" not in values and len(ours) > 1 and len(ours) >= _MOST * len(known)


def _question(column: Unread, role: str, cells: Sequence[str]) -> InputError:
    return InputError(
        f"the column {quote(column.heading)} is not read, but it holds {listing(map(quote, cells), 4)} "
        f"and may say which {role} each row is about",
        f"If it does, head it {role} (or, with a mapping, map it to {role}). If it does not, "
        f"add ignored_columns = {toml_list(column.heading)} at the top of the study file",
        column.file,
        column.row,
    )


def _check(columns: Iterable[Column], names: Names) -> None:
    """Files whose rows go to the same animals are judged together, as each may hold one of several names."""
    alike: dict[tuple[str, str, frozenset[str]], list[Unread]] = defaultdict(list)
    for column, given in columns:
        for role in column.could_be if column.values else ():
            alike[role, column.heading, frozenset(map(_key, given[role]))].append(column)
    known = {role: set(map(_key, own)) for role, own in names.items()}
    for (role, title, taken), found in alike.items():
        # Where animals and cages are both numbered, the heading says which of them these are.
        other = "cage" if role == "animal" else "animal"
        if re.fullmatch(f"{_SURE[other]}|{_LIKELY[other]}", heading(title)[0]) and other in found[0].could_be:
            known_here = known[role] - known[other]
        else:
            known_here = known[role]
        cells = list(dict.fromkeys(cell for column in found for cell in column.values))
        if _holds_names(title, role, cells, known_here, taken):
            raise _question(found[0], role, cells)


def _note(columns: Iterable[Unread]) -> str:
    headings: dict[str, dict[str, None]] = defaultdict(dict)
    for column in columns:
        headings[column.file][quote(column.heading)] = None
    files: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for file, own in headings.items():
        files[tuple(own)].append(PurePath(file).name)
    parts = []
    for titles, (first, *others) in files.items():
        more = f" and {counted(len(others), 'more table')}" if others else ""
        parts.append(f"{listing(titles, 12)} in {first}{more}")
    rest = f"; others in {counted(sum(map(len, list(files.values())[6:])), 'more table')}" if len(parts) > 6 else ""
    return f"These columns were not read: {'; '.join(parts[:6])}{rest}."


def account_for(study: Study, columns: Iterable[Column], names: Names) -> list[str]:
    """A note that names the columns, unless one of them stops the run. `names` are all that the study knows."""
    ignored = set(map(key, study.ignored_columns))
    left = [column for column in columns if key(column.unread.heading) not in ignored]
    _check(left, names)
    return [_note(column.unread for column in left)] if left else []
