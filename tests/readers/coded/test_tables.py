"""Mapped tables of behaviour, on small files with values worked out by hand."""

import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import behavgenome
from behavgenome import InputError
from behavgenome.cli.main import app
from behavgenome.core import intervals
from behavgenome.readers.tabular import mapping
from behavgenome.sampling import windows
from tests.helpers import HOUR, NINE, cbc, contents, records, spans, still, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
MEALS = """who,begin,stop,what,g,with
Ada,2022-05-13 09:00:00,2022-05-13 09:10:00,eat,3.0,
Bo,2022-05-13 09:04:00,2022-05-13 09:05:00,eat,1.5,
Ada,2022-05-13 09:19:00,2022-05-13 09:20:00,toilettage à deux,,Bo
"""
TERMS = "who track\nbegin start\nstop end\nwhat data_types\ng data_value\nwith recipient\n"


def run(table=MEALS, terms=TERMS, entry='observed = "continuous"', top="", encoding="utf-8", **options):
    write("b.csv", table, encoding), write("m.txt", terms)
    write(
        "study.toml", f'timezone = "Europe/London"\n{top}\n[[behaviours]]\nfile = "b.csv"\nmapping = "m.txt"\n{entry}'
    )
    return behavgenome.tracks("study.toml", "out", **options)


def values(name):
    return [value for *_, value in records(name)]


def test_bouts_keep_their_recipient_and_amounts_are_shared_among_windows():
    run()
    lines = [line.split("\t") for line in Path("out/tracks/Ada/behaviour.bed").read_text().splitlines()]
    assert [(line[3], *line[12:]) for line in lines] == [("eat", ".", "3.0"), ("toilettage_a_deux", "Bo", ".")]
    assert spans("Ada--Bo/behaviour") == [(19 * 60_000, 20 * 60_000)]
    assert (values("Ada/eat"), values("Bo/eat")) == ([1.5, 1.5, 0, 0], [1.5, 0, 0, 0])
    assert Path("out/tracks/Bo/eat.bw").exists()


@pytest.mark.parametrize(
    ("table", "encoding"),
    [
        (MEALS.replace(",", ";").replace(".", ","), "cp1252"),
        (MEALS.replace(",", "\t"), "utf-16"),
        (MEALS, "utf-8-sig"),
        (MEALS.replace("2022-05-13", "13/05/2022").replace(":00,", ","), "utf-8"),
        (MEALS.replace("2022-05-13", "May 13 2022"), "utf-8"),
        ("Meals, May\n\n" + MEALS.replace("\n", "\n,,,,,\n").replace("who,begin", "WHO,Begin"), "utf-8"),
        (MEALS.replace(",Bo\n", ",bo \n"), "utf-8"),
    ],
)
def test_tables_as_people_save_them(table, encoding):
    run()
    clean = contents("out/tracks"), behavgenome.load_intervals("out").label.tolist()
    run(table, encoding=encoding)
    assert (contents("out/tracks"), behavgenome.load_intervals("out").label.tolist()) == clean


@pytest.mark.parametrize(
    "line",
    [
        "behavioral_file:1 extraLFP > pergola:data_value",
        'behavioural_file:"1 extraLFP" > genome_file:data_values',
        "Behavioral_File: '1 extraLFP'>Pergola: Data_Value  ! in mV",
        "1 extraLFP\tdata_value",
        "1 extraLFP    value",
    ],
)
def test_spellings_of_a_mapping_line(line):
    assert mapping.parse(f"! comment\n\n# another\nt > start\n{line}\n", "m").columns["value"] == ["1 extraLFP"]


