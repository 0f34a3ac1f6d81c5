"""What only a camera's clips together can show: reused numbers, overlaps, other sizes, and files that end early."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.core.tables import Clip
from behavgenome.readers.trackers import native
from tests.helpers import CBC, CBC_HEADER, HOUR, cbc, spans, still, study, table, total, tracks, write
from tests.nextflow import planned, task

pytestmark = pytest.mark.usefixtures("here")
MOT = 'files = "m/*.txt"\nfps = 10\n'
PAIR = 'animals = { 1 = "BM", 2 = "BC" }\n'


def mot(minute, first=1):
    """The animal at x = 100 has the number `first`, and the one at 500 the other."""
    rows = (f"{n},{track},{x},10,20,20,0.9\n" for n in range(1, 21) for track, x in ((first, 90), (3 - first, 490)))
    write(f"m/v_20220512_09{minute:02}00.txt", "".join(rows))


def dlc(name, individuals, frames=20):
    levels = {"scorer": ["s"] * 3, "individuals": None, "bodyparts": ["nose"] * 3, "coords": ["x", "y", "likelihood"]}
    head = [[level, *(c for one in individuals for c in cells or [one] * 3)] for level, cells in levels.items()]
    rows = [[n, *(c for k in range(len(individuals)) for c in (100 * k + 5, 5, 0.9))] for n in range(frames)]
    write(name, "".join(",".join(map(str, row)) + "\n" for row in head + rows))


def mean_x():
    return behavgenome.load_samples("out").groupby("animal").x.mean().to_dict()


def test_track_numbers_are_not_animals_across_clips():
    mot(0)
    tracks(MOT + PAIR)
    mot(10, first=2)
    with pytest.raises(InputError, match=r'afresh.*stable_ids = true.*"v_20220512_091000:1" = "NAME"'):
        tracks(MOT + PAIR)
    tracks(MOT + 'animals = { 1 = "BM", 2 = "BC", "v_20220512_091000:2" = "BM", "v_20220512_091000:1" = "BC" }')
    assert mean_x() == {"BM": 100, "BC": 500}


@pytest.mark.parametrize(("naming", "names"), [(PAIR, ["BM", "BC"]), ("keep_unnamed = true\n", ["track_1", "track_2"])])
def test_the_study_may_say_that_the_numbers_hold(naming, names):
    mot(0), mot(10)
    tracks(MOT + naming + "stable_ids = true")
    assert mean_x() == dict(zip(names, [100, 500], strict=True))


def test_an_entry_for_each_clip_says_whom_its_numbers_mean():
    mot(0), mot(10, first=2)
    second = '[[recordings]]\nfiles = "m/*091000.txt"\nfps = 10\nanimals = { 2 = "BM", 1 = "BC" }'
    tracks(MOT.replace("*", "*090000") + PAIR, rest=second)
    assert mean_x() == {"BM": 100, "BC": 500}


@pytest.mark.parametrize("naming", ["", 'animals = { individual1 = "BM", individual2 = "BC" }'])
def test_deeplabcut_counts_its_individuals_afresh_too(naming):
    for minute in "01":
        dlc(f"d/v_20220512_09{minute}000.csv", ["individual1", "individual2"])
    with pytest.raises(InputError, match=r"'individual1' is taken for the same animal.*stable_ids"):
        tracks(f'files = "d"\nfps = 10\n{naming}')
    behavgenome.convert("d", "out", fps=10)
    assert len(mean_x()) == 4


@pytest.mark.parametrize("individuals", [["Ada", "Bo"], ["Rat12", "Rat15"], ["individual1"]])
def test_names_and_an_only_animal_hold_across_clips(individuals):
    for minute in "01":
        dlc(f"d/v_20220512_09{minute}000.csv", individuals)
    tracks('files = "d"\nfps = 10')
    assert list(mean_x()) == individuals


def walk(name, seconds, since=0, y=0):
    table(name, "frame,x,y", [(n, 100 + 80 * np.sin((n / 10 + since) / 3), y + 5) for n in range(seconds * 10)])


def test_two_animals_files_under_one_pattern_stop_the_run():
    walk("w/v_20220512_090000.csv", 60), walk("w/v_20220512_090002.csv", 60, y=200)
    with pytest.raises(InputError, match=r"090000.csv: 58 s of this clip's 60 s are also in .*090002.*{animal}"):
        tracks('files = "w"\nfps = 10')
    assert tracks('files = "w"\nfps = 10\nallow = "overlaps"').set_aside == {"clip overlaps or repeats another": 580}


@pytest.mark.parametrize("fps", [5, 8.3])
def test_a_rate_that_is_too_low_stops_the_run(fps):
    for minute in range(3):
        walk(f"w/v_20220512_090{minute}00.csv", 60, since=60 * minute)
    with pytest.raises(InputError, match="correct fps"):
        tracks(f'files = "w"\nfps = {fps}')


def test_clips_that_show_the_same_movements_may_overlap():
    walk("w/v_20220512_090000.csv", 60), walk("w/v_20220512_090020.csv", 60, since=20, y=1)
    tracks('files = "w"\nfps = 10')
    assert spans("animal/visible") == [(0, 80_000)]


def test_a_camera_that_starts_again_early_is_no_overlap():
    cbc(still(range(1000))), cbc(still(range(1000), x=300), "20220512_090140")
    assert tracks().set_aside == {}
    assert spans("BM/recorded") == [(0, 700_000)]


def sized(name, size):
    rows = pl.DataFrame({"frame": range(20), "x": 5.0, "y": 5.0})
    native.write(Clip(rows, frames=20, fps=10, frame_size=size), write(name, ""))


def test_a_stated_frame_size_that_changes_stops_the_run():
    sized("s/v_20220512_090000.parquet", (1280, 720)), sized("s/v_20220513_090000.parquet", (640, 360))
    with pytest.raises(InputError, match=r"are 640 by 360, and those of .* are 1280 by 720.*allow = "):
        tracks('files = "s"')
    assert tracks('files = "s"\nallow = ["frame_sizes"]').days == 2
    entry = 'files = "s/*12_09*"\nanimals = ["A"]\npx_per_cm = 10'
    assert tracks(entry, rest="[[recordings]]\n" + entry.replace("12", "13").replace("10", "5")).days == 2


def test_sessions_may_be_cropped_a_little_differently():
    sized("s/a.parquet", (600, 610)), sized("s/b.parquet", (604, 598))
    assert tracks('files = "s"').clips == 2


@pytest.mark.parametrize(
    ("low", "high", "warned"),
    [((50, 25), (600, 350), True), ((100, 50), (300, 200), False), ((700, 400), (1200, 700), False)],
)
def test_a_day_at_half_the_size_is_named_and_an_animal_in_a_corner_is_not(low, high, warned):
    turn = np.linspace(0, 4 * np.pi, 600)
    for day, (a, b) in {12: ((100, 50), (1200, 700)), 13: (low, high), 14: ((100, 50), (1200, 700))}.items():
        path = np.add(a, b) / 2 + np.subtract(b, a) / 2 * np.c_[np.cos(turn), np.sin(turn)]
        table(f"w/v_202205{day}_090000.csv", "frame,x,y", [(n, *place) for n, place in enumerate(path)])
    notes = " ".join(tracks('files = "w"\nfps = 10').notes)
    assert ("positions on d20220513 span 50% of their usual" in notes) is warned


@pytest.mark.parametrize("frames", [600, 0])
def test_a_file_that_ends_early_beside_a_whole_twin_is_no_hiding_animal(frames):
    cbc(still(range(6000)), camera="right")
    cut = cbc(still(range(frames)))
    if not frames:
        cut.write_text(CBC_HEADER + "\n")
    account = tracks()
    coverage = behavgenome.load_coverage("out").query("animal == 'BM' and camera == 'left'")
    assert (coverage.end - coverage.start).sum() == frames * 100
    assert total("BM/visible") == total("BM/recorded") == 600_000
    assert f"CamMod_1_20220512_090000_left at {frames // 10} s" in " ".join(account.notes)


def test_an_animal_that_hides_from_one_camera_is_no_cut_file():
    for start, frames in (("090000", range(600)), ("091000", []), ("092000", range(3000, 6000))):
        cbc(still(range(6000)), f"20220512_{start}", "right"), cbc(still(frames), f"20220512_{start}")
    assert not tracks().notes
    assert total("BM/visible") == 360_000


def test_an_early_end_may_be_allowed_and_is_usual_where_both_cameras_have_it():
    cbc(still(range(600))), cbc(still(range(600)), camera="right")
    assert not tracks().notes
    cbc(still(range(6000)), camera="right")
    assert not tracks(CBC + 'allow = ["early_ends"]').notes
    assert total("BM/visible") == 60_000


def test_a_pose_file_with_fewer_frames_than_its_video_is_recorded_only_so_far():
    dlc("d/v_20220512_090000.csv", ["A"], frames=100)
    write("clips.csv", "clip,frames,seconds\nv_20220512_090000,1000,100\n")
    assert "only 100 of the 1,000 frames" in " ".join(tracks('files = "d"\nclips = "clips.csv"').notes)
    assert spans("A/recorded") == [(0, 10_000)]
    write("clips.csv", "clip,seconds\nv_20220512_090000,100\n")
    with pytest.raises(InputError, match="100 frames take 10 s at 10 a second, but the clips table says 100 s"):
        tracks('files = "d"\nfps = 10\nclips = "clips.csv"')


def test_a_long_pose_file_that_starts_before_from_counts():
    dlc("d/v_20220512_090000.csv", ["A"], frames=14_400)
    assert not tracks('files = "d"\nfps = 2\nclip_seconds = 600\nfrom = "2022-05-12 09:30"').notes[1:]
    assert spans("A/visible") == [(HOUR // 2, 2 * HOUR)]


def test_a_wrong_setting_is_not_passed_over_as_a_bad_file():
    cbc(still(range(100)))
    cbc(still(range(5000, 9000)), "20220512_091000")
    with pytest.raises(InputError, match="frame 8999 is past the end") as stop:
        tracks(keep_going=True)
    assert "keep-going" not in str(stop.value)
    (batch,) = planned()["clips"]
    with pytest.raises(InputError, match=r"^p/prediction_CamMod_1_20220512_091000_left.csv, row \d+: frame 8999"):
        task("clips", batch["job"], files=batch["files"])
    cbc(still([0, 8999]), "20220512_091000")
    assert "091000_left failed" in tracks(keep_going=True).notes[0]


def autumn(step, name):
    """Round-the-clock clips from 00:00 to 03:00 UTC, less an hour. Returns their starts in that day's coordinates."""
    starts = range(7, 4 * 3600, step)
    for number, second in enumerate(starts):
        moment = datetime(2022, 10, 29, 23, tzinfo=UTC) + timedelta(seconds=second)
        rows = [(frame, number + 1, 1) for frame in range(2)]
        table(f"w/{name.format(number, moment.astimezone(ZoneInfo('Europe/London')))}.csv", "frame,x,y", rows)
    return [second * 1000 for second in starts]


