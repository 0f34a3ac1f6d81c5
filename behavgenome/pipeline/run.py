"""Everything that a study allows: tracks, analyses, report."""

from dataclasses import replace

from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.analyses import quick
from behavgenome.pipeline.report import report
from behavgenome.pipeline.tracks import tracks
from behavgenome.pipeline.video.track import track_study
from behavgenome.store.output import Location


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
    findings = quick.run(out, progress)
    return replace(account, findings=findings, report=report(out))
