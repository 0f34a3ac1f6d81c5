"""The report's sentences: what was found, and how."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from behavgenome.core.errors import counted, listing
from behavgenome.core.names import natural
from behavgenome.core.tables import OTHER, split
from behavgenome.core.tracks import DEFAULT_MOVING_SPEED
from behavgenome.stats import _sentences as findings
from behavgenome.stats._data.signals import SHARE
from behavgenome.stats._inference.inference import ALPHA
from behavgenome.store.output import Output

Tables = Mapping[str, pl.DataFrame]
NEEDED = ("overlap", "compare", "compare_animals", "space_use", "space_use_tests", "measures_budget")
_MOST_ANIMALS = 8
_SHARES = {"visible": "in view for {} of the recorded time", "moving": "moving for {} of the time in view"}
_KINDS = {
    "location": "most at the {} ({} of the time in view)",
    "behaviour": "coded most as {} ({} of the observed time)",
    "scans": "scanned most often as {} ({} of the visible scans)",
}


def extent(output: Output) -> str:
    days, events = output.genome.days, output.whole("event")["id"].n_unique()
    when = f"{counted(len(days), 'day')}, {days[0]} to {days[-1]}" if len(days) > 1 else str(days[0]) if days else ""
    undated = len(output.genome.sizes) - len(days)
    parts = [
        counted(len(output.animals), "animal"),
        when,
        f"{counted(undated, 'recording')} with no date" * bool(undated),
    ]
    return " · ".join(filter(None, [*parts, counted(events, "event") if events else "no events"]))


def _usual(animal: str, budget: pl.DataFrame) -> str:
    rows = budget.filter(unit=SHARE).drop_nulls("value").sort("value", descending=True, maintain_order=True)
    shares = {measure: findings.number(value, SHARE) for measure, value in rows["measure", "value"].rows()}
    parts = [text.format(shares[measure]) for measure, text in _SHARES.items() if measure in shares]
    used = rows.filter(pl.col("value") > 0)["measure"]
    for kind, text in _KINDS.items():
        if top := next((m for m in used if m.startswith(f"{kind}:") and m != f"location:{OTHER}"), None):
            parts.append(text.format(top.partition(":")[2].replace("_", " "), shares[top]))
    if "proximity" in shares:
        parts.append(f"near another animal for {shares['proximity']} of the time in which that could be told")
    return f"{animal} was {', '.join(parts)}." if parts else ""


def _usually(budget: pl.DataFrame) -> Iterator[str]:
    animals = split(budget, "animal")
    yield from filter(None, (_usual(name, animals[name]) for name in sorted(animals, key=natural)[:_MOST_ANIMALS]))
    if len(animals) > _MOST_ANIMALS:
        yield f"All {len(animals)} animals are in stats/measures_budget.tsv."


def found(output: Output, tables: Tables) -> list[tuple[str, list[str]]]:
    """Headings with their sentences. Event labels with a finding come first."""
    parts: list[tuple[str, list[str]]] = []
    if "overlap" in tables:
        parts += findings.overlap(tables["overlap"]).items()
    elif output.whole("event").is_empty():
        parts.append(("Events", ["The study has no events, so none was tested. Add a log under [[events]] to ask."]))
    else:
        parts.append(("Events", ["The events were not tested. behavgenome stats overlap tests them, or says why not."]))
    if "compare" in tables:
        parts.append(("Groups, phases and light", findings.compare(tables["compare"], tables["compare_animals"])))
    if "space_use" in tables:
        parts.append(("Use of space", findings.space_use(tables["space_use"], tables["space_use_tests"])))
    if "measures_budget" in tables:
        parts.append(("Over the whole study", list(_usually(tables["measures_budget"]))))
    return [(heading, lines) for heading, lines in parts if lines]


def _tracking(output: Output) -> Iterator[str]:
    study = output.study
    units = output.table("tracks").filter(kind="speed")["unit"].drop_nulls().unique().sort()
    speeds = {
        " or ".join(f"{r.moving_speed or DEFAULT_MOVING_SPEED[unit.removesuffix('/s')]:g} {unit}" for unit in units)
        for r in study.recordings
    }
    yield f"Tracked positions were averaged in bins of {study.bin_ms} ms."
    yield f"Gaps of more than {study.max_gap:g} s ended a visit, and no speed was taken across them."
    yield from [f"An animal was moving at a speed of at least {listing(sorted(speeds))}."] * len(units[:1])
    if output.table("coverage")["camera"].drop_nulls().n_unique() > 1:
        rules = {"all": "only when all running cameras saw the animal in the same place"}
        said = {rules.get(r.agreement, "when any camera saw the animal") for r in study.recordings}
        yield f"A bin counted {', or for some recordings '.join(sorted(said))}."
    yield "Location and movement are shares of the time in view, which is a share of the recorded time."


def _testing(output: Output, tables: Tables) -> Iterator[str]:
    settings = output.study.analysis
    if "overlap" in tables:
        controls = "the days that the study names" if settings.control_days else "days with no event"
        yield f"Each event was set against the same clock times on control days ({controls})."
        yield "P values came from moving runs of event days, as blocks, to other days at the same clock times."
        yield f"A result stands out from chance if its false discovery rate, q, is at most {ALPHA:g},"
        yield "both among all tests and among those of its event label."
        yield "The study is observational unless its events were given days at random."
    if "space_use" in tables:
        yield "Each day's use of the zones was set against control days by the Kullback-Leibler divergence."
        rate = tables["space_use"]["alarm_rate"].drop_nulls()[0]
        yield f"Days were flagged against earlier days alone, at a false alarm rate of {rate * 100:g}%."
    if "compare" in tables:
        units = listing(tables["compare"]["units"].drop_nulls().unique().sort())
        yield f"Groups, phases and light were compared with {units} as the units."


def methods(output: Output, tables: Tables, versions: Mapping[str, Any]) -> str:
    others = ", ".join(f"{name} {number}" for name, number in versions.items() if name != "behavgenome")
    return " ".join(
        [
            f"The data were analysed with behavgenome {versions['behavgenome']} ({others}).",
            *[f"Clock times are in {output.timezone}."] * bool(output.genome.days),
            *(_tracking(output) if output.recorded else ()),
            "Time that nobody observed was left out, and never counted as zero.",
            *_testing(output, tables),
        ]
    )
