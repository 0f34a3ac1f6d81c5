"""Logs as people keep them."""

import gzip
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.readers.files import read_text
from behavgenome.readers.tabular import workbook
from tests.helpers import HOUR, cbc, records, spans, still, tracks, write

CLEAN = "start,end,event,animal\n2022-05-13 09:30,2022-05-13 14:15,Sédation,BM\n"
EVENT = [("d20220513", 9.5 * HOUR, 14.25 * HOUR, "Sedation")]


@pytest.fixture(autouse=True)
def clip(here):
    cbc(still(range(10)))


@pytest.mark.parametrize(
    "log",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("BM", "bm "),
        "Husbandry, room 4,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN + "start,end,event,animal\n",
        'Animal ID,EVENT,"Start\nTime",End_Time\nBM,Sédation,13/05/2022 09:30,13/05/2022 14:15',
        'Date,Start,End,Procedure,Monkey,Notes\n5/13/22,9:30 AM,2:15 pm,Sédation,BM,5" needle\n',
        "Date;From;To;Event;Animal\n13.05.2022;9.30;14.15;Sédation;BM\n",
        "date,time,duration (min),event,animal\n13-May-22,0930,285,Sédation,BM\n",
        'when,duration,event,animal\n"Friday, May 13th, 2022 at 9:30am",4h 45min,Sédation,BM\n',
        "start,end,event,animal\n2022-05-13T08:30:00Z,2022-05-13T15:15:00+02:00,Sédation,BM\n",
        "start date,start time,end date,end time,event,animal\n2022/5/13,09:30:00,20220513,14h15,Sédation,BM\n",
    ],
)
def test_spellings_of_one_log(log):
    tracks(log=log)
    assert records("BM/events") == EVENT
    assert records("BC/events") == []
    assert behavgenome.load_intervals("out").label.tolist() == ["Sédation"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    write("log.csv", CLEAN, encoding)
    tracks(rest='[[events]]\nfile = "log.csv"')
    assert behavgenome.load_intervals("out").label.tolist() == ["Sédation"]


def test_a_workbook_with_a_title_typed_cells_and_a_sheet_for_each_month():
    cbc(still(range(10)), "20220601_090000")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    may, june = book.create_sheet("May"), book.create_sheet("June")
    for row in (["Room 4"], [], ["Date", "Start", "End", "Event"], [date(2022, 5, 13), time(9, 30), time(14, 15), "a"]):
        may.append([None, *row])
    for row in (
        ["start", "end", "event"],
        [date(2022, 6, 1), date(2022, 6, 1), "b"],
        [datetime(2022, 6, 2), datetime(2022, 6, 3), "c"],
    ):
        june.append([None, *row])
    book.save("log.xlsx")
    tracks(rest='[[events]]\nfile = "log.xlsx"')
    whole = [("d20220601", 0, 24 * HOUR, "b"), ("d20220602", 0, 24 * HOUR, "c")]
    assert records("events") == [(*EVENT[0][:3], "a"), *whole]
    may.append([None, "soon", None, None, "d"])
    book.save("log.xlsx")
    with pytest.raises(InputError, match="sheet 'May', row 5: 'soon' is not a date"):
        tracks(rest='[[events]]\nfile = "log.xlsx"')


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2022-10-30 01:30,,toy,", r"happens twice.*01:30:00\+01:00 or 2022-10-30 01:30:00\+00:00"),
        ("2022-03-27 01:30,,toy,", "happens never"),
        ("2022-05-12 10:00,2022-05-12 09:00,toy,", "the end '2022-05-12 09:00' is before the start"),
        ("2022-05-12 22:00,06:00,toy,", "past midnight needs the date of its end"),
        ("2022-05-13,2022-05-12,toy,", "is before the start"),
        ("2022-05-12 10:00,,toy,BN", "no animal 'BN'. Its animals are BC, BM"),
        ("2022-05-12 10:00,,,BM", "has no name"),
        (",,toy,BM", "has no start"),
        ("10:00,,toy,BM", "the time has no date"),
        ("20222-05-12 10:00,,toy,", "'20222-05-12 10:00' is not a date"),
        ("2022-02-30 10:00,,toy,", "'2022-02-30' is not a date"),
        ("2022-05-12 25:00,,toy,", "not a date or time"),
        ("01/06/2022 10:00,02/06/2022 10:00,toy,", "day first or month first. Set date_order"),
        ("2022-05-12 10:00,,toy,BM,BC", "5 cells under 4 headings"),
        ('2022-05-12 10:00,,"toy,BM', "cannot be split"),
        ("2022-05-12 10:00,,surgery,BM", "out of its cage, but has no end"),
    ],
)
@pytest.mark.parametrize("above", ["", "\n2022-05-12 09:00,2022-05-12 09:05,surgery,BC\n"])
def test_a_bad_row_is_named(row, message, above):
    if "happens" in message:
        cbc(still(range(10)), f"{row[:10].replace('-', '')}_090000")
    with pytest.raises(InputError, match=f"log.csv, row {4 if above else 2}: .*{message}"):
        tracks(log=f"start,end,event,animal\n{above}{row}\n", rest='away = ["surgery"]')


