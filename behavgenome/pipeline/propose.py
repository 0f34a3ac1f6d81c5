"""Settings for a series of tracker files, proposed from a trial on a few of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from behavgenome.behaviour.naming import LONE_ANIMAL, number_of
from behavgenome.core.errors import InputError
from behavgenome.core.names import natural
from behavgenome.core.study import Behaviours, Recording
from behavgenome.core.tables import Clip
from behavgenome.pipeline import sources
from behavgenome.pipeline.convert import given, make_with_fitting_bins
from behavgenome.pipeline.survey import Series
from behavgenome.readers import cbc, isatab, proposing, trackers, yolo
from behavgenome.readers import sources as source_files
from behavgenome.readers.clip_names import clip_name
from behavgenome.store.output import Output

_TRIED = 12
_GENERIC = re.compile(r"(ind|individual|animal|mouse|subject)_?\d*", re.IGNORECASE)


@dataclass
class Proposal:
    settings: dict[str, Any]
    cameras: set[str] = field(default_factory=set)
    bin_ms: int = 500
    unit: str = "px"
    animals: list[str] = field(default_factory=list)
    written: str | None = None  # a mapping file
    problem: InputError | None = None


def moving_speed(speeds: pl.Series) -> float | None:
    """The speed that best parts the jitter of a still animal from movement: Otsu's threshold on a log scale."""
    values = np.log(np.sort(speeds.filter(speeds > 0).to_numpy()))
    if len(values) < 20:
        return None
    below = np.arange(1, len(values))
    sums = np.cumsum(values)[:-1]
    gap = (values.sum() - sums) / (len(values) - below) - sums / below
    cut = int((below * (len(values) - below) * gap**2).argmax())
    return float(f"{np.exp(values[cut : cut + 2].mean()):.2g}")


def _sample(series: Series) -> list[list[Path]]:
    groups = list(yolo.gather(series.files).values()) if series.format == "yolo" else [[f] for f in series.files]
    step = max(2, -(-2 * len(groups) // _TRIED))
    return [group for at in range(0, len(groups), step) for group in groups[at : at + 2]]  # neighbours are cameras


def _labels(clips: Sequence[Clip]) -> list[str]:
    columns = (clip.rows.get_column("track" if clip.labels == "tracks" else "animal", default=None) for clip in clips)
    found = {str(label) for column in columns if column is not None for label in column.drop_nulls().unique()}
    found |= {label for clip in clips if clip.footage for label in clip.individuals}  # named only by the clip stage
    return sorted(found, key=natural)


def _naming(clips: Sequence[Clip], prefix: str) -> dict[str, Any]:
    labels = _labels(clips)
    if clips[0].labels == "identities":
        return {"animals": {label: f"{prefix}animal_{label}" for label in labels}}
    if clips[0].labels == "tracks" and any(map(number_of, labels)):
        return {"keep_unnamed": True}
    if not labels:
        return {"animals": [f"{prefix}{LONE_ANIMAL}"]}
    return {"animals": {label: prefix * bool(_GENERIC.fullmatch(label)) + label for label in labels}}


def _from_content(clips: Sequence[Clip], settings: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    found = {} if "animals" in settings else _naming(clips, prefix)
    if landmarks := {name for clip in clips for name in clip.landmarks}:
        found["keypoints"] = [name for name in clips[0].keypoints if name not in landmarks]
    if settings["format"] == "cbc":
        found |= {"fps": settings.get("fps", cbc.USUAL_FPS), "clip_seconds": cbc.CLIP_SECONDS}
    return found


def propose(series: Series, base: Path, timezone: str, settings: Mapping[str, Any], prefix: str) -> Proposal:
    """`settings` are those that the user gave. `prefix` keeps the stand-in names of several cages apart."""
    proposal = Proposal({"format": series.format, "files": series.patterns(base), **settings})
    try:
        sample = _sample(series)
        recording = Recording.model_validate({**proposal.settings, "camera_timezone": timezone})
        clips = [clip for group in sample for clip in trackers.read(recording, [base / file for file in group])]
        proposal.settings |= _from_content(clips, proposal.settings, prefix) if clips else {}
        proposal.cameras = {clip.camera for clip in clips if clip.camera}
        trial = {**proposal.settings, "files": [str(file) for group in sample for file in group], "agreement": "any"}
        with TemporaryDirectory(prefix="behavgenome-") as folder:
            make_with_fitting_bins({"timezone": timezone, "recordings": [trial]}, base, Path(folder))
            output = Output(Path(folder))
            samples, proposal.bin_ms = pl.concat(output.samples()), output.study.bin_ms
        if speed := moving_speed(samples["speed"].drop_nulls()):
            proposal.settings["moving_speed"], proposal.unit = speed, samples["unit"][0]
    except InputError as error:
        proposal.problem = error
    return proposal


def _write_mapping(table: Path, base: Path) -> str | None:
    """A proposed mapping beside the study file, unless the table needs none. One that is there already stays."""
    kind = source_files.recognise(base / table)
    data = isatab.data_files(base / table)[0].path if kind == "isatab" else base / table
    if kind not in (None, "isatab") or not (text := proposing.mapping_for(data)):
        return None
    name = f"{clip_name(table)}.mapping.txt"
    if not (base / name).exists():
        (base / name).write_text(text, encoding="utf-8")
    return name


def propose_source(series: Series, base: Path, timezone: str, settings: Mapping[str, Any]) -> Proposal:
    """The mapping, observed time and gaps of tables of behaviour."""
    written = None if series.mapping else _write_mapping(series.files[0], base)
    own = {name: value for name, value in settings.items() if name in Behaviours.model_fields}
    proposal = Proposal(given(file=series.patterns(base), mapping=series.mapping or written) | own, written=written)
    try:
        entry, _, coded = sources.read_files(Behaviours.model_validate(proposal.settings), base, timezone)
        proposal.settings |= sources.proposed(entry, coded, timezone)
        proposal.animals = coded.rows["animal"].drop_nulls().unique().to_list()
    except InputError as error:
        proposal.problem = error
    return proposal
