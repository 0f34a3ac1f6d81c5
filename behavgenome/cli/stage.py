"""The command behind each process of the Nextflow pipeline. It is internal."""

import sys
from importlib import import_module
from typing import Literal

Name = Literal[
    "plan", "prepare", "track", "clips", "schedule", "day", "merge", "intersect", "analyse", "report", "publish"
]


def stage(name: Name) -> None:
    """Do one task of the Nextflow pipeline in the working folder. Its job comes as JSON on standard input."""
    import_module(f"behavgenome.pipeline.stages.{name}").run(sys.stdin.buffer.read())
