"""`simulate --video`."""

from datetime import date
from pathlib import Path

from behavgenome.core.bounds import check_range
from behavgenome.core.progress import Progress
from behavgenome.simulate.study import RECORD
from behavgenome.store.build import building
from behavgenome.video import libraries


def simulate(
    folder: Path, days: int, clips: int, seconds: int, fps: float, seed: int, start: date, progress: Progress
) -> Path:
    libraries.require(libraries.CODECS)
    from behavgenome.simulate import footage

    check_range(1, 366, days=days)
    check_range(1, 3600, seconds=seconds)
    check_range(1, 15 * 3600 // seconds, clips=clips)  # from 09:00 to midnight
    check_range(2.1, 240, fps=fps)
    check_range(0, 2**63, seed=seed)
    with building(folder, RECORD) as build:
        return footage.write(build, footage.Design(days, clips, seconds, fps, 200, seed, start), progress)
