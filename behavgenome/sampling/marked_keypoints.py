"""Several animals in one skeleton, told apart by a mark on their keypoints: `A_nose` and `B_nose`, or `nose_1`.

One animal's keypoints come in marked sets too (`left_ear`, `tail_2`), so a set counts as an animal only if it has a
face of its own, or if it comes and goes by more than any body could stretch.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from behavgenome.core.body_words import BODY_PARTS, FACE, SIDES_AND_VIEWS, WHOLE_ANIMAL
from behavgenome.core.errors import listing
from behavgenome.core.names import key
from behavgenome.core.tables import Poses
from behavgenome.sampling.anatomy import KEYPOINT_CONFIDENCE

_WORD = re.compile(r"\d+|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*")
_SEPARATORS = "_-. "
_STRETCH = 3  # how many of their own lengths two sets must come and go by
Sets = dict[str, dict[str, int]]  # for each mark, the place of each of its keypoints, under the name without the mark


def _words(names: Iterable[str]) -> set[str]:
    return {word.lower() for name in names for word in _WORD.findall(name)}


def _cut(name: str, words: int) -> tuple[str, str] | None:
    """The mark and the rest. The mark is the first `words` of the name or, if that is negative, the last."""
    starts = [word.start() for word in _WORD.finditer(name)]
    if len(starts) <= abs(words):
        return None
    before, after = name[: starts[words]].strip(_SEPARATORS), name[starts[words] :]
    return (before, after) if words > 0 else (after, before)


def _sets(keypoints: list[str], words: int) -> Sets:
    """The marks that share the likeliest part, with all of their keypoints."""
    sets: Sets = defaultdict(dict)
    marks: dict[str, list[str]] = defaultdict(list)
    for at, name in enumerate(keypoints):
        if cut := _cut(name, words):
            mark, part = cut
            sets[mark][part] = at
            marks[key(part)].append(mark)
    shared = [part for part in marks if len(set(marks[part])) > 1]
    if not shared:
        return {}
    likeliest = max(shared, key=lambda part: (part in FACE, len(marks[part])))
    return {mark: sets[mark] for mark in marks[likeliest]}


def _part_ways(poses: Poses, sets: Sets) -> bool:
    """Whether the distance between two of the sets changes by far more than their own size."""
    some = slice(None, None, max(1, len(poses.x) // 2000))
    x, y, score = poses.x[some], poses.y[some], poses.score[some]
    unsure = (score >= 0) & (score < KEYPOINT_CONFIDENCE)
    points = np.where(unsure | ((x == y) & (x <= 0)), np.nan, x + 1j * y)
    for pair in combinations((list(parts.values()) for parts in sets.values()), 2):
        whole = points[np.isfinite(points[:, pair[0] + pair[1]]).all(axis=1)]
        if len(whole) < 10 or min(map(len, pair)) < 2:
            continue
        one, other = (whole[:, columns] for columns in pair)
        size = max(np.quantile(np.hypot(np.ptp(p.real, axis=1), np.ptp(p.imag, axis=1)), 0.95) for p in (one, other))
        near, far = np.quantile(np.abs(one.mean(axis=1) - other.mean(axis=1)), [0.05, 0.95])
        if far - near > _STRETCH * size > 0:
            return True
    return False


def _unmarked(keypoints: list[str], sets: Sets) -> list[str]:
    marked = {at for parts in sets.values() for at in parts.values()}
    return [name for at, name in enumerate(keypoints) if at not in marked]


def _are_animals(poses: Poses, sets: Sets) -> bool:
    marks, rest = _words(sets), _words(_unmarked(poses.keypoints, sets))
    if not sets or BODY_PARTS & (marks | rest):
        return False
    parts = [_words(own) for own in sets.values()]
    faces = all(own & FACE for own in parts)
    if all(_words([mark]) & SIDES_AND_VIEWS for mark in sets):
        return faces and _part_ways(poses, sets)  # such as the mice of a left and a right box
    if faces or (not rest and all(own & WHOLE_ANIMAL for own in parts)):
        return True
    limbs = all(own & BODY_PARTS and not own & {"tail", "tailbase", "body", "neck"} for own in parts)
    return not limbs and _part_ways(poses, sets)


def animals(poses: Poses, listed: Sequence[str]) -> Sets:
    """The keypoints of each marked animal, or nothing if they are all one's, as `listed` whole names also say."""
    if poses.track is not None or {*map(key, listed)} & {*map(key, poses.keypoints)}:
        return {}
    found = (_sets(poses.keypoints, words) for words in (1, 2, -1, -2, 3))
    return next((sets for sets in found if _are_animals(poses, sets)), {})


def of_animal(poses: Poses, mark: str, parts: dict[str, int]) -> Poses:
    columns = list(parts.values())
    x, y, score = (values[:, columns] for values in (poses.x, poses.y, poses.score))
    return Poses(mark, list(parts), poses.frame, x, y, score, None if poses.z is None else poses.z[:, columns])


def notes(poses: Poses, sets: Sets) -> Iterator[str]:
    yield (
        f"The names of the keypoints mark several animals: {listing(sets)}. "
        "If they are one animal, list its keypoints by their whole names under keypoints."
    )
    if rest := _unmarked(poses.keypoints, sets):
        yield f"These keypoints bear no animal's mark, and were left out: {listing(rest)}."
