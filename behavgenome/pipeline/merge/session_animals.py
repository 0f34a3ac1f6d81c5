"""Whom the rows of a session's table concern."""

from collections.abc import Collection, Mapping

import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import are_names, key, natural
from behavgenome.pipeline.merge.session_clock import Clock
from behavgenome.readers.coded.boris_files import NO_SUBJECT
from behavgenome.sampling.events import split_names


def meanings(clock: Clock, given: Mapping[str, str]) -> dict[str, str]:
    """The animal that each name may stand for, by its key. `given` renames, to a name or to a place in the row."""
    ours = {key(animal): animal for animal in clock.session.animals}
    places = {str(place): animal for place, animal in enumerate(ours.values(), 1)}
    stated = {key(label): places.get(to) or ours.get(key(to)) for label, to in given.items()}
    tracked = {key(label): animal for label, animal in clock.labels.items()}
    return tracked | ours | {label: animal for label, animal in stated.items() if animal}


def subjects(
    typed: Collection[str], clock: Clock, given: Mapping[str, str], others: Collection[str], file: object
) -> dict[str, list[str]]:
    """The session's animals that each of a file's subjects stands for. `others` are the keys of the study's animals."""
    session, known = clock.session, meanings(clock, given)
    names = sorted({name for name in typed if name != NO_SUBJECT}, key=natural)
    found = {name: known.get(key(name.removesuffix(".0"))) for name in names}
    # One subject is the one animal, whatever it is called. Several must be numbers, which give an order.
    in_order = len(names) == len(session.animals) and (len(names) == 1 or not are_names(names))
    if in_order and not any(found.values()) and not any(key(name) in others for name in names):
        found = dict(zip(names, session.animals, strict=True))
    if strangers := [name for name, animal in found.items() if not animal]:
        raise InputError(
            f"{quote(strangers[0])} is not an animal of the session {quote(session.name)}, which has "
            f"{listing(session.animals, 6)}",
            "Correct the name here or in the table of sessions. If it is a role, give its place in each row under "
            "[sessions], as in behaviour = { animals = { resident = 1, intruder = 2 } }",
            file,
        )
    return {name: [animal] for name, animal in found.items() if animal} | {NO_SUBJECT: session.animals}


def named(table: pl.DataFrame, meaning: Mapping[str, list[str]]) -> pl.DataFrame:
    """A row for each animal that a row's subject stands for. One with no subject is for all of them."""
    pairs = [(subject, animal) for subject, animals in meaning.items() for animal in animals]
    whose = pl.DataFrame(pairs, {"subject": pl.String, "animal": pl.String}, orient="row")
    subject = table.with_columns(subject=pl.col("animal").fill_null(NO_SUBJECT)).drop("animal")
    return subject.join(whose, "subject", maintain_order="left_right").select(table.columns)


def of_events(log: pl.DataFrame, clock: Clock, others: Collection[str]) -> pl.DataFrame:
    """A session's events with its own animals in each cell, or all of them where a cell names none."""
    animals = clock.session.animals
    lists = {cell: split_names(cell, set(map(key, animals))) or animals for cell in log["animal"].drop_nulls().unique()}
    meaning = subjects(
        {name.strip() for names in lists.values() for name in names}, clock, {}, others, log["origin"][0]
    )
    cells = {cell: "\n".join(a for name in names for a in meaning[name.strip()]) for cell, names in lists.items()}
    return log.with_columns((log["animal"].replace(cells) if cells else log["animal"]).fill_null("\n".join(animals)))
