"""Predictions against labels: tables of animals and locations, or two sets of tracks."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.limits import check_range
from behavgenome.core.study import Identity, Recording
from behavgenome.core.tables import Clip
from behavgenome.formats import tsv
from behavgenome.identity import assign
from behavgenome.readers.files import HDF5, read_bytes
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import formats, native
from behavgenome.store import clip_times
from behavgenome.store.build import building
from behavgenome.store.output import Location, Output
from behavgenome.video import _inputs as inputs
from behavgenome.workflow.validation import agreement
from behavgenome.workflow.validation.agreement import Agreement

if TYPE_CHECKING:
    from behavgenome.workflow.validation.tracking import TrackScores


def _is_table(path: Path) -> bool:
    return read_bytes(path, 4) not in (HDF5, native.PARQUET) and bool(sheets.find(path, agreement.is_sightings_header))


def _are_tables(predicted: Path, labelled: Path) -> bool:
    """Or else they are two trackers' files."""
    if predicted.is_dir() or predicted == labelled or _is_table(labelled):
        return True
    return _is_table(predicted) and not formats.recognise(labelled)


def _tables(predicted: Path, labelled: Path, frames: range) -> Agreement:
    if predicted == labelled and not agreement.has_both_sides(labelled):
        raise InputError("cannot be scored against itself", "Name the predictions, then the labels", labelled)
    inside = pl.col("frame").is_between(frames.start, frames.stop - 1)
    labels, notes = agreement.read_sightings(labelled, labelled=True).filter(inside), []
    if predicted.is_dir():
        made, recorded = clip_times.predictions(Output.open(predicted), labels)
        if lost := labels.n_unique(["clip", "frame"]) - recorded.n_unique(["clip", "frame"]):
            notes.append(f"Left out: {counted(lost, 'labelled frame')} outside the study's recorded time.")
        labels = recorded if len(recorded) else labels
    else:
        made = agreement.read_sightings(predicted, labelled=False).filter(inside)
    found = agreement.compare(made, labels)
    return Agreement(found.tables, found.notes + notes)


def _one_clip(path: Path, keypoints: list[str]) -> Clip:
    found = formats.read(Recording.model_validate({"keypoints": keypoints}), [path])
    if len(found) != 1 or "frame" not in found[0].rows:
        raise InputError("does not hold the numbered frames of one clip", "Give a file that does, such as MOT", path)
    if found[0].footage and found[0].labels != "tracks":
        assign.identify(found[0], {}, Identity())
    return found[0]


def _tracks(clip: Clip, path: Path, frames: pl.Expr, boxes: bool) -> pl.DataFrame:
    """`id` is the animal where the file names one, or else the track."""
    column, rows = "track" if clip.labels == "tracks" else "animal", clip.rows.filter(frames)
    if column not in rows or (boxes and "width" not in rows):
        lacks = (
            ("boxes", "Match positions instead, with --distance PIXELS") if column in rows else ("tracks", "Add them")
        )
        raise InputError(f"has no {lacks[0]}", lacks[1], path)
    rows = rows.rename({column: "id"}).drop_nulls(["id", "x", "y"])
    size = pl.max_horizontal(pl.col("x", "y", *["width", "height"] * boxes).abs())
    for wrong, problem, remedy in (
        (~pl.struct("frame", "id").is_first_distinct(), "is twice in one frame", "Keep one"),
        (pl.len().over("frame") > limits.ANIMALS, f"is one of over {limits.ANIMALS:,} in a frame", "Check the frames"),
        (size > limits.COORDINATE, "lies far outside any image", "Correct it, or delete the row"),
    ):
        for row in rows.filter(wrong).head(1).to_dicts():
            raise InputError(f"{column} {quote(row['id'])} {problem}", remedy, path, row.get("row"))
    return rows


def _track_scores(
    predicted: Path, labelled: Path, frames: range, distance: float | None, keypoints: list[str]
) -> "TrackScores":
    from behavgenome.workflow.validation import tracking  # scipy is slow to import

    made, true, notes = _one_clip(predicted, keypoints), _one_clip(labelled, keypoints), []
    inside = pl.col("frame").is_between(frames.start, frames.stop - 1)
    for clip in (made, true):
        if clip.footage and len(clip.footage.looked) < (clip.frames or 0):
            inside &= pl.col("frame").is_in(clip.footage.looked.implode())
            notes = ["Only the frames that the tracker looked at are scored."]
    found, labels = _tracks(made, predicted, inside, not distance), _tracks(true, labelled, inside, not distance)
    if labels.is_empty():
        raise InputError("has no track in the frames to be scored", "Check the file, and --frames", labelled)
    return tracking.compare(found, labels, distance, notes)


def validate(
    predicted: Location,
    labelled: Location | None = None,
    *,
    frames: str | range | None = None,
    distance: float | None = None,
    keypoints: list[str] | None = None,
    out: Location | None = None,
) -> "Agreement | TrackScores":
    """Score predictions against labels.

    With labels in a table of clip, frame, animal and location, `predicted` is such a table or a run's output folder.
    One table may hold both, told apart by its `source` column. With two tracker files of one clip, boxes match at an
    overlap of 0.5, or positions within `distance`. `out` is a folder for the result's tables.
    """
    first, second, chosen = Path(predicted), Path(labelled or predicted), inputs.frame_range(frames)
    check_range(1e-9, distance=distance)
    if second.is_dir():
        raise InputError("is a folder", "Name the predictions, then the file of labels", second)
    result: Agreement | TrackScores
    try:
        if _are_tables(first, second):
            result = _tables(first, second, chosen)
        else:
            result = _track_scores(first, second, chosen, distance, keypoints or [])
    except InputError as error:
        raise error.within(second) from None
    if out:
        with building(Path(out), "validation.json") as build:
            for name, table in result.tables.items():
                build.path(f"{name}.tsv").write_text(tsv.render(table), encoding="utf-8")
            build.commit({"predicted": str(first), "labelled": str(second)})
    return result
