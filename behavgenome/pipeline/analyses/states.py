"""`states`: time cut into hidden states."""

from functools import partial
from typing import TYPE_CHECKING

from behavgenome.core import extras
from behavgenome.core.errors import listing
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import split
from behavgenome.core.tracks import Track
from behavgenome.formats import bed
from behavgenome.pipeline.analyses.results import Result, length
from behavgenome.stats import findings, loading, segmentation
from behavgenome.stats.observations import Names
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def states(
    out: Location,
    *,
    measures: Names = None,
    animals: Names = None,
    states: int = 3,
    bin: str | float = "30s",
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Cut time into hidden states by some measures, and write each animal's as the track `states.bed`.

    Returns the segments. The tables `states_emissions` and `states_transitions` describe the states.
    """
    extras.require("states", ["hmmlearn"], compiler="C++")
    width = length(bin, "bin")
    study = loading.load(
        Output.open(out), measures=measures or "speed", animals=animals, grain=width, progress=progress
    )
    names = study.choose_measures(measures) if measures else segmentation.usual_measures(study)
    found = segmentation.segment(study, study.choose_animals(animals), names, states, width, seed)
    segments = study.genome.place(found.segments)
    lines = [
        f"{state} ({rows['share_of_bins'][0]:.0%} of the bins): "
        + listing(
            (f"{name} {findings.number(mean, unit)}" for name, mean, unit in rows["measure", "mean", "unit"].rows()), 8
        )
        for state, rows in split(found.emissions, "state").items()
    ]
    tables = {"states": segments, "states_emissions": found.emissions, "states_transitions": found.transitions}
    result = Result("states", tables, lines)
    result.draw("states", "profiles.states", found.emissions, found.transitions)
    result.tracks = {
        Track((a,), "states").path: partial(bed.write, rows) for a, rows in split(segments, "animal").items()
    }
    return result.deliver(out, figures)
