"""When each detection happened, and when its camera was running."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import intervals, limits
from behavgenome.core.errors import GIVE_FPS, InputError, SettingError
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, ClipFacts
from behavgenome.core.timeline import DAY, SECOND

DRIFT = 1.05  # how far a camera's true rate may be from its nominal one
_ACTIVE = 5 * SECOND


class Timing(NamedTuple):
    """Instants, or milliseconds from the start of a clip that has no date."""

    times: Ints  # of each row
    spans: tuple[Ints, Ints]  # the starts and ends of the time in which the camera ran
    start: int
    dated: bool
    step: float  # from one frame to the next
    fps: float | None = None
    whole: bool = True  # the file says where it ends
    notes: tuple[str, ...] = ()  # each follows the clip's name


def bin_for(step: float, at_least: int) -> int:
    """The smallest multiple of a bin that always holds a frame."""
    return max(1, math.ceil((step - 0.5) / at_least)) * at_least


def _refuse(clip: Clip, index: Any, problem: str, remedy: str, wrong: int = 1) -> InputError:
    """One `wrong` row is damage to the file. Several mean that a setting does not fit it."""
    kind = SettingError if wrong > 1 else InputError
    return kind(problem, remedy, row=clip.rows["row"][int(index)] if "row" in clip.rows else None)


def _rate_and_length(clip: Clip, facts: ClipFacts, recording: Recording, seen: int) -> tuple[float, float]:
    """Frames a second, and seconds. Measured values win over nominal ones."""
    frames, seconds, fps = facts.frames or clip.frames, facts.seconds or clip.seconds, facts.fps or clip.fps
    nominal, rate = recording.clip_seconds or clip.usual_seconds, fps or recording.fps
    if frames and seconds:
        if facts.seconds and not facts.frames and rate and frames / rate < 0.75 * seconds:
            raise SettingError(
                f"the file's {frames:,} frames take {frames / rate:g} s at {rate:g} a second, "
                f"but the clips table says {seconds:g} s",
                "If the file was cut off, give the video's frames in the clips table. If not, correct fps",
            )
        return frames / seconds, seconds
    if frames and nominal and not fps and (not rate or 1 / DRIFT <= frames / rate / nominal <= DRIFT):
        return frames / nominal, nominal
    if not rate:
        raise InputError("the file has frame numbers and no times", GIVE_FPS)
    if frames:
        return rate, frames / rate
    if not (length := seconds or nominal or seen / rate):
        return rate, 0
    # A frame just past the end shows that this clip ran faster than the nominal rate.
    return (seen / length if rate < seen / length <= rate * DRIFT else rate), length


def _from_frames(clip: Clip, facts: ClipFacts, recording: Recording) -> tuple[Ints, int, int, float]:
    """Each row's milliseconds from the clip's start, those of its first frame and its end, and its frame rate."""
    frame = clip.rows["frame"].to_numpy()
    seen = int(frame.max(initial=-1)) + 1
    fps, seconds = _rate_and_length(clip, facts, recording, seen)
    if seen > fps * seconds + 0.5 or seconds * SECOND > limits.CLIP_DAYS * DAY:
        limit = f"{seconds:g} s" if seen > fps * seconds + 0.5 else f"{limits.CLIP_DAYS} days"
        raise _refuse(
            clip,
            frame.argmax() if seen else 0,
            f"frame {seen - 1} is past the end of a clip of {limit} at {fps:g} frames a second",
            "Correct the frame, fps or clip_seconds",
            len(np.unique(frame[frame >= fps * seconds])),
        )
    if clip.frames and facts.frames and clip.frames < facts.frames:
        seconds = clip.frames / fps
    end = round(seconds * SECOND)
    times = np.minimum((frame * (SECOND / fps) + 1e-6).astype(np.int64), end - 1)
    return times, int(clip.first_frame * SECOND / fps), end, fps


def _from_stamps(clip: Clip, times: Ints, start: int | None, seconds: float | None, bin_ms: int) -> Timing:
    stamps = intervals.distinct(times)
    steps, quartile = np.diff(stamps), (len(stamps) - 2) // 4
    step = float(np.partition(steps, quartile)[quartile]) if len(steps) else bin_ms
    first, last = (int(stamps[0]), int(stamps[-1])) if len(stamps) else (start or 0, start or 0)
    if last - (first if "instant" in clip.rows else start or 0) > limits.CLIP_DAYS * DAY:
        problem = f"the times span more than {limits.CLIP_DAYS} days"
        raise _refuse(clip, np.abs(times - np.median(times)).argmax(), problem, "Correct this time, or split the file")
    if seconds is None or start is None:
        # Only the rows say when the camera ran, so a jump in them was not observed.
        spans = intervals.merged(stamps, stamps + math.ceil(step), gap=bin_ms - 1)
        return Timing(times, spans, first if start is None else start, True, step)
    if first < start or last > start + seconds * SECOND * DRIFT:
        problem = f"the time is outside its clip of {seconds:g} s"
        remedy = "Correct the time, the clip's start or clip_seconds"
        wrong = np.count_nonzero((stamps < start) | (stamps > start + seconds * SECOND * DRIFT))
        raise _refuse(clip, times.argmin() if first < start else times.argmax(), problem, remedy, int(wrong))
    end = max(start + round(seconds * SECOND), last + 1)
    # Rows may be far apart here because nothing was seen, which says nothing about the frame rate.
    return Timing(
        times, (np.array([start]), np.array([end])), start, True, step if len(stamps) > 20 else 0, whole=clip.whole
    )


def timing(clip: Clip, facts: ClipFacts, recording: Recording, start: int | None, bin_ms: int) -> Timing:
    """A file's own stamps win over any frame rate. Our own tracker also says how often it looked, and when not."""
    found = _timing(clip, facts, recording, start, bin_ms)
    if not clip.footage:
        return found
    gaps = found.start + (np.reshape(clip.footage.gaps, (-1, 2)) * SECOND).round()
    spans = intervals.subtract(intervals.spans(*found.spans), intervals.spans(*gaps.T))
    return found._replace(spans=intervals.bounds(spans), step=clip.footage.step * SECOND, whole=True)


