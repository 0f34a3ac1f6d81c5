"""Pictures for a person to work on: frames to label for training or validation, and cage set-ups to draw zones on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.core.limits import check_range
from behavgenome.core.names import pick
from behavgenome.core.threads import Progress, silent
from behavgenome.store.build import building
from behavgenome.store.output import Location
from behavgenome.video import _inputs as inputs
from behavgenome.video import _libraries as libraries
from behavgenome.video._files import require_empty
from behavgenome.video._inputs import Locations

if TYPE_CHECKING:
    from behavgenome.video._frames.purposes import Frames

_PURPOSES = ("training", "validation", "zones")


def frames(
    videos: Locations,
    out: Location,
    *,
    purpose: Literal["training", "validation", "zones"] = "training",
    count: int = 200,
    classes: Sequence[str] = (BODY, HEAD, HEADPIECE),
    seen: Location | None = None,
    change: float = 0.04,
    seed: int = 0,
    progress: Progress = silent,
) -> "Frames":
    """Write pictures into the new folder `out`.

    For `training`: `count` varied frames, and a VIA project that offers `classes`. For `validation`: `count` random
    frames and a sheet to fill in; with `seen`, a run's output folder, only moments at which it saw an animal. For
    `zones`: the mean frame of each cage set-up, a new one being where more than `change` of the picture differs.
    """
    libraries.require(libraries.CODECS)
    from behavgenome.video._frames import purposes

    check_range(0, 1, change=change)
    check_range(0, 2**63, seed=seed)
    wanted, found = pick(purpose, _PURPOSES, "purpose"), inputs.videos(videos)
    check_range(1, 2000 if wanted == "training" else 10_000, count=count)  # candidates to train on are held in memory
    require_empty(Path(out), "label or drawing")
    with building(Path(out), "frames.json") as build:
        clips = purposes.Clips(build, found, np.random.default_rng(seed), progress)
        if wanted == "zones":
            result = purposes.for_zones(clips, change)
        elif wanted == "training":
            result = purposes.for_training(clips, count, classes)
        else:
            result = purposes.for_validation(clips, count, seen)
        build.commit({"purpose": wanted, "seed": seed})
    return result
