"""Days on which the headpiece cannot tell a cage's two animals apart. No single clip can show that."""

from collections import defaultdict
from collections.abc import Sequence

from behavgenome.behaviour import identity
from behavgenome.core.errors import listing
from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.pipeline.jobs import ClipResult

REASON = "the headpiece cannot tell the animals apart that day"


def _day(clip: ClipResult) -> tuple[str, str, str]:
    return clip.source, key(clip.cage), next(iter(clip.days), "")


def _unnamed(clip: ClipResult) -> ClipResult:
    """Its time is not recorded, or else both animals would seem to have hidden all day."""
    counts = clip.set_aside | {REASON: clip.checksum[0]}
    emptied = {"animals": [], "unseen": clip.present, "tallies": {}, "set_aside": counts}
    return clip.model_copy(update={**emptied, "failure": REASON})


def screened(study: Study, clips: Sequence[ClipResult], notes: list[str]) -> list[ClipResult]:
    """The clips with those days' animals left unnamed. Adds `notes` that say which days, and why."""
    contrasts = defaultdict(list)
    for clip in clips:
        if clip.contrast and study.video.check_days:
            contrasts[_day(clip)].append(clip.contrast)
    doubts = {day: why for day, own in contrasts.items() if (why := identity.doubt(own))}
    days = defaultdict(set)
    for clip in (clip for clip in clips if _day(clip) in doubts):
        days[clip.cage, doubts[_day(clip)]].add(_day(clip)[2])
    notes += [
        f"In {cage}, {why} on {listing(sorted(chroms), 10)}, so the animals are left unnamed and that time is not "
        "recorded. If exactly one did wear it, set check_days = false under [video]."
        for (cage, why), chroms in sorted(days.items())
    ]
    return [_unnamed(clip) if _day(clip) in doubts and not clip.failure else clip for clip in clips]
