"""BORIS observations as bouts, with their recipients and their observed time.

A source's files are read together, as an export may hold a single observation: the animal that a modifier names, or
a second coding of the same video, can be in another file.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.names import key
from behavgenome.core.tables import Coded, refuse, stack
from behavgenome.readers.clip_names import name_facts
from behavgenome.readers.coded import boris_files, boris_times, codings
from behavgenome.readers.coded.boris_files import EVENTS, NO_SUBJECT, SPANS, Contents
from behavgenome.readers.coded.boris_times import OBSERVATION
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request
from behavgenome.readers.files import read_bytes
from behavgenome.readers.tabular import pairing, timed

_SHORTCUT = re.compile(r" \([^()]*\)$")


@lru_cache(maxsize=1)
def _parsed(path: Path, sheet: str | None, _content: bytes) -> list[Contents]:
    """The last file is kept, as each session of a study may ask for its own observation in one project."""
    return boris_files.read(path, sheet)


def _contents(path: Path, sheet: str | None) -> list[Contents]:
    try:
        return _parsed(path, sheet, read_bytes(path))
    except InputError as error:
        raise error.within(path) from None


def media_of_observations(path: Path, sheet: str | None) -> dict[str, str | None]:
    return dict(row for part in _contents(path, sheet) for row in part.events["coding", "media"].unique().rows())


def _with_subjects(events: pl.DataFrame, pattern: str | None) -> pl.DataFrame:
    """An event with no subject is that of the animal that the observation's id names, if it names one."""
    named = {name: name_facts(name, pattern).animal for name in events["coding"].unique()} if pattern else {}
    own = pl.col("coding").replace_strict(named, default=None, return_dtype=pl.String)
    return events.with_columns(pl.col("animal").replace(["", NO_SUBJECT], None).fill_null(own).fill_null(NO_SUBJECT))


