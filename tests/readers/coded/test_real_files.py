"""Real tables of behaviour, against the values in FACTS.tsv."""

import csv
import gzip
import json
import shutil
from collections import Counter
from itertools import islice

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

import behavgenome
from behavgenome import InputError
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from tests.helpers import records, total, write
from tests.readers.trackers.test_real_files import facts

pytestmark = pytest.mark.usefixtures("here")


def seconds(rows, *by):
    return rows.query("kind == 'state'").groupby(list(by)).seconds.sum().round(3).to_dict()


def test_a_boris_project(data):
    path = data / "boris/boris_test.boris"
    with pytest.raises(InputError, match=r"'s' at 26.862 s of 'live not paired' has a START with no STOP"):
        behavgenome.convert(path, "out")
    assert behavgenome.convert(path, "out", unpaired="drop").set_aside == {"START or STOP with no partner": 1}
    with (data / "FACTS.tsv").open() as file:
        stated = [
            row[2:] for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row[2].startswith("obs ")
        ]
    assert len(stated) == 12
    for name, fact in ((name[4:].partition(" (keys")[0], json.loads(value)) for name, value in stated):
        if fact["events"]:
            rows = behavgenome.read(path, timezone="UTC", observations=name, unpaired="drop")
            assert Counter(rows.kind) == +Counter(point=fact["points"], state=fact["bouts"])
            modifier = rows.note.fillna("") if name == "modifiers" else ""
            rows["key"] = rows.animal.replace("No focal subject", "") + "/" + rows.label + "/" + modifier
            assert seconds(rows, "key") == {key.removesuffix("None"): s for key, s in fact["seconds"].items()}


@pytest.mark.parametrize(
    ("export", "name"), [("boris_aggregated_old.tsv", "observation #2"), ("boris_tabular_old.csv", "observation #1")]
)
def test_old_boris_exports_equal_their_project(data, export, name):
    behavgenome.convert(data / "boris/boris_test.boris", "project", observations=name)
    behavgenome.convert(data / "boris" / export, "export")
    for load in (behavgenome.load_intervals, behavgenome.load_coverage):
        assert load("project").drop(columns="source").equals(load("export").drop(columns="source"))


def test_new_boris_exports(data):
    rows, fact = (
        behavgenome.read(data / "boris/simba_tabular_new.csv", timezone="UTC"),
        facts(data, "boris/simba_tabular_new.csv"),
    )
    assert (len(rows), seconds(rows, "label")) == (fact["bouts"], fact["seconds"])
    account = behavgenome.convert(data / "boris/capuchin_aggregated.csv", "out", timezone="America/Panama")
    rows, fact = behavgenome.load_intervals("out"), facts(data, "boris/capuchin_aggregated.csv")
    assert (account.rows_used, Counter(rows.label)) == (fact["rows"], fact["behaviours"])
    assert Counter(rows.query("animal == 'SPT'").label) == fact["point_counts_subject_SPT"]
    assert ("d20220110", (17 * 3600 + 50 * 60 + 52) * 1000 + 3038) in set(zip(rows.chrom, rows.start, strict=True))


def test_jaaba_scores(data):
    path, fact = data / "other/jaaba_scores_chase.mat", facts(data, "other/jaaba_scores_chase.mat")
    with pytest.raises(InputError, match="--fps"):
        behavgenome.convert(path, "out")
    behavgenome.convert(path, "out", fps=25)
    assert [len(records(f"track_{n}/behaviour")) for n in range(1, 21)] == fact["bouts_per_fly"]
    assert total("track_10/behaviour") == 40 * fact["fly10_frames_postprocessed_positive"]
    assert records("track_10/behaviour")[0][1::2] == (40 * fact["fly10_first_positive_index_0based"], "chase")
    assert records("track_10/observed")[0][1:3] == (40 * 3403, 40 * 27375)


