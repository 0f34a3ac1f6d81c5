"""Who the animals of each session are, from its tracker file, its coded behaviour and its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from behavgenome.core.errors import listing
from behavgenome.core.names import key
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.identity.naming import LONE_ANIMAL, number_of
from behavgenome.readers.clip_names import STAMP, name_facts
from behavgenome.workflow import guesses
from behavgenome.workflow.drafting.pairing import animals_in
from behavgenome.workflow.drafting.propose import Question, labels_in

SETTINGS = ("animals", "stable_ids", "name_pattern")  # of the user's, which the table of sessions takes the place of


@dataclass
class Cast:
    """What one session's files say of its animals."""

    session: str
    long_name: str  # of its tracker file, with the folders that a `name_pattern` may read
    clip: Clip | None  # None if there is no tracker file that can be read
    subjects: Sequence[str] = ()  # of its coded behaviour

    @cached_property
    def labels(self) -> list[str]:
        """In the tracker's order. A lone animal with no name has none."""
        if self.clip is None:
            return list(self.subjects) if len(self.subjects) > 1 else []
        if guesses.is_nameless(self.clip):
            return []
        if (numbers := guesses.track_numbers([self.clip])) and numbers.at_once == 1 and not numbers.could_be_animals:
            return []  # it got a new number whenever it was lost
        return [self.clip.animal] if self.clip.animal else self.clip.individuals or labels_in([self.clip])


def _lone_animals(casts: Sequence[Cast], pattern: str | None, table: str) -> tuple[list[str], list[Question]]:
    names = [cast.session for cast in casts]
    if pattern and "{animal}" in pattern:
        return [name_facts(cast.long_name, pattern).animal or cast.session for cast in casts], []
    subjects = [cast.subjects[0] for cast in casts if len(cast.subjects) == 1]
    # A coding project often has one subject, such as "test mouse", for whichever animal is in the video.
    if len(subjects) == len(casts) and (len(casts) == 1 or len(set(map(key, subjects))) > 1):
        return subjects, []
    if animals := animals_in(names):
        return animals, []
    names = [STAMP.sub("", name).strip("-_ ") or LONE_ANIMAL for name in names]
    if len(set(names)) == 1:
        return names, []
    text = (
        f"Is each of {listing(dict.fromkeys(names), 3)} another animal? Nothing in them says, so the draft takes each "
        f"for another. Where sessions are of one animal, give them the same name in the column animal of {table}."
    )
    return names, [Question(text)]


def _groups(casts: Sequence[Cast], stable: bool, table: str) -> tuple[list[list[str]], list[Question]]:
    """For sessions whose tracker files have labels. Labels that every file has are seldom the animals' names."""
    labels = [cast.labels for cast in casts]
    clips = [cast.clip for cast in casts if cast.clip]
    alike = len({frozenset(own) for own in labels}) == 1 and any(clip.keypoints for clip in clips)
    fleeting = len(casts) > 1 and not stable and (alike or any(clip.labels == "tracks" for clip in clips))

    def named(cast: Cast, label: str) -> str:
        label = f"animal_{number}" if (number := number_of(label)) else label
        return f"{cast.session}_{label}" if fleeting else label

    animals, questions = [[named(cast, label) for label in cast.labels] for cast in casts], []
    if fleeting:
        text = (
            f"Is any animal in more than one session? The tracker calls them {listing(labels[0], 4)}, so until you "
            f"say so each session has animals of its own, such as {animals[0][0]}. If it is, give it the same name "
            f"in each of its rows of {table}."
        )
        questions.append(Question(text, guessed=False))
    strangers = []
    for place, cast in enumerate(casts):
        if set(map(key, cast.subjects)) - set(map(key, cast.labels)) and len(cast.subjects) == len(cast.labels):
            animals[place] = list(cast.subjects)
            strangers.append(cast)
    if strangers:
        text = (
            f"Which of {listing(strangers[0].subjects)} is the tracker's {strangers[0].labels[0]} in "
            f"{listing((cast.session for cast in strangers), 3)}? In the column animal of {table}, put each "
            "session's names in the tracker's order."
        )
        questions = [*(questions if len(strangers) < len(casts) else []), Question(text)]
    return animals, questions


def animals(casts: Sequence[Cast], settings: Mapping[str, Any], table: str) -> tuple[list[list[str]], list[Question]]:
    """Each session's animals, and what to ask. `settings` are the tracker's, and `table` is the file to correct."""
    if "unnamed" in settings:
        return [[cast.session] for cast in casts], []
    if given := Recording.model_validate(settings).animals:
        names = {key(label): name for label, name in given.items()}
        each = ([names.get(key(label)) or names.get(number_of(label) or "") for label in cast.labels] for cast in casts)
        return [list(filter(None, own)) if own and all(own) else list(names.values()) for own in each], []
    lone, others = [cast for cast in casts if not cast.labels], [cast for cast in casts if cast.labels]
    names_alone, asked = _lone_animals(lone, settings.get("name_pattern"), table) if lone else ([], [])
    groups, asked_too = _groups(others, bool(settings.get("stable_ids")), table)
    found = {cast.session: [name] for cast, name in zip(lone, names_alone, strict=True)}
    found |= {cast.session: own for cast, own in zip(others, groups, strict=True)}
    return [found[cast.session] for cast in casts], asked + asked_too
