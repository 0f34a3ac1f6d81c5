"""A trial run of a draft. It shows what would stop a real one, and how fast a still animal seems to move."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.tables import split
from behavgenome.core.tracks import DEFAULT_MOVING_SPEED
from behavgenome.store.output import Output
from behavgenome.workflow.drafting.propose import RecordingProposal
from behavgenome.workflow.drafting.sessions import SessionsProposal
from behavgenome.workflow.files import make_with_fitting_bins

_BINS = 10  # in a stretch that is judged still or not
# Jitter stays where it is: any two of its positions are as far apart as two in a row. Travel spreads out.
_SPREAD = 1.5
# A few stretches can look still by chance, so an animal needs both this share and this number, or else nearly all.
_STILL_SHARE, _STILL_STRETCHES, _NEARLY_ALL = 0.2, 5, 0.7
_MARGIN = 3  # normal jitter passes three times its root mean square in 1 bin of 8,000
_WIDEST = 2.5  # seconds' travel at the default speed. Wider steps are an animal's own, seen too seldom to join up


class Speed(NamedTuple):
    unit: str
    moving: float | None


class Outcome(NamedTuple):
    bin_ms: int = 0
    speeds: Sequence[Speed | None] = ()  # of each recording, and then of the sessions
    problem: InputError | None = None


def _stretches(samples: pl.DataFrame) -> pl.DataFrame:
    """The mean squared `step` and `speed`, and the `spread`, of each whole stretch of adjacent bins."""
    run = samples.sort("animal", "start").with_columns(run=pl.col("speed").is_null().cum_sum())
    run = run.with_columns(part=pl.int_range(pl.len()).over("animal", "run") // _BINS)
    stretches = run.group_by("animal", "run", "part").agg(
        pl.len(),
        step=(pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).mean(),
        spread=2 * (pl.col("x").var() + pl.col("y").var()),
        speed=(pl.col("speed").slice(1) ** 2).mean(),
    )
    return stretches.filter(len=_BINS)


def _moving_speed(samples: pl.DataFrame) -> float | None:
    """A speed that the jitter of none of these animals reaches, or None if none is still for long enough to tell.

    It rests on the still stretches alone, so it does not depend on how much the animals move.
    """
    if samples.is_empty():
        return None
    usual = DEFAULT_MOVING_SPEED[samples["unit"][0]]
    still = (pl.col("spread") <= _SPREAD * pl.col("step") + 1e-12) & (pl.col("step") <= (_WIDEST * usual) ** 2)
    animals = _stretches(samples).group_by("animal")
    found = animals.agg(share=still.mean(), n=still.sum(), jitter=pl.col("speed").filter(still).median())
    enough = ((pl.col("share") >= _STILL_SHARE) & (pl.col("n") >= _STILL_STRETCHES)) | (pl.col("share") >= _NEARLY_ALL)
    noisiest = found.filter(enough).select(pl.col("jitter").max().sqrt()).item()
    return None if noisiest is None else float(f"{max(_MARGIN * noisiest, usual / 10):.2g}")


def _run(content: Mapping[str, Any], base: Path) -> Outcome:
    try:
        with TemporaryDirectory(prefix="behavgenome-") as folder:
            make_with_fitting_bins(content, base, Path(folder))
            output = Output(Path(folder))
            study, samples = output.study, split(pl.concat(output.samples()), "source")
    except InputError as error:
        return Outcome(problem=error)
    own = [samples.get(source) for source, recording in study.sources.items() if not recording.session]
    if study.sessions:  # which share their settings
        each = [samples[source] for source in samples if study.sources[source].session]
        apart = (rows.with_columns(animal=pl.format("{} {}", "source", "animal")) for rows in each)
        own.append(pl.concat(apart) if each else None)
    return Outcome(study.bin_ms, [None if s is None else Speed(s["unit"][0], _moving_speed(s)) for s in own])


def _alone(entry: Mapping[str, Any], timezone: str, base: Path) -> Outcome:
    """One recording's own problem, and its speeds even where it is still to be said whether its numbers hold."""
    outcome = _run({"timezone": timezone, "recordings": [entry]}, base)
    if outcome.problem and "stable_ids" in outcome.problem.remedy:
        trusting = _run({"timezone": timezone, "recordings": [{**entry, "stable_ids": True}]}, base)
        return trusting._replace(problem=outcome.problem)
    return outcome


def _share_speeds(proposals: Sequence[RecordingProposal], speeds: Sequence[Speed | None]) -> None:
    """Like cameras get one threshold, the highest of theirs, or their animals could not be compared."""
    alike = defaultdict(list)
    for proposal, speed in zip(proposals, speeds, strict=True):
        proposal.unit = speed.unit if speed else proposal.unit
        scale = str(proposal.settings.get("px_per_cm"))
        alike[proposal.settings.get("format"), proposal.unit, scale, proposal.frame_sizes].append((proposal, speed))
    for members in alike.values():
        if found := [speed.moving for _, speed in members if speed and speed.moving]:
            for proposal, _ in members:
                proposal.settings.setdefault("moving_speed", max(found))


def try_draft(
    content: Mapping[str, Any], proposals: Sequence[RecordingProposal], sessions: SessionsProposal | None, base: Path
) -> Outcome:
    """Run a draft's `content` on the files that its recordings' `proposals` tried, and give those their speeds.

    If it stops, each recording and the `sessions` are tried alone, so that each gets its own problem and the others
    their speeds.
    """
    entries = zip(content.get("recordings", []), proposals, strict=True)
    recordings = [{**entry, "files": list(map(str, proposal.tried))} for entry, proposal in entries]
    of_sessions = {"sessions": content["sessions"], "ignored": sessions.untried} if sessions else {}
    whole = _run({**content, "recordings": recordings, **of_sessions}, base)
    proposals = [*proposals, sessions] if sessions else proposals
    if whole.problem:
        parts = [_alone(entry, content["timezone"], base) for entry in recordings]
        if sessions:
            parts.append(_run({"timezone": content["timezone"], **of_sessions}, base))
        for proposal, part in zip(proposals, parts, strict=True):
            proposal.problem = part.problem
        speeds = [next(iter(part.speeds), None) for part in parts]
        whole = Outcome(max((part.bin_ms for part in parts), default=0), speeds, whole.problem)
    _share_speeds(proposals, whole.speeds)
    return whole
