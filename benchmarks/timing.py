"""Whole processes, timed side by side."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]
REPEATS = 5
# A child's peak memory starts at its parent's, so a small process starts each command.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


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
    done = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def header(baseline: str) -> None:
    print(f"| Job | Seconds | MB | {baseline}, s | Ratio |\n|---|--:|--:|--:|--:|")
