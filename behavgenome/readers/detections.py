"""Our own detections: a Parquet file for each clip, with what is known of the clip in its metadata."""

import json
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.study import Recording
from behavgenome.core.tables import DETECTIONS, Clip
from behavgenome.core.version import FORMAT_VERSION
from behavgenome.readers.files import RECOPY

PARQUET = b"PAR1"
_KEY = "behavgenome"
_FACTS = ("name", "camera", "frames", "fps", "seconds", "start", "frame_size", "unit", "labels", "individuals")


def write(clip: Clip, path: Path) -> None:
    about = {"version": FORMAT_VERSION, **{name: getattr(clip, name) for name in _FACTS}}
    rows = clip.rows.select(pl.col(name).cast(kind) for name, kind in DETECTIONS.items() if name in clip.rows)
    rows.write_parquet(path, metadata={_KEY: json.dumps(about)})


def read(recording: Recording, path: Path) -> list[Clip]:
    try:
        with path.open("rb") as file:
            about = json.loads(pl.read_parquet_metadata(file)[_KEY])
        rows = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, OSError, KeyError, ValueError):
        raise InputError("this is not a whole behavgenome detections file", RECOPY, path) from None
    if about["version"] > FORMAT_VERSION:
        raise InputError(f"the file has format version {about['version']}", "Upgrade behavgenome", path)
    clip = Clip(rows, **{name: about[name] for name in _FACTS if name in about})
    if "part" in rows:
        clip.drop(pl.col("part") != "body", "head or headpiece")
    return [clip]