def _timing(clip: Clip, facts: ClipFacts, recording: Recording, start: int | None, bin_ms: int) -> Timing:
    seconds = facts.seconds or clip.seconds or recording.clip_seconds or clip.usual_seconds
    if "instant" in clip.rows:
        return _from_stamps(clip, clip.rows["instant"].to_numpy(), start, seconds, bin_ms)
    zero = start or 0
    if own := clip.frame_times:
        times = own.times[own.frames.searchsorted(clip.rows["frame"].to_numpy())] + zero
        return Timing(times, (own.spans[0] + zero, own.spans[1] + zero), zero, start is not None, own.step, clip.fps)
    if "time" in clip.rows:
        elapsed = np.rint(clip.rows["time"].to_numpy().clip(-1, 2**43) * SECOND)
        if not (fine := elapsed >= 0).all():
            raise _refuse(clip, fine.argmin(), "the time is empty or negative", "Correct it, or delete the row")
        times = elapsed.astype(np.int64) + zero
        return _from_stamps(clip, times, zero, seconds, bin_ms)._replace(dated=start is not None)
    times, first, end, fps = _from_frames(clip, facts, recording)
    spans = np.array([zero + first]), np.array([zero + end])
    step = clip.frame_step * SECOND / fps
    found = Timing(times + zero, spans, zero, start is not None, step, fps, clip.whole or bool(clip.frames))
    if clip.frames and facts.frames and facts.frames - clip.frames > fps:
        held = f"has only {clip.frames:,} of the {facts.frames:,.0f} frames that the clips table gives it"
        return found._replace(notes=(f"{held}, so the rest is not recorded time.",))
    return found


def active(found: Timing) -> tuple[Ints, Ints]:
    """When a clip has rows, with pauses of a few seconds closed."""
    if not len(found.times):
        return found.times, found.times
    cells = np.flatnonzero(np.bincount((found.times - (first := found.times.min())) // _ACTIVE)) * _ACTIVE + first
    return intervals.merged(cells, np.minimum(cells + _ACTIVE, found.times.max() + math.ceil(found.step or 1)))


def filled(clip: Clip) -> Clip:
    """The clip with a row for each frame between two successive looks at one track, on the line between them.

    Our own tracker looks at only some frames. They fall unevenly in a bin, which would jolt its speed and could tip
    its location.
    """
    footage = clip.footage
    if footage is None or len(footage.looked) == clip.frames or clip.rows.is_empty():
        return clip
    rows = clip.rows.sort("track", "frame").drop("outline")
    same = pl.col("track", "animal") if "animal" in rows else pl.col("track")
    elapsed = pl.col("time") if "time" in rows else pl.col("frame") / (clip.fps or 1)
    joined = pl.all_horizontal(same == same.shift(-1), elapsed.shift(-1) - elapsed < 1.5 * footage.step)
    frames = rows.select(pl.when(joined).then(pl.col("frame").shift(-1) - pl.col("frame")).otherwise(1))
    count = frames.to_series().to_numpy()
    row, offset = expand_ranges(np.zeros(len(rows), np.int64), count)
    columns = {"frame": rows["frame"].to_numpy()[row] + offset}
    for name in {"time", "x", "y", "area"} & set(rows.columns):
        values = rows[name].to_numpy()
        columns[name] = values[row] + np.where(offset, (np.roll(values, -1) - values)[row] * offset / count[row], 0)
    return replace(clip, rows=rows[row].with_columns(**columns))