@pytest.mark.parametrize(("step", "name"), [(601, "v_{1:%Y%m%d_%H%M%S}"), (1200, "v{0}_{1:%Y%m%d_%H%M%S}")])
def test_the_order_of_clips_places_them_in_the_hour_that_happens_twice(step, name):
    starts = autumn(step, name)
    tracks('files = "w"\nfps = 2')
    samples = behavgenome.load_samples("out").groupby("x").start.min()
    assert samples.tolist() == starts


def test_clips_that_overwrote_each_other_in_that_hour_stay_a_question():
    autumn(1200, "v_{1:%Y%m%d_%H%M%S}")
    with pytest.raises(InputError, match="happens twice"):
        tracks('files = "w"\nfps = 2', keep_going=True)


def test_an_animal_in_a_name_may_hold_underscores():
    for name in ("EPM_1", "EPM_2"):
        walk(f"w/{name}_20220512_090000.csv", 1)
    tracks('files = "w"\nfps = 10\nname_pattern = "{animal}_%Y%m%d_%H%M%S"')
    assert list(mean_x()) == ["EPM_1", "EPM_2"]


@pytest.mark.parametrize(
    ("entry", "rest", "why"),
    [
        (MOT, "", "track not named in the study"),
        (MOT + PAIR + "min_confidence = 0.95\nclip_seconds = 2", "", "low confidence"),
        (MOT + PAIR, '[[exclude]]\nfrom = "2022-05-12"\nuntil = "2022-05-12"', "excluded"),
    ],
)
def test_a_result_with_nothing_in_it_is_no_success(here, entry, rest, why):
    mot(0)
    with pytest.raises(InputError, match=rf"no row of the tracker files can be used \({why}: 40\)"):
        behavgenome.run(study(entry, rest=rest), "out")
    assert not (here / "out/tracks").exists()
