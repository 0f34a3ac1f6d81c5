"""The tables that readers return and that everything downstream sees."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.errors import InputError
from behavgenome.core.footage import DetectorOutput
from behavgenome.core.names import are_names, respellings

if TYPE_CHECKING:
    import pandas as pd

Schema = Mapping[str, Any]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
OTHER = "other"  # the location of a position in no zone
USED = "used"  # the quality table's reason for the rows that were not set aside
FAILED_CLIP = "failed clip"
NO_IDENTITY = "identity unsure or no track"
SCORE = "score:"  # starts the name of a column of detections that says whether the animal shows a behaviour
_PLACE = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}

# Each row has a frame, a time (seconds from the clip's start) or an instant. Only x and y are always there.
DETECTIONS: Schema = {
    **dict.fromkeys(["clip", "camera"], pl.String),
    "frame": pl.Int64,
    "time": pl.Float64,
    "instant": pl.Int64,
    **dict.fromkeys(["track", "animal", "part"], pl.String),
    "class": pl.Int64,
    **dict.fromkeys(["x", "y", "z", "width", "height", "area", "confidence"], pl.Float64),
    "location": pl.String,
}
COVERAGE: Schema = {
    **_PLACE,
    **dict.fromkeys(["source", "cage", "camera", "clip", "animal", "status"], pl.String),
    "clip_ms": pl.Int64,  # how far into the clip this row starts
    "fps": pl.Float64,
}
INTERVALS: Schema = {
    **_PLACE,
    "id": pl.Int64,
    **dict.fromkeys(["source", "category", "kind", "cage", "animal", "label"], pl.String),
    "value": pl.Float64,
    **dict.fromkeys(["recipient", "note"], pl.String),
}
SAMPLES: Schema = {
    **_PLACE,
    **dict.fromkeys(["source", "cage", "animal", "camera"], pl.String),
    **dict.fromkeys(["x", "y"], pl.Float64),
    "unit": pl.String,
    "area": pl.Float64,
    "location": pl.String,
    "speed": pl.Float64,
    "rows": pl.Int64,  # the detections behind the sample
    "z": pl.Float64,  # empty unless the source is 3D, and absent from the files of version 1
}
DAYS: Schema = {
    **dict.fromkeys(["chrom", "animal"], pl.String),
    **dict.fromkeys(["recorded_ms", "visible_ms", "moving_ms", "other_ms"], pl.Int64),
}
TRACKS: Schema = {
    "animals": pl.List(pl.String),
    "kind": pl.String,
    "is_signal": pl.Boolean,
    **dict.fromkeys(["group", "unit"], pl.String),
    "records": pl.Int64,
    **dict.fromkeys(["low", "high"], pl.Float64),
    "labels": pl.List(pl.String),
}
# A row for each session and animal. Each factor adds a column of text.
STORED_SESSIONS: Schema = {"session": pl.String, **_PLACE, "animal": pl.String, "cage": pl.String}
VIDEOS: Schema = dict.fromkeys(["source", "clip", "path"], pl.String)
# Times are instants or, where `axis` names a recording with no date, milliseconds from its start.
SESSIONS: Schema = {**dict.fromkeys(["axis", "animal"], pl.String), "start": pl.Int64, "end": pl.Int64}
ROWS: Schema = {
    **SESSIONS,
    **dict.fromkeys(["kind", "label", "recipient", "note", "cage", "phase", "origin"], pl.String),
    "value": pl.Float64,
    "row": pl.Int64,
}
QUALITY: Schema = {**dict.fromkeys(["source", "clip", "chrom", "animal", "reason"], pl.String), "rows": pl.Int64}
ZONES: Schema = {
    **dict.fromkeys(["entry", "since", "until"], pl.Int64),
    **dict.fromkeys(["cage", "camera", "zone", "group", "image", "wkb"], pl.String),
    "tags": pl.List(pl.String),
}


class ClipFacts(NamedTuple):
    """A row of a clips table."""

    start: int | None = None
    frames: float | None = None
    seconds: float | None = None
    fps: float | None = None
    camera: str | None = None
    failed: bool = False


class Unread(NamedTuple):
    """A column of a table that no reader used, and that is not known to be harmless in its format."""

    file: str
    row: int  # of the header
    heading: str
    could_be: tuple[str, ...] = ()  # "animal" and "cage", where the table has no other column for them
    values: tuple[str, ...] = ()  # its distinct cells, if it could be one of those


class Poses(NamedTuple):
    """One individual's keypoints. `x`, `y`, `z` and `score` have a row for each frame and a column for each one."""

    track: str | None
    keypoints: list[str]
    frame: NDArray[np.int64]
    x: Floats
    y: Floats
    score: Floats
    z: Floats | None = None

    @property
    def axes(self) -> list[Floats]:
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]

    def rows(self, which: NDArray) -> "Poses":
        x, y, *z = (axis[which] for axis in self.axes)
        return Poses(self.track, self.keypoints, self.frame[which], x, y, self.score[which], *z)


