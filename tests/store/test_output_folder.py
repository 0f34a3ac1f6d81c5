"""Nothing is lost, and nothing is stale."""

import json
import shutil
from pathlib import Path

import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.store.build import building
from tests.helpers import CBC, CBC_HEADER, cbc, command, contents, records, still, study, total, tracks, write

SECOND_CLIP = "p/prediction_CamMod_1_20220513_090000_left.csv"


@pytest.fixture(autouse=True)
def first_run(here):
    cbc(still(range(10)))
    cbc(still(range(10)), "20220513_090000")
    tracks()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty. Copy or export it again"),
        (f"{CBC_HEADER}\n0,0,7,1.0,1.0,0.9,10".encode(), "row 2: the file is cut off"),
        (b"name,age\nAda,4\n", "found no cbc header.*starts with 'name', 'age'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
)
def test_a_bad_file_is_named_and_earlier_output_stays_whole(content, message):
    before = contents("out")
    Path(SECOND_CLIP).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s){SECOND_CLIP}.*{message}.*--keep-going"):
        tracks()
    assert contents("out") == before
    account = tracks(keep_going=True)
    assert total("BM/recorded") == 600_000
    assert "CamMod_1_20220513_090000_left failed" in str(account)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CBC + "fsp = 3", "unknown key 'fsp' in [[recordings]] number 1. The nearest is fps"),
        (CBC + "bin_ms = 3", "Move it to the top of the file"),
        (
            CBC.replace("10", "-10"),
            "fps = '-10' in [[recordings]] number 1 cannot be used. It should be greater than 0",
        ),
        (CBC.replace("p/*", "q/*"), "no file matches 'q/*.csv'"),
        (CBC.replace('"cbc"', "cbc"), "not a valid study file: Invalid value (at line 4"),
        (CBC + 'camera_timezone = "London"', 'such as "Europe/London"'),
        (CBC + "from = 2023-01-01", "no clip has any recorded time"),
        (CBC + 'position_camera = "top"', "Use one of: left"),
        (CBC + '[[events]]\nfile = "gone.csv"', "no file matches 'gone.csv'"),
        (CBC + '[events]\nfile = "log.csv"', "double brackets"),
        (CBC + '[[exclude]]\nfrom = 2022-05-12\nuntil = 2022-05-12\nanimals = ["X"]', "Use one of: BC, BM"),
    ],
)
def test_a_bad_setting_ends_with_a_message_and_no_traceback(text, message):
    before = contents("out")
    done = command("run", study(text), "-o", "out")
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr and "Traceback" not in done.stderr
    assert contents("out") == before


def test_stale_files_go_and_the_users_files_stay():
    write("out/tracks/BM/mine.bed", "mine")
    write("out/igv_session.xml", "saved from IGV")
    account = tracks(CBC.replace("BM", "Ada").replace("BC", "Bo"))
    assert contents("out/tracks/BM") == {"mine.bed": b"mine"} and not Path("out/tracks/BC").exists()
    assert Path("out/igv_session.edited1.xml").read_text() == "saved from IGV"
    assert "kept as igv_session.edited1.xml" in str(account)


@pytest.mark.parametrize("name", ["tracks/events.bed", "tracks", "provenance.json"])
def test_a_file_that_we_did_not_write_is_never_overwritten(name):
    write(f"other/{name}", "mine")
    with pytest.raises(InputError, match="did not write"):
        behavgenome.tracks("study.toml", "other")
    assert contents("other") == {name: b"mine"}


def test_a_folder_from_someone_else_cannot_make_us_delete_outside_it():
    provenance = json.loads(Path("out/provenance.json").read_text())
    provenance["files"]["../study.toml"] = []
    write("out/provenance.json", json.dumps(provenance))
    tracks()
    assert Path("study.toml").exists()


def test_odd_names_stay_inside_the_folder():
    tracks(CBC.replace("BM", "../../x").replace("BC", "猿"), log="start,event\n2022-05-12,<b>=1+1\n")
    assert sorted(path.name for path in Path().iterdir()) == ["log.csv", "out", "p", "study.toml"]
    assert records("events")[0][3] == "%3Cb%3E=1+1"
    assert len(behavgenome.load_track("out", "../../x/visible")) == 2


def test_two_runs_cannot_share_a_folder():
    with building(Path("out")), pytest.raises(InputError, match="another run is writing here"):
        tracks()


def test_a_run_that_dies_while_swapping_files_is_repaired(monkeypatch):
    fresh = contents("out")
    replace, calls = Path.replace, iter(range(12))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):

        def dying(source, target):
            if "cache" not in target.parts:
                next(calls)
            return replace(source, target)

        patch.setattr(Path, "replace", dying)
        behavgenome.tracks(study(CBC.replace("BM", "Ada")), "out")
    with pytest.raises(InputError, match="interrupted"):
        behavgenome.load_samples("out")
    shutil.rmtree("out/.behavgenome")
    tracks()
    assert contents("out") == fresh


def test_the_same_input_gives_the_same_bytes_anywhere(here):
    moved = here / "else [where]"
    shutil.copytree("p", moved / "p")
    write(moved / "study.toml", f'name = "{here.name}"\n' + Path("study.toml").read_text())
    assert command("tracks", moved / "study.toml", "-o", moved / "o", env={"POLARS_MAX_THREADS": "1"}).returncode == 0
    assert contents(moved / "o") == contents("out")


def test_a_folder_that_is_not_ours_or_is_newer():
    with pytest.raises(InputError, match="not an output folder"):
        behavgenome.load_samples("p")
    write("out/provenance.json", '{"format_version": 99, "files": {}}')
    with pytest.raises(InputError, match="Upgrade behavgenome"):
        behavgenome.load_samples("out")
