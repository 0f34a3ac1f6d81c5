"""The results of `overlap` in plain sentences, each with its size and its uncertainty."""

from collections.abc import Iterator

import polars as pl

from behavgenome.core.errors import counted
from behavgenome.core.measures import SHARE, kind_of, words_for
from behavgenome.core.tables import split
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._inference.inference import POSSIBLE, TOO_LITTLE, UNCLEAR
from behavgenome.stats._sentences import FOUND, Row, caveats, chance, difference_interval, number, when

_MOST_LABELS = 20  # past this, those with no finding share a line


def _times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 2 else number(ratio)


def ranked(table: pl.DataFrame) -> pl.DataFrame:
    """The tests of `overlap`, with the primary ones first, and then the clearest and largest."""
    both = pl.col("observed").abs() + pl.col("expected").abs()
    # Doubling a rare zone matters less than doubling a common one.
    size = pl.col("difference").abs() / pl.when(pl.col("unit") == SHARE).then(both.sqrt()).otherwise(2 * both)
    found = pl.col("verdict").is_in(FOUND)
    order = (~pl.col("primary"), ~found, pl.when(found).then(0).otherwise("p"), -size.fill_nan(0))
    return table.drop_nulls("p").sort(order, maintain_order=True)


def clear(table: pl.DataFrame) -> pl.DataFrame:
    """The `ranked` tests that are primary or have a finding."""
    return ranked(table).filter(pl.col("primary") | pl.col("verdict").is_in(FOUND))


def labels(table: pl.DataFrame) -> list[str]:
    """The event labels with a `clear` test, then those tested over several events, then the rest, commonest first."""
    tested = (pl.col("p").is_not_null() & (pl.col("n_events") > 1)).any()
    sizes = table.group_by("event").agg(pl.col("primary").any(), tested, pl.col("n_events").max()).sort("event")
    rest = sizes.sort("primary", "p", "n_events", descending=True, nulls_last=True, maintain_order=True)
    return list(dict.fromkeys([*clear(table)["event"], *rest["event"]]))


def _claim(row: Row) -> str:
    words, ratio, together = words_for(row["measure"]), row["ratio"], row["animal"] == ALL
    if kind_of(row["measure"]).doing:
        length = "time" if ratio is None else f"{_times(ratio)} times as long"
        return f"{'The animals together' if together else row['animal']} spent {length} {words}"
    size = number(row["observed"], row["unit"]) if ratio is None else f"{_times(ratio)} times the usual"
    return f"For {'the animals together' if together else row['animal']}, the {words} was {size}"


def _interval(row: Row) -> str:
    if row["ratio"] is not None and row["ratio_low"] is not None:
        high = f"to {_times(row['ratio_high'])} times" if row["ratio_high"] is not None else "times or more"
        return f"95% interval {_times(row['ratio_low'])} {high}"
    return next(difference_interval(row), "too few days for an interval")


def _sentence(row: Row) -> str:
    """One tested row of `overlap`."""
    values = f"{number(row['observed'], row['unit'])} against {number(row['expected'], row['unit'])} on control days"
    parts = [_interval(row), values, counted(row["n_events"], "event"), chance(row["q"])]
    caution = {
        POSSIBLE: " This could be chance, given the number of questions asked.",
        UNCLEAR: " This could be chance.",
        TOO_LITTLE: " There are too few events and days to tell this from chance.",
    }
    return f"{_claim(row)} {when(row)} ({'; '.join(parts)}).{caution.get(row['verdict'], '')}{caveats(row)}"


def _nothing_found(event: str, rows: pl.DataFrame) -> str:
    tested = rows.drop_nulls("p")
    if tested.is_empty():
        reasons = rows["note"].drop_nulls().value_counts(sort=False).sort(-pl.col("count").cast(pl.Int64), "note")
        return f"The event {event} could not be tested: {reasons['note'][0]}."
    events = counted(int(tested["n_events"].sort()[-1]), "event")
    if (tested["verdict"] == TOO_LITTLE).all():
        return (
            f"There is too little data on {event} ({events}): even the strongest effect could not reach p = 0.05. "
            "Look at each single event against the usual range."
        )
    low, high = tested.select(pl.col("ratio_low", "ratio_high").median()).row(0)
    room = (
        f" A typical interval runs from {_times(low)} to {_times(high)} times the usual value."
        if low is not None and high is not None
        else ""
    )
    return f"No effect of {event} stands out from chance ({events}). That does not show that there is none.{room}"


def _of_event(event: str, rows: pl.DataFrame, most: int) -> Iterator[str]:
    found = pl.col("verdict").is_in(FOUND)
    # Where an animal shows it alone, the pooled row would only say it again.
    alone = (found & (pl.col("animal") != ALL)).any().over("role", "window", "measure")
    worth = clear(rows).remove(alone & (pl.col("animal") == ALL))
    shown = worth.head(max(most, int(worth["primary"].sum())))
    yield from map(_sentence, shown.iter_rows(named=True))
    if len(worth) > len(shown):
        yield f"The table has {counted(len(worth) - len(shown), 'more finding')} on {event}."
    if rows.filter(found).is_empty():
        yield _nothing_found(event, rows)


def by_event(table: pl.DataFrame, most: int = 5) -> dict[str, list[str]]:
    """Under a heading for each event label: its primary questions, up to `most` findings, or why there are none."""
    order, rows = labels(table), split(table, "event")
    shown = order[: max(_MOST_LABELS, clear(table)["event"].n_unique())]
    parts = {f"Event: {label}": list(_of_event(label, rows[label], most)) for label in shown}
    if rest := len(order) - len(shown):
        parts["Other events"] = [
            f"The table has {counted(rest, 'more label')}, with no finding. That does not show that there is no "
            "effect. Labels that mean the same can be tested as one, with pool under [analysis]."
        ]
    return parts
