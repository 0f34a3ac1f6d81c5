"""How well one set of tracks follows another.

MOTA is from Bernardin and Stiefelhagen (2008), IDF1 from Ristani et al. (2016), HOTA from Luiten et al. (2021).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.tables import Floats
from behavgenome.workflow.validation.results import TrackScores

_MATCH = 0.5  # the least similarity at which two detections match
_LEVELS = np.arange(1, 20) / 20  # of similarity, over which HOTA is averaged
_TINY = 1e-9
_PAIRS_AT_ONCE = 2**21
_MOST_TRACK_PAIRS = 2 * 10**7  # two tables of them are held


class _Pairs(NamedTuple):
    """The true and the predicted detections that are at all alike, in order of frame."""

    frame: Ints
    true_row: Ints
    row: Ints
    similarity: Floats
    true_track: Ints
    track: Ints

    def where(self, which: Any) -> "_Pairs":
        return _Pairs(*(column[which] for column in self))

    def frames(self) -> Iterator[slice]:
        edges = np.flatnonzero(np.diff(self.frame, prepend=-1, append=-1)).tolist()
        return map(slice, edges, edges[1:])


def _similarity(a: Floats, b: Floats, distance: float | None) -> Floats:
    """Of centres and sizes: boxes' overlap (IoU), or a closeness that is one half at `distance`."""
    if distance:
        return 1 - np.hypot(*(a - b).T) / (2 * distance)
    low, high = (
        np.maximum(*(c[:, :2] - c[:, 2:] / 2 for c in (a, b))),
        np.minimum(*(c[:, :2] + c[:, 2:] / 2 for c in (a, b))),
    )
    shared = (high - low).clip(0).prod(axis=1)
    return shared / np.maximum(a[:, 2:].prod(axis=1) + b[:, 2:].prod(axis=1) - shared, _TINY)


