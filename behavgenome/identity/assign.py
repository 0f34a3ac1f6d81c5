"""Which animal each of our own detections is. Doubtful ones stay unnamed.

Each frame's evidence, from whatever source, is carried along its strand of tracks, which may change animal where
bodies touch. A body then also learns from those beside it, since one animal is in one place.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.footage import BODY, DetectorOutput
from behavgenome.core.intervals import Ints, repeats
from behavgenome.core.names import key
from behavgenome.core.study import Identity
from behavgenome.core.tables import Clip, Flags, Floats
from behavgenome.identity import headpiece, smoothing
from behavgenome.identity.evidence import UNSURE, Evidence, from_classes, rates
from behavgenome.identity.headpiece import Contrast
from behavgenome.identity.smoothing import Cells

_RUN = 1.25  # errors come in runs, so this many seconds of frames count as one look
_TWICE = 0.002  # the chance that two bodies are one animal all the same
_FEWEST_HEADS = 0.05  # of a strand's frames; with fewer, it may be a toy or a shadow
_NO_ROWS = np.zeros(0, np.int64)


class Assignment(NamedTuple):
    animal: Ints  # for each row, a column of the evidence, or UNSURE
    # Each cell's chance of each animal before neighbours are heard. The published rule has no cells.
    by_cell: tuple[Cells, Floats] | None = None


class Identified(NamedTuple):
    clip: Clip
    contrast: Contrast | None = None  # where a headpiece decides, how well it does


def _from_others(cells: Cells, evidence: Floats, own: Floats) -> Floats:
    """Evidence against the animals that are elsewhere.

    What a neighbour shows in a cell counts in that cell. What its whole strand shows counts once for the pair.
    """
    a, b = cells.together
    pair = np.unique(cells.strand[a] * (cells.strand.max() + 1) + cells.strand[b], return_inverse=True)[1]
    now = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    now, overall = (np.log1p(-(1 - _TWICE) * chance[b]) for chance in (now / now.sum(axis=1, keepdims=True), own))
    against = np.zeros_like(own)
    np.add.at(against, a, now + overall / np.bincount(pair)[pair, None])
    return against


def _one_place(frame: Ints, chance: Floats, certainty: float) -> Ints:
    """Each row's animal. Of two bodies that claim one animal in a frame, one must be clearly the likelier."""
    animal, best = chance.argmax(axis=1), chance.max(axis=1).clip(1e-9, 1 - _TWICE)
    order = np.lexsort((-best, animal, frame))
    odds, beaten = (best / (1 - best))[order], repeats(frame[order], animal[order])
    rival = np.where(np.roll(beaten, -1), np.maximum(np.roll(odds, -1), 1), 1)
    animal[order[beaten | (odds / rival < certainty / (1 - certainty))]] = UNSURE
    return animal


def _real(strand: Ints, headed: Flags | None, step: float, precision: float) -> Floats:
    """The chance that each row's strand is an animal at all. It shows a head or, if heads are not sought, it lasts."""
    frames = np.bincount(strand)[strand]
    if headed is not None:
        return (np.bincount(strand, headed)[strand] >= _FEWEST_HEADS * frames).astype(float)
    return 1 - min(5 * (1 - precision), 1) * np.exp(-frames * step / _RUN)


def _jointly(clip: Clip, footage: DetectorOutput, evidence: Evidence, settings: Identity) -> Assignment:
    step, precision = footage.step, min(rates(kind, settings)[0] for kind in footage.kinds if kind.part == BODY)
    frame, headed = clip.rows["frame"].to_numpy(), evidence.headed
    time = clip.rows["time"].to_numpy() if "time" in clip.rows else frame / (clip.fps or 1)
    cells = smoothing.cells(clip.rows, time, np.zeros(len(frame), bool) if headed is None else headed)
    summed = np.zeros((len(cells.strand), evidence.log_likelihood.shape[1]))
    np.add.at(summed, cells.of_row, evidence.log_likelihood * min(step / _RUN, 1))
    own = smoothing.smooth(cells, summed)
    chance = smoothing.smooth(cells, summed + _from_others(cells, summed, own))[cells.of_row]
    chance *= _real(cells.strand[cells.of_row], headed, step, precision)[:, None]
    return Assignment(_one_place(frame, chance, settings.certainty), (cells, own))


