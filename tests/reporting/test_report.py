"""report.html, in real Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import behavgenome
from tests.helpers import CBC, cbc, command, contents, still, study, table, write

ODD = "<b>=1+1"


@pytest.fixture
def read(visit, tmp_path):
    def open_alone(out="out"):
        """As if it came by mail, with no other file beside it."""
        (tmp_path / "mail").mkdir(exist_ok=True)
        page = visit(Path(shutil.copy(Path(out, "report.html"), tmp_path / "mail")).as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not re.search(r"\b(None|nan|null)\b", page.inner_text("body"))
        return page

    return open_alone


def rows(page, caption):
    found = page.locator(f"table:has(caption:text('{caption}')) tr:has(td)")
    return [text.split("\t") for text in found.all_inner_texts()]


def test_the_demo_starts_with_the_planted_effect_and_saves_each_figure(demo, read):
    page = read(demo / "out")
    expect(page.locator("li").first).to_contain_text(
        re.compile(r"B[MC] spent 2\.\d times as long at the top balcony during cleaning \(95% interval")
    )
    assert page.locator("h2").all_inner_texts() == [
        *("Findings", "Data quality", "Actograms", "Time budgets", "Occupancy", "Event profiles", "Space use by day"),
        "Methods",
    ]
    for name in page.locator("figcaption code").all_inner_texts():
        assert (demo / "out" / name).read_text().startswith("<?xml") and (demo / "out" / name).with_suffix(
            ".png"
        ).exists()
    expect(page.locator("#Methods + p")).to_contain_text(f"behavgenome {behavgenome.__version__}")
    expect(page.locator("#Methods + p")).to_contain_text("at least 10 px/s")
    assert "clips failed" not in page.content()
    assert str(demo) not in page.content() and "predictions/" not in page.content()


def test_quality_is_what_was_worked_out_by_hand(here, read):
    """Both cameras see a minute alike, then disagree for one. The left alone sees two more. One clip is damaged."""
    cbc(still(range(2400)))
    cbc(still(range(600)) + still(range(600, 1200), location="floor"), camera="right")
    write("p/prediction_CamMod_1_20220513_090000_left.csv", "\0\0\0")
    behavgenome.run(study(CBC + 'cage = "A"\nclip_seconds = 600'), "out", keep_going=True)
    page = read()
    working = [[f"A, {camera}", "1", "0.17", "0", "0"] for camera in ("left", "right")]
    assert rows(page, "Hours") == [["A", "0", "0", "0.17", "0"], *working]
    expect(page.locator("#Warnings li")).to_contain_text(["20220513_090000_left failed, so its time is not recorded"])
    expect(page.locator("p:has-text('clips failed')")).to_contain_text("20220513_090000_left")
    assert rows(page, "Each animal") == [["BC", "0.17", "0%", "-", "-"], ["BM", "0.17", "10%", "33%", "33%"]]
    assert [row[:2] for row in rows(page, "Rows used")] == [
        [fate, "1,200"] for fate in ("used", "cameras disagree", "not seen by every camera")
    ]


def test_labels_stay_text(here, read):
    for day in range(12, 16):
        cbc(still(range(600), location=ODD), f"202205{day}_090000")
    write("log.csv", f"start,end,event\n2022-05-13 09:00,09:01,{ODD}\n")
    behavgenome.run(study(CBC.replace("BM", "<i>$M$"), f'name = "{ODD}"', '[[events]]\nfile = "log.csv"'), "out")
    page = read()
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.locator("h3").first).to_have_text(f"Event: {ODD}")
    expect(page.locator("body")).to_contain_text("<i>$M$ was in view for 10% of the recorded time")
    assert page.locator("b, i").count() == 0
    assert "&lt;b&gt;=1+1" in Path("out/figures/measures_budget.svg").read_text()


def test_one_animal_with_no_events_no_zones_and_no_dates(here, read):
    table("trial.csv", "time,x,y", [(t / 2, 10 * t, 0) for t in range(600)])
    write("study.toml", 'timezone = "UTC"\n[[recordings]]\nfiles = "trial.csv"')
    assert command("run", "study.toml", "-o", "out").stdout.endswith("behavgenome view out\n")
    page = read()
    expect(page.locator("header p")).to_have_text("1 animal · 1 recording with no date · no events")
    expect(page.locator("body")).to_contain_text("moving for 100% of the time with a known speed")


@pytest.mark.slow
def test_the_real_baboons(data, here, read):
    behavgenome.convert(data / "timeseries", "out", timezone="Europe/Paris")
    behavgenome.stats.measures("out")
    assert command("report", "out").returncode == 0
    expect(read().locator("body")).to_contain_text(re.compile("ANGELE was coded most as Resting"))


def test_a_rerun_gives_the_same_bytes_and_new_data_take_the_old_report_away(here):
    cbc(still(range(600)))
    behavgenome.run(study(), "out")
    first = contents("out")
    behavgenome.run("study.toml", "out")
    assert contents("out") == first and "report.html" in first
    cbc(still(range(300)))
    behavgenome.tracks("study.toml", "out")
    assert not Path("out/report.html").exists()
