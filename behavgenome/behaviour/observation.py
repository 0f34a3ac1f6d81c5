"""When a source with no camera was observing each animal, and the rows that fall in that time."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from behavgenome.behaviour import windows
from behavgenome.behaviour.events import labelled
from behavgenome.core import intervals
from behavgenome.core.names import key
from behavgenome.core.tables import SESSIONS, Parts, conform, split
from behavgenome.core.timeline import HOUR

_DROPOUT = 12 * HOUR
_OUT_OF_VIEW = re.compile(
    r"(out.of.(view|sight)|not.(visible|in.view|in.sight|seen)|non.?visible|no.visual)(?![a-z]).*|invisible|oov|oos"
)


def out_of_view(rows: pl.DataFrame, listed: Iterable[str]) -> list[str]:
    """The labels, beside those `listed`, by which observers usually say that they could not see the animal."""
    labels = rows.filter(pl.col("value").is_null())["label"].drop_nulls().unique().sort()
    known = set(map(key, listed))
    return [label for label in labels if _OUT_OF_VIEW.fullmatch(key(label)) and key(label) not in known]


def without_hidden_scans(rows: pl.DataFrame, unobserved: Iterable[str]) -> pl.DataFrame:
    """A scan at which the animal was out of view counts in none of its channels."""
    hidden = labelled(rows.filter(kind="scan"), unobserved)
    if hidden.is_empty():
        return rows
    return rows.join(hidden, ["source", "animal", "start", "kind"], "anti", maintain_order="left")


def everyone(rows: pl.DataFrame, contacts: bool) -> pl.DataFrame:
    """The rows, with each contact under both of its animals."""
    return pl.concat([rows, rows.with_columns(animal="recipient")]) if contacts else rows


def continuous(rows: pl.DataFrame, period: tuple[int, int]) -> pl.DataFrame:
    """Every animal, from the first row to the last, or as the source's from and until say."""
    spans = rows.group_by("axis").agg(pl.col("start").min(), pl.col("end").max())
    stated = {side: at for side, at in zip(("start", "end"), period, strict=True) if abs(at) < intervals.ENDLESS}
    spans = spans.with_columns(**{side: pl.lit(at, pl.Int64) for side, at in stated.items()})
    return conform(rows.select("axis", "animal").unique().join(spans, "axis", nulls_equal=True), SESSIONS)


def silences(rows: pl.DataFrame) -> pl.DataFrame:
    """Stretches in which no animal has a row, so long beside the usual pauses that nobody was probably looking."""
    busy = intervals.union(rows.filter(pl.col("axis").is_null()))
    pauses = intervals.spans(busy["end"].to_numpy()[:-1], busy["start"].to_numpy()[1:])
    length = (pauses["end"] - pauses["start"]).to_numpy()
    return pauses.filter(length > max(HOUR, 20 * np.median(length) if len(length) > 5 else 0))


def dropouts(contacts: pl.DataFrame, shared: pl.DataFrame) -> Iterator[tuple[str, int, int]]:
    """When an animal's sensor was silent for so long, outside the `shared` silences, that it was probably off."""
    dated = everyone(contacts.filter(pl.col("axis").is_null()), contacts=True).drop_nulls("animal")
    extent = intervals.union(dated, intervals.ENDLESS)
    whole = intervals.subtract(extent, shared)
    for animal, own in sorted(split(dated, "animal").items()):
        pauses = intervals.subtract(extent, intervals.union(own)).with_row_index()
        heard = intervals.clip(pauses, whole).group_by("index").agg(length=(pl.col("end") - pl.col("start")).sum())
        long = heard.filter(pl.col("length") > pl.max_horizontal(_DROPOUT, 20 * pl.col("length").median()))
        for start, end in pauses.join(long, "index", "semi", maintain_order="left")["start", "end"].rows():
            yield animal, start, end


def disjoint(sessions: pl.DataFrame, without: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each animal's sessions joined, less the rows of `without` that are its own or have no animal."""
    shared, own = without.filter(pl.col("animal").is_null()), split(without, "animal")
    for animal, spans in split(sessions, "animal").items():
        gone = pl.concat([shared, own.get(animal, shared.clear())])
        yield intervals.subtract(intervals.union(spans), gone).with_columns(animal=pl.lit(animal, pl.String))


def within(rows: pl.DataFrame, observed: pl.DataFrame, by: str = "animal") -> pl.DataFrame:
    """The pieces of one source's rows in the observed time of the animal in column `by`. Both are on the line."""
    spans = {animal: intervals.union(own) for animal, own in split(observed, "animal").items()}
    narrow = rows.select(by, "start", "end").with_row_index()
    own = Parts(narrow, by)
    pieces = [intervals.clip(own.of(animal), spans[animal]) for animal in own.values if animal in spans]
    found = pl.concat(table.drop(by) for table in [narrow.clear(), *pieces])
    kept = intervals.pieces(windows.with_whole(rows), found["index"].to_numpy(), *intervals.bounds(found))
    return windows.shared_out(kept)
