"""`profile`: a measure over the day, around events, within bouts, or beside another."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.tables import split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import HOUR, MINUTE
from behavgenome.core.tracks import Track
from behavgenome.formats import bedgraph, bigwig
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Animal, Names, Observations, TooLittle, as_list
from behavgenome.stats._inference.control_days import EventCalendar, choose_labels
from behavgenome.stats._profile import plots, profiles
from behavgenome.stats._result import Caption, Length, Parts, Result, length
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _days(observations: Observations, animals: Sequence[Animal], name: str, width: int = HOUR // 2) -> Result:
    days = profiles.actogram(observations, animals, name, width)
    tables = {"profile_mean_day": profiles.mean_day(days), "profile_actogram": days}
    result = Result(
        "profile_days",
        tables,
        [f"Actograms and the mean day of {name}, over {counted(days['day'].n_unique(), 'day')}."],
    )
    result.draw("profile_mean_day", plots.mean_day, tables["profile_mean_day"])
    result.draw("profile_actogram", plots.actogram, days)
    return result


def _aligned(
    observations: Observations, animals: Sequence[Animal], event: str, name: str, lengths: Sequence[int]
) -> Result:
    label = _one(choose_labels(observations, event), "event")
    means, cells = profiles.aligned([EventCalendar(observations, animal) for animal in animals], label, name, *lengths)
    line = f"{name} around {counted(cells['start'].n_unique(), 'event')} of {label}. For a test, use overlap."
    result = Result("profile", {"profile": means, "profile_events": cells}, [line])
    result.draw("profile", plots.aligned, means, cells)
    return result


def _bouts(observations: Observations, animals: Sequence[Animal], name: str, by: str) -> Result:
    spread, bouts = profiles.within_bouts(observations, animals, name, by)
    line = f"The mean of {name} in each of {counted(bouts['id'].n_unique(), 'bout')}, by {by}."
    result = Result("profile_bouts", {"profile_states": spread, "profile_bouts": bouts}, [line])
    result.draw("profile_states", plots.by_state, spread)
    return result


def _write_bigwig(observations: Observations, rows: pl.DataFrame, path: Path) -> None:
    numbered = rows.with_columns(chrom=observations.genome.numbers(rows["chrom"]))
    bigwig.write(path, observations.genome.sizes, [numbered.to_numpy(structured=True).astype(bigwig.ROW)])


def _correlation(
    observations: Observations, animals: Sequence[Animal], names: Sequence[str], width: int, span: int
) -> Result:
    table = observations.genome.place(profiles.correlation(observations, animals, names, width, span))
    line = f"The sliding correlation of {' and '.join(names)}, in {counted(len(table), 'bin')}."
    result = Result("profile_correlation", {"profile_correlation": table}, [line])
    result.draw("profile_correlation", plots.correlation, table)
    for animal, own in split(table, "animal").items():
        rows = own.select("chrom", "start", "end", pl.col("value").round(3))
        track = Track((animal,), "correlation", is_signal=True)
        result.tracks |= {
            track.path: partial(bedgraph.write, rows),
            track.bigwig: partial(_write_bigwig, observations, rows),
        }
    return result


def _one(names: Sequence[str], what: str) -> str:
    if len(names) > 1:
        raise InputError(f"a profile shows one {what}", f"Choose among {listing(names)}")
    return names[0]


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    if observations.sessions.are_all:
        raise TooLittle("it shows the course of a day, and the study is made of sessions", "Use stats measures")
    return _days(observations, observations.choose_animals(), profiles.usual_measure(observations))


@Parts(
    steps={"profile": _in_run},
    captions=[
        Caption("profile_actogram", "Actograms", "A row is a day, and brighter is more."),
        Caption("profile_mean_day", "Actograms", "Each time of day, averaged over the days."),
    ],
)
def profile(
    out: Location,
    measure: str | None = None,
    *,
    event: str | None = None,
    by: Literal["location", "behaviour"] | None = None,
    against: str | None = None,
    animals: Names = None,
    before: Length = "1h",
    after: Length = "3h",
    bin: Length | None = None,
    span: Length = "30min",
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Show one measure over the mean day, with actograms; or around events, within bouts, or beside another measure.

    Give at most one of `event`, `by` and `against`. A length is text such as "10min", or a number of seconds.

    Parameters
    ----------
    out : path
        The output folder of a run.
    measure : str, optional
        Such as speed. By default it is a measure of activity.
    event : str, optional
        Align it on the starts of the events with this label, beside control days.
    by : {"location", "behaviour"}, optional
        Give its mean in each visit to a location, or each bout of a behaviour.
    against : str, optional
        Give its sliding correlation with this measure, as a track.
    animals : str or list of str, optional
        Only this animal.
    before : str or float
        How long before each event's start.
    after : str or float
        How long after each event's start.
    bin : str or float, optional
        The length of a bin. By default it is 30min, or 5min around events, or 1min for a correlation.
    span : str or float
        The length of the sliding window.
    figures : bool
        Save the figures.
    write : bool
        Write the results into the folder. In Python, the result has `tables` and `figures` either way.
    progress : callable, optional
        Shows how far the work has come, as `rich.progress.track` does.

    Returns
    -------
    pandas.DataFrame
        A row for each animal and bin, or with `by` for each animal and location or behaviour. `attrs["summary"]` has
        the sentences that the command prints.

    Notes
    -----
    A bin that nobody observed has no value, and counts in no mean. One that was barely observed counts in full, so the
    hours in which an animal is seldom seen are noisy. A profile is no test: use `overlap` for that.

    Examples
    --------
    >>> import behavgenome
    >>> day = behavgenome.stats.profile("out", "moving", animals="BM", bin="1h", figures=False)
    >>> day[["hour", "days", "mean"]].round(2)
       hour  days  mean
    0   9.0    28  0.43
    1  10.0    28  0.41
    """
    if sum(choice is not None for choice in (event, by, against)) > 1:
        raise InputError("event, by and against each ask for another profile", "Give one at a time")
    width = length(bin, "bin") if bin is not None else 5 * MINUTE if event else MINUTE if against else HOUR // 2
    asked = [measure or "moving", *as_list(against)]
    observations = loading.load(Output.open(out), measures=asked, grain=1 if by else width, progress=progress)
    name = _one(observations.choose_measures(measure), "measure") if measure else profiles.usual_measure(observations)
    chosen = observations.choose_animals(animals)
    if event:
        result = _aligned(observations, chosen, event, name, (length(before, "before"), length(after, "after"), width))
    elif by:
        result = _bouts(observations, chosen, name, by)
    elif against:
        other = _one(observations.choose_measures(against), "measure")
        result = _correlation(observations, chosen, (name, other), width, length(span, "span"))
    else:
        result = _days(observations, chosen, name, width)
    return result.deliver(out, figures, write)
