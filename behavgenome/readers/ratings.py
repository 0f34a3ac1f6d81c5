"""Tables with a row for each animal: questionnaires, novelty tests, and the variables of a PCA."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from behavgenome.core import limits, questionnaire
from behavgenome.core.analysis_settings import Ratings
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key, respellings
from behavgenome.core.questionnaire import RATINGS, item_key
from behavgenome.core.tables import stack
from behavgenome.readers.animals_table import ANIMAL, is_summary
from behavgenome.readers.tabular import sheet, sheets
from behavgenome.readers.tabular.sheet import Sheet, heading

_RATER = ("rater", "rater_id", "observer", "rated_by", "scorer")
_GROUP = ("group", "genotype", "strain", "treatment", "diet", "condition")
_SESSION = ("session", "day", "phase", "week")
_BOOKKEEPING = re.compile(r"trial|cage|row|index|(.*_)?(id|no|number|(date|age)(_.*)?)")
_UNIT = r"(?i)(\d)\s*(%|ms|s|secs?|mins?|h|[cm]?m(/s)?|[km]?g|ml|px)$"


def _only_table(path: Path, wanted: Mapping[str, Sequence[str]], name: str | None = None) -> Sheet:
    what = " and ".join(f"{column} ({listing(aliases, 3)})" for column, aliases in wanted.items())
    first, *others = sheets.require(
        path,
        lambda row: sum(map(bool, row)) > 1 and sheets.has(row, *wanted.values()),
        f"column for {what}",
        sheet=name,
    )
    if others:
        titles = listing(str(table.title) for table in (first, *others))
        raise InputError(f"several sheets hold such a table: {titles}", "Choose one with the setting sheet", path)
    return first


def _named_columns(table: Sheet, names: Sequence[str]) -> dict[str, int]:
    """A name needs its brackets only where they tell columns apart, as in `Time (NW)` and `Time (SE)`."""
    found = {}
    for name in names:
        exact = [at for at, cell in enumerate(table.header) if key(cell) == key(name)]
        if (at := exact[0] if len(exact) == 1 else table.column(heading(name)[0])) is None:
            remedy = f"Use some of: {listing(table.header, 40)}"
            raise InputError(f"there is no column {quote(name)}", remedy, table.origin)
        found[table.header[at]] = at
    return found


def _number_columns(table: Sheet, taken: Sequence[int | None]) -> dict[str, int]:
    """The columns of numbers that are not there for bookkeeping. One of `12 s` counts, so as to be refused."""
    free = [at for at, name in enumerate(table.names) if name and at not in taken and not _BOOKKEEPING.fullmatch(name)]
    texts = table.read({str(at): at for at in (*free, *taken) if at is not None})
    if texts.is_empty():
        raise InputError("has no rows under its header", "Check the file", table.origin)
    bare = texts.select(pl.exclude("row").str.replace(_UNIT, "$1"))
    return _named_columns(table, [table.header[at] for at in free if sheet.are_numbers(bare[str(at)])])


def _cells(table: Sheet, labels: Mapping[str, int | None], variables: Mapping[str, int]) -> pl.DataFrame:
    """A row for each cell, with its `row`, its labels, its `item` and its `value`."""
    if not variables:
        raise InputError("has no column of numbers", "Check the file, or name its columns", table.origin)
    numbers = {f"_{name}": at for name, at in variables.items()}
    labels = {name: at for name, at in labels.items() if at is not None}
    rows = table.read(labels, numbers)
    unlabelled = pl.any_horizontal(pl.col(*labels).is_null())
    footnote = unlabelled & pl.all_horizontal(rows[name].is_null() for name in numbers)
    rows = rows.remove(footnote | is_summary(pl.col("animal")))
    for name in labels:
        table.refuse(rows, pl.col(name).is_null(), f"the {name} is empty", "Fill it in, or delete the row")
    if rows.is_empty():
        raise InputError("has no rows under its header", "Check the file", table.origin)
    rows = rows.with_columns(rows[name].replace(respellings(rows[name].unique(maintain_order=True))) for name in labels)
    long = rows.unpivot(index=["row", *labels], variable_name="item")
    long = long.with_columns(pl.col("item").str.slice(1), pl.col("value").cast(pl.Float64))
    table.refuse(long, pl.col("value").abs() > limits.VALUE, "{item} is {value}, which is too large", "Correct it")
    return long


def _item_columns(table: Sheet, settings: Ratings) -> dict[str, int]:
    known = {item_key(item): item for item in questionnaire.items(settings.domains)}
    found: dict[str, int] = {}
    for at, name in enumerate(table.names):
        if (item := known.get(item_key(name))) is not None and found.setdefault(item, at) != at:
            raise InputError(f"two columns hold the item {quote(item)}", "Rename or remove one", table.origin)
    if not found:
        problem = f"no column is an item of the questionnaire, such as {listing(known.values(), 3)}"
        raise InputError(problem, 'Give your own key as domains, or set kind = "traits" or "novelty"', table.origin)
    return found


def read(path: Path, settings: Ratings, entry: int = 0) -> pl.DataFrame:
    """The `RATINGS` in one file. `entry` is its place among the study's [[ratings]]."""
    table = _only_table(path, {"the animal": ANIMAL}, settings.sheet)
    labels = {"animal": table.column(*ANIMAL), "rater": table.column(*_RATER)}
    if settings.kind != "questionnaire":
        variables = _named_columns(table, settings.columns) or _number_columns(table, list(labels.values()))
        rows = _cells(table, labels, variables)
    else:
        rows = _cells(table, labels, _item_columns(table, settings)).sort("row", maintain_order=True)
        low, high = settings.scale
        remedy = f"Use {low:g} to {high:g}, leave it empty, or set scale = [LOW, HIGH]"
        table.refuse(rows, ~pl.col("value").is_between(low, high), "{item} is rated {value}", remedy)
    return stack([rows.with_columns(entry=entry, sheet_row="row")], RATINGS)


def read_all(entries: Sequence[Ratings], base: Path) -> pl.DataFrame:
    """The stored table of a study's [[ratings]]."""
    return stack((read(base / settings.file, settings, n) for n, settings in enumerate(entries)), RATINGS)


def read_sessions(
    path: Path, columns: Mapping[str, str | None], variables: Sequence[str], name: str | None = None
) -> pl.DataFrame:
    """`animal`, `group`, `session`, `item` and `value`. `columns` gives unusual headings of the first three.

    With no `variables`, they are the columns of numbers that vary within an animal.
    """
    usual = {"animal": ANIMAL, "group": _GROUP, "session": _SESSION}
    wanted = {role: [heading(given)[0]] if (given := columns.get(role)) else usual[role] for role in usual}
    table = _only_table(path, {f"the {role}": aliases for role, aliases in wanted.items()}, name)
    labels = {role: table.column(*aliases) for role, aliases in wanted.items()}
    rows = _cells(table, labels, _named_columns(table, variables) or _number_columns(table, list(labels.values())))
    moved = pl.col("group") != pl.col("group").first().over("animal")
    table.refuse(rows, moved, "{animal} is in the group {group} here, and in another above", "Correct one of them")
    if not variables and rows["session"].n_unique() > 1:
        rows = rows.filter((pl.col("value").drop_nulls().n_unique().over("item", "animal") > 1).any().over("item"))
    return rows.drop("row")
