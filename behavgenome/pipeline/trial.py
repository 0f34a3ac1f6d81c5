"""A trial run of a draft study, which shows whether it runs and measures what the draft should propose."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from behavgenome.behaviour import jitter
from behavgenome.core.errors import InputError
from behavgenome.core.tables import split
from behavgenome.pipeline.convert import make_with_fitting_bins
from behavgenome.pipeline.propose import Proposal
from behavgenome.store.output import Output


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