class FrameTimes(NamedTuple):
    """What a file with a clock of its own says, in milliseconds from the clip's start."""

    frames: NDArray[np.int64]  # in order
    times: NDArray[np.int64]  # of each of those
    spans: tuple[NDArray[np.int64], NDArray[np.int64]]  # the starts and ends of the time in which the camera ran
    step: float  # from one frame to the next


@dataclass
class Clip:
    """The detections or poses of one camera over one stretch of time, and what the file says about it."""

    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    name: str | None = None  # None: the file's own name
    camera: str | None = None
    cage: str | None = None
    animal: str | None = None  # where the file is about one
    # A pose tracker's individuals, which become the rows once they are placed. Each is loaded when its turn comes,
    # so they can be gone through only once.
    poses: Iterable[Poses] | None = None
    fixtures: Iterable[Poses] = ()  # likewise, the keypoints that the file gives to no individual
    footage: DetectorOutput | None = None  # from our own tracker
    frames: int | None = None  # known only where the file holds empty frames too
    frame_times: FrameTimes | None = None
    first_frame: int = 0
    frame_step: int = 1  # the tracker looked at one frame in so many
    fps: float | None = None
    seconds: float | None = None
    usual_seconds: float | None = None  # the format's clip length, where nothing else gives one
    start: int | None = None
    frame_size: tuple[float, float] | None = None
    usual_size: tuple[float, float] | None = None  # the format's, where the file states none
    whole: bool = False  # it ends where it was meant to, though it has no row for an empty frame
    unit: str = "px"
    # Names are animals. Identities are numbers that hold from clip to clip. Tracks are numbers that do not.
    labels: Literal["names", "identities", "tracks"] = "tracks"
    individuals: list[str] = field(default_factory=list)  # listed by the file, seen or not
    keypoints: list[str] = field(default_factory=list)
    landmarks: list[str] = field(default_factory=list)  # keypoints that never move
    body: list[str] = field(default_factory=list)  # keypoints that gave the position
    corners: dict[str, tuple[float, float] | None] = field(default_factory=dict)  # of zones, by the keypoint's key
    renamed: dict[str, str] = field(default_factory=dict)  # the file's labels, and the session's animal for each
    set_aside: Counter[str] = field(default_factory=Counter)
    unread: list[Unread] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the account, which says each once for the whole study

    def without(self, unwanted: pl.Expr, reason: str) -> "Clip":
        """The clip with these rows set aside, and counted under the reason."""
        kept, set_aside = self.rows.remove(unwanted), self.set_aside.copy()
        set_aside[reason] += len(self.rows) - len(kept)
        return replace(self, rows=kept, set_aside=set_aside)

    def with_tracks_as_animals(self) -> "Clip":
        """The clip of a tracker whose tracks are the same animals in every clip."""
        numbers = all(label.isdecimal() for label in self.individuals)
        rows = self.rows.with_columns(animal=pl.col("track"))
        return replace(self, rows=rows, labels="identities" if numbers else "names")

    def with_named_tracks_as_animals(self) -> "Clip":
        """Tracks that a person has named are animals. Those that the tracker numbered stay tracks."""
        return self.with_tracks_as_animals() if are_names(self.individuals) else self


