"""Which animal each detection belongs to. What cannot be told is left unnamed, never guessed."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints
from behavgenome.core.names import are_names, key
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, numbered
from behavgenome.identity.evidence import UNSURE

LONE_ANIMAL = "animal"
UNNAMED = -2  # the code of a row whose track is known, but not as an animal
_NUMBER = re.compile(r"(?:track[_ -]?)?(-?\d+)(?:\.0)?", re.IGNORECASE)
_STAND_IN = re.compile(r"(^|_)(track|animal)_\d+$")
Label = tuple[Any, Any]  # class and track, or identity


class Named(NamedTuple):
    animals: list[str]  # all that the clip could have shown, in order
    codes: Ints  # for each row, its place in `animals`, UNSURE or UNNAMED
    unnamed: list[str]  # the labels that the study could name
    stand_ins: list[str]  # the animals that are named after a number
    numbered: dict[str, str]  # the animals that are right only if their track's number holds from clip to clip


def number_of(label: object) -> str | None:
    """The number in a label that is no name: `3` or `track_3`."""
    match = _NUMBER.fullmatch(str(label))
    return match[1] if match else None


def counted_off(clip: Clip) -> set[str]:
    """The labels that only count a file's individuals, such as individual1 and individual2, or mus0 and mus1."""
    if clip.labels != "tracks" or are_names(clip.individuals):
        return set()
    return {label for label in clip.individuals if not are_names([label])} or set(clip.individuals)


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


class _Namer:
    """The animal of each label in one clip."""

    def __init__(
        self, clip: Clip, labels: list[Label], recording: Recording, name: str, own: str | None, alone: bool
    ) -> None:
        self._clip, self._recording, self._name, self._own = clip, recording, name, own
        self._given = {key(label): animal for label, animal in recording.animals.items()}
        self._roster = {key(animal): animal for animal in recording.animals.values()}
        self._lone, self._counted = _is_lone(clip, labels), counted_off(clip)
        self._untracked = all(label is None for _, label in labels)
        self._classes = len({kind for kind, _ in labels}) > 1
        # The next clip reuses the numbers for other animals or, if they hold, the next cage does.
        scope = name if not recording.stable_ids else recording.cage if recording.cage != "cage_1" else None
        self._prefix = f"{scope}_" if scope and not alone else ""

    def _from_study(self, kind: Any, label: Any, scope: str = "") -> str | None:
        forms = [f"{kind}/{label}", str(label), number_of(label)]
        return next((self._given[k] for form in forms if form and (k := key(scope + form)) in self._given), None)

    def _in_this_clip(self, kind: Any, label: Any) -> str | None:
        return self._from_study(kind, label, f"{self._name}:") or self._given.get(key(f"{self._name}:{kind}/*"))

    def _stand_in(self, kind: Any, label: Any) -> str:
        if self._clip.labels == "identities":
            return f"animal_{label}"
        return self._prefix + (f"class_{kind}_" if self._classes else "") + f"track_{number_of(label)}"

    def animal(self, kind: Any, label: Any) -> str | None:
        keep, own, roster = self._recording.keep_unnamed, self._own, self._roster
        if named := self._in_this_clip(kind, label) or self._from_study(kind, label) or self._given.get(f"{kind}/*"):
            return named
        if own and self._clip.individuals == [label]:  # such as a project's one "mouse", which is another in each file
            return roster.get(key(own), own)
        if label is not None and (self._clip.labels == "names" or number_of(label) is None):
            prefix = self._prefix if keep and label in self._counted and not self._lone else ""
            return roster.get(key(label)) or f"{prefix}{label}"
        if self._lone and (label is not None or self._untracked):
            if own or len(roster) == 1:
                return roster.get(key(own), own) if own else next(iter(roster.values()))
            if not roster and not (keep and label is not None):
                return LONE_ANIMAL
        return self._stand_in(kind, label) if keep and label is not None else None

    def trusts_number(self, kind: Any, label: Any) -> bool:
        """Whether the label's animal is right only if the tracker keeps its numbers from clip to clip."""
        is_number = self._clip.labels == "tracks" and (label in self._counted or number_of(label) is not None)
        only_one = self._lone and len(self._roster) <= 1
        if not is_number or only_one or self._recording.stable_ids or self._in_this_clip(kind, label):
            return False
        return bool(self._from_study(kind, label)) or self.animal(kind, label) == label


def name_rows(clip: Clip, recording: Recording, name: str, own: str | None = None, alone: bool = True) -> Named:
    """Name a clip's rows. `own` is the animal in its file's name; `alone` says that it is the only clip."""
    labels, which = _labels(clip)
    namer = _Namer(clip, labels, recording, name, own, alone)
    found = [namer.animal(*label) for label in labels]
    trusted = {str(label[1]): a for label, a in zip(labels, found, strict=True) if a and namer.trusts_number(*label)}
    listed = [namer.animal(None, label) for label in clip.individuals if number_of(label) is None]
    roster = {key(a): a for a in recording.animals.values()}
    present = [roster.get(key(own), own)] if own else roster.values()
    spelling = {key(a): a for a in sorted(filter(None, [*found, *listed, *present]), reverse=True)}
    animals = sorted(spelling.values())
    place = {key(a): index for index, a in enumerate(animals)}
    codes = [place[key(a)] if a else UNSURE if b is None else UNNAMED for a, (_, b) in zip(found, labels, strict=True)]
    unnamed = [str(label) for (_, label), code in zip(labels, codes, strict=True) if code == UNNAMED]
    fleeting = {a for a, (_, label) in zip(found, labels, strict=True) if a == f"{name}_{label}"}
    stand_ins = [a for a in animals if _STAND_IN.search(a) or a in fleeting]
    return Named(animals, np.array(codes, np.min_scalar_type(-len(animals) - 2))[which], unnamed, stand_ins, trusted)
