"""The poses (ndx-pose) or positions in an NWB file."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.tables import OTHER, Clip, Floats, FrameTimes, Poses, split
from behavgenome.core.timeline import SECOND
from behavgenome.readers import nwb_file
from behavgenome.readers.nwb_file import NwbFile, Part, milliseconds, usual_step
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

Individuals = dict[str | None, list[Part]]  # each one's keypoints
_CENTIMETRES = {
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], 100.0),
    **dict.fromkeys(["cm", "centimeter", "centimeters", "centimetre", "centimetres"], 1.0),
    **dict.fromkeys(["mm", "millimeter", "millimeters", "millimetre", "millimetres"], 0.1),
}
_TRACK = "track="  # starts the name of each individual where a file has several
_SLEAP = "SLEAP_VIDEO_"  # starts the name of each video's module
_PAUSE = SECOND // 2  # with no row, beyond which the camera was not running


def _has_positions(path: Path) -> bool:
    if not nwb_file.is_nwb(path):
        return False
    with nwb_file.opened(path) as file:
        return bool(file.positions)


def _videos(file: NwbFile) -> tuple[dict[str, Individuals], list[str]]:
    """The individuals of each video, and notes. Only sleap-io puts several videos in a file."""
    holders = defaultdict(list)
    for series in file.positions:
        holders[series.path.parent if series.kind == "PoseEstimationSeries" else series.path].append(series)
    if all(path.name.startswith(_TRACK) for path in holders):
        videos: dict[str, Individuals] = defaultdict(dict)
        for path, keypoints in holders.items():
            track = path.name.removeprefix(_TRACK)
            videos[path.parent.name][None if track == "untracked" else track] = keypoints
        return videos, []
    if len(holders) > 1 and not file.subject:
        are_distinct = len({path.name for path in holders}) == len(holders)
        return {"": {path.name if are_distinct else str(path): own for path, own in holders.items()}}, []
    # A file with a subject is of that one animal, so its other series are other views of it.
    best, *others = sorted(holders, key=lambda path: (-holders[path][0].shape[1], -len(holders[path])))
    unread = (
        f"The positions in an NWB file are those of {quote(best.name)}, and not of {listing(p.name for p in others)}."
    )
    return {"": {file.subject: holders[best]}}, [unread] if others else []


def _times(series: Sequence[Part], from_sleap: bool, fps: float | None) -> list[Floats]:
    """The times of each series. sleap-io rounds a rate down, so its other series or the study may know better."""
    if not from_sleap:
        return [one.seconds() for one in series]
    step = min(filter(None, (usual_step(one.seconds()) for one in series if one.rate is None)), default=None)
    if (step or 0) > 1 or any(one.rate == 0 for one in series):
        raise InputError(
            "sleap-io saved this file with times that are not those of its frames, as it does with video_sample_rate",
            "Save it again with video_timestamps, or use the .slp file",
        )
    true = 1 / step if step else fps or 0
    return [one.seconds(true if one.rate and one.rate != 1 and 0 < true - one.rate < 1.001 else None) for one in series]


def _are_frame_numbers(series: Part, stamps: Floats) -> bool:
    """sleap-io and movement save frame numbers as seconds when they are told no rate."""
    if series.attribute("unit", "timestamps") == "frames":
        return True
    are_whole = bool((stamps % 1 == 0).all())
    return series.kind == "PoseEstimationSeries" and are_whole and usual_step(stamps) in (1, None)


def _frame_times(file: NwbFile, stamps: Floats, from_sleap: bool) -> FrameTimes:
    """`stamps` are distinct and in order. sleap-io has no row for a frame in which it saw nobody."""
    step, times = usual_step(stamps) or 1, milliseconds(stamps, "the positions")
    frames = np.cumsum(np.r_[np.rint(stamps[0] / step), np.rint(np.diff(stamps) / step).clip(1)]).astype(np.int64)
    ends = np.maximum(milliseconds(stamps + step, "the positions"), times + 1)
    pause = max(_PAUSE, round(step * SECOND / 2))
    spans = intervals.spans([0], ends[-1:]) if from_sleap else intervals.spans(*intervals.merged(times, ends, pause))
    return FrameTimes(frames, times, intervals.bounds(intervals.subtract(spans, file.invalid)), step * SECOND)


def _scale(series: Part) -> float | None:
    """Centimetres in one of its units, if that is a length."""
    return _CENTIMETRES.get((series.attribute("unit", "data") or "").strip().lower())


def _poses(track: str | None, keypoints: Sequence[Part], values: Sequence[Floats], frames: Sequence[Floats]) -> Poses:
    """Each keypoint has frames of its own, and those before the session's start are -1."""
    every = intervals.distinct(np.concatenate(frames).astype(np.int64))
    axes = np.full((values[0].shape[1], len(keypoints), len(every)), np.nan)
    score = np.full((len(keypoints), len(every)), np.nan)
    for at, (series, own, frame) in enumerate(zip(keypoints, values, frames, strict=True)):
        rows = every.searchsorted(frame)
        axes[:, at, rows] = own.T * (_scale(series) or 1)
        if (confidence := series.array("confidence")) is not None:
            score[at, rows] = confidence
    x, y, *z = (axis.T for axis in axes)
    poses = Poses(track, [series.path.name for series in keypoints], every, x, y, score.T, *z)
    return poses.rows(every >= 0) if every[0] < 0 else poses


