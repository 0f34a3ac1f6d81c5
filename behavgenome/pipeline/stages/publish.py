"""Put a study's results in its output folder. It runs where Nextflow does.

Nextflow's own publishing would overwrite a user's files, and leave those that a rerun has made stale.
"""

from dataclasses import replace
from pathlib import Path

from behavgenome.core.errors import listing
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.stages import parts, tasks
from behavgenome.pipeline.stages.parts import MERGED
from behavgenome.pipeline.stages.tasks import RESULT
from behavgenome.store.build import building
from behavgenome.store.output import Output


def run(job: bytes) -> None:
    out, about = Path(tasks.Publish.model_validate_json(job).out), parts.record(MERGED)
    with building(out) as build:
        parts.copy(MERGED, about.pop("files"), build)
        kept = build.commit(about)
    lines = []
    for folder in tasks.staged("parts"):
        kept += parts.add(folder, out)
        lines += tasks.Found.model_validate_json((folder / RESULT).read_bytes()).lines
    settled = tasks.Settled.model_validate_json((MERGED / RESULT).read_bytes())
    notes = settled.notes + [f"Outputs that were changed by hand are kept as {listing(kept)}."] * bool(kept)
    account = Account.of(Output(out), settled.clips, notes)
    print(
        replace(
            account, findings=sorted(lines, key=lambda line: line.startswith("Skipped")), report=out / "report.html"
        )
    )
