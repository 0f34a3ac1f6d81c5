"""`convert` on each tracker's files, and on studies of other shapes than a pair of macaques."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import nwb_files
from benchmarks import tracker_files as files
from benchmarks.cases import OUT, READ_CSV, READ_PARQUET, Case, Input, Job, bare, both

BASELINE = "Bare read"
FRAMES = (10_000, 1_000_000)
_START = "2022-05-12 00:00"
_CSV = READ_CSV.format("")
_HDF5 = "import h5py\nwith h5py.File(files[0]) as file: [file[name][:] for name in {!r}.split()]"
_FORMATS: dict[str, tuple[str, Callable[[Path, int], None], str]] = {
    "behavgenome": ("ours.parquet", files.ours, READ_PARQUET),
    "DeepLabCut CSV": ("dlc.csv", files.deeplabcut_csv, READ_CSV.format("skip_rows=2")),
    "DeepLabCut HDF5": ("dlc.h5", files.deeplabcut_hdf5, _HDF5.format("df_with_missing/table")),
    "SLEAP analysis": ("sleap.analysis.h5", files.sleap_analysis, _HDF5.format("tracks point_scores")),
    "SLEAP CSV": ("sleap.csv", files.sleap_csv, _CSV),
    "SLEAP project": ("sleap.slp", files.sleap_project, _HDF5.format("frames instances pred_points")),
    "NWB": ("poses.nwb", nwb_files.poses, nwb_files.READ),
    "MOT": ("mot.txt", files.mot, READ_CSV.format("has_header=False")),
    "idtracker.ai CSV": ("idtracker.csv", files.idtracker_csv, _CSV),
    "idtracker.ai HDF5": ("idtracker.h5", files.idtracker_hdf5, _HDF5.format("trajectories")),
    "EthoVision": ("ethovision.txt", files.ethovision, READ_CSV.format("skip_rows=3, skip_rows_after_header=1")),
    "ANY-maze": ("anymaze.csv", files.anymaze, _CSV),
    "TRex CSV": ("trex_id0.csv", files.trex_csv, _CSV),
    "TRex NPZ": ("trex_id0.npz", files.trex_npz, "import numpy\ndict(numpy.load(files[0]))"),
    "Anipose": ("anipose.csv", files.anipose, _CSV),
    "wide table": ("wide.csv", files.wide, _CSV),
    "table": ("table.csv", files.positions, _CSV),
}
_SHAPES = {
    "20 animals, 2 hours": Input("crowd.csv", partial(files.positions, frames=180_000, animals=20)),
    "2 animals, 24 hours": Input("day.csv", partial(files.positions, frames=2_160_000)),
}
_FOLDERS = {
    "2,000 clips of 10 s": Input("clips", partial(files.short_clips, count=2000)),
    "200 such clips with no date": Input("undated", partial(files.undated_clips, count=200)),
}


def tracked(format: str, frames: int) -> Input:
    name, make, _ = _FORMATS[format]
    return Input(f"{frames}-{name}", partial(make, frames=frames))


def convert(path: Path, **options: object) -> Job:
    return both("convert", path, out=OUT, fps=files.FPS, start=_START, **options)


def _zoned(frames: int, side: int) -> Case:
    table, zones = tracked("table", frames), Input(f"{side}-zones.geojson", partial(files.zones, side=side))
    job, name = convert(table.path, zones=zones.path), f"table in {side**2} zones, {frames:,} frames"
    return Case(name, job, bare(_CSV, table.path), lambda: (table.ready(), zones.ready()))


def cases() -> Iterator[Case]:
    for format, (*_, read) in _FORMATS.items():
        for frames in FRAMES:
            file = tracked(format, frames)
            yield Case(f"{format}, {frames:,} frames", convert(file.path), bare(read, file.path), file.ready)
    videos = Input("videos.slp", partial(files.sleap_project, frames=FRAMES[1], videos=200))
    job, read = both("convert", videos.path, out=OUT, fps=files.FPS), bare(_FORMATS["SLEAP project"][2], videos.path)
    yield Case(f"SLEAP project, {FRAMES[1]:,} frames in 200 videos", job, read, videos.ready)
    for frames in (1_000, 30_000):
        labels = Input(f"{frames}-yolo", partial(files.yolo, frames=frames))
        read = bare("for file in files: list(map(float, open(file).read().split()))", labels.path / "*")
        yield Case(f"yolo, {frames:,} frames", convert(labels.path, frame_size=(1000, 1000)), read, labels.ready)
    yield from map(_zoned, FRAMES, (2, 10))
    for shape, file in _SHAPES.items():
        job = both("convert", file.path, out=OUT, start=_START)
        yield Case(f"table, {shape}", job, bare(_CSV, file.path), file.ready)
    for shape, clips in _FOLDERS.items():
        yield Case(f"table, {shape}", both("convert", clips.path, out=OUT), bare(_CSV, clips.path / "*"), clips.ready)
