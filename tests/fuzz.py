"""Damage real files at random, and read them: `python -m tests.fuzz SECONDS [FIRST_SEED]`.

Every outcome must be a result or an InputError. A fault is printed with the seed that gives it again.
"""

import random
import re
import resource
import sys
import time
import traceback
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import behavgenome
from tests.helpers import CBC, cbc, still

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FILES = [
    *("boris/boris_test.boris", "boris/simba_tabular_new.csv", "boris/boris_aggregated_old.tsv"),
    *("boris/boris_tabular_old.csv", "boris/capuchin_aggregated.csv", "dlc/chimp_bossou8_multi.csv"),
    *("dlc/mouse_epm_single.csv", "dlc/mice_deepof_madlc.h5", "mot/tud_campus_tracker.txt", "pergola/feeding.csv"),
    *("other/idtrackerai_trajectories.csv", "other/ethovision3_rat_mwm.csv", "other/zoomonitor_debrazza.csv"),
    *("sleap/flies_minimal.analysis.csv", "sleap/mice3_aeon.analysis.h5", "pergola/fly10_chase.bed"),
    *("via/via1_all_shapes.csv", "via/via2_export_petri.json", "pergola/b2p.txt"),
]
TYPED = {
    "log.csv": "date,start,end,event,animal\n2022-05-12,09:00,09:02,cleaning,\n12 May 2022,9:05,9:06,vet,BM\n",
    "study.toml": f'timezone = "UTC"\nbin_ms = 500\nlights = {{ on = "07:00", off = "19:00" }}\n[[recordings]]\n{CBC}'
    '[[events]]\nfile = "log.csv"\n[[exclude]]\nfrom = "2022-05-12 09:03"\nuntil = "2022-05-12 09:04"\n',
    "clip.csv": None,
}
WORDS = [
    *(
        b"",
        b" ",
        b"nan",
        b"inf",
        b"-inf",
        b"-1",
        b"0",
        b"1e308",
        b"-1e308",
        b"1e-320",
        b"1000000000000",
        b"9" * 30,
        b"0.5",
    ),
    *(
        b"20222",
        b"2022-02-30",
        b"25:61",
        b'"',
        b"\0",
        b"\xff",
        b"=1+1",
        b"../x",
        b"null",
        b"true",
        b"[]",
        b"{}",
        b"x" * 5000,
    ),
]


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


def attempt(seed):
    """Read one damaged file, in the working folder."""
    rng = random.Random(seed)
    name = rng.choice([*FILES, *TYPED, *TYPED])
    clip = cbc(still(range(20)) + still(range(20), animal=2))
    path = clip if name == "clip.csv" else Path(Path(name).name)
    for typed in ("log.csv", "study.toml"):
        Path(typed).write_text(TYPED[typed])
    content = path.read_bytes() if name in TYPED else (DATA / name).read_bytes()
    short = content if path.suffix in (".h5", ".boris", ".json") else b"".join(content.splitlines(True)[:60])
    path.write_bytes(damaged(short, rng))
    with suppress(behavgenome.InputError):
        if name in TYPED:
            behavgenome.tracks("study.toml", "out")
        elif name.startswith("via/"):
            behavgenome.convert(clip, "out", fps=10, timezone="UTC", zones=path)
        elif name == "pergola/b2p.txt":
            Path("t.tsv").write_bytes(b"".join((DATA / "pergola/feeding.csv").read_bytes().splitlines(True)[:20]))
            behavgenome.convert("t.tsv", "out", timezone="UTC", mapping=path)
        else:
            options = (
                {"unpaired": "drop"} if name.startswith("boris") else {"fps": 25} if name[:3] in "dlc mot sle" else {}
            )
            behavgenome.convert(path, "out", timezone="UTC", **options)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    until, first = time.monotonic() + float(sys.argv[1]), int("".join(sys.argv[2:]) or 0)
    for seed in count(first):
        if (began := time.monotonic()) > until:
            sys.exit(print(f"Seeds {first} to {seed - 1} were tried."))
        with TemporaryDirectory() as folder, chdir(folder):
            try:
                attempt(seed)
            except BaseException as fault:  # polars' panics are no Exception
                ours = [frame for frame in traceback.extract_tb(fault.__traceback__) if "behavgenome" in frame.filename]
                print(seed, f"{Path(ours[-1].filename).name}:{ours[-1].lineno}", repr(fault)[:200], flush=True)
        if time.monotonic() - began > 10:
            print(seed, "was slow", flush=True)
