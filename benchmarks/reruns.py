"""How `tracks` grows with the days, and what a rerun saves."""

import shutil
from pathlib import Path

import behavgenome
from benchmarks.timing import cli, once


def run(folder: Path) -> None:
    print("| Days | Fresh, s | MB | Nothing changed, s | One new day, s |\n|--:|--:|--:|--:|--:|")
    for days in (14, 140):
        study = behavgenome.simulate(folder / str(days), days=days, clips=12, fps=10)
        out, files = study.parent / "out", sorted(study.parent.glob("predictions/*"))[-24:]
        command = cli("tracks", study, "-o", out)
        fresh, again = once(command), once(command)
        aside = [shutil.move(file, folder) for file in files]
        once(command)
        for file in aside:
            shutil.move(file, files[0].parent)
        new = once(command)
        print(f"| {days} | {fresh.seconds:.1f} | {fresh.megabytes:.0f} | {again.seconds:.1f} | {new.seconds:.1f} |")
