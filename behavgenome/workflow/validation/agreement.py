"""How often predicted animals and locations are those that a person labelled."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key, respellings
from behavgenome.core.tables import to_pandas
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import whole_frames
from behavgenome.video._files import recording_of
from behavgenome.video._text import aligned
from behavgenome.workflow.validation.scored import Scored

NOBODY = ["none", "nobody", "-", "empty"]  # in place of an animal: the frame was labelled, and none is in view
_TEXT = {
    "clip": ("clip", "file_name", "filename", "file", "video"),
    "animal": ("animal", "animal_id", "individual", "subject"),
    "location": ("location", "zone"),
    "source": ("source",),
}
_FRAME_HEADINGS = ("frame", "frame_number", "frame_idx")
_LABELLED = ["labelled", "labeled"]
_MISSING = ["na", "n/a", "nan", "#n/a", "null"]
_CBC_UNSURE = ["0", "3"]


def is_sightings_header(row: list[str]) -> bool:
    return sheets.has(row, _TEXT["clip"], _FRAME_HEADINGS, _TEXT["animal"], _TEXT["location"])


def _plain(column: pl.Series) -> pl.Series:
    """A spreadsheet writes the animal 2 as 2.0 or 2,0, and R writes an empty cell as NA."""
    column = column.str.replace(r"^(\d+)[.,]0+$", "$1").str.replace(r"^'([-=+@])", "$1")
    return column.set(column.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def read_sightings(path: Path, labelled: bool) -> pl.DataFrame:
    """`clip`, `frame`, `animal`, `location` and perhaps `seconds`. A table with both sides gives the one asked for."""
    sheet = sheets.require(path, is_sightings_header, "header with clip, frame, animal and location")[0]
    text = {name: sheet.column(*aliases) for name, aliases in _TEXT.items()}
    table = sheet.read(text, {"frame": sheet.column(*_FRAME_HEADINGS), "seconds": sheet.column("seconds")})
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
    return bool(
        sheets.find(path, lambda row: is_sightings_header(row) and sheets.has(row, _TEXT["source"]))
    ) and not read_sightings(path, True).equals(read_sightings(path, False))


if TYPE_CHECKING:
    import pandas as pd

ABSENT = "(not in view)"
_FRAME = ["clip", "frame"]
_Z = 1.959964
_SHOWN = 8


class Agreement(Scored):
    @property
    def scores(self) -> "pd.DataFrame":
        """For `identity`, `location`, `both` and `found`: how many are `right` `of` how many, with an interval."""
        return to_pandas(self.tables["scores"]).set_index("measure")

    @property
    def confusion(self) -> "pd.DataFrame":
        """For animals and for locations, the `count` of each `predicted` and `labelled` pair."""
        return to_pandas(self.tables["confusion"])

    def _lines(self) -> list[str]:
        rows = [
            (name, right, of, f"{share:.1%}", f"{low:.1%} to {high:.1%}")
            for name, right, of, share, low, high in self.tables["scores"].drop_nulls().rows()
        ]
        lines = [*aligned(pl.DataFrame(rows, [" ", "right", "of", "share", "95% interval"], orient="row")), ""]
        confusion = self.tables["confusion"]
        wrong = confusion.filter(pl.col("of") == "location", pl.col("predicted") != pl.col("labelled"))
        for title, table in (("Animals", confusion.filter(of="animal")), ("Commonest wrong locations", wrong)):
            shown = table.drop("of").head(_SHOWN if table is wrong else _SHOWN**2)
            lines += [f"{title}:", *aligned(shown), ""] * bool(len(shown))
        return lines


def interval(right: pl.Series, group: pl.Series) -> tuple[float, float]:
    """Wilson's 95% interval, widened as far as the errors cluster in recordings (Kish's design effect)."""
    count, share = float(len(right)), float(right.sum()) / len(right)
    spread = pl.DataFrame({"group": group, "off": right - share}).group_by("group").sum()["off"]
    if len(spread) > 1 and 0 < share < 1:
        count /= max(float((spread**2).sum()) * len(spread) / (len(spread) - 1) / (count * share * (1 - share)), 1)
    middle = share + _Z**2 / (2 * count)
    half = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    return max(middle - half, 0) / (1 + _Z**2 / count), min((middle + half) / (1 + _Z**2 / count), 1)


def _respelt(predicted: pl.DataFrame, labelled: pl.DataFrame) -> list[pl.DataFrame]:
    tables = [predicted, labelled]
    for column in ("animal", "location"):
        names = pl.concat([table[column] for table in tables]).drop_nulls().unique(maintain_order=True)
        tables = [table.with_columns(table[column].replace(respellings(names))) for table in tables]
    return [table.select(*_FRAME, "animal", "location").unique(maintain_order=True) for table in tables]


def _judged(predicted: pl.DataFrame, present: pl.DataFrame) -> pl.DataFrame:
    """Each prediction beside the `own` location of its animal, and the animal that is `there` where it points."""
    there = present.group_by(*_FRAME, "location").agg(there=pl.col("animal").min())
    only = present.group_by(_FRAME).agg(only=pl.when(pl.len() == 1).then(pl.col("location").first()))
    table = predicted.join(present.rename({"location": "own"}), [*_FRAME, "animal"], "left")
    table = table.join(there, [*_FRAME, "location"], "left").join(only, _FRAME, "left")
    both = pl.col("own").eq_missing(pl.col("location"))
    # An animal that is in view but elsewhere is a wrong identity only if another one is where it was put.
    identity = both | (pl.col("own").is_not_null() & pl.col("there").is_null())
    return table.with_columns(identity=identity, placed=pl.col("there").is_not_null(), both=both)


def _confusion(judged: pl.DataFrame) -> pl.DataFrame:
    animal = pl.when("identity").then("animal").otherwise(pl.col("there").fill_null(ABSENT))
    location = pl.when("placed").then("location").otherwise(pl.coalesce("own", "only", pl.lit(ABSENT)))
    sides = {"animal": animal, "location": location}
    pairs = pl.concat(judged.select(of=pl.lit(of), predicted=of, labelled=truth) for of, truth in sides.items())
    return pairs.group_by(pl.all()).len("count").sort("of", -pl.col("count").cast(pl.Int64), "predicted", "labelled")


def _score(name: str, right: pl.Series, clips: pl.Series) -> tuple[object, ...]:
    if right.is_empty():
        return name, 0, 0, None, None, None
    recordings = clips.replace({clip: recording_of(clip) for clip in clips.unique()})
    return name, right.sum(), len(right), right.mean(), *interval(right.cast(pl.Float64), recordings)


def _strangers(predicted: pl.DataFrame, present: pl.DataFrame) -> list[str]:
    notes = []
    for column in ("animal", "location"):
        ours, theirs = set(predicted[column]), set(present[column])
        if not ours & theirs:
            problem = (
                f"the {column}s predicted are {listing(sorted(ours))}, and those labelled {listing(sorted(theirs))}"
            )
            raise InputError(problem, "Use the same names in both")
        notes += [f"Labelled, and never predicted: {listing(sorted(theirs - ours))}."] * bool(theirs - ours)
    return notes


def compare(predicted: pl.DataFrame, labelled: pl.DataFrame) -> Agreement:
    """Score the predictions that name an animal and a location, in the frames that are labelled."""
    predicted, labelled = _respelt(predicted, labelled)
    done = labelled.drop_nulls("animal")
    present = done.drop_nulls("location").remove(pl.col("animal").str.to_lowercase().is_in(NOBODY))
    within = predicted.join(done, _FRAME, "semi")
    if (made := within.drop_nulls()).is_empty():
        clips = [listing(table["clip"].unique().sort(), 3) for table in (done, predicted.drop_nulls())]
        problem = f"no labelled frame has a prediction. The labels are of {clips[0]}; the predictions of {clips[1]}"
        raise InputError(problem, "Fill in animal and location, with the same clip names and frame numbers")
    if present.is_empty():
        raise InputError("no animal in the labels has a location", "Fill in the locations of those in view")
    judged = _judged(made, present)
    found = present.join(made.with_columns(found=True), present.columns, "left")
    measures = {"identity": "identity", "location": "placed", "both": "both"}
    scores = [_score(name, judged[column], judged["clip"]) for name, column in measures.items()]
    scores.append(_score("found", found["found"].is_not_null(), found["clip"]))
    left_out = {
        "prediction": (len(within) - len(made), "with no animal or no location"),
        "predicted frame": (predicted.n_unique(_FRAME) - within.n_unique(_FRAME), "with no label"),
        "frame": (labelled.n_unique(_FRAME) - done.n_unique(_FRAME), "not labelled yet"),
    }
    notes = [f"Left out: {counted(count, noun)} {why}." for noun, (count, why) in left_out.items() if count]
    table = pl.DataFrame(scores, ["measure", "right", "of", "share", "low", "high"], orient="row")
    return Agreement({"scores": table, "confusion": _confusion(judged)}, notes + _strangers(made, present))
