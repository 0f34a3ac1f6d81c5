"""Sham events in real data, whose p-values should be uniform: `python -m benchmarks.sham DATA`.

DATA holds pergola/feeding.csv, from Pergola, and SocioPatterns' two baboon files under timeseries/.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import behavgenome
from behavgenome.core.timeline import HOUR, MINUTE
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import EVENTS, Observations
from behavgenome.stats._overlap import effects
from behavgenome.store.output import Output

SWITCH = "2012-05-08 20:00"
LEVELS = (0.01, 0.05, 0.1, 0.25, 0.5)


def mice(data: Path, folder: Path) -> Path:
    """The feeding study, with its gaps, diets and phases. Even-numbered cages got high-fat food."""
    study = behavgenome.init(data / "pergola/feeding.csv", folder / "mice.toml", timezone="Europe/Madrid").path
    with_lights = 'lights = { on = "08:00", off = "20:00" }\n' + study.read_text()
    cages = behavgenome.read(data / "pergola/feeding.csv", timezone="UTC")["animal"].unique()
    diets = (f'[animals.{cage}]\ngroup = "{"chow" if int(cage) % 2 else "high fat"}"\n' for cage in cages)
    phases = f'[[phases]]\nname = "before"\nuntil = "{SWITCH}"\n[[phases]]\nname = "after"\nfrom = "{SWITCH}"\n'
    study.write_text("".join([with_lights, phases, *diets, '[analysis]\npool = { food = ["food_sc", "food_fat"] }\n']))
    return behavgenome.tracks(study, folder / "mice").out


def baboons(data: Path, folder: Path) -> Path:
    files = {"contacts": "baboons_proximity.txt.gz", "focal": "baboons_obs.txt.gz"}
    entries = (
        f"[[behaviours]]\nfile = '{data / 'timeseries' / file}'\nmapping = 'sociopatterns_{mapping}'\ncage = 'troop'\n"
        for mapping, file in files.items()
    )
    (folder / "baboons.toml").write_text('timezone = "Europe/Paris"\n' + "".join(entries))
    return behavgenome.tracks(folder / "baboons.toml", folder / "baboons").out


def p_values(study: Observations, measures: list[str], hours: tuple[int, int], minutes: int, trials: int) -> pl.Series:
    """Of five sham events for three animals, on random days, and starting between these hours."""
    found, days = [], study.days
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        start = days.start[rng.choice(len(days), 5, replace=False)] + rng.integers(*np.multiply(hours, 60), 5) * MINUTE
        names = rng.choice([a.name for a in study.animals.values() if a.having(measures)], 3, replace=False).tolist()
        rows = [(n, at, at + minutes * MINUTE, "sham", name, None) for n, at in enumerate(start) for name in names]
        sham = replace(study, events=pl.DataFrame(rows, EVENTS, orient="row"))
        table = effects.overlap(sham, measures=measures, animals=names, draws=1000)[0]
        found.append(table.filter(pl.col("p_min") <= 0.01)["p"])
    return pl.concat(found)


def cases(data: Path, folder: Path, trials: int) -> dict[str, pl.Series]:
    feeding, troop = (loading.load(Output.open(make(data.resolve(), folder))) for make in (mice, baboons))
    focal = ["behaviour:Grooming", "behaviour:Resting", "behaviour:Playing with"]
    return {
        "Mice: food and water": p_values(feeding, ["amount:food", "amount:water", "bouts:food"], (0, 22), 120, trials),
        "Baboons: sensed contact": p_values(troop, ["proximity"], (7, 19), 120, trials),
        "Baboons: focal samples": p_values(troop, focal, (8, 9), 10 * HOUR // MINUTE, trials),
    }


if __name__ == "__main__":
    print(f"| Data | Tests | {' | '.join(f'p ≤ {level}' for level in LEVELS)} |\n|---|{'--:|' * (len(LEVELS) + 1)}")
    with TemporaryDirectory() as scratch:
        for name, p in cases(Path(sys.argv[1]), Path(scratch), 40).items():
            print(f"| {name} | {len(p):,} | {' | '.join(f'{(p <= level).mean():.1%}' for level in LEVELS)} |")
