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


def _stamp(seconds: pl.Expr, pattern: str) -> pl.Expr:
    return pl.from_epoch(seconds + _EPOCH).dt.strftime(pattern)


def observer_xt(path: Path, count: int) -> None:
    """An observation a day, with a row for each start."""
    start = pl.col("start")
    _bouts(count).select(
        Date_dmy=_stamp(start, "%d-%m-%Y"),
        Time_Absolute_hms=_stamp(start, "%H:%M:%S"),
        Time_Relative_sf=start % 86_400,
        Duration_sf=pl.col("end") - start,
        Observation=start // 86_400,
        Subject=pl.format("a{}", "animal"),
        Behavior="label",
        Event_Type=pl.lit("State start"),
    ).write_csv(path)


def fed3(path: Path, count: int) -> None:
    time = _stamp(pl.col("start"), "%m/%d/%Y %H:%M:%S").alias("MM:DD:YYYY hh:mm:ss")
    _bouts(count).select(time, Device_Number="animal", Event="label").write_csv(path)


def intellicage(path: Path, count: int) -> None:
    times = {name.title(): _stamp(pl.col(name), "%Y-%m-%d %H:%M:%S.000") for name in ("start", "end")}
    visits = _bouts(count).select(AnimalTag="animal", **times, Cage=1, Corner=pl.col("start") % 4 + 1)
    visits.write_csv(path, separator="\t")


def frame_labels(path: Path, count: int) -> None:
    """SimBA's, with `count` frames of one animal, whose three behaviours can change every 20 frames."""
    scores = np.random.default_rng(count).random((len(_LABELS), count // 20)).round(3).repeat(20, axis=1)
    table = pl.DataFrame({"": np.arange(scores.shape[1])})
    for label, own in zip(_LABELS, scores, strict=True):
        table = table.hstack(pl.DataFrame({f"Probability_{label}": own, label: (own > 0.7).astype(int)}))
    table.write_csv(path)


def _counts(count: int) -> pl.DataFrame:
    """Epochs of 15 s, half of them with no activity."""
    values = np.random.default_rng(count).integers(-200, 200, count).clip(0)
    return pl.DataFrame({"line": np.arange(count), "start": np.arange(count) * 15, "value": values})


def awd(path: Path, count: int) -> None:
    top = [[line] for line in ("a1", "02-May-2012", "00:00", " 1 ", "00", "V000001", "X")]
    under(path, top, _counts(count).select("value"))


def actiware(path: Path, count: int) -> None:
    date, time = (_stamp(pl.col("start"), pattern) for pattern in ("%d/%m/%Y", "%H:%M:%S"))
    top = [["Actiware Export File"], ["Epoch Length:", "15"], ["Line", "Date", "Time", "Activity"]]
    under(path, top, _counts(count).select("line", date=date, time=time, value="value"))


def dam(path: Path, count: int) -> None:
    """`count` counts, in readings of 32 channels."""
    date, time = (_stamp(pl.col("start"), pattern) for pattern in ("%d %b %y", "%H:%M:%S"))
    unused = {f"unused{n}": pl.lit(0) for n in range(6)}
    channels = {f"channel{n}": pl.col("value").shuffle(n) for n in range(32)}
    readings = _counts(count // 32).select("line", date=date, time=time, status=1, **unused, **channels)
    readings.write_csv(path, separator="\t", include_header=False)


def track(path: Path, count: int) -> None:
    """BED, bedGraph or GFF by the name's end, with a record in every 4 s."""
    day, start = np.divmod(np.arange(count) * 4, 86_400)
    chrom = pl.from_epoch(pl.Series(day * 86_400 + _EPOCH)).dt.strftime("d%Y%m%d")
    table = _bouts(count).with_columns(chrom=chrom, start=start * 1000 + 1, end=start * 1000 + 2000, none=pl.lit("."))
    gff = ["chrom", "animal", "label", "start", "end", "value", *(pl.col("none").alias(name) for name in "abc")]
    columns = {".bed": ["chrom", "start", "end", "label"], ".bedGraph": ["chrom", "start", "end", "value"], ".gff": gff}
    table.select(columns[path.suffix]).write_csv(path, separator="\t", include_header=False)
