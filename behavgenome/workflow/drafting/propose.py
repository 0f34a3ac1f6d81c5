"""Settings for a series of tracker files or tables of behaviour, proposed from a look at them, and what to ask."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import natural
from behavgenome.core.study import Behaviours, Recording
from behavgenome.core.tables import Clip, Coded, split
from behavgenome.identity.naming import LONE_ANIMAL, counted_off, number_of
from behavgenome.pipeline.merge import coded_sources
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import formats as source_files
from behavgenome.readers.coded import proposing
from behavgenome.readers.recognise import undated
from behavgenome.readers.trackers import cbc, formats
from behavgenome.sampling import observation
from behavgenome.store.output import Output
from behavgenome.workflow.drafting import guesses, jitter
from behavgenome.workflow.drafting.guesses import GENERIC, Group, Seen
from behavgenome.workflow.drafting.survey import Series
from behavgenome.workflow.files import given, make_with_fitting_bins

_AFTER_EDITING = "If you change the mapping, delete the study file and run init again."


class Question(NamedTuple):
    text: str
    guessed: bool = True  # the draft holds a guess at the answer, so it must not run until somebody has looked


@dataclass
class Proposal:
    settings: dict[str, Any]
    offers: dict[str, Any] = field(default_factory=dict)  # the other answer to a question
    questions: list[Question] = field(default_factory=list)
    problem: InputError | None = None
    # Of tracker files:
    tried: list[Path] = field(default_factory=list)
    cameras: set[str] = field(default_factory=set)
    frame_sizes: frozenset[tuple[float, float] | None] = frozenset()
    unit: str = "px"
    # Of tables of behaviour:
    animals: list[str] = field(default_factory=list)
    nameless: bool = False
    written: str | None = None  # a mapping file


def _labels(clips: Sequence[Clip]) -> list[str]:
    columns = (clip.rows.get_column("track" if clip.labels == "tracks" else "animal", default=None) for clip in clips)
    found = {str(label) for column in columns if column is not None for label in column.drop_nulls().unique()}
    found |= {label for clip in clips if clip.footage for label in clip.individuals}  # named only by the clip stage
    return sorted(found, key=natural)


def _name_lone_animals(proposal: Proposal, paths: Sequence[Path], clips: Sequence[Clip], prefix: str) -> None:
    """For clips that each hold one animal, and do not say which."""
    inside = [Path(clip.name.replace("/", "_")) for clip in clips if clip.name]
    names = inside if len(paths) == 1 and inside else paths
    labels = _labels(clips)
    one = dict.fromkeys(labels, prefix + LONE_ANIMAL) if labels else [prefix + LONE_ANIMAL]
    if len(guesses.subjects(names)) < 2:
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


def _name_animals(proposal: Proposal, paths: Sequence[Path], clips: Sequence[Clip], prefix: str) -> None:
    settings, labels = proposal.settings, _labels(clips)
    if all(map(guesses.is_nameless, clips)):
        if "name_pattern" not in settings:
            _name_lone_animals(proposal, paths, clips, prefix)
        return
    if all(clip.labels == "identities" for clip in clips):
        settings["animals"] = {label: f"{prefix}animal_{label}" for label in labels}
        return
    counted = {label for clip in clips for label in counted_off(clip)}
    tracks = list(filter(number_of, _labels([clip for clip in clips if clip.labels == "tracks"])))
    names = {label: prefix + label if GENERIC.fullmatch(label) or label in counted else label for label in labels}
    names |= {label: f"{prefix}track_{number_of(label)}" for label in tracks}
    several = len(paths) > 1 or len({clip.name for clip in clips}) > 1
    if (tracks or counted) and several and not settings.get("stable_ids"):
        settings["keep_unnamed"], proposal.offers = True, {"stable_ids": True, "animals": names}
        numbers = listing(tracks or sorted(counted, key=natural), 4)
        text = (
            f"Do the tracker's numbers ({numbers}) mean the same animals in every clip of "
            f"{listing(settings['files'], 2)}? Until you say so, each clip's tracks count as animals of their own. "
            "If they do, take the # off stable_ids = true and off animals, and put in the animals' names."
        )
        proposal.questions.append(Question(text, guessed=False))
    elif tracks and not (prefix and settings.get("stable_ids")):  # then two cages would share their track_1
        settings["keep_unnamed"] = True
    elif labels:
        settings["animals"] = names


def _set_rate(proposal: Proposal, seen: Sequence[Seen]) -> None:
    settings = proposal.settings
    seconds = settings.setdefault("clip_seconds", cbc.CLIP_SECONDS)
    if "fps" in settings or not (rate := guesses.cbc_rate(seen, seconds)) or (rate.doubt and "clips" in settings):
        return
    settings["fps"] = rate.fps
    if rate.doubt:
        files = listing(settings["files"], 2)
        proposal.questions.append(Question(f"Is fps = {rate.fps:g} right for {files}? There {rate.doubt}."))


def propose(
    series: Series, base: Path, timezone: str, settings: Mapping[str, Any], prefix: str, whole: bool
) -> Proposal:
    """`settings` are those that the user gave. `prefix` keeps the stand-in names of several cages apart.

    With `whole` it looks at every file, and otherwise at a sample.
    """
    proposal = Proposal({"format": series.format, "files": series.patterns(base), **settings})
    # A missing size stops the reader of ultralytics, and has no bearing on what is looked for here.
    any_size = {"frame_size": (1, 1)} if series.format == "yolo" else {}
    recording = Recording.model_validate({**any_size, **proposal.settings, "camera_timezone": timezone})
    groups: list[Group] = []
    with suppress(InputError):  # the trial reports it
        groups = list(formats.gather(recording.format or "table", series.files, base).items())
    tried = groups if whole else guesses.sample(groups)
    proposal.tried = sorted({file for _, files in tried for file in files} & set(series.files)) or series.files
    if not (seen := list(guesses.readable(recording, tried, base))):
        return proposal
    clips = [clip for _, clip in seen]
    if "animals" not in settings:
        _name_animals(proposal, [path for path, _ in groups], clips, prefix)
    if "keypoints" not in settings and (landmarks := {name for clip in clips for name in clip.landmarks}):
        proposal.settings["keypoints"] = [name for name in clips[0].keypoints if name not in landmarks]
    if series.format == "cbc":
        _set_rate(proposal, seen)
    proposal.cameras = {clip.camera for clip in clips if clip.camera}
    proposal.frame_sizes = frozenset(recording.frame_size or clip.frame_size for clip in clips)
    return proposal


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


def _proposed_mapping(series: Series, base: Path) -> proposing.Proposed | None:
    table = base / series.files[0]
    if series.mapping:
        return None
    if (format := source_files.recognise(table)) is None:
        return proposing.mapping_for(table)
    return proposing.mapping_for(format.mapped_table(table), named_elsewhere=True) if format.mapped_table else None


def _holds_scans(coded: Coded) -> bool:
    rows = coded.rows
    return (rows["kind"] == "point").all() and rows["label"].n_unique() > 1 and observation.are_scans(rows)


def _observed(entry: Behaviours, coded: Coded, focal: bool, timezone: str) -> dict[str, Any]:
    if not focal or entry.observed or coded.sessions is not None:
        return coded_sources.proposed(entry, coded, timezone)
    if not observation.show_their_time(coded.rows):
        raise observation.unclear("it is a table of focals whose rows do not fill their time", coded.rows["origin"][0])
    return {"observed": "focal"}


def propose_sources(
    found: Sequence[Series], base: Path, timezone: str, settings: Mapping[str, Any]
) -> Iterator[Proposal]:
    """The mapping, observed time and gaps of each series of tables of behaviour."""
    own = {name: value for name, value in settings.items() if name in Behaviours.model_fields}
    written: dict[str, str] = {}
    for series in found:
        proposal = Proposal(given(file=series.patterns(base), mapping=series.mapping) | own)
        if mapping := None if "mapping" in own else _proposed_mapping(series, base):
            name = written[mapping.text] = _mapping_file(series.files[0], mapping.text, base, written)
            proposal.settings["mapping"] = proposal.written = name
            if (base / name).read_bytes().split() == mapping.text.encode().split():  # or else somebody has edited it
                proposal.questions += (Question(f"In {name}: {doubt}. {_AFTER_EDITING}") for doubt in mapping.doubts)
                proposal.nameless = not (mapping.names_animals or mapping.doubts)
        try:
            entry, _, coded = coded_sources.read_files(Behaviours.model_validate(proposal.settings), base, timezone)
            proposal.animals = coded.rows["animal"].drop_nulls().unique().to_list()
            proposal.nameless = not (proposal.animals or proposal.questions or coded.rows.is_empty())
            if mapping and not entry.kind and _holds_scans(coded):
                proposal.settings["kind"] = "scan"
            proposal.settings |= _observed(entry, coded, bool(mapping and mapping.focal), timezone)
        except InputError as error:
            proposal.problem = error
        yield proposal


def name_tables(proposals: Sequence[Proposal], has_recordings: bool) -> list[Question]:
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


class Speed(NamedTuple):
    unit: str
    moving: float | None


class Outcome(NamedTuple):
    bin_ms: int = 0
    speeds: Sequence[Speed | None] = ()  # of each recording
    problem: InputError | None = None


def _run(content: Mapping[str, Any], base: Path) -> Outcome:
    try:
        with TemporaryDirectory(prefix="behavgenome-") as folder:
            make_with_fitting_bins(content, base, Path(folder))
            output = Output(Path(folder))
            study, samples = output.study, split(pl.concat(output.samples()), "source")
    except InputError as error:
        return Outcome(problem=error)
    own = (samples.get(source) for source in study.sources)
    return Outcome(study.bin_ms, [None if s is None else Speed(s["unit"][0], jitter.moving_speed(s)) for s in own])


def _alone(entry: Mapping[str, Any], timezone: str, base: Path) -> Outcome:
    """One recording's own problem, and its speeds even where it is still to be said whether its numbers hold."""
    outcome = _run({"timezone": timezone, "recordings": [entry]}, base)
    if outcome.problem and "stable_ids" in outcome.problem.remedy:
        trusting = _run({"timezone": timezone, "recordings": [{**entry, "stable_ids": True}]}, base)
        return trusting._replace(problem=outcome.problem)
    return outcome


