"""Each [[behaviours]] entry of a study, read, with its animals named and its observed time settled."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import limits, timeline
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key
from behavgenome.core.privacy import shown_path
from behavgenome.core.study import Behaviours, Gap, Study
from behavgenome.core.tables import SESSIONS, Coded, conform, one_spelling, stack
from behavgenome.identity.naming import LONE_ANIMAL, number_of
from behavgenome.pipeline import plan
from behavgenome.readers import husbandry
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import formats
from behavgenome.readers.coded.record import NamedFile, Request
from behavgenome.readers.files import find_files
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.sampling import events, observation
from behavgenome.sampling.events import labelled, split_names


@dataclass
class Source:
    """One [[behaviours]] entry, read."""

    name: str
    settings: Behaviours  # with its mapping's defaults
    coded: Coded
    sessions: pl.DataFrame  # for each animal
    ends: Sequence[tuple[str, int]] = ()  # where it comes from the table of sessions, when each one's file ends


def read_files(
    settings: Behaviours, base: Path, timezone: str, known: Collection[str] = ()
) -> tuple[Behaviours, list[Path], Coded]:
    """An entry's settings with its mapping's defaults, its files, and their rows."""
    mapping = mappings.of(settings, base)
    settings, files = formats.with_defaults(settings, mapping), find_files(settings.file, base)
    long_names = [PurePosixPath(file.parent / clip_name(file)) for file in files]
    names = plan.short_names(long_names)
    if pattern := settings.name_pattern:  # it may read folders, but a name with no date becomes a chromosome's
        depth = max(text.count("/") for text in (pattern, *names))
        names = [shown_path(str(name), depth) for name in long_names]
    named = [NamedFile(base / file, name) for file, name in zip(files, names, strict=True)]
    coded = formats.read(named, Request(settings, mapping, settings.timezone or timezone, [*known, *settings.animals]))
    return checked(settings, coded, base / files[0]), files, coded


def checked(settings: Behaviours, coded: Coded, file: Path) -> Behaviours:
    """Stop on rows that cannot be what was meant. Returns the settings with the labels that mean out of view."""
    for column, most in (("animal", limits.ANIMALS), ("label", limits.LABELS)):
        remedy = f"Check which column is mapped to the {column}"
        limits.check(coded.rows[column].n_unique(), most, f"{column}s", remedy, file)
    if coded.rows.is_empty() and (coded.sessions is None or coded.sessions.is_empty()):
        raise InputError("the file has a header and no rows", "Check that it is the file you meant", file)
    if hidden := observation.out_of_view(coded.rows, settings.unobserved):
        settings = settings.model_copy(update={"unobserved": [*settings.unobserved, *hidden]})
        coded.notes.append(
            f"{listing(map(quote, hidden))} is taken to mean that the animal could not be seen, and is no behaviour."
        )
    return settings


def only_levels(coded: Coded) -> bool:
    """A level has no value between its rows, so they are its observed time."""
    return bool((coded.rows["kind"] == "level").all())


def likely_observation(settings: Behaviours, coded: Coded, timezone: str, headed_focal: bool = False) -> dict[str, Any]:
    """The `observed` and `gaps` that a source's rows suggest, unless its files or its mapping know better.

    `headed_focal` says that one of the table's headings speaks of a focal animal.
    """
    if settings.observed not in (None, "continuous") or coded.sessions is not None:
        return {}
    if headed_focal and not settings.observed:
        observation.require_filled(coded.rows, "it is a table of focals whose rows do not fill their time")
        return {"observed": "focal"}
    if only_levels(coded):
        return {}
    shared = observation.silences(coded.rows)
    if not settings.observed and settings.kind != "contact":
        if observation.take_turns(coded.rows):
            observation.require_filled(coded.rows, "the animals' rows come in turns, as if one was watched at a time")
            return {"observed": "focal"}
        observation.require_continuous(coded.rows, shared)
    gaps: list[tuple[str | None, int, int]] = [(None, start, end) for start, end in shared.rows()]
    # An animal that stops eating or moving is news, and no gap. One that meets nobody for days has a flat battery.
    if settings.kind == "contact":
        gaps += observation.dropouts(coded.rows, shared)
    entries = []
    for animal, *edges in gaps:
        since, until = timeline.clock_text(np.array(edges), timezone)
        entries.append({"from": since, "until": until} | ({"animal": animal} if animal else {}))
    return {"observed": "continuous", "gaps": entries}


def _renamed(column: pl.Series, settings: Behaviours, known: Sequence[str]) -> pl.Series:
    """Animals under the names that the entry gives them, in the `known` spelling, and without a spreadsheet's .0."""
    given = {key(label): name for label, name in settings.animals.items()}
    names = {
        n: given.get(key(n)) or given.get(number_of(n) or "") or re.sub(r"^(\d+)\.0$", r"\1", n)
        for n in column.drop_nulls().unique()
    }
    return one_spelling(column.replace(names) if names else column, known)


