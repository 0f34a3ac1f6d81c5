"""Typos, damage and kills: each ends soon, in a result or in our own message, and loses nothing."""

import gzip
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import behavgenome
from tests import fuzz
from tests.helpers import CBC, cbc, command, contents, records, still, study, table, write

pytestmark = pytest.mark.usefixtures("here")
FEEDING = "CAGE,StartT,EndT,Nature,Value\n1,1335985200,1335985210,food,1\n"
FAULTS_FOUND = [9, 169, 418, 636, 695]


@pytest.mark.parametrize("seed", [*FAULTS_FOUND, *range(10_000, 10_040)])
def test_a_damaged_file_gives_a_whole_result_or_our_error(data, seed):
    fuzz.attempt(seed)
    assert not Path("out/tracks").exists() or len(behavgenome.load_quality("out"))


def test_a_trackers_mark_for_not_found_is_no_position():
    table("t.csv", "time,x,y", [(t / 2, "3.4e38" if t == 2 else t, 0) for t in range(6)])
    assert behavgenome.convert("t.csv", "out").set_aside == {"no position": 1}
    assert {speed for *_, speed in records("animal/speed")} == {2}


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


def test_a_full_disk_leaves_the_earlier_files_and_the_next_run_is_right():
    fresh, before = changed_study(), contents("out")
    for size in (100, 10_000, 100_000):
        done = command("tracks", "study.toml", "-o", "out", preexec_fn=capped(resource.RLIMIT_FSIZE, size))
        assert done.stderr.startswith("Error: ") and "free space" in done.stderr and contents("out") == before
    behavgenome.tracks("study.toml", "out")
    assert contents("out") == fresh


def test_a_killed_run_leaves_whole_files_and_the_next_run_is_right():
    fresh, before = changed_study(), contents("out")
    for sign in ("cache/*.parquet", "build/samples", "build/tracks", "build/igv_session.xml"):
        known = set(Path("out/.behavgenome").glob(sign))
        with subprocess.Popen([sys.executable, "-m", "behavgenome", "tracks", "study.toml", "-o", "out"]) as run:
            while run.poll() is None and set(Path("out/.behavgenome").glob(sign)) <= known:
                time.sleep(0.001)
            run.send_signal(signal.SIGKILL)
        left = contents("out")
        assert all(left[name] in (before.get(name), fresh.get(name)) for name in left.keys() - {"provenance.json"})
    behavgenome.tracks("study.toml", "out")
    assert contents("out") == fresh