@pytest.mark.parametrize(
    ("header", "row", "terms", "entry"),
    [
        ("d,t,n", "13.05.2022,9:00,60", "d date\nt start\nn duration", ""),
        ("a,b", "1652428800,1652428860", "a start\nb end", ""),
        ("a;b", "1.652.428.800;1 652 428 860", "a start\nb end", ""),
        ("a,n", "1652428800,6.0E+01", "a start\nn duration", ""),
        ("a,b", "1652428800000,1652428860000", "a start\nb end", ""),
        ("a,b", "10,70", "a start\nb end", 'start = "2022-05-13 08:59:50"'),
        ("a,b", "25,1525", "a start\nb end", 'start = "2022-05-13 08:59:59"\nfps = 25'),
        ("a (min),b", "1,2", "a (min) start\nb end", 'start = "2022-05-13 08:59"'),
        ("a,b", "0:00:10,0:01:10", "a start\nb end", 'start = "2022-05-13 08:59:50"'),
        ("a,b", "09:00,09:01", "a start\nb end", "start = 2022-05-13"),
        ("a,b", "44694.375,44694.3756944444", "a start\nb end", 'times = "clock"'),
        ("a,b", "2022-05-13 08:00,x", "a start\nb dummy", 'timezone = "UTC"\nduration = "1min"'),
        ("", "1652428800,1652428860", "1 start\n2 end", ""),
    ],
)
def test_every_way_to_give_a_time(header, row, terms, entry):
    run(f"{header}\n{row}\n", terms, f'observed = "rows"\nlabel = "x"\n{entry}')
    assert records("animal/behaviour") == [("d20220513", NINE, NINE + 60_000, "x")]


@pytest.mark.parametrize(
    ("table", "terms", "entry", "message"),
    [
        ("a,b\n10,70\n", "a start\nb end", "", "'a' could count seconds or frames. Set times ="),
        ("frame,b\n10,70\n", "frame start\nb end", "", "counts frames. .*fps"),
        ("a,b\n44694.375,44694.4\n", "a start\nb end", "", "could hold seconds, or a spreadsheet's dates"),
        (MEALS.replace("05-13 09:05", "05-13 09:03"), TERMS, "", "row 3: the end .* is before the start"),
        (MEALS.replace("1.5", "lots"), TERMS, "", "row 3: g is 'lots', not a number"),
        (MEALS, TERMS.replace("track", "trak"), "", "m.txt, row 1: there is no term 'trak'. The nearest is track"),
        (MEALS, TERMS + "set observd = rows", "", "m.txt: unknown key 'observd'. The nearest is observed"),
        (MEALS, "time start\nv value", "", "found no header with the columns time, v"),
        (MEALS, TERMS, "", 'does not say when this was observed. .*observed = "continuous"'),
        ("t,b,s\n0.5,a,START\n", "t start\nb label\ns status", "", "row 2: 'a' .*has a START with no STOP"),
        ("t,b,s\n0.5,a,STOP\n", "t start\nb label\ns status", "", "row 2: 'a' .*has a STOP with no START"),
    ],
)
def test_mistakes(table, terms, entry, message):
    with pytest.raises(InputError, match=message):
        run(table, terms, entry)


def test_no_row_is_dropped_in_silence():
    more = ",2022-05-13 09:01,,eat,1,\nAda,2022-05-13 09:01,,,,\nCy,2022-05-13 09:01,,eat,1,\n"
    more += "Bo,2022-05-13 11:00,,eat,1,\n"
    account = run(MEALS + more, entry='observed = "continuous"\nuntil = "2022-05-13 10:00"', top='ignored = ["cy"]')
    reasons = ["no animal", "no label", "ignored animal", "outside the observed time"]
    assert (account.rows_read, account.set_aside) == (7, dict.fromkeys(reasons, 1))


def test_a_night_without_an_observer_is_not_a_night_without_grooming(need):
    need("bedtools")
    write("sessions.csv", "date,start,end,animal\n2022-05-13,09:00,09:20,\n2022-05-14,09:00,09:05,Bo\n")
    write("log.csv", "start,end,event\n2022-05-13 09:05,2022-05-13 09:25,toy\n2022-05-13 22:00,2022-05-13 23:00,toy\n")
    run(entry='observed = "sessions.csv"\n[[events]]\nfile = "log.csv"')
    assert (total("Ada/observed"), values("Bo/eat")) == (20 * 60_000, [1.5, 0, 0, 0, 0])
    found = behavgenome.intersect("out", "toy", "Ada/behaviour:EAT", table=True).fillna(-1)
    assert found[["seconds", "observed_s", "share", "amount"]].values.tolist() == [
        [300, 900, 1 / 3, 1.5],
        [-1, 0, -1, -1],
    ]