def _clip(file: NwbFile, video: str, individuals: Individuals, fps: float | None) -> Clip:
    from_sleap, series = video.startswith(_SLEAP), [one for keypoints in individuals.values() for one in keypoints]
    times = _times(series, from_sleap, fps)
    # To a tenth of a millisecond, so that two keypoints' sums for one frame agree.
    ticks = [np.rint(own * 10 * SECOND) for own in times]
    milliseconds(np.concatenate([own[[own.argmin(), own.argmax()]] for own in times]), "the positions")
    distinct = intervals.distinct(np.concatenate(ticks).astype(np.int64))
    distinct = distinct[np.r_[True, np.diff(distinct) > 1] & (distinct >= 0)]
    if not len(stamps := distinct / (10 * SECOND)):
        raise InputError("all the positions are from before the session's start", "Correct their times")
    unit = "cm" if _scale(series[0]) else "px" if series[0].shape[1] == 2 else "units"
    clip = Clip(name=video.split("_", 3)[-1] if from_sleap else None, unit=unit)
    if list(individuals) == [file.subject]:
        clip.animal = file.subject
    if _are_frame_numbers(series[0], stamps):
        numbers = stamps.astype(np.int64)
        clip.frames, clip.first_frame = int(numbers[-1]) + 1, 0 if from_sleap else int(numbers[0])
    else:
        clip.frame_times = _frame_times(file, stamps, from_sleap)
        numbers, clip.fps = clip.frame_times.frames, SECOND / clip.frame_times.step
    frames = (np.r_[-1, numbers][distinct.searchsorted(own, "right")] for own in ticks)
    clip.poses = [
        _poses(track, keypoints, [one.values() for one in keypoints], [next(frames) for _ in keypoints])
        for track, keypoints in individuals.items()
    ]
    clip.set_aside["before the session's start"] = max(int(np.count_nonzero(own < 0)) for own in ticks)
    if from_sleap and not fps and clip.frame_times and all(one.rate for one in series):
        clip.notes.append(f"sleap-io rounds a frame rate down. If {series[0].rate:g} is not the true one, give fps.")
    return clip


