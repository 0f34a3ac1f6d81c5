"""Nothing private is sent: markers are planted in the input, and looked for in every byte of the output folder."""

import gzip
import json
import shutil
import urllib.request
from pathlib import Path
from typing import get_args

import polars as pl
import pytest
from pydantic import BaseModel

import behavgenome
from behavgenome.core import privacy
from behavgenome.core.errors import quote
from behavgenome.core.privacy import redacted
from behavgenome.core.study import Exclude, Study
from behavgenome.readers import study_file
from behavgenome.store import video_paths
from behavgenome.store.output import Output
from tests.helpers import TESTS, cbc, contents, still, table, write
from tests.nextflow import assert_as_run, engine

pytestmark = pytest.mark.usefixtures("here")
MARK = "zq7"
CLIP = "CamMod_1_20220512_090000_left"
ZONES = {"type": "Feature", "properties": {"name": "perch"}}
ZONES["geometry"] = {"type": "Polygon", "coordinates": [[[0, 0], [5, 0], [5, 5], [0, 0]]]}


def leaks(out, *more):
    """The files whose name or content has a marker, or the name of the test's own folder."""
    found = []
    for name, data in contents(out).items():
        if name.endswith(".parquet"):
            path = Path(out, name)
            data += repr((pl.read_parquet(path).to_dicts(), pl.read_parquet_metadata(path))).encode()
        elif name.endswith(".gz"):
            data = gzip.decompress(data)
        text = (name.encode() + data).lower()
        marks = (f"{MARK}mark", Path.cwd().name, *more)
        found += [name for mark in marks if mark.encode() in text]
    return found


@pytest.fixture
def planted(here):
    """A study below a marked folder, with each of its files elsewhere, and each kind of private text."""
    far = here / f"{MARK}mark drive/Dr O'Neil {MARK}mark"
    cbc(still(range(600)), folder=far)
    write(far / "prediction_CamMod_1_20220512_091000_left.csv", "\0\0")
    cbc(still(range(10)), "20200101_090000", folder=far)
    write(far / f"{CLIP}.mp4", "the video")
    write(far / "zones.geojson", json.dumps({"type": "FeatureCollection", "features": [ZONES]}))
    write(far / "map.txt", "from start\nto end\nwho animal\nwhat label\nwhom recipient\n")
    at = "2022-05-12 09:0{}".format
    bouts = [(at(0), at(1), "BM", "groom", f"{MARK}markIgnored"), (at(1), at(2), f"{MARK}markIgnored", "groom", "BM")]
    table(far / "bouts.csv", "from,to,who,what,whom", bouts)
    table(far / "sessions.csv", "start,end", [(at(0), at(9))])
    table(far / "animals.csv", "animal,group,Vet's notes", [("BM", "a", f"{MARK}mark bites"), ("BC", "b", None)])
    events = [(at(0), at(1), "vet", "BM", f"{MARK}mark was late"), (at(0), at(1), "vet", f"{MARK}markIgnored", None)]
    table(far / "log.csv", "start,end,event,animal,note", events)
    table(far / "traits.csv", "animal,calm", [("BM", 1), ("BC", 2)])
    return write(
        f"{MARK}mark above/colony/study.toml",
        f"""timezone = "UTC"
animals = "{far}/animals.csv"
ignored = ["{MARK}markIgnored"]
[[recordings]]
format = "cbc"
files = "{far}/prediction*.csv"
videos = "{far}/*.mp4"
fps = 10
clip_seconds = 600
from = 2022-05-01
animals = {{ 1 = "BM", 2 = "BC" }}
[[behaviours]]
file = "../../{far.relative_to(here)}/bouts.csv"
mapping = "{far}/map.txt"
observed = "{far}/sessions.csv"
gaps = [{{ from = "{at(7)}", until = "{at(8)}", animal = "{MARK}markIgnored" }}]
[[events]]
file = "{far}/log.csv"
away = ["surgery"]
[[zones]]
file = "{far}/zones.geojson"
[[ratings]]
file = "{far}/traits.csv"
kind = "traits"
[[exclude]]
from = "{at(5)}"
until = "{at(6)}"
reason = "{MARK}mark left the door open"
[video]
model = "{far}/model.pt"
""",
    )


