"""Files that end early, as a crash or a full disk leaves them. Only another camera's file can show that.

A file with no row for an empty frame cannot say where it ends, so its missing part looks like animals in hiding.
"""

from collections import defaultdict
from collections.abc import Sequence

from behavgenome.core import intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.core.timeline import SECOND
from behavgenome.pipeline.jobs import ClipResult

_SHORTEST = 30 * SECOND  # of a silence that says anything; it must also be a tenth of the clip
_SOON = 10 * SECOND


def _silent_from(clip: ClipResult) -> int:
    return clip.active[-1][1] if clip.active else clip.spans[0][0]


def _seen_by(twin: ClipResult, since: int, until: int) -> bool:
    """Whether the other camera has rows for most of that time."""
    return 2 * sum(max(0, min(end, until) - max(start, since)) for start, end in twin.active) > until - since


def _goes_on_hiding(clip: ClipResult, following: ClipResult | None) -> bool:
    """Animals that hid from one camera are still hidden as its next clip begins."""
    if following is None or following.spans[0][0] > clip.spans[-1][1] + _SOON:
        return False
    return following.active[0][0] > following.spans[0][0] + _SOON if following.active else following.whole


def _is_cut(clip: ClipResult, twins: Sequence[ClipResult], following: ClipResult | None) -> bool:
    since, start, end = _silent_from(clip), clip.spans[0][0], clip.spans[-1][1]
    if clip.whole or end - since < max(_SHORTEST, (end - start) / 10) or _goes_on_hiding(clip, following):
        return False
    return any(twin.camera != clip.camera and _seen_by(twin, since, end) for twin in twins)


def _shortened(clip: ClipResult) -> ClipResult:
    kept = intervals.spans([clip.spans[0][0]], [_silent_from(clip)])
    spans = intervals.clip(intervals.spans(*zip(*clip.spans, strict=True)), kept) if clip.active else kept.clear()
    return clip.model_copy(update={"spans": spans.rows()})


def trimmed(study: Study, clips: Sequence[ClipResult]) -> tuple[list[ClipResult], list[str]]:
    """The clips less the time that their files lack, and a note that names them."""
    checked = {source for source, own in study.sources.items() if "early_ends" not in own.allow}
    # Only cameras that must agree are known to see the same scene.
    paired = [
        c for c in clips if c.camera and c.spans and c.agreement == "all" and c.source in checked and not c.failure
    ]
    moments, latest, following = defaultdict(list), dict[object, ClipResult](), dict[int, ClipResult]()
    for clip in sorted(paired, key=lambda clip: clip.start):
        moments[key(clip.cage), clip.axis, clip.start].append(clip)
        if before := latest.get(view := (key(clip.cage), clip.axis, clip.camera)):
            following[id(before)] = clip
        latest[view] = clip
    cut = {id(c): c for twins in moments.values() for c in twins if _is_cut(c, twins, following.get(id(c)))}
    if not cut:
        return list(clips), []
    ends = (f"{clip.name} at {(_silent_from(clip) - clip.start) / SECOND:.0f} s" for clip in cut.values())
    note = (
        f"The rows of {counted(len(cut), 'clip')} stop early, while another camera goes on seeing the animals: "
        f"{listing(ends, 6)}. Such a file was probably cut off, so its camera counts as not running from then on. "
        'Track it again, or if it is whole, add allow = ["early_ends"] under [[recordings]].'
    )
    return [_shortened(clip) if id(clip) in cut else clip for clip in clips], [note]
