"""Cells that name animals: whom each logged event concerns, and who received a behaviour."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key

SEPARATOR = ","  # between the recipients of a stored row
_EVERYONE = {"all", "both", "everyone", "all_animals", "all_cages", "-", "n/a", "na"}
_BETWEEN_NAMES = re.compile(r"[,;/&+|\n]|\sand\s", re.IGNORECASE)


def split_names(cell: str, familiar: Collection[str]) -> list[str] | None:
    """The names in a cell, which may hold several. None means that it names nobody in particular."""
    if key(cell) in familiar:
        return [cell]
    if key(cell) in _EVERYONE:
        return None
    names: list[str] = []
    for part in filter(str.strip, _BETWEEN_NAMES.split(cell)):
        spaced = key(part) not in familiar and all(key(word) in familiar for word in part.split())
        names += part.split() if spaced else [part]
    return names or None


def _study_names(cell: str, known: dict[str, str], ignored: Collection[str], what: str) -> list[str] | None:
    """The study's own names in a cell."""
    familiar = known.keys() | ignored
    if (names := split_names(cell, familiar)) is None:
        return None
    for name in (name for name in names if key(name) not in familiar):
        raise InputError(
            f"the study has no {what} {quote(name.strip())}",
            f"Its {what}s are {listing(sorted(known.values()))}. Correct the cell, name the {what} under "
            "[[recordings]], or add it to ignored = [...] at the top of the study file",
        )
    return sorted({known[key(name)] for name in names if key(name) in known})


def _resolved(log: pl.DataFrame, column: str, names: Iterable[str], ignored: Collection[str]) -> pl.Series:
    known, found = {key(name): name for name in names}, {}
    for cell, origin, row in (
        log.drop_nulls(column).unique(column, keep="first", maintain_order=True)[column, "origin", "row"].iter_rows()
    ):
        try:
            found[cell] = _study_names(cell, known, ignored, column)
        except InputError as error:
            raise InputError(error.problem, error.remedy, origin, row) from None
    return pl.Series(column, [found.get(cell) for cell in log[column]], pl.List(pl.String))


def assign(log: pl.DataFrame, stays: pl.DataFrame, ignored: Collection[str]) -> tuple[pl.DataFrame, int]:
    """A row for each event and animal, and the number of events that name only ignored ones.

    An event concerns the animals that it names, else those in its cage then, else all. `stays` says when each
    animal lived in each cage. An event in an empty cage keeps a row with no animal.
    """
    ignored = {key(name) for name in ignored}
    log = log.with_columns(_resolved(log, "animal", stays["animal"].drop_nulls(), ignored))
    log = log.with_columns(cage=pl.when(pl.col("animal").is_null()).then("cage"))
    log = log.with_columns(_resolved(log, "cage", stays["cage"].drop_nulls(), ignored))
    ours = log.remove((pl.col("animal").list.len() == 0) | (pl.col("cage").list.len() == 0))
    order = ("start", "end", "label", pl.col("animal", "cage").list.join("\n"), "source", "note")
    ours = ours.sort(*order).with_row_index("id")
    stays = stays.rename({"start": "since", "end": "until"})
    then = (pl.col("since") < pl.col("end")) & (pl.col("start") < pl.col("until"))

    named = ours.drop_nulls("animal").drop("cage").explode("animal")
    homes = named.join(stays, "animal").filter(then).group_by("id", "animal").agg(pl.col("cage").min())
    named = named.join(homes, ["id", "animal"], "left")

    general = ours.filter(pl.col("animal").is_null()).drop("animal")
    cages = general.with_columns(
        pl.col("cage").fill_null(pl.lit(stays["cage"].unique().to_list(), pl.List(pl.String)))
    ).explode("cage")
    found = cages.join(stays.drop_nulls("animal"), "cage", nulls_equal=True).filter(then).sort("id", "animal", "cage")
    found = found.unique(["id", "animal"], keep="first").drop("since", "until")
    nobody = general.join(found, "id", "anti").with_columns(pl.col("cage").list.first())
    return pl.concat([named, found, nobody], how="diagonal").sort("id", "animal"), len(log) - len(ours)


def labelled(events: pl.DataFrame, labels: Iterable[str]) -> pl.DataFrame:
    """The events with one of these labels, however they were typed."""
    wanted = {key(label) for label in labels}
    return events.filter(pl.col("label").is_in([label for label in events["label"].unique() if key(label) in wanted]))


def split_recipients(cell: str, familiar: Collection[str]) -> list[str]:
    """The recipients in a cell as it was typed. Only a list of `familiar` keys is parted at a slash or an "and"."""
    found = split_names(cell, familiar) or [cell]
    if not any(key(name) in familiar for name in found):
        found = re.split("[,;|]", cell)
    return [name.strip() for name in found if name.strip()]


def one_each(rows: pl.DataFrame, animals: Collection[str]) -> pl.DataFrame:
    """A row for each recipient of a stored row. An animal's own name may hold the separator."""
    cells = rows["recipient"].drop_nulls().unique()
    if not (lists := [cell for cell in cells if SEPARATOR in cell and cell not in animals]):
        return rows
    recipient = pl.col("recipient")
    each = pl.when(recipient.is_in(lists)).then(recipient.str.split(SEPARATOR)).otherwise(pl.concat_list(recipient))
    return rows.with_columns(each).explode("recipient")
