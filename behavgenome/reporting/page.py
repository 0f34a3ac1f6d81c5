"""The report: the study's extent and quality, and what each analysis of the registry adds, put into the template."""

import json
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from behavgenome.core.errors import counted, listing
from behavgenome.core.measures import SHARE, kind_of
from behavgenome.core.privacy import stated_settings
from behavgenome.core.timeline import UNDATED
from behavgenome.core.tracks import DEFAULT_MOVING_SPEED
from behavgenome.reporting import quality
from behavgenome.stats import _stored
from behavgenome.stats._registry import ANALYSES
from behavgenome.stats._result import Caption, Parts
from behavgenome.stats._sentences import number
from behavgenome.stats._style import write_figure
from behavgenome.store.build import building
from behavgenome.store.output import REPORT, Location, Output, table_file
from behavgenome.store.session_list import SessionList, list_sessions

# The order of the sections with figures. Any other that an analysis names comes after these.
_SECTIONS = ("Findings", "Data quality", "Actograms", "Time budgets", "Occupancy", "Event profiles", "Space use by day")
_DURING_EVENTS = (
    "To see what the animals did during them, use behavgenome intersect OUT --event LABEL --track TRACK --table."
)
_QUALITY = Caption(
    "quality", "Data quality", "An animal that is seldom in view is described by a small part of its day."
)


def _notes(output: Output, provenance: Mapping[str, Any]) -> list[str]:
    if table_file("notes") not in provenance["files"]:
        return ["An earlier release made this folder, and did not store its warnings. Run the study again to see them."]
    return output.table("notes")["note"].to_list()


def _extent(output: Output, sessions: SessionList) -> str:
    days, events = output.genome.days, output.whole("event")["id"].n_unique()
    named, cages = len(output.animals) - len(output.unnamed), len(output.unnamed)
    parts = [counted(named, "animal")] if named or not cages else []
    if cages:
        parts.append(f"{counted(sum(output.unnamed.values()), 'unnamed animal')} in {counted(cages, 'cage')}")
    if sessions:
        parts.append(counted(len(sessions.each), "session"))
    if len(days) > 1:
        dates = f"{days[0]} to {days[-1]}"
        parts.append(dates if sessions.are_all else f"{counted(len(days), 'day')}, {dates}")
    elif days:
        parts.append(str(days[0]))
    undated = len(output.genome.sizes) - len(days) - int((sessions.each["start"] >= UNDATED).sum())
    if undated > 0 and not sessions.are_all:
        parts.append(f"{counted(undated, 'recording')} with no date")
    return " · ".join([*parts, counted(events, "event") if events else "no events"])


def _untested_events(output: Output, sessions: SessionList, tested: bool) -> Iterator[str]:
    events = output.whole("event")
    undated = events.filter(pl.col("start") >= UNDATED)
    if len(undated):
        count, labels = counted(undated["id"].n_unique(), "event"), listing(undated["label"].unique().sort(), 6)
        yield f"Not tested, for want of a clock time: {count} ({labels}). {_DURING_EVENTS}"
    if events.is_empty() and not sessions.are_all:
        yield "The study has no events, so none was tested. Add a log under [[events]] to ask."
    elif len(events) > len(undated) and not tested:
        advice = _DURING_EVENTS if sessions.are_all else "behavgenome stats overlap tests them, or says why not."
        yield f"The events were not tested. {advice}"


def _findings(output: Output, sessions: SessionList, done: Mapping[str, Parts]) -> list[tuple[str, Sequence[str]]]:
    """Headings with their sentences."""
    found: list[tuple[str, Sequence[str]]] = [("Events", [*_untested_events(output, sessions, "overlap" in done)])]
    for parts in sorted(done.values(), key=lambda parts: parts.rank):
        if parts.findings:
            found += parts.findings(output).items()
    return [(heading, lines) for heading, lines in found if lines]


def _figures(pictures: Mapping[str, Path]) -> dict[str, list[dict[str, str]]]:
    """Each section's figures. One that the study did not allow is left out."""
    sections: dict[str, list[dict[str, str]]] = {title: [] for title in _SECTIONS}
    for caption in [_QUALITY, *(caption for analysis in ANALYSES for caption in analysis.parts.captions)]:
        for name in sorted(pictures):
            if fnmatchcase(name, caption.figure):
                png = b64encode(pictures[name].read_bytes()).decode()
                sections.setdefault(caption.section, []).append({"name": name, "caption": caption.text, "png": png})
    return sections


