"""A study of sessions in the browser."""

import pytest
from playwright.sync_api import expect

import behavgenome
from tests.chromium import settled
from tests.helpers import table, write


@pytest.mark.slow
def test_each_session_opens_with_its_own_animals(here, visit):
    for n in (1, 2, 10):
        table(f"{n}.csv", "start,end,behaviour", [(0, 100, "rearing")])
        write(f"{n}.mp4", f"video {n}")
    table("tones.csv", "start,end,event", [(10, 20, "tone")])
    rows = [(f"test {n}", f"m{n}", f"{n}.csv", "tones.csv", f"{n}.mp4", "<b>drug") for n in (1, 2, 10)]
    table("sessions.csv", "session,animal,behaviour,events,video,treatment", rows)
    behavgenome.tracks(write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n'), "out")
    with behavgenome.view("out") as viewer:
        page = settled(visit(viewer.url))

        def owners():
            return {name for name in settled(page).locator("#gutter b").all_inner_texts() if name}

        expect(page.locator("#sessions button")).to_have_text([f"test {n}<b>drug" for n in (1, 2, 10)])
        expect(page.locator("#overview")).to_be_hidden()
        assert owners() == {"m1"}
        page.click("#day-after")
        assert owners() == {"m2"}
        page.click("#event-after")
        page.click("#event-after")
        assert owners() == {"m10"}
        page.fill("#when", "TEST 1")
        page.press("#when", "Enter")
        assert owners() == {"m1"}
        page.click('[data-session="test 2"]', modifiers=["Shift"])
        assert owners() == {"m1", "m2"}
        expect(page.locator('#sessions [aria-pressed="true"]')).to_have_count(2)
        (clip,) = page.request.get(f"{viewer.url}moment/r_test_2/12500").json()
        assert (clip["animals"], clip["clip_s"]) == (["m2"], 12.5)
        assert page.request.get(f"{viewer.url}video/{clip['video']}").text() == "video 2"
        page.close()
