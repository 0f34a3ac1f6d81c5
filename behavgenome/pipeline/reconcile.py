"""What only the clips together can show, settled before their days are sampled."""

import json
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key, pick, respellings
from behavgenome.core.study import Study
from behavgenome.core.tables import NO_IDENTITY, OTHER
from behavgenome.identity import assign
from behavgenome.pipeline import cut_short, frame_sizes, zone_table
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.readers.trackers import anatomy
from behavgenome.sampling.zones import ZoneMap

REASON = "the headpiece cannot tell the animals apart that day"


def _day(clip: ClipResult) -> tuple[str, str, str]:
    return clip.source, key(clip.cage), next(iter(clip.days), "")


def _unnamed(clip: ClipResult) -> ClipResult:
    """Its time is not recorded, or else both animals would seem to have hidden all day."""
    counts = clip.set_aside | {REASON: clip.checksum[0]}
    emptied = {"animals": [], "unseen": clip.present, "tallies": {}, "set_aside": counts}
    return clip.model_copy(update={**emptied, "failure": REASON})


def _without_doubtful_days(study: Study, clips: Sequence[ClipResult], notes: list[str]) -> list[ClipResult]:
    """The clips with those days' animals left unnamed. Adds `notes` that say which days, and why."""
    contrasts = defaultdict(list)
    for clip in clips:
        if clip.contrast and study.video.check_days:
            contrasts[_day(clip)].append(clip.contrast)
    doubts = {day: why for day, own in contrasts.items() if (why := assign.doubt(own))}
    days = defaultdict(set)
    for clip in (clip for clip in clips if _day(clip) in doubts):
        days[clip.cage, doubts[_day(clip)]].add(_day(clip)[2])
    notes += [
        f"In {cage}, {why} on {listing(sorted(chroms), 10)}, so the animals are left unnamed and that time is not "
        "recorded. If exactly one did wear it, set check_days = false under [video]."
        for (cage, why), chroms in sorted(days.items())
    ]
    return [_unnamed(clip) if _day(clip) in doubts and not clip.failure else clip for clip in clips]


_UNITS = {"px": "pixels", "units": "the units of a 3D file", "cm": "centimetres"}


def _with_cage_mates(clips: Sequence[ClipResult]) -> list[ClipResult]:
    """An animal in any dated clip of a recording is in the cage for all of them. A track number is not."""
    rosters: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    shared = [not (clip.axis or clip.own_animal) for clip in clips]
    for clip in (clip for clip, shares in zip(clips, shared, strict=True) if shares):
        fleeting = {name for name in clip.stand_ins if name.startswith(f"{clip.name}_")}
        rosters[clip.source, key(clip.cage)] |= {key(a): a for a in clip.present if a not in fleeting}

    def completed(clip: ClipResult) -> ClipResult:
        roster = rosters[clip.source, key(clip.cage)]
        absent = sorted(roster[name] for name in roster.keys() - set(map(key, clip.present)))
        return clip.model_copy(update={"unseen": [*clip.unseen, *absent]}) if absent else clip

    return [completed(clip) if shares else clip for clip, shares in zip(clips, shared, strict=True)]


def _check_units(clips: Sequence[ClipResult]) -> None:
    units: dict[str, str] = {}
    for clip in clips:
        for who in (f"the cage {quote(clip.cage)}", *map(quote, clip.animals)):
            if (unit := units.setdefault(key(who), clip.unit)) != clip.unit:
                one, other = (words for name, words in _UNITS.items() if name in (unit, clip.unit))
                problem = f"the positions of {who} are in {one} in one place and {other} in another"
                raise InputError(problem, "Give px_per_cm in each of its [[recordings]], or in none")


def _check_landmarks(clips: Sequence[ClipResult]) -> None:
    """Where no name tells body from landmarks, only travel does, so a sleeping animal's clip mistakes them."""
    fixed: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        fixed[clip.source].update(clip.landmarks)
    for clip in clips:
        mistaken = [name for name in clip.body if name in fixed[clip.source]]
        if mistaken and not anatomy.names_a_body(clip.body):
            body = json.dumps([name for name in clip.keypoints if name not in fixed[clip.source]], ensure_ascii=False)
            problem = f"the keypoints {listing(mistaken)} look like fixed landmarks in other clips, but not in this one"
            remedy = f"List the animal's own, as in keypoints = {body} or with --keypoints"
            raise InputError(problem, remedy, clip.file)


def _check_named(clips: Sequence[ClipResult]) -> None:
    """With none of its rows put down to an animal, a study would seem to show animals that always hide."""
    unsure = [clip for clip in clips if clip.set_aside.get(NO_IDENTITY)]
    if unsure and not any(clip.animals or clip.unnamed or clip.contrast for clip in clips):
        raise InputError(
            "no row says which animal it is, here or in any other file",
            'If each file is of one animal, name only that one: animals = ["NAME"], or {animal} in name_pattern',
            unsure[0].file,
        )


def _check_numbers(clips: Sequence[ClipResult]) -> None:
    """A tracker numbers its tracks afresh in each clip, so track 1 is now one animal and now another."""
    first: dict[tuple[str, str], ClipResult] = {}
    for clip in clips:
        for label, animal in clip.numbered.items():
            # Each entry of the study says for itself whom a number means.
            other = first.setdefault((clip.source if label != animal else "", key(animal)), clip)
            if other is not clip and not clip.is_copy_of(other):
                raise InputError(
                    f"track {quote(label)} is taken for the same animal here and in {quote(other.name)}, "
                    "but trackers number their tracks afresh in each clip",
                    "If each number does mean one animal throughout, add stable_ids = true under [[recordings]] "
                    f'(--stable-ids). If not, name them clip by clip: animals = {{ "{clip.name}:{label}" = "NAME" }}',
                    clip.file,
                )


def _check(study: Study, clips: Sequence[ClipResult]) -> None:
    animals = {key(animal) for clip in clips for animal in clip.present}
    limits.check(len(animals), limits.ANIMALS, "animals", "Split the study")
    read = [clip for clip in clips if not clip.failure]
    _check_named(read)
    _check_numbers(read)
    _check_units(read)
    frame_sizes.check(study, read)
    _check_landmarks(read)
    cameras = {clip.camera for clip in clips if clip.camera}
    for camera in filter(None, (recording.position_camera for recording in study.recordings)):
        pick(camera, cameras, "camera for position_camera named")


def settle(
    study: Study, maps: Sequence[ZoneMap], clips: Sequence[ClipResult]
) -> tuple[list[ClipResult], pl.DataFrame, list[str]]:
    """The clips as their days should take them, the table of zones, and notes."""
    clips = _with_cage_mates(clips)
    _check(study, clips)
    clips, notes = cut_short.trimmed(study, clips)
    notes += frame_sizes.doubts(clips)
    zones = zone_table.build(study, maps, clips, notes)
    return _without_doubtful_days(study, clips, notes), zones, notes


def spelling(study: Study, clips: Sequence[ClipResult]) -> dict[str, dict[str, str]]:
    """For each column, one spelling for the names that have several. The study's own comes first."""
    listed = [animal for recording in study.recordings for animal in recording.animals.values()]
    names = {
        "animal": [*listed, *sorted({animal for clip in clips for animal in clip.present})],
        "location": [OTHER, *sorted({name for clip in clips for name in clip.locations})],
        "cage": [*(r.cage for r in study.sources.values() if r.cage), *sorted({clip.cage for clip in clips})],
        "camera": sorted({clip.camera for clip in clips if clip.camera}),
    }
    return {column: respellings(found) for column, found in names.items()}