def _parted(modifier: str, animals: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The choices that name animals, and the others. BORIS joins sets by |, and the choices of one set by commas."""
    recipients, others = [], []
    for chosen in modifier.split("|"):
        for choice in map(str.strip, [chosen] if key(chosen) in animals else chosen.split(",")):
            name = choice if key(choice) in animals else _SHORTCUT.sub("", choice)
            if key(name) in animals:
                recipients.append(animals[key(name)])
            elif choice not in ("", "None"):
                others.append(choice)
    return ",".join(dict.fromkeys(recipients)) or None, ", ".join(others) or None


def with_recipients(bouts: pl.DataFrame, animals: Collection[str]) -> pl.DataFrame:
    """Each `modifier` parted into the `animals` that it names, and the rest, which joins the note."""
    if (bouts["modifier"] == "").all():
        return bouts.with_columns(pl.col("note").replace("", None))
    keys = {key(animal): animal for animal in sorted(animals, reverse=True) if key(animal) not in ("", "none")}
    parts = {modifier: _parted(modifier, keys) for modifier in bouts["modifier"].drop_nulls().unique()}
    recipient, rest = (
        pl.col("modifier").replace_strict({m: p[at] for m, p in parts.items()}, default=None, return_dtype=pl.String)
        for at in (0, 1)
    )
    note = pl.concat_str(rest, pl.col("note").replace("", None), separator="; ", ignore_nulls=True)
    return bouts.with_columns(recipient=recipient, note=note.replace("", None))


def _observed(events: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """What each observation covers, which is never less than from its first event to its last."""
    last = pl.max_horizontal(pl.col("start").max(), pl.col("end").max())
    reach = events.group_by(OBSERVATION).agg(first=pl.col("start").min(), last=last)
    spans = reach.join(spans, OBSERVATION, "left").sort(OBSERVATION, "start")
    opens, closes = pl.col(OBSERVATION).is_first_distinct(), pl.col(OBSERVATION).is_last_distinct()
    return spans.select(
        OBSERVATION,
        start=pl.when(opens).then(pl.min_horizontal("start", "first")).otherwise("start"),
        end=pl.when(closes).then(pl.max_horizontal("end", "last")).otherwise("end"),
    ).drop_nulls()


def _bouts(events: pl.DataFrame, spans: pl.DataFrame, unpaired: str) -> tuple[pl.DataFrame, int]:
    """The events as bouts, and the number of STARTs and STOPs that had no partner."""
    ends = spans.group_by(OBSERVATION).agg(limit=pl.col("end").max())
    marked = events.filter(pl.col("status").is_not_null()).join(ends, OBSERVATION, maintain_order="left")
    marked = marked.with_columns(pl.col("modifier").replace(["", "None"], None), axis="coding")
    paired, strays = pairing.pair(marked, ["origin", "coding", "animal", "label", "modifier"], unpaired)
    table = pl.concat([events.filter(pl.col("status").is_null()).drop("status"), paired.drop("limit", "axis")])
    refuse(table.filter(pl.col("end") < pl.col("start")), "the stop is before the start", "Correct it")
    return timed.with_kinds(table), strays


def _placed(bouts: pl.DataFrame, spans: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The bouts and each subject's sessions, on the clock or else on a chromosome that is named after an observation.

    All that was coded of one subject in one video shares a chromosome, or the video would count as observed twice.
    """
    owner = [OBSERVATION, "animal"]
    about = pl.col("origin", "coding", "media", "offset", "zero").first()
    subjects = bouts.group_by(owner).agg(about, last=pl.col("end").max())
    same_video = pl.col("coding").min().over("media", "offset", "animal", "zero")
    name = pl.when(pl.col("media").is_null()).then("coding").otherwise(same_video)
    sessions = subjects.with_columns(axis=pl.when(pl.col("zero").is_null()).then(name)).join(spans, OBSERVATION)
    closes = pl.col("end") == pl.col("end").max().over(owner)
    sessions = sessions.with_columns(
        end=pl.when(closes).then(pl.max_horizontal("end", "last")).otherwise("end"),  # a point event has a length
        # With no date, a time before zero would be off the chromosome.
        shift=pl.col("zero").fill_null(-pl.col("start").min().over("axis").clip(upper_bound=0)),
    )
    bouts = bouts.join(sessions.select(*owner, "axis", "shift").unique(), owner, "left", maintain_order="left")
    moved = pl.col("start", "end") + pl.col("shift")
    return bouts.with_columns(moved), sessions.with_columns(moved).sort(*owner, "start")


def _read(files: Sequence[NamedFile], request: Request) -> Coded:
    settings, timezone = request.settings, request.timezone
    parts = [part for file in files for part in _contents(file.path, settings.sheet)]
    events = stack((part.events for part in parts), EVENTS)
    if events.is_empty():
        raise InputError("the file holds no events", "Check that it is the file you meant", files[0].path)
    subjects = [*events["animal"].drop_nulls().unique(), *(name for part in parts for name in part.subjects)]
    events = codings.chosen(events, settings.observations) if settings.observations else events
    events = _with_subjects(events, settings.name_pattern)
    events, spans = boris_times.place(events, stack((part.spans for part in parts), SPANS), settings, timezone)
    spans = _observed(events, spans)
    bouts, strays = _bouts(events, spans, settings.unpaired)
    bouts = with_recipients(bouts, [*request.animals, *subjects])
    coded = codings.once(*_placed(bouts, spans), "BORIS observation")
    if coded.set_aside[codings.TWICE]:
        coded.notes[-1] += (
            ' To choose the coder, list the observations to read: observations = ["*_K"] (--observations).'
        )
    coded.set_aside[pairing.UNPAIRED] = strays
    coded.unread = [column for part in parts for column in part.unread]
    coded.notes += dict.fromkeys(note for part in parts for note in part.notes)
    return coded


FORMAT = CodedFormat("boris", _read, is_file=boris_files.is_project, is_header=boris_files.is_header)
