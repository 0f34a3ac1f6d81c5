"""Behaviour that was coded twice, as in a test of reliability, counted once.

A coding is one person's pass over a stretch of time: an observation in BORIS or The Observer XT, or a session in
ZooMonitor.
"""

from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing, quote
from behavgenome.core.names import key, respellings
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, one_spelling, split
from behavgenome.core.timeline import MINUTE, SECOND

TWICE = "coded twice"
_APART = 5 * SECOND  # how far two coders may differ over the moment of one event
_OWNER = ["origin", "coding", "animal"]
Coding = dict[str, Any]


def chosen(table: pl.DataFrame, patterns: list[str]) -> pl.DataFrame:
    """The rows of the codings whose names fit these patterns."""
    names = table["coding"].unique().sort().to_list()
    for pattern in patterns:
        if not any(name == pattern or fnmatch(name, pattern) for name in names):
            raise InputError(f"no observation is named {pattern!r}", f"There are: {listing(names)}")
    return table.filter(pl.col("coding").is_in([n for n in names if any(n == p or fnmatch(n, p) for p in patterns)]))


def _matched(one: Coding, other: Coding) -> int:
    """How many of `one`'s events have one with the same label at about the same time in `other`."""
    ours, theirs = (split(pl.DataFrame(coding["events"]), "label") for coding in (one, other))
    count = 0
    for label in ours.keys() & theirs.keys():
        near = intervals.union(theirs[label].select(pl.col("start") - _APART, pl.col("end") + _APART))
        count += intervals.clip(ours[label].with_row_index(), near)["index"].n_unique()
    return count


def _repeats(one: Coding, other: Coding) -> bool:
    """Whether `one` mostly covers the time and the labels of `other`. A second pass for other behaviours does not.

    One coder may go over a video again for another look-alike under the same name, so their events must match too.
    """
    shared = min(one["end"], other["end"]) - max(one["start"], other["start"])
    if 2 * shared <= one["end"] - one["start"]:
        return False
    events, others = one["events"], {key(event["label"]) for event in other["events"]}
    if one["coder"] and one["coder"] == other["coder"]:
        return 2 * _matched(one, other) > len(events)
    return 2 * sum(key(event["label"]) in others for event in events) >= len(events)


def _crowded(extents: pl.DataFrame) -> pl.DataFrame:
    """The codings that overlap another of the same animal. Those that hang together have one `crowd` number."""
    reach = pl.col("end").cum_max().shift().over("axis", "animal")
    crowd = (pl.col("start") >= reach).fill_null(True).cum_sum()
    return extents.sort("axis", "animal", "start").with_columns(crowd=crowd).filter(pl.len().over("crowd") > 1)


def _twins(rows: pl.DataFrame, sessions: pl.DataFrame) -> Iterator[tuple[Coding, Coding]]:
    """Each coding of an animal that repeats another, beside the one that counts: the longer, or else the first."""
    watched = sessions.group_by("axis", *_OWNER).agg(pl.col("start").min(), pl.col("end").max())
    if _crowded(watched).is_empty():  # as is usual, and the rows need not be looked at
        return
    extents = rows.group_by(_OWNER).agg(first=pl.col("start").min() - _APART, last=pl.col("end").max() + _APART)
    extents = watched.join(extents, _OWNER, nulls_equal=True)
    crowded = _crowded(
        extents.with_columns(start=pl.max_horizontal("start", "first"), end=pl.min_horizontal("end", "last"))
    )
    contents = rows.group_by(_OWNER).agg(pl.col("coder").first(), events=pl.struct("label", "start", "end"))
    crowded = crowded.join(contents, _OWNER, nulls_equal=True)
    minutes = ((pl.col("end") - pl.col("start")) / MINUTE).round()
    for crowd in crowded.sort("crowd", -minutes, "coding", "origin").partition_by("crowd"):
        kept: list[Coding] = []
        for one in crowd.iter_rows(named=True):
            if twin := next((other for other in kept if _repeats(one, other)), None):
                yield one, twin
            else:
                kept.append(one)


def once(rows: pl.DataFrame, sessions: pl.DataFrame, what: str) -> Coded:
    """The rows and sessions, less those that repeat another `coding` of the same animal. `what` is a coding's name."""
    if respellings(sessions["animal"].drop_nulls().unique()):
        animals = one_spelling(pl.concat([rows["animal"], sessions["animal"]]))
        rows, sessions = rows.with_columns(animals[: len(rows)]), sessions.with_columns(animals[len(rows) :])
    twins = list(_twins(rows, sessions))
    repeated = pl.DataFrame([one for one, _ in twins], dict.fromkeys(_OWNER, pl.String))
    kept, sessions = (
        table.join(repeated, _OWNER, "anti", nulls_equal=True, maintain_order="left") if twins else table
        for table in (rows, sessions)
    )
    coded = Coded(conform(kept, ROWS), conform(sessions, SESSIONS).unique(maintain_order=True))
    if pairs := list(dict.fromkeys((one["coding"], other["coding"]) for one, other in twins)):
        named = (f"{quote(a)} is in two files" if a == b else f"{quote(a)} repeats {quote(b)}" for a, b in pairs)
        coded.set_aside[TWICE] = len(rows) - len(kept)
        coded.notes.append(
            f"Left out {counted(len(pairs), what)} in which an animal was coded a second time: {listing(named, 4)}."
        )
    return coded
