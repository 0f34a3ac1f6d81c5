"""What must hold for any input, on seeded random ones."""

import random
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from behavgenome.core import intervals, timeline
from behavgenome.core.names import bed_name, file_name, key
from behavgenome.readers.tabular import pairing
from tests.helpers import CBC, cbc, contents, records, total, tracks

STARTS = ["20221029_235500", "20221030_000500", "20221030_001459", "20221030_120000", "20221030_235000"]


def random_study(seed, shuffled=False):
    """Overlapping clips from two cameras across midnight and a clock change, with a log. Returns the row count."""
    rng, order, count = random.Random(seed), random.Random(seed + 1), 0
    shutil.rmtree("p", ignore_errors=True)
    for start in STARTS:
        path = {(frame, who): rng.choice(["a", "b", None]) for frame in range(0, 6000, 20) for who in (0, 1, 2)}
        for camera in rng.sample(["left", "right"], rng.randint(1, 2)):
            rows = [
                (frame + step, who, place, rng.uniform(0, 99), rng.uniform(0, 99))
                for (frame, who), place in path.items()
                for step in rng.choices(range(20), k=rng.choice([0, 12, 12]))
            ]
            count += len(rows)
            cbc(order.sample(rows, len(rows)) if shuffled else rows, start, camera, f"p/{order.random() * shuffled}")
    log = [
        f"2022-10-29 23:5{rng.randint(0, 9)}:00.{rng.randint(100, 999)},2022-10-30 00:0{rng.randint(0, 9)}:01.3,{label}"
        for label in ("toy,", "toy,BM", "out,BC")
    ]
    tracks(
        CBC.replace("p/*", "p/*/*") + f'agreement = "{rng.choice(["all", "any"])}"',
        top=f'bin_ms = {rng.choice([500, 700, 1000])}\nlights = {{ on = "19:00", off = "07:00" }}',
        log="\n".join(["start,end,event,animal", *(log[::-1] if shuffled else log)]),
        rest='away = ["out"]',
    )
    return count


def covers(outer, inner):
    spans = records(outer)
    return all(
        any(c == chrom and a <= start and end <= b for c, a, b, _ in spans) for chrom, start, end, _ in records(inner)
    )


@pytest.mark.parametrize("seed", range(6))
def test_tracks_are_consistent(here, seed):
    count = random_study(seed)
    sizes = {
        chrom: int(size) for chrom, size in map(str.split, Path("out/genome/chrom.sizes").read_text().splitlines())
    }
    for path in Path("out/tracks").rglob("*.bed*"):
        rows = records(path.relative_to("out/tracks").as_posix())
        assert rows == sorted(rows, key=lambda row: row[:3])
        assert all(0 <= start < end <= sizes[chrom] for chrom, start, end, _ in rows)
        assert path.stem == "events" or all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(rows))
    for animal in ("BM", "BC"):
        assert total(f"{animal}/location") == total(f"{animal}/visible") > 0
        assert covers(f"{animal}/recorded", f"{animal}/visible") and covers(f"{animal}/visible", f"{animal}/moving")
        assert covers(f"{animal}/visible", "BC--BM/proximity")
    assert total("light") + total("dark") == sum(sizes.values())
    assert pl.read_parquet("out/tables/quality.parquet")["rows"].sum() == count


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_and_files_changes_nothing(here, seed):
    random_study(seed)
    first = contents("out/tracks"), contents("out/samples")
    random_study(seed, shuffled=True)
    assert (contents("out/tracks"), contents("out/samples")) == first


@pytest.mark.parametrize("seed", range(20))
def test_interval_arithmetic_agrees_with_sets(seed):
    rng = np.random.default_rng(seed)
    a, b = (intervals.spans(s := rng.integers(0, 60, n), s + rng.integers(1, 9, n)) for n in rng.integers(0, 9, 2))

    def points(table):
        return sorted(point for start, end in table.rows() for point in range(start, end))

    assert points(intervals.union(a)) == sorted(set(points(a)))
    assert points(intervals.clip(a, intervals.union(b))) == [p for p in points(a) if p in points(b)]
    assert points(intervals.subtract(a, b)) == [p for p in points(a) if p not in points(b)]


@pytest.mark.parametrize("zone", ["Europe/London", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_clock_times_survive_the_trip_there_and_back(zone):
    from behavgenome.core import clock

    instants = 1_640_995_200_000 + np.arange(0, 365 * timeline.DAY, 1_700_123)
    assert clock.to_instants(clock.parse(timeline.clock_text(instants, zone)), zone).to_list() == instants.tolist()
    genome = timeline.Genome(timeline.day_sizes(instants[0], instants[-1], zone), zone)
    placed = genome.place(intervals.spans(instants, instants + 1))
    assert placed["chrom"].to_list() == [timeline.day_name(timeline.local(at, zone)) for at in instants]


def test_any_name_is_safe_and_distinct():
    rng = random.Random(0)
    names = {
        key(n): n for _ in range(3000) if (n := "".join(rng.choices("aB-_. /\\<=é猿\t%", k=rng.randint(1, 5)))).strip()
    }
    for name in names.values():
        assert bed_name(name).isascii() and bed_name(name).isprintable() and not set(" <>") & set(bed_name(name))
        assert (
            Path(file_name(name)).name == file_name(name) and "." not in file_name(name) and "--" not in file_name(name)
        )
    assert len({file_name(name).lower() for name in names.values()}) == len(names)


@pytest.mark.parametrize("seed", range(20))
def test_starts_and_stops_pair_as_a_person_reading_down_the_list_would(seed):
    rng, running, expected = np.random.default_rng(seed), {}, []
    rows = [(t, rng.choice(["a", "A", "b"]), rng.choice(["START", "stop", "Point"])) for t in range(30)]
    for t, label, status in rows:
        if status == "START":
            running[label.lower()] = t
        elif status == "Point" or label.lower() in running:
            expected.append((t, None) if status == "Point" else (running.pop(label.lower()), t))
    table = pl.DataFrame(rows, ["start", "label", "status"], orient="row").with_columns(end=pl.lit(None, pl.Int64))
    found, unpaired = pairing.pair(table.sample(fraction=1, shuffle=True, seed=seed), ["label"], "close")
    assert found["start", "end"].rows() == sorted([*expected, *((t, 29) for t in running.values())])
    assert unpaired == 30 - len(running) - sum(1 + (end is not None) for _, end in expected)
