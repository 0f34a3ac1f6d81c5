from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import behavgenome
from behavgenome import InputError
from behavgenome.video._codec import frame_times
from tests.helpers import write
from tests.video.made import counting, encode, number_in, played

pytestmark = pytest.mark.usefixtures("codecs", "here")


def test_each_raw_clip_gets_its_true_rate_without_re_encoding():
    for name, frames in {"a": 30, "b": 31, "c": 30, "short": 15}.items():
        counting(f"raw/{name}.h264", frames)
    result = behavgenome.video.prepare("raw", "out", seconds=3)
    assert result.clips["fps"].tolist() == approx([10, 31 / 3, 10, 10]) and result.copied == 4
    assert "do not last 3 s at 10 frames a second: short" in str(result)
    frames = played("out/b.mp4")
    assert [time for time, _ in frames] == approx([n * 3 / 31 for n in range(31)], abs=1e-3)
    assert all((ours == raw).all() for (_, ours), (_, raw) in zip(frames, played("raw/b.h264"), strict=True))


def test_a_short_clip_is_known_by_those_of_other_runs():
    counting("raw/a.h264", 15), counting("raw/b.h264"), counting("raw/c.h264", 12)
    for videos in (["raw/a.h264"], ["raw/a.h264", "raw/b.h264"], ["raw/c.h264"]):
        behavgenome.video.prepare(videos, "out", seconds=3)
    assert [played(f"out/{name}.mp4")[1][0] for name in "abc"] == approx([0.1] * 3)


def test_frames_stored_out_of_order_are_re_encoded():
    result = behavgenome.video.prepare(counting("a.h264", bf="2"), "out", fps=15)
    assert result.copied == 0
    assert [(time, number_in(image)) for time, image in played("out/a.mp4")] == [(approx(n / 15), n) for n in range(30)]


def test_the_split_into_two_cameras():
    result = behavgenome.video.prepare(counting("a.h264"), "out", seconds=3, split=True)
    assert result.clips[["clip", "camera"]].values.tolist() == [["a_left", "left"], ["a_right", "right"]]
    left, right = (played(f"out/a_{camera}.mp4")[5][1] for camera in ("left", "right"))
    assert left.shape == right.shape == (64, 48, 3)
    assert (left.mean(), right.mean()) == approx((40, 215), abs=4)


def test_frame_times_win_even_after_a_power_cut():
    counting("raw/a.h264", 4)
    stamps = "".join(f"{n},2022-10-30T01:30:00.{ms}Z\n" for n, ms in enumerate([250, 300, 400]))
    write("raw/a.times.csv", f"frame,time\n{stamps}3,2022-10-30T01:30:00.4")
    result = behavgenome.video.prepare("raw", "out", seconds=600)
    assert result.clips[["start", "frames"]].values.tolist() == [["2022-10-30T01:30:00.250Z", 3]]
    assert [time for time, _ in played("out/a.mp4")] == approx([0, 0.05, 0.15])


