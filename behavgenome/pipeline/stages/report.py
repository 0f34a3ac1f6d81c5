"""Write the report from the merged study and its analyses."""

from pathlib import Path

from behavgenome.pipeline.report import report
from behavgenome.pipeline.stages import parts, tasks


def run(job: bytes) -> None:
    whole = Path("whole")
    parts.overlay([parts.MERGED, *tasks.staged("parts")], whole)
    before = parts.record(whole)["added"]
    report(whole)
    parts.add(whole, tasks.OUT, but=before)
    tasks.save(tasks.Found(lines=[]))
