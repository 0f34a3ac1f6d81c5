"""Mistakes that show only when clips are set side by side. Each stops the run, or gives a note.

`check_study` sees all the clips. `check_starts` and `check_overlaps` see one day's, since they need its tallies or
its order of clips.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from behavgenome.core import intervals, limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key, pick
from behavgenome.core.study import Study
from behavgenome.core.tables import NO_IDENTITY
from behavgenome.core.timeline import SECOND
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.sampling import anatomy

_UNITS = {"px": "pixels", "units": "the units of a 3D file", "cm": "centimetres"}
_CROPPED = 1.2  # separate sessions are often cropped a little differently
_RESCALED = 1.25  # the smallest change of size that positions alone can show
_FEWEST_ROWS = 500  # of a day whose positions fill the cage
_BRIEF = 5 * SECOND  # an overlap that is no more than a camera's clock and rate explain
_POSITION = pl.col("x", "y").sum() / pl.col("rows").sum()


def _check_units(clips: Sequence[ClipResult]) -> None:
    """A cage or an animal has one unit, or its speeds could not be compared from day to day."""
    units: dict[str, str] = {}
    for clip in clips:
        for who in (f"the cage {quote(clip.cage)}", *map(quote, clip.animals.seen)):
            if (unit := units.setdefault(key(who), clip.positions.unit)) != clip.positions.unit:
                one, other = (words for name, words in _UNITS.items() if name in (unit, clip.positions.unit))
                problem = f"the positions of {who} are in {one} in one place and {other} in another"
                raise InputError(problem, "Give px_per_cm in each of its [[recordings]], or in none")


def _check_landmarks(study: Study, clips: Sequence[ClipResult]) -> None:
    """Where no name tells body from landmarks, only travel does, so a sleeping animal's clip mistakes them."""
    of_sessions: set[str] = set()  # each is a recording of its own, and all have one setting for their keypoints
    fixed = {source: of_sessions if recording.session else set() for source, recording in study.sources.items()}
    for clip in clips:
        fixed[clip.source].update(clip.positions.landmarks)
    for clip in clips:
        mistaken = [name for name in clip.positions.body if name in fixed[clip.source]]
        if mistaken and not anatomy.names_a_body(clip.positions.body):
            body = json.dumps(
                [name for name in clip.positions.keypoints if name not in fixed[clip.source]], ensure_ascii=False
            )
            problem = f"the keypoints {listing(mistaken)} look like fixed landmarks in other clips, but not in this one"
            remedy = f"List the animal's own, as in keypoints = {body} or with --keypoints"
            raise InputError(problem, remedy, clip.file)


def _check_named(clips: Sequence[ClipResult]) -> None:
    """With none of its rows put down to an animal, a study would seem to show animals that always hide."""
    unsure = [clip for clip in clips if clip.remarks.set_aside.get(NO_IDENTITY)]
    if unsure and not any(clip.animals.seen or clip.animals.unnamed or clip.animals.contrast for clip in clips):
        raise InputError(
            "no row says which animal it is, here or in any other file",
            'If each file is of one animal, name only that one: animals = ["NAME"], or {animal} in name_pattern. '
            "If it shows several that nobody can tell apart, give their number, as in unnamed = 2",
            unsure[0].file,
        )


def _check_numbers(clips: Sequence[ClipResult]) -> None:
    """A tracker numbers its tracks afresh in each clip, so track 1 is now one animal and now another."""
    first: dict[tuple[str, str], ClipResult] = {}
    for clip in clips:
        for label, animal in clip.animals.numbered:
            # Each entry of the study says for itself whom a number means.
            other = first.setdefault((clip.source if label != animal else "", key(animal)), clip)
            if other is not clip and not clip.is_copy_of(other):
                raise InputError(
                    f"track {quote(label)} is taken for the same animal here and in {quote(other.name)}, "
                    "but trackers number their tracks afresh in each clip",
                    "If each number does mean one animal throughout, add stable_ids = true under [[recordings]] "
                    f'(--stable-ids). If not, name them clip by clip: animals = {{ "{clip.name}:{label}" = "NAME" }}. '
                    "If nobody can tell the animals apart, give their number in place of their names, as in "
                    "unnamed = 2, and the cage is measured as a whole",
                    clip.file,
                )