def test_each_label_has_its_own_sources_denominator(need):
    need("bedtools")
    write("c.csv", "who,begin,stop,what\nAda,2022-05-13 09:00,2022-05-13 09:01,scratch\n")
    run(entry='observed = "continuous"\n[[behaviours]]\nfile = "c.csv"\nmapping = "m.txt"\nobserved = "rows"')
    found = behavgenome.intersect("out", track="Ada/behaviour", against="Bo/observed", total=True)
    assert found.observed_s.tolist() == [1200, 60, 1200]


def test_gaps_time_away_and_unseen_rows_are_not_observed():
    write("log.csv", "start,end,event,animal\n2022-05-13 09:00,2022-05-13 09:05,vet,Ada\n")
    gaps = 'gaps = [{ from = "2022-05-13 09:10", until = "2022-05-13 09:15" }]\nunobserved = "hidden"'
    table = MEALS + "Bo,2022-05-13 09:15,2022-05-13 09:20,Hidden,,\n"
    run(table, entry=f'observed = "continuous"\n{gaps}\n[[events]]\nfile = "log.csv"\naway = "vet"')
    assert (spans("Ada/eat"), values("Ada/eat")) == ([(300_000, 600_000), (900_000, 1_200_000)], [1.5, 0])
    assert spans("Bo/observed") == [(0, 600_000)]


def test_midnight_shares_an_amount_and_repeats_a_level():
    table = "begin,stop,what,g\n2022-05-13 23:00,2022-05-14 03:00,x,8\n"
    for kind, expected in (("amount", [2, 6]), ("level", [8, 8])):
        run(table, entry=f'observed = "rows"\nkind = "{kind}"\nwindow = "1d"')
        stored = behavgenome.load_intervals("out")
        assert stored.value.round(9).tolist() == values("animal/x") == expected and stored.id.nunique() == 1


def test_each_numeric_column_is_a_signal_with_no_value_in_a_gap():
    table = "t,pulse,temp\n0.5,60,37\n1.5,80,\n2.5,70,38\n100.5,90,39\n"
    account = run(table, "t start\npulse value\ntemp value", "")
    assert [row[1:] for row in records("animal/temp")] == [(500, 1500, 37), (2500, 3500, 38), (100_500, 101_500, 39)]
    assert account.set_aside == {"no value": 1}
    run(table, "t start\npulse value", 'window = "1min"')
    assert values("animal/pulse") == [70, 90]
    run(table, "t start\npulse value", "smooth = 3")
    assert values("animal/pulse") == [70, 70, 75, 90]


def test_shading_by_value():
    run(entry='observed = "continuous"\nshade = true')
    shown = [Path(f"out/tracks/{who}/behaviour.bed").read_text().split("\t") for who in ("Ada", "Bo")]
    assert [line[4] for line in shown] == ["1000", "0"] and shown[0][8] != shown[1][8]


def test_groups_get_the_mean_of_the_animals_observed_in_each_window():
    table = MEALS + "Cy,2022-05-13 09:00,2022-05-13 09:01,eat,7,\n"
    exclude = '[[exclude]]\nanimals = "Bo"\nfrom = "2022-05-13 09:05"\nuntil = 2022-05-13'
    write("animals.csv", "Animal;Group;Sex\nada;HF;f\nBo;hf;m\nCy;SC;m\n")
    run(table, entry=f'observed = "continuous"\n{exclude}', top='animals = "animals.csv"')
    assert (values("group.HF/eat"), values("group.SC/eat")) == ([1.5, 1.5, 0, 0], [7, 0, 0, 0])
    assert values("group.HF/toilettage_a_deux") == [0, 0, 0, 0.2]
    assert "Mean of HF: eat" in Path("out/igv_session.xml").read_text()


