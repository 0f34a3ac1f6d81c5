"""The published rule (Andres 2024), for comparison: a vote along each track, then two rules for tracks that meet."""

import numpy as np
import polars as pl

from behavgenome.core.intervals import Ints

UNSURE = -1


def assign(bodies: pl.DataFrame, votes: Ints, animals: int) -> Ints:
    """Each row's animal. `votes` are each frame's own answer, or UNSURE, which is no vote."""
    track = np.unique(bodies["track"].fill_null(-1).to_numpy(), return_inverse=True)[1]
    counts = np.zeros((track.max() + 1, animals + 1))
    np.add.at(counts, (track, votes), bodies["track"].is_not_null().to_numpy())
    counts = counts[:, :animals]
    wanted = np.where(counts.any(axis=1), counts.argmax(axis=1), UNSURE)

    rows = pl.DataFrame({"frame": bodies["frame"], "track": track})
    met = rows.join(rows, "frame").select("track", "track_right").unique().group_by("track").agg("track_right")
    beside = {own: [other for other in others if other != own] for own, others in met.rows()}
    # Of tracks that claim one animal at one time, the longer and more confident keeps it.
    ranked = np.argsort(-np.bincount(track, bodies["confidence"].to_numpy()), kind="stable")
    named = np.full(len(wanted), UNSURE)
    for own in ranked:
        if wanted[own] not in named[beside[own]]:
            named[own] = wanted[own]
    for own in ranked[named[ranked] == UNSURE]:
        if len(left := set(range(animals)) - set(named[beside[own]])) == 1:
            named[own] = left.pop()
    return np.where(bodies["track"].is_null(), UNSURE, named[track])
