"""Our own detections: a Parquet file for each clip, with what is known of the clip in its metadata.

A file from `video track` has a row for each body, head and headpiece, and an empty row for each frame that was
looked at and held nothing. It names no animal.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.footage import BODY, LONGEST_PAUSE, DetectorClass, DetectorOutput
from behavgenome.core.tables import DETECTIONS, Clip, Schema
from behavgenome.core.version import FORMAT_VERSION
from behavgenome.readers.files import RECOPY, read_bytes, understood
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

PARQUET = b"PAR1"
TRACKED: Schema = {
    **{name: DETECTIONS[name] for name in ("frame", "time", "part", "class")},
    "track": pl.Int64,
    **dict.fromkeys(["x", "y", "left", "top", "width", "height", "area", "confidence"], pl.Float64),
    "outline": pl.List(pl.Int16),  # x, y, x, y, ... round the mask
}
_KEY = "behavgenome"
_FACTS = ("name", "camera", "frames", "fps", "seconds", "start", "frame_size", "unit", "labels", "individuals")
_STEADY = 0.005  # seconds by which a frame may be off an even rate


def metadata(about: Mapping[str, Any]) -> dict[str, str]:
    return {_KEY: json.dumps({"version": FORMAT_VERSION, **about})}


def write(clip: Clip, path: Path) -> None:
    rows = clip.rows.select(pl.col(name).cast(kind) for name, kind in DETECTIONS.items() if name in clip.rows)
    rows.write_parquet(path, metadata=metadata({name: getattr(clip, name) for name in _FACTS}))


def read_about(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            about = dict(json.loads(pl.read_parquet_metadata(file)[_KEY]))
        version = int(about["version"])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, KeyError, ValueError, TypeError):
        raise InputError("this is not a whole behavgenome detections file", RECOPY, path) from None
    if version > FORMAT_VERSION:
        raise InputError(f"the file has format version {version}", "Upgrade behavgenome", path)
    return about


def _footage(rows: pl.DataFrame, about: Mapping[str, Any]) -> DetectorOutput:
    looks = rows.select("frame", "time").unique("frame").sort("frame")
    step, time = about["step"], looks["time"].to_numpy()
    since, until = np.append(0, time + step), np.append(time, about["seconds"] or 0)
    missing = until - since > LONGEST_PAUSE
    gaps = list(zip(since[missing].tolist(), until[missing].tolist(), strict=True))
    kinds, parts = [DetectorClass(*kind) for kind in about["kinds"]], rows.filter(pl.col("part") != BODY)
    return DetectorOutput(kinds, parts, looks["frame"], step, gaps, about.get("failure"))


def to_clip(rows: pl.DataFrame, about: Mapping[str, Any]) -> Clip:
    """The bodies, with the other parts beside them."""
    clip = Clip(rows, **{name: about[name] for name in _FACTS if name in about})
    if clip.frame_size:
        clip.frame_size = (clip.frame_size[0], clip.frame_size[1])  # JSON made a list of it
    if "kinds" in about:
        clip.footage = footage = _footage(rows, about)
        clip.labels = "names" if footage.animals else "identities" if footage.marked else "tracks"
        clip.individuals = ["1", "2"] if footage.marked else list(footage.animals.values())
        clip.rows = rows.drop_nulls("part")
        # At an even rate frame numbers say it all, and a clips table can then correct the rate.
        if not footage.gaps and ((rows["time"] - rows["frame"] / (clip.fps or 1)).abs() < _STEADY).all():
            clip.rows = clip.rows.drop("time")
    return clip.without(pl.col("part") != BODY, "head or headpiece") if "part" in rows else clip


def read(parsing: Parsing, path: Path) -> list[Clip]:
    about = read_about(path)
    with understood(path, "behavgenome detections"):
        rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
        limits.check(rows, limits.ROWS, "rows", "Split it into several files", path)
        clip = to_clip(pl.read_parquet(path, glob=False), about)
    if "damage" in about:
        clip.notes.append(f"{path.stem}: {about['damage']}. That time is not recorded.")
    return [clip]


FORMAT = TrackerFormat(read, is_binary=lambda path: read_bytes(path, 4) == PARQUET)
