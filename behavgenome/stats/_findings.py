"""What an analysis returns: its main table, which carries its other tables and its figures."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

import pandas as pd

Item = TypeVar("Item")


class OnDemand(Mapping[str, Item], Generic[Item]):
    """Items by name. Each is made when it is first asked for, and then kept, so that changes to it last."""

    def __init__(self, makers: Mapping[str, Callable[[], Item]]) -> None:
        self._makers, self._made = makers, dict[str, Item]()

    def __getitem__(self, name: str) -> Item:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return repr(list(self))


class Findings(pd.DataFrame):
    """A DataFrame with `tables` and `figures`, each by name. A table that is derived from it is a plain one."""

    # Not in `attrs`, which pandas copies at every step and saves as JSON.
    tables: Mapping[str, pd.DataFrame] = {}
    figures: Mapping[str, object] = {}
