"""Typos, damage and kills: each ends soon, in a result or in our own message, and loses nothing."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import h5py
import openpyxl
import pytest

import behavgenome
from behavgenome import InputError
from tests import fuzz
from tests.helpers import CBC, cbc, command, contents, records, still, study, table, write

pytestmark = pytest.mark.usefixtures("here")
FEEDING = "CAGE,StartT,EndT,Nature,Value\n1,1335985200,1335985210,food,1\n"
FAULTS_FOUND = [
    *[("parquet", 42), ("workbook", 106), ("workbook", 202), ("other/jaaba_scores_chase.mat", 239), ("typed", 800)],
    *[("typed", 1184), ("sessions.csv", 1465), ("bigwig", 1933), ("pickled", 2255)],
    ("pergola/worm_n2_speed.bedGraph", 12070),
    ("stamps.csv", 13965),
    ("boris/simba_tabular_new.csv", 15346),
]


@pytest.mark.parametrize(("case", "seed"), [*FAULTS_FOUND, *((case, 1) for case in fuzz.CASES)])
def test_a_damaged_file_gives_a_whole_result_or_our_error(data, need, case, seed):
    need("bedtools")
    fuzz.attempt(case, seed)
    assert not Path("out/tracks").exists() or len(behavgenome.load_quality("out"))


def test_an_hdf5_file_with_damaged_links_is_named():
    content = sleap_file((1, 2, 3, 4)).read_bytes()
    for mark in (b"HEAP", b"TREE", b"SNOD"):
        Path("s.h5").write_bytes(content.replace(mark, b"????"))
        with pytest.raises(InputError, match=r"s\.h5: cannot be read as HDF5"):
            behavgenome.convert("s.h5", "out", fps=25)


def test_a_trackers_mark_for_not_found_is_no_position():
    table("t.csv", "time,x,y", [(t / 2, "3.4e38" if t == 2 else t, 0) for t in range(6)])
    assert behavgenome.convert("t.csv", "out").set_aside == {"no position": 1}
    assert {speed for *_, speed in records("animal/speed")} == {2}


def test_a_device_that_never_ends_and_a_scale_that_overflows_are_refused():
    with pytest.raises(InputError, match="/dev/zero: is a pipe or a device"):
        behavgenome.convert("/dev/zero", "out")
    with pytest.raises(InputError, match=r"px_per_cm = '1e-300'"):
        behavgenome.convert(cbc(still(range(20))), "out", px_per_cm=1e-300)


def sleap_file(shape):
    """Its arrays state a size, and hold nothing."""
    with h5py.File("s.h5", "w") as file:
        file.create_dataset("tracks", shape, float, chunks=(1, 1, 1, 1))
        file["node_names"], file["track_names"] = [b"a", b"b", b"c"], [b"Ann"]
    return Path("s.h5")


def stray_cell():
    book = openpyxl.Workbook()
    book.active.append(["time", "x", "y"])
    book.active["XFD1048576"] = "x"
    book.save("t.xlsx")
    return ["t.xlsx"]


def packed_workbook():
    with zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", b" " * 300_000_000)
    return ["t.xlsx"]


def huge_file():
    os.truncate(table("t.csv", "time,x,y", [(t, 1, 1) for t in range(300)]), 10 * 2**30)
    return ["t.csv"]


def feeding(rows, *options):
    return [table("t.csv", "CAGE,StartT,EndT,Nature,Value", rows), "--mapping", "phecomp", *options]


def contacts(count):
    rows = [(1335985200 + n, f"a{n}", f"a{n + 1}", 0) for n in range(count)]
    return [table("t.csv", "t,i,j,DateTime", rows), "--mapping", "sociopatterns_contacts"]


def capped(limit, size):
    return lambda: resource.setrlimit(limit, (size, size))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("frame,x,y\n0,1,1\n1000000000000,1,1\n", ["--fps", 25], "row 3"),
        ("time,x,y\n2022-05-12 09:00:00,1,1\n20222-05-12 09:00:01,1,1\n", [], "row 3"),
        ("time,x,y\n0,1,1\n1,1,1\n1e9,1,1\n", [], "row 4"),
        (f"{FEEDING}1,1335985300,9335985310,food,1\n", ["--mapping", "phecomp"], "row 3"),
        (f"{FEEDING}1,1335985300,1335985310,food,1e300\n", ["--mapping", "phecomp"], "row 3"),
        ("x" * 50_000_000, [], "t.csv"),
        ("[" * 1_000_000, [], "t.csv"),
    ],
    ids=["frame", "year", "seconds", "end", "value", "line", "nesting"],
)
def test_a_typo_is_refused_in_little_memory(text, options, message):
    write("t.csv", text)
    done = command(
        "convert", "t.csv", "-o", "out", "--timezone", "UTC", *options, preexec_fn=capped(resource.RLIMIT_DATA, 2**31)
    )
    assert done.stderr.startswith("Error: ") and message in done.stderr and len(done.stderr) < 1000


PAST_A_LIMIT = {
    "row 3: the line is longer than 2 MB": lambda: [write("t.csv", "time,x,y\n0,1,1\n" + "1" * 2**22 + "\n")],
    "has more than 200,000,000 rows": lambda: [write("t.csv", "time,x,y\n" + "\n" * 200_000_001)],
    "10,240 MB in it": huge_file,
    "rows in one of its arrays": lambda: [sleap_file((1, 2, 3, 10**12)), "--fps", 25],
    "reach column XFD and row 1048576": stray_cell,
    "MB in it, unpacked": packed_workbook,
    "nested too deeply": lambda: [write("t.boris", '{"time_format":' + "[" * 100_000)],
    "2,001 animals": lambda: feeding((n, 1335985200, 1335985210, "food", 1) for n in range(2001)),
    "5,001 labels": lambda: feeding((1, 1335985200, 1335985210, f"f{n}", 1) for n in range(5001)),
    "pairs of animals with sensors": lambda: contacts(250),
    "pieces of time": lambda: feeding([(1, 1335985200, 1365985210, "food", 1)], "--window", "1ms"),
}


@pytest.mark.slow
@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_little_memory(message):
    options = "-o", "out", "--timezone", "UTC"
    done = command("convert", *PAST_A_LIMIT[message](), *options, preexec_fn=capped(resource.RLIMIT_DATA, 2**31))
    assert done.stderr.startswith("Error: ") and message in done.stderr


def test_a_deeply_nested_study_file_is_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        behavgenome.tracks(write("study.toml", "a = " + "[" * 100_000), "out")


@pytest.mark.slow
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_in_little_memory():
    Path("t.csv.gz").write_bytes(gzip.compress(b"time,x,y\n") + gzip.compress(b"0,0,0\n" * 2**24) * 100)
    done = command("convert", "t.csv.gz", "-o", "out", preexec_fn=capped(resource.RLIMIT_DATA, 2**31))
    assert done.stderr.startswith("Error: t.csv.gz: unpacks to more than")


def changed_study():
    """Returns what a fresh run gives, after the input of out/ has changed."""
    cbc(still(range(600)))
    behavgenome.tracks(study(CBC), "out")
    write("out/mine.txt", "mine")
    for day in range(12, 20):
        cbc([(frame, 1, "floor", frame % 97, frame % 89) for frame in range(6000)], f"202205{day}_090000")
    behavgenome.tracks("study.toml", "fresh")
    return contents("fresh") | {"mine.txt": b"mine"}


@pytest.mark.slow
def test_a_full_disk_leaves_the_earlier_files_and_the_next_run_is_right():
    fresh, before = changed_study(), contents("out")
    for size in (100, 10_000, 100_000):
        done = command("tracks", "study.toml", "-o", "out", preexec_fn=capped(resource.RLIMIT_FSIZE, size))
        assert done.stderr.startswith("Error: ") and "free space" in done.stderr and contents("out") == before
    behavgenome.tracks("study.toml", "out")
    assert contents("out") == fresh


@pytest.mark.slow
def test_a_killed_run_leaves_whole_files_and_the_next_run_is_right():
    fresh, before = changed_study(), contents("out")
    for sign in ("cache/*.samples", "cache/*.pieces", "build/samples", "build/tracks", "build/igv_session.xml"):
        known = set(Path("out/.behavgenome").glob(sign))
        with subprocess.Popen([sys.executable, "-m", "behavgenome", "tracks", "study.toml", "-o", "out"]) as run:
            while run.poll() is None and set(Path("out/.behavgenome").glob(sign)) <= known:
                time.sleep(0.001)
            run.send_signal(signal.SIGKILL)
        left = contents("out")
        assert all(left[name] in (before.get(name), fresh.get(name)) for name in left.keys() - {"provenance.json"})
    behavgenome.tracks("study.toml", "out")
    assert contents("out") == fresh
