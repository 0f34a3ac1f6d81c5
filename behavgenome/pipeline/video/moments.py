"""Between a clip's frames and a finished run's samples."""

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.core import intervals
from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import key
from behavgenome.core.timeline import SECOND
from behavgenome.store.output import Output

_PREDICTED = {"clip": pl.String, "frame": pl.Int64, "animal": pl.String, "location": pl.String}


def filmed(output: Output) -> pl.DataFrame:
    """The clips' coverage on the line, with the `zero` at which each starts."""
    return output.on_line("coverage").drop_nulls("clip").with_columns(zero=pl.col("start") - pl.col("clip_ms"))


def recorded(output: Output) -> pl.DataFrame:
    """The part of it that counts as recorded. `name` is the clip as a table spells it."""
    coverage = covering.recorded(filmed(output))
    names = {clip: key(clip.rpartition("/")[2]) for clip in coverage["clip"].unique()}
    return coverage.with_columns(name=pl.col("clip").replace(names))


def predictions(output: Output, labels: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples that hold each labelled frame, and the labels that are of recorded time."""
    frames = labels.with_columns(labels.get_column("seconds", default=pl.lit(None, pl.Float64).alias("seconds")))
    frames = frames.group_by("clip", "frame").agg(pl.col("seconds").max())
    spans = frames.join(recorded(output).rename({"clip": "full", "name": "clip"}), "clip")
    if len(twins := spans.filter(pl.col("full").n_unique().over("clip") > 1)):
        raise InputError(f"several clips have one name: {listing(twins['full'].unique().sort(), 4)}", "Rename them")
    seconds = pl.coalesce(pl.col("frame") / pl.col("fps"), "seconds")
    spans = spans.with_columns(at=pl.col("zero") + (seconds * SECOND + 1e-6).clip(-1, 2**53).cast(pl.Int64))
    if len(untimed := spans.filter(pl.col("at").is_null())):
        problem = f"the frames of {listing(untimed['clip'].unique().sort(), 3)} come at no even rate"
        raise InputError(problem, "Give the labels a column of seconds from the clip's start")
    wanted = spans.filter(pl.col("at").is_between("start", "end", closed="left")).select(
        "clip", "frame", "animal", "at"
    )
    chroms = output.genome.place(intervals.spans(wanted["at"].to_numpy(), wanted["at"].to_numpy() + 1))["chrom"]
    found = [pl.DataFrame(schema=_PREDICTED)]
    for day in output.samples(set(chroms)):
        samples = day.select("animal", "start", "end", "location").sort("start")
        held = wanted.sort("at").join_asof(samples, left_on="at", right_on="start", by="animal", check_sortedness=False)
        found.append(held.filter(pl.col("at") < pl.col("end")).select(*_PREDICTED))
    return pl.concat(found), labels.join(wanted, ["clip", "frame"], "semi")
