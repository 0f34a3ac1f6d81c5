"""The default analyses against the tracks that they read, and `overlap` against a loop of bedtools."""

import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import behavgenome
from benchmarks.timing import cli, header, once, python

DAYS, SIMULATED, FPS, LABELS = 140, 4, 15, 10
DRAWS, LOOPED = 10_000, 20
_FIRST = date(2022, 5, 12)


def long_study(folder: Path) -> Path:
    """Two animals from 05:30 to 19:00. The simulated days repeat, as links, to spare the disk."""
    study = behavgenome.simulate(folder, days=SIMULATED, clips=81, fps=FPS, effect=0, start=_FIRST)
    names = [f"{_FIRST + timedelta(day):%Y%m%d}" for day in range(DAYS)]
    files = [list(folder.glob(f"predictions/*_{name}_*")) for name in names[:SIMULATED]]
    for day in range(SIMULATED, DAYS):
        for file in files[day % SIMULATED]:
            file.with_name(file.name.replace(names[day % SIMULATED], names[day])).hardlink_to(file)
    rng, rows = np.random.default_rng(0), ["start,duration,event,animal"]
    for label in range(LABELS):
        for day in rng.choice(DAYS, 20 if label < 2 else 6, replace=False):
            when = f"{_FIRST + timedelta(int(day))} {rng.integers(7, 17):02d}:{rng.integers(60):02d}"
            rows.append(f"{when},45min,event {label},{('', '', 'BM', 'BC')[label % 4]}")
    (folder / "husbandry.csv").write_text("\n".join(rows) + "\n")
    study.write_text(
        study.read_text().replace('clips = "clips.csv"\n', "").replace(f"fps = {FPS}", f"fps = {FPS * 1.02}")
    )
    return study


def _bedtools_loop(out: Path) -> list[str]:
    """One label, animal, window and track. It shuffles within the recorded time."""
    tracks, sizes = (shlex.quote(str(out / part)) for part in ("tracks", "genome/chrom.sizes"))
    draw = (
        f"grep event_0 {tracks}/events.bed | bedtools shuffle -i - -g {sizes} -incl {tracks}/BM/recorded.bed -seed $n"
        f" | sort -k1,1 -k2,2n | bedtools intersect -sorted -a {tracks}/BM/location.bed -b -"
        " | awk '{ms[$4] += $3 - $2} END {for (zone in ms) print zone, ms[zone]}'"
    )
    return ["bash", "-euo", "pipefail", "-c", f"for n in $(seq {LOOPED}); do {draw}; done"]


def run(folder: Path) -> None:
    study, out = long_study(folder), folder / "out"
    tracks = once(cli("tracks", study, "-o", out)).seconds
    quick = once(python(f"from behavgenome.pipeline.analyses import quick; quick.run({str(out)!r})"))
    header("Tracks")
    sizes = f"{quick.seconds:.2f} | {quick.megabytes:.0f} | {tracks:.2f} | {quick.seconds / tracks:.2f}"
    print(f"| The analyses of `run` | {sizes} |\n")
    loop = once(_bedtools_loop(out)).seconds * DRAWS / LOOPED
    one = ("--event", "event 0", "--animal", "BM", "--window", "during", "--measure", "location:*", "--no-figures")
    print("| Job | Seconds | MB | bedtools, for the one question, s | Times faster |\n|---|--:|--:|--:|--:|")
    for job, options in (("`overlap`, one question", one), ("`overlap`, all questions", ("--no-figures",))):
        cost = once(cli("stats", "overlap", out, "--draws", DRAWS, *options))
        print(f"| {job} | {cost.seconds:.2f} | {cost.megabytes:.0f} | {loop:.0f} | {loop / cost.seconds:.0f} |")
