"""What `init` and `convert` have to tell from the files: a frame rate, and how many animals they show."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.identity.naming import number_of
from behavgenome.pipeline import reading
from behavgenome.readers.clip_names import STAMP, clip_name
from behavgenome.readers.recognise import undated
from behavgenome.readers.trackers import formats as trackers
from behavgenome.sampling.timing import DRIFT

GENERIC = re.compile(r"(ind|idv|individual|animal|mouse|rat|monkey|subject)[-_ ]?\d*", re.IGNORECASE)
_SAMPLE = 12  # clips
_SLOWEST = 1.0  # frames a second; fewer frames than this gives are a clip cut short, not a slow camera
_GHOSTS = 0.02  # a count that is reached in a smaller share of the frames is put down to false detections
_SCRAP = 20  # so is a track of fewer rows than this, if another is this many times as long
Group = tuple[Path, list[Path]]  # the path that names a clip, and its files
Seen = tuple[Path, Clip]
Item = TypeVar("Item")


class Rate(NamedTuple):
    fps: float
    doubt: str | None = None  # why it may be wrong


class Numbers(NamedTuple):
    """What a tracker's numbers show of the animals."""

    distinct: int
    at_once: int  # the most that are in view together
    could_be_animals: bool


def sample(groups: Sequence[Item]) -> list[Item]:
    """A few of a recording's clips, from all over it. They come in pairs, as neighbours may be two cameras."""
    step = 2 * max(1, math.ceil(len(groups) / _SAMPLE))
    return [group for at in range(0, len(groups), step) for group in groups[at : at + 2]]


def readable(recording: Recording, groups: Iterable[Group], base: Path) -> Iterator[Seen]:
    """The clips of those files that can be read. The run names the others."""
    for path, files in groups:
        with suppress(InputError):
            yield from [(path, clip) for clip in reading.read(recording, [base / file for file in files])]


def shown_rate(clips: Iterable[Seen], recording: Recording) -> Rate | None:
    """The rate that the clips' last frames show, in a format whose cameras have a usual rate and length of clip.

    A clip has rows only while an animal is seen, so one that ends early may be a slow camera or a hidden animal.
    None means that no guess is needed. No more of the `clips` are read than it takes to tell.
    """
    format = trackers.named(recording.format or "table")
    usual, seconds = format.usual_fps, recording.clip_seconds or format.usual_seconds
    if recording.fps or not usual or not seconds:
        return None
    shown: dict[str, float] = {}
    for path, clip in clips:
        if "frame" not in clip.rows:
            return None
        rate = (clip.rows["frame"].to_numpy().max(initial=-1) + 1) / seconds
        if 1 / DRIFT <= rate / usual <= DRIFT:
            return Rate(usual)
        start = stamp[0] if (stamp := STAMP.search(path.name)) else path.name  # two cameras can lose it together
        shown[start] = max(rate, shown.get(start, 0))
    if not shown:
        return None
    highest, second, *_ = *sorted(shown.values(), reverse=True), 0
    fps = float(f"{highest:.3g}")
    if highest >= _SLOWEST and second >= 0.99 * highest:
        return Rate(fps)
    if recording.clips:  # its table gives the true rates
        return None
    doubt = (
        f"the frames reach {round(highest * seconds):,} in clips of {seconds:g} s, which is {fps:g} a second "
        f"unless the animals were out of view at the end; such cameras usually run at {usual:g}"
    )
    return Rate(fps if highest >= _SLOWEST else usual, doubt)


def is_nameless(clip: Clip) -> bool:
    """Whether a clip holds one animal, and nothing in it says which."""
    if clip.animal or clip.footage or clip.labels == "identities":
        return False
    if clip.individuals:
        label, *others = clip.individuals
        return not others and bool(GENERIC.fullmatch(label) or number_of(label))
    return not any(clip.rows[column].count() for column in ("track", "animal") if column in clip.rows)


def track_numbers(clips: Iterable[Clip]) -> Numbers | None:
    """None if the clips have no track numbers.

    Numbers cannot be animals if they are far more than are ever in view together, or if no clip has another's.
    """
    counts, each = [], []
    for clip in clips:
        if clip.labels != "tracks" or "track" not in clip.rows:
            continue
        rows = reading.confident(clip, None)[0].rows.drop_nulls(["track", "x"])
        if len(rows):
            moment = [name for name in ("frame", "time", "instant") if name in rows][:1]
            length = pl.len().over("track")
            lasting = rows.filter((length >= _SCRAP) | (length * _SCRAP >= length.max()))
            counts.append(lasting.group_by(moment).len()["len"].to_numpy())
            each.append(set(rows["track"].unique()))
    if not each:
        return None
    at_once = int(np.quantile(np.concatenate(counts), 1 - _GHOSTS, method="higher"))
    distinct = len(set().union(*each))
    afresh = len(each) > 1 and distinct == sum(map(len, each))
    return Numbers(distinct, at_once, could_be_animals=distinct <= 2 * at_once and not afresh)


def could_be_several(paths: Iterable[Path]) -> bool:
    """Whether these clips' names differ in more than their dates, as those of one animal seldom do."""
    return len({undated(path.with_name(clip_name(path))) for path in paths}) > 1


def animal_pattern(paths: Sequence[Path]) -> str | None:
    """A `name_pattern` that names an animal after each file or else its folder, unless it would lose their starts."""
    names = [clip_name(path) for path in paths]
    if any(map(STAMP.search, names)):
        return None
    if len(set(names)) == len(names):
        return "{animal}"
    in_own_folders = len(set(names)) == 1 and len({path.parent.name for path in paths} - {""}) == len(paths)
    return f"{{animal}}/{names[0]}" if in_own_folders and not re.search("[%*{]", names[0]) else None
