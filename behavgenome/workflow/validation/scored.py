"""What `validate` returns, whichever kind of file it scored."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from behavgenome.video._text import noted


@dataclass(frozen=True, repr=False)
class Scored:
    """Printing it gives the text that the command line shows."""

    tables: dict[str, pl.DataFrame]
    notes: list[str]

    def _lines(self) -> Iterable[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), *noted(self.notes)]).rstrip()
