"""What `validate` returns: one kind of result for tables of sightings, and one for two sets of tracks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import noted
from behavgenome.core.tables import to_pandas
from behavgenome.formats import tsv

if TYPE_CHECKING:
    import pandas as pd

_MOST_ANIMALS, _MOST_LOCATIONS = 64, 8  # rows of the confusion table that are printed


@dataclass(frozen=True, repr=False)
class Validation(ABC):
    """Printing it gives the text that the command line shows."""

    _tables: dict[str, pl.DataFrame]
    notes: list[str]

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Each table, by the name of its file."""
        return {name: to_pandas(table) for name, table in self._tables.items()}

    def files(self) -> dict[str, str]:
        """The name and the text of each table's file."""
        return {f"{name}.tsv": tsv.render(table) for name, table in self._tables.items()}

    @abstractmethod
    def _lines(self) -> list[str]: ...

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), *noted(self.notes)]).rstrip()


class Agreement(Validation):
    """How often the predicted animals and locations are the labelled ones."""

    @property
    def scores(self) -> "pd.DataFrame":
        """For `identity`, `location`, `both` and `found`: how many are `right` `of` how many, with an interval."""
        return self.tables["scores"].set_index("measure")

    @property
    def confusion(self) -> "pd.DataFrame":
        """For animals and for locations, the `count` of each `predicted` and `labelled` pair."""
        return self.tables["confusion"]

    def _lines(self) -> list[str]:
        rows = [
            (name, right, of, f"{share:.1%}", f"{low:.1%} to {high:.1%}")
            for name, right, of, share, low, high in self._tables["scores"].drop_nulls().rows()
        ]
        lines = [*tsv.aligned(pl.DataFrame(rows, [" ", "right", "of", "share", "95% interval"], orient="row")), ""]
        confusion = self._tables["confusion"]
        wrong = confusion.filter(pl.col("of") == "location", pl.col("predicted") != pl.col("labelled"))
        for title, table in (
            ("Animals", confusion.filter(of="animal").head(_MOST_ANIMALS)),
            ("Commonest wrong locations", wrong.head(_MOST_LOCATIONS)),
        ):
            if len(table):
                lines += [f"{title}:", *tsv.aligned(table.drop("of")), ""]
        return lines


class TrackScores(Validation):
    """How well one set of tracks follows another."""

    @property
    def scores(self) -> "pd.Series":
        """MOTA, IDF1, HOTA, its two halves DetA and AssA, and the counts behind MOTA."""
        return self.tables["scores"].iloc[0]

    def _lines(self) -> list[str]:
        row = self._tables["scores"].row(0, named=True)
        return [f"{name:<9}{value:>10{'.4f' if isinstance(value, float) else ','}}" for name, value in row.items()]
