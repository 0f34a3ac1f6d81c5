"""The report's parts, put into its template."""

import json
from base64 import b64encode
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from behavgenome.core.errors import listing
from behavgenome.core.privacy import stated_settings
from behavgenome.reporting import prose, quality
from behavgenome.reporting import quality as plots
from behavgenome.stats import _result as results
from behavgenome.stats import _stored as load
from behavgenome.stats._sentences import number
from behavgenome.store.build import building
from behavgenome.store.output import REPORT, Location, Output, table_file

# Each section's figures by name, and how to read them. A figure that the study does not allow is left out.
_FIGURES = {
    "Findings": {
        "overlap": "A ratio of 1 is no change. A line is the range of ratios that the data leave open.",
        "compare": "Each point is one animal.",
    },
    "Data quality": {"quality": "An animal that is seldom in view is described by a small part of its day."},
    "Actograms": {
        "profile_actogram": "A row is a day, and brighter is more.",
        "profile_mean_day": "Each time of day, averaged over the days.",
    },
    "Time budgets": {
        "measures_budget": "Shares of the time in which each was seen. Behaviours that overlap add up to over 100%.",
        "measures": "The main measures, by animal and day.",
        "compare_course": "Each group's mean, day by day.",
    },
    "Occupancy": {"space_use_occupancy": "Where each animal was, as its camera sees the cage. Darker is longer."},
    "Event profiles": {
        "profile_around-?": "Above, the mean of the events beside control days. Below, each single event.",
        "overlap_events": "One event outside the usual range is a reason to look at the video, and is no test.",
    },
    "Space use by day": {
        "space_use": "A high point is a day unlike the control days.",
        "space_use_shares": "The zones behind those differences.",
    },
}


def _figures(pictures: Mapping[str, Path], captions: Mapping[str, str]) -> list[dict[str, str]]:
    return [
        {"name": name, "caption": caption, "png": b64encode(pictures[name].read_bytes()).decode()}
        for pattern, caption in captions.items()
        for name in sorted(pictures)
        if fnmatchcase(name, pattern)
    ]


def _notes(output: Output, provenance: Mapping[str, Any]) -> list[str]:
    if table_file("notes") not in provenance["files"]:
        return ["An earlier release made this folder, and did not store its warnings. Run the study again to see them."]
    return output.table("notes")["note"].to_list()


def render(
    output: Output,
    watchers: pl.DataFrame,
    tables: prose.Tables,
    pictures: Mapping[str, Path],
    provenance: Mapping[str, Any],
) -> str:
    """`tables` are those of `prose.NEEDED` that there are, and `pictures` the PNG file of each figure."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["share"] = lambda value: "-" if value is None else number(value, "share")
    environment.filters["hours"] = number
    return environment.get_template("report.html").render(
        name=output.study.name,
        extent=prose.extent(output),
        notes=_notes(output, provenance),
        found=prose.found(output, tables),
        figures={title: _figures(pictures, captions) for title, captions in _FIGURES.items()},
        cameras=quality.cameras(watchers).to_dicts(),
        animals=quality.animals(output).to_dicts(),
        failed=listing(quality.failed_clips(output), 30),
        fates=quality.fates(output).to_dicts(),
        methods=prose.methods(output, tables, provenance["versions"]),
        settings=json.dumps(stated_settings(output.study), indent=1, ensure_ascii=False),
    )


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
        text = render(output, watchers, tables, pictures, build.previous)
        build.path(REPORT).write_text(text, encoding="utf-8")
        build.add(REPORT)
    return output.folder / REPORT
