"""A log's word that an animal was away, set against what the cameras saw."""

from collections.abc import Iterator, Mapping
from datetime import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.settings import toml_list
from behavgenome.core.timeline import DAY, HOUR, UNDATED, Genome
from behavgenome.sampling.coverage import AWAY, RECORDED

_USUAL_DAYS = 7  # the nearest days in the cage, which show how much the animal is usually in view
# A day counts as seen if the animal is in view for half its usual share of the time, kept within these bounds.
# False detections are fewer, and an animal that hides after surgery is still seen.
_OF_USUAL, _LEAST, _MOST = 0.5, 0.05, 0.25


class _Day(NamedTuple):
    """The time that the cameras ran on one day, and the part of it in which they saw one animal."""

    watched: pl.DataFrame
    seen: pl.DataFrame


def _days(placed: pl.DataFrame, animal: str, samples: Mapping[str, Path], genome: Genome) -> Iterator[_Day]:
    for (chrom,), rows in placed.sort("chrom").group_by("chrom", maintain_order=True):
        found = pl.scan_parquet(samples[chrom], glob=False).filter(animal=animal).select("start", "end").collect()
        watched = intervals.union(rows) + genome.origins[chrom]
        yield _Day(watched, intervals.clip(intervals.union(found) + genome.origins[chrom], watched))


def _enough(usual: list[_Day]) -> float:
    if not usual:
        return _MOST
    seen, watched = (sum(map(intervals.length, side)) for side in ([d.seen for d in usual], [d.watched for d in usual]))
    return min(max(_OF_USUAL * seen / watched, _LEAST), _MOST)


def _long_sighting(days: Iterator[_Day], enough: float) -> tuple[int, int] | None:
    """The first and last moment of the first run of seen days that spans over a day. Unwatched days do not end one."""
    first = last = 0
    for day in days:
        if intervals.length(day.seen) >= enough * intervals.length(day.watched):
            first, last = first or day.seen["start"][0], day.seen["end"][-1]
        elif last - first > DAY:
            break
        else:
            first = last = 0
    return (first, last) if last - first > DAY else None


def _surely_away(row: Mapping[str, Any], timezone: str) -> pl.DataFrame:
    """The row without its edges: times are written from memory, and a date alone says nothing of the hour."""
    before, after = (DAY if timeline.local(row[side], timezone).time() == time() else HOUR for side in ("start", "end"))
    return intervals.spans([row["start"] + before], [row["end"] - after])


def _contradiction(row: Mapping[str, Any], first: int, last: int, timezone: str) -> InputError:
    since, until = timeline.clock_text(np.array([row["start"], row["end"]]), timezone)
    days = " to ".join(f"{timeline.local(at, timezone):%Y-%m-%d}" for at in (first, last - 1))
    return InputError(
        f"{quote(row['label'])} has {quote(row['animal'])} out of its cage from {since} until {until}, "
        f"but the camera saw it from {days}",
        "Correct the row. If it is right, and the camera saw something else, say so in the study file with an "
        f'[[exclude]] that has animals = {toml_list(row["animal"])}, from = "{since}" and until = "{until}"',
        row["origin"],
        row["row"],
    )


def check(events: pl.DataFrame, coverage: pl.DataFrame, samples: Mapping[str, Path], genome: Genome) -> None:
    """Stop where an animal is seen for over a day while it is away. `coverage` is the cameras', on the line."""
    long = events.filter("away", pl.col("end") - pl.col("start") > DAY).drop_nulls("animal")
    for row in long.iter_rows(named=True):
        animal = row["animal"]
        own = coverage.filter(pl.col("start") < UNDATED, animal=animal)
        away = genome.place(intervals.clip(own.filter(status=AWAY), _surely_away(row, genome.timezone)))
        if away["chrom"].n_unique() < 2:
            continue
        distance = pl.max_horizontal(row["start"] - pl.col("end"), pl.col("start") - row["end"])
        home = genome.place(own.filter(status=RECORDED).sort(distance, "start"))
        home = home.filter(pl.col("chrom").is_in(home["chrom"].unique(maintain_order=True)[:_USUAL_DAYS].to_list()))
        enough = _enough(list(_days(home, animal, samples, genome)))
        if seen := _long_sighting(_days(away, animal, samples, genome), enough):
            raise _contradiction(row, *seen, genome.timezone)