def _share_speeds(proposals: Sequence[Proposal], speeds: Sequence[Speed | None]) -> None:
    """Like cameras get one threshold, the highest of theirs, or their animals could not be compared."""
    alike = defaultdict(list)
    for proposal, speed in zip(proposals, speeds, strict=True):
        proposal.unit = speed.unit if speed else proposal.unit
        scale = str(proposal.settings.get("px_per_cm"))
        alike[proposal.settings["format"], proposal.unit, scale, proposal.frame_sizes].append((proposal, speed))
    for members in alike.values():
        if found := [speed.moving for _, speed in members if speed and speed.moving]:
            for proposal, _ in members:
                proposal.settings.setdefault("moving_speed", max(found))


def try_draft(content: Mapping[str, Any], proposals: Sequence[Proposal], base: Path) -> Outcome:
    """Run a draft's `content` on the files that its recordings' `proposals` tried, and give those their speeds.

    If it stops, each recording is tried alone, so that each gets its own problem and the others their speeds.
    """
    entries = zip(content.get("recordings", []), proposals, strict=True)
    recordings = [{**entry, "files": list(map(str, proposal.tried))} for entry, proposal in entries]
    whole = _run({**content, "recordings": recordings}, base)
    if whole.problem:
        parts = [_alone(entry, content["timezone"], base) for entry in recordings]
        for proposal, part in zip(proposals, parts, strict=True):
            proposal.problem = part.problem
        speeds = [next(iter(part.speeds), None) for part in parts]
        whole = Outcome(max((part.bin_ms for part in parts), default=0), speeds, whole.problem)
    _share_speeds(proposals, whole.speeds)
    return whole
