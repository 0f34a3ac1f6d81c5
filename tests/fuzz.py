"""Damage files and typed values at random, and read them: `python -m tests.fuzz SECONDS [FIRST_SEED]`.

Every outcome must be a result or an InputError. A fault is printed with the case and seed that give it again.
"""

import gzip
import random
import re
import resource
import shutil
import sys
import time
import traceback
import warnings
import zipfile
from contextlib import chdir, suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl

import behavgenome
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from behavgenome.readers.trackers import native
from tests.helpers import CBC, cbc, still, write

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STORED = Path(__file__).parent / "format1" / "out"
WORDS = [
    *b"nan inf -inf -1 0 1e308 -1e308 1e-320 1000000000000 0.5 20222 2022-02-30 25:61 =1+1 ../x".split(),
    *b"null true [] {} {0} * ( 1,5 1ms 9999d".split(),
    *(b"", b" ", b'"', b"\0", b"\xff", b"9" * 30, b"x" * 5000, "\u0663\u00b2".encode()),
]
STUDY = f"""timezone = "Europe/London"
bin_ms = 500
max_gap = 2
lights = {{ on = "07:00", off = "19:00" }}
animals = "animals.csv"
[[recordings]]
{CBC}clips = "clips.csv"
name_pattern = "*_%Y%m%d_%H%M%S_{{camera}}"
px_per_cm = 2
moving_speed = 3
[[zones]]
file = "zones.geojson"
groups = {{ high = ["perch"] }}
[[events]]
file = "log.csv"
away = ["vet"]
[[behaviours]]
file = "marks.csv"
mapping = "marks.txt"
observed = "sessions.csv"
window = "5min"
statistic = "count"
smooth = 600
duration = 5
gaps = [{{ from = "2022-05-12 09:20", until = "2022-05-12 09:21", animal = "BM" }}]
[[phases]]
name = "diet"
from = 2022-05-12
[[exclude]]
from = "2022-05-12 09:03"
until = "2022-05-12 09:04"
"""
TYPED = {
    "study.toml": STUDY,
    "log.csv": "date,start,end,event,animal,duration (min)\n2022-05-12,09:00,09:02,cleaning,,\n"
    "12 May 2022,9:05,9:06,vet,BM,\n13/05/2022,2:30 pm,,toy,BM & BC,15\n",
    "animals.csv": "animal,group,cage\nBM,a,cage_1\nBC,b,cage_1\n",
    "clips.csv": "clip,start,frames,seconds,status\nCamMod_1_20220512_090000_left,2022-05-12 09:00:01,6000,600,ok\n",
    "zones.geojson": '{"type": "Feature", "properties": {"name": "perch"}, "geometry": '
    '{"type": "Polygon", "coordinates": [[[0, 0], [20, 0], [20, 20], [0, 0]]]}}',
    "marks.csv": "t,who,what,to,mark\n2022-05-12 09:00,BM,groom,BC,START\n2022-05-12 09:01,BM,groom,BC,STOP\n"
    "2022-05-12 09:02,BC,yawn,,POINT\n",
    "marks.txt": "t start\nwho animal\nwhat label\nto recipient\nmark status\nset unpaired = drop\n",
    "sessions.csv": "start,end,animal\n2022-05-12 09:00,09:30,\n",
}
CLIP = "p/prediction_CamMod_1_20220512_090000_left.csv"
FPS = {"fps": 25}
# Files for `convert`, with its options.
REAL = {
    "boris/boris_test.boris boris/simba_tabular_new.csv": {"unpaired": "drop"},
    "boris/boris_aggregated_old.tsv boris/boris_tabular_old.csv boris/capuchin_aggregated.csv": {},
    "dlc/chimp_bossou8_multi.csv dlc/chimp_bossou8_multi.h5 dlc/mouse_epm_single.csv dlc/mice_deepof_madlc.h5": FPS,
    "sleap/flies_minimal.analysis.csv sleap/mice3_aeon.analysis.h5 sleap/flies_pair.slp": FPS,
    "mot/tud_campus_tracker.txt mot/lemur_silvi.txt other/jaaba_scores_chase.mat": FPS,
    "other/idtrackerai_trajectories.csv other/ethovision3_rat_mwm.csv other/zoomonitor_debrazza.csv": {},
    "pergola/fly10_chase.bed pergola/worm_n2_speed.bedGraph": FPS,
    "pergola/feeding.csv timeseries/baboons_obs.txt.gz timeseries/baboons_proximity.txt.gz": {},
}
MADE = {
    "table.csv": ("time,animal,x,y,location\n0,a,1,1,perch\n0.5,a,2,1,floor\n0.5,b,2,3,floor\n", {}),
    "stamps.csv": ("datetime;x (cm);y (cm)\n12.05.2022 09:00:00,0;1,5;1\n12.05.2022 09:00:00,5;2;1\n", {}),
    "v_1.txt": ("0 0.5 0.5 0.2 0.1 0.9 1\n0 0.1 0.1 0.3 0.1 0.3 0.3 0.8 2\n", FPS | {"frame_size": (640, 480)}),
    "a.gff3": ("##gff-version 3\nd20220512\t.\tregion\t5\t90\t2.5\t.\t.\tName=eat;recipient=b\n", {}),
}


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        lines, how, at = content.split(b"\n"), rng.random(), rng.randrange(len(content) + 1)
        if how < 0.65 and (tokens := list(re.finditer(rb"[\w.-]+", content))):
            token = rng.choice(tokens[: rng.choice([30, 300, None])])
            content = content[: token.start()] + rng.choice([*WORDS, rng.choice(tokens)[0]]) + content[token.end() :]
        elif how < 0.8:
            line = rng.randrange(min(len(lines), rng.choice([5, 1000])))
            lines[line : line + 1] = rng.choice([[], [lines[line]] * 2, [rng.choice(lines)]])
            content = b"\n".join(lines)
        else:
            content = content[:at] if how < 0.88 else content[:at] + rng.randbytes(1) + content[at + 1 :]
    return content


