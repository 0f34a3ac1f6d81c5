"""Which files belong to one session, and whose session it is, going by the files' names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from behavgenome.core.names import key
from behavgenome.readers.animals_table import SPECIES
from behavgenome.readers.clip_names import STAMP, clip_name

# Words that say what a file holds, and not of which session.
_CONTENT = re.compile(
    r"poses?|track(s|ed|ing|er)?|positions?|dlc|sleap|filtered|boris|behaviou?rs?|cod(ed|ing)|scor(ed|ing)|labell?(s|ed)"
    r"|annotations?|events?|tones?|cues?|shocks?|stimul(i|us)|signals?|photometry|videos?|export(ed)?|reencoded?"
    r"|zones?|rois?"
)
_ANIMAL = re.compile(rf"(?<![^\W_])(m|r|f|ms|sub|subj|subject|animal|{SPECIES})[-_ ]?\d+(?![^\W_])", re.IGNORECASE)
Words = tuple[str, ...]


class Match(NamedTuple):
    """The sessions that a file could belong to, by their places. It is settled if there is one."""

    places: list[int]
    by_name: bool  # and not only by the folder that it lies in


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", key(name)) if not _CONTENT.fullmatch(word)]


def _pieces(words: Iterable[str]) -> Words:
    """Letters and numbers apart, so that mouse01 is mouse_1, and is no part of mouse12."""
    return tuple(piece.lstrip("0") or "0" for word in words for piece in re.findall(r"\d+|\D+", word))


def _overlap(one: Words, other: Words) -> tuple[int, bool]:
    """The length of the shorter name if it is part of the longer, and whether the two are the same."""
    short, long = sorted((one, other), key=len)
    inside = any(long[at : at + len(short)] == short for at in range(len(long) - len(short) + 1))
    bare_number = one != other and all(map(str.isdecimal, short)) and len(short) == 1
    return (len(short), one == other) if short and inside and not bare_number else (0, False)


def _folders(path: Path) -> set[Words]:
    return {_pieces(_words(folder)) for folder in path.parent.parts} - {()}


class Sessions:
    """The files that each stand for a session, such as a tracker's."""

    def __init__(self, paths: Sequence[Path], names: Sequence[str]) -> None:
        """`names` tell the sessions apart, so they have a folder in them where the files' own do not."""
        words = [_words(name) for name in names]
        shared = set.intersection(*map(set, words)) if len(words) > 1 else set()
        whole = list(map(_pieces, words))
        own = [_pieces(word for word in one if word not in shared) for one in words]
        self._spellings = whole, [_pieces(_words(clip_name(path))) for path in paths], own
        self._paths, self._folders = paths, list(map(_folders, paths))

    def _by_name(self, name: str, folders: set[Words]) -> list[int]:
        wanted = _pieces(_words(name))
        for spelling in self._spellings:
            overlaps = [_overlap(wanted, pieces) for pieces in spelling]
            scores = [(*overlap, len(folders & own)) for overlap, own in zip(overlaps, self._folders, strict=True)]
            if (best := max(scores))[0]:
                return [place for place, score in enumerate(scores) if score == best]
        return []

    def match(self, path: Path, names: Iterable[str]) -> Match:
        """`names` are what a file's session may be called, in the order of trust."""
        found = [places for name in names if (places := self._by_name(name, _folders(path)))]
        if found:
            return Match(min(found, key=len), by_name=True)
        return Match([place for place, own in enumerate(self._paths) if own.parent == path.parent], by_name=False)


def animals_in(names: Sequence[str]) -> list[str] | None:
    """The animal that each of these sessions' names gives, such as m3 or rat_12, if each gives one."""
    found = [[match[0] for match in _ANIMAL.finditer(name)] for name in names]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else None


def conditions_in(names: Sequence[str]) -> Sequence[str | None]:
    """What is left of each name without its animal and its date, if that sorts the sessions into a few kinds."""
    words = [re.findall(r"[^\W_]+", _ANIMAL.sub("", STAMP.sub("", name))) for name in names]
    shared = set.intersection(*map(set, words))
    rests = ["_".join(word for word in own if word not in shared) for own in words]
    uses = Counter(rests)
    return rests if all(rests) and len(uses) > 1 and min(uses.values()) > 1 else [None] * len(names)
