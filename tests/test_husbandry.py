"""Logs as people keep them."""

from datetime import date, datetime, time

import openpyxl
import pytest

import behavgenome
from behavgenome import InputError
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
        ("2072-05-12 10:00,,toy,", "a date in 2072 makes the study longer"),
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
    with pytest.raises(InputError, match=f"log.csv, row {4 if above else 2}: .*{message}"):
        tracks(log=f"start,end,event,animal\n{above}{row}\n", rest='away = ["surgery"]')


def test_an_offset_settles_the_hour_that_happens_twice():
    tracks(log="start,event\n2022-10-30 01:30+01:00,a\n2022-10-30 01:30+00:00,b\n")
    assert spans("events", 0) == [(1.5 * HOUR, 1.5 * HOUR + 1), (2.5 * HOUR, 2.5 * HOUR + 1)]


def test_one_date_or_a_setting_settles_the_order():
    tracks(log="start,end,event\n01/06/2022,02/06/2022,a\n02/06/2022,13/06/2022,b\n")
    assert records("events")[0][0] == "d20220601"
    tracks(log="start,event\n01/06/2022,a\n", rest='date_order = "mdy"')
    assert records("events") == [("d20220106", 0, 24 * HOUR, "a")]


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


@pytest.mark.parametrize("column", ["Macaque name", "End of event"])
def test_a_column_that_may_matter_is_not_silently_left_out(column):
    with pytest.raises(InputError, match=f"the column '{column}' may be the event's"):
        tracks(log=f"start,event,{column}\n2022-05-12,a,BM\n")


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


def test_a_mistyped_year_or_month_is_pointed_out():
    cbc(still(range(10)))
    right = "start,end,event\n2022-05-12 09:00,09:10,toy\n2022-05-13 09:00,09:10,toy\n2022-05-01,2022-07-01,diet\n"
    assert tracks(log=right).notes == []
    wrong = "2022-05-14 09:00,2023-05-14 09:10,toy\n2021-05-12 09:00,09:10,vet\n2022-06-12 09:00,,vet\n"
    assert tracks(log=right + wrong).notes == [
        "log.csv, row 5: 'toy' lasts over 20 days, and far longer than the others. Check its dates.",
        "log.csv, row 6: 'vet' is over 20 days outside the time that was recorded or observed. "
        "Check its dates, and those of 1 more such row.",
    ]