def _check_cage_names(clips: Sequence[ClipResult]) -> None:
    """A cage of unnamed animals goes by its own name, which therefore no animal can have."""
    cages = {key(clip.cage) for clip in clips if clip.animals.headcount}
    for clip in (clip for clip in clips if cages and not clip.animals.headcount):
        for animal in (animal for animal in clip.animals.present if key(animal) in cages):
            problem = f"{quote(animal)} is the name of an animal here, and also of a cage of unnamed animals"
            raise InputError(problem, "Give that cage another name under its [[recordings]]", clip.file)


def _size(clip: ClipResult) -> str:
    return "{:.0f} by {:.0f}".format(*clip.positions.frame_size or ())


def _check_frame_sizes(study: Study, clips: Sequence[ClipResult]) -> None:
    """Speeds and zones are in pixels, so a change in one camera's size would look like a change in the animals."""
    first: dict[tuple[str, str, str | None], ClipResult] = {}
    sources = study.sources
    for clip in (
        clip for clip in clips if clip.positions.frame_size and "frame_sizes" not in sources[clip.source].allow
    ):
        other = first.setdefault((clip.source, key(clip.cage), clip.camera), clip)
        change = np.abs(np.log(np.divide(clip.positions.frame_size or 1, other.positions.frame_size or 1))).max()
        if change > (np.log(_CROPPED) if clip.time.axis else 0):
            raise InputError(
                f"the frames of {quote(clip.name)} are {_size(clip)}, and those of {quote(other.name)} are "
                f"{_size(other)}, so their speeds and zones cannot be compared",
                "Give each size a [[recordings]] of its own, with its own px_per_cm, and its own [[zones]]. "
                'If the scale and the zones are the same in both, add allow = ["frame_sizes"] (--allow frame_sizes)',
                clip.file,
            )


def check_study(study: Study, clips: Sequence[ClipResult]) -> None:
    """Stop where the clips contradict each other or the study."""
    animals = {key(animal) for clip in clips for animal in clip.animals.present}
    limits.check(len(animals), limits.ANIMALS, "animals", "Split the study")
    read = [clip for clip in clips if not clip.failure]
    _check_cage_names(clips)
    _check_named(read)
    _check_numbers(read)
    _check_units(read)
    _check_frame_sizes(study, read)
    _check_landmarks(study, read)
    cameras = {clip.camera for clip in clips if clip.camera}
    for camera in filter(None, (recording.position_camera for recording in study.recordings)):
        pick(camera, cameras, "camera for position_camera named")


def _is_full(clips: Sequence[ClipResult]) -> bool:
    return sum(clip.positions.rows for clip in clips) >= _FEWEST_ROWS


def _scale(extent: np.ndarray, usual: np.ndarray) -> float | None:
    """The factor by which all four edges of a day's positions differ from the usual ones, if they share one.

    An animal that keeps to one corner moves two of the edges and leaves the other two.
    """
    factor, span = float(extent[2:].sum() / usual[2:].sum()), np.tile(usual[2:] - usual[:2], 2)
    alike = (np.abs(extent / factor - usual) < 0.1 * span).all()
    return factor if alike and not 1 / _RESCALED < factor < _RESCALED else None


