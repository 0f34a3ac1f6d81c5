"""The event profiles that `run` draws: for each label, the measure that changed most clearly."""

from contextlib import suppress

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.timeline import HOUR, MINUTE
from behavgenome.pipeline.analyses.results import Result
from behavgenome.stats import findings, profiles
from behavgenome.stats.observations import Observations, TooLittle
from behavgenome.stats.schedule import Schedule

_MOST_LABELS = 4
_BEFORE, _AFTER, _BIN = HOUR, 2 * HOUR, 10 * MINUTE


def _questions(study: Observations, overlap: pl.DataFrame) -> dict[str, str]:
    """A label with no finding shows activity: the best of many chance results would look like an effect."""
    found = dict(findings.clear(overlap).reverse()["event", "measure"].rows())
    labels = findings.labels(overlap)[:_MOST_LABELS]
    return {label: found.get(label) or profiles.usual_measure(study) for label in labels}


def result(study: Observations, overlap: pl.DataFrame) -> Result:
    schedules, made = [Schedule(study, animal) for animal in study.choose_animals()], {}
    for label, measure in _questions(study, overlap).items():
        with suppress(TooLittle):
            made[f"{measure} around {label}"] = profiles.aligned(schedules, label, measure, _BEFORE, _AFTER, _BIN)
    if not made:
        raise TooLittle("nothing was observed around the events", "Check the dates in the log")
    table = pl.concat([means for means, _ in made.values()], how="vertical_relaxed")
    outcome = Result("profile_around", {"profile_around": table}, [f"{listing(made)}."])
    for number, tables in enumerate(made.values(), 1):
        outcome.draw(f"profile_around-{number}", "profiles.aligned", *tables)
    return outcome
