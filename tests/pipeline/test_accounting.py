"""Logs and small tables set against the rest of the study: unread columns, absences, and the table of animals."""

import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import CBC, HOUR, cbc, records, still, table, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
EIGHT = [str(n) for n in range(1, 9)]


def colony(names, top="", rest="", log=None, source='observed = "continuous"'):
    """A study with no camera. Each animal eats from 09:00 to 10:00, and the cages north and south take turns."""
    rows = [("2022-05-12 09:00", "2022-05-12 10:00", a, "eat", ("north", "south")[n % 2]) for n, a in enumerate(names)]
    table("eating.csv", "from,to,who,what,home", rows)
    write("map.txt", "from start\nto end\nwho animal\nwhat label\nhome cage\n")
    if log:
        write("log.csv", log)
        rest = f'[[events]]\nfile = "log.csv"\n{rest}'
    entry = f'[[behaviours]]\nfile = "eating.csv"\nmapping = "map.txt"\n{source}'
    return behavgenome.tracks(write("study.toml", f'timezone = "UTC"\n{top}\n{entry}\n{rest}'), "out")


def log_with(header, *cells):
    return f"start,event,{header}\n" + "".join(f"2022-05-12 09:{n}0,e{n},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("names", "column", "cells", "role"),
    [
        (["BM", "BC"], "Mouse", ["BM"], "animal"),
        (["BM", "BC"], "Tier", ["bm", "BM & BC", "all"], "animal"),
        (["BM", "BC"], "Patient", ["Kim", "Joe", "Lu", "BC"], "animal"),
        (["BM", "BC"], "Initials", ["BM", "BC"], "animal"),
        (["BM", "BC"], "Ear tag", ["1043", "1044"], "animal"),
        (EIGHT, "Rat", ["3"], "animal"),
        (EIGHT, "Mouse no.", ["03", "4.0"], "animal"),
        (EIGHT, "Tier", ["3", "4"], "animal"),
        (["BM", "BC"], "Tank", ["north"], "cage"),
        (["BM", "BC"], "Box", ["South", "east"], "cage"),
        (["BM", "BC"], "Room", ["north", "south"], "cage"),
    ],
)
def test_an_unread_column_of_names_stops(names, column, cells, role):
    with pytest.raises(InputError, match=f"log.csv, row 1: the column '{column}' is not read.* which {role}"):
        colony(names, log=log_with(column, *cells))


def test_both_remedies_work_and_a_cage_column_does_not_hide_the_animals():
    with pytest.raises(InputError, match=r'head it animal.*ignored_columns = \["Mouse"\]'):
        colony(["A", "B", "C"], log=log_with("Cage,Mouse", "north,A"))
    colony(["A", "B", "C"], log=log_with("Cage,animal", "north,A"))
    assert behavgenome.load_intervals("out").query("category == 'event'").animal.tolist() == ["A"]
    account = colony(["A", "B", "C"], 'ignored_columns = ["mouse"]', log=log_with("Cage,Mouse", "north,A"))
    assert behavgenome.load_intervals("out").query("category == 'event'").animal.tolist() == ["A", "C"]
    assert account.notes == []


@pytest.mark.parametrize("mapping", ["", 'mapping = "husbandry"'])
def test_an_unread_cage_matters_only_in_rows_that_name_no_animal(mapping):
    assert colony(["A", "B"], rest=mapping, log=log_with("Animal,Tank", "A,north", "B,south")).events == 2
    with pytest.raises(InputError, match="the column 'Tank'"):
        colony(["A", "B"], rest=mapping, log=log_with("Animal,Tank", "A,north", ",south"))


@pytest.mark.parametrize(
    ("names", "column", "cells"),
    [
        (["BM", "BC"], "Initials", ["BM", "JS"]),
        (["BM", "BC"], "Done by", ["BM"]),
        (["BM", "BC"], "Animal technician", ["BM", "JS", "BC"]),
        (["BM", "BC"], "Room", ["B12", "B12"]),
        (["BM", "BC"], "Animal weight", ["7.2", "8"]),
        (["BM", "BC"], "ID", ["17", "18"]),
        (EIGHT, "Dose", ["1", "2"]),
        (EIGHT, "Ketamine (mg/kg)", ["5", "8"]),
        (EIGHT, "Ketamine", ["5", "10", "2.5"]),
        (EIGHT, "Number of mice", ["4", "8"]),
        (EIGHT, "PelletCount", ["1", "2", "3"]),
        (["BM"], "Mouse", ["BM", "BM"]),
    ],
)
def test_other_columns_are_named_and_do_not_stop(names, column, cells):
    account = colony(names, log=log_with(column, *cells))
    assert (account.events, account.notes) == (len(cells), [f"These columns were not read: '{column}' in log.csv."])


