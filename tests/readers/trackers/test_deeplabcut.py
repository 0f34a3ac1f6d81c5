"""DeepLabCut's own files, and animals that are told apart by the names of their keypoints."""

from pathlib import Path

import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.core.names import are_names
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from behavgenome.readers.clip_names import clip_name
from tests.helpers import TESTS, table, write

pytestmark = pytest.mark.usefixtures("here")
CASES = TESTS / "cases/deeplabcut"
VERSION_3 = "vDLC_Resnet50_demoMay2shuffle1_snapshot_200"


def read(path, **settings):
    (clip,) = reading.read(Recording(**settings), [Path(path)])
    return clip


def project(places, name="p.csv"):
    """A single-animal project's 20 frames, from each keypoint's x, y and step along x."""
    names = "".join(f",{point}" * 3 for point in places)
    head = f"scorer{',s' * 3 * len(places)}\nbodyparts{names}\ncoords{',x,y,likelihood' * len(places)}"
    rows = ([n, *(cell for x, y, step in places.values() for cell in (x + n * step, y, 0.99))] for n in range(20))
    return table(name, head, rows)


def pair(names, step=10):
    """Two bodies 5 px long, which walk towards each other."""
    return dict(
        zip(names.split(), [(105, 100, step), (100, 100, step), (705, 300, -step), (700, 300, -step)], strict=True)
    )


@pytest.mark.parametrize("suffix", ["h5", "csv"])
def test_version_3(suffix):
    clip = read(CASES / f"{VERSION_3}.{suffix}")
    assert clip.rows["track", "frame", "x"].rows() == [
        *(("individual1", n, 105 + n) for n in range(4)),
        *(("individual2", n, 305) for n in range(2)),
    ]
    assert (clip.frames, clip.labels, clip.unread) == (4, "tracks", [])
    assert any("from before tracking" in note for note in clip.notes)


def test_a_tracked_file_is_not_called_untracked():
    path = write(f"{VERSION_3}_el.csv", (CASES / f"{VERSION_3}.csv").read_text())
    assert not any("from before tracking" in note for note in read(path).notes)


@pytest.mark.parametrize(
    "name", [f"{VERSION_3}_el_filtered.h5", "v_DLC_3D.csv", "v_superanimal_quadruped_hrnet_w32_fasterrcnn.h5"]
)
def test_a_clip_is_named_after_its_video(name):
    assert clip_name(name) == "v"


@pytest.mark.parametrize("suffix", ["h5", "csv"])
def test_an_animal_that_only_climbs_moves_in_3d(suffix):
    head = "scorer" + ",DLC_3D" * 6 + "\nbodyparts" + ",nose" * 3 + ",tail" * 3 + "\ncoords,x,y,z,x,y,z"
    text = table("v_DLC_3D.csv", head, ([n, *[3, 2, 5 * n] * 2] for n in range(20)))
    behavgenome.convert(text if suffix == "csv" else CASES / "v_DLC_3D.h5", "out", fps=2)
    samples = behavgenome.load_samples("out")
    assert (set(samples.speed.dropna()), set(samples.unit)) == ({10}, {"units"})


def test_two_animals_marked_by_a_prefix_keep_their_own_speeds():
    account = behavgenome.convert(project(pair("A_nose A_tail B_nose B_tail")), "out", fps=2)
    samples = behavgenome.load_samples("out").groupby("animal")
    assert samples.speed.mean().to_dict() == {"A": 20, "B": 20}
    assert (samples.x.last() - samples.x.first()).to_dict() == {"A": 190, "B": -190}
    assert any("mark several animals: A, B" in note for note in account.notes)


