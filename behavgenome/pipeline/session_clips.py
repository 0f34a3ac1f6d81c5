"""A session's tracker file: its own clip, timed from the session's start, with the animals of its row."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from behavgenome.core.errors import SettingError, counted, listing, quote
from behavgenome.core.names import are_names, key, natural
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.core.timeline import SECOND


def _own(clips: Sequence[Clip], session: str) -> list[Clip]:
    """Of a file with several videos, the one that is named like the session."""
    names = sorted({clip.name for clip in clips if clip.name})
    if len(names) < 2:
        return list(clips)
    if own := [clip for clip in clips if key(clip.name or "") == key(session)]:
        return own
    raise SettingError(
        f"the file holds several videos, and none is named like its session {quote(session)}",
        f"In the table of sessions, write one of these under session: {listing(names, 6)}",
    )


def _from_zero(clip: Clip) -> Clip:
    """Clock times as seconds from the clip's start."""
    if "instant" not in clip.rows:
        return clip
    seconds = (pl.col("instant") - (clip.start or pl.col("instant").min())) / SECOND
    return replace(clip, rows=clip.rows.with_columns(time=seconds).drop("instant"))


def _never_together(clip: Clip) -> bool:
    when = [name for name in ("frame", "time", "instant") if name in clip.rows][:1]
    return clip.rows.n_unique(when) == len(clip.rows)


def _in_order(clip: Clip, animals: list[str], session: str) -> Clip:
    """The clip with the file's individuals under the row's names, unless it has those names already."""
    column = "track" if clip.labels == "tracks" else "animal"
    seen = sorted(clip.rows[column].drop_nulls().unique().cast(pl.String), key=natural) if column in clip.rows else []
    labels = clip.individuals if len(clip.individuals) == len(animals) else seen
    ours = set(map(key, animals))
    if not labels or (are_names(labels) and ours.issuperset(map(key, labels))):
        return replace(clip, animal=None) if len(animals) == 1 else clip
    if len(animals) == 1 and _never_together(clip):  # a tracker that loses an animal gives it a new number
        names = dict.fromkeys(labels, animals[0])
    elif len(labels) == len(animals) and not (are_names(labels) and _crossed(labels, animals)):
        names = dict(zip(labels, animals, strict=True))
    else:
        raise SettingError(
            f"the file has {counted(len(labels), 'individual')} ({listing(labels, 6)}), and its session "
            f"{quote(session)} has {counted(len(animals), 'animal')} ({listing(animals, 6)})",
            "In the table of sessions, name one animal for each, in that order. If the tracker cannot tell them "
            "apart, say how many there are under [sessions], as in tracker = { unnamed = 2 }",
        )
    animal = pl.col(column).cast(pl.String).replace_strict(names, default=None, return_dtype=pl.String)
    rows = clip.rows.with_columns(animal=animal)
    return replace(clip, rows=rows, labels="names", individuals=animals, animal=None, renamed=names)


def _crossed(labels: Sequence[str], animals: Sequence[str]) -> bool:
    """Whether going by order would give one animal's track to another."""
    ours = set(map(key, animals))
    return any(key(label) in ours - {key(animal)} for label, animal in zip(labels, animals, strict=True))


def fitted(clips: Sequence[Clip], recording: Recording, session: str) -> list[Clip]:
    own = [clip if recording.start else _from_zero(clip) for clip in _own(clips, session)]
    # A study that names the tracker's labels itself, or none of them, has no use for their order.
    if not recording.animals or any(label != name for label, name in recording.animals.items()):
        return own
    return [_in_order(clip, list(recording.animals), session) for clip in own]
