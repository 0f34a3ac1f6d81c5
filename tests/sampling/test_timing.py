"""When detections happened, and when the camera ran."""

import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import CBC, HOUR, NINE, cbc, records, spans, still, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
TABLE = 'format = "table"\nfiles = "t.csv"\nstart = "2022-05-12 09:00"\n'


def test_stamps_win_over_fps_and_a_jump_is_a_gap():
    table("t.csv", "frame,time,animal,x,y", [(n, t, "A", n, 0) for n, t in enumerate([0, 0.028, 0.056, 2.0])])
    tracks(TABLE + "fps = 36")
    assert spans("A/visible") == spans("A/recorded") == [(0, 84), (2000, 2028)]
    assert records("A/speed") == []


def test_clips_of_different_frame_counts_both_end_at_600_s():
    cbc(still([21599]), "20220512_090000")
    cbc(still([21899]), "20220512_100000")
    table(
        "clips.csv",
        "clip,frames,seconds",
        [("CamMod_1_20220512_090000.h264", 21600, 600), ("CamMod_1_20220512_100000", 21900, 600)],
    )
    tracks(CBC + 'clips = "clips.csv"')
    assert spans("BM/visible") == [(599_500, 600_000), (HOUR + 599_500, HOUR + 600_000)]
    assert spans("BM/recorded") == [(0, 600_000), (HOUR, HOUR + 600_000)]


def dlc(name, frames):
    head = "scorer,s,s,s\nbodyparts,nose,nose,nose\ncoords,x,y,likelihood\n"
    write(name, head + "".join(f"{n},5,5,0.9\n" for n in range(frames)))


def test_a_file_that_holds_every_frame_gives_its_own_rate_unless_it_is_short():
    for minute, frames in ((0, 98), (1, 103), (2, 50)):
        dlc(f"p/v_20220512_090{minute}00.csv", frames)
    tracks('files = "p"\nfps = 10\nclip_seconds = 10')
    assert spans("animal/visible") == [(0, 10_000), (60_000, 70_000), (120_000, 125_000)]


def test_a_frame_just_past_the_end_speeds_the_clip_up_and_one_far_past_is_refused():
    cbc(still([6100]))
    tracks()
    assert spans("BM/visible") == [(599_500, 600_000)]
    cbc(still([0, 7000]))
    with pytest.raises(InputError, match=r"left.csv, row 3: frame 7000 is past the end .* 600 s.*fps"):
        tracks()


@pytest.mark.parametrize("frame", [10**12, -1, 1.5, None])
def test_an_impossible_frame_is_named(frame):
    cbc(still([0, frame]))
    with pytest.raises(InputError, match="row 3: the frame number is"):
        tracks()


def test_where_clips_overlap_the_later_one_wins():
    cbc(still(range(5980, 6000), location="perch"), "20220512_090000")
    cbc(still(range(20), location="floor"), "20220512_090959")
    account = tracks()
    assert [(a - NINE, b - NINE, label) for _, a, b, label in records("BM/location")] == [
        (598_000, 599_000, "perch"),
        (599_000, 601_000, "floor"),
    ]
    assert total("BM/recorded") == 1_199_000
    assert account.set_aside == {"clip overlaps or repeats another": 10}


def test_a_clip_present_twice_counts_once():
    cbc(still(range(20)))
    cbc(still(range(20)), folder="p/copy")
    account = tracks(CBC.replace("p/*", "p/**/*"))
    assert (total("BM/visible"), total("BM/recorded")) == (2000, 600_000)
    assert (account.rows_used, account.set_aside) == (20, {"clip overlaps or repeats another": 20})


def test_two_different_clips_at_one_time_are_refused():
    cbc(still(range(20)))
    cbc(still(range(20), x=500), folder="p/cage2")
    with pytest.raises(InputError, match="starts at the same time as"):
        tracks(CBC.replace("p/*", "p/**/*"))


def test_each_animal_may_have_a_file_of_its_own():
    for name in "AB":
        table(f"{name}.csv", "time,animal,x,y", [(t / 2, name, ord(name), 0) for t in range(4)])
    tracks('files = "?.csv"\nstart = "2022-05-12 09:00"')
    assert records("A--B/distance") == [("d20220512", NINE + t, NINE + t + 500, 1.0) for t in range(0, 2000, 500)]


def test_a_clip_with_no_rows_is_recorded_time():
    cbc([])
    account = tracks()
    assert spans("BM/recorded") == spans("BC/recorded") == [(0, 600_000)]
    assert account.animals["visible_share"].tolist() == [0, 0]


