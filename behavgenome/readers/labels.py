"""Whether the labels in a tracker's file are the animals' names, or numbers that the next clip may hand out afresh."""

import polars as pl

from behavgenome.core.names import are_names
from behavgenome.core.tables import Clip


def as_animals(clip: Clip) -> Clip:
    """Say that a clip's tracks are the same animals in every clip."""
    clip.labels = "identities" if all(label.isdecimal() for label in clip.individuals) else "names"
    clip.rows = clip.rows.with_columns(animal=pl.col("track"))
    return clip


def labelled(clip: Clip) -> Clip:
    """The clip, with its tracks as animals if they bear names."""
    return as_animals(clip) if are_names(clip.individuals) else clip
