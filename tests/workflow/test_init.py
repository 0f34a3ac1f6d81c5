import shutil
import tomllib
from pathlib import Path

import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import cbc, command, contents, still, write

pytestmark = pytest.mark.usefixtures("here")


def settings():
    return tomllib.loads(Path("study.toml").read_text())


def test_a_folder_of_files_becomes_the_study_that_made_it():
    behavgenome.tracks(behavgenome.simulate("lab", days=2, clips=3, fps=5), "expected")
    Path("lab/study.toml").unlink()
    draft = behavgenome.init("lab", timezone="Europe/London", animals={"1": "BM", "2": "BC"})
    (recording,) = settings()["recordings"]
    assert (recording["files"], recording["clips"]) == (
        ["lab/predictions/prediction_CamMod_1_*_*.csv"],
        "lab/clips.csv",
    )
    assert 3 < recording["moving_speed"] < 30
    assert [zones["camera"] for zones in settings()["zones"]] == ["left", "right"]
    assert draft.to_do == []
    behavgenome.tracks(draft, "out")
    assert contents("out/samples") == contents("expected/samples")


def test_a_large_colony_is_tried_on_a_sample(monkeypatch):
    monkeypatch.setattr("behavgenome.workflow.drafting.propose._WHOLE_BYTES", 0)
    behavgenome.simulate("lab", days=4, clips=2, cages=2, fps=2.5).unlink()
    draft = behavgenome.init("lab", timezone="Europe/London")
    assert not draft.ready and "husbandry.csv names BM, BM2" in draft.to_do[-1]
    assert "Tried the study on 16 of its 32 tracker files" in draft.found
    assert len({recording["moving_speed"] for recording in settings()["recordings"]}) == 1
    write(draft.path, draft.path.read_text().replace('"cage_1_animal_1"', '"BM"').replace('"cage_2_animal_1"', '"BM2"'))
    assert behavgenome.tracks(draft, "out").clips == 32


def test_cages_are_told_apart_and_what_is_left_to_do_is_said():
    for cage in ("north", "south"):
        for day in ("12", "13"):
            cbc(still(range(9)), f"202205{day}_090000", folder=f"{cage}/2022-05-{day}")
    write("log.csv", "date,event,animal\n2022-05-12,toy,Ada\n")
    write("notes.txt", "hello")
    printed = command("init", ".").stdout
    assert [r["animals"] for r in settings()["recordings"]] == [{"1": "cage_1_animal_1"}, {"1": "cage_2_animal_1"}]
    assert all(part in printed for part in ("Check the time zone", "log.csv names Ada", "Skipped notes.txt"))
    with pytest.raises(InputError, match="exists already"):
        behavgenome.init(".")


def test_real_files_with_twins_landmarks_and_no_frame_rate(data):
    shutil.copytree(data / "dlc", "chimps", ignore=shutil.ignore_patterns("m*"))
    draft = behavgenome.init(["chimps", data / "dlc/mouse_epm_single.csv"], "a/study.toml", timezone="UTC")
    assert "the same video as chimp_bossou8_multi.h5" in str(draft)
    assert all("fps = 30" in step for step in draft.to_do) and len(draft.to_do) == 2
    assert 'keypoints = ["nose", ' in draft.path.read_text()
    draft.path.write_text(draft.path.read_text().replace("# fps", "fps"))
    assert len(behavgenome.tracks(draft, "out").animals) == 3


def test_odd_names_stay_text_in_the_study_file():
    write('a "b" [c]/t.csv', 'time,animal,x,y\n0,"x"" = 1 #",1,1\n')
    assert behavgenome.tracks(behavgenome.init(".", timezone="UTC"), "out").animals.animal.tolist() == ['x" = 1 #']


def test_nothing_to_find():
    with pytest.raises(InputError, match="found no tracker files"):
        behavgenome.init(".")
