"""Cages whose animals nobody can tell apart."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import NINE, TESTS, records, spans, study, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")

CAGE = 'files = "t/*.csv"\nfps = 10\nclip_seconds = 10\ncage = "north"\nunnamed = 2\n'
HEADER = "frame,track,x,y,location"


def walk(track, frames, y=10, location="perch", step=0):
    return [(frame, track, 100 + step * frame, y, location) for frame in frames]


def clip(*walks, name="20220512_090000", header=HEADER):
    table(f"t/{name}.csv", header, sorted((row for rows in walks for row in rows), key=lambda row: row[0]))


def steps(name):
    return [(start - NINE, end - NINE, value) for _, start, end, value in records(name)]


def budget(out="out"):
    behavgenome.stats.measures(out, figures=False)
    return pd.read_table(f"{out}/stats/measures_budget.tsv").set_index(["animal", "measure"])


def test_the_cage_is_the_subject():
    clip(walk(1, range(80), step=4), walk(2, range(20), 50), walk(2, range(20, 40), 50, "floor"))
    account = tracks(CAGE)
    assert steps("north/count") == [(0, 4000, 2), (4000, 8000, 1), (8000, 10_000, 0)]
    assert steps("north/count_perch") == [(0, 2000, 2), (2000, 8000, 1), (8000, 10_000, 0)]
    assert steps("north/count_floor") == [(0, 2000, 0), (2000, 4000, 1), (4000, 10_000, 0)]
    assert [value for *_, value in steps("north/speed")] == [20] * 7 + [40] * 8
    assert spans("north/together") == [(0, 2000)] and spans("north/visible") == [(0, 8000)]
    assert Path("out/tracks/north/count_perch.bw").is_file() and not Path("out/tracks/north/location.bed").exists()
    assert account.animals[["animal", "visible_share"]].values.tolist() == [["north", 0.6]]
    assert 'name="north count perch (animals)"' in Path("out/igv_session.xml").read_text()
    assert len(behavgenome.load_samples("out")) == 24 and behavgenome.load_visits("out").empty
    expected = {"visible": 0.6, "location:perch": 10 / 12, "proximity": 0.5, "moving": 15 / 22, "speed": 600 / 22}
    assert budget().value["north"][list(expected)].to_dict() == pytest.approx(expected, rel=1e-3)


def test_fragments_are_one_animal_and_speed_stays_within_each():
    clip(*(walk(number, range(13 * number, 13 * number + 13), y=300 * number, step=1) for number in range(7)))
    account = tracks(CAGE)
    assert steps("north/count") == [(0, 9500, 1), (9500, 10_000, 0)]
    assert 0 < max(value for *_, value in steps("north/speed")) <= 10
    assert account.rows_read == 91


def test_a_missed_frame_does_not_make_one_animal_of_two():
    clip(walk(1, range(0, 100, 2)), walk(2, range(1, 100, 2), 50))
    tracks(CAGE)
    assert steps("north/count") == [(0, 10_000, 2)]


def test_rows_with_no_track_are_counted_and_have_no_speed():
    clip(walk(None, range(100), step=4), walk(None, range(50), 50, "floor"), walk(None, range(50), 50, "floor"))
    account = tracks(CAGE)
    assert steps("north/count") == [(0, 5000, 2), (5000, 10_000, 1)] and not records("north/speed")
    assert account.set_aside["repeated row"] == 50 and "There is no speed for north" in str(account)


def test_one_number_on_two_bodies_is_two_animals():
    clip(walk(1, range(100)), walk(1, range(50), 400))
    tracks(CAGE)
    assert steps("north/count") == [(0, 5000, 2), (5000, 10_000, 1)]
    assert {value for *_, value in steps("north/speed")} == {0}


def test_of_too_many_bodies_the_longest_tracks_count():
    clip(walk(1, range(30, 50), 90, "floor"), walk(2, range(100)), walk(3, range(100), 50))
    account = tracks(CAGE)
    assert steps("north/count_perch") == [(0, 10_000, 2)] and account.animals.visible_share[0] == 1
    assert account.set_aside == {"more bodies than the cage has animals": 20}
    assert "9% of the bodies were more than the 2" in str(account)


def test_a_bin_that_spans_two_clips_counts_once():
    clip(walk(1, range(100)))
    clip(walk(1, range(100), 400), name="20220512_090010")
    tracks(CAGE, top="bin_ms = 4000")
    assert steps("north/count") == [(0, 20_000, 1)] and {value for *_, value in steps("north/speed")} == {0}


@pytest.mark.parametrize(
    ("agreement", "counts", "set_aside"),
    [
        ("all", [2, 1, 0, 1, 0], {"not seen by every camera": 40, "cameras disagree": 40}),
        ("any", [2, 1, 2, 0], {"animal already counted in its bin": 20}),
    ],
)
def test_two_cameras(agreement, counts, set_aside):
    """Both see two; one sees one; they put one in different zones; one sees a second in a zone that only it has."""
    left = walk(1, range(80)), walk(2, range(40), 50, "floor")
    right = walk(5, range(40)), walk(4, range(20), 50, "floor"), walk(5, range(40, 60), 10, "floor")
    clip(*left, name="20220512_090000_left")
    clip(*right, walk(5, range(60, 80)), walk(6, range(60, 80), 50, "nest"), name="20220512_090000_right")
    account = tracks(f'{CAGE}name_pattern = "%Y%m%d_%H%M%S_{{camera}}"\nagreement = "{agreement}"')
    assert [value for *_, value in steps("north/count")] == counts
    assert account.set_aside == set_aside and account.rows_read == 240


def test_a_file_for_each_track():
    for number, frames in enumerate([100, 50, 20]):
        clip(walk(1, range(frames), 50 * number + 5), name=f"20220512_090000_fish{number}")
    account = tracks(CAGE + 'name_pattern = "%Y%m%d_%H%M%S_{animal}"')
    assert steps("north/count") == [(0, 5000, 2), (5000, 10_000, 1)] and spans("north/recorded") == [(0, 10_000)]
    assert account.set_aside == {"more bodies than the cage has animals": 20}


def test_our_own_detections():
    detections = TESTS / "format1/whole/out/detections/videos/north_20220512_090000.parquet"
    tracks(f'files = "{detections.as_posix()}"\nanimals = {{ 1 = "Ada", 2 = "Bo" }}')
    named = budget().value[:, "speed"].mean()
    tracks(f'files = "{detections.as_posix()}"\nunnamed = 2')
    assert budget().value["cage_1"][["visible", "speed"]].tolist() == pytest.approx([1, named], rel=0.02)


def test_a_real_pair_of_flies_in_many_tracks(data):
    account = tracks(f'files = "{(data / "sleap/flies_pair.slp").as_posix()}"\nfps = 30\nunnamed = 2')
    assert account.animals.animal.tolist() == ["cage_1"] and {value for *_, value in records("cage_1/count")} == {2}


def test_together_by_distance():
    clip(walk(1, range(100), 10), walk(2, range(100), 90), walk(3, range(50), 30), walk(4, range(50, 100), 200))
    tracks(CAGE.replace("= 2", "= 3"), top="proximity_distance = 25")
    assert spans("north/together") == [(0, 5000)]
    assert budget().value["north", "proximity"] == pytest.approx(1 / 3, rel=1e-3)


def test_a_cage_in_which_nobody_is_seen():
    clip([(0, 1, None, None, None)])
    clip(walk(1, range(10)), name="20220513_090000")
    tracks(CAGE)
    assert records("north/count")[0] == ("d20220512", NINE, NINE + 10_000, 0)
    assert budget().value["north", "visible"] == pytest.approx(1 / 40)


LOG = "start,end,event,animal,cage\n"


@pytest.mark.parametrize(
    ("recording", "top", "row"),
    [
        ('animals = ["Ada", "Bo"]', "", "Ada,"),
        ("", 'animals = "animals.csv"', "Ada and Bo,"),
        ("", "", "Ada,north"),
        ("", "", ",north"),
        ("", "", "north,"),
    ],
)
def test_an_event_of_one_animal_is_its_cages(recording, top, row):
    clip(walk(1, range(100)), walk(2, range(100), 50))
    write("animals.csv", "animal,cage,group,sex\nAda,north,enriched,f\nBo,north,enriched,m\n")
    log = f"{LOG}2022-05-12 09:00:02,2022-05-12 09:00:04,scan,{row}\n"
    account = tracks(CAGE + recording, top, 'away = ["scan"]', log)
    assert spans("north/events") == [(2000, 4000)] and total("north/recorded") == total("north/count") == 8000
    assert account.animals.animal.tolist() == ["north"]
    assert ("While one animal of north is away" in str(account)) == row.startswith("Ada")
    if top:
        assert behavgenome.load_animals("out").values.tolist() == [["north", "north", "enriched"]]


def test_cage_mates_may_be_seen_while_one_is_away_for_days():
    for day in range(12, 17):
        clip(walk(1, range(100)), name=f"202205{day}_090000")
    log = f"{LOG}2022-05-12 12:00,2022-05-16 08:00,hospital,Ada,\n"
    tracks(f'{CAGE}animals = ["Ada", "Bo"]', rest='away = ["hospital"]', log=log)
    assert total("north/recorded") == 20_000
    stayed = CAGE.replace("= 2", "= 1") + 'animals = ["Bo"]\nfrom = "2022-05-13"\nuntil = "2022-05-16 08:00"\n'
    both = f'{CAGE}animals = ["Ada", "Bo"]\n'
    parts = [f'{both}until = "2022-05-12 12:00"', stayed, f'{both}from = "2022-05-16 08:00"']
    account = tracks("\n[[recordings]]\n".join(parts), rest='away = ["hospital"]', log=log)
    assert total("north/recorded") == 50_000 and account.animals.visible_share[0] == 0.8


def test_named_and_unnamed_cages_in_one_study():
    clip(walk(1, range(100)), walk(2, range(50), 50))
    named = CAGE.replace("north", "south").replace("unnamed = 2", 'animals = { 1 = "Cy", 2 = "Di" }')
    account = tracks(f"{CAGE}[[recordings]]\n{named}")
    assert dict(account.animals[["animal", "visible_share"]].values) == {"Cy": 1, "Di": 0.5, "north": 0.75}
    assert spans("Cy--Di/proximity") == spans("north/together") == [(0, 5000)]
    with pytest.raises(InputError, match="'north' is the name of an animal here, and also of a cage"):
        tracks(f"{CAGE}[[recordings]]\n{named.replace('Cy', 'north')}")


def test_sessions_of_unnamed_animals():
    clip(walk(1, range(100)), walk(2, range(50), 50), name="a")
    clip(walk(4, range(100)), name="b")
    write("sessions.csv", "animal,tracker\ntank_a,t/a.csv\ntank_b,t/b.csv\n")
    write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\ntracker = { fps = 10, unnamed = 2 }\n')
    behavgenome.tracks("study.toml", "out")
    assert budget().value[:, "visible"].to_dict() == {"tank_a": 0.75, "tank_b": 0.5}


def test_the_stop_on_track_numbers_offers_it():
    for name in ("20220512_090000", "20220512_090010"):
        clip(walk(1, range(100)), walk(2, range(50), 50), name=name)
    with pytest.raises(InputError, match=r"afresh in each clip(?s:.*)unnamed = 2"):
        tracks(CAGE.replace("unnamed = 2", 'animals = { 1 = "Ada", 2 = "Bo" }'))
    assert tracks(CAGE + 'animals = { 1 = "Ada", 2 = "Bo" }').animals.visible_share[0] == 0.75


@pytest.mark.slow
def test_a_renumbered_pair_gives_what_it_gives_when_named():
    behavgenome.simulate("named", days=16, clips=1, fps=4, effect=2, seed=1)
    shutil.copytree("named", "unnamed")
    rng = np.random.default_rng(0)
    for path in sorted(Path("named/predictions").iterdir()):
        if "x" in (rows := pl.read_csv(path)):
            # Named, the rows of unsure identity would be set aside, so both studies go without them.
            rows = rows.filter(pl.col("animal_id").is_in([1.0, 2.0]))
            rows.write_csv(path)
            numbers = rng.permutation(rows["track_id"].to_numpy().max(initial=0) + 1)[rows["track_id"].to_numpy()]
            guesses = rng.integers(0, 4, len(numbers)).astype(float)
            rows.with_columns(track_id=numbers, animal_id=guesses).write_csv(Path("unnamed/predictions", path.name))
    text = Path("named/study.toml").read_text()
    write("unnamed/study.toml", text.replace("moving_speed", "unnamed = 2\nmoving_speed"))
    found = {}
    for name in ("named", "unnamed"):
        behavgenome.tracks(f"{name}/study.toml", f"{name}/out")
        tests = behavgenome.stats.overlap(
            f"{name}/out", events="cleaning", measures="location:top_balcony", figures=False
        )
        found[name] = tests.query("window == 'during' and animal in ('(all)', 'cage_1')").iloc[0]

    named, unnamed = budget("named/out"), budget("unnamed/out").value["cage_1"]
    pooled = (named.value * named.basis_s).groupby("measure").sum() / named.basis_s.groupby("measure").sum()
    assert set(pooled.index) - set(unnamed.index) == {"location_changes"}
    assert unnamed.to_dict() == pytest.approx(pooled[unnamed.index].to_dict(), rel=0.02)
    assert found["named"].verdict == found["unnamed"].verdict == "higher"
    assert found["unnamed"].observed == pytest.approx(found["named"].observed, rel=0.02)


def test_the_report_says_what_being_together_is_a_share_of():
    write("m.txt", "".join(f"{n},{track},{track * 10},10,4,4,0.9\n" for n in range(1, 41) for track in (1, 2)))
    entry = 'files = "m.txt"\nfps = 2\nunnamed = 2'
    text = behavgenome.run(study(entry, top="proximity_distance = 50"), "out").report.read_text()
    assert "near another animal for 100% of the time in which it and a cage mate were both in view" in text
