"""TRex's exports, as NPZ or CSV. It writes a file for each individual, and those of one video are one clip."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.tables import Clip, Floats, Unread
from behavgenome.readers.files import RECOPY, ZIP, most_unpacked, read_bytes, understood
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import heading, whole_frames
from behavgenome.readers.trackers import table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

_INDIVIDUAL = re.compile(r"(?P<video>.+)_(id|fish)(?P<number>\d+)\.(npz|csv|tsv|txt|xlsx)(\.gz)?", re.IGNORECASE)
_BY_PRODUCT = re.compile(
    r".+_((posture|visual_field|recognition)_(id|fish)\d+|tracklet_images\w*|heatmap_p\d\w*|statistics|memory)\.npz"
)
# The body's centre, in its several senses, and last the head.
_POINTS = ("_wcentroid", "_centroid", "_pcentroid", "_smooth_wcentroid", "_smooth_centroid", "_head", "")
# Its clocks, its own numbering, and what it works out from the positions and the outline.
_HARMLESS = (
    r"frame|timestamp|id|blobid|tracklet(s|_id|_vxys)|frame_segments|segment_(length|vxys)|threshold_reached|"
    r"detection_p|visual_identification_p|detect_(type|format)|num_pixels|outline_size|normalized_midline|pose[xy]\d+|"
    r"([va]?[xy]|speed|acceleration|angle|angular|midline|border_distance|neighbor_distance)(_.+)?"
)
_ABOUT = ("cm_per_pixel", "frame_rate", "video_size")
_ASSUMED_WIDTH = 30  # cm, which TRex takes the picture to span if nobody says otherwise
_UNSTATED_SCALE = (
    "TRex's centimetres are right only if meta_real_width or cm_per_pixel was set in TRex, "
    "which these files do not show."
)


class _Individual(NamedTuple):
    rows: pl.DataFrame  # frame, time, x and y
    unread: list[Unread]
    x_heading: str
    cm_per_pixel: float | None = None
    fps: float | None = None
    frame_size: tuple[float, float] | None = None


def _columns(headings: Sequence[str]) -> dict[str, int]:
    """The places of those columns that are read, or nothing if there is no frame or position. `frame` may be twice."""
    names = [heading(cell)[0] for cell in headings]
    point = next((point for point in _POINTS if f"x{point}" in names and f"y{point}" in names), None)
    if point is None or "frame" not in names:
        return {}
    wanted = {"frame": "frame", "time": "time", "missing": "missing", "x": f"x{point}", "y": f"y{point}"}
    return {role: names.index(name) for role, name in wanted.items() if name in names}


def is_header(row: list[str]) -> bool:
    return any(re.search("#[wp]?centroid", cell, re.IGNORECASE) for cell in row) and bool(_columns(row))


def is_binary(path: Path) -> bool:
    """Its other NPZ files count too, so that `gather` can pass over them."""
    if read_bytes(path, 4) != ZIP:
        return False
    with suppress(BadZipFile), ZipFile(path) as archive:
        arrays = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        return is_by_product(path) or bool(_columns(arrays))
    return bool(_INDIVIDUAL.fullmatch(path.name)) and path.suffix == ".npz"  # the reader says that it is damaged


def is_by_product(file: Path) -> bool:
    return bool(_BY_PRODUCT.fullmatch(file.name))


def of_all_individuals(pattern: str) -> str:
    """The pattern of one individual's files, widened to those of the others."""
    return re.sub(r"(_id|_fish)\d+(?=\.[a-z.]+$)", r"\1*", pattern, flags=re.IGNORECASE)


def gather(files: Sequence[Path], base: Path) -> dict[Path, list[Path]]:
    """The files of each video, under its name. An individual that is there as NPZ and as CSV is read once."""
    videos: dict[Path, dict[int, Path]] = defaultdict(dict)
    tracks = [file for file in files if not is_by_product(file)] or files
    for file in sorted(tracks, key=lambda file: file.suffix != ".npz"):
        if named := _INDIVIDUAL.fullmatch(file.name):
            videos[file.with_name(f"{named['video']}.csv")].setdefault(int(named["number"]), file)
        else:
            videos[file].setdefault(-1, file)
    return {video: [own[number] for number in sorted(own)] for video, own in sorted(videos.items())}


def _positions(rows: pl.DataFrame) -> pl.DataFrame:
    """Where it had lost the individual, TRex writes inf, or a position that it made up, and `missing` is 1."""
    seen = pl.col("missing").fill_null(1) == 0 if "missing" in rows else pl.lit(True)
    time = pl.col("time") if "time" in rows else pl.lit(None, pl.Float64)
    return rows.select("frame", time.alias("time"), *(pl.when(seen).then(pl.col(axis)) for axis in "xy"))


def _from_text(path: Path) -> _Individual:
    sheet = sheets.require(path, lambda row: bool(_columns(row)), "TRex header (frame, X#wcentroid, Y#wcentroid)")[0]
    sheet.require_whole()
    columns = _columns(sheet.header)
    rows = _positions(whole_frames(sheet, sheet.read(numbers=columns)))
    table.pass_row_numbers(sheet)
    return _Individual(rows, sheet.unread(_HARMLESS), sheet.header[columns["x"]])


