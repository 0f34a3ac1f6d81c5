"""Whether the labels in a tracker's file are the animals' names, or numbers that the next clip may hand out afresh."""

import re
from collections.abc import Collection

import polars as pl

from behavgenome.core.tables import Clip

_COUNTED = re.compile(r"(\D*?)[-_ ]?(\d{1,9})")
_TRACKERS_WORDS = {"", "track", "tracklet", "individual", "ind", "idv", "animal", "instance", "id"}


def are_names(labels: Collection[str]) -> bool:
    """`Ada` and `M104` are names. `track_7` is not, nor are `mouse1` and `mouse2`, which only count the animals."""
    counted = [(match[1].lower(), int(match[2])) for label in labels if (match := _COUNTED.fullmatch(label))]
    words, numbers = {word for word, _ in counted}, sorted(number for _, number in counted)
    if not labels or words & _TRACKERS_WORDS:
        return False
    in_sequence = numbers in (list(range(len(labels))), list(range(1, len(labels) + 1)))
    return not (len(labels) > 1 and len(words) == 1 and in_sequence)


def as_animals(clip: Clip) -> Clip:
    """Say that a clip's tracks are the same animals in every clip."""
    clip.labels = "identities" if all(label.isdecimal() for label in clip.individuals) else "names"
    clip.rows = clip.rows.with_columns(animal=pl.col("track"))
    return clip


def labelled(clip: Clip) -> Clip:
    """The clip, with its tracks as animals if they bear names."""
    return as_animals(clip) if are_names(clip.individuals) else clip
