"""Pictures for a person to work on: frames to label for training or validation, and cage set-ups to draw zones on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from behavgenome.core.bounds import check_range
from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.core.names import pick
from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.video import inputs
from behavgenome.pipeline.video.inputs import Locations
from behavgenome.store.build import building
from behavgenome.store.output import Location
from behavgenome.video import libraries
from behavgenome.video.files import require_empty

if TYPE_CHECKING:
    from behavgenome.pipeline.video.frames.work import Frames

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
    from behavgenome.pipeline.video.frames import set_ups, training, validation
    from behavgenome.pipeline.video.frames.work import Work

    check_range(0, 1, change=change)
    check_range(0, 2**63, seed=seed)
    wanted, found = pick(purpose, _PURPOSES, "purpose"), inputs.videos(videos)
    check_range(1, 2000 if wanted == "training" else 10_000, count=count)  # candidates to train on are held in memory
    require_empty(Path(out), "label or drawing")
    with building(Path(out), "frames.json") as build:
        work = Work(build, found, np.random.default_rng(seed), progress)
        if wanted == "zones":
            result = set_ups.write(work, change)
        elif wanted == "training":
            result = training.write(work, count, classes)
        else:
            result = validation.write(work, count, seen)
        build.commit({"purpose": wanted, "seed": seed})
    return result
