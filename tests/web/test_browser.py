"""The browser, in real Chromium."""

import http.client
import io
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

import behavgenome
from behavgenome import InputError
from behavgenome.formats import bed
from behavgenome.web.server import Viewer
from tests.chromium import settled
from tests.helpers import CBC, HOUR, cbc, command, still, table, tracks, write

ODD = "<b>=1+1"
LOG = f"start,end,event,animal\n2022-10-29 09:00,09:02,{ODD},\n2022-10-30 09:00,09:02,{ODD},\n"


@pytest.fixture
def study(here):
    """The clocks go back on the second day. BM is on the perch for a minute, unseen for one, then on the floor."""
    for day in ("29", "30", "31"):
        rows = still(range(600), location=ODD if day == "29" else "perch") + still(range(1200, 1800), location="floor")
        cbc(rows, f"202210{day}_090000")
    tracks(CBC.replace("BC", "<i>C"), log=LOG)


@pytest.fixture
def browse(visit):
    with ExitStack() as stack:

        def open_view(out="out", address=""):
            page = visit(stack.enter_context(behavgenome.view(out)).url + address)
            stack.callback(page.close)  # before its server stops, or a late request would fail
            return settled(page)

        yield open_view


def search(page, text):
    page.fill("#when", text)
    with page.expect_response(lambda response: "/search" in response.url):
        page.press("#when", "Enter")


def view_of(page):
    return parse_qs(urlsplit(settled(page).url).fragment)


def point(page, row, share):
    """The point on the track named `row`, that share of the way across the view."""
    label, stage = (
        page.locator(f'#gutter div[title="{row}"]').bounding_box(),
        page.locator(".igv-column").first.bounding_box(),
    )
    return stage["x"] + share * stage["width"], label["y"] + label["height"] / 2


def test_a_search_for_a_clock_time_lands_on_its_record_on_the_day_the_clocks_change(study, browse):
    page = browse()
    search(page, "30 Oct 2022 9:02:30")
    expect(page.locator("#moment-time")).to_have_text("Sun 30 Oct 2022, 09:02:30")
    expect(page.locator("#moment-records")).to_contain_text("BM location floor: 09:02:00 to 09:03:00 (60 s)")
    expect(page.locator("#moment-clips")).to_contain_text("CamMod_1_20221030_090000_left at 2:30")
    assert view_of(page)["start"] == [str(10 * HOUR)]
    expect(page.locator("#when")).to_have_value("2022-10-30 09:00:00 to 09:05:00")
    search(page, "09:01:30")
    expect(page.locator("#moment-records")).to_contain_text("BM location out of view")
    search(page, "01:30")
    expect(page.locator("#message")).to_contain_text("happens twice")


def test_unobserved_time_looks_different_from_zero(study, browse):
    page = browse(address=f"#day=d20221031&start={9 * HOUR}&end={9 * HOUR + 1_200_000}&show=BM")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")

    def colours(minute):
        x, y = point(page, "BM speed", minute / 20)
        return {picture.getpixel((x + step, y)) for step in range(6)}

    still_animal, out_of_view, no_camera = colours(0.5), colours(1.5), colours(15)
    assert still_animal == {(255, 255, 255)} != out_of_view and len(out_of_view) == 1 and len(no_camera) > 1


def test_the_calendar_events_and_days_side_by_side_are_all_in_the_address(study, browse):
    page = browse()
    page.click("#event-after")
    page.click("#event-after")
    expect(page.locator("#count")).to_have_text("2 of 2")
    assert view_of(page)["day"] == ["d20221030"]
    page.click('.day[data-chrom="d20221029"]')
    page.click('.day[data-chrom="d20221030"]', modifiers=["Shift"])
    assert view_of(page)["day"] == ["d20221029", "d20221030"]
    again = browse(address="#" + urlsplit(page.url).fragment)
    x, y = point(again, "BM location", 0.25)
    again.mouse.click(x + again.locator(".igv-column").first.bounding_box()["width"] + 5, y)
    expect(again.locator("#moment-time")).to_contain_text("Sun 30 Oct 2022, 09:02:")
    page.go_back()
    assert view_of(page)["day"] == ["d20221029"]


def test_dragging_moves_the_address(study, browse):
    page = browse()
    before = int(view_of(page)["start"][0])
    page.mouse.move(*point(page, "BM location", 0.6))
    page.mouse.down()
    page.mouse.move(*point(page, "BM location", 0.1), steps=5)
    page.mouse.up()
    page.wait_for_url(lambda url: str(before) not in url)
    assert int(view_of(page)["start"][0]) - before == pytest.approx(300_000, rel=0.25)


def test_labels_stay_text(study, browse):
    page = browse()
    page.mouse.click(*point(page, "BM location", 0.05))
    for place in ("#moment-records", "#legend", "#label", "#calendar-key"):
        expect(page.locator(place)).to_contain_text(ODD)
    expect(page.locator("#gutter")).to_contain_text("<i>C")
    assert page.locator("b:text-is('=1+1'), i:text-is('C')").count() == 0


def test_a_click_seeks_the_real_video(data, here, browse):
    shutil.copyfile(data / "sleap/flies_pair.slp", "flies_pair.slp")
    shutil.copyfile(data / "video/flies_pair.mp4", "flies_pair.mp4")
    tracks('files = "*.slp"\nvideos = "*.mp4"\nfps = 15\nstart = "2022-05-12 09:00"\nanimals = { 1 = "A", 2 = "B" }')
    page = browse(address=f"#start={9 * HOUR}&end={9 * HOUR + 70_000}")
    page.evaluate("video.addEventListener('seeked', () => { video.dataset.at = video.currentTime })")
    page.mouse.click(*point(page, "A speed", 0.6))
    page.wait_for_selector("video[data-at]")
    assert float(page.get_attribute("video", "data-at")) == pytest.approx(42, abs=0.3)
    assert page.evaluate("[video.paused, video.videoWidth > 0]") == [False, True]


