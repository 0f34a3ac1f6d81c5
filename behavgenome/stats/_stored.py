"""Reading back the tables that the analyses wrote."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.tables import to_pandas
from behavgenome.store.output import Location
from behavgenome.store.record import written

if TYPE_CHECKING:
    import pandas as pd

# Format version 1 stored only the TSV exports. These of their columns are text, whatever they look like.
_TEXT_IN_VERSION_1 = (
    *("animal", "animals", "partner", "counts_as", "cage", "camera", "group", "a", "b", "event", "events", "days"),
    *("phase", "period", "session", "day", "location", "state", "from", "to", "rater", "trait", "domain", "variable"),
    *("note", "confounds", "zones", "outside", "verdict", "measure", "unit", "light", "contrast", "units"),
    *("role", "window", "kind", "control_day", "control_days_with", "split", "model", "term", "item"),
)
_COUNTS = {"profile_mean_day": ("days",)}
_FLAGS = ("unusual", "primary")


def _from_version_1(path: Path) -> pl.DataFrame:
    headings = pl.read_csv(path, separator="\t", infer_schema=False, n_rows=0, glob=False).columns
    kinds = {name: pl.String for name in _TEXT_IN_VERSION_1 if name not in _COUNTS.get(path.stem, ())}
    known = {name: kind for name, kind in (kinds | dict.fromkeys(_FLAGS, pl.Boolean)).items() if name in headings}
    table = pl.read_csv(path, separator="\t", schema_overrides=known, infer_schema_length=None, glob=False)
    empty = [column.name for column in table if column.name not in known and column.null_count() == len(column)]
    unguarded = pl.col(pl.String).str.replace(r"^'(\s*[-=+@])", "$1")
    return table.with_columns(unguarded).cast(dict.fromkeys(empty, pl.Float64))


def names(out: Location) -> list[str]:
    """The tables that the folder's analyses wrote and that are still there. Any other file may be of other data."""
    files = (Path(file) for file in written(Path(out), added=True))
    tables = (file for file in files if file.parent.name == "stats" and file.suffix in (".parquet", ".tsv"))
    return sorted({file.stem for file in tables if file.is_file()})


def read(out: Location, name: str) -> pl.DataFrame:
    """A table under stats/, as the analysis made it, to the printed precision."""
    folder, known = Path(out) / "stats", names(out)
    if (name := name.removesuffix(".tsv").removesuffix(".parquet").replace("-", "_")) not in known:
        raise InputError(
            f"has no table {quote(name)}", f"Run its analysis, or use one of: {listing(known, 60)}", folder
        )
    typed = folder / f"{name}.parquet"
    path = typed if typed.is_file() else typed.with_suffix(".tsv")
    try:
        return pl.read_parquet(path, glob=False) if path == typed else _from_version_1(path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError("is not as the analysis wrote it", "Run the analysis again", path) from None


def load(out: Location, name: str) -> "pd.DataFrame":
    """Read a table that an analysis wrote.

    Parameters
    ----------
    out : path
        The output folder of a run.
    name : str
        The name of a table under stats/, such as "overlap_events".

    Returns
    -------
    pandas.DataFrame
        The table with the types that it was made with, and its numbers rounded to 6 decimals.

    Notes
    -----
    An empty cell is a number that could not be worked out, and never stands for zero. Tables go when the study's data
    or settings change, so none that can be read is out of date.

    Examples
    --------
    >>> import behavgenome
    >>> _ = behavgenome.stats.measures("out", figures=False)
    >>> behavgenome.stats.load("out", "measures_association")[["animal", "partner", "share"]].round(2)
      animal partner  share
    0     BC      BM   0.19
    1     BM      BC   0.19
    """
    return to_pandas(read(out, name))
