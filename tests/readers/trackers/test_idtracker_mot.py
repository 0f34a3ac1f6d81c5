"""idtracker.ai's sessions as the program itself wrote them, and MOT's flags."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import behavgenome
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from behavgenome.readers import idtracker_session
from behavgenome.readers.trackers import formats
from tests.helpers import TESTS, spans, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
SESSIONS = TESTS / "cases/idtracker"
PAIR = "session_pair_20220512_090000/trajectories"


@pytest.fixture
def sessions(here):
    shutil.copytree(SESSIONS, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("form", [".h5", ".npy", ".pickle", ".parquet", "_tidy.csv", "_csv/trajectories.csv"])
def test_each_form_gives_the_names_the_rate_and_the_size(sessions, form):
    path = Path(f"{PAIR}/trajectories{form}")
    (clip,) = reading.read(Recording(), formats.gather("idtracker", [path], Path())[path])
    assert (clip.fps, clip.frames, clip.frame_size, clip.labels, clip.unread) == (30, 30, (640, 480), "names", [])
    tracks(f'files = "{path}"')
    assert (spans("Ada/visible"), spans("Bo/visible"), spans("Bo/recorded")) == ([(0, 1000)], [(0, 500)], [(0, 1000)])
    assert behavgenome.load_samples("out").speed.dropna().tolist() == pytest.approx([6])


def test_a_session_is_read_once_whatever_the_pattern_matches(sessions):
    write(f"{PAIR}/../session.json", "{}")
    write(f"{PAIR}/../accumulation/model_params.json", "{}")
    account = tracks('files = "session_pair*/**"')
    assert (account.rows_used, total("Ada/recorded")) == (45, 1000)


def test_convert_takes_a_sessions_folder(sessions):
    assert behavgenome.convert(Path(PAIR).parent, "out").rows_used == 45
    assert spans("Bo/visible") == [(0, 500)]


def test_one_animal_has_other_headings(sessions):
    tracks('files = "session_lone*/**"\nanimals = ["Cy"]')
    samples = behavgenome.load_samples("out")
    assert samples.x.tolist() == pytest.approx([101.4, 104.4])
    assert (set(samples.animal), spans("Cy/recorded")) == ({"Cy"}, [(0, 1000)])


def test_a_csv_without_its_attributes_goes_by_its_times():
    table("t.csv", "time,trajectories1,trajectories2", ((f"{n / 30:.3f}", 300 + n / 5, 300) for n in range(300)))
    behavgenome.convert("t.csv", "out", animals=["Cy"])
    assert total("Cy/visible") == 10_000
    assert behavgenome.load_samples("out").speed.mean() == pytest.approx(6, rel=1e-3)


def test_rows_deleted_from_a_csv_do_not_shift_the_rest(sessions):
    path = Path(PAIR, "trajectories_csv/trajectories.csv")
    header, *rows = path.read_text().splitlines()
    write(path, "\n".join([header, *rows[15:]]))
    tracks(f'files = "{path}"')
    assert spans("Ada/visible") == [(500, 1000)]


def test_numbered_identities_hold_for_one_video_only():
    Path("t.pickle").write_bytes(pickle.dumps({"trajectories": np.arange(4.0).reshape(1, 2, 2)}, 5))
    (clip,) = reading.read(Recording(), [Path("t.pickle")])
    assert (clip.labels, clip.rows["track", "x", "y"].rows()) == ("tracks", [("1", 0, 1), ("2", 2, 3)])


def test_the_validated_result_of_an_older_session_wins_and_other_files_are_left_alone():
    own = ["validated.npy", "with_gaps.npy", "without_gaps.npy", "without_gaps_csv/areas.csv"]
    best, *rest = (Path("session_v/trajectories", name) for name in own)
    others = map(Path, ["session_v/boris.csv", "session_1/mouse.csv", "session_1/areas.csv", "b/trajectories.csv"])
    assert idtracker_session.spare_files([*rest, best, *others]) == dict.fromkeys(rest, best)
    assert [idtracker_session.video_name(path) for path in (best, Path("session_1/mouse.csv"))] == ["v", None]


def boxes(first, second, tail=(1, 1.0)):
    rows = [
        (n, track, x, x, 20, 20, flag, *tail) for n in (1, 2) for track, x, flag in ((1, 90, first), (2, 490, second))
    ]
    path = write("gt.txt", "".join(",".join(map(str, row)) + "\n" for row in rows))
    return reading.read(Recording(), [path])[0]


def test_boxes_flagged_0_in_ground_truth_are_set_aside():
    clip = boxes(1, 0)
    assert (clip.rows["x"].to_list(), clip.set_aside) == ([100, 100], {"flagged 0 in the ground truth": 2})
    assert len(behavgenome.convert("gt.txt", "out", fps=2).animals) == 1


@pytest.mark.parametrize("confidences", [(0.9, 0), (0, 0), (-1, -1), (1, 1)])
def test_a_trackers_confidence_is_no_flag(confidences):
    assert len(boxes(*confidences).rows) == 4


def test_columns_past_the_ten_of_mot_are_named():
    assert boxes(1, 1, (-1, -1, -1)).unread == []
    assert [(one.heading, one.values) for one in boxes(1, 1, (-1, -1, -1, "Ada")).unread] == [("column 11", ("Ada",))]