def _pairs(true: pl.DataFrame, found: pl.DataFrame, distance: float | None) -> _Pairs:
    columns = ["x", "y"] if distance else ["x", "y", "width", "height"]
    a, b = true[columns].to_numpy(), found[columns].to_numpy()
    frames, others = true["frame"].to_numpy(), found["frame"].to_numpy()
    first = others.searchsorted(frames)
    count, parts = others.searchsorted(frames, "right") - first, []
    for rows in np.array_split(np.arange(len(true)), count.sum() // _PAIRS_AT_ONCE + 1):
        i, j = expand_ranges(first[rows], count[rows])
        alike = (similarity := _similarity(a[rows[i]], b[j], distance)) > 0
        parts.append((rows[i[alike]], j[alike], similarity[alike]))
    i, j, similarity = map(np.concatenate, zip(*parts, strict=True))
    return _Pairs(frames[i], i, j, similarity, true["id"].to_numpy()[i], found["id"].to_numpy()[j])


def _best(a: Ints, b: Ints, worth: Floats) -> Ints:
    """The pairs, by their places, that together are worth most while using each `a` and each `b` once."""
    a, b = a - a.min(), b - b.min()
    table, place = np.zeros((a.max() + 1, b.max() + 1)), np.full((a.max() + 1, b.max() + 1), -1)
    table[a, b], place[a, b] = worth, np.arange(len(worth))
    chosen = place[linear_sum_assignment(table, maximize=True)]
    return chosen[chosen >= 0]


def _rivalled(pairs: _Pairs) -> NDArray[np.bool_]:
    """Whether each pair shares a detection with another pair."""
    return (np.bincount(pairs.true_row)[pairs.true_row] > 1) | (np.bincount(pairs.row)[pairs.row] > 1)


def _matches_and_switches(pairs: _Pairs, true_tracks: int) -> tuple[int, int]:
    """Matches and switches. A true track keeps its last partner for as long as they match."""
    partner, since = np.full(true_tracks, -1), np.zeros(true_tracks)
    rivalled, matches, switches = _rivalled(pairs), 0, 0
    for frame in pairs.frames():
        who, track = pairs.true_track[frame], pairs.track[frame]
        if rivalled[frame].any():
            # The weights rank: keeping a partner, then how lately it was seen, then any match, then similarity.
            kept = np.where(partner[who] == track, 1e6 + 1e3 * (since[who] + 1) / (frame.stop + 1), 0)
            chosen = _best(pairs.true_row[frame], pairs.row[frame], kept + 10 + pairs.similarity[frame])
            who, track = who[chosen], track[chosen]
        matches += len(who)
        switches += int(np.count_nonzero((partner[who] != track) & (partner[who] >= 0)))
        partner[who], since[who] = track, frame.start
    return matches, switches


def _links(pairs: _Pairs, tracks: int) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs of a true and a predicted track, and each pair of detections' place among them."""
    links, link = np.unique(pairs.true_track * tracks + pairs.track, return_inverse=True)
    return links // tracks, links % tracks, link


def _identity_matches(pairs: _Pairs, tracks: int) -> int:
    """Matches when each true track has one partner throughout."""
    who, track, link = _links(pairs, tracks)
    counts = np.bincount(link)
    return int(counts[_best(who, track, counts.astype(float))].sum()) if len(link) else 0


def _hota(pairs: _Pairs, true_sizes: Ints, sizes: Ints) -> Sequence[float]:
    """HOTA, and its detection and association halves."""
    who, track, link = _links(pairs, len(sizes))
    either, similarity = true_sizes[who] + sizes[track], pairs.similarity
    rivals = np.bincount(pairs.true_row, similarity)[pairs.true_row] + np.bincount(pairs.row, similarity)[pairs.row]
    together = np.bincount(link, similarity / (rivals - similarity))
    worth = (together / (either - together))[link] * similarity
    matched = ~(rivalled := _rivalled(pairs))
    contested, places = pairs.where(rivalled), np.flatnonzero(rivalled)
    for frame in contested.frames():
        matched[places[frame][_best(contested.true_row[frame], contested.row[frame], worth[places[frame]])]] = True
    halves = []
    for level in _LEVELS:
        counts = np.bincount(link[matched & (similarity >= level - _TINY)], minlength=len(who))
        found, association = counts.sum(), (counts**2 / (either - counts)).sum()
        halves.append((found / (true_sizes.sum() + sizes.sum() - found), association / max(found, 1)))
    return [float(np.sqrt(np.prod(halves, axis=1)).mean()), *np.mean(halves, axis=0).tolist()]


def compare(found: pl.DataFrame, true: pl.DataFrame, distance: float | None) -> TrackScores:
    """Tables have `frame`, `id`, `x`, `y` and, with no `distance`, `width` and `height`."""
    found, true = (t.sort("frame").with_columns(pl.col("id").rank("dense").cast(pl.Int64) - 1) for t in (found, true))
    sizes, true_sizes = (np.bincount(table["id"].to_numpy(), minlength=1) for table in (found, true))
    if len(sizes) * len(true_sizes) > _MOST_TRACK_PAIRS:
        raise InputError(f"there are {len(sizes):,} and {len(true_sizes):,} tracks", "Score a part, with --frames")
    pairs = _pairs(true, found, distance)
    close = pairs.where(pairs.similarity >= _MATCH - _TINY)
    matches, switches = _matches_and_switches(close, len(true_sizes))
    counts = {"labelled": len(true), "missed": len(true) - matches, "false": len(found) - matches, "switches": switches}
    scores = {
        "MOTA": 1 - (counts["missed"] + counts["false"] + switches) / len(true),
        "IDF1": 2 * _identity_matches(close, len(sizes)) / (len(true) + len(found)),
        **dict(zip(("HOTA", "DetA", "AssA"), _hota(pairs, true_sizes, sizes), strict=True)),
    }
    return TrackScores({"scores": pl.DataFrame([scores | counts])}, [])
