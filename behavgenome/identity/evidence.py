"""What each frame says about which animal a body is.

A source of evidence is a function that returns `Evidence`. The detector's classes are one, and `headpiece` another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.footage import HEAD, HEADPIECE, DetectorClass, DetectorOutput
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.study import Identity
from behavgenome.core.tables import Flags, Floats

# Precision and recall of the macaque model in Andres (2024), for weights that come with no figures of their own.
PUBLISHED = {HEAD: (0.811, 0.609), HEADPIECE: (0.837, 0.58)}
_UNMEASURED = (0.8, 0.8)
_BEST = 0.92  # a detector that was never wrong on its test frames will be, on months of video
UNSURE = -1


class Evidence(NamedTuple):
    """For each of a clip's bodies, in the order of its rows."""

    log_likelihood: Floats  # a column for each animal. A row of zeros says nothing
    votes: Ints  # the animal that the frame alone points to, or UNSURE
    headed: Flags | None = None  # which bodies show a head, and so are surely animals; None if none was sought


def rates(kind: DetectorClass, settings: Identity) -> tuple[float, float]:
    """Precision and recall: the study's, else those stored with the model, else the published ones."""
    found = []
    usual = PUBLISHED.get(kind.part or "", _UNMEASURED)
    for given, measured, default in zip((settings.precision, settings.recall), kind[2:], usual, strict=True):
        stated = {key(name): value for name, value in given.items()}
        value = stated.get(key(kind.name)) or stated.get(kind.part or "") or (default if measured is None else measured)
        found.append(float(np.clip(value, 1 - _BEST, _BEST)))
    return found[0], found[1]


def from_classes(bodies: pl.DataFrame, footage: DetectorOutput, present: Sequence[int], settings: Identity) -> Evidence:
    """For the animals whose classes are `present`. All other classes stand for one more, who stays unnamed."""
    animal_of_class = [present.index(n) if n in present else len(present) for n in range(len(footage.kinds))]
    count = len(present) + 1 if len(present) < len(footage.animals) else len(present)
    seen = bodies["class"].to_numpy()
    votes = np.array(animal_of_class)[seen]
    # How much more a class speaks for its own animal than for any one of the others.
    precision = np.array([rates(kind, settings)[0] for kind in footage.kinds])
    weight = np.log(precision / (1 - precision) * max(count - 1, 1)).clip(0)
    return Evidence(weight[seen, None] * np.eye(count)[votes], votes)
