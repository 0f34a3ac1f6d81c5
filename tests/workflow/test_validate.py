import sys
from pathlib import Path
from subprocess import run

import polars as pl
import pytest
from pytest import approx

import behavgenome
from behavgenome import InputError
from behavgenome.workflow.validation.agreement import interval
from tests import helpers
from tests.helpers import command, table, write
from tests.video import made

HEADER = "clip,frame,animal,location"
PREDICTED = [
    ("a", 1, "BM", "perch"),  # right
    ("a", 2, "BM", "perch"),  # BC is there
    ("a", 3, "BM", "floor"),  # BM is elsewhere
    ("a", 4, "BC", "floor"),  # nobody is in view
    ("a", 5, None, "floor"),  # unsure
    ("a", 6, "BM", "floor"),  # not labelled
]
LABELLED = [
    ("a", 1, "BM", "perch"),
    ("a", 1, "BC", None),
    ("a", 2, "BC", "perch"),
    ("a", 2, "BM", "floor"),
    ("a", 3, "BM", "perch"),
    ("a", 4, "none", None),
    ("a", 5, "BC", "floor"),
    ("a", 6, None, None),
]
BY_HAND = {"identity": [2, 4], "location": [2, 4], "both": [1, 4], "found": [1, 5]}


def counts(result):
    return {name: [row["right"], row["of"]] for name, row in result.scores.iterrows()}


def test_tables_by_hand(here):
    result = behavgenome.validate(table("p.csv", HEADER, PREDICTED), table("l.csv", HEADER, LABELLED), out="v")
    assert counts(result) == BY_HAND
    animals = result.confusion.query("of == 'animal'").drop(columns="of").values.tolist()
    assert animals == [["BM", "BM", 2], ["BC", "(not in view)", 1], ["BM", "BC", 1]]
    assert result.tables["scores"].iloc[2, :3].tolist() == ["both", 1, 4]
    assert "1 frame not labelled yet" in str(result)
    assert Path("v/scores.tsv").read_text().splitlines()[3].startswith("both\t1\t4\t0.25\t")


def test_labels_as_a_spreadsheet_saves_them(here):
    rows = (f"videos\\A.mp4;{frame},0; {(who or '').lower()};{(at or 'NA').upper()}" for _, frame, who, at in LABELLED)
    labels = write("l.csv", "My labels\r\n\r\nVideo;Frame;Animal;Zone\r\n" + "\r\n".join(rows), "utf-16")
    assert counts(behavgenome.validate(table("p.csv", HEADER, PREDICTED), labels)) == BY_HAND


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", 1, "BM", "perch"), ("a", 1, "bm", "floor")], "row 3: 'bm' has a second location"),
        ([("a", 1, None, "perch")], "row 2: no animal is named"),
        ([("a", 1.5, "BM", "perch")], "row 2: the frame number is '1.5'"),
        ([("NA", 1, "BM", "perch")], "row 2: the clip has no name"),
        ([("a", 10**12, "BM", "perch")], "row 2: the frame number is '1000000000000'"),
        ([("b", 1, "BM", "perch")], "no labelled frame has a prediction"),
        ([("a", 1, "BM", None)], "l.csv: no animal in the labels has a location"),
        ([("a", 1, "2", "perch")], "the animals predicted are BM, and those labelled 2"),
    ],
)
def test_faulty_labels(here, rows, message):
    with pytest.raises(InputError, match=message):
        behavgenome.validate(table("p.csv", HEADER, PREDICTED), table("l.csv", HEADER, rows))


def test_a_table_is_not_scored_against_itself(here):
    with pytest.raises(InputError, match="against itself"):
        behavgenome.validate(table("p.csv", HEADER, PREDICTED))