def _bins(file: NwbFile, series: Part) -> pl.DataFrame:
    """A series that `export` wrote: the `start` and `bin` of each row, its position, speed and location, and whose."""
    about, name = json.loads(series.attribute("comments")), series.path.parent.name.removesuffix("_position")
    times = milliseconds(series.seconds(), name)
    stays = file.own_rows.filter(
        pl.col("body").eq_missing(pl.lit(about["body"], pl.String)), category="location", animal=about["animal"]
    ).sort("start")
    stay = pl.Series(intervals.containing(times, intervals.bounds(stays))).replace(-1, None)
    columns = {
        "start": times,
        "bin": times - (times - about["bin_origin_ms"]) % about["bin_ms"],
        **dict(zip("xyz", series.values().T, strict=False)),
        "speed": file.root.array(f"processing/behavior/speed/{name}/data"),
        "location": stays["label"].replace(OTHER, None).gather(stay),
    }
    whose = {key: pl.lit(about[key], pl.String) for key in ("camera", "body")}
    return pl.DataFrame(columns).filter(pl.col("x").is_not_nan()).with_columns(**whose)


def _with_tracks(bodies: pl.DataFrame, step: int) -> pl.DataFrame:
    """The bins of unnamed animals. A body that has a speed goes on from the one that was that far from it."""
    bodies = bodies.with_row_index()
    pairs = bodies.filter(pl.col("speed").is_not_nan()).join(bodies.with_columns(pl.col("bin") + step), "bin")
    moved = pl.sum_horizontal((pl.col(axis) - pl.col(f"{axis}_right")) ** 2 for axis in "xyz" if axis in bodies).sqrt()
    links = pairs.sort((moved - pl.col("speed") * step / SECOND).abs()).unique("index", keep="first")
    first = np.arange(len(bodies))
    first[links["index"].to_numpy()] = links["index_right"].to_numpy()
    while (first[first] != first).any():  # each round doubles the steps back along a track
        first = first[first]
    return bodies.with_columns(track=pl.Series(first).cast(pl.String))


def _own_clips(file: NwbFile) -> Iterator[Clip]:
    """A clip for each animal, cage and camera of a file that `export` wrote. Its frames are the bins."""
    homes = defaultdict(list)
    for series in file.positions:
        about = json.loads(series.attribute("comments"))
        homes[about["animal"], about["cage"], about["unit"], about["bin_ms"]].append(_bins(file, series))
    for (animal, cage, unit, step), parts in homes.items():
        bins = pl.concat(parts, how="diagonal").sort("start")
        recorded = intervals.union(file.own_rows.filter(category="recorded", animal=animal, cage=cage))
        is_unnamed = bool(bins["body"].count())
        views = {None: _with_tracks(bins, step)} if is_unnamed else split(bins, "camera") or {None: bins}
        for camera, rows in views.items():
            # Each bin was taken from one camera, and the others must not count as having missed the animal.
            taken = bins.join(rows, "start", "anti")["bin"].to_numpy()
            running = intervals.subtract(recorded, intervals.spans(taken, taken + step))
            times = intervals.distinct(rows["start"].to_numpy())
            frame = pl.Series("frame", times.searchsorted(rows["start"].to_numpy()))
            yield Clip(
                rows.select(frame, pl.col("^(x|y|z|location|track)$")),
                camera=camera,
                cage=cage,
                animal=None if is_unnamed else animal,
                unit=unit,
                frame_times=FrameTimes(np.arange(len(times)), times, intervals.bounds(running), step),
            )


def read(parsing: Parsing, path: Path) -> list[Clip]:
    with nwb_file.opened(path) as file:
        if not file.positions:
            raise InputError("the file holds no poses or positions", "For its intervals, list it under [[behaviours]]")
        start, notes = file.start(parsing.clock)
        if file.is_ours:
            clips = list(_own_clips(file))
        else:
            videos, unread = _videos(file)
            clips = [_clip(file, video, individuals, parsing.fps) for video, individuals in videos.items()]
            notes += unread
    # Several videos cannot all have begun at the session's start.
    start = start if len({clip.name for clip in clips}) == 1 else None
    return [replace(clip, start=start, notes=[*clip.notes, *notes]) for clip in clips]


FORMAT = TrackerFormat(read, is_binary=_has_positions, names_cages=True)