def test_an_offset_settles_the_hour_that_happens_twice():
    cbc(still(range(10)), "20221030_090000")
    tracks(log="start,event\n2022-10-30 01:30+01:00,a\n2022-10-30 01:30+00:00,b\n")
    assert spans("events", 0) == [(1.5 * HOUR, 1.5 * HOUR + 1), (2.5 * HOUR, 2.5 * HOUR + 1)]


def test_one_date_or_a_setting_settles_the_order():
    tracks(log="start,end,event\n01/06/2022,02/06/2022,a\n02/06/2022,13/06/2022,b\n")
    assert records("events")[0][0] == "d20220601"
    tracks(log="start,event\n05/06/2022,a\n", rest='date_order = "mdy"')
    assert records("events") == [("d20220506", 0, 24 * HOUR, "a")]


def test_an_event_across_midnight_is_split_and_stays_one_event(here):
    account = tracks(log="start,end,event\n2022-05-09 23:00,2022-05-10 01:00,a\n2022-05-10 23:00,00:00,b\n")
    assert [row[:3] for row in records("events")][:2] == [("d20220509", 23 * HOUR, 24 * HOUR), ("d20220510", 0, HOUR)]
    assert (account.events, account.days, len(records("events"))) == (2, 4, 3)


def test_an_event_concerns_those_it_names_else_all_and_ignored_names_are_counted():
    rows = ["a,BM & bc", "b,", 'c,"Other, BC"', "d,Other", "e,both"]
    account = tracks(top='ignored = ["other"]', log="start,event,animal\n" + "".join(f"2022-05-12,{r}\n" for r in rows))
    assert ["".join(row[3] for row in records(f"{who}/events")) for who in ("BM", "BC")] == ["abe", "abce"]
    assert "1 event of ignored animals" in str(account)


def test_overlapping_events_are_not_merged():
    tracks(log="start,end,event\n2022-05-12 09:00,09:10,a\n2022-05-12 09:05,09:15,a\n")
    assert spans("events") == [(0, 600_000), (300_000, 900_000)]


def test_a_column_of_ends_is_not_silently_left_out():
    with pytest.raises(InputError, match="the column 'End of event' may be the event's end"):
        tracks(log="start,event,End of event\n2022-05-12 09:00,a,10:00\n")
    assert tracks(log="start,event,Findings,Final weight\n2022-05-12 09:00,a,12 cuts,10.2\n").events == 1


def test_a_misspelt_away_label_is_caught():
    with pytest.raises(InputError, match="away names 'surgery', but the log has 'surgey'"):
        tracks(log="start,event\n2022-05-12,surgey\n", rest='away = ["surgery"]')


def test_a_duration_needs_a_unit():
    with pytest.raises(InputError, match=r"row 2: '30' is not a length of time with a unit.*duration \(min\)"):
        tracks(log="start,duration,event\n2022-05-12 09:00,30,a\n")


def test_convert_lines_up_a_log_only_in_a_stated_time_zone():
    write("t.csv", "time,x,y\n1652342400,1,1\n1652342400.5,1,1\n")  # 09:00 in London
    write("log.csv", "start,event\n2022-05-12 09:00,toy\n")
    with pytest.raises(InputError, match="--timezone"):
        behavgenome.convert("t.csv", "out", events="log.csv")
    behavgenome.convert("t.csv", "out", events="log.csv", timezone="Europe/London")
    assert records("events")[0][1] == records("animal/visible")[0][1] == 9 * 3_600_000


def test_an_end_in_the_wrong_year_is_pointed_out():
    right = "start,end,event\n2022-05-12 09:00,09:10,toy\n2022-05-13 09:00,09:10,toy\n2022-05-01,2022-06-01,diet\n"
    assert tracks(log=right).notes == []
    assert tracks(log=right + "2022-05-14 09:00,2023-05-14 09:10,toy\n").notes == [
        "'toy' lasts over 20 days, and far longer than usual (log.csv, row 5). Check the dates.",
        "Cut 1 long event to the days around the recordings, 2022-04-21 to 2022-06-02 (log.csv, row 5).",
    ]


