"""`convert` on each kind of coded behaviour and on a log, and `pergola`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import coded_files as files
from benchmarks import nwb_files
from benchmarks.cases import OUT, READ_CSV, Case, Input, bare, both
from benchmarks.shapes import FRAMES, tracked

BASELINE = "Bare read"
_SMALL, _MILLION = 1_000, 1_000_000
_CSV, _TRACK = READ_CSV.format(""), READ_CSV.format(r"separator='\t', has_header=False")
_JSON, _MATLAB = "import json; json.load(open(files[0]))", "from scipy.io import loadmat; loadmat(files[0])"
_MAPPED: dict[str, object] = {"mapping": "phecomp"}
# The file's name and maker, its bare read, the large size, and the options of `convert`.
_FORMATS: dict[str, tuple[str, Callable[[Path, int], None], str, int, dict[str, object]]] = {
    "workbook": ("bouts.xlsx", files.workbook, "import polars as pl; pl.read_excel(files[0])", 100_000, _MAPPED),
    "BORIS export": ("boris.csv", files.boris_export, _CSV, _MILLION, {}),
    "BORIS project": ("project.boris", files.boris_project, _JSON, 100_000, {}),
    "NWB": ("bouts.nwb", nwb_files.intervals, nwb_files.READ, 100_000, {}),
    "JAABA": ("scores_chase.mat", files.jaaba, _MATLAB, _MILLION, {"fps": 25}),
    "Observer XT": ("observer.csv", files.observer_xt, _CSV, _MILLION, {}),
    "labels by frame": ("simba.csv", files.frame_labels, _CSV, _MILLION, {"fps": 25}),
    "FED3": ("fed3.csv", files.fed3, _CSV, _MILLION, {}),
    "IntelliCage": ("Visits.txt", files.intellicage, READ_CSV.format(r"separator='\t'"), _MILLION, {}),
    "AWD": ("collar.awd", files.awd, READ_CSV.format("skip_rows=7, has_header=False"), _MILLION, {}),
    "Actiware": ("actiware.csv", files.actiware, READ_CSV.format("skip_rows=2"), _MILLION, {"date_order": "dmy"}),
    "DAM": ("Monitor1.txt", files.dam, _TRACK, _MILLION, {}),
    "BED": ("track.bed", files.track, _TRACK, _MILLION, {}),
    "bedGraph": ("track.bedGraph", files.track, _TRACK, _MILLION, {}),
    "GFF": ("track.gff", files.track, _TRACK, _MILLION, {}),
}


def _input(name: str, make: Callable[[Path, int], None], count: int) -> Input:
    return Input(f"{count}-{name}", partial(make, count=count))


def _mapped(count: int) -> Iterator[Case]:
    table = _input("bouts.csv", files.phecomp, count)
    pergola = partial(both, "pergola", input=table.path, mapping_file="phecomp", relative_coord=True)
    jobs = {
        "`pergola -e -bl`": pergola(bed_label=True),
        "`pergola -e -f bedGraph -w 1800`": pergola(format="bedGraph", window_size=1800),
        "mapped table": both("convert", table.path, out=OUT, mapping="phecomp", window="30min"),
    }
    for name, job in jobs.items():
        yield Case(f"{name}, {count:,} events", job, bare(_CSV, table.path), table.ready)


def _isatab(count: int) -> Case:
    folder = _input("isatab", files.isatab, count)
    job = both("convert", folder.path / "i_mice.txt", out=OUT, **_MAPPED)
    return Case(f"ISA-Tab, {count:,} events", job, bare(_CSV, folder.path / "*.csv"), folder.ready)


def _log(count: int) -> Case:
    log, positions = _input("log.csv", files.log, count), tracked("table", FRAMES[0])
    job = both("convert", positions.path, out=OUT, events=log.path, start="2012-05-02 00:00", timezone="UTC")
    return Case(f"log, {count:,} events", job, bare(_CSV, log.path), lambda: (log.ready(), positions.ready()))


def _read(count: int) -> Case:
    file = _input("track.bed", files.track, count)
    return Case(
        f"`read`, {count:,} events", both("read", file.path, timezone="UTC"), bare(_TRACK, file.path), file.ready
    )


def cases() -> Iterator[Case]:
    for count in (_SMALL, _MILLION, 10 * _MILLION):
        yield from _mapped(count)
    for format, (name, make, read, large, options) in _FORMATS.items():
        for count in (_SMALL, large):
            file = _input(name, make, count)
            job = both("convert", file.path, out=OUT, **options)
            yield Case(f"{format}, {count:,} events", job, bare(read, file.path), file.ready)
    yield from map(_isatab, (_SMALL, _MILLION))
    yield from map(_log, (_SMALL, 100_000))
    yield from map(_read, (_SMALL, _MILLION))
