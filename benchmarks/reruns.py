"""How `tracks` grows with the days, and what a rerun saves."""

import os
import shutil
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import behavgenome
from benchmarks.cases import Input
from benchmarks.timing import cli, once

_FIRST = date(2022, 5, 12)
_FULL, _SHORT = {"clips": 81}, {"clips": 12, "fps": 10}
_STUDIES = [("10 full days", 10, _FULL), *((f"{days} days of 2 hours", days, _SHORT) for days in (10, 14, 140))]


def _add_day(folder: Path, number: int, copy: Callable[[Path, Path], object]) -> list[Path]:
    """Repeat the first day, with its rows in the clips table."""
    day, first = _FIRST + timedelta(number), f"_{_FIRST:%Y%m%d}_"

    def moved(text: str) -> str:
        return text.replace(first, f"_{day:%Y%m%d}_").replace(str(_FIRST), str(day))

    files = {file.with_name(moved(file.name)): file for file in folder.glob(f"predictions/*{first}*")}
    for new, old in files.items():
        copy(old, new)
    with (folder / "clips.csv").open("r+") as clips:
        clips.writelines([moved(row) for row in clips.readlines() if first in row])
    return list(files)


def _study(folder: Path, days: int, **design: int) -> None:
    """The days are links, which spares the disk."""
    behavgenome.simulate(folder, days=1, **design)
    for number in range(1, days):
        _add_day(folder, number, os.link)


def run(folder: Path) -> None:
    print("| Study | Fresh, s | MB | Nothing changed, s | Ratio | One new day, s | Ratio |\n|---" + "|--:" * 6 + "|")
    for name, days, design in _STUDIES:
        study = Input(f"cbc-{name.replace(' ', '-')}", partial(_study, days=days, **design)).ready()
        command, clips = cli("tracks", study / "study.toml", "-o", folder / name), (study / "clips.csv").read_text()
        (fresh, memory), again = once(command), once(command).seconds
        added = _add_day(study, days, shutil.copy)  # a new link would mark the old days as changed
        try:
            new = once(command).seconds
        finally:
            (study / "clips.csv").write_text(clips)
            for file in added:
                file.unlink()
        reruns = " | ".join(f"{seconds:.2f} | {seconds / fresh:.2f}" for seconds in (again, new))
        print(f"| {name} | {fresh:.2f} | {memory:.0f} | {reruns} |", flush=True)
