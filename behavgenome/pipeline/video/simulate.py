"""`simulate --video`."""

from datetime import date
from pathlib import Path

from behavgenome.core.progress import Progress
from behavgenome.simulate.study import RECORD
from behavgenome.store.build import building
from behavgenome.video import libraries


def simulate(
    folder: Path, days: int, clips: int, seconds: int, fps: float, seed: int, start: date, progress: Progress
) -> Path:
    libraries.require(libraries.CODECS)
    from behavgenome.simulate import footage

    design = footage.Design(days, clips, seconds, fps, seed, start)
    with building(folder, RECORD) as build:
        return footage.write(build, design, progress)
