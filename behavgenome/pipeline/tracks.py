"""From a study to its output folder, unless that is up to date."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.progress import Progress, silent
from behavgenome.core.study import Study
from behavgenome.pipeline import in_order, inputs, provenance
from behavgenome.pipeline.account import Account
from behavgenome.readers import study_file
from behavgenome.store.build import building, changed_note
from behavgenome.store.cache import InFolder
from behavgenome.store.exports import Extras
from behavgenome.store.output import Location
from behavgenome.store.record import written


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
        from behavgenome.pipeline.video.track import with_detections

        study = with_detections(study, base, out, notes)
    kept: list[str] = []

    def stages(_: Path) -> _Finished:
        account, kept[:] = in_order.run(build, study, base, extras, keep_going, progress, notes, guess)
        return _Finished(account=account, outputs=written(out, added=False))

    job = study.model_dump_json(exclude_unset=True), base, out, out.resolve(), extras, keep_going, notes, guess
    files = [os.path.join(base, name) for name in inputs.everything(study, base)]  # noqa: PTH118
    with building(out) as build:
        text, whole = repr((job, files, provenance.versions())), bool(build.previous.get("complete"))
        account = build.cache.get(text, files, _Finished, stages, reuse=whole).account
    return replace(account, notes=account.notes + changed_note(kept))
