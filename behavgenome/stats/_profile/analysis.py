"""`profile`: a measure over the day, around events, within bouts, or beside another."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.tables import split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import HOUR, MINUTE
from behavgenome.core.tracks import Track
from behavgenome.formats import bedgraph, bigwig
from behavgenome.stats import _sentences as findings
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Animal, Names, Observations, TooLittle, as_list
from behavgenome.stats._inference.control_days import EventCalendar, choose_labels
from behavgenome.stats._profile import profiles
from behavgenome.stats._result import Result, length
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def days_result(study: Observations, animals: Sequence[Animal], name: str, width: int = HOUR // 2) -> Result:
    days = profiles.actogram(study, animals, name, width)
    tables = {"profile_mean_day": profiles.mean_day(days), "profile_actogram": days}
    result = Result(
        "profile_days",
        tables,
        [f"Actograms and the mean day of {name}, over {counted(days['day'].n_unique(), 'day')}."],
    )
    result.draw("profile_mean_day", "profiles.mean_day", tables["profile_mean_day"])
    result.draw("profile_actogram", "profiles.actogram", days)
    return result


def _aligned(study: Observations, animals: Sequence[Animal], event: str, name: str, lengths: Sequence[int]) -> Result:
    label = _one(choose_labels(study, event), "event")
    means, cells = profiles.aligned([EventCalendar(study, animal) for animal in animals], label, name, *lengths)
    line = f"{name} around {counted(cells['start'].n_unique(), 'event')} of {label}. For a test, use overlap."
    result = Result("profile", {"profile": means, "profile_events": cells}, [line])
    result.draw("profile", "profiles.aligned", means, cells)
    return result


def _bouts(study: Observations, animals: Sequence[Animal], name: str, by: str) -> Result:
    spread, bouts = profiles.within_bouts(study, animals, name, by)
    line = f"The mean of {name} in each of {counted(bouts['id'].n_unique(), 'bout')}, by {by}."
    result = Result("profile_bouts", {"profile_states": spread, "profile_bouts": bouts}, [line])
    result.draw("profile_states", "profiles.by_state", spread)
    return result


def _write_bigwig(study: Observations, rows: pl.DataFrame, path: Path) -> None:
    numbered = rows.with_columns(chrom=study.genome.numbers(rows["chrom"]))
    bigwig.write(path, study.genome.sizes, [numbered.to_numpy(structured=True).astype(bigwig.ROW)])


def _correlation(study: Observations, animals: Sequence[Animal], names: Sequence[str], width: int, span: int) -> Result:
    table = study.genome.place(profiles.correlation(study, animals, names, width, span))
    line = f"The sliding correlation of {' and '.join(names)}, in {counted(len(table), 'bin')}."
    result = Result("profile_correlation", {"profile_correlation": table}, [line])
    result.draw("profile_correlation", "profiles.correlation", table)
    for animal, own in split(table, "animal").items():
        rows = own.select("chrom", "start", "end", pl.col("value").round(3))
        track = Track((animal,), "correlation", is_signal=True)
        result.tracks |= {
            track.path: partial(bedgraph.write, rows),
            track.bigwig: partial(_write_bigwig, study, rows),
        }
    return result


def _one(names: Sequence[str], what: str) -> str:
    if len(names) > 1:
        raise InputError(f"a profile shows one {what}", f"Choose among {listing(names)}")
    return names[0]


def profile(
    out: Location,
    measure: str | None = None,
    *,
    event: str | None = None,
    by: str | None = None,
    against: str | None = None,
    animals: Names = None,
    before: str | float = "1h",
    after: str | float = "3h",
    bin: str | float | None = None,
    span: str | float = "30min",
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """One measure over the mean day, with actograms; or in one of three other ways.

    `event` aligns it on the starts of that label's events, from `before` to `after`, beside control days. `by` gives
    its mean in each visit ("location") or bout ("behaviour"). `against` gives its correlation with another measure
    within a sliding `span`, as a track. Lengths are seconds, or text such as "10min".
    """
    if sum(choice is not None for choice in (event, by, against)) > 1:
        raise InputError("event, by and against each ask for another profile", "Give one at a time")
    width = length(bin, "bin") if bin is not None else 5 * MINUTE if event else MINUTE if against else HOUR // 2
    asked = [measure or "moving", *as_list(against)]
    study = loading.load(Output.open(out), measures=asked, grain=1 if by else width, progress=progress)
    name = _one(study.choose_measures(measure), "measure") if measure else profiles.usual_measure(study)
    chosen = study.choose_animals(animals)
    if event:
        result = _aligned(study, chosen, event, name, (length(before, "before"), length(after, "after"), width))
    elif by:
        result = _bouts(study, chosen, name, by)
    elif against:
        other = _one(study.choose_measures(against), "measure")
        result = _correlation(study, chosen, (name, other), width, length(span, "span"))
    else:
        result = days_result(study, chosen, name, width)
    return result.deliver(out, figures)


_MOST_LABELS = 4
_BEFORE, _AFTER, _BIN = HOUR, 2 * HOUR, 10 * MINUTE


def _questions(study: Observations, overlap: pl.DataFrame) -> dict[str, str]:
    """A label with no finding shows activity: the best of many chance results would look like an effect."""
    found = dict(findings.clear(overlap).reverse()["event", "measure"].rows())
    labels = findings.labels(overlap)[:_MOST_LABELS]
    return {label: found.get(label) or profiles.usual_measure(study) for label in labels}


def result(study: Observations, overlap: pl.DataFrame) -> Result:
    schedules, made = [EventCalendar(study, animal) for animal in study.choose_animals()], {}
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
