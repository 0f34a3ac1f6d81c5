"""Check every study, and list its tasks. It runs where Nextflow does, as only that machine need see the files."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from behavgenome.core import timeline
from behavgenome.core.errors import InputError
from behavgenome.core.names import file_name
from behavgenome.core.study import Study
from behavgenome.pipeline import assembly, inputs, plan, provenance, relevance, sources
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.pipeline.stages import footage, handover, parameters, tasks
from behavgenome.pipeline.stages.parameters import Parameters
from behavgenome.readers import clips_table
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.store import cache
from behavgenome.store.exports import Extras
from behavgenome.store.record import read_provenance

# Places in the list of `quick.run`. Each task reads the samples anew, so the light analyses share one.
_SHARES = {"events": (0, 2), "animals": (2, None)}


def _batch(job: ClipJob) -> str:
    """A recording's clips go by the day on which they start, where that shows without reading them."""
    with suppress(InputError):  # the clip's own task reports it
        named = name_facts(job.long_name, job.recording.name_pattern)
        if start := clips_table.lookup(job.facts, job.name).start or name_start(named, job.recording.clock):
            return f"{job.source} d{timeline.local(start, job.timezone):%Y%m%d}"
    return f"{job.source} {file_name(job.name)}"


def _batches(jobs: Sequence[ClipJob], coming: Collection[str]) -> tuple[dict[str, list[ClipJob]], list[int]]:
    """The jobs of each batch, and each job's batch by number. Files that are still `coming` go apart."""
    names = [f"new {_batch(job)}" if job.files[0] in coming else _batch(job) for job in jobs]
    batches: dict[str, list[ClipJob]] = {}
    for name, job in zip(names, jobs, strict=True):
        batches.setdefault(name, []).append(job)
    numbers = {name: number for number, name in enumerate(batches)}
    return batches, [numbers[name] for name in names]


def _study(study: Study, base: Path, out: Path, given: Parameters, links: Path) -> dict[str, Any]:
    def files(names: Sequence[str | Path]) -> list[str]:
        return [handover.stageable(base / name, links) for name in names]

    code, extras = cache.code(), Extras(given.bgzip, given.gff)
    if out.is_file():
        raise InputError("is a file, not a folder", "Choose another output folder", out)
    read_provenance(out)  # it refuses a folder that we could not publish to
    logs = assembly.read(study, base, []).logs
    sources.read(study, base, list(logs.factors))  # for its faults
    study, videos, coming, detections, notes = footage.plan(study, base, out, given.split, files)
    maps = plan.zone_maps(study, base)
    jobs, found = plan.clip_jobs(study, base, maps, coming)
    relevance.refuse_early(logs.events, plan.starts(jobs))
    batches, order = _batches(jobs, coming)
    present = [file for job in jobs for file in job.files if file not in coming]
    about = provenance.describe(study, base, present, extras)
    study = handover.from_base(study, base)
    tables = inputs.tables(study, base)

    def reading(name: str, own: Sequence[ClipJob]) -> dict[str, Any]:
        names = [file for job in own for file in job.files]
        needs = [coming[file] for file in names if file in coming]
        return {
            "id": name,
            "job": tasks.Clips.of(code, own).text(),
            "files": [] if needs else files(names),
            "needs": needs,
        }

    schedule = tasks.Schedule(
        code=code, study=study, maps=maps, batches=list(batches), order=order, keep_going=given.keep_going
    )
    merge = tasks.Merge(
        code=code,
        study=study,
        base=str(base),
        out=str(out),
        files=tables,
        videos=inputs.videos(study, base),
        found=sorted(found),
        notes=notes,
        inputs=about["inputs"],
        extras=extras,
    )
    return {
        "id": file_name(study.name),
        "versions": about["versions"],
        "videos": videos,
        "clips": [reading(name, own) for name, own in batches.items()],
        "schedule": {"job": schedule.text(), "needs": list(batches)},
        "merge": {"job": merge.text(), "files": files(tables)},
        "analyses": [{"id": n, "job": tasks.Analyse(code=code, share=s).text()} for n, s in _SHARES.items()],
        "intersect": {"job": tasks.Intersect(code=code, tracks=given.intersect).text()},
        "report": {"job": tasks.Job(code=code).text()},
        "publish": {"job": tasks.Publish(out=str(out), detections=detections).text()},
    }


def _studies(request: dict[str, Any]) -> list[dict[str, Any]]:
    given, found = parameters.read(request["params"]), []
    for path, study, out in parameters.studies(given, Path(request["launch"])):
        try:
            found.append(_study(study, path.parent.resolve(), out, given, Path(request["work"], "links")))
        except InputError as error:
            raise error.within(path) from None
    return found


def run(job: bytes) -> None:
    """A fault goes into the list, for Nextflow to print alone and not among a failed task's details."""
    try:
        studies = _studies(json.loads(job))
    except InputError as error:
        tasks.announce(error=str(error))
        return
    tasks.announce(studies=studies)
    Path("versions.json").write_text(json.dumps(studies[0]["versions"], indent=1) + "\n", encoding="utf-8")
