"""The analyses that `run` does: all that are quick, from one reading of the samples."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from behavgenome.core.threads import Progress, silent
from behavgenome.stats._compare import analysis as compare
from behavgenome.stats._compare import comparisons
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Observations, TooLittle
from behavgenome.stats._measures import analysis as measures
from behavgenome.stats._overlap import analysis as overlap
from behavgenome.stats._overlap import effects
from behavgenome.stats._personality import analysis as personality
from behavgenome.stats._profile import analysis as around
from behavgenome.stats._profile import analysis as profile
from behavgenome.stats._profile import profiles
from behavgenome.stats._result import Result
from behavgenome.stats._sentences import printable
from behavgenome.stats._space_use import analysis as space
from behavgenome.stats._space_use import analysis as space_use
from behavgenome.store.build import building, changed_note
from behavgenome.store.output import Location, Output

GROUPS = ("events", "animals")


def _compare(study: Observations) -> Result:
    tests, values, course = comparisons.compare(study)
    if not tests["p"].count():
        raise TooLittle(tests["note"][0], "Run behavgenome stats compare for the values alone")
    return compare.compare_result(tests, values, course, most=2)


def _personality(output: Output, study: Observations) -> Result:
    result = personality.traits_result(personality.study_traits(output))
    personality.add_correlations(result, study)
    return result


def run(
    out: Location, progress: Progress = silent, share: slice = slice(None), to: Location | None = None
) -> list[str]:
    """Write what the study allows. Returns lines that say what was found, and what was skipped and why.

    A task of the Nextflow pipeline does its `share` of the analyses, and writes them `to` a folder of its own.
    """
    output = Output.open(out)
    study = loading.load(output, measures=loading.EVERY, occupancy=True, progress=progress)
    everyone = study.choose_animals()
    tested = cache(lambda: effects.overlap(study))
    analyses: dict[str, Callable[[], Result]] = {
        "overlap": lambda: overlap.overlap_result(study, *tested(), most=2),
        "event profiles": lambda: around.result(study, tested()[0]),
        "space-use": lambda: space_use.space_use_result(space.analyse(study), most=0),
        "measures": lambda: measures.measures_result(study, everyone),
        "profile": lambda: profile.days_result(study, everyone, profiles.usual_measure(study)),
        "compare": lambda: _compare(study),
        "personality": lambda: _personality(output, study),
    }
    done, skipped, parts = [], [], dict[str, list[str]]()
    with building(Path(to or out)) as build:
        for name in progress(list(analyses)[share], "Analysing"):
            try:
                result = analyses[name]()
            except TooLittle as lack:
                skipped.append(f"Skipped {name}: {lack.problem}.")
                continue
            earlier = set(build.written())
            result.write(build)
            parts[result.part] = [file for file in build.written() if file not in earlier]
            done += [f"{name} (stats/{next(iter(result.tables))}.tsv)", *(f"  {line}" for line in result.lines)]
        kept = build.add_parts(parts) if parts else []
    return [printable(line) for line in (*done, *skipped, *changed_note(kept))]