def test_jaaba_per_frame_files_old_and_new(here):
    (here / "exp/perframe").mkdir(parents=True)
    flies = [np.array([[1.0, np.nan, 3]]), np.array([[5.0]])]
    savemat("exp/perframe/velmag.mat", {"data": np.array([*flies, None], object)[:2]})
    savemat("exp/trx.mat", {"trx": np.array([(1,), (11,)], [("firstframe", "O")])})
    with h5py.File("exp/perframe/area.mat", "w", userblock_size=512) as file:
        cells = [file.create_dataset(f"#refs#/{n}", data=fly.T).ref for n, fly in enumerate(flies)]
        file["data"] = np.array([cells], h5py.ref_dtype)
    with (here / "exp/perframe/area.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    behavgenome.convert("exp/perframe", "out", fps=10)
    assert records("track_1/velmag") == records("track_1/area") == [("r_exp", 0, 100, 1), ("r_exp", 200, 300, 3)]
    assert records("track_2/velmag") == [("r_exp", 1000, 1100, 5)]


def test_isatab_gives_groups_and_never_downloads(data):
    account = behavgenome.convert(data / "isatab/i_Investigation.txt", "out", timezone="Europe/Madrid")
    assert account.rows_used == 5546 + 3986 + 3716 + 6248
    assert behavgenome.load_animals("out")[["animal", "group", "diet"]].values.tolist() == [
        [str(n), diet, diet] for n, diet in enumerate(["SC", "SC", "HF", "HF"], 1)
    ]
    assert records("group.HF/water")
    shutil.copytree(data / "isatab", "isa", ignore=shutil.ignore_patterns("*c2.csv"))
    with pytest.raises(InputError, match=r"not in its folder. Put .*c2.csv there"):
        behavgenome.convert("isa/i_Investigation.txt", "out")


def test_zoomonitor(data):
    fact = facts(data, "other/zoomonitor_debrazza.csv")
    stated = Counter({"Resting": 362, "Out of Sight": 22, "Other": 8, "Eating/ Forageing": 187, "Climbing/ moving": 45})
    account = behavgenome.convert(data / "other/zoomonitor_debrazza.csv", "out", timezone="America/Chicago")
    rows = behavgenome.load_intervals("out")
    assert account.set_aside == {"no label": fact["rows_empty_DateTime"]}
    assert len(rows) == 574 + 2 * 44 and Counter(rows.label) >= stated
    assert [rows.chrom.min(), rows.chrom.max()] == ["d20190402", "d20200311"]
    assert len(records("Ruby/observed")) == fact["sessions"]
    with (data / "other/zoomonitor_debrazza.csv").open() as file:
        ruby = [row for row in csv.DictReader(file) if row["Focal Name"] == "Ruby" and row["DateTime"]]
    second = Counter(row["Interval Channel 2 Value"] for row in ruby)
    behavgenome.stats.measures("out", figures=False)
    budget = pd.read_csv("out/stats/measures_budget.tsv", sep="\t").query("animal == 'Ruby'").set_index("measure")
    assert budget.total["scans:Resting"] == second["Resting"] and set(budget.unit) == {"share"}
    assert budget.value["scans:Resting"] == pytest.approx(
        second["Resting"] / (len(ruby) - second["Out of Sight"]), 1e-4
    )


def test_an_old_ethovision_export(data):
    path, fact = data / "other/ethovision3_rat_mwm.csv", facts(data, "other/ethovision3_rat_mwm.csv")
    (clip,) = reading.read(Recording(), [path])
    assert (len(clip.rows), clip.rows["x"].null_count()) == (fact["rows"], fact["x_missing"]["-"])
    assert Counter(clip.rows["location"].fill_null("-")) == fact["zones"]
    assert clip.rows["time", "x", "y"].row(-1) == tuple(map(float, fact["last_row"][1:4]))
    assert behavgenome.convert(path, "out").animals.animal.tolist() == ["88"]


def test_ethovision_xt_as_text_and_as_a_workbook():
    def export(subject, x):
        about = [["Number of header lines:", 7], ["Arena name", "Arena 1"], ["Subject name", subject]]
        head = [["Start time", "13/05/2022 09:00:00.000"], [], ["Trial time", "Recording time", "X center", "Y center"]]
        return [*about, *head, ["s", "s", "mm", "mm"], [0, 0, "-", "-"], [0.5, 0.5, x, 0], [1, 1, x + 30, 40]]

    write(
        "t.txt", "".join(";".join(f'"{cell}"' for cell in row) + ";\r\n" for row in export("Subject 1", 10)), "utf-16"
    )
    book = openpyxl.Workbook()
    for number in (1, 2):
        sheet = book.create_sheet(f"Track-Arena 1-Subject {number}")
        for row in export(f"Subject {number}", 10 * number):
            sheet.append(row)
    book.save("t.xlsx")
    for name in ("t.txt", "t.xlsx"):
        behavgenome.convert(name, "out")
        assert records("Arena_1_Subject_1/speed") == [("d20220513", 32_401_000, 32_401_500, 10)]
    assert [row[3] for row in records("Arena_1_Subject_1--Arena_1_Subject_2/distance")] == [1, 1]


@pytest.mark.parametrize("window", ["7s", "30min", "1d"])
def test_feeding_conserves_its_total_in_any_window(data, window):
    write("cage1.csv", "".join((data / "pergola/feeding.csv").read_text().splitlines(True)[:2500]))
    behavgenome.convert("cage1.csv", "out", timezone="Europe/Madrid", window=window)
    assert sum(row[3] for row in records("1/food_sc")) == pytest.approx(73.66)


def test_feeding_with_its_gaps_and_phases(data):
    rows = behavgenome.read(data / "pergola/feeding.csv", timezone="UTC", mapping=data / "pergola/b2p.txt")
    chow = rows.query("animal == '1' and label == 'food_sc'")
    assert (len(rows), rows.animal.nunique(), len(rows.groupby(["animal", "label"]))) == (35688, 17, 42)
    assert (len(chow), chow.seconds.sum(), round(chow.value.sum(), 2)) == (1002, 208172, 73.66)
    assert (rows.time.min(), rows.until.max()) == ("2012-05-02 19:00:00", "2012-05-23 18:59:46")
    draft = behavgenome.init(data / "pergola/feeding.csv", timezone="Europe/Madrid")
    assert draft.path.read_text().count("{from =") == 10  # three mornings a week
    phases = f'[[phases]]\nfile = "{data}/pergola/mouse_exp_phases.csv"\nmapping = "{data}/pergola/mouse_f2g.txt"\n'
    write(draft.path, draft.path.read_text() + phases)
    assert behavgenome.tracks(draft, "out").rows_used == 35688
    assert [row[3] for row in records("phases")] == ["Habituation"] * 8 + ["Development"] * 15


def test_pergolas_outputs_read_back(data):
    for name in ("fly10_chase.bed", "worm_n2_speed.bedGraph"):
        rows, fact = (
            behavgenome.read(data / "pergola" / name, timezone="UTC", times="ms"),
            facts(data, f"pergola/{name}"),
        )
        assert (len(rows), round(rows.seconds.sum() * 1000), round(rows.value.sum(), 3)) == (
            fact["rows"],
            fact["sum_length"],
            fact["sum_value"],
        )


def test_baboons(data):
    fact = facts(data, "timeseries/baboons_obs.txt.gz")
    rows = behavgenome.read(data / "timeseries/baboons_obs.txt.gz", timezone="Europe/Paris")
    assert (Counter(rows.animal.fillna("")), Counter(rows.label)) == (fact["actors"], fact["behaviours"])
    assert seconds(rows.query("animal == 'EWINE'"), "label") == {k: s for k, s in fact["EWINE_seconds"].items() if s}
    assert [rows.time.min(), rows.time.max()] == fact["time_range"]
    rows = behavgenome.read(data / "timeseries/baboons_proximity.txt.gz", timezone="Europe/Paris")
    assert (len(rows), len({*rows.animal, *rows.recipient}), rows.time[0]) == (63095, 13, "2019-06-13 05:28:20")
    assert Counter(zip(rows.animal, rows.recipient, strict=True)).most_common(1) == [(("FELIPE", "ANGELE"), 5764)]


@pytest.mark.parametrize("name", ["baboons_obs.txt.gz", "baboons_proximity.txt.gz"])
def test_the_baboons_mappings_know_every_column(data, name):
    with gzip.open(data / "timeseries" / name, "rt") as file:
        top = write("top.txt", "".join(islice(file, 50)))
    assert "not read" not in str(behavgenome.convert(top, "out", timezone="Europe/Paris"))