@pytest.mark.parametrize(
    ("names", "step", "animals"),
    [
        ("A_nose A_tail B_nose B_tail", 0, ["A", "B"]),
        ("mouse1_snout mouse1_tail mouse2_snout mouse2_tail", 0, ["mouse1", "mouse2"]),
        ("rat_1_head rat_1_tail_base rat_2_head rat_2_tail_base", 0, ["rat_1", "rat_2"]),
        ("Nose_1 Ear_left_1 Nose_2 Ear_left_2", 0, ["1", "2"]),
        ("nose1 tail1 nose2 tail2", 0, ["1", "2"]),
        ("blackNose blackTail whiteNose whiteTail", 0, ["black", "white"]),
        ("nose-resident tail-resident nose-intruder tail-intruder", 0, ["resident", "intruder"]),
        ("dam_head dam_tail pup_head pup_body", 0, ["dam", "pup"]),
        ("A_Schnauze A_Schwanz B_Schnauze B_Schwanz", 10, ["A", "B"]),
        ("left_nose left_tail right_nose right_tail", 10, ["left", "right"]),
    ],
)
def test_marks_that_are_animals(names, step, animals):
    clip = read(project(pair(names, step)))
    assert clip.individuals == animals
    assert clip.labels == ("identities" if animals == ["1", "2"] else "names")
    assert clip.rows.filter(frame=0)["animal", "y"].rows() == list(zip(animals, [100, 300], strict=True))


@pytest.mark.parametrize(
    "names",
    [
        "left_ear left_hip right_ear right_hip",
        "front_left front_right back_left back_right",
        "L_wrist L_elbow R_wrist R_elbow",
        "FL_paw FL_toe HR_paw HR_toe",
        "digit1_tip digit1_base digit2_tip digit2_base",
        "head_top head_base tail_top tail_base",
        "nose spine_1 spine_2 tail",
        "p0 p1 p2 p3",
    ],
)
def test_the_parts_of_one_animal_stay_together_however_they_move(names):
    assert read(project(pair(names))).individuals == []


@pytest.mark.parametrize(
    "names", ["spine_1 tail_1 spine_2 tail_2", "vorne_links vorne_rechts hinten_links hinten_rechts"]
)
def test_numbered_and_foreign_parts_that_keep_their_distance_are_one_animal(names):
    walking = {name: (x, y, 10) for name, (x, y, _) in pair(names).items()}
    assert read(project(walking)).individuals == []


def test_keypoints_with_no_mark_are_named_and_a_study_can_overrule_the_marks():
    path = project(pair("A_nose A_tail B_nose B_tail") | {"corner_1": (5, 5, 0), "corner_2": (900, 5, 0)})
    assert any("left out: corner_1, corner_2" in note for note in read(path).notes)
    assert read(path, keypoints=["tail"]).rows.filter(frame=0)["x"].to_list() == [100, 700]
    one = read(path, keypoints=["B_nose", "B_tail"])
    assert (one.individuals, one.rows["x"][0]) == ([], 702.5)


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        ("Ada Bo", True),
        ("M104 M107", True),
        ("mouse_black mouse_white", True),
        ("individual1 individual2", False),
        ("animal0", False),
        ("track_3 track_17", False),
        ("mus1 mus2 mus3", False),
        ("4 9", False),
        ("Ada track_5", False),
    ],
)
def test_which_labels_are_names(labels, named):
    assert are_names(labels.split()) == named


def test_a_column_that_was_added_is_named():
    write("d.csv", "scorer,s,s,\nbodyparts,nose,nose,\ncoords,x,y,Mouse\n0,1,1,Ada\n1,1,1,Bo\n")
    assert [(one.heading, one.values) for one in read("d.csv").unread] == [("Mouse", ("Ada", "Bo"))]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("CollectedData_K.csv", "scorer,K,K\nbodyparts,a,a\ncoords,x,y\nv/img07.png,1,1\n", "labelled for training"),
        ("d.csv", "scorer,s,s,t,t\nbodyparts,a,a,a,a\ncoords,x,y,x,y\n0,1,1,9,9\n", "'a' is there twice"),
        ("d.csv", "scorer,s,s\nbodyparts,a,a\ncoords,x,y\nv/img07.png,1,1\nmean,1,1\n", "row 5: .* no frame number"),
    ],
)
def test_what_is_not_a_tracked_video(name, text, message):
    with pytest.raises(InputError, match=message):
        read(write(name, text))