def test_groups_of_filmed_animals_get_a_mean_speed_and_behaviour_joins_their_timeline():
    cbc([(n, who, "perch", n * who, 0) for n in range(20) for who in (1, 2)])
    write("b.csv", "t,i,j\n1652342400,bm,bc\n")
    entry = '[[behaviours]]\nfile = "b.csv"\nmapping = "sociopatterns_contacts"\n'
    tracks(rest=entry + '[animals.BM]\ngroup = "old"\n[animals.BC]\ngroup = "old"')
    assert values("group.old/speed") == [15]
    assert (spans("BC--BM/proximity"), spans("BC--BM/contact")) == ([(0, 2000)], [(0, 20_000)])


def test_phases_from_the_study_and_from_a_column():
    run(entry='observed = "continuous"\n[[phases]]\nname = "diet"\nfrom = "2022-05-13 09:10"')
    assert spans("phases") == [(600_000, 15 * HOUR)]
    run(terms=TERMS + "what chrom")
    assert behavgenome.load_intervals("out").query("category == 'phase'").label.tolist() == [
        "eat",
        "eat",
        "toilettage à deux",
    ]


def test_events_through_a_mapping_and_with_start_and_stop_rows():
    cbc(still([0]))
    write("m.txt", "wann start\nwas data_types\nTier track")
    tracks(log="wann,was,Tier\n1652342400,Putzen,BM\n", rest='mapping = "m.txt"\nduration = 5')
    assert spans("BM/events") == [(0, 5000)]
    tracks(log="time,event,status\n2022-05-12 09:00,clean,Start\n2022-05-12 09:01,clean,Stop\n")
    assert spans("events") == [(0, 60_000)]
    with pytest.raises(InputError, match="row 2: 'clean' has a START with no STOP"):
        tracks(log="time,event,status\n2022-05-12 09:00,clean,Start\n")


def test_positions_through_a_mapping():
    write("p.csv", "Bild,Tier,links,oben\n0,Ada,1,1\n1,Ada,4,5\n")
    behavgenome.convert("p.csv", "out", mapping=write("m.txt", "Bild frame\nTier track\nlinks x\noben y"), fps=2)
    assert values("Ada/speed") == [10]


@pytest.mark.parametrize("name", ["Ada/behaviour.bed", "Ada/behaviour.gff3", "Ada/eat.bedGraph", "Ada/eat.bw"])
def test_tracks_read_back_with_clock_times(name):
    if name.endswith(".bw"):
        pytest.importorskip("pybigtools")
    run(gff=True)
    first = behavgenome.read(f"out/tracks/{name}").iloc[0]
    end, value = ("09:10", 3) if "behaviour" in name else ("09:05", 1.5)
    expected = ["d20220513", NINE, "2022-05-13 09:00:00", f"2022-05-13 {end}:00", "eat", value]
    assert first[["chrom", "start", "time", "until", "label", "value"]].tolist() == expected
    assert "\t2022-05-13 09:00:00\t" in CliRunner().invoke(app, ["read", f"out/tracks/{name}"]).stdout


def test_init_proposes_a_mapping_the_observed_time_and_the_gaps():
    minutes = [*range(9 * 60, 10 * 60, 2), *range(14 * 60, 15 * 60, 2)]
    rows = "".join(f"{n},13/05/2022,{m // 60}:{m % 60:02d},M{n % 2},lick,30,0.{n + 1}\n" for n, m in enumerate(minutes))
    write("lab/licks.csv", "Row,Date,Time,RFID,Action,Duration (s),Volume\n" + rows)
    draft = behavgenome.init("lab", timezone="Europe/London")
    (source,) = tomllib.loads(Path("study.toml").read_text())["behaviours"]
    assert (source["observed"], source["gaps"]) == (
        "continuous",
        [{"from": "2022-05-13 09:58:30", "until": "2022-05-13 14:00:00"}],
    )
    assert mapping.read(source["mapping"]).columns["value"] == ["Volume"]
    assert behavgenome.tracks(draft, "out").animals.observed_h.tolist() == [1.95, 1.95]


