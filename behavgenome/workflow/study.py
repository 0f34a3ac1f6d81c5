"""Everything that a study allows: tracks, analyses, report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.study import Study
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline import inputs, local
from behavgenome.pipeline.account import Account
from behavgenome.readers import study_file
from behavgenome.store.build import building, changed_note
from behavgenome.store.cache import Cache, InFolder
from behavgenome.store.output import REPORT, Location
from behavgenome.store.record import PROVENANCE, written
from behavgenome.store.track_files import Extras
from behavgenome.video._track.step import track_study


class _Finished(InFolder):
    account: Account


def tracks(
    study: Location,
    out: Location,
    *,
    bgzip: bool = False,
    gff: bool = False,
    keep_going: bool = False,
    progress: Progress = silent,
) -> Account:
    """Turn a study into tables, tracks, a genome and an IGV session in the folder `out`.

    `bgzip` also writes tabix-indexed tracks, and `gff` GFF3. With `keep_going`, a file that cannot be read is
    named, and its time counts as not recorded.
    """
    path = study_file.located(study)
    try:
        return make(
            study_file.read(path),
            path.parent,
            Path(out),
            extras=Extras(bgzip, gff),
            keep_going=keep_going,
            progress=progress,
        )
    except InputError as error:
        raise error.within(path) from None


def make(
    study: Study,
    base: Path,
    out: Path,
    *,
    extras: Extras = Extras(),
    keep_going: bool = False,
    progress: Progress = silent,
    notes: Sequence[str] = (),
    guess: bool = False,
) -> Account:
    """`tracks`, for a study whose paths start from `base`. With `guess`, observed time need not be stated."""
    notes = list(notes)
    if not all(recording.files for recording in study.recordings):
        from behavgenome.video._track.step import with_detections

        study = with_detections(study, base, out, notes)
    kept: list[str] = []

    def stages(_: Path) -> _Finished:
        account, kept[:] = local.run(build, study, base, extras, keep_going, progress, notes, guess)
        return _Finished(account=account, outputs=written(out, added=False))

    job = study.model_dump_json(exclude_unset=True), base, out, out.resolve(), extras, keep_going, notes, guess
    files = [os.path.join(base, name) for name in inputs.everything(study, base)]  # noqa: PTH118
    with building(out) as build:
        text, whole = repr((job, files, inputs.versions())), bool(build.previous.get("complete"))
        account = build.cache.get(text, files, _Finished, stages, reuse=whole).account
    return replace(account, notes=account.notes + changed_note(kept))


class _Analysed(InFolder):
    """It holds until new tracks or another analysis change the provenance, or someone edits a result."""

    findings: list[str]


def _analyse(out: Path, progress: Progress, _: Path) -> _Analysed:
    from behavgenome.reporting.page import report
    from behavgenome.stats import _registry as quick  # with scipy and matplotlib, which a rerun may not need

    findings = quick.run(out, progress)
    report(out)
    return _Analysed(findings=findings, outputs=[str(out.absolute() / PROVENANCE), *written(out, added=True)])


def run(
    study: Location,
    out: Location,
    *,
    bgzip: bool = False,
    gff: bool = False,
    keep_going: bool = False,
    progress: Progress = silent,
) -> Account:
    """Track any videos, make the tracks as `tracks` does, then the analyses that the study allows, and the report."""
    track_study(study, out, progress=progress)
    account = tracks(study, out, bgzip=bgzip, gff=gff, keep_going=keep_going, progress=progress)
    analysed = Cache(account.out).get(
        str(account.out.resolve()), [], _Analysed, partial(_analyse, account.out, progress)
    )
    return replace(account, findings=analysed.findings, report=account.out / REPORT)
