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
    """Each animal's position, location and speed in each bin of its recorded time.

    Parameters
    ----------
    out : str or path
        The output folder of a run.
    days : str, date or a list of them, optional
        Dates, or chromosomes such as "d20220512". By default, all of them.

    Returns
    -------
    pandas.DataFrame
        A row for each animal and bin, with `chrom`, `start`, `end`, `animal`, `x`, `y`, `unit`, `location` and `speed`
        among its columns. `location` is the zone, and not its group.

    Notes
    -----
    A bin in which the animal was not seen has no row, nor has time that was excluded or spent away. A mean over the
    rows is therefore of the time in view, and understates whatever the animal does while hidden. `speed` is NaN where
    there is no earlier position to measure from.

    Examples
    --------
    >>> import behavgenome
    >>> samples = behavgenome.load_samples("out", days="2022-05-12")
    >>> samples[["chrom", "animal", "location"]].head(1)
           chrom animal          location
    0  d20220512     BC  front_left_floor
    """
    output = Output.open(out)
    chroms = None if days is None else [_chrom(output, d) for d in ([days] if isinstance(days, str | date) else days)]
    placed = output.genome.place(pl.concat(output.samples(chroms)))
    return to_pandas(placed.select(*SAMPLES).sort("chrom", "start", "animal"))


def load_visits(out: Location) -> "pd.DataFrame":
    """Each stay of an animal in a location.

    Parameters
    ----------
    out : str or path
        The output folder of a run.

    Returns
    -------
    pandas.DataFrame
        `chrom`, `start`, `end`, `id`, the location or its group as `label`, `visible_ms` and `animal`. A visit that
        crosses midnight has a row on each day, under one `id`.

    Notes
    -----
    A dropout of up to the study's `max_gap` does not end a visit, and is left out of `visible_ms`. A longer one cuts
    the visit in two, so poor tracking makes visits seem more frequent and shorter than they were. A cage of
    unnamed animals has no visits.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.load_visits("out")[["animal", "label", "visible_ms"]].head(2)
      animal             label  visible_ms
    0     BC  front_left_floor       27500
    1     BM       top_balcony       29000
    """
    output = Output.open(out)
    runs = pl.concat(day.select("animal", "start", "end", "label") for day in output.samples())
    runs = runs.remove(pl.col("animal").is_in(list(output.unnamed)))
    gap = round(output.study.max_gap * SECOND)
    parts = split(runs, "animal") or {None: runs}
    found = pl.concat(visits(own, gap).with_columns(animal=pl.lit(animal, pl.String)) for animal, own in parts.items())
    return to_pandas(
        output.genome.place(found.sort("start", "animal").with_row_index("id")).sort("chrom", "start", "id")
    )


def load_coverage(out: Location) -> "pd.DataFrame":
    """When each camera ran, or each source observed, for each animal.

    Parameters
    ----------
    out : str or path
        The output folder of a run.

    Returns
    -------
    pandas.DataFrame
        A row for each stretch of one clip or source and one animal. Its `status` is recorded, observed, away, excluded
        or failed.

    Notes
    -----
    Time with no clip has no row, nor has a failed clip whose start or length is unknown. Cameras that ran together each
    have a row, so adding up the rows overstates the recorded time.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.load_coverage("out")[["camera", "animal", "status"]].head(2)
      camera animal    status
    0   left     BC  recorded
    1   left     BM  recorded
    """
    return to_pandas(Output.open(out).table("coverage"))


def load_intervals(out: Location) -> "pd.DataFrame":
    """The events, behaviours, contacts and phases.

    Parameters
    ----------
    out : str or path
        The output folder of a run.

    Returns
    -------
    pandas.DataFrame
        A row for each animal concerned and each day touched, with `category`, `kind`, `label`, `value`, `recipient` and
        `note`. The rows of one event or bout share an `id`.

    Notes
    -----
    Counting rows overstates the number of events, so count their ids. A behaviour is there only for time that was
    observed: the lack of a row outside `load_coverage` says nothing. The logs' notes are empty once the folder's
    `.behavgenome/` has been removed.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.load_intervals("out").groupby("label")["id"].nunique().to_dict()
    {'cleaning': 1, 'new toy': 1}
    """
    return to_pandas(Output.open(out).noted_intervals().sort("chrom", "start", "id", "animal"))


def load_animals(out: Location) -> "pd.DataFrame":
    """Each animal's cage, group and other factors.

    Parameters
    ----------
    out : str or path
        The output folder of a run.

    Returns
    -------
    pandas.DataFrame
        A row for each animal, with `animal`, `cage`, `group` and a column for each other factor.

    Notes
    -----
    A factor that the study does not give for an animal is a missing value, and pandas leaves such an animal out when it
    groups by that factor. Columns of free remarks are private, and are not stored.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.load_animals("out")[["animal", "cage"]]
      animal    cage
    0     BC  cage_1
    1     BM  cage_1
    """
    return to_pandas(Output.open(out).table("animals"))


def load_quality(out: Location) -> "pd.DataFrame":
    """How many rows of the input were used, and how many were set aside for each reason.

    Parameters
    ----------
    out : str or path
        The output folder of a run.

    Returns
    -------
    pandas.DataFrame
        `source`, `clip`, `chrom`, `animal`, `reason` and the count of `rows`. The reason of those that were kept is
        "used".

    Notes
    -----
    `clip`, `chrom` and `animal` are missing where a count is not of one alone, so grouping by them drops counts unless
    you pass `dropna=False`. The rows of a file that could not be read at all are not counted.

    Examples
    --------
    >>> import behavgenome
    >>> quality = behavgenome.load_quality("out")
    >>> int(quality.query("reason == 'used'")["rows"].sum())
    26010
    """
    return to_pandas(Output.open(out).table("quality"))


def load_track(out: Location, track: str) -> "pd.DataFrame":
    """The records of one track.

    Parameters
    ----------
    out : str or path
        The output folder of a run.
    track : str
        Its name, such as "BM/location", "BC--BM/distance" or "events".

    Returns
    -------
    pandas.DataFrame
        `chrom`, `start` and `end`, with a BED track's `label` or a signal's `value`. Labels are spelt as in the BED
        file, with `_` for a space.

    Notes
    -----
    Time with no record may be time in which the animal was not seen, so a share of the whole day is too low. Take
    shares of the animal's `visible` or `observed` track. A signal has no record where it has no value, which is not
    zero.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.load_track("out", "BM/location").head(1)
           chrom     start       end        label
    0  d20220512  34229000  34232000  top_balcony
    """
    output = Output.open(out)
    found, *others = output.find_tracks(track)
    if others:
        raise InputError(f"several tracks are {quote(track)}", f"Name one: {listing(t.name for t in (found, *others))}")
    return to_pandas(bed.read(output.file(found.path), "value" if found.is_signal else "label"))
