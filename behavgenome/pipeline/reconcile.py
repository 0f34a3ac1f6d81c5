"""What only the clips together can show, settled before their days are sampled.

The clips are corrected here: for cage mates, for files that end early, and for days when the headpiece fails.
What cannot be corrected is in `clip_checks`.
"""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key, respellings
from behavgenome.core.study import Study
from behavgenome.core.tables import OTHER
from behavgenome.core.timeline import SECOND
from behavgenome.identity import headpiece
from behavgenome.pipeline import clip_checks, zone_table
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.sampling.zones import ZoneMap

_DOUBTFUL_DAY = "the headpiece cannot tell the animals apart that day"
_SHORTEST = 30 * SECOND  # of a silence that says anything; it must also be a tenth of the clip
_SOON = 10 * SECOND


def _with_cage_mates(clips: Sequence[ClipResult]) -> list[ClipResult]:
    """An animal in any dated clip of a recording is in the cage for all of them. A track number is not."""
    rosters: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    shared = [not (clip.time.axis or clip.animals.own_file) for clip in clips]
    for clip in (clip for clip, shares in zip(clips, shared, strict=True) if shares):
        fleeting = {name for name in clip.animals.stand_ins if name.startswith(f"{clip.name}_")}
        rosters[clip.source, key(clip.cage)] |= {key(a): a for a in clip.animals.present if a not in fleeting}

    def completed(clip: ClipResult) -> ClipResult:
        roster = rosters[clip.source, key(clip.cage)]
        absent = sorted(roster[name] for name in roster.keys() - set(map(key, clip.animals.present)))
        if not absent:
            return clip
        return clip.model_copy(update={"animals": clip.animals._replace(unseen=[*clip.animals.unseen, *absent])})

    return [completed(clip) if shares else clip for clip, shares in zip(clips, shared, strict=True)]


def _silent_from(clip: ClipResult) -> int:
    """When the clip's rows stop."""
    return clip.time.active[-1][1] if clip.time.active else clip.time.spans[0][0]


def _seen_by(twin: ClipResult, since: int, until: int) -> bool:
    """Whether the other camera has rows for most of that time."""
    return 2 * sum(max(0, min(end, until) - max(start, since)) for start, end in twin.time.active) > until - since


def _goes_on_hiding(clip: ClipResult, following: ClipResult | None) -> bool:
    """Animals that hid from one camera are still hidden as its next clip begins."""
    if following is None or following.time.spans[0][0] > clip.time.spans[-1][1] + _SOON:
        return False
    return (
        following.time.active[0][0] > following.time.spans[0][0] + _SOON
        if following.time.active
        else following.time.whole
    )


def _is_cut(clip: ClipResult, twins: Sequence[ClipResult], following: ClipResult | None) -> bool:
    since, start, end = _silent_from(clip), clip.time.spans[0][0], clip.time.spans[-1][1]
    if clip.time.whole or end - since < max(_SHORTEST, (end - start) / 10) or _goes_on_hiding(clip, following):
        return False
    return any(twin.camera != clip.camera and _seen_by(twin, since, end) for twin in twins)


def _shortened(clip: ClipResult) -> ClipResult:
    kept = intervals.spans([clip.time.spans[0][0]], [_silent_from(clip)])
    spans = intervals.clip(intervals.from_pairs(clip.time.spans), kept) if clip.time.active else kept.clear()
    return clip.model_copy(update={"time": clip.time._replace(spans=spans.rows())})


