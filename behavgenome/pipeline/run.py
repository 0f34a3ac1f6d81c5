"""Everything that a study allows: tracks, analyses, report."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.tracks import tracks
from behavgenome.pipeline.video.track import track_study
from behavgenome.store.cache import Cache, InFolder
from behavgenome.store.output import REPORT, Location
from behavgenome.store.record import PROVENANCE, written


class _Analysed(InFolder):
    """It holds until new tracks or another analysis change the provenance, or someone edits a result."""

    findings: list[str]


def _analyse(out: Path, progress: Progress, _: Path) -> _Analysed:
    from behavgenome.pipeline.analyses import quick  # with scipy and matplotlib, which a rerun may not need
    from behavgenome.pipeline.report import report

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
