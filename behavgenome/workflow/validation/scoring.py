"""Reading predictions and labels, which are tables of sightings or two sets of tracks, and having them scored."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.limits import check_range
from behavgenome.core.names import key
from behavgenome.core.study import Identity, Recording
from behavgenome.core.tables import Clip
from behavgenome.identity import assign
from behavgenome.pipeline import reading
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, read_bytes
from behavgenome.readers.in_memory import Data, accepts_data
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import whole_frames
from behavgenome.readers.trackers import formats, native
from behavgenome.store import clip_times
from behavgenome.store.build import building
from behavgenome.store.output import Location, Output
from behavgenome.video import _inputs as inputs
from behavgenome.workflow.validation import agreement
from behavgenome.workflow.validation.results import Agreement, TrackScores

_HEADINGS = {
    "clip": ("clip", "file_name", "filename", "file", "video"),
    "animal": ("animal", "animal_id", "individual", "subject"),
    "location": ("location", "zone"),
    "source": ("source",),
}
_FRAME_HEADINGS = ("frame", "frame_number", "frame_idx")
_LABELLED = ["labelled", "labeled"]
_MISSING = ["na", "n/a", "nan", "#n/a", "null"]
_CBC_UNSURE = ["0", "3"]  # in the animal_id of a cbc table


def _is_sightings_header(row: list[str]) -> bool:
    return sheets.has(row, _HEADINGS["clip"], _FRAME_HEADINGS, _HEADINGS["animal"], _HEADINGS["location"])


def _plain(column: pl.Series) -> pl.Series:
    """A spreadsheet writes the animal 2 as 2.0 or 2,0, and R writes an empty cell as NA."""
    column = column.str.replace(r"^(\d+)[.,]0+$", "$1").str.replace(r"^'([-=+@])", "$1")
    return column.set(column.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def _read_sightings(path: Path, labelled: bool) -> pl.DataFrame:
    """`clip`, `frame`, `animal`, `location` and perhaps `seconds`. A table with both sides gives the one asked for."""
    sheet = sheets.require(path, _is_sightings_header, "header with clip, frame, animal and location")[0]
    text = {name: sheet.column(*aliases) for name, aliases in _HEADINGS.items()}
    table = sheet.read(text, {"frame": sheet.column(*_FRAME_HEADINGS), "seconds": sheet.column("seconds")})
    table = table.with_columns(_plain(table[name]) for name in ("clip", "animal", "location"))
    sheet.refuse(table, pl.col("clip").is_null(), "the clip has no name", "Fill it in, or delete the row")
    table = whole_frames(sheet, table)
    if "source" in table:
        is_label = table["source"].str.to_lowercase().is_in(_LABELLED).fill_null(False)
        table = table.filter(is_label == labelled) if is_label.any() else table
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


def _has_both_sides(path: Path) -> bool:
    if not sheets.find(path, lambda row: _is_sightings_header(row) and sheets.has(row, _HEADINGS["source"])):
        return False
    return not _read_sightings(path, labelled=True).equals(_read_sightings(path, labelled=False))


def _is_table(path: Path) -> bool:
    return read_bytes(path, 4) not in (HDF5, native.PARQUET) and bool(sheets.find(path, _is_sightings_header))


def _are_sightings(predicted: Path, labelled: Path) -> bool:
    """Or else they are two trackers' files."""
    if predicted.is_dir() or predicted == labelled or _is_table(labelled):
        return True
    return _is_table(predicted) and not formats.recognise(labelled)


def _score_sightings(predicted: Path, labelled: Path, frames: range) -> Agreement:
    if predicted == labelled and not _has_both_sides(labelled):
        raise InputError("cannot be scored against itself", "Name the predictions, then the labels", labelled)
    inside = pl.col("frame").is_between(frames.start, frames.stop - 1)
    labels, notes = _read_sightings(labelled, labelled=True).filter(inside), []
    if predicted.is_dir():
        made, recorded = clip_times.predictions(Output.open(predicted), labels)
        if lost := labels.n_unique(["clip", "frame"]) - recorded.n_unique(["clip", "frame"]):
            notes.append(f"Left out: {counted(lost, 'labelled frame')} outside the study's recorded time.")
        labels = recorded if len(recorded) else labels
    else:
        made = _read_sightings(predicted, labelled=False).filter(inside)
    found = agreement.compare(made, labels)
    return replace(found, notes=found.notes + notes)


def _one_clip(path: Path, keypoints: list[str]) -> Clip:
    found = reading.read(Recording.model_validate({"keypoints": keypoints}), [path])
    if len(found) != 1 or "frame" not in found[0].rows:
        raise InputError("does not hold the numbered frames of one clip", "Give a file that does, such as MOT", path)
    if found[0].footage and found[0].labels != "tracks":
        return assign.identify(found[0], {}, Identity()).clip
    return found[0]


