"""`overlap`: did each event change each animal?"""

from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.names import file_name
from behavgenome.core.tables import split
from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _sentences as findings
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Names, Observations
from behavgenome.stats._inference.control_days import EventCalendar
from behavgenome.stats._inference.inference import DRAWS
from behavgenome.stats._overlap import effects
from behavgenome.stats._result import Result
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_MOST_FORESTS = 20


def _routine(study: Observations) -> list[str]:
    """Labels that were taken as routine for being daily, which the user should know."""
    schedules = (EventCalendar(study, animal) for animal in study.animals.values())
    daily = sorted(
        {cause.label for s in schedules for cause in s.events if s.is_daily(cause) and not s.is_named(cause)}
    )
    return [f"These happen nearly every day, so they spoil no control day: {listing(daily)}."] * bool(daily)


def overlap_result(study: Observations, table: pl.DataFrame, singles: pl.DataFrame, most: int) -> Result:
    lines = [line for sentences in findings.overlap(table, most).values() for line in sentences]
    result = Result("overlap", {"overlap": table, "overlap_events": singles}, [*lines, *_routine(study)])
    result.draw("overlap", "effects.strongest", table)
    result.draw("overlap_events", "effects.single_events", table, singles)
    return result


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
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Did each event change each animal? A row for each event label, animal, role, window and measure.

    `observed` is the value in the windows, and `expected` that of the same clock times on control days. `q` allows
    for the tests of this call. The table `overlap_events` has each single event against the usual range.
    """
    study = loading.load(Output.open(out), measures=measures, animals=animals, progress=progress)
    table, singles = effects.overlap(
        study,
        events=events,
        animals=animals,
        measures=measures,
        windows=windows,
        draws=draws,
        seed=seed,
        progress=progress,
    )
    result = overlap_result(study, table, singles, most=5)
    tested = split(table.filter(pl.col("p").is_not_null().any().over("event")), "event")
    for label in [label for label in findings.labels(table) if label in tested][:_MOST_FORESTS]:
        result.draw(f"overlap-{file_name(label)}", "effects.forest", tested[label])
    return result.deliver(out, figures)
