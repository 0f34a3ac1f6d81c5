"""Settings for a series of tracker files or tables of behaviour, proposed from a look at them, and what to ask."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import key, natural
from behavgenome.core.study import Behaviours, Recording
from behavgenome.core.tables import Clip, Coded
from behavgenome.identity.naming import LONE_ANIMAL, counted_off, number_of
from behavgenome.pipeline.merge import coded_sources
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import formats as coded_formats
from behavgenome.readers.coded import proposing
from behavgenome.readers.recognise import undated
from behavgenome.readers.trackers import formats as trackers
from behavgenome.sampling import observation
from behavgenome.sampling.events import split_names
from behavgenome.workflow import guesses
from behavgenome.workflow.drafting.survey import Series, Survey
from behavgenome.workflow.files import given
from behavgenome.workflow.guesses import GENERIC, Group, Seen

_WHOLE_BYTES = 50 * 2**20  # of tracker files; of more than this, a sample is tried
_AFTER_EDITING = "If you change the mapping, delete the study file and run init again."


class Question(NamedTuple):
    text: str
    guessed: bool = True  # the draft holds a guess at the answer, so it must not run until somebody has looked


@dataclass
class Proposal:
    """One section of the draft."""

    settings: dict[str, Any]
    questions: list[Question] = field(default_factory=list)
    problem: InputError | None = None  # that would stop it in a run
    animals: list[str] = field(default_factory=list)  # that its rows name
    checks: list[str] = field(default_factory=list)  # what is worth a look, and does not keep it from running


@dataclass
class RecordingProposal(Proposal):
    offers: dict[str, Any] = field(default_factory=dict)  # the other answer to a question, written as a comment
    tried: list[Path] = field(default_factory=list)  # the files that were looked at
    cameras: set[str] = field(default_factory=set)
    frame_sizes: frozenset[tuple[float, float] | None] = frozenset()
    unit: str = "px"


@dataclass
class BehaviourProposal(Proposal):
    nameless: bool = False  # its rows name no animal, and no question asks which column does


def labels_in(clips: Sequence[Clip]) -> list[str]:
    columns = (clip.rows.get_column("track" if clip.labels == "tracks" else "animal", default=None) for clip in clips)
    found = {str(label) for column in columns if column is not None for label in column.drop_nulls().unique()}
    found |= {label for clip in clips if clip.footage for label in clip.individuals}  # named only by the clip stage
    return sorted(found, key=natural)


def _name_lone_animals(proposal: RecordingProposal, paths: Sequence[Path], clips: Sequence[Clip], prefix: str) -> None:
    """For clips that each hold one animal, and do not say which."""
    inside = [Path(clip.name.replace("/", "_")) for clip in clips if clip.name]
    names = inside if len(paths) == 1 and inside else paths
    labels = labels_in(clips)
    one = dict.fromkeys(labels, prefix + LONE_ANIMAL) if labels else [prefix + LONE_ANIMAL]
    if not guesses.could_be_several(names):
        proposal.settings["animals"] = one
        return
    question = f"Is each of {listing(map(clip_name, names), 3)} another animal? Nothing in them says."
    if pattern := guesses.animal_pattern(names):
        proposal.settings["name_pattern"], proposal.offers["animals"] = pattern, one
        answers = "The draft takes each for another. If they are one, delete name_pattern and take the # off animals."
    else:
        proposal.settings["animals"], proposal.offers["name_pattern"] = one, "{animal}_%Y%m%d_%H%M%S"
        answers = "The draft takes them for one. If not, delete animals, and make name_pattern fit the names."
    proposal.questions.append(Question(f"{question} {answers}"))


def leave_unnamed(proposal: RecordingProposal, numbers: guesses.Numbers, files: str) -> None:
    """For track numbers that cannot be animals."""
    proposal.settings["unnamed"] = numbers.at_once
    proposal.checks.append(
        f"Check unnamed = {numbers.at_once}, which should be the number of animals in the cage. It is the most that "
        f"are in view together in {files}, whose {numbers.distinct:,} track numbers cannot each be an animal."
    )


def _name_animals(proposal: RecordingProposal, paths: Sequence[Path], clips: Sequence[Clip], prefix: str) -> None:
    settings, labels = proposal.settings, labels_in(clips)
    if all(map(guesses.is_nameless, clips)):
        if "name_pattern" not in settings:
            _name_lone_animals(proposal, paths, clips, prefix)
        return
    if all(clip.labels == "identities" for clip in clips):
        settings["animals"] = {label: f"{prefix}animal_{label}" for label in labels}
        return
    counted = {label for clip in clips for label in counted_off(clip)}
    tracks = list(filter(number_of, labels_in([clip for clip in clips if clip.labels == "tracks"])))
    names = {label: prefix + label if GENERIC.fullmatch(label) or label in counted else label for label in labels}
    names |= {label: f"{prefix}track_{number_of(label)}" for label in tracks}
    several = len(paths) > 1 or len({clip.name for clip in clips}) > 1
    numbers = guesses.track_numbers(clips) if (tracks or counted) and not settings.get("stable_ids") else None
    if numbers and not numbers.could_be_animals:
        leave_unnamed(proposal, numbers, listing(settings["files"], 2))
    elif numbers and several:
        settings["unnamed"] = max(numbers.at_once, *(len(counted_off(clip)) for clip in clips if not tracks), 0)
        proposal.offers = {"stable_ids": True, "animals": names}
        text = (
            f"Do the tracker's numbers ({listing(tracks or sorted(counted, key=natural), 4)}) mean the same animals "
            f"in every clip of {listing(settings['files'], 2)}? Until you say so, the animals are not told apart and "
            "the cage is the subject. If they do, delete the line unnamed, take the # off stable_ids = true and off "
            "animals, and put in the animals' names."
        )
        proposal.questions.append(Question(text, guessed=False))
    elif tracks and not (prefix and settings.get("stable_ids")):  # then two cages would share their track_1
        settings["keep_unnamed"] = True
    elif labels:
        settings["animals"] = names


def _set_rate(proposal: RecordingProposal, recording: Recording, seen: Sequence[Seen]) -> None:
    settings = proposal.settings
    if usual_seconds := trackers.named(settings["format"]).usual_seconds:
        settings.setdefault("clip_seconds", usual_seconds)
    if not (rate := guesses.shown_rate(seen, recording)):
        return
    settings["fps"] = rate.fps
    if rate.doubt:
        files = listing(settings["files"], 2)
        proposal.questions.append(Question(f"Is fps = {rate.fps:g} right for {files}? There {rate.doubt}."))


def looking(settings: Mapping[str, Any], timezone: str) -> Recording:
    """The recording by which files are looked at. A missing size would stop some readers, and has no bearing here."""
    needs_size = "format" in settings and trackers.named(settings["format"]).needs_frame_size
    any_size = {"frame_size": (1, 1)} if needs_size else {}
    return Recording.model_validate({**any_size, **settings, "camera_timezone": timezone})


def leave_out_landmarks(proposal: RecordingProposal, clips: Sequence[Clip]) -> None:
    if landmarks := {name for clip in clips for name in clip.landmarks}:
        proposal.settings.setdefault("keypoints", [name for name in clips[0].keypoints if name not in landmarks])


def is_small(files: Iterable[Path], base: Path) -> bool:
    """Whether all of these tracker files can be tried, and not only a sample."""
    return sum((base / file).stat().st_size for file in files) <= _WHOLE_BYTES


def _recording(
    series: Series, base: Path, timezone: str, settings: Mapping[str, Any], prefix: str, whole: bool
) -> RecordingProposal:
    """`prefix` keeps the stand-in names of several cages apart. Unless `whole`, only a sample of the files is read."""
    proposal = RecordingProposal({"format": series.format, "files": series.patterns(base), **settings})
    recording = looking(proposal.settings, timezone)
    groups: list[Group] = []
    with suppress(InputError):  # the trial reports it
        groups = list(trackers.gather(recording.format or series.format, series.files, base).items())
    tried = groups if whole else guesses.sample(groups)
    proposal.tried = sorted({file for _, files in tried for file in files} & set(series.files)) or series.files
    if not (seen := list(guesses.readable(recording, tried, base))):
        return proposal
    clips = [clip for _, clip in seen]
    if not settings.keys() & {"animals", "unnamed"}:
        _name_animals(proposal, [path for path, _ in groups], clips, prefix)
    if "unnamed" in proposal.settings:
        proposal.settings.setdefault("cage", "cage_1")  # the subject's name, for the user to change
    leave_out_landmarks(proposal, clips)
    _set_rate(proposal, recording, seen)
    proposal.cameras = {clip.camera for clip in clips if clip.camera}
    proposal.frame_sizes = frozenset(recording.frame_size or clip.frame_size for clip in clips)
    return proposal


def _logged_cage(found: Survey, base: Path, timezone: str) -> str | None:
    """The cage of a study of one, if its logs name exactly one."""
    cells = (cell for _, log in found.logs(base, timezone) for cell in log["cage"].drop_nulls())
    cages = {key(name): name for cell in cells for name in split_names(cell, ()) or []}
    return next(iter(cages.values())).strip() if len(cages) == 1 else None


def recordings(found: Survey, base: Path, timezone: str, settings: dict[str, Any]) -> list[RecordingProposal]:
    """A [[recordings]] for each series of tracker files. `settings` are those that the user gave."""
    if len(found.others["clips"]) == 1:
        settings = {"clips": found.others["clips"][0].as_posix(), **settings}
    whole = is_small((file for series in found.recordings for file in series.files), base)
    if len(found.recordings) == 1:
        cage = given(cage=_logged_cage(found, base, timezone))
        return [_recording(found.recordings[0], base, timezone, cage | settings, "", whole)]
    return [
        _recording(series, base, timezone, {"cage": f"cage_{number}", **settings}, f"cage_{number}_", whole)
        for number, series in enumerate(found.recordings, 1)
    ]


def _mapping_file(table: Path, text: str, base: Path, written: Mapping[str, str]) -> str:
    """The file of a proposed mapping, beside the study file. Like tables share one, and one that is there stays.

    `written` has the files of the mappings proposed so far, by their text.
    """
    if text in written:
        return written[text]
    names = (f"{clip_name(table)}{f'_{number}' if number > 1 else ''}.mapping.txt" for number in count(1))
    name = next(name for name in names if name not in written.values())
    if not (base / name).exists():
        (base / name).write_text(text, encoding="utf-8")
    return name


def write_mapping(
    proposal: BehaviourProposal, mapping: proposing.Proposed, table: Path, base: Path, written: dict[str, str]
) -> None:
    """Give a proposal the mapping that was proposed for its `table`, with its doubts, and add it to those `written`."""
    name = proposal.settings["mapping"] = written[mapping.text] = _mapping_file(table, mapping.text, base, written)
    proposal.checks.append(f"Check the proposed mapping {base / name}.")
    if (base / name).read_bytes().split() == mapping.text.encode().split():  # or else somebody has edited it
        proposal.questions += (Question(f"In {name}: {doubt}. {_AFTER_EDITING}") for doubt in mapping.doubts)
        proposal.nameless = not (mapping.names_animals or mapping.doubts)


def _proposed_mapping(series: Series, base: Path) -> proposing.Proposed | None:
    table = base / series.files[0]
    if series.mapping:
        return None
    if (format := coded_formats.recognise(table)) is None:
        return proposing.mapping_for(table)
    return proposing.mapping_for(format.mapped_table(table), named_elsewhere=True) if format.mapped_table else None


def _holds_scans(coded: Coded) -> bool:
    rows = coded.rows
    return (rows["kind"] == "point").all() and rows["label"].n_unique() > 1 and observation.are_scans(rows)


def behaviours(found: Survey, base: Path, timezone: str, settings: Mapping[str, Any]) -> Iterator[BehaviourProposal]:
    """A [[behaviours]] for each series of tables, with its mapping, its observed time and its gaps."""
    own = {name: value for name, value in settings.items() if name in Behaviours.model_fields}
    written: dict[str, str] = {}
    for series in found.behaviours:
        proposal = BehaviourProposal(given(file=series.patterns(base), mapping=series.mapping) | own)
        if mapping := None if "mapping" in own else _proposed_mapping(series, base):
            write_mapping(proposal, mapping, series.files[0], base, written)
        try:
            entry, _, coded = coded_sources.read_files(Behaviours.model_validate(proposal.settings), base, timezone)
            proposal.animals = coded.rows["animal"].drop_nulls().unique().to_list()
            proposal.nameless = not (proposal.animals or proposal.questions or coded.rows.is_empty())
            if mapping and not entry.kind and _holds_scans(coded):
                proposal.settings["kind"] = "scan"
            headed_focal = bool(mapping and mapping.focal)
            proposal.settings |= coded_sources.likely_observation(entry, coded, timezone, headed_focal)
        except InputError as error:
            proposal.problem = error
        yield proposal


def name_tables(proposals: Sequence[BehaviourProposal], has_recordings: bool) -> list[Question]:
    """Give each table that names no animal one of its own, where the study has more than that table, and ask."""
    nameless = [p for p in proposals if p.nameless and len(p.settings.get("animals", ())) != 1]
    nameless = [p for p in nameless if "name_pattern" not in p.settings]
    if not nameless or (len(proposals) == 1 and not has_recordings):
        return []
    for proposal in nameless:
        name = re.sub(r"[-_ ]*\*", "", undated(Path(clip_name(proposal.settings["file"][0])))).strip("-_ ")
        proposal.settings["animals"] = [name or LONE_ANIMAL]
    text = (
        f"Whose behaviour is in {listing((p.settings['file'][0] for p in nameless), 3)}? No column names an animal, so "
        "the draft names one after each file. Put the right name after animals under each [[behaviours]]."
    )
    return [Question(text)]