def rescaled_days(clips: Sequence[ClipResult]) -> Iterator[str]:
    """Notes on the days that look as if they were filmed at another size, where the files state none."""
    views: dict[tuple[str, str, str | None], dict[str, list[ClipResult]]] = defaultdict(lambda: defaultdict(list))
    for clip in (clip for clip in clips if clip.positions.extent and not clip.positions.frame_size):
        views[clip.source, clip.cage, clip.camera][next(iter(clip.time.days))].append(clip)
    for (_, cage, camera), days in views.items():
        edges = {day: np.array([c.positions.extent for c in own]) for day, own in days.items() if _is_full(own)}
        extents = {day: np.r_[own[:, :2].min(axis=0), own[:, 2:].max(axis=0)] for day, own in edges.items()}
        if len(extents) < 2 or min(extent[2:].min() for extent in extents.values()) <= 0:
            continue
        usual = sorted(extents.values(), key=lambda extent: extent[2:].sum())[len(extents) // 2]
        if odd := {day: factor for day, extent in sorted(extents.items()) if (factor := _scale(extent, usual))}:
            yield (
                f"In {cage}{f', camera {camera}' if camera else ''}, the positions on {listing(odd, 6)} span "
                f"{next(iter(odd.values())):.0%} of their usual width and height. If that was filmed at another "
                "size, its speeds and zones are wrong: give it a [[recordings]] and [[zones]] of its own."
            )


def check_starts(clips: Sequence[ClipResult]) -> None:
    """Stop where two clips of one camera and animal start together, and one is no copy of the other."""
    seen: dict[tuple[object, ...], ClipResult] = {}
    for clip in (clip for clip in clips if not clip.failure):
        for animal in clip.animals.seen:
            whose = clip.cage, clip.camera, key(animal), clip.animals.individual
            twin = seen.setdefault((*whose, clip.time.spans[0][0]), clip)
            if not clip.is_copy_of(twin):
                raise InputError(
                    f"starts at the same time as {quote(twin.file)}, with other detections of {quote(animal)}",
                    "Leave one out, or tell them apart by start, cage, or {camera} or {animal} in name_pattern",
                    clip.file,
                )


def _agree(lost: pl.DataFrame, kept: pl.DataFrame) -> bool:
    """Whether both show the same movements, as two exports of the same hours do."""
    both = lost.group_by("start").agg(_POSITION).join(kept.group_by("start").agg(_POSITION), "start")
    ours, theirs = both["x", "y"].to_numpy(), both["x_right", "y_right"].to_numpy()
    return len(both) > 1 and bool(np.linalg.norm(ours - theirs, axis=1).mean() < 0.05 * ours.std(axis=0).max())


def check_overlaps(
    clips: Sequence[ClipResult], tallies: pl.DataFrame, lost: np.ndarray, coverage: pl.DataFrame
) -> None:
    """Stop where a clip loses a tenth of its time to another that shows the animal elsewhere.

    `lost` marks the tallies of time that went to another clip. In both tables, `rank` is a place in `clips`.
    """
    losses = tallies.filter(lost).group_by("rank", "animal", "cage", "camera").agg(pl.min("start"), pl.max("end"))
    for rank, animal, cage, camera, since, until in losses.sort("start", "rank", "animal").rows():
        clip = clips[rank]
        length = sum(end - start for start, end in clip.time.spans)
        most = min(length / 2, max(length / 10, _BRIEF))
        if until - since <= most or clip.time.may_overlap:
            continue
        view = (pl.col("animal") == animal) & (pl.col("cage") == cage) & pl.col("camera").eq_missing(camera)
        claimed = intervals.clip(intervals.from_pairs(clip.time.spans), intervals.spans([since], [until]))
        taken = intervals.clip(coverage.filter(view, pl.col("rank") != rank), claimed)
        if intervals.length(taken) <= most:
            continue
        other = clips[taken.sort("start")["rank"][0]]
        own, theirs = tallies.filter(lost, view, rank=rank), tallies.filter(~lost, view)
        if not clip.is_copy_of(other) and not _agree(own, theirs):
            raise InputError(
                f"{intervals.length(taken) / SECOND:g} s of this clip's {length / SECOND:g} s are also in "
                f"{quote(other.file)}, which shows {quote(animal)} doing something else",
                "If they follow one another, correct fps. If they show different animals or cameras, say so with "
                '{animal} or {camera} in name_pattern. To let the later clip win, add allow = ["overlaps"] under '
                "[[recordings]] (--allow overlaps)",
                clip.file,
            )