def recipients(column: pl.Series, settings: Behaviours, known: Sequence[str]) -> pl.Series:
    """Each cell's recipients under the study's names."""
    if not column.count():
        return column
    familiar = {key(name) for name in (*known, *settings.animals)}
    lists = {cell: events.split_recipients(cell, familiar) for cell in column.drop_nulls().unique()}
    typed = pl.Series([name for names in lists.values() for name in names], dtype=pl.String)
    own = dict(zip(typed, _renamed(typed, settings, known), strict=True))
    cells = {cell: events.SEPARATOR.join(dict.fromkeys(own[n] for n in names)) or None for cell, names in lists.items()}
    return column.replace(cells)


def _name_animals(coded: Coded, settings: Behaviours, known: Sequence[str], ignored: Collection[str]) -> None:
    rows, roster = coded.rows, set(settings.animals.values())
    lone = (roster.pop() if len(roster) == 1 else LONE_ANIMAL) if rows["animal"].is_null().all() else None
    rows = rows.with_columns(_renamed(rows["animal"], settings, known).fill_null(pl.lit(lone, pl.String)))
    known = [*known, *rows["animal"].drop_nulls().unique()]
    rows = rows.with_columns(recipients(rows["recipient"], settings, known))
    rows = events.one_each(rows, known) if settings.kind == "contact" else rows
    people = ["animal", "recipient"] if settings.kind == "contact" else ["animal"]
    left_out = [name for column in people for name in rows[column].drop_nulls().unique() if key(name) in ignored]
    for reason, wrong in (("no animal", pl.col(people).is_null()), ("ignored animal", pl.col(people).is_in(left_out))):
        kept = rows.remove(pl.any_horizontal(wrong))
        rows, coded.set_aside[reason] = kept, len(rows) - len(kept)
    coded.rows = rows
    if coded.sessions is not None:
        animal = _renamed(coded.sessions["animal"], settings, known).fill_null(pl.lit(lone, pl.String))
        coded.sessions = coded.sessions.with_columns(animal).remove(pl.col("animal").is_in(left_out))
    renamed = _renamed(pl.Series(list(coded.factors), dtype=pl.String), settings, known)
    coded.factors = dict(zip(renamed, coded.factors.values(), strict=True))


def _listed_sessions(path: Path, settings: Behaviours, timezone: str, animals: list[str]) -> Iterator[pl.DataFrame]:
    """A table of sessions. A row that names no animal is for all."""
    known = {key(animal): animal for animal in animals}
    for (cell,), rows in husbandry.sessions(path, settings, timezone).partition_by("animal", as_dict=True).items():
        for name in (split_names(cell, known) if cell else None) or animals:
            yield rows.with_columns(animal=pl.lit(known.get(key(name), name.strip())))


