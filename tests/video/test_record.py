import shutil
import signal
import subprocess
import sys
import time as clock
from datetime import datetime, time
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

import pytest

import behavgenome
from behavgenome import InputError
from tests.video.made import counting, number_in, played

pytestmark = pytest.mark.usefixtures("codecs", "here")


def at(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.fixture
def session(monkeypatch):
    """Record from a made-up camera and clock. Each spell is the instants of its frames, until the camera is lost."""
    from behavgenome.video._record import cameras, recorder

    def record(*spells, opens=time(0), closes=time(0), least_free=0):
        waiting, stop, said = list(spells), Event(), []
        monkeypatch.setattr(cameras, "now", lambda: waiting[0][0])
        monkeypatch.setattr(recorder, "_RETRY", 0)

        def camera():
            try:
                yield from (cameras.Shot(instant, b"x", instant % 1000 == 0) for instant in waiting.pop(0))
                raise cameras.LostError("unplugged")
            finally:
                waiting or stop.set()

        schedule = recorder.RecordingHours("Europe/London", opens, closes, 600, float("inf"))
        clips = recorder.Recorder(camera, Path(), "cam", schedule, least_free, stop, said.append).run()
        return {path.name: len(path.read_bytes()) for path in clips}, said

    return record


def frames(start, seconds):
    return range(at(start), at(start) + seconds * 1000, 500)


def test_clips_change_on_the_clock_and_end_with_the_schedule(session):
    clips, _ = session(frames("2022-05-12 18:45:00+01:00", 1200), opens=time(5, 30), closes=time(19))
    assert clips == {"cam_20220512_184500.h264": 600, "cam_20220512_185000.h264": 1200}
    times = Path("cam_20220512_185000.times.csv").read_text().splitlines()
    assert times[:3] == ["frame,time", "0,2022-05-12T17:50:00.000Z", "1,2022-05-12T17:50:00.500Z"]


def test_a_schedule_may_span_midnight(session):
    clips, _ = session(frames("2022-05-12 23:55:00+01:00", 1200), opens=time(22), closes=time(0, 5))
    assert clips == {"cam_20220512_235500.h264": 600, "cam_20220513_000000.h264": 600}


def test_a_lost_camera_or_a_stall_starts_a_new_clip(session):
    stalling = [*frames("2022-01-12 09:01:00Z", 5), *frames("2022-01-12 09:02:00Z", 5)]
    clips, said = session(frames("2022-01-12 09:00:00Z", 5), stalling)
    assert list(clips) == [f"cam_20220112_090{minute}00.h264" for minute in range(3)]
    assert "The camera is lost (unplugged)" in said[1]


def test_a_name_that_comes_round_again_overwrites_nothing(session):
    session(frames("2022-10-30 01:30:00+01:00", 5))
    assert session(frames("2022-10-30 01:30:00+00:00", 2))[0] == {"cam_20221030_013000_2.h264": 4}
    assert len(Path("cam_20221030_013000.h264").read_bytes()) == 10


def test_it_stops_before_the_disk_is_full(session, monkeypatch):
    free = iter(range(10, 0, -1))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
    with pytest.raises(InputError, match="GB is free"):
        session(frames("2022-01-12 09:00:00Z", 60), least_free=5)
    assert len(Path("cam_20220112_090000.h264").read_bytes()) == 10
    assert len(Path("cam_20220112_090000.times.csv").read_text().splitlines()) == 11


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_recorded_survives_the_end_of_the_process(ending):
    words = ["video", "record", counting("camera.mp4"), "-o", "raw", "--min-free", "0", "--clip", "24h"]
    with subprocess.Popen([sys.executable, "-m", "behavgenome", *words], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("Recording raw/camera_")
        clock.sleep(1)
        process.send_signal(ending)
        assert process.wait() == (0 if ending == signal.SIGTERM else -ending)
    clip = behavgenome.video.prepare("raw", "out").clips.iloc[0]
    numbers = [number_in(image) for _, image in played(f"out/{clip['clip']}.mp4")]
    assert len(numbers) >= 3 and numbers == list(range(clip["frames"]))


def test_a_camera_that_is_not_there():
    with pytest.raises(InputError, match="nothing was recorded"):
        behavgenome.video.record("missing.mp4", "raw", stop_after="100ms", min_free=0)


def test_a_stand_in_for_picamera2(monkeypatch):
    """It has the calls and the stamps of picamera2 0.3.38, whose `close` does not stop the encoder."""
    import av

    from behavgenome.video._record import cameras

    with av.open(counting("camera.h264")) as container:
        packets = [(bytes(packet), packet.is_keyframe) for packet in container.demux() if packet.size]
    asked, ended = {}, []

    def send(encoder, output):
        encoder.firsttimestamp = clock.monotonic_ns() // 1000 - 3_000_000
        for number, (data, key) in enumerate(packets):
            output.outputframe(data, key, number * 100_000, None, False)

    camera = SimpleNamespace(
        create_video_configuration=lambda **settings: settings,
        configure=asked.update,
        start_recording=lambda *both: Thread(target=send, args=both).start(),
        stop_recording=lambda: ended.append("encoder"),
        close=lambda: ended.append("camera"),
    )
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda: camera))
    monkeypatch.setitem(sys.modules, "picamera2.encoders", SimpleNamespace(H264Encoder=SimpleNamespace))
    monkeypatch.setitem(sys.modules, "picamera2.outputs", SimpleNamespace(Output=object))
    stream = cameras.shots("pi", (1644, 1232), 36)
    shots = [next(stream) for _ in packets]
    stream.close()
    assert asked == {"main": {"size": (1644, 1232)}, "controls": {"FrameRate": 36}}
    assert ended == ["encoder", "camera"]
    assert [shot.data for shot in shots] == [data for data, _ in packets]
    assert shots[-1].instant - shots[0].instant == pytest.approx(2900, abs=50)  # the sensor's, not their arrival

    monkeypatch.setattr(cameras, "_PATIENCE", 0.01)
    packets.clear()
    with pytest.raises(cameras.LostError, match="it sent no frame"):
        next(cameras.shots("pi", None, None))
    assert ended == ["encoder", "camera"] * 2
