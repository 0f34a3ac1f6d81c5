"""A source's observed time and rows, on the study's line."""

from collections import Counter

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.tables import QUALITY, USED, split
from behavgenome.core.timeline import Genome
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.sampling import observation
from behavgenome.sampling.coverage import OBSERVED
from behavgenome.sampling.events import labelled


def observed(source: Source, genome: Genome, stays: pl.DataFrame) -> pl.DataFrame:
    """The source's rows of the coverage table."""
    settings, rows = source.settings, source.coded.rows
    since, until = settings.period(genome.timezone)
    gaps = [(-ENDLESS, since), (until, ENDLESS), *(gap.period(genome.timezone) for gap in settings.gaps)]
    whose = pl.Series([None, None, *(gap.animal for gap in settings.gaps)], dtype=pl.String)
    without = intervals.from_pairs(gaps).with_columns(animal=whose)
    if (settings.observed or "").lower() != "rows":
        unseen = labelled(rows, settings.unobserved).remove(pl.col("kind").is_in(["point", "scan"]))
        without = pl.concat([without, genome.from_axes(unseen)[without.columns]])
    spans = pl.concat([without.clear(), *observation.disjoint(genome.from_axes(source.sessions), without)])
    homes = stays.drop_nulls("animal").select("animal", "start", "cage").sort("start")
    spans = spans.sort("start").join_asof(homes, on="start", by="animal", check_sortedness=False)
    return spans.with_columns(source=pl.lit(source.name), status=pl.lit(OBSERVED))


def kept(source: Source, genome: Genome, coverage: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows within the observed time, numbered in order of time, and the counts for the quality table."""
    contacts = source.settings.kind == "contact"
    rows = genome.from_axes(source.coded.rows).drop("origin", "row", "phase", "cage")
    rows = rows.sort("start", "end", "animal", "label", "recipient", "value", "note").with_row_index("id")
    ours = coverage.filter(source=source.name, status=OBSERVED)
    # A row that says that the animal was out of sight is kept, though its time was not observed.
    unseen = labelled(rows, source.settings.unobserved)
    pieces = observation.within(rows.join(unseen, "id", "anti", maintain_order="left") if len(unseen) else rows, ours)
    pieces = observation.within(pieces, ours, "recipient") if contacts else pl.concat([pieces, unseen])
    used = int(np.count_nonzero(np.bincount(pieces["id"].to_numpy())))
    counts = source.coded.set_aside + Counter({USED: used, "outside the observed time": len(rows) - used})
    cages = {animal: own["cage"][0] for animal, own in split(ours.sort("start"), "animal").items()}
    pieces = pieces.with_columns(
        cage=pl.col("animal").replace_strict(cages, default=None, return_dtype=pl.String),
        source=pl.lit(source.name),
        category=pl.lit("contact" if contacts else "behaviour"),
    )
    return pieces, pl.DataFrame(
        [(source.name, None, None, None, *count) for count in counts.items()], QUALITY, orient="row"
    )


def phases(source: Source) -> pl.DataFrame:
    """The phases that a source's own column names, each from an animal's first row in it to its last."""
    rows = source.coded.rows.filter(pl.col("phase").is_not_null(), pl.col("axis").is_null())
    spans = rows.group_by("animal", label="phase").agg(pl.col("start").min(), pl.col("end").max())
    return spans.with_columns(source=pl.lit(source.name), kind=pl.lit("state"))