def _by_majority(bodies: pl.DataFrame, evidence: Evidence) -> Ints:
    """The published rule (Andres 2024), for comparison: a vote along each track, then two rules where tracks meet."""
    animals = evidence.log_likelihood.shape[1]
    track = np.unique(bodies["track"].fill_null(-1).to_numpy(), return_inverse=True)[1]
    counts = np.zeros((track.max() + 1, animals + 1))
    np.add.at(counts, (track, evidence.votes), bodies["track"].is_not_null().to_numpy())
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


def assign(clip: Clip, footage: DetectorOutput, evidence: Evidence, settings: Identity) -> Assignment:
    """Each row's animal by the study's rule, from evidence of any source. There are rows, in the order of frames."""
    if settings.identity == "majority":
        return Assignment(_by_majority(clip.rows, evidence))
    return _jointly(clip, footage, evidence, settings)


def _in_cage(footage: DetectorOutput, roster: Mapping[str, str]) -> dict[int, str]:
    """The classes of the cage's animals. One model may know the animals of many cages."""
    listed = {key(name) for pair in roster.items() for name in pair}
    present = {index: name for index, name in footage.animals.items() if key(name) in listed}
    if roster and not present:
        problem = f"the model knows the animals {listing(footage.animals.values())}, and the study names none of them"
        raise InputError(problem, 'Write animals = { CLASS = "NAME" }, or set body under [video] to one class')
    return present or footage.animals


def _with_animals(clip: Clip, animal: Ints) -> Clip:
    """`animal` is each row's place among the clip's individuals."""
    names = pl.Series([*clip.individuals, None], dtype=pl.String)  # UNSURE, being -1, picks the last
    return replace(clip, rows=clip.rows.with_columns(animal=names.gather(animal)))


def _by_classes(clip: Clip, footage: DetectorOutput, roster: Mapping[str, str], settings: Identity) -> Identified:
    present = _in_cage(footage, roster)
    clip = replace(clip, individuals=list(present.values()))
    if clip.rows.is_empty():
        return Identified(_with_animals(clip, _NO_ROWS))
    evidence = from_classes(clip.rows, footage, list(present), settings)
    return Identified(_with_animals(clip, assign(clip, footage, evidence, settings).animal))


def _by_headpiece(clip: Clip, footage: DetectorOutput, settings: Identity) -> Identified:
    if clip.rows.is_empty():
        return Identified(_with_animals(clip, _NO_ROWS))
    animal, by_cell = assign(clip, footage, headpiece.evidence(clip.rows, footage, settings), settings)
    return Identified(_with_animals(clip, animal), headpiece.contrast(*by_cell) if by_cell else None)


def identify(clip: Clip, roster: Mapping[str, str], settings: Identity) -> Identified:
    """A copy of the clip whose rows have an `animal`: 1 without a headpiece and 2 with one, or a class's name.

    `roster` is the recording's `animals`. Another tracker's clip comes back as it is.
    """
    if (footage := clip.footage) is None:
        return Identified(clip)
    if settings.identity == "tracks":
        return Identified(replace(clip, labels="tracks", individuals=[]))
    clip = replace(clip, rows=clip.rows.sort("frame", -pl.col("confidence"), "x", "y"))
    if footage.animals:
        return _by_classes(clip, footage, roster, settings)
    count = len(set(map(key, roster.values())))
    if count == 1 and list(roster) == list(roster.values()):  # it lives alone, so it is each frame's surest body
        surest = np.where(repeats(clip.rows["frame"].to_numpy()), UNSURE, 0)
        return Identified(_with_animals(replace(clip, labels="names", individuals=list(roster)), surest))
    if not footage.marked:
        return Identified(clip)
    if count > 2:
        problem = f"a headpiece tells two animals apart, and the recording has {count}"
        raise InputError(problem, "Train a model with a class for each animal")
    return _by_headpiece(clip, footage, settings)
