"""What the study says of an animal by name, where it lives in a cage of unnamed ones, is said of that cage."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.names import key
from behavgenome.core.study import Exclude, Study
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.pipeline.merge.logs import Logs
from behavgenome.readers.animals_table import Listed
from behavgenome.sampling.events import split_names


class _Home(NamedTuple):
    """A cage of unnamed animals over the period of one recording."""

    cage: str
    since: int
    until: int
    members: set[str]  # the keys of the names that the study gives its animals


def _homes(study: Study, clips: Sequence[ClipResult], listed: Listed) -> list[_Home]:
    """A cage's members are its recording's `animals`, or else those that the table of animals puts in it."""
    housed = [
        (key(level), key(animal))
        for animal, own in listed.factors.items()
        for name, level in own.items()
        if key(name) == "cage" and key(level) != key(animal)
    ]
    homes, sources = [], study.sources
    for source, cage in sorted({(clip.source, clip.cage) for clip in clips if clip.animals.headcount}):
        recording = sources[source]
        members = set(map(key, recording.animals.values())) or {animal for at, animal in housed if at == key(cage)}
        homes.append(_Home(cage, *recording.period(study.timezone), members))
    return homes


def _cages_of(names: Collection[str], start: int, end: int, homes: Sequence[_Home]) -> list[str]:
    keys = set(map(key, names))
    return sorted({home.cage for home in homes if home.members & keys and home.since < end and start < home.until})


def _log(rows: pl.DataFrame, homes: Sequence[_Home], familiar: Collection[str]) -> tuple[pl.DataFrame, set[str]]:
    """The rows with each member's cage among their animals, and the cages from which a member is away.

    A name that the study does not know is a member's if its row names such a cage.
    """
    cages, cells, left = {key(home.cage): home.cage for home in homes}, [], set()
    for cell, cage, start, end, away in rows.select("animal", "cage", "start", "end", "away").iter_rows():
        names = (split_names(cell, familiar) if cell and start is not None else None) or []
        found = _cages_of(names, start, end or start + 1, homes) if names else []
        if key(cage or "") in cages and any(key(name) not in familiar for name in names):
            names, found = [name for name in names if key(name) in familiar], [*found, cages[key(cage)]]
        cells.append("\n".join([*names, *found]) if found else cell)
        if away:
            left.update(found)
    return rows.with_columns(animal=pl.Series(cells, dtype=pl.String)), left


def _exclusion(part: Exclude, homes: Sequence[_Home], only_names: Collection[str], timezone: str) -> Exclude:
    if not (cages := _cages_of(part.animals, *part.period(timezone), homes)):
        return part
    return part.model_copy(update={"animals": [*(a for a in part.animals if key(a) not in only_names), *cages]})


def _factors(listed: Listed, homes: Sequence[_Home]) -> Listed:
    """A cage has each factor on which all its members agree, unless a row under its own name says otherwise."""
    factors = dict(listed.factors)
    spelling = {key(name): name for name in factors}
    for cage in dict.fromkeys(home.cage for home in homes):
        members = {member for home in homes if home.cage == cage for member in home.members}
        if rows := [listed.factors[spelling[member]] for member in sorted(members) if member in spelling]:
            shared = {n: level for n, level in rows[0].items() if all(key(r.get(n, "")) == key(level) for r in rows)}
            name = spelling.get(key(cage), cage)
            factors[name] = shared | factors.get(name, {})
    return listed._replace(factors=factors)


def fold(
    study: Study, logs: Logs, clips: Sequence[ClipResult], subjects: Collection[str]
) -> tuple[Study, Logs, list[str]]:
    """The study and its small tables with such cages in place of their members, and notes.

    `subjects` were recorded or observed under their own names. A member among them, as one that an observer can tell
    from its cage mates, keeps its own events too.
    """
    if not (homes := _homes(study, clips, logs.animals)):
        return study, logs, []
    named = (animal for r in study.recordings if not r.unnamed for animal in r.animals.values())
    own = set(map(key, (*subjects, *named)))
    only_names = {member for home in homes for member in home.members} - own
    familiar = {*own, *only_names, *map(key, (*study.ignored, *logs.factors))}
    (events, left), (phases, _) = (_log(rows, homes, familiar) for rows in (logs.events, logs.phases))
    settled: Mapping[str, object] = {
        "recordings": [r.model_copy(update={"animals": {}}) if r.unnamed else r for r in study.recordings],
        "ignored": [*study.ignored, *sorted(only_names)],
        "exclude": [_exclusion(part, homes, only_names, study.timezone) for part in study.exclude],
    }
    notes = []
    if left:
        notes.append(
            f"While one animal of {listing(sorted(left), 6)} is away, that whole cage counts as not recorded. To keep "
            "that time, give it a [[recordings]] of its own, with the smaller unnamed and the animals that stayed."
        )
    logs = logs._replace(events=events, phases=phases, animals=_factors(logs.animals, homes))
    return study.model_copy(update=settled), logs, notes
