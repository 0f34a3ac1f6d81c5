"""The stored table of animals, with each one's cage, group and other factors."""

from collections.abc import Mapping, Sequence

import polars as pl

from behavgenome.core.names import key
from behavgenome.core.tables import one_spelling
from behavgenome.pipeline.sources import Source

Factors = dict[str, dict[str, str]]


def factors(stated: Mapping[str, Mapping[str, str]], sources: Sequence[Source]) -> Factors:
    """What the study says of an animal wins over what its files say. ISA-Tab's first factor is the group."""
    found: Factors = {}
    for source in sources:
        cages = dict(source.coded.rows.drop_nulls("cage").unique("animal", keep="last")["animal", "cage"].rows())
        for animal in source.sessions["animal"].unique().sort():
            own = {key(name): level for name, level in source.coded.factors.get(animal, {}).items()}
            usual = {"cage": source.settings.cage or cages.get(animal), "group": next(iter(own.values()), None)}
            found[animal] = {name: level for name, level in usual.items() if level} | own | found.get(animal, {})
    spelling = {key(animal): animal for animal in found}
    for animal, given in stated.items():
        name = spelling.get(key(animal), animal)
        found[name] = found.get(name, {}) | {key(factor): level for factor, level in given.items()}
    return found


def table(known: Factors, stays: pl.DataFrame) -> pl.DataFrame:
    """An animal that moved has the cage in which it began."""
    first = (
        stays.drop_nulls("animal").sort("animal", "start", "cage").unique("animal", keep="first", maintain_order=True)
    )
    by_key = {key(animal): own for animal, own in known.items()}
    names = ["group", *sorted({name for own in known.values() for name in own} - {"animal", "cage", "group"})]
    columns = (pl.Series(n, [by_key.get(key(a), {}).get(n) for a in first["animal"]], pl.String) for n in names)
    return first.select("animal", "cage", *map(one_spelling, columns))
