"""Mappings that are written in the study file, and headers that lie far down."""

import pytest

import behavgenome
from behavgenome.core.errors import InputError
from behavgenome.readers.tabular import mapping as mappings
from tests.helpers import NINE, records, spans, table, tracks, write

POSITIONS = """files = "p.csv"
start = "2022-05-12 09:00"
columns = { start = "Zeit #1", animal = "Tier", x = "Ost", y = "Nord" }"""


@pytest.fixture(autouse=True)
def positions(here):
    table("p.csv", "Zeit #1,Tier,Ost,Nord", [(n / 2, "Ada", 10 + 3 * n, 7) for n in range(40)])


def test_columns_serve_every_section_that_takes_a_mapping():
    write("licks.csv", "Onset,Offset,Type,Who\n1.5,4,lick,Ada\n")
    write("log.csv", "When,Till,What,Who\n2022-05-12 09:00:05,2022-05-12 09:00:07,tone,Ada\n")
    write("phases.csv", "Von,Bis,Was\n2022-05-12 09:00,2022-05-12 09:00:10,diet\n")
    rest = """
[[behaviours]]
file = "licks.csv"
start = "2022-05-12 09:00"
observed = "continuous"
columns = { start = "Onset", end = "Offset", behaviour = "Type", animal = "Who" }
[[events]]
file = "log.csv"
columns = { start = "When", end = "Till", event = "What", animal = "Who" }
[[phases]]
file = "phases.csv"
columns = { start = "Von", end = "Bis", label = "Was" }
"""
    tracks(POSITIONS, rest=rest)
    assert {value for *_, value in records("Ada/speed.bedGraph")} == {6}
    assert spans("Ada/behaviour") == [(1500, 4000)]
    assert spans("Ada/events") == [(5000, 7000)]
    assert records("phases") == [("d20220512", NINE, NINE + 10_000, "diet")]


def test_columns_replace_terms_of_the_mapping_beside_them():
    write("m.txt", "Time > start\nTier > track\nOst > x\nNord > y\n")
    tracks('files = "p.csv"\nmapping = "m.txt"\ncolumns = { start = "Zeit #1" }')
    assert {value for *_, value in records("Ada/speed.bedGraph")} == {6}


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ('{ strat = "Zeit #1" }', r"no term 'strat' for columns.*nearest is start"),
        ('{ x = "Ost" }', "columns has no start"),
        ("{ start = [] }", "no heading for 'start'"),
        ('{ start = "Time", x = "Ost", y = "Nord" }', "Time.* that the setting columns names"),
    ],
)
def test_faults_in_columns_are_named(columns, said):
    with pytest.raises(InputError, match=f"(?s){said}"):
        tracks(f'files = "p.csv"\ncolumns = {columns}')


def epochs_under(rows):
    write("m.txt", "Date > date\nTime > start\nActivity > value\n")
    markers = "Line,Date,Time,Marker\n1,2024-05-14,10:01:00,1\n\n"
    epochs = "".join(f"{n},2024-05-14,10:0{n}:00,{10 + n}\n" for n in range(3))
    return write("a.csv", "DAILY,1,2\n" * rows + markers + "Line,Date,Time,Activity\n" + epochs)


@pytest.mark.parametrize("rows", [0, 140, 4990])
def test_a_mapped_header_is_found_under_statistics_and_a_table_of_markers(rows):
    behavgenome.convert(epochs_under(rows), "out", mapping="m.txt", timezone="UTC")
    assert [value for *_, value in records("animal/Activity.bedGraph")] == [10, 11, 12]


def test_the_message_says_how_far_down_a_header_is_looked_for():
    path = epochs_under(5000)
    with pytest.raises(InputError, match="first 5,000 rows"):
        mappings.read("m.txt").sheets(path)
