"""Whole processes, timed side by side."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]
REPEATS = 5


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cli(*arguments: object) -> Command:
    return [Path(sys.executable).with_name("behavgenome"), *arguments]


def python(code: str) -> Command:
    return [sys.executable, "-c", code]


def once(command: Command, fresh: Path | None = None) -> Cost:
    """Run a command, after removing the folder `fresh` so that nothing is cached."""
    if fresh:
        shutil.rmtree(fresh, ignore_errors=True)
    errors = tempfile.TemporaryFile()  # noqa: SIM115
    began = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        errors.seek(0)
        sys.exit(f"{process.args} failed: {errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def header(baseline: str) -> None:
    print(f"| Job | Seconds | MB | {baseline}, s | Ratio |\n|---|--:|--:|--:|--:|")


def compare(job: str, ours: Command, baseline: Command, fresh: Path | None = None, repeats: int = REPEATS) -> None:
    """Print a row of medians. The two commands take turns, so that a slow spell hits both."""
    runs = [(once(baseline), once(ours, fresh)) for _ in range(repeats)]
    base, own = (statistics.median(run[side].seconds for run in runs) for side in (0, 1))
    memory = max(run[1].megabytes for run in runs)
    print(f"| {job} | {own:.2f} | {memory:.0f} | {base:.2f} | {own / base:.2f} |", flush=True)