def video_served(out):
    viewer = behavgenome.view(out)
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{viewer.url.rstrip('/')}/video/0") as answer:
            return answer.read()
    finally:
        viewer.close()


def settings_of(model, place=""):
    def models(kind):
        own = [kind] if isinstance(kind, type) and issubclass(kind, BaseModel) else []
        return own + [found for inner in get_args(kind) for found in models(inner)]

    for attribute, field in model.model_fields.items():
        name = field.alias or attribute
        if inner := models(field.annotation):
            yield from settings_of(inner[0], f"{place}.{name}".lstrip("."))
        else:
            yield place, name


def test_every_setting_is_listed_as_shared_as_a_file_or_as_private():
    lists = (privacy.SHARED, privacy.FILES, privacy.PRIVATE)
    listed = {(place, name) for one in lists for place, names in one.items() for name in names.split()}
    assert set(settings_of(Study)) - listed == set(), "add each to one of the lists in core/privacy.py"


def test_a_setting_that_is_not_listed_is_private():
    class Later(Exclude):
        keeper: str = "Dr Who"

    study = Study(timezone="UTC", exclude=[Later(**{"from": "2022-05-12", "until": "2022-05-12"})])
    assert "Dr Who" not in str(privacy.shared_settings(study)) and privacy.private_texts(study) == {"Dr Who"}


def test_the_stored_study_keeps_all_else(demo):
    """Analyses read their settings from it."""
    given, stored = study_file.read(demo / "study.toml"), Output(demo / "out").study
    paths = {"recordings": {"__all__": {"files", "clips"}}, "events": {"__all__": {"file"}}}
    assert stored.model_dump(exclude=paths) == given.model_dump(exclude=paths)


def test_no_marker_is_in_the_folder_and_the_browser_still_finds_the_video(planted, here):
    account = behavgenome.run(planted, "results", keep_going=True, bgzip=True, gff=True)
    assert f"{MARK}mark" in " ".join(account.notes)  # the account itself is for whoever ran it
    assert leaks("results", "o'neil") == []
    page = Path("results/report.html").read_text()
    assert "No event in log.csv is" in page and "20220512_091000_left failed" in page
    assert behavgenome.load_intervals("results").note.dropna().tolist() == [f"{MARK}mark was late"]
    assert behavgenome.load_intervals("results").recipient.dropna().tolist() == ["(ignored)"]

    shutil.rmtree("results/.behavgenome")
    assert behavgenome.load_intervals("results").note.isna().all()
    assert behavgenome.report("results").read_text() == page
    assert video_served("results") == b"the video"
    Path("archive/2022").mkdir(parents=True)
    assert video_served(Path("results").rename("archive/2022/results")) == b"the video"


@pytest.mark.slow
def test_nextflow_gives_the_same_report_with_the_same_warnings(planted, need, here):
    engine(need, here)("--study", planted)
    assert_as_run(planted, "results")
    assert leaks("results") == [] and "No event in log.csv is" in Path("results/report.html").read_text()
    assert "Note: No event in log.csv is" in Path("results/pipeline_info/colony.txt").read_text()
    assert behavgenome.load_intervals("results").note.count() == 1


@pytest.mark.parametrize("out", ["study/out", "out"])
def test_a_study_that_moves_with_its_output_folder_keeps_its_videos(out):
    cbc(still(range(10)), folder=f"{MARK}mark/study/p")
    write(f"{MARK}mark/study/videos/{CLIP}.mp4", "the video")
    source = 'files = "p/*.csv"\nvideos = "videos"\nfps = 10\nanimals = { 1 = "BM" }'
    behavgenome.tracks(
        write(f"{MARK}mark/study/study.toml", f'timezone = "UTC"\n[[recordings]]\n{source}'), f"{MARK}mark/{out}"
    )
    moved = Path(f"{MARK}mark").rename("moved") / out
    shutil.rmtree(moved / ".behavgenome")
    assert leaks(moved) == [] and video_served(moved) == b"the video"


