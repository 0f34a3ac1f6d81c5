"""The tables and tracks of an output folder, as pandas DataFrames."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core import clock, timeline
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import pick
from behavgenome.core.tables import SAMPLES, split, to_pandas
from behavgenome.core.timeline import SECOND
from behavgenome.formats import bed
from behavgenome.sampling.derived import visits
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _chrom(output: Output, day: str | date) -> str:
    if day in output.genome.sizes:
        return str(day)
    zone = output.timezone
    chrom = timeline.day_name(timeline.local(clock.moment(str(day), zone), zone))
    return pick(chrom, output.genome.sizes, "day")


def load_samples(out: Location, days: str | date | Iterable[str | date] | None = None) -> "pd.DataFrame":
    """Each animal's position, location and speed in each bin of its recorded time, on all days or some."""
    output = Output.open(out)
    chroms = None if days is None else [_chrom(output, d) for d in ([days] if isinstance(days, str | date) else days)]
    placed = output.genome.place(pl.concat(output.samples(chroms)))
    return to_pandas(placed.select(*SAMPLES).sort("chrom", "start", "animal"))


def load_visits(out: Location) -> "pd.DataFrame":
    """Each stay in a location. A visit that crosses midnight has a row on each day, under one `id`."""
    output = Output.open(out)
    runs = pl.concat(day.select("animal", "start", "end", "label") for day in output.samples())
    gap = round(output.study.max_gap * SECOND)
    parts = split(runs, "animal") or {None: runs}
    found = pl.concat(visits(own, gap).with_columns(animal=pl.lit(animal, pl.String)) for animal, own in parts.items())
    return to_pandas(
        output.genome.place(found.sort("start", "animal").with_row_index("id")).sort("chrom", "start", "id")
    )


def load_coverage(out: Location) -> "pd.DataFrame":
    """When each camera ran for each animal, with the status recorded, away, excluded or failed."""
    return to_pandas(Output.open(out).table("coverage"))


def load_intervals(out: Location) -> "pd.DataFrame":
    """Events, behaviours, contacts and phases: a row for each animal concerned and each day touched."""
    return to_pandas(Output.open(out).noted_intervals().sort("chrom", "start", "id", "animal"))


def load_animals(out: Location) -> "pd.DataFrame":
    """Each animal's cage, group and other factors."""
    return to_pandas(Output.open(out).table("animals"))


def load_quality(out: Location) -> "pd.DataFrame":
    """How many rows of the tracker files were used, and how many set aside for each reason."""
    return to_pandas(Output.open(out).table("quality"))


def load_track(out: Location, track: str) -> "pd.DataFrame":
    """One track, such as `BM/location`: `chrom`, `start`, `end`, and `label` or `value`."""
    output = Output.open(out)
    found, *others = output.find_tracks(track)
    if others:
        raise InputError(f"several tracks are {quote(track)}", f"Name one: {listing(t.name for t in (found, *others))}")
    return to_pandas(bed.read(output.file(found.path), "value" if found.is_signal else "label"))
