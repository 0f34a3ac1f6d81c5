"""A rerun repeats only what changed, and gives the bytes of a fresh run."""

import os
import random
import shutil
from pathlib import Path

import pytest

import behavgenome
from behavgenome.pipeline import clip, export, local
from behavgenome.pipeline import day as day_stage
from behavgenome.stats import _run as analyses
from tests.helpers import CBC, cbc, contents, records, spans, still, study, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")


def spy(monkeypatch, done, module, name):
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda job, *rest, **named: done.append(job) or real(job, *rest, **named))


def watch(monkeypatch, *stages):
    """A list that gains the job of each stage that runs."""
    done = []
    for stage in stages:
        spy(monkeypatch, done, stage, "run")
    return done


def two_days():
    cbc(still(range(10)))
    return cbc(still(range(10)), "20220513_090000"), tracks()


def test_only_the_changed_clip_and_day_are_done_again(monkeypatch):
    (second, _), done = two_days(), watch(monkeypatch, clip, day_stage)
    tracks(CBC + "moving_speed = 3", log="start,end,event\n2022-05-12 09:00,09:05,out\n", rest='away = ["out"]')
    assert (done, total("BM/recorded")) == ([], 900_000)
    stat = second.stat()
    cbc(still(range(10), location="floor"), "20220513_090000")  # the same size, and the old time
    os.utime(second, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    tracks()
    assert [getattr(job, "chrom", None) for job in done] == [None, "d20220513"]
    assert records("BM/location")[1][3] == "floor"
    tracks(CBC.replace("10", "5"))
    assert spans("BM/visible")[0] == (0, 2000)


def test_a_new_day_reads_and_exports_only_itself(monkeypatch):
    two_days()
    done = watch(monkeypatch, clip, day_stage)
    spy(monkeypatch, done, export, "_day_pieces")
    cbc(still(range(10)), "20220514_090000")
    tracks()
    assert [getattr(job, "chrom", None) for job in done] == [None, "d20220514", "d20220514"]


def test_a_new_row_in_the_clips_table_reads_only_its_clip(monkeypatch):
    two_days()
    listed = CBC + 'clips = "clips.csv"\n'
    write("clips.csv", "clip,seconds\nanother,500\n")
    tracks(listed)
    done = watch(monkeypatch, clip)
    write("clips.csv", "clip,seconds\nanother,500\nCamMod_1_20220513_090000,500\n")
    tracks(listed)
    assert [job.name for job in done] == ["CamMod_1_20220513_090000_left"]


def test_with_nothing_changed_nothing_is_done_and_the_account_is_the_same(monkeypatch):
    two_days()
    first, done = behavgenome.run("study.toml", "out"), watch(monkeypatch, analyses)
    spy(monkeypatch, done, local, "_all_stages")
    again = behavgenome.run("study.toml", "out")
    assert (done, str(again)) == ([], str(first)) and again.animals.equals(first.animals)
    before = contents("out")
    for harm, repeated in (("report.html", 1), ("tracks/BM/location.bed", 2)):
        done.clear()
        Path("out", harm).unlink()
        behavgenome.run("study.toml", "out")
        assert (len(done), contents("out")) == (repeated, before)


def test_a_damaged_cache_is_not_believed():
    two_days()
    before = contents("out")
    for path in Path("out/.behavgenome/cache").iterdir():
        if path.suffix != ".json":
            path.write_bytes(path.read_bytes()[:-3])
    Path("out/igv_session.xml").unlink()
    tracks()
    assert contents("out") == before


def walk(rng, start):
    places = [(f, a, rng.choice(["perch", "floor"]), rng.randrange(99), 5) for f in (0, 5, 5990, 5995) for a in (1, 2)]
    cbc(places, start)


# Each list's first entry is the starting state. Clips meet at midnight, where one day's speed needs the day before.
TOPS = ["", "proximity_distance = 30", "distance_tracks = false", "bin_ms = 1000", 'animals = "animals.csv"']
RECORDINGS = ["", "moving_speed = 90", "px_per_cm = 2", 'clips = "clips.csv"']
RESTS = [
    "",
    '[[zones]]\ngroups = { all = ["*"] }',
    '[[zones]]\nfile = "zones.json"',
    '[[exclude]]\nfrom = "2022-05-12 23:59"\nuntil = "2022-05-13 00:00"',
    '[[events]]\nfile = "log*.csv"\naway = ["vet"]',
    '[[behaviours]]\nfile = "food.csv"\nmapping = "food.txt"\nobserved = "sessions.csv"',
]
SQUARE = '{"type": "Feature", "properties": {"name": "box"}, "geometry": {"type": "Polygon", "coordinates": [%s]}}'
FILES = {
    "animals.csv": ["animal,group\nBM,a\nBC,a\n", "animal,group\nBM,a\nBC,b\n"],
    "clips.csv": [f"clip,status\nCamMod_1_20220512_235000_left,{status}\n" for status in ("ok", "failed")],
    "zones.json": [SQUARE % [[0, 0], [wide, 0], [wide, 9], [0, 9]] for wide in (30, 70)],
    "log.csv": [f"start,end,event\n2022-05-{day} 23:59,24:00,vet\n" for day in (12, 10)],
    "food.csv": [f"t,who,g,h\n2022-05-12 10:00,BM,{grams},7\n" for grams in (1, 2)],
    "food.txt": [f"t start\nwho animal\n{column} value\n" for column in "gh"],
    "sessions.csv": [f"start,end\n2022-05-12 09:00,{hour}:00\n" for hour in (11, 12)],
}


def changes(rng):
    """Each setting in turn, with the files that it names changed under it, and then clips that come and go."""
    for part, options in enumerate((TOPS, RECORDINGS, RESTS)):
        for option in options[1:]:
            top, recording, rest = (option * (part == n) for n in range(3))
            yield study(CBC + recording, top, rest)
            for name in (name for name in FILES if name in option.replace("*", "")):
                yield write(name, FILES[name][1])
            yield study()
    yield walk(rng, "20220509_120000")
    yield walk(rng, "20220512_235000")
    yield Path("p/prediction_CamMod_1_20220512_235000_left.csv").unlink()


@pytest.mark.slow
def test_no_change_is_ever_served_from_stale_results():
    rng = random.Random(0)
    for name, texts in FILES.items():
        write(name, texts[0])
    for start in ("20220512_235000", "20220513_000000"):
        walk(rng, start)
    tracks()
    for change in changes(rng):
        before = contents("out")
        shutil.rmtree("fresh", ignore_errors=True)
        notes = [behavgenome.tracks("study.toml", out).notes for out in ("out", "fresh")]
        now, fresh = contents("out"), contents("fresh")
        assert [name for name in now | fresh if now.get(name) != fresh.get(name)] == [], change
        assert now != before and notes[0] == notes[1], change
    behavgenome.tracks("study.toml", "out", gff=True)
    assert Path("out/tracks/BM/location.gff3").read_text().count("\tregion\t") == len(records("BM/location"))