def harm(path, rng):
    path = Path(path)
    path.write_bytes(damaged(path.read_bytes(), rng))
    return path


def copied(name):
    """A real file, of which the first rows will do."""
    path, content = Path(Path(name).name.removesuffix(".gz")), (DATA / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    whole = path.suffix in (".h5", ".slp", ".mat", ".boris", ".json") or path.name.startswith("i_")
    path.write_bytes(content if whole else b"".join(content.splitlines(True)[:60]))
    return path


def convert(path, **options):
    behavgenome.convert(path, "out", timezone="UTC", **options)


def clip():
    return cbc(still(range(20)) + still(range(20), animal=2))


def in_study(name, rng):
    clip()
    for typed, text in TYPED.items():
        write(typed, text)
    harm(name, rng)
    behavgenome.tracks("study.toml", "out")


def real(name, options, rng):
    path = harm(copied(name), rng)
    behavgenome.init(path, timezone="UTC") if rng.random() < 0.2 else convert(path, **options)


def made(name, rng):
    convert(harm(write(name, MADE[name][0]), rng), **MADE[name][1])


def zones(name, rng):
    convert(clip(), fps=10, zones=harm(copied(name), rng))


def isatab(rng):
    harm(rng.choice([copied(f"isatab/{path.name}") for path in sorted((DATA / "isatab").iterdir())]), rng)
    convert("i_Investigation.txt")


def pergola(rng):
    table, mapping = copied("pergola/feeding.csv"), copied("pergola/b2p.txt")
    harm(rng.choice([table, mapping, write("colours.txt", "water blue\nfood_sc 0,114,178\n")]), rng)
    flags = rng.choice([{}, {"format": "gff"}, {"format": "bedGraph", "window_size": 1800}])
    behavgenome.pergola(table, mapping, "p", relative_coord=True, no_genome=True, color_file="colours.txt", **flags)


def workbook(rng):
    """Damage to the XML inside, which the archive's checksums would not catch."""
    book = openpyxl.Workbook()
    for row in (["start", "event"], [np.datetime64("2022-05-12T00:00").item(), "toy"], ["2022-05-12 09:00", 3]):
        book.active.append(row)
    book.save("whole.xlsx")
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("log.xlsx", "w") as log:
        chosen = rng.choice([*whole.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
        for name in whole.namelist():
            log.writestr(name, damaged(whole.read(name), rng) if name == chosen else whole.read(name))
    convert(clip(), fps=10, events="log.xlsx" if rng.random() < 0.8 else harm("whole.xlsx", rng))


def pickled(rng):
    positions = np.ones((9, 2, 2))
    np.save("t.npy", {"trajectories": positions, "frames_per_second": 25} if rng.random() < 0.7 else positions)
    convert(harm("t.npy", rng), fps=25)


def parquet(rng):
    native.write(reading.read(Recording(), [clip()])[0], Path("d.parquet"))
    convert(harm("d.parquet", rng), fps=10)


def bigwig(rng):
    behavgenome.read(harm(shutil.copy(STORED / "tracks/BM/speed.bw", "."), rng), timezone="UTC")


def typed(rng):
    def text(*examples):
        return damaged(rng.choice(examples).encode(), rng).decode(errors="replace")

    with suppress(behavgenome.InputError):
        behavgenome.locus(STORED, text("2022-05-12 09:00:30 to 09:31", "d20220512:32,400,001-32400500", "12/5/22 9am"))
    with suppress(behavgenome.InputError):
        behavgenome.load_samples(STORED, text("2022-05-12", "d20220512"))
    behavgenome.intersect(STORED, "cleaning", "BM/location", before=text("1h 30min", "0:01:30"), table=True)


CASES = {
    **{name: partial(in_study, name) for name in (*TYPED, CLIP)},
    **{name: partial(real, name, options) for names, options in REAL.items() for name in names.split()},
    **{name: partial(made, name) for name in MADE},
    **{name: partial(zones, name) for name in ("via/via1_all_shapes.csv", "via/via2_export_petri.json")},
    **{case.__name__: case for case in (isatab, pergola, workbook, pickled, parquet, bigwig, typed)},
}


def attempt(case, seed, cases=CASES):
    """One try, in the working folder."""
    with suppress(behavgenome.InputError):
        cases[case](random.Random(seed))


def main(cases, turns):
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    warnings.filterwarnings("error", module="behavgenome")
    until, first = time.monotonic() + float(sys.argv[1]), int("".join(sys.argv[2:]) or 0)
    for seed in count(first):
        if (began := time.monotonic()) > until:
            sys.exit(print(f"Seeds {first} to {seed - 1} were tried."))
        case = turns[seed % len(turns)]
        with TemporaryDirectory() as folder, chdir(folder):
            try:
                attempt(case, seed, cases)
            except BaseException as fault:  # a panic in Rust is no Exception
                ours = [frame for frame in traceback.extract_tb(fault.__traceback__) if "behavgenome" in frame.filename]
                print(case, seed, *(f"{Path(f.filename).name}:{f.lineno}" for f in ours[-1:]), repr(fault)[:200])
        print(f"{case} {seed} was slow\n" * (time.monotonic() - began > 10), end="", flush=True)


if __name__ == "__main__":
    main(CASES, [*CASES, *["study.toml", "workbook", "typed"] * 3])