def test_one_animal_with_no_events_no_zones_and_no_dates(here, browse):
    behavgenome.convert(table("trial.csv", "time,x,y", [(t / 2, t, 0) for t in range(600)]), "out")
    page = browse()
    expect(page.locator("#stepper")).to_be_hidden()
    expect(page.locator("#calendar")).to_have_text("trial")
    search(page, "0:01:00")
    expect(page.locator("#moment-records")).to_contain_text("animal speed 2 px/s")


@pytest.mark.slow
def test_the_demo_and_the_real_baboons_have_no_clipped_labels(demo, data, here, browse):
    behavgenome.convert(data / "timeseries", "out", timezone="Europe/Paris")
    for page in (browse(demo / "out"), browse()):
        overflowing = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)"
        assert page.eval_on_selector_all("html, #gutter div, #gutter b", f"{overflowing}.map(e => e.textContent)") == []
        assert page.locator("#gutter div").count() > 5


def get(address, **headers):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", parts.path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def test_nothing_is_served_without_the_secret(study):
    with behavgenome.view("out") as viewer, behavgenome.view("out") as other:
        site, secret = viewer.url.rstrip("/").rsplit("/", 1)
        for path in ("", "study.json", "out/genome/chrom.sizes", "day/d20221029/tracks/BM/location.bed", "igv.js"):
            assert get(viewer.url + path)[0] == 200
            for wrong in ("/", "//", f"/{secret[:-1]}/", f"/{secret}0/", "/%C3%A9/", urlsplit(other.url).path):
                status, text = get(site + wrong + path)
                assert status == 403 and b"address that behavgenome view printed" in text


def test_the_web_browser_is_given_an_address_that_works_once(study, chromium, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    with behavgenome.view("out") as viewer, chromium.new_page() as page:
        viewer.open()
        assert urlsplit(viewer.url).path.strip("/") not in opened[0]
        page.goto(opened[0])
        assert settled(page).url.startswith(viewer.url + "#")
        assert page.goto(opened[0]).status == 403
        page.goto(viewer.url.rstrip("/") + "#day=d20221031")
        assert view_of(page)["day"] == ["d20221031"]


def test_it_shows_in_the_frame_of_a_notebook_on_another_site(study, chromium):
    with (
        behavgenome.view("out") as viewer,
        Viewer(HTMLResponse(viewer._repr_html_())) as notebook,
        chromium.new_page() as page,
    ):
        page.goto(notebook.url.replace("127.0.0.1", "localhost"))
        expect(page.frame_locator("iframe").locator("#gutter")).to_contain_text("location", timeout=60_000)


def test_labels_that_share_a_colour_in_the_files_differ_on_the_page(here, browse):
    cbc(still(range(3000), location="water") + still(range(3000, 6000), location="drinking"))
    tracks()
    assert len({line.split()[8] for line in Path("out/tracks/BM/location.bed").read_text().splitlines()}) == 1
    page = browse()
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    drawn = ["rgb({}, {}, {})".format(*picture.getpixel(point(page, "BM location", at))) for at in (0.25, 0.75)]
    assert drawn[0] != drawn[1]
    for label, shade in zip(("water", "drinking"), drawn, strict=True):
        expect(page.locator(f"#legend span:text-is('{label}') i")).to_have_css("background-color", shade)


def test_only_our_files_are_served_and_only_to_this_machine(study):
    Path("out/link.txt").symlink_to(Path("study.toml").resolve())
    with behavgenome.view("out") as viewer:
        assert viewer.url.startswith("http://127.0.0.1:") and viewer.url in viewer._repr_html_()
        assert get(viewer.url + "out/genome/chrom.sizes", Range="bytes=1-4") == (206, b"2022")
        assert get(viewer.url + "study.json", Host="example.org")[0] == 400
        outside = [
            "../study.toml",
            "%2e%2e/study.toml",
            "link.txt",
            str(Path("study.toml").resolve()),
            ".behavgenome/lock",
        ]
        for path in (
            *(f"/{route}/{name}" for route in ("out", "day/d1") for name in outside),
            "/../app.py",
            "/video/0",
        ):
            assert get(viewer.url + path[1:])[0] == 404, path


def test_a_busy_port_and_a_folder_that_is_not_ours(study):
    with behavgenome.view("out") as first, behavgenome.view("out") as second:
        assert urlsplit(first.url).port != urlsplit(second.url).port
        assert "is in use" in command("view", "out", "--port", urlsplit(first.url).port).stderr
    with pytest.raises(InputError, match="p: is not an output folder"):
        behavgenome.view("p")


def test_the_command_serves_until_it_is_interrupted(study):
    words = [sys.executable, "-m", "behavgenome", "view", "out", "--no-open"]
    with subprocess.Popen(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert b"igv.js" in get(process.stdout.readline().split()[-1])[1]
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_one_day_is_found_in_a_sorted_file(here):
    lines = {
        chrom: "".join(f"{chrom}\t{n}\t{n + 1}\n" for n in range(count))
        for chrom, count in (("d1", 1), ("d3", 50), ("d30", 2))
    }
    path = write("a.bed", "".join(lines.values()))
    for chrom in ("d0", "d1", "d2", "d3", "d30", "d4"):
        assert bed.chromosome(path, chrom).decode() == lines.get(chrom, "")
