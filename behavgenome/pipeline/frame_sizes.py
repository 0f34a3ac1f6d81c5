"""Footage whose size changes. Speeds and zones are in pixels, so a change would look like a change in the animals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.pipeline.jobs import ClipResult

_CROPPED = 1.2  # separate sessions are often cropped a little differently
_RESCALED = 1.25
_FEWEST_ROWS = 500  # of a day whose positions fill the cage


def _size(clip: ClipResult) -> str:
    return "{:.0f} by {:.0f}".format(*clip.frame_size or ())


def check(study: Study, clips: Sequence[ClipResult]) -> None:
    """Stop where the files of one camera state different sizes."""
    first: dict[tuple[str, str, str | None], ClipResult] = {}
    sources = study.sources
    for clip in (clip for clip in clips if clip.frame_size and "frame_sizes" not in sources[clip.source].allow):
        other = first.setdefault((clip.source, key(clip.cage), clip.camera), clip)
        change = np.abs(np.log(np.divide(clip.frame_size or 1, other.frame_size or 1))).max()
        if change > (np.log(_CROPPED) if clip.axis else 0):
            raise InputError(
                f"the frames of {quote(clip.name)} are {_size(clip)}, and those of {quote(other.name)} are "
                f"{_size(other)}, so their speeds and zones cannot be compared",
                "Give each size a [[recordings]] of its own, with its own px_per_cm, and its own [[zones]]. "
                'If the scale and the zones are the same in both, add allow = ["frame_sizes"] (--allow frame_sizes)',
                clip.file,
            )


def _scale(extent: np.ndarray, usual: np.ndarray) -> float | None:
    """The factor by which all four edges of a day's positions differ from the usual ones, if they share one.

    An animal that keeps to one corner moves two of the edges and leaves the other two.
    """
    factor, span = float(extent[2:].sum() / usual[2:].sum()), np.tile(usual[2:] - usual[:2], 2)
    alike = (np.abs(extent / factor - usual) < 0.1 * span).all()
    return factor if alike and not 1 / _RESCALED < factor < _RESCALED else None


def doubts(clips: Sequence[ClipResult]) -> Iterator[str]:
    """Notes on the days that look as if they were filmed at another size, where the files state none."""
    views: dict[tuple[str, str, str | None], dict[str, list[ClipResult]]] = defaultdict(lambda: defaultdict(list))
    for clip in (clip for clip in clips if clip.extent and not clip.frame_size):
        views[clip.source, clip.cage, clip.camera][next(iter(clip.days))].append(clip)
    for (_, cage, camera), days in views.items():
        edges = {day: np.array([c.extent for c in own]) for day, own in days.items() if _is_full(own)}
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


def _is_full(clips: Sequence[ClipResult]) -> bool:
    return sum(clip.checksum[0] for clip in clips) >= _FEWEST_ROWS