def _stated(arrays: Mapping[str, Floats], name: str) -> list[float]:
    """The positive numbers of a short array about the video, which older versions do not write."""
    return [float(value) for value in np.ravel(arrays.get(name, 0)) if 0 < value < np.inf]


def _from_arrays(path: Path) -> _Individual:
    with understood(path, "TRex's arrays"), path.open("rb") as file, np.load(file) as arrays:
        unpacked = sum(part.file_size for part in arrays.zip.filelist)
        limits.check(unpacked >> 20, most_unpacked(path) >> 20, "MB in it, unpacked", "Export it as CSV", path)
        if not (columns := _columns(arrays.files)):
            remedy = "Use the files whose names end like _id0.npz, exported with frame, X and Y"
            raise InputError("this file of TRex's has no frames and positions", remedy, path)
        read = {role: arrays.files[at] for role, at in columns.items()}
        rows = pl.DataFrame({role: arrays[name].astype(np.float64) for role, name in read.items()})
        scale, fps, size = (_stated(arrays, name) for name in _ABOUT)
        others = [name for name in arrays.files if name not in (*read.values(), *_ABOUT)]
    rows = rows.select(pl.when(pl.all().is_finite()).then(pl.all())).filter(pl.col("frame").is_between(0, 1e10))
    unread = [Unread(str(path), 0, name, (), ()) for name in others if not re.fullmatch(_HARMLESS, heading(name)[0])]
    return _Individual(
        _positions(rows.cast({"frame": pl.Int64})),
        unread,
        read["x"],
        scale[0] if scale else None,
        fps[0] if fps else None,
        (size[0], size[1]) if len(size) == 2 else None,
    )


def _steady_rate(frame: Floats, time: Floats, stated: float | None) -> float | None:
    """The rate that gives each frame its time, to within a frame or the rounding of the times."""
    if not len(time) or time[-1] <= 0:
        return stated
    rounding = 0.5 if (time == np.rint(time)).all() else 0.005
    measured = frame[-1] / time[-1]
    for fps in filter(None, (stated, round(measured), measured)):
        if (np.abs(time - frame / fps) <= max(rounding, 0.5 / fps)).all():
            return float(fps)
    return None


def _timed(rows: pl.DataFrame, stated: float | None) -> Clip:
    """Frames where the rate is steady, as then a frame in which nobody was found is still recorded time."""
    known = rows.select("frame", "time").drop_nulls().unique("frame", keep="first").sort("frame")
    frame, time, every = known["frame"].to_numpy(), known["time"].to_numpy(), rows["frame"].to_numpy()
    fps = _steady_rate(frame, time, stated)
    if fps or len(known) < 2:
        return Clip(rows.drop("time"), frames=int(every.max()) + 1, first_frame=int(every.min()), fps=fps)
    # The time of a row with no position may be inf as well.
    within = rows.with_columns(time=np.interp(every, frame, time)).filter(
        pl.col("frame").is_between(frame[0], frame[-1])
    )
    return Clip(within.drop("frame"))


def _is_uncalibrated(one: _Individual) -> bool:
    width = (one.cm_per_pixel or 0) * (one.frame_size[0] if one.frame_size else 0)
    return one.cm_per_pixel == 1 or abs(width - _ASSUMED_WIDTH) < 1e-3


def _individuals(paths: Sequence[Path]) -> Iterator[tuple[str | None, _Individual]]:
    for path in paths:
        named = _INDIVIDUAL.fullmatch(path.name)
        one = _from_arrays(path) if path.suffix == ".npz" else _from_text(path)
        yield str(int(named["number"])) if named else None, one


def read(parsing: Parsing, *paths: Path) -> list[Clip]:
    found = dict(_individuals(paths))
    rows = pl.concat(one.rows.with_columns(track=pl.lit(track, pl.String)) for track, one in found.items())
    if rows.is_empty():
        raise InputError("the file has no frames", RECOPY, paths[0])
    about = max(found.values(), key=lambda one: one.cm_per_pixel is not None)
    clip = _timed(rows, about.fps)
    clip.individuals, clip.frame_size = [track for track in found if track], about.frame_size
    clip.unread = [column for one in found.values() for column in one.unread]
    if _is_uncalibrated(about):
        clip.rows = clip.rows.with_columns(pl.col("x", "y") / about.cm_per_pixel)
        clip.notes = [
            f"TRex's scale was 1 cm a pixel, or {_ASSUMED_WIDTH} cm across the picture, as it is when nobody sets it. "
            "So positions are read as pixels, which px_per_cm turns into centimetres."
        ]
    else:
        clip.unit, clip.notes = "cm", [] if about.cm_per_pixel and about.frame_size else [_UNSTATED_SCALE]
    if any("centroid" not in one.x_heading.lower() for one in found.values()):
        clip.notes.append("Some of TRex's files have no X#wcentroid and Y#wcentroid, so the head gave the position.")
    return [clip]


FORMAT = TrackerFormat(read, is_binary=is_binary, is_header=is_header, gather=gather, is_one_clip=always)
