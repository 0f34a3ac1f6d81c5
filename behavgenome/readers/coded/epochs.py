"""What the devices that count activity in epochs have in common."""

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.tables import ROWS, SESSIONS, USED, Coded, conform

ACTIVITY = "activity"


def counts(epochs: pl.DataFrame, origin: str) -> Coded:
    """Amounts, from each epoch's `animal`, `label`, `start`, `end` and `value`. Each animal's epochs come in order.

    An epoch with no value was not observed. One with a count of zero is observed time with no row, so that the share
    of time with a row is that in which the animal was active.
    """
    seen = epochs.drop_nulls("value")
    same = pl.col("animal").eq_missing(pl.col("animal").shift()) & (pl.col("start") == pl.col("end").shift())
    opens = ~same.fill_null(False)
    sessions = seen.filter(opens).with_columns(seen.filter(opens.shift(-1, fill_value=True))["end"])
    rows = seen.filter(pl.col("value") != 0).with_columns(kind=pl.lit("amount"), origin=pl.lit(origin))
    coded = Coded(conform(rows, ROWS), conform(sessions, SESSIONS))
    coded.set_aside["no valid count"] = len(epochs) - len(seen)
    coded.set_aside[USED] = len(seen) - len(rows)  # the zeros leave no row, but they are used
    if still := sorted(set(sessions["animal"].drop_nulls()) - set(rows["animal"].unique())):
        coded.notes.append(
            f"Every count of {listing(still, 8)} is zero. If no animal was there, list the name under ignored."
        )
    return coded