def observed_time(coded: Coded, settings: Behaviours, base: Path, timezone: str) -> pl.DataFrame:
    """When each animal was observed, as the entry's `observed` says, or else the files themselves."""
    rows = observation.everyone(coded.rows, settings.kind == "contact")
    mode = (settings.observed or "").lower()
    if mode == "continuous":
        return observation.continuous(rows, settings.period(timezone))
    if mode == "file":
        return observation.by_file(rows)
    # Point events have no time of their own to be observed in, so their rows stand for the focals that they fill.
    if mode == "focal" or (mode == "rows" and (rows["kind"] == "point").all()):
        return observation.spells(rows)
    if mode == "rows" or (not mode and coded.sessions is None and only_levels(coded)):
        hidden = labelled(rows, settings.unobserved)["label"].unique().to_frame()
        return conform(rows.join(hidden, "label", "anti"), SESSIONS)
    if settings.observed and (base / settings.observed).is_file():
        animals = rows["animal"].unique().to_list()
        return stack(_listed_sessions(base / settings.observed, settings, timezone, animals), SESSIONS)
    if coded.sessions is not None and not mode:
        return coded.sessions.drop_nulls("animal")
    raise InputError(
        f"observed = {quote(settings.observed)} is no file"
        if mode
        else "the study does not say when this was observed",
        'Under its [[behaviours]], set observed = "continuous" (no row means that it did not happen), '
        '"rows" (only the time of the rows), "focal" (each animal during its own runs of rows), '
        '"file" (from the first row of each file to its last), or the name of a table of sessions',
        base / settings.file[0],
    )


def _named_gaps(settings: Behaviours, animals: list[str]) -> list[Gap]:
    names = _renamed(pl.Series([gap.animal for gap in settings.gaps], dtype=pl.String), settings, animals)
    if unknown := sorted(set(names.drop_nulls()) - set(animals)):
        problem = f"a gap of {settings.file[0]} is for {quote(unknown[0])}, who is not in it"
        raise InputError(problem, f"Use one of: {listing(animals, 30)}")
    return [gap.model_copy(update={"animal": name}) for gap, name in zip(settings.gaps, names, strict=True)]


def read(study: Study, base: Path, known: Sequence[str], guess: bool = False) -> list[Source]:
    """`known` are the animals named so far, whose spelling wins. With `guess`, observed time need not be stated."""
    found: list[Source] = []
    taken: Counter[str] = Counter()
    known, ignored = list(known), {key(name) for name in study.ignored}
    for entry in study.behaviours:
        settings, files, coded = read_files(entry, base, study.timezone, [*known, *study.ignored])
        if guess and not entry.observed:
            settings = Behaviours.model_validate(
                settings.model_dump(by_alias=True) | likely_observation(settings, coded, study.timezone)
            )
        name = settings.name or Path(settings.file[0]).name
        taken[name] += 1
        if taken[name] > 1:
            name += f" ({taken[name]})"
        _name_animals(coded, settings, known, ignored)
        usual = settings.label or ("contact" if settings.kind == "contact" else clip_name(files[0]))
        earlier = [label for source in found for label in source.coded.rows["label"].unique()]
        coded.rows = coded.rows.with_columns(one_spelling(coded.rows["label"].fill_null(usual), earlier))
        if settings.period(study.timezone) != (-ENDLESS, ENDLESS) and coded.rows["axis"].is_not_null().any():
            undated = listing(coded.rows["axis"].drop_nulls().unique().sort(), 3)
            raise InputError(f"from and until cannot apply to {undated}, with no date", "Give a start, or remove them")
        sessions = observed_time(coded, settings, base, study.timezone)
        known += sessions["animal"].unique().sort().to_list()
        gaps = _named_gaps(settings, [*sessions["animal"].unique().sort(), *study.ignored])
        found.append(Source(name, settings.model_copy(update={"name": name, "gaps": gaps}), coded, sessions))
    return found