@pytest.mark.parametrize(
    ("column", "done", "not_done"),
    [
        ("status", "done", "cancelled"),
        ("Status", "", "CANCELED - vet ill"),
        ("status", "Completed", "planned"),
        ("State", "", "not done"),
        ("Outcome", "uneventful", "Skipped"),
        ("Done?", "yes", "no"),
        ("Cancelled", "", "x"),
        ("Notes", "skipped breakfast", "Cancelled because of a fire drill"),
        ("Comment", "postponed from Monday", "not done (no vet)"),
        ("Bemerkung", "gut", "abgesagt"),
        ("Anything", "routine", "called off"),
    ],
)
def test_a_row_that_did_not_happen_is_set_aside(column, done, not_done):
    log = f"start,event,{column}\n2022-05-12 09:00,a,{done}\n2022-05-12 10:00,b,{not_done}\ntbc,c,{not_done}\n"
    assert tracks(log=log).notes == ["Set aside 2 rows of the log (log.csv, rows 3, 4): cancelled or not done."]
    assert [label for *_, label in records("events")] == ["a"]


def test_cancelled_in_the_label_in_a_mapped_log_and_among_starts_and_stops():
    tracks(log="start,event\n2022-05-12,skipped meal\n2022-05-12,sedation (cancelled)\n")
    assert [label for *_, label in records("events")] == ["skipped_meal"]
    write("map.txt", "Wann start\nWas label\n")
    tracks(log="Wann,Was,Status\n2022-05-12,a,done\n2022-05-12,b,cancelled\n", rest='mapping = "map.txt"')
    assert [label for *_, label in records("events")] == ["a"]
    rows = ["09:00,a,START", "09:01,a,cancelled", "09:02,a,STOP"]
    tracks(log="start,event,status\n" + "".join(f"2022-05-12 {row}\n" for row in rows))
    assert spans("events") == [(0, 120_000)]


@pytest.mark.parametrize(
    ("column", "other", "word"),
    [
        ("Status", "done", "aborted"),
        ("Status", "done", "offen"),
        ("Blood sample", "done", "not done"),
        ("Stage", "done", "planned"),
        ("Notes", "", "the second half was cancelled"),
        ("Done", "x", ""),
    ],
)
def test_an_unclear_word_is_a_question_and_each_answer_works(column, other, word):
    log, word = f"start,event,{column}\n2022-05-12,a,{other}\n2022-05-12,b,{word}\n", word or "(empty)"
    with pytest.raises(InputError, match=r"row 3: .* not clear whether this happened") as stop:
        tracks(log=log)
    done, not_done, ignored = f'done = ["{word}"]', f'not_done = ["{word}"]', f'ignored_columns = ["{column}"]'
    assert all(answer in stop.value.remedy for answer in (done, not_done, ignored))
    assert [tracks(log=log, rest=done).events, tracks(log=log, rest=not_done).events] == [2, 1]
    assert tracks(log=log, top=ignored).events == 2


def test_a_planned_procedure_beside_an_emergency_happened():
    assert tracks(log="start,event,Urgency\n2022-05-12,a,planned\n2022-05-12,b,emergency\n").events == 2


def test_a_facilitys_log_of_many_years_gives_only_the_studys_days():
    rows = [
        "2022-05-12 09:00,09:10,toy,BM,",
        "2012-05-12 09:00,09:10,toy,BM,",
        "1998-01-13 09:00,,sedation,Old Joe,",
        "2072-05-12 09:00,,toy,,",
        "2019-10-27 01:30,,check,,",
        "2019-03-02 22:00,06:00,fast,Kim,",
        "2018-03-02 09:00,,surgery,Kim,",
        "2018-03-03 09:00,,,Kim,",
        "2018-03-04 25:00,,toy,Kim,",
        "2017-03-02 09:00,,toy,Kim,aborted",
    ]
    account = tracks(log="\n".join(["start,end,event,animal,status", *rows]), rest='away = ["surgery"]')
    assert (account.days, spans("events")) == (1, [(0, 600_000)])
    assert account.notes == [
        "Set aside 9 rows of the log (log.csv, rows 3, 4, 5, 6, 7 and 4 more): "
        "over 20 days from any recorded or observed time."
    ]


def test_an_old_row_that_may_reach_the_recordings_still_stops():
    with pytest.raises(InputError, match="row 3: 'ongoing' is not a date"):
        tracks(log="start,end,event\n2022-05-12,,toy\n2021-01-13,ongoing,diet\n")


def test_a_diet_of_many_years_is_cut_to_the_study():
    account = tracks(log="start,end,event\n1999-01-13,2060-01-13,diet\n")
    assert account.days == 43 and ("d20220512", 0, 24 * HOUR, "diet") in records("BM/events")


