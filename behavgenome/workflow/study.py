"""Everything that a study allows: tracks, analyses, report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.study import Study
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline import local
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.stages import Options
from behavgenome.readers import study_file
from behavgenome.store.cache import Cache, InFolder, code
from behavgenome.store.output import REPORT, Location
from behavgenome.store.record import PROVENANCE, written
from behavgenome.store.track_files import Extras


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
    return local.run(study, base, out, Options(extras, keep_going, guess, tuple(notes)), progress)


class _Analysed(InFolder):
    """It holds until new tracks or another analysis change the provenance, or someone edits a result."""

    findings: list[str]


def _analyse(out: Path, progress: Progress, _: Path) -> _Analysed:
    from behavgenome.reporting.page import report
    from behavgenome.stats import _run as analyses  # with scipy and matplotlib, which a rerun may not need

    findings = analyses.run(out, progress)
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
    from behavgenome.video._track.step import track_study

    track_study(study, out, progress=progress)
    account = tracks(study, out, bgzip=bgzip, gff=gff, keep_going=keep_going, progress=progress)
    job = f"{account.out.resolve()} {code('stats', 'reporting', 'workflow/study.py')}"
    analysed = Cache(account.out).get(job, [], _Analysed, partial(_analyse, account.out, progress))
    return replace(account, findings=analysed.findings, report=account.out / REPORT)