@pytest.mark.parametrize("seed", range(10))
def test_windows_conserve_and_smoothing_keeps_a_constant(seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 1000, 50)
    table = intervals.spans(start, start + rng.integers(1, 200, 50)).with_columns(value=rng.random(50))
    grid = intervals.spans(
        *intervals.split_at_multiples(np.array([0]), np.array([1200]), int(rng.integers(1, 500)))[1:]
    )
    assert windows.summarise(table, grid, "sum")["value"].sum() == pytest.approx(table["value"].sum())
    assert windows.summarise(table, grid, "count")["value"].sum() == 50
    flat = windows.flatten(table)
    assert intervals.length(flat) == intervals.length(intervals.union(table))
    assert windows.smooth(flat.with_columns(value=pl.lit(3.0)), 77)["value"].to_list() == pytest.approx([3] * len(flat))


def test_a_sensor_that_falls_silent_for_days_is_a_gap_for_its_wearer_alone():
    """A meets B every ten minutes for four days. C joins in on the first and the last."""
    times = [
        (day, f"2022-05-{day} {hour:02}:{minute}0:00")
        for day in range(12, 16)
        for hour in range(24)
        for minute in range(6)
    ]
    rows = [f"{at},A,{other}" for day, at in times for other in ("BC" if day in (12, 15) else "B")]
    write("contacts.csv", "\n".join(["t,i,j", *rows]))
    account = behavgenome.convert("contacts.csv", "out", timezone="UTC", mapping="sociopatterns_contacts")
    assert account.animals["observed_h"].round().tolist() == [96, 96, 48]
    entry = 'file = "contacts.csv"\nmapping = "sociopatterns_contacts"'
    gap = 'gaps = [{ from = "2022-05-13", until = "2022-05-13", animal = "D" }]'
    with pytest.raises(InputError, match="is for 'D', who is not in it"):
        behavgenome.tracks(write("study.toml", f'timezone = "UTC"\n[[behaviours]]\n{entry}\n{gap}'), "out")


@pytest.mark.parametrize("renamed", ["CageID", "mouse", "cage no"])
def test_a_renamed_column_does_not_make_all_animals_one(renamed):
    rows = [(cage, 1335985200, 1335985210, "food", 1) for cage in (1, 2)]
    with pytest.raises(InputError, match=f"row 1: there is no column 'CAGE'.*but there is '{renamed}'"):
        behavgenome.convert(table("t.csv", f"{renamed},StartT,EndT,Nature,Value", rows), "out", mapping="phecomp")
    lone = table("t.csv", "StartT,EndT,Nature,Value,weather", [(*row[1:], "sunny") for row in rows])
    assert behavgenome.convert(lone, "out", mapping="phecomp").animals.animal.tolist() == ["animal"]


def in_video(title, rows, entry='times = "video"'):
    run(
        f"who,{title},stop,what\n{rows}",
        f"who track\n{title} start\nstop end\nwhat label",
        f'observed = "rows"\n{entry}',
    )
    return [(start / 1000, end / 1000) for _, start, end, *_ in records("Ada/behaviour")]


@pytest.mark.parametrize(
    ("title", "rows", "expected"),
    [
        ("begin (mm:ss)", "Ada,00:05,01:30,eat", [(5, 90)]),
        ("begin (hh:mm)", "Ada,00:05,01:30,eat", [(300, 5400)]),
        ("begin", "Ada,00:05.5,01:30,eat", [(5.5, 90)]),
        (
            "begin",
            "Ada,00:05,01:30,eat\nAda,59:00,1:00:10,eat\nAda,75:00,75:30,eat",
            [(5, 90), (3540, 3610), (4500, 4530)],
        ),
    ],
)
def test_a_position_of_two_parts_is_read_as_its_heading_or_cells_show(title, rows, expected):
    assert in_video(title, rows) == expected


@pytest.mark.parametrize("entry", ['times = "video"', ""])
def test_a_position_of_two_parts_is_never_guessed(entry):
    with pytest.raises(InputError, match=r"row 2: '00:05' could be minutes and seconds, or hours and minutes"):
        in_video("begin", "Ada,00:05,01:30,eat", entry)
    assert in_video("begin (mm:ss)", "Ada,00:05,01:30,eat", entry) == [(5, 90)]
