"""Put a study's results in its output folder. It runs where Nextflow does.

Nextflow's own publishing would overwrite a user's files, and leave those that a rerun has made stale.
"""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core.privacy import redacted, shown_path
from behavgenome.core.tables import FAILED_CLIP
from behavgenome.formats import tsv
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.store.build import building, changed_note
from behavgenome.store.output import REPORT, Output
from behavgenome.video._track import resuming
from behavgenome.video._track.step import kept_notes
from behavgenome.workflow.nextflow import messages, staging
from behavgenome.workflow.nextflow.messages import MERGED


def _detections(task: messages.PublishTask) -> list[str]:
    """Copy them to where `run` keeps its own. Returns a note on any videos that gave less than before."""
    clips = []
    for folder, files in zip(messages.staged("tracked"), task.detections, strict=True):
        for number, (video, name) in enumerate(files):
            clips.append(resuming.copy(Path(video), folder / f"{number}.parquet", Path(task.out, name)))
    return kept_notes(clips)


def _list_failures(clips: Sequence[ClipResult]) -> None:
    """Nextflow ends with a warning if the list has a row."""
    failed = (clip for clip in clips if FAILED_CLIP in clip.remarks.set_aside)
    rows = [(c.name, shown_path(c.file), *redacted([c.failure or ""], Path(), [c.file], ())) for c in failed]
    table = pl.DataFrame(rows, dict.fromkeys(["clip", "file", "reason"], pl.String), orient="row")
    Path("failed.tsv").write_text(tsv.render(table), encoding="utf-8")


def _sendable_account(out: Path, clips: Sequence[ClipResult], findings: list[str]) -> str:
    """The account that is kept in the output folder: with the report's notes, and with paths that start there."""
    with chdir(out):
        output = Output(Path())
        account = Account.of(output, clips, output.table("notes")["note"].to_list())
    return f"{replace(account, findings=findings, report=Path(REPORT))}\n"


def put_in_place(task: messages.PublishTask) -> Account:
    about = staging.record(MERGED)
    out, notes, lines = Path(task.out), _detections(task), list[str]()
    with building(out) as build:
        staging.copy(MERGED, about.pop("files"), build)
        kept = build.commit(about)
    for folder in messages.staged("parts"):
        kept += staging.add(folder, out)
        lines += messages.load(messages.Findings, folder).lines
    lines.sort(key=lambda line: line.startswith("Skipped"))
    merged = messages.load(messages.NotedClips, MERGED)
    _list_failures(merged.clips)
    Path("sendable.txt").write_text(_sendable_account(out, merged.clips, lines), encoding="utf-8")
    notes += merged.notes + changed_note(kept)
    return replace(Account.of(Output(out), merged.clips, notes), findings=lines, report=out / REPORT)