@pytest.mark.parametrize(
    ("analysis", "events"),
    [
        ("", 1),
        ("washout = 30", 2),
        ("washout = { other = 30 }", 1),
        ('washout = { ops = 30 }\npool = { ops = ["surgery"] }', 2),
        ('windows = { Surgery = { after = "30d" } }', 2),
    ],
)
def test_an_earlier_event_is_kept_as_long_as_it_matters(analysis, events):
    log = "start,event\n2022-04-12 12:00,surgery\n2022-05-01,toy\n"
    assert tracks(log=log, rest=f"[analysis]\n{analysis}").events == events


@pytest.mark.parametrize("row", ["2012-05-12,toy,BM,", "2022-05-12,toy,BM,cancelled", "2022-05-12,toy,Kim,"])
def test_a_log_may_hold_nothing_of_this_study_yet_and_the_account_says_so(row):
    account = tracks(log=f"start,event,animal,status\n{row}\n", top='ignored = ["Kim"]')
    assert account.events == 0 and "No row of the log is an event of this study" in str(account)
    assert tracks(log="start,event,animal,status\n").events == 0


def test_recordings_with_no_date_get_no_days_from_a_log():
    write("t.csv", "time,x,y\n0,1,1\n0.5,1,1\n")
    write("log.csv", "start,event,animal\n1998-05-12,toy,Kim\n2022-05-12,toy,Kim\n")
    account = behavgenome.convert("t.csv", "out", events="log.csv", timezone="UTC")
    assert account.days == 0 and "no recording has a date to line it up with" in str(account)


def test_an_exclusion_or_a_phase_that_holds_nothing_is_named():
    rest = """
        [[exclude]]
        from = "2022-05-12 09:00:00"
        until = "2022-05-12 09:00:00.5"
        [[exclude]]
        from = "2021-05-12"
        until = "2021-05-13"
        [[phases]]
        name = "diet"
        from = "2023-05-01"
        [[phases]]
        file = "phases.csv"
    """
    write("phases.csv", "start,end,phase,animal\n2022-05-12,,now,BM\n2022-05-14,,soon,BM\n2015-05-13,,old,Kim\n")
    assert tracks(rest=rest).notes == [
        "[[exclude]] number 2, from 2021-05-12 until 2021-05-13, excludes nothing. Check its dates.",
        "Set aside 1 row of the phases (phases.csv, row 4): over 20 days from any recorded or observed time.",
        "These phases hold no recorded or observed time: 'diet', 'soon'. Check their dates.",
    ]


@pytest.mark.parametrize(("order", "day"), [("dmy", "12/05/2022"), ("MDY", "5-12-22"), ("ymd", "22/05/12")])
def test_date_order_holds_for_the_dates_beside_it(order, day):
    write("t.csv", "time,x,y\n" + "".join(f"{t / 2},1,1\n" for t in range(8)))
    recording = f'files = "t.csv"\nstart = "{day} 09:00"\nuntil = "{day} 09:00:03"\ndate_order = "{order}"'
    tracks(recording, rest=f'[[exclude]]\nfrom = "{day} 08:00"\nuntil = "{day} 09:00:01"\ndate_order = "{order}"')
    assert [row[:3] for row in records("animal/recorded")] == [("d20220512", 9 * HOUR + 1000, 9 * HOUR + 3000)]


@pytest.mark.parametrize(
    ("shown", "is_moment"),
    [
        ("m/d/yy h:mm", True),
        ("DD/MM/YYYY\\ HH:MM", True),
        ("mm-dd-yy", False),
        ("YYYY\\-MM\\-DD", False),
        ("[$-x-sysdate]dddd, mmmm dd, yyyy", False),
        ('d"th" mmm yyyy', False),
    ],
)
def test_a_cells_format_tells_midnight_from_a_date(shown, is_moment):
    book = openpyxl.Workbook()
    book.active["A2"].number_format = "h:mm"  # empty, so the grid begins at column C
    book.active["C2"], book.active["D3"] = "start", datetime(2022, 6, 2)
    book.active["D3"].number_format = shown
    book.save("log.xlsx")
    assert workbook.grids(Path("log.xlsx"))["Sheet"][2, 1] == ("2022-06-02 00:00:00" if is_moment else "2022-06-02")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("龘靐齉爩,鱻麤龗灪吁\n", "utf-8"),
        ("# coding: latin-1\né\n", "utf-8"),
        ("€5,“Zoé”\n", "cp1252"),
        ("é\n", "utf-16"),
    ],
)
def test_text_that_looks_odd_keeps_its_characters(text, encoding, pack):
    Path("t.csv").write_bytes(pack(text.encode(encoding)))
    assert read_text(Path("t.csv")) == text
