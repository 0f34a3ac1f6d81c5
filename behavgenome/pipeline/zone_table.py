"""The stored table of zones: each one's shape, group and tags, under the [[zones]] entry that gave them."""

from collections.abc import Iterator, Sequence

import polars as pl

from behavgenome.core.errors import InputError, listing, nearest, quote
from behavgenome.core.names import pick
from behavgenome.core.study import Study, Zones
from behavgenome.core.tables import ZONES
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.sampling.zones import ZoneMap, members


def _rows(zones: Zones, zone_map: ZoneMap, known: Sequence[str]) -> Iterator[dict[str, object]]:
    """A row for each known zone that this entry draws, groups or tags."""
    drawn = {name: (image, wkb) for image, shapes in zone_map.images.items() for name, wkb in shapes.items()}
    for zone in known:
        groups = [group for group, patterns in zones.groups.items() if members(patterns, [zone])]
        if len(groups) > 1:
            raise InputError(f"the zone {quote(zone)} is in the groups {listing(groups)}", "Keep it in one")
        tags = [tag for tag, patterns in zones.tags.items() if members(patterns, [zone, *groups])]
        if groups or tags or zone in drawn or zone in zones.corners:
            image, wkb = drawn.get(zone, (None, None))
            yield {"zone": zone, "group": next(iter(groups), None), "tags": tags, "image": image, "wkb": wkb}


def _unmatched(patterns: Sequence[str], known: Sequence[str]) -> set[str]:
    """A lab's list may name zones that this study lacks. A misspelt one would leave its time out of the group."""
    idle = {pattern for pattern in patterns if not members([pattern], known)}
    for pattern in sorted(idle):
        if guess := nearest(pattern, set(known) - set(members(patterns, known)), 0.87):
            raise InputError(f"no zone is named {quote(pattern)}", f"Correct it to {guess}, or remove it")
    return idle


def build(study: Study, maps: Sequence[ZoneMap], clips: Sequence[ClipResult]) -> tuple[pl.DataFrame, list[str]]:
    """The table, and a note on the names in groups and tags that match no zone."""
    drawn = {name for zone_map in maps for shapes in zone_map.images.values() for name in shapes}
    known = sorted(drawn | {name for clip in clips for name in clip.positions.locations})
    cages, cameras = {clip.cage for clip in clips}, {clip.camera for clip in clips if clip.camera}
    rows, idle = [], set()
    for entry, (zones, zone_map) in enumerate(zip(study.zones, maps, strict=True), 1):
        scope = {
            "entry": entry,
            "since": zone_map.start,
            "until": zone_map.end,
            "cage": zones.cage and pick(zones.cage, cages, "cage for [[zones]] named"),
            "camera": zones.camera and pick(zones.camera, cameras, "camera for [[zones]] named"),
        }
        rows += [scope | row for row in _rows(zones, zone_map, known)]
        for patterns in (*zones.groups.values(), *zones.tags.values()):
            idle |= _unmatched(patterns, [*known, *zones.groups])
    notes = [f"No zone is named {listing(sorted(idle))}. The zones are {listing(known)}."] if idle else []
    return pl.DataFrame(rows, schema=ZONES), notes


def by_cage(zones: pl.DataFrame, clips: Sequence[ClipResult]) -> dict[str, list[str]]:
    """The labels that each cage's location tracks can have. A cage with no zones is left out."""
    found: dict[str, set[str]] = {}
    for clip in (clip for clip in clips if clip.positions.locations):
        found.setdefault(clip.cage, set()).update(clip.positions.locations)
    for cage, names in found.items():
        ours = zones.filter(pl.col("cage").fill_null(cage) == cage).drop_nulls("group")
        groups = dict(ours["zone", "group"].iter_rows())
        found[cage] = {groups.get(name, name) for name in names}
    return {cage: sorted(names) for cage, names in found.items()}