def test_interval_is_wilsons_and_widens_when_errors_cluster():
    right = pl.Series([1.0] * 81 + [0.0] * 182)
    assert interval(right, pl.Series([0] * 263)) == approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998)
    low, high = interval(right, pl.Series(range(263)) // 27)
    assert low < 0.15 and high > 0.5


def test_the_published_validation(data):
    result = behavgenome.validate(data / "cbc/validation.csv")
    assert counts(result)["both"] == [440, 522]
    assert counts(result)["location"] == [503, 522]
    assert "84.3%" in command("validate", data / "cbc/validation.csv").stdout


def test_tud_campus(data):
    scores = behavgenome.validate(data / "mot/tud_campus_tracker.txt", data / "mot/tud_campus_gt.txt").scores
    # As py-motmetrics gives them.
    assert scores[["MOTA", "IDF1", "switches"]].tolist() == approx([0.5265, 0.5577, 7], abs=5e-5)
    assert scores[["HOTA", "DetA", "AssA"]].tolist() == approx([0.3913974, 0.4180470, 0.3691207])


def mot(name, rows):
    return write(name, "".join(f"{frame},{track},{x},0,10,10,{sure},-1,-1,-1\n" for frame, track, x, sure in rows))


def test_a_swap_halfway_by_hand(here):
    true = [(frame, track, 100 * track, 1) for frame in range(1, 11) for track in (1, 2)]
    swapped = [(frame, track if frame <= 5 else 3 - track, x, 1) for frame, track, x, _ in true]
    labels = mot("true.txt", [*true, (1, 9, 900, 0)])
    scores = behavgenome.validate(mot("p.txt", swapped), labels).scores
    assert scores[["MOTA", "IDF1", "HOTA", "labelled"]].tolist() == approx([0.9, 0.5, (1 / 3) ** 0.5, 20])
    assert behavgenome.validate("p.txt", labels, frames="5-").scores["HOTA"] == approx(1)
    far = mot("far.txt", [(frame, track, x + 30, 1) for frame, track, x, _ in true])
    assert behavgenome.validate(far, labels).scores[["MOTA", "IDF1", "HOTA"]].tolist() == [-1, 0, 0]
    assert behavgenome.validate(far, labels, distance=30).scores["MOTA"] == 1
    with pytest.raises(InputError, match="row 2: track '1' is twice in one frame"):
        behavgenome.validate(mot("twice.txt", [true[0], true[0]]), labels)


def test_absurd_tracks_and_ranges_are_refused(here):
    crowd = mot("crowd.txt", [(1, track, 100, 1) for track in range(1, 20_000)])
    with pytest.raises(InputError, match="row 1: track '1' is one of over 2,000 in a frame"):
        behavgenome.validate(crowd, mot("true.txt", [(1, 1, 100, 1)]))
    with pytest.raises(InputError, match="row 1: track '1' lies far outside"):
        behavgenome.validate(write("huge.txt", "1,1,0,0,1e308,1e308,1,-1,-1,-1\n"), "true.txt")
    with pytest.raises(InputError, match="is not a range of frames"):
        behavgenome.validate(crowd, "true.txt", frames=f"1-{10**30}")


def test_only_frames_that_were_looked_at_are_scored(here):
    made.save("d.parquet", *made.stored(made.bare(range(0, 60, 3), 1, 105, y=5.0), 60, stride=3))
    labels = mot("true.txt", [(frame, 1, 100, 1) for frame in range(1, 61)])
    assert behavgenome.validate("d.parquet", labels, distance=5).scores[["MOTA", "labelled"]].tolist() == [1, 20]


def test_a_run_is_scored_by_its_samples(here):
    helpers.cbc(helpers.still(range(10)) + helpers.still(range(10, 20), location="floor"))
    helpers.tracks()
    clip = "CamMod_1_20220512_090000_left.mp4"
    rows = [(clip, 9, "BM", "perch"), (clip, 10, "BM", "perch"), (clip, 30, "BC", "floor"), ("x", 1, "BM", "perch")]
    result = behavgenome.validate("out", table("l.csv", HEADER, rows))
    assert counts(result)["both"] == [1, 2] and counts(result)["found"] == [1, 3]
    assert "1 labelled frame outside the study's recorded time" in str(result)


def test_it_needs_none_of_the_video_extra(here):
    table("p.csv", HEADER, PREDICTED), table("l.csv", HEADER, LABELLED)
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "av", "cv2", "ultralytics"]))
import behavgenome
from behavgenome.video import track
print(behavgenome.validate("p.csv", "l.csv").scores["right"].tolist())
behavgenome.video.prepare("a.h264", "out")
"""
    done = run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[2, 2, 1, 1]\n"
    assert "Add the camera extra" in done.stderr
