import csv
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import behavgenome
from behavgenome import InputError
from behavgenome.cli.main import app
from behavgenome.formats import gff
from tests.helpers import command, contents, write

pytestmark = pytest.mark.usefixtures("here")
TABLE = "id\tfrom\tto\ttype\tg\n1\t100\t110\tfood\t1\n2\t105\t125\tfood\t4\n1\t130\t135\twater\t0.50\n"
TABLE += "3\t131\t140\tfood\t2\n"
MAPPING = "".join(
    f"behavioral_file:{a} > pergola:{b}\n"
    for a, b in zip(TABLE.split()[:5], ["track", "start", "end", "data_types", "data_value"], strict=True)
)
QUIET = {"no_genome": True, "no_phases": True, "no_track_line": True}


def fields(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines() if not line.startswith(("track", "#"))]


def run(table=TABLE, mapping=MAPPING, **flags):
    written = behavgenome.pergola(write("t.csv", table), write("m.txt", mapping), "out", **QUIET | flags)
    return {path.name: fields(path) for path in written}


def check_file(name, ours, theirs):
    """Pergola's lines against ours, with its known faults put right."""
    if name.endswith(".gff"):  # it ends a base late, on a sequence named 1, with no type
        assert [(r[0], r[3], int(r[4]) + 1, r[5]) for r in ours] == [("chr1", r[3], int(r[4]), r[5]) for r in theirs]
    elif name.startswith(("phases", "cytoband")):  # it leaves a base between phases, and a shift is a base late
        assert [(r[0], *r[3:]) for r in ours] == [(r[0], *r[3:]) for r in theirs]
        assert all(
            0 <= int(b[1]) - int(a[1]) <= 2 and 0 <= int(b[2]) - int(a[2]) <= 1
            for a, b in zip(ours, theirs, strict=True)
        )
    elif name == "tr_1_dt_a.bedGraph":  # its generated intervals are one unit short
        assert [(r[1], int(r[2]) - 1, r[3]) for r in ours[:-1]] == [(r[1], int(r[2]), r[3]) for r in theirs[:-1]]
        assert ours[-1] == theirs[-1]
    elif name.endswith(".bedGraph"):  # it writes 0.0 as a coordinate
        assert [(r[0], int(r[1]), int(r[2])) for r in ours] == [(r[0], float(r[1]), float(r[2])) for r in theirs]
        assert [float(r[3]) for r in ours] == pytest.approx([float(r[3]) for r in theirs], abs=1e-12)
    else:
        assert [r[:8] for r in ours] == [r[:8] for r in theirs]


@pytest.mark.parametrize("number", range(8))
def test_pergolas_own_commands(data, number):
    with (data / "pergola/expected/commands.tsv").open() as file:
        folder, flags, names = list(csv.reader(file, delimiter="\t"))[number]
    words = [data / "pergola" / word if word.endswith((".csv", ".txt")) else word for word in shlex.split(flags)]
    assert CliRunner().invoke(app, ["pergola", *map(str, words)]).exit_code == 0
    assert {name for name in contents(".") if name.startswith("tr_")} == {
        n for n in names.split() if n.startswith("tr_")
    }
    for name in names.split():
        expected = data / "pergola/expected" / folder / name
        check_file(name, fields(name)[: len(fields(expected))], fields(expected))
        if name.endswith(".bed") and expected.read_text().startswith("track"):
            assert Path(name).read_text().splitlines()[0] == expected.read_text().splitlines()[0]


@pytest.mark.parametrize("window", [7, 300, 1800, 86_400, 10**7])
def test_windows_of_any_size_conserve_the_total(data, window):
    flags = {"format": "bedGraph", "window_size": window, "tracks": [1], "relative_coord": True}
    behavgenome.pergola(data / "pergola/feeding.csv", data / "pergola/b2p.txt", **flags)
    assert sum(float(row[3]) for row in fields("tr_1_dt_food_sc.bedGraph")) == pytest.approx(73.66)


