"""The report, from the stored tables and the analyses that have been run."""

from pathlib import Path

from behavgenome.pipeline.analyses import load, results
from behavgenome.store.build import building
from behavgenome.store.output import REPORT, Location, Output
from behavgenome.view.plots import quality as plots
from behavgenome.view.report import page, prose, quality


def report(out: Location) -> Path:
    """Write report.html into an output folder, from the analyses that it holds, and return its path."""
    output = Output.open(out)
    with building(output.folder) as build:
        # Only what this run's analyses wrote: any other file in the folder may be of other data.
        added = [names for part, names in build.previous.get("added", {}).items() if part != REPORT]
        files = [name for names in added for name in names if (output.folder / name).is_file()]
        pictures = {Path(name).stem: output.folder / name for name in files if name.endswith(".png")}
        watchers = quality.watchers(output)
        if len(days := quality.daily(output, watchers)):
            results.write_figure(build, "quality", plots.by_day(days))
            pictures["quality"] = build.path("figures/quality.png")
        tables = {name: load.read(output.folder, name) for name in load.names(output.folder) if name in prose.NEEDED}
        text = page.render(output, watchers, tables, pictures, build.previous)
        build.path(REPORT).write_text(text, encoding="utf-8")
        build.add(REPORT)
    return output.folder / REPORT
