"""Reading back the tables that the analyses wrote."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import polars.selectors as cs

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.tables import to_pandas
from behavgenome.store.output import Location

if TYPE_CHECKING:
    import pandas as pd

# Names stay text when a table is read back, even if every animal is called by a number.
_NAMES = (
    *("animal", "animals", "partner", "counts_as", "cage", "camera", "group", "a", "b", "event", "events", "days"),
    *("phase", "period", "session", "day", "location", "state", "from", "to", "rater", "trait", "domain", "variable"),
    *("note", "confounds", "zones", "outside", "verdict", "measure", "unit"),
)
_COUNTS = {"profile_mean_day": ("days",)}


def read(out: Location, name: str) -> pl.DataFrame:
    """A table under stats/, as the analysis made it, to the printed precision."""
    folder = Path(out) / "stats"
    known = sorted(path.stem for path in folder.glob("*.tsv"))
    if (name := name.removesuffix(".tsv").replace("-", "_")) not in known:
        raise InputError(
            f"has no table {quote(name)}", f"Run its analysis, or use one of: {listing(known, 60)}", folder
        )
    names = [column for column in _NAMES if column not in _COUNTS.get(name, ())]
    path = folder / f"{name}.tsv"
    try:
        text = pl.read_csv(path, separator="\t", infer_schema=False, n_rows=0, glob=False).select(
            cs.by_name(names, require_all=False)
        )
        table = pl.read_csv(path, separator="\t", schema_overrides=text.schema, infer_schema_length=None, glob=False)
    except pl.exceptions.PolarsError:
        raise InputError("is not as the analysis wrote it", "Run the analysis again", path) from None
    empty = [column.name for column in table if column.name not in names and column.null_count() == len(column)]
    return table.with_columns(pl.col(pl.String).str.replace(r"^'(\s*[-=+@])", "$1")).cast(
        dict.fromkeys(empty, pl.Float64)
    )


def load(out: Location, name: str) -> "pd.DataFrame":
    """Any table that an analysis wrote, such as "overlap_events"."""
    return to_pandas(read(out, name))
