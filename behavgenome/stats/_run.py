"""The analyses that `run` does, from one reading of the samples."""

from pathlib import Path

import polars as pl

from behavgenome.core.threads import Progress, silent
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import TooLittle
from behavgenome.stats._registry import ANALYSES, GROUPS
from behavgenome.stats._sentences import printable
from behavgenome.store.build import building, changed_note
from behavgenome.store.output import Location, Output


def run(out: Location, progress: Progress = silent, group: str | None = None, to: Location | None = None) -> list[str]:
    """Write what the study allows. Returns lines that say what was found, and what was skipped and why.

    A task of the Nextflow pipeline does one `group` of the analyses, and writes them `to` a folder of its own.
    """
    output = Output.open(out)
    observations = loading.load(output, measures=loading.EVERY, occupancy=True, progress=progress)
    # Group by group, so that the lines come in the same order as those of Nextflow's tasks.
    groups = [group] if group else GROUPS
    analyses = [analysis for name in groups for analysis in ANALYSES if analysis.group == name]
    done, skipped, files = [], [], dict[str, list[str]]()
    with building(Path(to or out)) as build:
        for analysis in progress(analyses, "Analysing"):
            tables: dict[str, pl.DataFrame] = {}
            for name, step in analysis.parts.steps.items():
                try:
                    result = step(output, observations, tables)
                except TooLittle as lack:
                    skipped.append(f"Skipped {name}: {lack.problem}.")
                    continue
                tables |= result.tables
                earlier = set(build.written())
                result.write(build)
                files[result.part] = [file for file in build.written() if file not in earlier]
                done += [f"{name} (stats/{next(iter(result.tables))}.tsv)", *(f"  {line}" for line in result.lines)]
        kept = build.add_parts(files) if files else []
    return [printable(line) for line in (*done, *skipped, *changed_note(kept))]