def test_a_video_is_not_taken_from_a_neighbouring_folder(here):
    for cage in ("north", "south"):
        write(f"drive/{cage}/clip.mp4", cage)
    Path("study/out").mkdir(parents=True)
    stored = video_paths.way(here / "drive/south/clip.mp4", here / "study", here / "study/out")
    assert video_paths.find(Path("study/out"), stored).read_text() == "south"
    Path("drive/south/clip.mp4").unlink()
    assert video_paths.find(Path("study/out"), stored) is None


def test_convert_on_absolute_paths(here):
    far = here / f"{MARK}mark"
    positions = [table(far / f"{name}/trial.csv", "time,x,y", [(t / 2, t, 0) for t in range(9)]) for name in "ab"]
    behavgenome.convert(positions, "filmed")
    assert list(json.loads(Path("filmed/provenance.json").read_text())["inputs"]) == ["trial.csv", "trial.csv (2)"]
    bouts = table(far / "Ada_1.csv", "from,to,what", [(0, 5, "groom")])
    mapping = write(far / "map.txt", "from start\nto end\nwhat label\n")
    behavgenome.convert(bouts, "coded", mapping=mapping, name_pattern="{animal}_*", times="seconds")
    for out, note in (("filmed", "No date was given"), ("coded", "count as observed from its first row")):
        assert note in behavgenome.report(out).read_text()
        assert leaks(out) == []


def test_the_report_of_a_version_1_folder_leaks_nothing():
    shutil.copytree(TESTS / "format1/out", "out")
    private = {"ignored": [f"{MARK}mark"], "animals": f"/{MARK}mark/a.csv", "video": {"model": f"/{MARK}mark/m.pt"}}
    private["exclude"] = [{"from": "2022-05-11", "until": "2022-05-11", "reason": f"{MARK}mark"}]
    write("out/tables/study.json", json.dumps(json.loads(Path("out/tables/study.json").read_text()) | private))
    record = json.loads(Path("out/provenance.json").read_text())
    write("out/provenance.json", json.dumps(record | {"settings": record["settings"] | private}))
    page = behavgenome.report("out").read_text()
    assert f"{MARK}mark" not in page and "did not store its warnings" in page


LONG = "/home/alice/" + "a long way down/" * 6


@pytest.mark.parametrize(
    ("note", "sent"),
    [
        ("/home/alice/My Study/logs/log.csv, row 3: 2 px/s.", "log.csv, row 3: 2 px/s."),
        ("Left out: logs/log.csv, ../../Dr Who/x.csv and 2 more.", "Left out: log.csv, x.csv and 2 more."),
        ("It names /mnt/Dr O'Neil/a b.mp4, at 3 px/s.", "It names a b.mp4, at 3 px/s."),
        (r"It names C:\Users\Dr Who\v.avi and \\lab\bob\w.avi.", "It names v.avi and w.avi."),
        (r"It names 'C:\\Users\\bob\\v.avi' and ~/bob/w.avi.", "It names 'v.avi' and w.avi."),
        (f"No file matches {LONG}*.mp4.", "No file matches *.mp4."),
        (f"It names {quote(LONG + 'unknown.avi')}.", "It names (private)."),
        ("Rows of old_tom, OLD TOM and '7' are left out.", "Rows of (private), (private) and (private) are left out."),
        ("The row says 'bit me'.", "The row says (private)."),
        *(
            (same, same)
            for same in (
                "7 rows on 12/05/2022 in Europe/London, at 3 px/s and/or 2 cm/s, of a/trajectories and Old Tommy.",
                'Add videos = "videos/*.avi", or 1 / 2 / 3.',
            )
        ),
    ],
)
def test_a_note_loses_its_folders_and_private_texts_and_nothing_else(note, sent):
    files = ["logs/log.csv", "../../Dr Who/x.csv", LONG + "*.mp4"]
    assert redacted([note], Path("/home/alice/My Study"), files, {"Old Tom", "7"}, {"bit me"}) == [sent]
