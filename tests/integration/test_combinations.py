"""`run` completes whichever parts a study has. `python -m tests.test_combinations` tries every combination."""

import json
import random
import sys
import traceback
from contextlib import chdir
from itertools import combinations, product
from tempfile import TemporaryDirectory

import pytest

import behavgenome
from tests.helpers import table, write

PARTS = ("cameras", "zones", "lights", "groups", "phases", "events", "coded")
# The parts that are present, the days (0: recordings with no date) and the animals.
PAIRWISE = [
    ("cameras zones lights groups phases events coded", 12, 4),
    ("zones lights groups coded", 0, 4),
    ("cameras zones events", 0, 1),
    ("cameras lights phases", 1, 1),
    ("phases events coded", 3, 1),
    ("cameras groups", 1, 4),
    ("lights groups events coded", 1, 2),
    ("zones phases coded", 0, 2),
]


def _square(name, left):
    corners = [[left, 0], [left + 50, 0], [left + 50, 100], [left, 100], [left, 0]]
    return {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [corners]}}


def write_study(parts, days, animals):
    """Each day is watched for two minutes around 20:00, when the lights go off. The events are in the first of them."""
    chance, names = random.Random(0), ["1", "007", "NA", "true"][:animals]
    dates = [f"2022-05-{10 + day}" for day in range(days)]
    text = ['timezone = "Europe/London"']
    if "lights" in parts:
        text.append('lights = { on = "08:00", off = "20:00" }')
    if "groups" in parts:
        table("animals.csv", "animal,group", [(name, place % 2) for place, name in enumerate(names)])
        text.append('animals = "animals.csv"')
    if "cameras" in parts:
        for stem in [f"{date}_19-59-00" for date in dates] or ["first", "second"]:
            rows = [(t / 2, name, chance.uniform(44, 56), 50) for t in range(240) for name in names]
            table(f"p/{stem}.csv", "time,animal,x,y", rows)
        text.append(f'[[recordings]]\nfiles = "p/*.csv"\nanimals = {json.dumps(names)}')
    if "zones" in parts:
        write("zones.json", json.dumps({"type": "FeatureCollection", "features": [_square("a", 0), _square("b", 50)]}))
        text.append('[[zones]]\nfile = "zones.json"')
    if "coded" in parts:
        edges = [(f"{date} {at}:10", f"{date} {at}:{{}}") for date in dates for at in ("19:59", "20:00")] or [(5, "{}")]
        rows = [(start, end.format(chance.randint(20, 50)), name, "groom") for start, end in edges for name in names]
        table("bouts.csv", "from,to,who,what", rows)
        write("map.txt", "from start\nto end\nwho animal\nwhat label\n")
        times = "" if days else 'times = "seconds"'
        text.append(f'[[behaviours]]\nfile = "bouts.csv"\nmapping = "map.txt"\nobserved = "continuous"\n{times}')
    if "phases" in parts:
        middle = 10 + days // 2
        text.append(f'[[phases]]\nname = "before"\nuntil = "2022-05-{middle} 19:59:30"')
        text.append(f'[[phases]]\nname = "after"\nfrom = "2022-05-{middle} 19:59:30"')
    if "events" in parts:
        rows = [(f"{date} 19:59:15", f"{date} 19:59:45", "vet", names[0]) for date in dates[::5] or ["2022-05-10"]]
        table("log.csv", "start,end,event,animal", rows)
        text.append('[[events]]\nfile = "log.csv"')
    return write("study.toml", "\n".join(text))


def check(parts, days, animals):
    account = behavgenome.run(write_study(parts, days, animals), "out")
    page = account.report.read_text()
    assert len(account.animals) == animals
    assert ("1 was in view for 100% of the recorded time" in page) == ("cameras" in parts)
    assert ("coded most as groom" in page) == ("coded" in parts)
    behavgenome.view("out").close()


def test_the_studies_below_hold_every_pair_of_parts_present_and_absent():
    for a, b in combinations(PARTS, 2):
        seen = {(a in parts, b in parts) for parts, *_ in PAIRWISE}
        assert len(seen) == (3 if (a, b) == ("cameras", "coded") else 4), (a, b)  # a study needs one of those two


@pytest.mark.parametrize(
    ("parts", "days", "animals"),
    [pytest.param(*row, marks=pytest.mark.slow) if row[1] == 12 else row for row in PAIRWISE],
)
def test_run_completes(here, parts, days, animals):
    check(parts, days, animals)


def try_all():
    """Each combination as undated, one day and twelve days. The number of animals takes turns."""
    chosen = ([part for part, on in zip(PARTS, ons, strict=True) if on] for ons in product((0, 1), repeat=len(PARTS)))
    studies = [parts for parts in chosen if {"cameras", "coded"} & set(parts)]
    failures = 0
    for (turn, days), (number, parts) in product(enumerate((12, 0, 1)), enumerate(studies)):
        animals = (1, 2, 4)[(number + number // 3 + turn) % 3]
        with TemporaryDirectory() as folder, chdir(folder):
            try:
                check(parts, days, animals)
            except Exception:
                failures += 1
                print(parts, days, animals, traceback.format_exc(-4), flush=True)
    print(f"{failures} of {3 * len(studies)} studies failed")
    return failures


if __name__ == "__main__":
    sys.exit(bool(try_all()))
