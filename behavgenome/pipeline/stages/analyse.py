"""Do a share of the analyses of `run`."""

from behavgenome.pipeline.analyses import quick
from behavgenome.pipeline.stages import parts, tasks


def run(job: bytes) -> None:
    share = slice(*tasks.Analyse.model_validate_json(job).share)
    tasks.save(tasks.Found(lines=quick.run(parts.MERGED, share=share, to=tasks.OUT)))
