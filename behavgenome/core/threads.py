"""Independent jobs side by side. polars, numpy and zlib let other threads run while they work."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Job = TypeVar("Job")
Result = TypeVar("Result")
_NAME = "behavgenome"
_MOST_THREADS = 8  # each holds a file or a day in memory


class Progress(Protocol):
    """How long work reports on itself. The library shows nothing; the command line passes a progress bar."""

    def __call__(self, items: Sequence[Item], description: str, /) -> Iterable[Item]: ...


def silent(items: Sequence[Item], description: str) -> Iterable[Item]:
    return items


def cores() -> int:
    """How many cores this process may use. A Slurm job gets its allocation, even where nothing confines it to that."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allocated = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return max(1, min(usable, int(allocated))) if allocated.isdecimal() else usable


def each(
    do: Callable[[Job], Result],
    jobs: Sequence[Job],
    progress: Progress = silent,
    description: str = "",
    per_core: int = 1,
) -> Generator[Result, None, None]:
    """The results in the order of the jobs. After a fault, or once the caller stops, no further job starts."""
    if len(jobs) <= 1 or current_thread().name.startswith(_NAME):  # the cores are then in use already
        yield from map(do, progress(jobs, description))
        return
    pool = ThreadPoolExecutor(min(per_core * cores(), _MOST_THREADS), _NAME)
    try:
        for _, result in zip(progress(jobs, description), pool.map(do, jobs), strict=True):
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
