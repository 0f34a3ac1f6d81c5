"""Small inputs, written into the working folder, and outputs read back without the product's help."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import behavgenome

TESTS = Path(__file__).parent
ROOT = TESTS.parent
HOUR = 3_600_000
NINE = 9 * HOUR
CBC_HEADER = ",frame_number,track_id,animal_id,seg_class,track_conf,poly_area,location,x,y,file_name"
CBC = 'format = "cbc"\nfiles = "p/*.csv"\nfps = 10\nanimals = { 1 = "BM", 2 = "BC" }\n'


def lacking(reason):
    """Skip a test on a user's machine, and fail it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def table(name, header, rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return write(name, "\n".join([header, *lines]) + "\n")


def cbc(rows, start="20220512_090000", camera="left", folder="p"):
    """A clip from rows of (frame, animal, location, x, y)."""
    clip = f"CamMod_1_{start}_{camera}"
    name = f"{folder}/prediction_{clip}.csv"
    if not rows:
        return write(name, ",file_name\n")
    full = [(i, frame, 7, float(who), 1.0, 0.9, 100.0, *rest, clip) for i, (frame, who, *rest) in enumerate(rows)]
    return table(name, CBC_HEADER, full)


def still(frames, animal=1, location="perch", x=10, y=10):
    return [(frame, animal, location, x, y) for frame in frames]


def study(recording=CBC, top="", rest="", timezone="Europe/London"):
    return write("study.toml", f'timezone = "{timezone}"\n{top}\n[[recordings]]\n{recording}\n{rest}')


def tracks(recording=CBC, top="", rest="", log=None, **options):
    """Write a study, with a husbandry log if there is one, and run it into out/."""
    if log is not None:
        write("log.csv", log)
        rest = f'[[events]]\nfile = "log.csv"\n{rest}'
    return behavgenome.tracks(study(recording, top, rest), "out", **options)


def records(name, out="out"):
    """A track's (chrom, start, end, label or value)."""
    (path,) = Path(out, "tracks").glob(f"{name}.bed*") if not Path(name).suffix else [Path(out, "tracks", name)]
    kind = float if path.suffix == ".bedGraph" else str
    fields = (line.split("\t") for line in path.read_text().splitlines())
    return [(chrom, int(start), int(end), kind(fourth)) for chrom, start, end, fourth, *_ in fields]


def spans(name, since=NINE):
    """A track's (start, end), counted from 09:00."""
    return [(start - since, end - since) for _, start, end, _ in records(name)]


def total(name, out="out"):
    return sum(end - start for _, start, end, _ in records(name, out))


def contents(folder):
    """Every visible file under a folder."""
    files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".")}


def command(*arguments, **options):
    words = [sys.executable, "-m", "behavgenome", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