def _without_early_ends(study: Study, clips: Sequence[ClipResult]) -> tuple[list[ClipResult], list[str]]:
    """The clips less the time that a crash or a full disk cut from their files, and a note that names them.

    A file with no row for an empty frame cannot say where it ends, so its missing part looks like animals in hiding.
    Only another camera's file can show that it is not.
    """
    checked = {source for source, own in study.sources.items() if "early_ends" not in own.allow}
    # Only cameras that must agree are known to see the same scene.
    paired = [
        c
        for c in clips
        if c.camera and c.time.spans and c.positions.agreement == "all" and c.source in checked and not c.failure
    ]
    moments, latest, following = defaultdict(list), dict[object, ClipResult](), dict[int, ClipResult]()
    for clip in sorted(paired, key=lambda clip: clip.time.start):
        moments[key(clip.cage), clip.time.axis, clip.time.start].append(clip)
        if before := latest.get(view := (key(clip.cage), clip.time.axis, clip.camera)):
            following[id(before)] = clip
        latest[view] = clip
    cut = {id(c): c for twins in moments.values() for c in twins if _is_cut(c, twins, following.get(id(c)))}
    if not cut:
        return list(clips), []
    ends = (f"{clip.name} at {(_silent_from(clip) - clip.time.start) / SECOND:.0f} s" for clip in cut.values())
    note = (
        f"The rows of {counted(len(cut), 'clip')} stop early, while another camera goes on seeing the animals: "
        f"{listing(ends, 6)}. Such a file was probably cut off, so its camera counts as not running from then on. "
        'Track it again, or if it is whole, add allow = ["early_ends"] under [[recordings]].'
    )
    return [_shortened(clip) if id(clip) in cut else clip for clip in clips], [note]


def _day(clip: ClipResult) -> tuple[str, str, str]:
    """The source, cage and day within which the headpiece is judged."""
    return clip.source, key(clip.cage), next(iter(clip.time.days), "")


def _unnamed(clip: ClipResult) -> ClipResult:
    """Its time is not recorded, or else both animals would seem to have hidden all day."""
    animals = clip.animals._replace(seen=[], unseen=clip.animals.present)
    remarks = clip.remarks._replace(set_aside=clip.remarks.set_aside | {_DOUBTFUL_DAY: clip.positions.rows})
    return clip.model_copy(update={"animals": animals, "remarks": remarks, "tallies": {}, "failure": _DOUBTFUL_DAY})


def _without_doubtful_days(study: Study, clips: Sequence[ClipResult]) -> tuple[list[ClipResult], list[str]]:
    """The clips with no animal named on days when the headpiece cannot be trusted, and notes that say why."""
    contrasts = defaultdict(list)
    for clip in clips:
        if clip.animals.contrast and study.video.check_days:
            contrasts[_day(clip)].append(clip.animals.contrast)
    doubts = {day: why for day, own in contrasts.items() if (why := headpiece.doubt(own))}
    days = defaultdict(set)
    for clip in (clip for clip in clips if _day(clip) in doubts):
        days[clip.cage, doubts[_day(clip)]].add(_day(clip)[2])
    notes = [
        f"In {cage}, {why} on {listing(sorted(chroms), 10)}, so the animals are left unnamed and that time is not "
        "recorded. If exactly one did wear it, set check_days = false under [video]."
        for (cage, why), chroms in sorted(days.items())
    ]
    return [_unnamed(clip) if _day(clip) in doubts and not clip.failure else clip for clip in clips], notes


def settle(
    study: Study, maps: Sequence[ZoneMap], clips: Sequence[ClipResult]
) -> tuple[list[ClipResult], pl.DataFrame, list[str]]:
    """The clips as their days should take them, the table of zones, and notes."""
    clips = _with_cage_mates(clips)
    clip_checks.check_study(study, clips)
    clips, early_ends = _without_early_ends(study, clips)
    rescaled = list(clip_checks.rescaled_days(clips))
    zones, unmatched = zone_table.build(study, maps, clips)
    clips, doubtful_days = _without_doubtful_days(study, clips)
    return clips, zones, [*early_ends, *rescaled, *unmatched, *doubtful_days]


def spelling(study: Study, clips: Sequence[ClipResult]) -> dict[str, dict[str, str]]:
    """For each column, one spelling for the names that have several. The study's own comes first."""
    listed = [animal for recording in study.recordings for animal in recording.animals.values()]
    names = {
        "animal": [*listed, *sorted({animal for clip in clips for animal in clip.animals.present})],
        "location": [OTHER, *sorted({name for clip in clips for name in clip.positions.locations})],
        "cage": [*(r.cage for r in study.sources.values() if r.cage), *sorted({clip.cage for clip in clips})],
        "camera": sorted({clip.camera for clip in clips if clip.camera}),
    }
    return {column: respellings(found) for column, found in names.items()}