def test_phases_sessions_and_clips_tables_are_accounted_for():
    write("p.csv", "start,end,phase,Rat\n2022-05-12,,diet,A\n")
    with pytest.raises(InputError, match=r"p\.csv, row 1: the column 'Rat'"):
        colony(["A", "B"], rest='[[phases]]\nfile = "p.csv"\ncage = "north"')
    write("s.csv", "start,end,Focal\n2022-05-12 09:00,09:30,A\n")
    with pytest.raises(InputError, match=r"s\.csv, row 1: the column 'Focal'"):
        colony(["A", "B"], source='observed = "s.csv"')
    write("s.csv", "start,end,cage\n2022-05-12 09:00,09:30,north\n2022-05-12 09:30,10:00,south\n")
    with pytest.raises(InputError, match=r"s\.csv, row 2: the session names a cage and no animal"):
        colony(["A", "B"], source='observed = "s.csv"')
    write("s.csv", "start,end,status\n2022-05-12 09:00,09:30,done\n2022-05-12 09:30,10:00,cancelled\n")
    assert "1 row of the sessions (s.csv, row 3)" in str(colony(["A", "B"], source='observed = "s.csv"'))
    assert total("A/observed") == HOUR / 2
    cbc(still(range(10)))
    write("clips.csv", "clip,frames,Weather\nCamMod_1_20220512_090000_left,10,rain\n")
    assert tracks(CBC + 'clips = "clips.csv"').notes == ["These columns were not read: 'Weather' in clips.csv."]


def positions(name, header, *cells):
    rows = [(f"2022-05-12 09:00:0{t / 2}", t, 1, cells[t % len(cells)]) for t in range(8)]
    return table(name, f"time,x,y,{header}", rows)


@pytest.mark.parametrize(("column", "recording"), [("Mouse", ""), ("Tier", 'animals = ["Ada"]')])
def test_a_trackers_table_does_not_make_one_animal_of_two(column, recording):
    positions("t.csv", column, "Ada", "Bo")
    with pytest.raises(InputError, match=f"t.csv, row 1: the column '{column}' is not read"):
        tracks(f'files = "t.csv"\n{recording}')


def test_many_files_that_are_named_after_their_animals_get_one_note():
    for name in EIGHT:
        positions(f"t/{name}.csv", "Mouse", name)
    account = tracks('files = "t/*.csv"\nname_pattern = "{animal}"')
    assert account.notes == ["These columns were not read: 'Mouse' in 1.csv and 7 more tables."]


def test_a_table_of_behaviour_does_not_make_one_animal_of_several():
    write("map.txt", "from start\nto end\nwhat label\n")
    for name in ("Ada", "Bo"):
        table(f"b/{name}.csv", "from,to,what,Tier", [("2022-05-12 09:00", "2022-05-12 10:00", "eat", name)])
    text = 'timezone = "UTC"\nanimals = { Ada = {}, Bo = {} }\n[[behaviours]]\nfile = "b"\nmapping = "map.txt"\n'
    with pytest.raises(InputError, match=r"Ada\.csv, row 1: the column 'Tier' is not read, but it holds 'Ada', 'Bo'"):
        behavgenome.tracks(write("study.toml", text + 'observed = "rows"'), "out")
    account = behavgenome.tracks(write("study.toml", text + 'observed = "rows"\nname_pattern = "{animal}"'), "out")
    assert account.animals.observed_h.tolist() == [1, 1]


def test_a_study_with_no_camera_sets_far_rows_aside_and_names_an_idle_gap():
    gaps = '[{ from = "12/05/2022 09:00", until = "12/05/2022 09:15" }, { from = "1/2/2021", until = "2/2/2021" }]'
    source = f'observed = "continuous"\ndate_order = "dmy"\ngaps = {gaps}'
    account = colony(["A"], log="start,event,animal\n2022-05-12,toy,A\n2001-05-12,toy,Kim\n", source=source)
    assert (account.days, account.events, total("A/observed")) == (1, 1, 0.75 * HOUR)
    assert "gaps of eating.csv take away no observed time: from 2021-02-01 until 2021-02-02." in account.notes[1]


