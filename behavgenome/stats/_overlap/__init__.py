"""`overlap`: did each event change each animal?"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.names import file_name
from behavgenome.core.tables import split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import HOUR, MINUTE
from behavgenome.stats import _stored
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Names, Observations, TooLittle
from behavgenome.stats._inference.control_days import EventCalendar
from behavgenome.stats._inference.inference import ALPHA, DRAWS
from behavgenome.stats._overlap import effects, plots, sentences
from behavgenome.stats._profile import plots as profile_plots
from behavgenome.stats._profile import profiles
from behavgenome.stats._result import Caption, Parts, Result
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_MOST_FORESTS, _MOST_PROFILES = 20, 4
_BEFORE, _AFTER, _BIN = HOUR, 2 * HOUR, 10 * MINUTE  # of the profiles around events


def _routine(observations: Observations) -> list[str]:
    """Labels that were taken as routine for being daily, which the user should know."""
    calendars = (EventCalendar(observations, animal) for animal in observations.animals.values())
    daily = sorted(
        {cause.label for s in calendars for cause in s.events if s.is_daily(cause) and not s.is_named(cause)}
    )
    return [f"These happen nearly every day, so they spoil no control day: {listing(daily)}."] if daily else []


def _result(observations: Observations, table: pl.DataFrame, singles: pl.DataFrame, most: int) -> Result:
    lines = [line for own in sentences.by_event(table, most).values() for line in own]
    result = Result("overlap", {"overlap": table, "overlap_events": singles}, [*lines, *_routine(observations)])
    result.draw("overlap", plots.strongest, table)
    result.draw("overlap_events", plots.single_events, table, singles)
    return result


def _tests_in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    table, singles = effects.overlap(observations)
    if observations.sessions.are_all and not table["p"].count():
        raise TooLittle("too few sessions without the events were held at the same clock times", "Use intersect")
    return _result(observations, table, singles, most=2)


def _profiles_in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    """Each label's clearest measure. One with no finding shows activity, or chance would look like an effect."""
    if observations.sessions.are_all:
        raise TooLittle("they show the hours around each event, and the study is made of sessions", "Use intersect")
    # If the tests could not be made, trying again raises the same reason for skipping this step.
    tests = earlier["overlap"] if "overlap" in earlier else effects.overlap(observations)[0]
    clearest = dict(sentences.clear(tests).reverse()["event", "measure"].rows())
    calendars, made = [EventCalendar(observations, animal) for animal in observations.choose_animals()], {}
    for label in sentences.labels(tests)[:_MOST_PROFILES]:
        measure = clearest.get(label) or profiles.usual_measure(observations)
        with suppress(TooLittle):
            made[f"{measure} around {label}"] = profiles.aligned(calendars, label, measure, _BEFORE, _AFTER, _BIN)
    if not made:
        raise TooLittle("nothing was observed around the events", "Check the dates in the log")
    table = pl.concat([means for means, _ in made.values()], how="vertical_relaxed")
    result = Result("profile_around", {"profile_around": table}, [f"{listing(made)}."])
    for number, tables in enumerate(made.values(), 1):
        result.draw(f"profile_around-{number}", profile_plots.aligned, *tables)
    return result


def _findings(output: Output) -> dict[str, list[str]]:
    return sentences.by_event(_stored.read(output.folder, "overlap"))


def _methods(output: Output) -> Iterator[str]:
    controls = "the days that the study names" if output.study.analysis.control_days else "days with no event"
    yield f"Each event was set against the same clock times on control days ({controls})."
    yield "P values came from moving runs of event days, as blocks, to other days at the same clock times."
    yield f"A result stands out from chance if its false discovery rate, q, is at most {ALPHA:g},"
    yield "both among all tests and among those of its event label."
    yield "The study is observational unless its events were given days at random."


@Parts(
    steps={"overlap": _tests_in_run, "event profiles": _profiles_in_run},
    findings=_findings,
    rank=1,
    methods=_methods,
    captions=[
        Caption("overlap", "Findings", "A ratio of 1 is no change. A line is the range of ratios that fit the data."),
        Caption(
            "profile_around-?",
            "Event profiles",
            "Above, the mean of the events beside control days. Below, each single event.",
        ),
        Caption(
            "overlap_events",
            "Event profiles",
            "One event outside the usual range is a reason to look at the video, and is no test.",
        ),
    ],
)
def overlap(
    out: Location,
    *,
    events: Names = None,
    animals: Names = None,
    measures: Names = None,
    windows: Names = None,
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Test whether each event changed each animal, against the same clock times on control days.

    Parameters
    ----------
    out : path
        The output folder of a run.
    events : str or list of str, optional
        Only the events with this label.
    animals : str or list of str, optional
        Only this animal.
    measures : str or list of str, optional
        Only this measure, such as moving, 'location:*' or amount:chow+fat.
    windows : str or list of str, optional
        Only this window: during, after or next_day.
    draws : int
        Random draws in each test, from 100 to 200,000.
    seed : int
        Another seed gives other draws.
    figures : bool
        Save the figures.
    write : bool
        Write the results into the folder. In Python, the result has `tables` and `figures` either way.
    progress : callable, optional
        Shows how far the work has come, as `rich.progress.track` does.

    Returns
    -------
    pandas.DataFrame
        A row for each event label, animal, role, window and measure. `observed` is the value in the windows, and
        `expected` that on control days. `q` allows for the tests of this call. The stored table `overlap_events` has
        each single event against the usual range. `attrs["summary"]` has the sentences that the command prints.

    Notes
    -----
    Only observed time counts. An event that was not observed, or has under 2 control days, is left out, and `note` says
    so. If an event drives an animal out of view, the other measures describe only the time in which it was still seen,
    and can miss the change: read `visible` beside them.

    Examples
    --------
    >>> import behavgenome
    >>> tests = behavgenome.stats.overlap(
    ...     "out", events="cleaning", animals="BM", measures="location:top_balcony", windows="during", figures=False
    ... )
    >>> tests[["animal", "n_events", "ratio", "verdict"]].round(1)
      animal  n_events  ratio verdict
    0     BM         9    2.5  higher
    """
    observations = loading.load(Output.open(out), measures=measures, animals=animals, progress=progress)
    table, singles = effects.overlap(
        observations,
        events=events,
        animals=animals,
        measures=measures,
        windows=windows,
        draws=draws,
        seed=seed,
        progress=progress,
    )
    result = _result(observations, table, singles, most=5)
    tested = split(table.filter(pl.col("p").is_not_null().any().over("event")), "event")
    for label in [label for label in sentences.labels(table) if label in tested][:_MOST_FORESTS]:
        result.draw(f"overlap-{file_name(label)}", plots.forest, tested[label])
    return result.deliver(out, figures, write)
