"""Which animal each detection belongs to. What cannot be told is left unnamed, never guessed."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, numbered

LONE_ANIMAL = "animal"
UNSURE, UNNAMED = -1, -2
_NUMBER = re.compile(r"(?:track[_ -]?)?(-?\d+)(?:\.0)?", re.IGNORECASE)
_STAND_IN = re.compile(r"(^|_)(track|animal)_\d+$")
Label = tuple[Any, Any]  # class and track, or identity


class Named(NamedTuple):
    animals: list[str]  # all that the clip could have shown, in order
    codes: Ints  # for each row, its place in `animals`, UNSURE or UNNAMED
    unnamed: list[str]  # the labels that the study could name
    stand_ins: list[str]  # the animals that are named after a number


def number_of(label: object) -> str | None:
    """The number in a label that is no name: `3` or `track_3`."""
    match = _NUMBER.fullmatch(str(label))
    return match[1] if match else None


def _labels(clip: Clip) -> tuple[list[Label], NDArray[np.integer]]:
    """The distinct labels, and each row's place among them."""
    column = "track" if clip.labels == "tracks" else "animal"
    if column not in clip.rows:
        return [(None, None)], np.zeros(len(clip.rows), np.int64)
    values, which = numbered(clip.rows[column])
    if clip.labels != "tracks" or "class" not in clip.rows:
        return [(None, value) for value in values], which
    kinds, kind = numbered(clip.rows["class"])
    pairs, which = np.unique(kind * len(values) + which, return_inverse=True)
    return [(kinds[pair // len(values)], values[pair % len(values)]) for pair in pairs], which


def _is_lone(clip: Clip, labels: list[Label]) -> bool:
    """Whether the file holds one track. With no track numbers, that is at most one row at a time."""
    numbered = {label for label in labels if label[1] is not None}
    if clip.labels == "identities" or len(clip.individuals) > 1:
        return False
    if numbered:
        return len(numbered) == 1
    when = [name for name in ("frame", "time", "instant") if name in clip.rows][:1]
    return len(labels) <= 1 and clip.rows.n_unique(when) == len(clip.rows)


def _namer(
    clip: Clip, labels: list[Label], recording: Recording, name: str, own: str | None, alone: bool
) -> Callable[[Label], str | None]:
    given = {key(label): animal for label, animal in recording.animals.items()}
    roster = {key(animal): animal for animal in recording.animals.values()}
    scopes = (f"{name}:", "") if any(":" in label for label in given) else ("",)
    lone = _is_lone(clip, labels)
    untracked = all(label is None for _, label in labels)
    classes = len({kind for kind, _ in labels}) > 1

    def from_study(kind: Any, label: Any) -> str | None:
        forms = [f"{kind}/{label}", str(label), number_of(label), f"{kind}/*"]
        keys = (key(f"{scope}{form}") for scope in scopes for form in forms if form)
        return next((given[k] for k in keys if k in given), None)

    def stand_in(kind: Any, label: Any) -> str:
        if clip.labels == "identities":
            return f"animal_{label}"
        track = f"class_{kind}_" * classes + f"track_{number_of(label)}"
        return track if alone else f"{name}_{track}"  # the next clip reuses the number for another animal

    def animal(found: Label) -> str | None:
        kind, label = found
        if named := from_study(kind, label):
            return named
        if label is not None and (clip.labels == "names" or number_of(label) is None):
            return roster.get(key(label), str(label))
        if lone and (label is not None or untracked):
            if own or len(roster) == 1:
                return roster.get(key(own), own) if own else next(iter(roster.values()))
            if not roster and not (recording.keep_unnamed and label is not None):
                return LONE_ANIMAL
        return stand_in(kind, label) if recording.keep_unnamed and label is not None else None

    return animal


def name_rows(clip: Clip, recording: Recording, name: str, own: str | None = None, alone: bool = True) -> Named:
    """Name a clip's rows. `own` is the animal in its file's name; `alone` says that it is the only clip."""
    labels, which = _labels(clip)
    animal = _namer(clip, labels, recording, name, own, alone)
    found = [animal(label) for label in labels]
    listed = [animal((None, label)) for label in clip.individuals if number_of(label) is None]
    roster = {key(a): a for a in recording.animals.values()}
    present = [roster.get(key(own), own)] if own else roster.values()
    spelling = {key(a): a for a in sorted(filter(None, [*found, *listed, *present]), reverse=True)}
    animals = sorted(spelling.values())
    place = {key(a): index for index, a in enumerate(animals)}
    codes = [place[key(a)] if a else UNSURE if b is None else UNNAMED for a, (_, b) in zip(found, labels, strict=True)]
    unnamed = [str(label) for (_, label), code in zip(labels, codes, strict=True) if code == UNNAMED]
    stand_ins = [a for a in animals if _STAND_IN.search(a)]
    return Named(animals, np.array(codes, np.min_scalar_type(-len(animals) - 2))[which], unnamed, stand_ins)
