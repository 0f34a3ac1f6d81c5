"""The stage for each day: from its clips' tallies to samples and coverage.

It knows no husbandry log and nothing of other days, so editing a log or adding a day does not rerun it.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.tables import COVERAGE, OTHER, QUALITY, SAMPLES, conform, stack
from behavgenome.core.version import FORMAT_VERSION
from behavgenome.pipeline import clip_checks
from behavgenome.pipeline.jobs import ClipResult, DayJob, DayResult
from behavgenome.sampling import bodies
from behavgenome.sampling import coverage as covering
from behavgenome.sampling import samples as sampling
from behavgenome.sampling.tallies import TALLY

OVERLAPPED = "clip overlaps or repeats another"
_SETTINGS = {
    **dict.fromkeys(["source", "cage", "camera", "unit", "agreement"], pl.String),
    **{"scale": pl.Float64, "preferred": pl.Boolean, "fps": pl.Float64, "clip": pl.String, "individual": pl.String},
}


def jobs(clips: Sequence[ClipResult], spelling: dict[str, dict[str, str]]) -> list[DayJob]:
    """A job for each day that a clip covers. It also gets the clips that end just before the day."""
    feeding: dict[str, list[ClipResult]] = defaultdict(list)
    covered = set()
    for clip in clips:
        for chrom, (origin, length) in clip.time.days.items():
            feeding[chrom].append(clip)
            if any(start < origin + length and origin < end for start, end in clip.time.spans):
                covered.add(chrom)
    return [DayJob(chrom=chrom, clips=feeding[chrom], spelling=spelling) for chrom in sorted(covered)]


def _ranked(clips: Sequence[ClipResult]) -> list[ClipResult]:
    """The clips in rising precedence. A later start wins, since starts are measured and lengths nominal."""
    return sorted(sorted(clips, key=lambda c: c.file, reverse=True), key=lambda c: (not c.failure, c.time.start))


def _settings(clip: ClipResult) -> tuple[object, ...]:
    """A row of `_SETTINGS`."""
    positions = clip.positions
    meaning = positions.unit, positions.agreement, positions.scale, positions.preferred
    return clip.source, clip.cage, clip.camera, *meaning, clip.time.fps, clip.name, clip.animals.individual


def _respelt(table: pl.DataFrame, job: DayJob) -> pl.DataFrame:
    return table.with_columns(table[name].replace(to) for name, to in job.spelling.items() if to and name in table)


def _coverage(job: DayJob, clips: Sequence[ClipResult], settings: pl.DataFrame) -> pl.DataFrame:
    rows = [
        (rank, start, end, start - clip.time.start, animal, animal in clip.animals.seen)
        for rank, clip in enumerate(clips)
        for start, end in clip.time.spans
        for animal in clip.animals.present or [None]  # type: ignore[list-item]
    ]
    schema = {**dict.fromkeys(["rank", "start", "end", "clip_ms"], pl.Int64), "animal": pl.String, "seen": pl.Boolean}
    spans = _respelt(pl.DataFrame(rows, schema=schema, orient="row"), job)
    status = pl.Series([covering.FAILED if clip.failure else covering.RECORDED for clip in clips])
    # A clip that saw an animal wins over one that did not, which lets each animal have a file of its own.
    precedence = pl.col("rank") + pl.col("seen") * len(clips)
    return spans.hstack(settings[spans["rank"]]).with_columns(
        status=status.gather(spans["rank"]), precedence=precedence
    )


def _tallies(job: DayJob, clips: Sequence[ClipResult], folder: Path, settings: pl.DataFrame) -> pl.DataFrame:
    """The clips' tallies with their settings. `who`, `where` and `view` number the names in their order."""
    parts = [(folder / c.tallies[job.chrom]).read_bytes() if job.chrom in c.tallies else b"" for c in clips]
    tallies = np.frombuffer(b"".join(parts), TALLY)  # joining arrays of records is many times slower
    rank = np.repeat(np.arange(len(clips)), [len(part) // TALLY.itemsize for part in parts])
    table = pl.DataFrame({name: np.ascontiguousarray(tallies[name]) for name in TALLY.names or ()})
    if any(headcounts := [clip.animals.headcount or 0 for clip in clips]):
        # The tallies of unnamed animals are by track, which no two clips share, and all are of the cage.
        table = table.with_columns(track=(rank << 32) + tallies["who"], headcount=np.array(headcounts)[rank])
        table = table.with_columns(pl.when(headcount=0).then("who").otherwise(0).alias("who"))
    for column, code, lists in (
        ("animal", "who", [clip.animals.seen for clip in clips]),
        ("location", "where", [[OTHER, *clip.positions.locations] for clip in clips]),
    ):
        names = _respelt(pl.DataFrame({column: [name for own in lists for name in own]}, {column: pl.String}), job)
        place = np.cumsum([0, *map(len, lists)])[rank] + table[code].to_numpy()
        table = table.with_columns(names.with_columns(pl.col(column).rank("dense").alias(code))[place])
    views = settings.with_columns(view=pl.struct("cage", "camera").rank("dense"))
    return table.hstack(views.drop("fps")[rank]).with_columns(rank=rank)


def _overlapped(tallies: pl.DataFrame, coverage: pl.DataFrame) -> np.ndarray:
    """Which tallies are of time that their clip lost to another."""
    lost = np.ones(len(tallies), bool)
    views = coverage.sort("start").partition_by("animal", "cage", "camera", as_dict=True)
    for view, rows in tallies.with_row_index().partition_by("animal", "cage", "camera", as_dict=True).items():
        if (spans := views.get(view)) is not None:
            holder = intervals.containing(rows["first"].to_numpy(), intervals.bounds(spans))
            lost[rows["index"].to_numpy()] = np.append(spans["rank"], -1)[holder] != rows["rank"].to_numpy()
    return lost


def _without_overlaps(
    clips: Sequence[ClipResult], claimed: pl.DataFrame, tallies: pl.DataFrame
) -> tuple[pl.DataFrame, np.ndarray]:
    """The time that each clip keeps, and which tallies are of time that it lost.

    Files of different unnamed individuals are all of one cage, and yet take no time from each other.
    """
    whose = pl.coalesce(pl.format("{}/{}", "animal", "individual"), "animal")
    claimed = claimed.with_columns(subject="animal", animal=whose)
    coverage, lost = covering.without_overlaps(claimed), np.zeros(len(tallies), bool)
    if coverage is not claimed:
        tallies = tallies.with_columns(animal=whose)
        if (lost := _overlapped(tallies, coverage)).any():
            clip_checks.check_overlaps(clips, tallies, lost, coverage)
    return coverage.with_columns(animal="subject"), lost


def _combined(tallies: pl.DataFrame, recorded: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples and the bins that were set aside, of named animals and of unnamed ones."""
    if "headcount" not in tallies:
        return sampling.combine(tallies, recorded)
    named, unnamed = (
        sampling.combine(tallies.filter(headcount=0), recorded),
        bodies.combine(tallies.remove(headcount=0), recorded),
    )
    samples, refused = (pl.concat(parts, how="diagonal_relaxed") for parts in zip(named, unnamed, strict=True))
    return samples, refused


def run(job: DayJob, folder: Path, prefix: Path) -> DayResult:
    """Read the tallies from `folder`, and write the day's tables to files that start with `prefix`."""
    clips = _ranked(job.clips)
    clip_checks.check_starts(clips)
    origin, length = clips[0].time.days[job.chrom]
    settings = _respelt(pl.DataFrame(list(map(_settings, clips)), _SETTINGS, orient="row"), job)
    tallies = _tallies(job, clips, folder, settings)
    coverage, lost = _without_overlaps(clips, _coverage(job, clips, settings), tallies)
    samples, refused = _combined(tallies.filter(~lost) if lost.any() else tallies, covering.recorded(coverage))

    def own(table: pl.DataFrame) -> pl.DataFrame:
        """The day's rows, less the bin before midnight, in the day's coordinates."""
        rows = table.filter(pl.col("start") >= origin)
        return rows.with_columns(pl.col("start", "end") - origin, chrom=pl.lit(job.chrom))

    aside = stack((own(t) for t in (tallies.filter(lost).with_columns(reason=pl.lit(OVERLAPPED)), refused)), QUALITY)
    tables = {
        "samples": conform(own(samples).with_columns(pl.col("location").fill_null(OTHER)), SAMPLES),
        "coverage": conform(own(covering.clip(coverage, intervals.spans([origin], [origin + length]))), COVERAGE),
        "quality": aside.group_by(pl.exclude("rows")).agg(pl.col("rows").sum()),
    }
    for name, table in tables.items():
        table.write_parquet(prefix.with_suffix(f".{name}"), metadata={"behavgenome": str(FORMAT_VERSION)})
    return DayResult(**{name: f"{prefix.name}.{name}" for name in tables})


def located(day: DayResult, folder: Path) -> DayResult:
    """The result with the whole paths of its files, which lie in `folder`."""
    return DayResult(**{name: str(folder / file) for name, file in day})