def _tracks(clip: Clip, path: Path, frames: pl.Expr, boxes: bool) -> pl.DataFrame:
    """`id` is the animal where the file names one, or else the track."""
    column, rows = "track" if clip.labels == "tracks" else "animal", clip.rows.filter(frames)
    if column not in rows:
        raise InputError("has no tracks", "Add them", path)
    if boxes and "width" not in rows:
        raise InputError("has no boxes", "Match positions instead, with --distance PIXELS", path)
    rows = rows.rename({column: "id"}).drop_nulls(["id", "x", "y"])
    size = pl.max_horizontal(pl.col(["x", "y", "width", "height"] if boxes else ["x", "y"]).abs())
    for wrong, problem, remedy in (
        (~pl.struct("frame", "id").is_first_distinct(), "is twice in one frame", "Keep one"),
        (pl.len().over("frame") > limits.ANIMALS, f"is one of over {limits.ANIMALS:,} in a frame", "Check the frames"),
        (size > limits.COORDINATE, "lies far outside any image", "Correct it, or delete the row"),
    ):
        for row in rows.filter(wrong).head(1).to_dicts():
            raise InputError(f"{column} {quote(row['id'])} {problem}", remedy, path, row.get("row"))
    return rows


def _score_tracks(
    predicted: Path, labelled: Path, frames: range, distance: float | None, keypoints: list[str]
) -> TrackScores:
    from behavgenome.workflow.validation import tracking  # scipy is slow to import

    made, true, notes = _one_clip(predicted, keypoints), _one_clip(labelled, keypoints), []
    inside = pl.col("frame").is_between(frames.start, frames.stop - 1)
    for clip in (made, true):
        if clip.footage and len(clip.footage.looked) < (clip.frames or 0):
            inside &= pl.col("frame").is_in(clip.footage.looked.implode())
            notes = ["Only the frames that the tracker looked at are scored."]
    found = _tracks(made, predicted, inside, boxes=not distance)
    labels = _tracks(true, labelled, inside, boxes=not distance)
    if labels.is_empty():
        raise InputError("has no track in the frames to be scored", "Check the file, and --frames", labelled)
    return replace(tracking.compare(found, labels, distance), notes=notes)


@accepts_data(predicted="predicted", labelled="labelled")
def validate(
    predicted: Data,
    labelled: Data | None = None,
    *,
    frames: str | range | None = None,
    distance: float | None = None,
    keypoints: list[str] | None = None,
    out: Location | None = None,
) -> Agreement | TrackScores:
    """Score predicted animals and locations, or predicted tracks, against labels.

    Parameters
    ----------
    predicted
        A table of clip, frame, animal and location; a run's output folder; or a tracker's file of one clip. Here
        and in `labelled`, a pandas or polars table or a movement dataset does as well as a file.
    labelled
        A table of the same four columns, or a tracker's file of the same clip. Leave it out if `predicted` holds both
        sides, told apart by its `source` column.
    frames
        Score only these frames, counting from 0. "800-1099" includes both ends.
    distance
        For tracks: match positions that are within this many pixels. By default, boxes match at an overlap of 0.5.
    keypoints
        For tracks of poses: the keypoints that give the position. By default, all.
    out
        A folder in which to write the result's tables.

    Returns
    -------
    Agreement or TrackScores
        Both have `scores`, `tables` and `notes`, with every table in pandas. For animals and locations, `scores` has
        shares with 95% intervals, and there is a `confusion` table. For tracks it has MOTA, IDF1 and HOTA.

    Notes
    -----
    Frames that are not labelled, and predictions with no animal or no location, are left out and counted in the notes.
    So a tracker that often names nobody can score well on `identity`, and only `found` shows what it missed. An animal
    with no row in a labelled frame is taken to be out of view, so one that was overlooked counts against the tracker.

    Examples
    --------
    >>> import behavgenome
    >>> import pandas as pd
    >>> seen = pd.DataFrame({"clip": "a", "frame": [1, 2, 3, 4], "animal": "BM", "location": "perch"})
    >>> seen.to_csv("labelled.csv", index=False)
    >>> seen.assign(location=["perch", "perch", "perch", "floor"]).to_csv("predicted.csv", index=False)
    >>> behavgenome.validate("predicted.csv", "labelled.csv").scores[["right", "of", "share"]]
              right  of  share
    measure
    identity      4   4   1.00
    location      3   4   0.75
    both          3   4   0.75
    found         3   4   0.75
    """
    first, second, chosen = Path(predicted), Path(labelled or predicted), inputs.frame_range(frames)
    check_range(1e-9, distance=distance)
    if second.is_dir():
        raise InputError("is a folder", "Name the predictions, then the file of labels", second)
    result: Agreement | TrackScores
    try:
        if _are_sightings(first, second):
            result = _score_sightings(first, second, chosen)
        else:
            result = _score_tracks(first, second, chosen, distance, keypoints or [])
    except InputError as error:
        raise error.within(second) from None
    if out:
        with building(Path(out), "validation.json") as build:
            for name, text in result.files().items():
                build.path(name).write_text(text, encoding="utf-8")
            build.commit({"predicted": str(first), "labelled": str(second)})
    return result
