"""The commands that take a study file: `tracks`, and `run`, which adds tracking, the analyses and the report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.study import Study
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline import local, sessions
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.stages import Options
from behavgenome.readers import study_file
from behavgenome.store.cache import Cache, InFolder, code
from behavgenome.store.output import REPORT, Location
from behavgenome.store.record import PROVENANCE, written
from behavgenome.store.track_files import Extras


def _has_videos_to_track(study: Study) -> bool:
    return not all(recording.files for recording in study.recordings)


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
    if _has_videos_to_track(study):
        from behavgenome.video._track.step import with_detections

        study, video_notes = with_detections(study, base, out)
        notes = [*notes, *video_notes]
    return local.run(
        sessions.expand(study, base), base, out, Options(extras, keep_going, guess, tuple(notes)), progress
    )


@contextmanager
def _opened(study: Location) -> Iterator[tuple[Study, Path]]:
    """The study, and the folder that its paths start from. An error that names no other file names the study's."""
    path = study_file.located(study)
    settings = study_file.read(path)
    try:
        yield settings, path.parent
    except InputError as error:
        raise sessions.explained(error, settings).within(path) from None


def tracks(
    study: Location,
    out: Location,
    *,
    bgzip: bool = False,
    gff: bool = False,
    keep_going: bool = False,
    progress: Progress = silent,
) -> Account:
    """Turn a study into tables, tracks, a genome and an IGV session.

    Parameters
    ----------
    study : str or path
        The study file, or a folder that holds `study.toml`.
    out : str or path
        The output folder. A rerun into it repeats only what has changed.
    bgzip : bool
        Also write each text track compressed, with a tabix index.
    gff : bool
        Also write each BED track as GFF3.
    keep_going : bool
        Go on past a tracker file that cannot be read, in place of raising `InputError`.
    progress : callable
        Takes a sequence and a description, and yields the items, as `tqdm.tqdm` does. By default nothing is shown.

    Returns
    -------
    Account
        What was read and what was set aside. Printing it gives the text that the command line shows.

    Notes
    -----
    Time with no clip, or with one that failed, is not recorded: it is in no track and in no denominator. A row that
    cannot be used is counted in the account's `set_aside`. Unless another row shows the animal at that time, it is
    then out of view, so the visible share errs on the low side. Videos must have been tracked already, as by `run`.

    Examples
    --------
    >>> import behavgenome
    >>> account = behavgenome.tracks("study.toml", "out")
    >>> account.days, account.clips, account.events
    (2, 24, 2)
    """
    with _opened(study) as (settings, base):
        return make(settings, base, Path(out), extras=Extras(bgzip, gff), keep_going=keep_going, progress=progress)


class _Analysed(InFolder):
    """It holds until new tracks or another analysis change the provenance, or someone edits a result."""

    findings: list[str]


def _analyse(out: Path, progress: Progress) -> list[str]:
    """The analyses and the report, unless they are up to date. Returns the findings."""

    def stage(_: Path) -> _Analysed:
        from behavgenome.reporting.page import report
        from behavgenome.stats import _run as analyses  # with scipy and matplotlib, which a rerun may not need

        findings = analyses.run(out, progress)
        report(out)
        return _Analysed(findings=findings, outputs=[str(out.absolute() / PROVENANCE), *written(out, added=True)])

    job = f"{out.resolve()} {code('stats', 'reporting', 'workflow/study.py')}"
    return Cache(out).get(job, [], _Analysed, stage).findings


def run(
    study: Location,
    out: Location,
    *,
    bgzip: bool = False,
    gff: bool = False,
    keep_going: bool = False,
    progress: Progress = silent,
) -> Account:
    """Track any videos, make the tracks as `tracks` does, then the analyses that the study allows, and the report.

    Parameters
    ----------
    study : str or path
        The study file, or a folder that holds `study.toml`.
    out : str or path
        The output folder. A rerun into it repeats only what has changed.
    bgzip : bool
        Also write each text track compressed, with a tabix index.
    gff : bool
        Also write each BED track as GFF3.
    keep_going : bool
        Go on past a tracker file that cannot be read, in place of raising `InputError`.
    progress : callable
        Takes a sequence and a description, and yields the items, as `tqdm.tqdm` does. By default nothing is shown.

    Returns
    -------
    Account
        That of `tracks`, with the analyses' `findings` and the path of the `report`.

    Notes
    -----
    Missing time and unusable rows are treated as in `tracks`. An analysis that has too little data is skipped, and
    `findings` says why, so the lack of a finding does not show that there is no effect.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.run("study.toml", "out").report.name
    'report.html'
    """
    folder = Path(out)
    with _opened(study) as (settings, base):
        if _has_videos_to_track(settings):
            from behavgenome.video._track.step import track_study

            track_study(settings, base, folder, progress=progress)
        account = make(settings, base, folder, extras=Extras(bgzip, gff), keep_going=keep_going, progress=progress)
    return replace(account, findings=_analyse(folder, progress), report=folder / REPORT)
