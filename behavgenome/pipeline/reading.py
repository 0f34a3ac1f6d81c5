"""A recording's clips as rows of positions: what the readers parse, less what the study does not want."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Flags
from behavgenome.pipeline import session_clips
from behavgenome.readers.trackers import formats
from behavgenome.readers.trackers.record import Parsing
from behavgenome.sampling import poses
from behavgenome.sampling.anatomy import KEYPOINT_CONFIDENCE
from behavgenome.sampling.corners import Finder

# A likelihood is a keypoint's. A box counts for more, and trackers follow one down to a confidence of 0.1.
_USUAL_CONFIDENCE = {"likelihood": KEYPOINT_CONFIDENCE, "confidence": 0.1}


def confident(clip: Clip, least: float | None) -> tuple[Clip, Flags | slice]:
    """The clip less its rows of low confidence, and which of its rows those kept are. NaN and -1 state none."""
    column = next((name for name in _USUAL_CONFIDENCE if name in clip.rows), None)
    if column is None:
        return clip, slice(None)
    confidence = clip.rows[column].to_numpy()
    if least is None:
        # Our own tracker has applied the study's limit already, and some others write 0 throughout.
        least = 0 if clip.footage or not confidence.any() else _USUAL_CONFIDENCE[column]
    doubtful = (confidence >= 0) & (confidence < least)
    if not doubtful.any():
        return clip, slice(None)
    return clip.without(pl.lit(pl.Series(doubtful)), "low confidence"), ~doubtful


def _with_positions(video: Clip, recording: Recording, corners: Collection[str]) -> Clip:
    fixtures, video = video.fixtures, replace(video, fixtures=())  # they would keep the whole file in memory
    if not corners:
        return poses.place(video, recording.keypoints, recording.min_confidence)
    finder = Finder(corners, KEYPOINT_CONFIDENCE if recording.min_confidence is None else recording.min_confidence)
    finder.look_at(fixtures)
    bodies = replace(video, poses=finder.without_corners(video.poses or ()))
    return replace(_with_positions(bodies, recording, ()), corners=finder.places)


def _placed(videos: Sequence[Clip], format: str, recording: Recording, corners: Collection[str]) -> list[Clip]:
    """The videos of one file of poses, with positions."""
    clips = [_with_positions(video, recording, corners) for video in videos]
    if len(clips) == 1:
        clips = [replace(clips[0], name=None)]  # it goes by the file's name
    # A project lists videos that were never analysed, and those were not observed.
    analysed = [clip for clip in clips if clip.keypoints] or clips[:1]
    return [replace(clip, notes=[*clip.notes, *formats.named(format).doubts(clip)]) for clip in analysed]


def _as_wanted(clip: Clip, recording: Recording) -> Clip:
    if clip.animal:
        clip = replace(clip, animal=recording.animals.get(clip.animal, clip.animal))
    if recording.classes and "class" in clip.rows:
        clip = clip.without(~pl.col("class").is_in(recording.classes), "another class")
    # Other trackers' doubtful rows stay for now, as they show when the camera ran. Ours says that itself.
    return confident(clip, recording.min_confidence)[0] if clip.footage else clip


def read(
    recording: Recording, paths: Sequence[Path], locations: bool = True, corners: Collection[str] = ()
) -> list[Clip]:
    """The clips in one file, or in one of the groups of `formats.gather`. `locations` are the file's own.

    `corners` are the keypoints that mark zones.
    """
    parsing = Parsing(**{name: getattr(recording, name) for name in Parsing._fields[:-1]}, locations=locations)
    try:
        format = recording.format or formats.require_format(paths[0])
        clips = formats.parse(format, paths, parsing)
        if clips[0].poses is not None:
            clips = _placed(clips, format, recording, corners)
        clips = [_as_wanted(clip, recording) for clip in clips]
        return session_clips.fitted(clips, recording, recording.session) if recording.session else clips
    except InputError as error:
        raise error.within(paths[0]) from None
