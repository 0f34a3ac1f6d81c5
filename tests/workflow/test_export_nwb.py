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
SOURCES = """
[[behaviours]]
file = "focals.csv"
columns = { start = "start", end = "end", behaviour = "what", animal = "who", recipient = "to" }
observed = "continuous"
[[behaviours]]
file = "feeder.csv"
columns = { start = "start", end = "end", behaviour = "what", animal = "who", value = "g" }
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
    write("focals.csv", f"start,end,what,who,to\n{day}0:00,{day}0:10,groom,BM,BC\n{day}0:00,{day}0:30,sit,BM,\n")
    write("feeder.csv", f"start,end,what,who,g\n{day}0:00,{day}1:00,eat,BM,2.5\n{day}5:00,{day}6:00,eat,BC,1\n")
    log = f"start,end,event,note\n{day}0:05,{day}0:15,cleaning,SECRET\n"
    helpers.tracks(top='animals = "animals.csv"', rest=SOURCES, log=log)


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

    behavgenome.convert("out/nwb", "back", timezone="Europe/London", events="out/nwb/*.nwb")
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


def test_without_the_extra(monkeypatch):
    behavgenome.convert(write("t.csv", "time,x,y\n0,1,1\n0.5,1,3\n"), "out")
    monkeypatch.setitem(sys.modules, "pynwb", None)
    with pytest.raises(InputError, match="Add the nwb extra"):
        behavgenome.export("out")
