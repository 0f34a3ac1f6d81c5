"""The Nextflow pipeline beside `behavgenome run`, on 30 simulated full days, and what each of its steps costs."""

import os
import shutil
import sys
from pathlib import Path

import polars as pl

import behavgenome
from behavgenome.core.installation import shipped
from benchmarks.timing import Command, cli, once

DAYS = 30
_CONFIG = "trace.raw = true\n"


def _steps(trace: Path) -> None:
    seconds = pl.col("realtime") / 1000
    tasks = pl.read_csv(trace, separator="\t", null_values="-")
    steps = tasks.group_by(pl.col("process").str.split(":").list.last(), maintain_order=True).agg(
        tasks=pl.len(),
        core=(seconds * pl.col("%cpu") / 100).sum(),
        longest=seconds.max(),
    )
    print("\n| Step | Tasks | Core seconds | Longest, s |\n|---|--:|--:|--:|")
    for row in steps.rows():
        print("| {} | {} | {:.1f} | {:.1f} |".format(*row))


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink()) / 1e6


def _cost(command: Command, fresh: Path) -> tuple[float, float]:
    """Seconds, and core seconds."""
    before = sum(os.times()[2:4])
    return once(command, fresh).seconds, sum(os.times()[2:4]) - before


def measure(study: Path, folder: Path) -> None:
    os.environ.update(NXF_OFFLINE="true", PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (folder / "raw.config").write_text(_CONFIG)
    results, work = folder / "results", folder / "work"
    pipeline = ["nextflow", "run", shipped("nextflow"), "--study", study, "--outdir", results, "-w", work]
    pipeline += ["-c", folder / "raw.config"]
    base = _cost(cli("run", study, "-o", folder / "out"), folder / "out")
    shutil.rmtree(results, ignore_errors=True)
    own = _cost(pipeline, work)
    print("| | The pipeline | `behavgenome run` | Ratio |\n|---|--:|--:|--:|")
    for name, ours, theirs in zip(("Seconds", "Core seconds"), own, base, strict=True):
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)
    _steps(results / "pipeline_info/trace.tsv")
    sizes = {"inputs": study.parent / "predictions", "results": results, "work folder": work}
    print("\nMB: " + ", ".join(f"{name} {_megabytes(path):,.0f}" for name, path in sizes.items()))


def run(folder: Path) -> None:
    measure(behavgenome.simulate(folder / "study", days=DAYS, clips=81), folder)