def _tracking(output: Output) -> Iterator[str]:
    study = output.study
    units = output.table("tracks").filter(kind="speed")["unit"].drop_nulls().unique().sort()
    speeds = {
        " or ".join(f"{r.moving_speed or DEFAULT_MOVING_SPEED[unit.removesuffix('/s')]:g} {unit}" for unit in units)
        for r in study.recordings
    }
    yield f"Tracked positions were averaged in bins of {study.bin_ms} ms."
    yield f"Gaps of more than {study.max_gap:g} s ended a visit, and no speed was taken across them."
    if len(units):
        yield f"An animal was moving at a speed of at least {listing(sorted(speeds))}."
    if output.table("coverage")["camera"].drop_nulls().n_unique() > 1:
        rules = {"all": "only when all running cameras saw the animal in the same place"}
        said = {rules.get(r.agreement, "when any camera saw the animal") for r in study.recordings}
        yield f"A bin counted {', or for some recordings '.join(sorted(said))}."
    if output.unnamed:
        yield "Where animals were not told apart, the cage was the subject, with its measures pooled over its animals."
        yield "Speed was then taken only within a track, and no more bodies were counted than the cage had animals."
    yield f"Being in view is a share of the {kind_of('visible').of}, location of the {kind_of('location:').of},"
    yield f"and moving of the {kind_of('moving').of}, which the first sample after a gap lacks."


def _methods(output: Output, done: Mapping[str, Parts], versions: Mapping[str, Any]) -> Iterator[str]:
    others = ", ".join(f"{name} {version}" for name, version in versions.items() if name != "behavgenome")
    yield f"The data were analysed with behavgenome {versions['behavgenome']} ({others})."
    if output.genome.days:
        yield f"Clock times are in {output.timezone}."
    if output.recorded:
        yield from _tracking(output)
    yield "Time that nobody observed was left out, and never counted as zero."
    for parts in done.values():
        if parts.methods:
            yield from parts.methods(output)


def _render(
    output: Output,
    sessions: SessionList,
    watchers: pl.DataFrame,
    pictures: Mapping[str, Path],
    provenance: Mapping[str, Any],
) -> str:
    """`pictures` has the PNG file of each figure."""
    tables, failed = _stored.names(output.folder), quality.failed_clips(output)
    done = {analysis.name: analysis.parts for analysis in ANALYSES if analysis.table in tables}
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["share"] = lambda value: "-" if value is None else number(value, SHARE)
    environment.filters["hours"] = number
    return environment.get_template("report.html").render(
        name=output.study.name,
        extent=_extent(output, sessions),
        notes=_notes(output, provenance),
        found=_findings(output, sessions, done),
        figures=_figures(pictures),
        sessions=list(quality.sessions(output, sessions)) if sessions else [],
        factors=sessions.factors,
        cameras=[] if sessions.are_all else quality.cameras(watchers).to_dicts(),
        animals=[] if sessions.are_all else quality.animals(output).to_dicts(),
        failed=listing(failed, 30) if failed else "",
        row_outcomes=quality.row_outcomes(output).to_dicts(),
        methods=" ".join(_methods(output, done, provenance["versions"])),
        settings=json.dumps(stated_settings(output.study), indent=1, ensure_ascii=False),
    )


def report(out: Location) -> Path:
    """Write report.html into an output folder, from the analyses that it holds.

    Parameters
    ----------
    out : path
        The output folder of a run.

    Returns
    -------
    pathlib.Path
        The report: one file with its figures inside, which can be sent on its own.

    Notes
    -----
    It runs no analysis, so one that was not run has no section. Time that nobody observed counts in no share. An
    animal that is seldom in view is therefore described by a small part of its day, which "Data quality" shows.

    Examples
    --------
    >>> import behavgenome
    >>> page = behavgenome.report("out")
    >>> page.name, "Data quality" in page.read_text(encoding="utf-8")
    ('report.html', True)
    """
    output = Output.open(out)
    with building(output.folder) as build:
        # Only what this run's analyses wrote: any other file in the folder may be of other data.
        added = [names for part, names in build.previous.get("added", {}).items() if part != REPORT]
        files = [name for names in added for name in names if (output.folder / name).is_file()]
        pictures = {Path(name).stem: output.folder / name for name in files if name.endswith(".png")}
        sessions, watchers = list_sessions(output), quality.watchers(output)
        if not sessions.are_all and len(days := quality.daily(output, watchers)):
            write_figure(build, "quality", partial(quality.by_day, days))
            pictures["quality"] = build.path("figures/quality.png")
        page = _render(output, sessions, watchers, pictures, build.previous)
        build.path(REPORT).write_text(page, encoding="utf-8")
        build.add(REPORT)
    return output.folder / REPORT
