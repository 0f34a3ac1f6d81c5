"""Which animal each of our own detections is. Doubtful ones stay unnamed.

Each frame's evidence is weighed by the detector's error rates and carried along its strand, which may change
animal where bodies touch. A body then also learns from those beside it, since one animal is in one place.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.footage import BODY, HEAD, HEADPIECE, DetectorOutput
from behavgenome.core.intervals import Ints, repeats
from behavgenome.core.names import key
from behavgenome.core.study import Identity
from behavgenome.core.tables import Clip
from behavgenome.identity import evidence as weighing
from behavgenome.identity import majority, smoothing
from behavgenome.identity.evidence import Flags, Floats
from behavgenome.identity.majority import UNSURE
from behavgenome.identity.smoothing import CELL, Cells

_RUN = 1.25  # errors come in runs, so this many seconds of frames count as one look
_TWICE = 0.002  # the chance that two bodies are one animal all the same
_FEWEST_HEADS = 0.05  # of a strand's frames; with fewer, it may be a toy or a shadow
_SURE = 0.75


class Contrast(NamedTuple):
    """Seconds of bodies; of those surely without and surely with a headpiece; and of two such seen together."""

    seen: float = 0
    bare: float = 0
    marked: float = 0
    unlike: float = 0
    alike: float = 0


def doubt(clips: Iterable[Contrast]) -> str | None:
    """Why the headpiece cannot be trusted in the clips of one cage and day, if it cannot."""
    seen, bare, marked, unlike, alike = np.sum([Contrast(), *clips], axis=0)
    if seen >= 10 and bare + marked < 0.1 * seen:
        return "the model can seldom tell whether an animal wears a headpiece"
    if alike >= 10 and alike > unlike / 2:
        return "both animals seem to wear a headpiece" if marked > bare else "neither animal seems to wear a headpiece"
    if unlike < 10 and min(bare, marked) < 0.1 * (bare + marked):
        return f"no animal {'without' if marked > bare else 'with'} a headpiece was seen"
    return None


def _contrast(cells: Cells, own: Floats) -> Contrast:
    sure, marked = own.max(axis=1) >= _SURE, own[:, 1] > 0.5
    a, b = cells.together
    both, same = sure[a] & sure[b] & (a < b), marked[a] == marked[b]
    kinds = np.ones_like(sure), sure & ~marked, sure & marked, both & ~same, both & same
    return Contrast(*(float(kind.sum() * CELL) for kind in kinds))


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


def _jointly(
    clip: Clip, footage: DetectorOutput, evidence: Floats, headed: Flags | None, settings: Identity
) -> tuple[Ints, Contrast]:
    step, precision = footage.step, min(weighing.rates(k, settings)[0] for k in footage.kinds if k.part == BODY)
    frame = clip.rows["frame"].to_numpy()
    time = clip.rows["time"].to_numpy() if "time" in clip.rows else frame / (clip.fps or 1)
    cells = smoothing.cells(clip.rows, time, np.zeros(len(frame), bool) if headed is None else headed)
    summed = np.zeros((len(cells.strand), evidence.shape[1]))
    np.add.at(summed, cells.of_row, evidence * min(step / _RUN, 1))
    own = smoothing.smooth(cells, summed)
    chance = smoothing.smooth(cells, summed + _from_others(cells, summed, own))[cells.of_row]
    chance *= _real(cells.strand[cells.of_row], headed, step, precision)[:, None]
    return _one_place(frame, chance, settings.certainty), _contrast(cells, own)


def _by_marker(clip: Clip, footage: DetectorOutput, settings: Identity) -> tuple[Ints, Contrast | None]:
    head, marker = (weighing.bodies_with_part(clip.rows, footage.parts, part) for part in (HEAD, HEADPIECE))
    if settings.identity == "majority":
        return majority.assign(clip.rows, np.where(head, marker, UNSURE), 2), None
    evidence = weighing.from_marker(head, marker, footage.kinds, settings)
    headed = head | marker if any(kind.part == HEAD for kind in footage.kinds) else None
    return _jointly(clip, footage, evidence, headed, settings)


def _by_class(clip: Clip, footage: DetectorOutput, animals: list[int], settings: Identity) -> Ints:
    """The classes that are not among `animals` together stand for someone else, who stays unnamed."""
    places = np.array([animals.index(n) if n in animals else len(animals) for n in range(len(footage.kinds))])
    seen, count = clip.rows["class"].to_numpy(), len(animals) + (len(animals) < len(footage.animals))
    if settings.identity == "majority":
        return majority.assign(clip.rows, places[seen], count)
    evidence = weighing.from_class(footage.kinds, count, settings)[seen, None] * np.eye(count)[places[seen]]
    return _jointly(clip, footage, evidence, None, settings)[0]


def _in_cage(footage: DetectorOutput, roster: Mapping[str, str]) -> dict[int, str]:
    """The classes of the cage's animals. One model may know the animals of many cages."""
    listed = {key(name) for pair in roster.items() for name in pair}
    present = {index: name for index, name in footage.animals.items() if key(name) in listed}
    if roster and not present:
        problem = f"the model knows the animals {listing(footage.animals.values())}, and the study names none of them"
        raise InputError(problem, 'Write animals = { CLASS = "NAME" }, or set body under [video] to one class')
    return present or footage.animals


def identify(clip: Clip, roster: Mapping[str, str], settings: Identity) -> Contrast | None:
    """Give the clip's rows an `animal`: 1 without a headpiece and 2 with one, or a class's name.

    `roster` is the recording's `animals`. Where a headpiece decides, returns how well it does.
    """
    footage = clip.footage
    if footage is None:
        return None
    if settings.identity == "tracks":
        clip.labels, clip.individuals = "tracks", []
        return None
    clip.rows = clip.rows.sort("frame", -pl.col("confidence"), "x", "y")
    count, codes, contrast = len(set(map(key, roster.values()))), np.zeros(0, np.int64), None
    if footage.animals:
        present = _in_cage(footage, roster)
        clip.individuals = list(present.values())
        codes = _by_class(clip, footage, list(present), settings) if len(clip.rows) else codes
    elif count == 1 and list(roster) == list(roster.values()):  # it lives alone, so it is each frame's surest body
        clip.labels, clip.individuals = "names", list(roster)
        codes = np.where(repeats(clip.rows["frame"].to_numpy()), UNSURE, 0)
    elif not footage.marked:
        return None
    elif count > 2:
        problem = f"a headpiece tells two animals apart, and the recording has {count}"
        raise InputError(problem, "Train a model with a class for each animal")
    elif len(clip.rows):
        codes, contrast = _by_marker(clip, footage, settings)
    names = pl.Series([*clip.individuals, None], dtype=pl.String)  # UNSURE, being -1, picks the last
    clip.rows = clip.rows.with_columns(animal=names.gather(codes))
    return contrast