def test_real_inputs_of_every_kind(data):
    def files(name, mapping, **flags):
        written = behavgenome.pergola(
            data / name, data / "pergola" / mapping, Path(name).stem + mapping, **QUIET | flags
        )
        return {path.name: fields(path) for path in written}

    assert files("pergola/feeding.csv", "b2p.tsv") == files("pergola/feeding.csv", "b2p.txt")
    ordinal = files("pergola/feeding_no_header.csv", "b2p_ordinal.txt", no_header=True, fields_read=["ordinal"])
    named = files(
        "pergola/feeding_no_header.csv",
        "b2p.txt",
        no_header=True,
        fields_read=shlex.split("CAGE EndT Nature StartT Value"),
    )
    assert ordinal == named
    assert files("pergola/feeding.xlsx", "b2p.txt")["tr_1_dt_food_sc.bed"][0] == named["tr_1_dt_food_sc.bed"][0]
    assert len(files("isatab/i_Investigation.txt", "b2p.txt")) == 10
    (ours,) = files("other/jaaba_scores_chase.mat", "jaaba2pergola.txt", tracks=[10]).values()
    theirs = fields(data / "pergola/fly10_chase.bed")
    assert [(row[1], int(row[2]) - 1) for row in ours] == [(row[1], int(row[2])) for row in theirs]


def test_joining_and_choosing():
    assert list(run(track_actions="join_odd")) == ["tr_1_3_dt_food.bed", "tr_1_3_dt_water.bed"]
    assert list(run(range="2-9", output_file_name="x")) == ["x.2_3_food.bed"]
    (rows,) = run(track_actions="join_all", data_types_actions="all", bed_label=True, relative_coord=True).values()
    assert [row[1:5] for row in rows] == [
        ["0", "10", "food", "1"],
        ["5", "25", "food", "4"],
        ["30", "35", "water", "0.50"],
        ["31", "40", "food", "2"],
    ]
    assert list(run(min_time=101, max_time=135)) == ["tr_2_dt_food.bed", "tr_1_dt_water.bed"]


@pytest.mark.parametrize(("flags", "values"), [({}, [4, 1, 2]), ({"window_mean": True}, [0.2, 0.05, 0.1])])
def test_windows_by_hand(flags, values):
    table = TABLE.replace("131\t140", "141\t150")
    (rows,) = run(table, format="bedGraph", window_size=20, list=[1, 2, 3], data_types_list=["food"], **flags).values()
    assert [(int(a), int(b), float(v)) for _, a, b, v in rows] == list(
        zip([100, 120, 140], [120, 140, 160], values, strict=True)
    )


def test_old_flag_names_colours_and_another_separator():
    write("t.csv", "time;v\n0,5;1,5\n1,5;2\n")
    write("m.txt", "time\tchrom_start\nv\tdata_values\n")
    write("c.txt", "a\tred\n")
    flags = "--input t.csv -m m.txt -fs ; -rel -int -int_s 3 -mi 10 -ta split_all -fr time v -c c.txt"
    done = command("pergola", *shlex.split(flags))
    assert done.returncode == 0
    assert [row[1:5] for row in fields("tr_1_dt_a.bed")] == [["0", "3", ".", "1.5"], ["10", "13", ".", "2.0"]]
    assert fields("tr_1_dt_a.bed")[1][8] == "220,20,30"


def test_a_rerun_replaces_its_own_files_but_never_a_real_genome():
    run(no_genome=False)
    run(no_genome=False, relative_coord=True)
    assert Path("out/chr1.fa").read_text() == ">chr1\n" + "N" * 43 + "\n"
    write("out/chr1.fa", ">chr1\n" + "N" * 10_000 + "ACGT\n")
    before = contents("out")
    with pytest.raises(InputError, match=r"chr1.fa: is in the way"):
        run(no_genome=False)
    assert contents("out") == before


def test_odd_labels_stay_text_and_inside_the_folder():
    (name,) = run(TABLE.replace("water", '../a;b="c'), format="gff", bed_label=True, data_types_list=['../a;b="c'])
    assert "/" not in name and 'Name=../a%3Bb%3D"c;color=' in Path("out", name).read_text()
    assert Path("out", name).read_bytes().startswith(gff.header({"chr1": 143}))


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (("100", "100.5"), {}, "row 2: the start is '100.5', which is no whole number. .* -mi 1000"),
        (("110", "90"), {}, "row 2: the end '90' is before the start '100'"),
        (("0.50", "some"), {}, "row 4: g is 'some', not a number"),
        (("to", "x"), {}, "has no ends. Add -n"),
        (("", ""), {"tracks": [9]}, "no track '9'. Use one of: 1, 2, 3"),
        (("", ""), {"list": [1], "range": "1-2"}, "Give one of them"),
    ],
)
def test_mistakes(change, flags, message):
    with pytest.raises(InputError, match=message):
        run(TABLE.replace(*change), **flags)
