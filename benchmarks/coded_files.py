"""Made-up tables of behaviour and logs, each with `count` events of 20 animals."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tracker_files import under

_EPOCH, _ANIMALS = 1_335_916_800, 20  # 2012-05-02
_LONGEST = 365 * 86_400
_LABELS = ["food_sc", "food_fat", "water"]


def _bouts(count: int) -> pl.DataFrame:
    """In seconds. An animal's bouts never overlap. They come about every seven minutes, or oftener to fit a year."""
    rng, each = np.random.default_rng(count), count // _ANIMALS
    step = min(400, _LONGEST // each)
    start = np.tile(np.arange(each) * step, _ANIMALS) + rng.integers(0, step // 2, count)
    columns = {
        "animal": np.arange(1, _ANIMALS + 1).repeat(each),
        "start": start,
        "end": start + rng.integers(1, step // 2, count),
        "label": pl.Series(_LABELS).gather(rng.integers(0, 3, count)),
        "value": rng.integers(1, 50, count) / 50,
    }
    return pl.DataFrame(columns)


def _phecomp(count: int) -> pl.DataFrame:
    times = {"StartT": pl.col("start") + _EPOCH, "EndT": pl.col("end") + _EPOCH}
    return _bouts(count).select(CAGE="animal", **times, Nature="label", Value="value")


def phecomp(path: Path, count: int) -> None:
    _phecomp(count).write_csv(path)


def workbook(path: Path, count: int) -> None:
    from openpyxl import Workbook

    book, table = Workbook(write_only=True), _phecomp(count)
    sheet = book.create_sheet()
    for row in (table.columns, *table.rows()):
        sheet.append(row)
    book.save(path)


def isatab(folder: Path, count: int) -> None:
    """A data file for each animal."""
    folder.mkdir()
    samples, assays = ["Sample Name\tFactor Value[diet]"], ["Sample Name\tRaw Data File"]
    for (animal,), table in _phecomp(count).group_by("CAGE"):
        table.write_csv(folder / f"{animal}.csv")
        samples.append(f"{animal}\t{('chow', 'fat')[animal % 2]}")
        assays.append(f"{animal}\t{animal}.csv")
    investigation = ["STUDY", "Study File Name\ts_mice.txt", "Study Assay File Name\ta_mice.txt"]
    for kind, lines in zip("isa", (investigation, samples, assays), strict=True):
        (folder / f"{kind}_mice.txt").write_text("\n".join(lines) + "\n")


def log(path: Path, count: int) -> None:
    """With dates as people type them."""
    clock = {name: pl.from_epoch(pl.col(name) + _EPOCH).dt.strftime("%d %b %Y %H:%M:%S") for name in ("start", "end")}
    _bouts(count).select(**clock, event="label", animal=pl.format("a{}", pl.col("animal") % 2 + 1)).write_csv(path)


def _observed(count: int) -> pl.DataFrame:
    """An observation a day."""
    day, time = pl.col("start") // 86_400, pl.col("start") % 86_400
    name = pl.from_epoch(day * 86_400 + _EPOCH).dt.strftime("cage_%Y%m%d_000000")
    return _bouts(count).select(
        name.alias("id"), pl.format("a{}", "animal"), "label", start=time, end=time + pl.col("end") - pl.col("start")
    )


def boris_export(path: Path, count: int) -> None:
    header = ["Observation id", "Subject", "Behavior", "Start (s)", "Stop (s)", "Behavior type"]
    under(path, [header], _observed(count).with_columns(type=pl.lit("STATE")))


def boris_project(path: Path, count: int) -> None:
    marks = _observed(count).unpivot(["start", "end"], index=["id", "animal", "label"]).sort("id", "value")
    observations = {
        name: {"events": [[*row, "", ""] for row in rows["value", "animal", "label"].rows()]}
        for (name,), rows in marks.group_by("id", maintain_order=True)
    }
    states = {str(n): {"code": label, "type": "State event"} for n, label in enumerate(_LABELS)}
    path.write_text(json.dumps({"time_format": "s", "behaviors_conf": states, "observations": observations}))


def jaaba(path: Path, count: int) -> None:
    """A bout in every 20 frames."""
    from scipy.io import savemat

    first, cells = np.arange(count // _ANIMALS) * 20.0 + 1, np.empty((3, _ANIMALS), object)
    for fly in range(_ANIMALS):
        cells[:, fly] = [np.random.default_rng(fly).normal(size=20 * len(first)), first, first + 5]
    ends = {"tStart": np.ones(_ANIMALS), "tEnd": np.full(_ANIMALS, 20 * len(first))}
    savemat(path, {"allScores": dict(zip(("scores", "t0s", "t1s"), cells, strict=True)) | ends})


def track(path: Path, count: int) -> None:
    """BED, bedGraph or GFF by the name's end, with a record in every 4 s."""
    day, start = np.divmod(np.arange(count) * 4, 86_400)
    chrom = pl.from_epoch(pl.Series(day * 86_400 + _EPOCH)).dt.strftime("d%Y%m%d")
    table = _bouts(count).with_columns(chrom=chrom, start=start * 1000 + 1, end=start * 1000 + 2000, none=pl.lit("."))
    gff = ["chrom", "animal", "label", "start", "end", "value", *(pl.col("none").alias(name) for name in "abc")]
    columns = {".bed": ["chrom", "start", "end", "label"], ".bedGraph": ["chrom", "start", "end", "value"], ".gff": gff}
    table.select(columns[path.suffix]).write_csv(path, separator="\t", include_header=False)