def test_a_camera_on_utc_lines_up_with_a_local_log():
    cbc(still(range(10)), "20220512_080000")
    tracks(CBC + 'camera_timezone = "UTC"', log="start,end,event\n2022-05-12 09:00,2022-05-12 09:00:01,toy")
    assert spans("BM/visible") == spans("BM/events") == [(0, 1000)]


@pytest.mark.parametrize(("day", "hours", "noon"), [("20220327", 23, 11), ("20221030", 25, 13)])
def test_clock_change_days(here, day, hours, noon):
    cbc(still([0]), f"{day}_120000")
    tracks(top='lights = { on = "12:00", off = "7pm" }')
    assert (here / "out/genome/chrom.sizes").read_text() == f"d{day}\t{hours * HOUR}\n"
    assert records("BM/visible")[0][1] == noon * HOUR
    assert spans("light", 0) == [(noon * HOUR, (noon + 7) * HOUR)]
    assert total("dark") == (hours - 7) * HOUR


def test_a_clip_named_in_the_hour_that_happens_twice_needs_an_offset():
    cbc(still([0]), "20221030_013000")
    with pytest.raises(InputError, match=r"happens twice.*clips table"):
        tracks()
    write("clips.csv", "clip,start\nCamMod_1_20221030_013000,2022-10-30 01:30+00:00\n")
    tracks(CBC + 'clips = "clips.csv"')
    assert records("BM/visible")[0][1] == 2.5 * HOUR


@pytest.mark.parametrize("next_clip", [False, True])
def test_midnight_splits_tracks_but_not_speed_or_visits(next_clip):
    walk = [(frame, 1, "perch", frame, 0) for frame in range(20)]
    if next_clip:
        cbc([(5990 + frame, *rest) for frame, *rest in walk[:10]], "20220512_235000")
        cbc([(frame - 10, *rest) for frame, *rest in walk[10:]], "20220513_000000")
    else:
        cbc(walk, "20220512_235959")
    tracks()
    assert records("BM/location") == [("d20220512", 86_399_000, 86_400_000, "perch"), ("d20220513", 0, 1000, "perch")]
    assert [(start, value) for _, start, _, value in records("BM/speed")] == [(86_399_500, 10), (0, 10), (500, 10)]
    assert behavgenome.load_visits("out")["id"].tolist() == [0, 0]


def test_the_last_bin_is_clipped_to_the_day():
    cbc(still(range(5999, 6000)), "20220512_235000")
    tracks(top="bin_ms = 700")
    assert records("BM/visible") == [("d20220512", 86_399_600, 86_400_000, "visible")]


def test_a_recording_with_no_date_is_a_chromosome_and_goes_on_after_a_day(here):
    table("trial 1.csv", "time,x,y", [(t, 1, 1) for t in (0, 0.5, 86_399.5, 86_400, 86_400.5)])
    behavgenome.convert("trial 1.csv", "out")
    assert (here / "out/genome/chrom.sizes").read_text() == "r_trial_1\t86400000\nr_trial_1_002\t1000\n"
    assert records("animal/speed")[1][:3] == ("r_trial_1_002", 0, 500)


def test_rows_further_apart_than_a_bin_are_not_half_unseen():
    table("t.csv", "time,x,y", [(t, 3 * t, 0) for t in range(0, 20, 2)])
    with pytest.raises(InputError, match="bin_ms = 2000"):
        tracks(TABLE)
    assert behavgenome.convert("t.csv", "out").animals["visible_share"].tolist() == [1]
    assert {value for *_, value in records("animal/speed")} == {3}


def test_a_name_pattern_gives_start_camera_and_animal():
    dlc("p/Ada/12.05.22 09h00 topDLC_resnet50_xshuffle1_100.csv", 10)
    tracks('files = "p/*/*.csv"\nfps = 10\nname_pattern = "{animal}/%d.%m.%y %Hh%M {camera}"')
    assert spans("Ada/visible") == [(0, 1000)]
    assert behavgenome.load_samples("out")["camera"].unique().tolist() == ["top"]


def test_a_clip_marked_failed_is_not_recorded():
    write("p/prediction_CamMod_1_20220512_090000_left.csv", "")
    cbc(still([0]), "20220512_091000")
    write("clips.csv", "clip,seconds,status\nCamMod_1_20220512_090000_left,600,Failed\n")
    tracks(CBC + 'clips = "clips.csv"')
    assert spans("BM/recorded") == [(600_000, 1_200_000)]
    assert behavgenome.load_coverage("out")["status"].tolist() == ["failed"] * 2 + ["recorded"] * 2
