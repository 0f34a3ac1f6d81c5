"""The stored table of animals, with each one's cage, group and other factors."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, counted, listing, nearest, quote
from behavgenome.core.names import key
from behavgenome.core.tables import one_spelling
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.readers.animals_table import Listed

Factors = dict[str, dict[str, str]]


class Members(NamedTuple):
    """The table of animals without the rest of the colony."""

    factors: Factors
    others: list[str]  # the animals and cages that it lists and the study does not hold, which logs may name
    notes: list[str]


def _misspelt(listed: Listed, strangers: Sequence[str], missing: Sequence[str]) -> InputError:
    near = ((guess, animal) for animal in missing if (guess := nearest(animal, strangers, 0.5)))
    stranger, animal = next(near, (strangers[0], missing[0]))
    return InputError(
        f"the table of animals has {quote(stranger)}, who is not in the study, and lacks {quote(animal)}, who is",
        f"Correct the name, or add {listing(map(quote, missing), 6)} to the table. A group may be left empty",
        listed.origin,
        listed.rows.get(stranger),
    )


def members(
    listed: Listed, ours: Collection[str], sources: Sequence[Source], ignored: Collection[str], tested: Factors
) -> Members:
    """`ours` are the animals that were recorded or observed. Those who only received a behaviour belong too.

    `tested` is what the table of sessions says of them.
    """
    received = (name for source in sources for name in source.coded.rows["recipient"].drop_nulls().unique())
    known, left_out = set(map(key, (*ours, *received))), set(map(key, ignored))
    kept = {animal: own for animal, own in listed.factors.items() if key(animal) in known}
    others = [animal for animal in listed.factors if animal not in kept]
    described = {key(animal) for table in (kept, *(source.coded.factors for source in sources)) for animal in table}
    missing = sorted(animal for animal in ours if key(animal) not in described | left_out)
    if (strangers := [animal for animal in others if key(animal) not in left_out]) and missing:
        raise _misspelt(listed, strangers, missing)
    notes, title = [], PurePath(listed.origin or "The study file").name
    if strangers:
        notes.append(f"{title} lists {counted(len(strangers), 'animal')} that nobody recorded or observed: set aside.")
    if missing and listed.origin:
        notes.append(f"{title} has no row for {listing(missing, 6)}, so no group is known for them.")
    if listed.totals:
        notes.append(f"{title}, row {listing(listed.totals)}: a total is no animal, so it is set aside.")
    cages = {a: level for a, own in listed.factors.items() for name, level in own.items() if key(name) == "cage"}
    shared = {key(cages[animal]) for animal in kept if animal in cages}
    elsewhere = {cage for cage in cages.values() if key(cage) not in shared}
    stated = {key(animal): own for animal, own in kept.items()}
    kept |= {animal: own | stated.get(key(animal), {}) for animal, own in tested.items()}
    return Members(factors(kept, sources), [*others, *sorted(elsewhere)], notes)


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
