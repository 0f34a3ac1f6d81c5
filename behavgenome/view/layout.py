"""Which tracks a browser shows, in what order, and on what scale."""

from typing import Any, NamedTuple

import polars as pl

from behavgenome.core.names import natural
from behavgenome.core.tracks import Track
from behavgenome.store.output import Output

_ORDER = ("dark", "phases", "events", "recorded", "observed", "visible", "location", "behaviour", "moving", "speed")
_NOT_FOR_PAIRS = ("visible", "behaviour")  # the two animals' own tracks show these


class Shown(NamedTuple):
    track: Track
    records: int
    unit: str | None
    scale: tuple[float, float]


def _place(one: Shown) -> tuple[Any, ...]:
    track = one.track
    owner = len(track.animals), track.group, [natural(animal) for animal in track.animals]
    return owner, _ORDER.index(track.kind) if track.kind in _ORDER else len(_ORDER), track.is_signal, track.kind


def shown(output: Output) -> list[Shown]:
    """Each kind of signal has one scale, so that animals can be compared by eye."""
    table = output.table("tracks")
    scales = table.select(
        "records", "unit", pl.col("low").min().over("kind", "unit"), pl.col("high").max().over("kind", "unit")
    )
    found = (
        Shown(track, records, unit, (float(f"{low:.2g}"), float(f"{high or 1:.2g}")))
        for track, (records, unit, low, high) in zip(output.tracks, scales.iter_rows(), strict=True)
        if track.kind != "light" and not (len(track.animals) == 2 and track.kind in _NOT_FOR_PAIRS)
    )
    return sorted(found, key=_place)
