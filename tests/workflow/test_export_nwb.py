"""Our NWB files, as pynwb, nwbinspector and `convert` read them."""

import sys
from pathlib import Path

import pynwb
import pytest

import behavgenome
from behavgenome import InputError
from tests import helpers
from tests.helpers import cbc, contents, still, write

pytestmark = pytest.mark.usefixtures("here")
ANIMALS = """animal,group,species,sex,Date of birth,Age (years),notes
BM,a,Macaca mulatta,male,2015-05-12,,SECRET
BC,b,Macaca mulatta,M,,9,
"""
TOP = 'animals = "animals.csv"\nlights = { on = "07:00", off = "19:00" }\nproximity_distance = 200'
SOURCES = """
[[behaviours]]
file = "focals.csv"
columns = { start = "start", end = "end", behaviour = "what", animal = "who", recipient = "to" }
observed = "continuous"
unobserved = "away"
[[behaviours]]
file = "feeder.csv"
columns = { start = "start", end = "end", behaviour = "what", animal = "who", value = "g" }
window = "1min"
observed = "continuous"
[[exclude]]
from = "2022-05-12 09:00:20"
until = "2022-05-12 09:00:25"
animals = "BC"
reason = "SECRET"
"""


def study():
    """Two animals over two days. On the second, the camera changes between two bins, and BC is never seen."""
    walk = [(frame, 1, "perch" if frame < 150 else "floor", 10 + 3 * frame, 10) for frame in range(300)]
    cbc(walk + still(range(100, 280), animal=2))
    cbc(still(range(5900, 6000)), "20220513_090000")
    cbc(still(range(100), x=500), "20220513_091000", "right")
    write("animals.csv", ANIMALS)
    day = "2022-05-12 09:0"
    bouts = [("0:00", "0:10", "groom,BM,BC"), ("0:00", "0:30", "sit,BM,"), ("0:30", "0:40", "away,BM,")]
    helpers.table("focals.csv", "start,end,what,who,to", [(day + start, day + end, rest) for start, end, rest in bouts])
    write("feeder.csv", f"start,end,what,who,g\n{day}0:00,{day}1:00,eat,BM,2.5\n{day}5:00,{day}6:00,eat,BC,1\n")
    log = f"start,end,event,note\n{day}0:05,{day}0:15,cleaning,SECRET\n"
    helpers.tracks(top=TOP, rest=SOURCES, log=log)


def critical(files):
    try:
        import nwbinspector
    except ModuleNotFoundError:
        helpers.lacking("nwbinspector is not installed")
    least = nwbinspector.Importance.CRITICAL
    return [message for file in files for message in nwbinspector.inspect_nwbfile(file, importance_threshold=least)]


def text_tracks(out):
    return {name: text for name, text in contents(Path(out, "tracks")).items() if not name.endswith(".bw")}


@pytest.mark.slow
def test_files_are_valid_hold_nothing_private_and_read_back_to_the_same_tracks():
    study()
    exported = behavgenome.export("out", nwb=True)
    assert [file.name for file in exported.files] == ["d20220512.nwb", "d20220513.nwb"] and not exported.notes
    assert not any(b"SECRET" in file.read_bytes() for file in exported.files)
    with pynwb.NWBHDF5IO(exported.files[0]) as io:
        file = io.read()
        assert file.session_start_time.isoformat() == "2022-05-12T00:00:00+01:00"
        assert (file.subject.species, file.subject.sex, file.subject.age) == ("Macaca mulatta", "M", "P2557D/P9Y")
        assert file.intervals["BC_recorded"]["stop_time"][:].tolist() == [32_420, 33_000]
        assert file.processing["behavior"]["speed"]["BM_left"].data[1] == 30

    behavgenome.convert("out/nwb", "back")
    assert text_tracks("back") == text_tracks("out")
    assert not critical(exported.files)


@pytest.mark.slow
def test_an_undated_recording_of_an_animal_that_nobody_described():
    behavgenome.convert(write("trial 1.csv", "time,x (cm),y (cm),z (cm)\n0,1,1,1\n0.5,1,1,3\n"), "out")
    exported = behavgenome.export("out")
    assert len(exported.notes) == 3 and "no sex (M or F) for animal" in str(exported)
    with pynwb.NWBHDF5IO(exported.files[0]) as io:
        subject = io.read().subject
        assert (subject.species, subject.sex, subject.age, subject.date_of_birth) == (None, "U", "P0D/", None)
    behavgenome.convert(exported.files, "back")
    assert text_tracks("back") == text_tracks("out")
    assert helpers.records("animal/speed", "back") == [("r_trial_1", 500, 1000, 4)]
    assert not critical(exported.files)


@pytest.mark.slow
def test_a_session_is_a_file_with_its_own_start_and_factors():
    write("t.csv", "time,x,y\n0,1,1\n0.5,1,3\n1,1,5\n")
    write("u.csv", "time,x,y\n0,1,1\n0.5,1,9\n1,1,5\n")
    rows = "late,Ada,t.csv,2024-05-14 23:59:59,saline,12 weeks\nnext,Ada,u.csv,2024-05-15 10:00,drug,12 weeks\n"
    write("sessions.csv", f"session,animal,tracker,start,dose,age\n{rows}")
    behavgenome.tracks(write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n'), "out")
    files = behavgenome.export("out").files
    assert [file.name for file in files] == ["late.nwb", "next.nwb"]
    with pynwb.NWBHDF5IO(files[0]) as io:
        file = io.read()
        assert (file.session_start_time.isoformat(), file.subject.age) == ("2024-05-14T23:59:59+00:00", "P12W")
        assert ["Ada", "dose", "saline"] in file.processing["behavior"]["animals"].to_dataframe().values.tolist()
    behavgenome.convert(files, "back")
    assert text_tracks("back") == text_tracks("out")


@pytest.mark.slow
def test_unnamed_animals_read_back_with_speeds_within_each_track():
    first = [(frame, 1 + frame // 50, 100 + 4 * frame, 10, "perch") for frame in range(80)]
    second = [(frame, 0, 300 - frame, 50, "perch" if frame < 40 else "floor") for frame in range(20, 100)]
    helpers.table("t/20220512_090000.csv", "frame,track,x,y,location", sorted(first + second))
    helpers.tracks('files = "t/*.csv"\nfps = 10\ncage = "north"\nunnamed = 2')
    files = behavgenome.export("out").files
    behavgenome.convert(files, "back")
    assert text_tracks("back") == text_tracks("out") and "north/count_floor.bedGraph" in text_tracks("back")
    assert not critical(files)


def test_without_the_extra(monkeypatch):
    behavgenome.convert(write("t.csv", "time,x,y\n0,1,1\n0.5,1,3\n"), "out")
    monkeypatch.setitem(sys.modules, "pynwb", None)
    with pytest.raises(InputError, match="Add the nwb extra"):
        behavgenome.export("out")
