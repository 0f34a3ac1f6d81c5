"""The stored table of sessions, and the factors that belong to their animals."""

from collections.abc import Iterable, Sequence

import polars as pl

from behavgenome.core.study import Session
from behavgenome.core.tables import STORED_SESSIONS, conform
from behavgenome.core.timeline import Genome
from behavgenome.pipeline.merge.session_clock import Clock

_SPANS = {**dict.fromkeys(["session", "animal", "cage", "axis"], pl.String), "start": pl.Int64, "end": pl.Int64}


def spans(clocks: Sequence[Clock], ends: Iterable[tuple[str, int]]) -> pl.DataFrame:
    """A row for each session and animal. It lasts until the end of its tracker file, or the last of its `ends`."""
    last = {clock.session.name: clock.zero + max(clock.tracked_ms, 1) for clock in clocks}
    for name, end in ends:
        last[name] = max(last[name], end)
    rows = [
        (row.name, animal, row.cage, clock.axis, clock.zero, last[row.name])
        for clock in clocks
        for row in [clock.session]
        for animal in row.animals
    ]
    return pl.DataFrame(rows, _SPANS, orient="row")


def _factor_names(rows: Sequence[Session]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.factors))


def stored(rows: Sequence[Session], placed: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """The table, from the `spans` on the line."""
    table, factors = conform(genome.place(placed), STORED_SESSIONS), {row.name: row.factors for row in rows}
    levels = (pl.Series(n, [factors[s].get(n) for s in table["session"]], pl.String) for n in _factor_names(rows))
    return table.with_columns(levels)


def animal_factors(rows: Sequence[Session]) -> dict[str, dict[str, str]]:
    """Each animal's levels of the factors that no animal has two of. An empty cell counts as a level."""
    pairs = [(animal, row.factors) for row in rows for animal in row.animals]
    found: dict[str, dict[str, str]] = {animal: {} for animal, _ in pairs}
    for name in _factor_names(rows):
        if len(levels := {(animal, own.get(name)) for animal, own in pairs}) == len(found):
            for animal, level in levels:
                found[animal] |= {name: level} if level else {}
    return found
