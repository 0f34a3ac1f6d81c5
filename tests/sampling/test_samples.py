"""Positions, locations, speeds and pairs, against values worked out by hand."""

from pathlib import Path

import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import CBC, NINE, cbc, records, spans, still, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
TABLE = 'files = "t.csv"\nstart = "2022-05-12 09:00"\nfps = 2\n'


def distance(name):
    return sum((end - start) / 1000 * speed for _, start, end, speed in records(name))


def test_no_speed_across_a_gap():
    table("t.csv", "frame,animal,x,y", [(0, "A", 0, 0), (1, "A", 1, 0), (122, "A", 500, 0)])
    tracks(TABLE)
    assert records("A/speed") == [("d20220512", NINE + 500, NINE + 1000, 2.0)]
    assert distance("A/speed") == 1


def test_distance_is_the_same_by_zone_by_hour_and_in_total():
    table("t.csv", "frame,animal,x,y,zone", [(n, "A", n, 0, "floor") for n in range(100)])
    tracks(TABLE.replace("09:00", "09:59:40"))
    samples = behavgenome.load_samples("out").assign(px=lambda s: s.speed * (s.end - s.start) / 1000)
    assert samples.groupby("location").px.sum().to_dict() == {"floor": 99}
    assert samples.groupby(samples.start // 3_600_000).px.sum().to_dict() == {9: 39, 10: 60}
    assert distance("A/speed") == 99


def test_missing_frames_and_short_dropouts_do_not_split_a_visit():
    cbc(still([n for n in range(600) if n % 20 and not 300 <= n < 310]) + still(range(700, 710)))
    tracks()
    assert spans("BM/location") == [(0, 30_000), (31_000, 60_000), (70_000, 71_000)]
    visits = behavgenome.load_visits("out")
    assert list(zip(visits.end - visits.start, visits.visible_ms, strict=True)) == [(60_000, 59_000), (1000, 1000)]


def test_a_bin_has_the_mean_position_and_the_commonest_location_with_ties_to_the_first():
    places = ["b", "a", "a", "b", None, "z", "a", "z", "a", "a"]
    cbc([(n, 1, place, n, 2 * n) for n, place in enumerate(places)])
    tracks(CBC + "px_per_cm = 2")
    samples = behavgenome.load_samples("out")
    assert samples[["x", "y", "location", "unit", "area"]].values.tolist() == [
        [1, 2, "b", "cm", 25],
        [3.5, 7, "a", "cm", 25],
    ]
    assert samples.speed[1] == pytest.approx(2 * (2.5**2 + 5**2) ** 0.5)


def test_a_bin_that_spans_two_clips_is_one_sample():
    table("p/a.csv", "timestamp,animal,x,y", [(f"2022-05-12 09:00:00.{n}", "A", 10, 0) for n in range(3)])
    table("p/b.csv", "timestamp,animal,x,y", [(f"2022-05-12 09:00:00.{n}", "A", 20, 0) for n in range(3, 5)])
    tracks('files = "p"')
    assert behavgenome.load_samples("out")[["x", "rows"]].values.tolist() == [[14, 5]]


def two_cameras():
    cbc([*still(range(10), x=10), *still(range(10, 20), x=11)], camera="left")
    cbc(
        [*still(range(5), x=90), *still(range(5, 10), location="floor", x=90), *still(range(15, 25), x=90)],
        camera="right",
    )


def test_cameras_must_agree_by_default():
    two_cameras()
    account = tracks()
    assert spans("BM/visible") == [(0, 500), (1500, 2000)]
    assert behavgenome.load_samples("out").x.tolist() == [10, 11]
    assert account.set_aside == {"cameras disagree": 10, "not seen by every camera": 10}
    tracks(CBC + 'position_camera = "Right"')
    assert behavgenome.load_samples("out").x.tolist() == [90, 90]


def test_any_camera_will_do_on_request_but_speeds_never_mix_them():
    two_cameras()
    tracks(CBC + 'agreement = "any"')
    assert spans("BM/visible") == [(0, 2500)]
    assert [value for *_, value in records("BM/speed")] == [0, 2, 0]


def test_a_camera_that_was_off_does_not_veto_and_one_that_saw_nothing_does():
    cbc(still(range(5)), "20220512_090000")
    cbc(still(range(5)), "20220512_091000")
    cbc([], "20220512_091000", "right")
    tracks()
    assert spans("BM/visible") == [(0, 500)]


def test_moving_includes_the_threshold():
    table("t.csv", "frame,x,y", [(n, x, 0) for n, x in enumerate([0, 4, 9, 15, 15])])
    account = tracks(TABLE + "moving_speed = 10")
    assert spans("animal/moving") == [(1000, 2000)]
    assert "at least 10 px/s" in str(account)


def test_animals_are_joined_by_name_and_not_by_order():
    table("t.csv", "frame,animal,x,y", [(0, "B", 4, 5), (0, "A", 1, 1), (1, "a ", 1, 1), (1, "b", 7, 9)])
    tracks(TABLE)
    assert [value for *_, value in records("A--B/distance")] == [5, 10]
    assert [value for *_, value in records("B/speed")] == [10]
    assert not Path("out/tracks/A--B/proximity.bed").exists()  # unknown without zones, which is not "never"


def test_proximity_is_by_ungrouped_zone_or_by_a_set_distance():
    places = [("perch", "perch", 50), ("hose", "pole", 5), (None, None, 5)]
    cbc([row for n, (a, b, x) in enumerate(places) for row in [(5 * n, 1, a, 0, 1), (5 * n, 2, b, x, 1)]])
    groups = '[[zones]]\ngroups = { enrichment = ["hose", "p*e"] }'
    tracks(rest=groups)
    assert spans("BC--BM/proximity") == [(0, 500)]
    assert [label for *_, label in records("BC/location")] == ["perch", "enrichment", "other"]
    tracks(top="proximity_distance = 5")
    assert spans("BC--BM/proximity") == [(500, 1500)]


def test_a_large_group_has_every_pair_and_distances_only_on_request():
    table("t.csv", "frame,animal,x,y,zone", [(0, name, 1, 1, "floor") for name in "ABCDEF"])
    tracks(TABLE)
    assert len(list(Path("out/tracks").glob("*--*/proximity.bed"))) == 15
    assert not list(Path("out/tracks").glob("*/distance.*"))
    tracks(TABLE, top="distance_tracks = true")
    assert len(list(Path("out/tracks").glob("*/distance.bw"))) == 15


def test_doubtful_rows_are_counted_and_never_guessed():
    cbc(
        [
            (0, 0, "a", 1, 1),
            (1, 3, "a", 1, 1),
            (2, 1, None, None, None),
            (3, 1, "a", 1, 1),
            (3, 1, "b", 9, 9),
            *still([7, 7]),
        ]
    )
    account = tracks()
    assert account.set_aside == {
        "identity unsure or no track": 2,
        "one animal in two places": 2,
        "no position": 1,
        "repeated row": 1,
    }
    assert spans("BM/visible") == [(500, 1000)]


def mot_clips():
    write("p/a_20220512_090000.txt", "1,1,0,0,2,2,-1,-1,-1,-1\n1,2,50,0,2,2,-1,-1,-1,-1\n2,-1,0,0,2,2,-1,-1,-1,-1\n")
    write("p/a_20220512_090100.txt", "1,1,50,0,2,2,-1,-1,-1,-1\n1,2,0,0,2,2,-1,-1,-1,-1\n")


def test_track_numbers_are_not_animals_until_the_study_names_them():
    mot_clips()
    with pytest.raises(InputError, match=r"not named in the study: 4; identity unsure or no track: 1") as stop:
        tracks('files = "p"\nfps = 2')
    assert "not named in the study, so their rows are set aside: 1, 2" in str(stop.value)


def test_the_next_clip_may_reuse_a_track_number_for_another_animal():
    mot_clips()
    assert len(behavgenome.convert("p", "out", fps=2).animals) == 4
    names = '{ "a_20220512_090000:1" = "A", "a_20220512_090000:2" = "B", 1 = "B", 2 = "A" }'
    tracks(f'files = "p"\nfps = 2\nmin_confidence = 0.5\nanimals = {names}')
    assert behavgenome.load_samples("out").groupby("animal").x.agg(set).to_dict() == {"A": {1}, "B": {51}}


def test_tracks_of_two_classes_are_kept_apart():
    write("m.txt", "1,1,0,0,2,2,0.9,0,-1\n1,1,50,0,2,2,0.9,1,-1\n")
    assert behavgenome.convert("m.txt", "out", fps=2).animals.animal.tolist() == ["class_0_track_1", "class_1_track_1"]


def test_an_only_track_is_not_guessed_to_be_one_of_two_animals():
    write("m.txt", "1,5,0,0,2,2,1\n")
    assert tracks('files = "m.txt"\nfps = 2\nanimals = ["A"]').rows_used == 1
    with pytest.raises(InputError, match="track not named in the study: 1"):
        tracks('files = "m.txt"\nfps = 2\nanimals = ["A", "B"]')


def moves():
    for day in ("12", "13"):
        cbc(still(range(5)) + still(range(5), 2), f"202205{day}_090000", folder="one")
        cbc(still(range(5)) + still(range(5), 2), f"202205{day}_090000", folder="two")
    section = 'files = "{}"\ncage = "{}"\nfps = 10\nanimals = {}\n{}'.format
    return "[[recordings]]\n".join(
        [
            section("one", "north", '{ 1 = "A", 2 = "B" }', "until = 2022-05-12\n"),
            section("one", "north", '{ 1 = "A" }', "from = 2022-05-13\n"),
            section("two", "south", '{ 1 = "C" }', "until = 2022-05-12\n"),
            section("two", "South", '{ 1 = "C", 2 = "B" }', "from = 2022-05-13\n"),
        ]
    )


def test_an_animal_moves_between_cages_and_takes_its_events_along():
    tracks(moves(), log="start,event,cage\n2022-05-12 22:00,clean,south\n2022-05-13 03:00,toy,South\n")
    assert [row[0] for row in records("A--B/proximity")] == ["d20220512"]
    assert [row[0] for row in records("B--C/proximity")] == ["d20220513"]
    assert not Path("out/tracks/A--C").exists()
    assert [[row[3] for row in records(f"{who}/events")] for who in "ABC"] == [[], ["toy"], ["clean", "toy"]]


def test_an_animal_cannot_be_in_two_cages():
    with pytest.raises(InputError, match="'B' is recorded in the cages 'south' and 'north' at once"):
        tracks(moves().replace('{ 1 = "A" }', '{ 1 = "A", 2 = "B" }'))


def test_time_away_and_excluded_is_not_recorded_and_its_rows_are_counted():
    cbc([(n, who, "perch", n, 0) for n in range(100) for who in (1, 2)])
    account = tracks(
        log="start,end,event,animal\n2022-05-12 09:00:02,2022-05-12 09:00:04,Surgery,BM\n",
        rest='away = ["surgery"]\n[[exclude]]\nfrom = 2022-05-12 09:00:09\nuntil = "2022-05-12 10:00"',
    )
    assert spans("BM/recorded") == spans("BM/visible") == spans("BC--BM/proximity") == [(0, 2000), (4000, 9000)]
    assert total("BC/visible") == 9000
    assert 4000 not in [start for start, _ in spans("BM/speed")]
    assert account.set_aside == {"away": 20, "excluded": 20}
    assert len(behavgenome.load_samples("out", "2022-05-12")) == 14 + 18