@dataclass
class Coded:
    """The `ROWS` of one file of coded behaviour or sensor readings, and what the file says about them."""

    rows: pl.DataFrame
    sessions: pl.DataFrame | None = None  # axis, animal (null: all), start and end of the observed time
    factors: dict[str, dict[str, str]] = field(default_factory=dict)  # by animal
    set_aside: Counter[str] = field(default_factory=Counter)
    unread: list[Unread] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def conform(table: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Exactly the schema's columns, with those that are missing left empty."""
    if list(table.schema.items()) == list(schema.items()):
        return table
    missing = [pl.repeat(None, pl.len()).alias(name) for name in schema if name not in table.columns]
    return table.with_columns(missing).select(pl.col(name).cast(kind) for name, kind in schema.items())


def stack(tables: Iterable[pl.DataFrame], schema: Schema) -> pl.DataFrame:
    """The tables one below another, even if there are none."""
    return pl.concat([conform(table, schema) for table in tables if len(table)] or [pl.DataFrame(schema=schema)])


def split(table: pl.DataFrame, column: str) -> dict[Any, pl.DataFrame]:
    """The rows of each value of a column, in their order."""
    return {value: rows for (value,), rows in table.partition_by(column, as_dict=True).items()}


def numbered(column: pl.Series) -> tuple[list[Any], NDArray[np.integer]]:
    """The distinct values of a column of text or whole numbers in order, None last, and each row's place among them."""
    if column.dtype != pl.String:
        values = column.to_numpy()  # with NaN for None
        if values.dtype == np.int8 and values.min(initial=0) >= 0:  # counting so few values is quicker than sorting
            used = np.bincount(values) > 0
            return np.flatnonzero(used).tolist(), (np.cumsum(used) - 1).take(values)
        numbers = np.unique(values)
        return [None if number != number else int(number) for number in numbers.tolist()], numbers.searchsorted(values)
    if len(column) and column[0] == column[-1] is not None and column.eq_missing(column[0]).all():
        return [column[0]], np.zeros(len(column), np.int64)
    texts = sorted(text for text in column.unique() if text is not None)
    codes = column.cast(pl.Enum(texts)).to_physical().cast(pl.Int64)
    return ([*texts, None], codes.fill_null(len(texts)).to_numpy()) if codes.has_nulls() else (texts, codes.to_numpy())


class Parts:
    """`split` for a long table, whose parts are copied only when asked for."""

    def __init__(self, table: pl.DataFrame, column: str) -> None:
        self.values, which = numbered(table[column])
        order = np.argsort(which.astype(np.min_scalar_type(len(self.values))), kind="stable")
        self._table = table
        self._rows = dict(zip(self.values, np.split(order, np.bincount(which).cumsum()), strict=False))

    def of(self, value: Any) -> pl.DataFrame:
        """In their order. A value that is not there has none."""
        if (rows := self._rows.get(value)) is None:
            return self._table.clear()
        return self._table.slice(rows[0], len(rows)) if rows[-1] - rows[0] < len(rows) else self._table[rows]


def one_spelling(column: pl.Series, preferred: Iterable[str] = ()) -> pl.Series:
    """Names that differ only in case, accents or spacing, under the preferred spelling or else the commonest."""
    if column.null_count() == len(column):
        return column
    counts = column.drop_nulls().rename("name").value_counts().sort("count", "name", descending=[True, False])
    changes = respellings([*preferred, *counts["name"]])
    return column.replace(changes) if changes else column


def refuse(wrong: pl.DataFrame, problem: str | Callable[[dict[str, Any]], str], remedy: str) -> None:
    """Stop at the first of these `ROWS`, if there is one, and name its file and row."""
    if len(wrong):
        row = wrong.row(0, named=True)
        raise InputError(problem if isinstance(problem, str) else problem(row), remedy, row["origin"], row["row"])


def to_pandas(table: pl.DataFrame) -> "pd.DataFrame":
    import pandas as pd  # slow to import, and the command line never needs it

    return pd.DataFrame({column.name: column.to_numpy() for column in table})
