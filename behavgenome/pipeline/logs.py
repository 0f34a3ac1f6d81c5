"""The study's small tables: events, phases, and the animals' groups."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, counted, nearest, quote
from behavgenome.core.names import key
from behavgenome.core.study import Study, Table
from behavgenome.core.tables import ROWS, one_spelling, stack
from behavgenome.core.timeline import DAY, UNDATED
from behavgenome.pipeline import plan
from behavgenome.readers import animals_table, husbandry, mapped, sources
from behavgenome.readers import mapping as mappings

_FAR = 20 * DAY  # less than a slip of one month
LOG = {**ROWS, "source": pl.String, "away": pl.Boolean}


class Logs(NamedTuple):
    """What the study's small tables say, before it is set against the recordings."""

    events: pl.DataFrame
    phases: pl.DataFrame
    factors: dict[str, dict[str, str]]
    notes: list[str]


def read(study: Study, base: Path) -> Logs:
    notes: list[str] = []
    return Logs(events(study, base, notes), phases(study, base, notes), factors(study, base), notes)


def _rows(settings: Table, base: Path, timezone: str, notes: list[str]) -> Iterator[pl.DataFrame]:
    mapping = mappings.read(settings.mapping, base) if settings.mapping else None
    settings = sources.with_defaults(settings, mapping)
    for file in plan.expand(settings.file, base):
        if mapping is None:
            rows = husbandry.read(base / file, settings, settings.timezone or timezone)
        else:
            coded = mapped.read(base / file, mapping, settings, settings.timezone or timezone, "", "state")
            rows = coded.rows
            notes += [
                *coded.notes,
                *(f"{file}: {n:,} rows set aside ({why})." for why, n in (+coded.set_aside).items()),
            ]
        if rows["axis"].is_not_null().any():
            raise InputError("the times have no date", 'Say when they count from: start = "2022-05-12 09:00"', file)
        yield rows.with_columns(pl.col("label").fill_null(file.stem), source=pl.lit(file.name))


def events(study: Study, base: Path, notes: list[str]) -> pl.DataFrame:
    """Every logged event. What the user should know goes into `notes`."""
    logs = []
    for settings in study.events:
        log = stack(_rows(settings, base, study.timezone, notes), LOG)
        labels, away = {key(label): label for label in log["label"].unique()}, {key(a): a for a in settings.away}
        for label in sorted(away.keys() - labels.keys()):
            if guess := nearest(label, labels.keys() - away.keys(), 0.8):
                problem = f"away names {quote(away[label])}, but the log has {quote(labels[guess])}"
                raise InputError(problem, "Spell them alike, or list both under away", base / settings.file[0])
            notes.append(f"No event in {settings.file[0]} is {quote(away[label])}, which the study lists under away.")
        logs.append(log.with_columns(away=pl.Series([key(label) in away for label in log["label"]], dtype=pl.Boolean)))
    log = stack(logs, LOG)
    return log.with_columns(one_spelling(log["label"]))


def doubts(log: pl.DataFrame, watched: pl.DataFrame) -> Iterator[str]:
    """Notes on rows whose year or month looks mistyped. They may be right, so they count as they stand."""

    def note(rows: pl.DataFrame, problem: str) -> str:
        source, row, label = rows.sort("source", "row")["source", "row", "label"].row(0)
        others = f", and those of {counted(len(rows) - 1, 'more such row')}" * (len(rows) > 1)
        return f"{source}, row {row}: {quote(label)} {problem}. Check its dates{others}."

    length = pl.col("end") - pl.col("start")
    usual = length.quantile(0.5, "lower").over("label")
    if len(long := log.filter(kind="state").filter(length > pl.max_horizontal(_FAR, 100 * usual))):
        yield note(long, f"lasts over {_FAR // DAY} days, and far longer than the others")
    dated = watched.filter(pl.col("start") < UNDATED)
    first, last = dated.select(pl.col("start").min(), pl.col("end").max()).row(0)
    if len(dated) and len(far := log.filter((pl.col("end") < first - _FAR) | (pl.col("start") > last + _FAR))):
        yield note(far, f"is over {_FAR // DAY} days outside the time that was recorded or observed")


def phases(study: Study, base: Path, notes: list[str]) -> pl.DataFrame:
    """The phases, as a log. One with no from or until runs from the study's start, or to its end."""
    found = []
    for phase in study.phases:
        start, end = phase.period(study.timezone)
        own = pl.DataFrame({"label": [phase.name], "start": start, "end": end, "kind": "state", "source": "study"})
        for table in _rows(phase, base, study.timezone, notes) if phase.file else [own]:
            # Pergola's tables of phases fill their track column with a 1 that is no animal.
            whose = {"animal": "\n".join(phase.animals) or None, "cage": phase.cage}
            stated = {name: pl.lit(v, pl.String) for name, v in whose.items() if v or phase.mapping}
            found.append(table.with_columns(**stated))
    return stack(found, LOG)


def factors(study: Study, base: Path) -> dict[str, dict[str, str]]:
    """Each animal's group, cage and other factors, as far as the study gives them."""
    return animals_table.read(base / study.animals) if isinstance(study.animals, str) else study.animals
