"""The macaque pipeline's files: one for each clip and camera, or a 2 Hz table of many clips."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock
from behavgenome.core.tables import Clip
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Columns, Sheet, heading, whole_frames
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

CLIP_SECONDS = 600
USUAL_FPS = 36.5
HALF_FRAME = (822, 1232)
_BODY = 1
_CAMERA = re.compile(r"_(left|right)$", re.IGNORECASE)


def is_header(row: list[str]) -> bool:
    if len(row) <= 2:  # a clip with no detections
        return [heading(cell)[0] for cell in row if cell] == ["file_name"]
    return sheets.has(row, ["frame_number"], ["animal_id"], ["x"], ["y"], ["seg_class", "poly_area"])


def _camera(name: str) -> str | None:
    found = _CAMERA.search(name)
    return found[1].lower() if found else None


def _is_one_clip(file: str) -> bool:
    """A table of many clips has no start and camera in its name."""
    name = clip_name(file)
    return bool(STAMP.search(name) and _CAMERA.search(name))


def read(parsing: Parsing, path: Path) -> list[Clip]:
    sheet = sheets.require(path, is_header, "cbc header (frame_number, animal_id, seg_class, x, y)")[0]
    sheet.require_whole()
    if "datetime" in sheet.names:
        return _resampled(sheet, parsing)
    if "x" not in sheet.names:
        schema = {"frame": pl.Int64, "animal": pl.Int8, "x": pl.Float64, "y": pl.Float64}
        return [replace(_clip(pl.DataFrame(schema=schema), clip_name(path)), whole=True)]
    numbers = {"frame": sheet.column("frame_number"), "class": sheet.column("seg_class")}
    if parsing.unnamed:
        numbers["track"] = sheet.column("track_id")
    table = _rows(sheet, {"location": sheet.column("location")} if parsing.locations else {}, numbers)
    bodies = table
    if "class" in table:
        is_body = table.drop_in_place("class") == _BODY
        bodies = pl.DataFrame([column.filter(is_body) for column in table])  # quicker than filtering the table
    clip = _clip(whole_frames(sheet, bodies), clip_name(path))
    clip.set_aside["head or headpiece"] = len(table) - len(bodies)
    return [clip]


def _rows(sheet: Sheet, text: Columns, numbers: Columns) -> pl.DataFrame:
    shared = {"animal": "animal_id", "x": "x", "y": "y", "area": "poly_area"}
    return sheet.read(
        text,
        {**{name: sheet.column(title) for name, title in shared.items()}, **numbers},
        skim=True,
    )


def _clip(rows: pl.DataFrame, name: str, *, own_file: bool = True) -> Clip:
    animal = rows["animal"].to_numpy()
    codes = (animal == 1).astype(np.int8) + (animal == 2) * np.int8(2)
    sure, unsure = pl.Series("animal", codes), np.flatnonzero(codes == 0)  # the pipeline writes 0 or 3 for those
    settled = {"animal": sure.scatter(unsure, None) if len(unsure) else sure}
    settled |= {name: rows[name].cast(pl.Float64) for name in ("x", "y", "area") if name in rows}
    camera = _camera(name)
    return Clip(
        pl.DataFrame([settled.get(column.name, column) for column in rows]),
        None if own_file else name,
        camera,
        usual_seconds=CLIP_SECONDS,
        usual_size=HALF_FRAME if camera else None,
        whole=not own_file,
        labels="identities",
    )


def _resampled(sheet: Sheet, parsing: Parsing) -> list[Clip]:
    text = {"stamp": "datetime", "clip": "file_name", "camera": "camera"}
    table = _rows(sheet, {name: sheet.column(title) for name, title in {"location": "location", **text}.items()}, {})
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in text if name not in table.columns)
    sheet.refuse(table, pl.col("stamp").is_null(), "the datetime is empty", "Fill it in, or delete the row")
    with sheet.located(table):
        instant = clock.to_instants(clock.parse(table["stamp"], parsing.date_order), parsing.clock)
    table = table.with_columns(
        instant=instant,
        clip=pl.col("clip").str.replace(f"(?i){_CAMERA.pattern}", "").str.strip_prefix("prediction_"),
        camera=pl.coalesce("camera", pl.col("clip").str.extract(f"(?i){_CAMERA.pattern}")).str.to_lowercase(),
    )
    found = table.drop("stamp").partition_by("clip", "camera", as_dict=True, include_key=False)
    cameras = sorted({camera for _, camera in found}, key=str)
    empty = table.drop("stamp", "clip", "camera").clear()
    # The cameras share one frame, so where one has rows the other was running too.
    return [
        _clip(found.get((name, camera), empty), "_".join(filter(None, [name or "table", camera])), own_file=False)
        for name in sorted({name for name, _ in found}, key=str)
        for camera in cameras
    ]


FORMAT = TrackerFormat(
    read,
    is_header=is_header,
    is_one_clip=_is_one_clip,
    camera=_camera,
    ends_by_clip_seconds=True,
    usual_seconds=CLIP_SECONDS,
    usual_fps=USUAL_FPS,
)