@pytest.mark.parametrize("rest", ["", "\n", "\n2,2022-05-12T09:0"])
def test_frame_times_with_an_offset_or_a_broken_end(rest):
    times = write("a.times.csv", f"frame,time\n0,2022-05-12 10:00:00+01:00\n1,2022-05-12T09:00:00.5+00:00{rest}")
    assert frame_times.read(times).tolist() == [1652346000000, 1652346000500]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2032-05-12T09:00:01Z", "over an hour after the last"),
        ("1,2022-05-12T08:00:00Z", "not after the last"),
        ("1,2022-05-12 09:00:01", "no Z or offset"),
        ("1000000000000,2022-05-12T09:00:01Z", "'1000000000000', which is out of turn"),
    ],
)
def test_faulty_frame_times(row, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        frame_times.read(write("a.times.csv", f"frame,time\n0,2022-05-12T09:00:00Z\n{row}\n"))


def test_a_power_cut_at_a_clips_start_stops_no_other_clip():
    for name, times in {"a": "", "b": "frame,time\n0,2022", "c": "\0" * 99}.items():
        counting(f"raw/{name}.h264"), write(f"raw/{name}.times.csv", times)
    counting("raw/d.h264")
    assert behavgenome.video.prepare("raw", "out", fps=10).clips["status"].tolist() == [*["failed"] * 3, "ok"]


def restamped(name, stamp, rotation=0):
    """A counting video whose frame `n` is shown at `stamp(n)` tenths of a second."""
    import av

    Path(name).parent.mkdir(exist_ok=True)
    with av.open(counting("source.mp4")) as source, av.open(name, "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(rotation)
        for n, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 10), 1
            packet.pts = packet.dts = stamp(n)
            container.mux(packet)
    return Path(name)


def test_frames_that_an_editor_cut_away_stay_away():
    from behavgenome.video._codec import decode

    cut = restamped("cut.mp4", lambda n: n - 4)
    assert decode.probe(cut).whole == 26
    behavgenome.video.prepare(cut, "out")
    assert [number_in(image) for _, image in played("out/cut.mp4")] == list(range(4, 30))


@pytest.mark.parametrize("rotation", [90, -90, 80])
def test_a_video_on_its_side_is_split_as_it_is_shown(rotation):
    behavgenome.video.prepare(restamped("a.mp4", int, rotation), "out", split=True)
    assert played("out/a_left.mp4")[0][1].shape == (96, 32, 3)


def test_damaged_stamps():
    restamped("v/twice.mkv", lambda n: n - (n == 5)), restamped("v/wild.mkv", lambda n: n + 10**7 * (n > 5))
    assert behavgenome.video.prepare("v", "out").clips["status"].tolist() == ["ok", "failed"]
    assert [number_in(image) for _, image in played("out/twice.mp4")] == [n for n in range(30) if n != 5]


def test_a_copy_that_was_cut_off_is_not_stretched_and_damaged_notes_are_passed_over():
    whole = (behavgenome.video.prepare(counting("a.h264"), "v", seconds=3).table.parent / "a.mp4").read_bytes()
    Path("cut.mp4").write_bytes(whole[:-300].replace(b'"origin":', b'"origin";'))
    clip = behavgenome.video.prepare("cut.mp4", "out", seconds=3).clips.iloc[0]
    assert clip["frames"] < 28 and clip["fps"] == approx(10)


def test_it_resumes_goes_past_damage_and_keeps_earlier_rows():
    behavgenome.video.prepare(counting("raw/a.h264"), "out", seconds=3)
    before = Path("out/a.mp4").stat().st_mtime_ns
    write("raw/b.h264", "")
    behavgenome.video.prepare("raw", "out", seconds=3)
    behavgenome.video.prepare(counting("c.h264"), "out", seconds=3)
    assert Path("out/a.mp4").stat().st_mtime_ns == before
    rows = [line.split(",") for line in Path("out/clips.csv").read_text().splitlines()[1:]]
    assert [(row[0], row[6]) for row in rows] == [("a", "ok"), ("b", "failed"), ("c", "ok")]


def test_a_clip_that_was_copied_again_is_prepared_again():
    rng = np.random.default_rng(0)
    good = encode("a.h264", rng.integers(0, 255, (20, 200, 200, 3), np.uint8)).read_bytes()
    Path("a.h264").write_bytes(good[:100_000] + b"x" * 100 + good[100_100:])
    behavgenome.video.prepare("a.h264", "out", fps=10)
    Path("a.h264").write_bytes(good)
    behavgenome.video.prepare("a.h264", "out", fps=10)
    assert len(good) > 200_000 and b"x" * 100 not in Path("out/a.mp4").read_bytes()


def test_it_replaces_nothing_that_it_did_not_write():
    counting("a.h264"), counting("out/a.mp4"), write("other/clips.csv", "clip,note\n")
    for video, folder in (("a.h264", "out"), ("a.h264", "other"), ("out/a.mp4", "out")):
        with pytest.raises(InputError, match=r"in the way|its own output"):
            behavgenome.video.prepare(video, folder, seconds=3)


def test_a_rate_is_never_guessed():
    with pytest.raises(InputError, match="--seconds 600"):
        behavgenome.video.prepare(counting("a.h264"), "out")


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {"bf": "2"}), ("a.mkv", {}), ("a.avi", {"bf": "2"}), ("a.avi", {"codec": "mpeg4"}), ("a.mov", {})],
)
def test_frames_are_found_by_number(name, options):
    from behavgenome.video._codec import decode

    path = counting(name, fps=2, **options)
    found = decode.timed(path)
    assert (len(found.stamps), found.seconds) == (30, approx(15))
    assert [(n, number_in(image)) for n, image in decode.stills(path, found, [0, 3, 17, 29])] == [
        (n, n) for n in (0, 3, 17, 29)
    ]


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_clip_that_was_cut_short_does_not_replace_its_video(share):
    raw = counting("a.h264")
    behavgenome.video.prepare(raw, "out", fps=10)
    raw.write_bytes(raw.read_bytes()[: int(raw.stat().st_size * share)])
    prepared = behavgenome.video.prepare(raw, "out", fps=10)
    assert len(played("out/a.mp4")) == 30 and prepared.clips[["frames", "status"]].values.tolist() == [[30, "ok"]]
    assert "its earlier video stays" in str(prepared)