def test_a_source_whose_rows_are_all_set_aside_is_no_success():
    write("s.csv", "start,end\n2022-12-05 09:00,10:00\n")
    with pytest.raises(InputError, match=r"eating.csv: none of its rows can be used \(outside the observed time: 2\)"):
        colony(["A", "B"], source='observed = "s.csv"')
    with pytest.raises(InputError, match=r"none of its rows can be used \(ignored animal: 2\)"):
        colony(["A", "B"], 'ignored = ["A", "B"]')


def film(frames_of_bm):
    """A clip of 10 s each day from 12 May, with BC always in view and BM in the first frames."""
    for day, frames in enumerate(frames_of_bm, 12):
        if frames is not None:
            cbc(still(range(frames)) + still(range(100), animal=2), f"202205{day}_090000")


def away(start, end, rest=""):
    log = f"start,end,event,animal\n2022-05-12 08:00,08:10,toy,\n{start},{end},surgery,BM\n"
    return tracks(CBC + "clip_seconds = 10", log=log, rest=f'away = ["surgery"]\n{rest}')


@pytest.mark.parametrize(
    ("start", "end", "first"),
    [
        ("2022-05-13 07:00", "2023-05-13 12:00", 13),
        ("2022-05-13 07:00", "2022-05-23 12:00", 13),
        ("2012-05-16 07:00", "2022-05-16 12:00", 12),
    ],
)
def test_an_animal_seen_for_days_while_away_stops(start, end, first):
    film([90, 30, 30, 30, 90])
    with pytest.raises(
        InputError, match=f"row 3: 'surgery' has 'BM' .* saw it from 2022-05-{first} to 2022-05-16"
    ) as e:
        away(start, end)
    answer = e.value.remedy.partition("that has ")[2].replace(", from", "\nfrom").replace(" and ", "\n")
    away(start, end, f"[[exclude]]\n{answer}")
    assert (total("BM/recorded"), total("BC/recorded")) == (10_000 * (first - 12), 50_000)


@pytest.mark.parametrize(
    ("frames", "start", "end"),
    [
        ([80, *[0, 3, 10, 1] * 4, 80], "2022-05-13 07:00", "2022-05-28 12:00"),  # stray detections
        ([80, 80, 0, 0, 80, 80], "2022-05-13", "2022-05-16"),  # it left in the afternoon, and came back early
        ([80, 80, None, None, 80, 80], "2022-05-13 08:45", "2022-05-16 09:15"),  # the camera was off meanwhile
        ([80, 0, 80, 0, 80, 0, 80], "2022-05-13 07:00", "2022-05-17 12:00"),  # short visits home
    ],
)
def test_a_real_absence_does_not_stop(frames, start, end):
    film(frames)
    away(start, end)
    assert total("BM/recorded") == 20_000


def test_a_typo_in_the_table_of_animals_stops():
    table("animals.csv", "animal,group", [("Ada", "x"), ("Kim", "x"), ("Bob", "y")])
    with pytest.raises(InputError, match=r"animals\.csv, row 4: .* has 'Bob', who is not in the study, and lacks 'Bo'"):
        colony(["Ada", "Bo"], 'animals = "animals.csv"')


@pytest.mark.parametrize("total_row", [("Total", 4, None), (None, "TOTAL:", 4)])
def test_a_colonys_table_with_a_total_makes_no_phantoms(total_row):
    rows = [("Ada", "x", "north"), ("Ada2", "x", "north"), ("bo", "y", "south"), ("Kim", "y", "east"), total_row]
    table("animals.csv", "Mouse,group,cage", rows)
    log = log_with("animal,cage", "Ada,", "Kim,", ",east")
    account = colony(["Ada", "Bo"], 'animals = "animals.csv"', log=log)
    assert [name.lower() for name in account.animals.animal] == ["ada", "bo"]
    assert [label for *_, label in records("events")] == ["e0"]
    assert account.notes == [
        "animals.csv lists 2 animals that nobody recorded or observed: set aside.",
        "animals.csv, row 6: a total is no animal, so it is set aside.",
        "The log has 2 events of ignored animals or cages.",
    ]


def test_ratings_that_score_nobody_are_an_error_and_sd_can_be_an_animal():
    table("r.csv", "Subject,Actv,Aggr,Cool,Curious,Lazy", [(name, 1, 2, 3, 4, 5) for name in ("A", "B", "SD")])
    with pytest.raises(InputError, match=r"no animal can be scored\. The table lacks the items"):
        behavgenome.stats.personality("r.csv")
    assert set(behavgenome.stats.personality("r.csv", kind="traits").animal) == {"A", "B", "SD"}
