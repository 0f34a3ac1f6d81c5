"""How often `compare` finds what is not there in studies of sessions: `python -m benchmarks.crossover`.

It prints the table of sessions in docs/statistics-calibration.md. All the studies are simulated, and seeded.
"""

import argparse
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import ttest_ind

from behavgenome.core import intervals
from behavgenome.core.timeline import MINUTE, Genome
from behavgenome.core.totals import Signal, Windows
from behavgenome.stats._compare import comparisons
from behavgenome.stats._data.measure import Denominator, Measure, ObservedTime
from behavgenome.stats._data.observations import ALL, Animal, Observations
from behavgenome.store.session_list import SessionList
from benchmarks.calibration import DRAWS, Outcomes, rates

_LENGTH = 10 * MINUTE


class Crossover(NamedTuple):
    """Sets of animals, of two genotypes, that are tested together under saline and drug, in random order."""

    sets: int = 16
    together: int = 1
    repeats: int = 1  # sessions under each treatment
    habituation: float = 0  # the fall in log activity from one session to the next
    lost: float = 0  # the share of sessions


DESIGNS = {
    "16 animals, two sessions each": Crossover(),
    "16 pairs, tested together": Crossover(together=2),
    "16 animals, six sessions each, habituating, 15% lost": Crossover(repeats=3, habituation=0.2, lost=0.15),
    "24 animals, habituating, 15% lost": Crossover(sets=24, habituation=0.4, lost=0.15),
}


def study(design: Crossover, seed: int) -> Observations:
    """Activity is log-normal. Each set has a level of its own, and animals in one session vary together."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(design.sets):
        usual = rng.normal(-2.5, 0.5)
        for turn, treatment in enumerate(rng.permutation(["saline", "drug"] * design.repeats)):
            level = usual + rng.normal(0, 0.3) - design.habituation * turn
            shares = np.minimum(np.exp(level + rng.normal(0, 0.1, design.together)), 1)
            if rng.random() >= design.lost:
                about = f"s{number}_{turn}", ("WT", "KO")[number % 2], str(treatment)
                rows += [(*about, f"m{number}_{mate}", share) for mate, share in enumerate(shares)]
    table = pl.DataFrame(rows, ["session", "genotype", "treatment", "animal", "share"], orient="row")
    genome = Genome({f"r_{name}": _LENGTH for name in table["session"]}, "UTC")
    table = table.with_columns(chrom="r_" + pl.col("session"), start=0, end=_LENGTH, cage=pl.lit(None, pl.String))
    table, animals = genome.to_line(table), {}
    for (name, genotype), own in table.sort("start").partition_by("animal", "genotype", as_dict=True).items():
        watch = ObservedTime({("",): own})
        active = own.with_columns(end=pl.col("start") + (pl.col("share") * _LENGTH).cast(pl.Int64))
        animals[name] = Animal(name, factors={"genotype": genotype})
        animals[name].add(Measure("moving", Signal.time(active), Denominator("observed", watch.time, watch)))
    return Observations(genome, animals, sessions=SessionList(table.drop("share"), are_all=True))


def no_effect(design: Crossover, seed: int) -> Outcomes:
    observations = study(design, seed)
    tests = comparisons.compare(observations, draws=DRAWS).tests.filter(pl.col("p_min") <= 0.05)
    yield "Conditions", tests.filter(contrast=comparisons.CONDITIONS, group=ALL)["p"] <= 0.05
    yield "Groups", tests.filter(contrast=comparisons.GROUPS, condition=ALL)["p"] <= 0.05
    yield "Change", tests.filter(contrast=comparisons.CHANGE)["p"] <= 0.05
    yield "Any q", [(tests["q"] <= 0.05).any()]
    yield "Covered", (tests["low"] <= 0) & (tests["high"] >= 0)
    sides, sessions = {"WT": [], "KO": []}, Windows.of(*intervals.bounds(observations.sessions.each))
    for animal in observations.animals.values():
        sides[animal.factors["genotype"]].extend(animal.measures["moving"].values(sessions))
    yield "Sessions as units", [ttest_ind(*sides.values(), nan_policy="omit").pvalue <= 0.05]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    seeds = range(1000, 1000 + parser.parse_args().studies)
    for at, (name, design) in enumerate(DESIGNS.items()):
        row = rates(no_effect(design, seed) for seed in seeds)
        if not at:
            print(f"| Design | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in row.values())} |", flush=True)


if __name__ == "__main__":
    main()
