"""Every other command and its function, on a small group and a large one, beside the bare read of its input."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import tracker_files as files
from benchmarks.cases import OUT, READ_CSV, READ_PARQUET, Case, Input, Job, bare, both
from benchmarks.shapes import tracked
from benchmarks.timing import cli, once, python
from benchmarks.tracks import READ_CBC

BASELINE = "Bare read"
_DAYS, _FPS = 14, 2
_CSV = READ_CSV.format("")
_STUDY = """timezone = "UTC"
lights = { on = "07:00", off = "19:00" }
animals = "animals.csv"
recordings = [{ files = "positions/*.csv", moving_speed = 4 }]
events = [{ file = "log.csv" }]
zones = [{ file = "zones.geojson", tags = { elevated = ["zone_*_0"] } }]
ratings = [{ file = "traits.csv", kind = "traits" }]
"""
_ANALYSES: dict[str, dict[str, object]] = {
    "overlap": {},
    "compare": {"unit": "animal"},
    "profile": {},
    "space-use": {},
    "measures": {},
    "personality": {},
    "states": {},
    "pca": {"unit": "animal"},
    "individuality": {"epochs": 1, "paths": 20},
}
# From the start of the process to the page. The command says its address in its first line.
_VIEW_COMMAND = """import re, subprocess, urllib.request
with subprocess.Popen({!r}, stdout=subprocess.PIPE, text=True) as server:
    try: urllib.request.urlopen(re.search(r"http\\S+", server.stdout.readline())[0]).read()
    finally: server.kill()
"""
_VIEW_FUNCTION = "import behavgenome, urllib.request; urllib.request.urlopen(behavgenome.view({!r}).url).read()"


def _group(folder: Path, animals: int, minutes: int) -> None:
    """One cage, recorded each morning and cleaned on every third."""
    (folder / "positions").mkdir(parents=True)
    days, names = range(10, 10 + _DAYS), [f"a{n}" for n in range(1, animals + 1)]
    for day in days:
        files.positions(folder / f"positions/cam_202205{day}_090000.csv", minutes * 60 * _FPS, animals, _FPS, day)
    files.zones(folder / "zones.geojson", 3)
    rng, cleanings = np.random.default_rng(0), [f"2022-05-{day} 09:05" for day in days[::3]]
    pl.DataFrame({"start": cleanings, "duration": "10min", "event": "cleaning"}).write_csv(folder / "log.csv")
    pl.DataFrame({"animal": names, "group": ["old", "young"] * (animals // 2)}).write_csv(folder / "animals.csv")
    pl.DataFrame({"animal": names, "boldness": rng.normal(size=animals)}).write_csv(folder / "traits.csv")
    (folder / "study.toml").write_text(_STUDY)


GROUPS = {
    "6 animals, 14 days of 20 min": Input("group-6", partial(_group, animals=6, minutes=20)),
    "20 animals, 14 days of 40 min": Input("group-20", partial(_group, animals=20, minutes=40)),
}


def results(group: Input) -> Path:
    return group.path.with_name(f"{group.name}-out")


@cache
def make_results(group: Input) -> None:
    once(cli("tracks", group.ready() / "study.toml", "-o", results(group)))


def _on_group(size: str, group: Input) -> Iterator[Case]:
    out, read = results(group), bare(_CSV, group.path / "positions/*")
    init = both("init", group.path / "positions", out=f"{OUT}/study.toml", timezone="UTC")
    yield Case(f"`init`, {size}", init, read, group.ready)
    yield Case(f"`run`, {size}", both("run", group.path / "study.toml", out=OUT), read, group.ready)
    view = _VIEW_COMMAND.format(list(map(str, cli("view", out, "--no-open"))))
    jobs = {
        "intersect --table": both("intersect", out, event="cleaning", track="location", table=True),
        "locus": both("locus", out, "2022-05-12 09:10"),
        "view": Job(python(view), python(_VIEW_FUNCTION.format(str(out)))),
        **{f"stats {name}": both(f"stats {name}", out, **options) for name, options in _ANALYSES.items()},
        "report": both("report", out),
    }
    for name, job in jobs.items():
        read = bare(READ_PARQUET, out / ("tables/*.parquet" if name in ("locus", "view") else "*/*.parquet"))
        yield Case(f"`{name}`, {size}", job, read, partial(make_results, group))


def cases() -> Iterator[Case]:
    yield Case("`--help`, beside Python's start", Job(cli("--help")), python("pass"))
    written = bare(READ_CBC, f"{OUT}/predictions/*")  # these have no input, so their output is read
    yield Case("`demo`", both("demo", OUT), written)
    for size, clips in (("one hour", 6), ("a full day", 81)):
        yield Case(f"`simulate`, {size}", both("simulate", OUT, days=1, clips=clips), written)
    for frames in (10_000, 100_000):
        mot = tracked("MOT", frames)
        boxes = Input(f"{frames}-truth.txt", partial(files.mot, frames=frames))
        job, read = both("validate", mot.path, boxes.path), bare(f"files *= 2; {_CSV}", mot.path)
        yield Case(f"`validate`, {frames:,} frames", job, read, lambda a=mot, b=boxes: (a.ready(), b.ready()))
    for size, group in GROUPS.items():
        yield from _on_group(size, group)
