"""Tables of which animal was where in single frames: predicted, or labelled by a person."""

from pathlib import Path

import polars as pl

from behavgenome.core.names import key
from behavgenome.readers import sheets
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.frames import whole_frames

NOBODY = ["none", "nobody", "-", "empty"]  # in place of an animal: the frame was labelled, and none is in view
_TEXT = {
    "clip": ("clip", "file_name", "filename", "file", "video"),
    "animal": ("animal", "animal_id", "individual", "subject"),
    "location": ("location", "zone"),
    "source": ("source",),
}
_FRAME = ("frame", "frame_number", "frame_idx")
_LABELLED = ["labelled", "labeled"]
_MISSING = ["na", "n/a", "nan", "#n/a", "null"]
_CBC_UNSURE = ["0", "3"]


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _TEXT["clip"], _FRAME, _TEXT["animal"], _TEXT["location"])


def _plain(column: pl.Series) -> pl.Series:
    """A spreadsheet writes the animal 2 as 2.0 or 2,0, and R writes an empty cell as NA."""
    column = column.str.replace(r"^(\d+)[.,]0+$", "$1").str.replace(r"^'([-=+@])", "$1")
    return column.set(column.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def read(path: Path, labelled: bool) -> pl.DataFrame:
    """`clip`, `frame`, `animal`, `location` and perhaps `seconds`. A table with both sides gives the one asked for."""
    sheet = sheets.require(path, is_header, "header with clip, frame, animal and location")[0]
    text = {name: sheet.column(*aliases) for name, aliases in _TEXT.items()}
    table = sheet.read(text, {"frame": sheet.column(*_FRAME), "seconds": sheet.column("seconds")})
    table = table.with_columns(_plain(table[name]) for name in ("clip", "animal", "location"))
    sheet.refuse(table, pl.col("clip").is_null(), "the clip has no name", "Fill it in, or delete the row")
    table = whole_frames(sheet, table)
    if "source" in table:
        by_hand = table["source"].str.to_lowercase().is_in(_LABELLED).fill_null(False)
        table = table.filter(by_hand == labelled) if by_hand.any() else table
    if "animal_id" in sheet.names and "file_name" in sheet.names:
        table = table.with_columns(pl.col("animal").replace(_CBC_UNSURE, None))
    if labelled:
        nameless = pl.col("animal").is_null() & pl.col("location").is_not_null()
        sheet.refuse(table, nameless, "no animal is named for {location}", "Name it, or delete the frame's rows")
    clips = {name: key(clip_name(name.replace("\\", "/"))) for name in table["clip"].unique()}
    table = table.with_columns(pl.col("clip").replace(clips))
    named = table.drop_nulls(["animal", "location"])
    named = named.with_columns(named[c].map_elements(key, pl.String).alias(f"{c}_key") for c in ("animal", "location"))
    twice = pl.col("location_key") != pl.col("location_key").first().over("clip", "frame", "animal_key")
    sheet.refuse(named, twice, "{animal} has a second location in frame {frame}", "Keep one")
    return table.drop("row", "source", strict=False)


def has_both_sides(path: Path) -> bool:
    return bool(sheets.find(path, lambda row: is_header(row) and sheets.has(row, _TEXT["source"]))) and not read(
        path, True
    ).equals(read(path, False))
