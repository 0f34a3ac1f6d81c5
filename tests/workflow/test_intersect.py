import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import NINE, cbc, command, still, tracks

LOG = """start,end,event,animal
2022-05-12 09:00:10,2022-05-12 09:00:30,New toy,
2022-05-12 12:00:00,2022-05-12 12:10:00,new toy,BM
2022-05-12 09:00:00,2022-05-12 09:00:15,<b>=1+1,BM
2022-05-12 09:00:05,2022-05-12 09:00:20,<b>=1+1,BM
2022-05-12 09:00:00,2022-05-12 09:00:05,=cmd,BM
2022-05-12 09:10:00,,bang,BM
"""


@pytest.fixture(autouse=True)
def study(here, need):
    """BM is on the perch for 15 s, unseen for 5, then walks the floor for 20. A second clip starts at 09:10."""
    need("bedtools")
    cbc(still(range(150), location="high perch") + [(n, 1, "floor", n, 10) for n in range(200, 400)])
    cbc(still(range(5), location="floor"), "20220512_091000")
    tracks(log=LOG)


def ask(event="new toy", track="BM/location", **options):
    return behavgenome.intersect("out", event, track, **options)


def pieces(**options):
    return [(row.start - NINE, row.end - NINE, row.label) for row in ask(**options).itertuples()]


def test_records_are_clipped_to_the_events_and_their_windows():
    assert pieces() == [(10_000, 15_000, "high perch"), (20_000, 30_000, "floor")]
    assert pieces(before="4s", after=2.5) == [(6000, 15_000, "high perch"), (20_000, 32_500, "floor")]
    assert pieces(invert=True, after="1min") == [(0, 10_000, "high perch"), (600_000, 600_500, "floor")]


def test_time_in_two_events_is_in_the_bed_once_and_in_the_table_for_each():
    assert pieces(event="<b>=1+1") == [(0, 15_000, "high perch")]
    assert ask("<b>=1+1", table=True).query("label == 'high perch'").seconds.tolist() == [15, 10]


def test_the_table_has_seconds_visible_seconds_and_their_ratio_and_unseen_is_not_zero():
    found = ask(table=True)
    assert found.iloc[:2].values.tolist() == [
        ["New toy", "2022-05-12 09:00:10", "2022-05-12 09:00:30", "BM", "floor", 10, 15, 10 / 15],
        ["New toy", "2022-05-12 09:00:10", "2022-05-12 09:00:30", "BM", "high perch", 5, 15, 5 / 15],
    ]
    assert found.iloc[2:][["seconds", "share"]].isna().all(axis=None) and found.visible_s[2] == 0


def test_a_signal_gives_its_time_weighted_mean():
    row = ask(track="BM/speed", before="0.1s", table=True).iloc[0]
    assert (row.seconds, row.visible_s, row["mean"]) == (14.6, 15.1, pytest.approx(10 * 9.5 / 14.6))


def test_windows_that_overlap_each_get_their_own_sums():
    rng = np.random.default_rng(0)
    cbc([(n, 1, "floor", x, 10) for n, x in enumerate(rng.integers(0, 99, 600)) if n % 170 < 140])
    edges = np.sort(rng.choice(60, (25, 2), replace=False))
    tracks(log="start,end,event\n" + "".join(f"2022-05-12 09:00:{a:02},09:00:{b:02},toy\n" for a, b in edges))
    speed, found = behavgenome.load_track("out", "BM/speed"), ask("toy", "BM/speed", table=True)
    inside = [speed.value[speed.start.between(NINE + a * 1000, NINE + b * 1000 - 1)] for a, b in sorted(edges.tolist())]
    assert found["seconds"].fillna(0).tolist() == [len(values) / 2 for values in inside]
    assert found["mean"].tolist() == pytest.approx([values.mean() for values in inside], nan_ok=True)


def test_clipped_states_and_unseen_time_make_up_the_window():
    found = ask(split=True, before="1h", after="1h").query("start < '2022-05-12 10'").groupby("window", sort=False)
    assert (
        found.seconds.sum().to_dict()
        == found.visible_s.first().to_dict()
        == {"before": 10, "during": 15, "after": 10.5}
    )
    assert ask(track="BM/visible", table=True).iloc[0][["seconds", "recorded_s"]].tolist() == [15, 20]


def test_an_event_between_two_clips_belongs_to_the_second():
    assert pieces(event="bang") == [(600_000, 600_001, "floor")]
    assert behavgenome.locus("out", "2022-05-12 09:10")[["clip", "clip_s"]].values.tolist() == [
        ["CamMod_1_20220512_091000_left", 0]
    ]


def test_every_animal_at_once_and_cage_mates():
    assert ask(track="location", table=True).animal.tolist() == ["BC", "BC", "BM", "BM", "BM", "BM"]
    with pytest.raises(InputError, match=r"concerns BC/location as subject. They concern BM"):
        ask("bang", "BC/location")
    assert math.isnan(ask("bang", "BC/location", role="cage_mate", table=True).share[0])
    assert ask(track="bm--bc/proximity", table=True).visible_s.tolist() == [0, 0]


def test_the_command_prints_valid_bed_or_a_table_whose_text_stays_text():
    bed = command("intersect", "out", "--event", "NEW TOY", "--track", "bm/location").stdout.splitlines()
    assert bed[0].split("\t")[:8] == [
        "d20220512",
        "32410000",
        "32415000",
        "high_perch",
        "0",
        ".",
        "32410000",
        "32415000",
    ]
    text = command("intersect", "out", "--event", "=cmd", "--track", "BM/moving", "--table").stdout
    assert pd.read_csv(io.StringIO(text), sep="\t").event.tolist() == ["'=cmd"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": "toys"}, "no event 'toys'. Use one of: .*New toy"),
        ({"track": "BM/place"}, "no track 'BM/place'. Use one of: .*BM/location"),
        ({"before": "soon"}, "'soon' is not a length of time"),
    ],
)
def test_mistakes_list_the_choices(options, message):
    with pytest.raises(InputError, match=message):
        ask(**options)


@pytest.mark.parametrize("form", ["", "--table"])
def test_a_reader_that_stops_early_is_no_error(form, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    words = [sys.executable, "-m", "behavgenome", *f"intersect out --event =cmd --track BM/location {form}".split()]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_missing_bedtools_is_named_with_its_remedy():
    done = command("intersect", "out", "--event", "bang", "--track", "BM/location", env={"PATH": ""})
    assert (done.returncode, done.stdout) == (1, "")
    assert "apt install bedtools" in done.stderr and "Traceback" not in done.stderr
