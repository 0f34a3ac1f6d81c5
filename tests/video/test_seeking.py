"""Every frame that is asked for is found, also in files that have no index."""

from pathlib import Path

import numpy as np
import pytest

import behavgenome
from tests.helpers import study, table
from tests.video.made import encode, played

pytestmark = pytest.mark.usefixtures("codecs", "here")
FRAMES = 150
KINDS = {
    "a.mp4": {"bf": "2"},
    "a.mts": {"bf": "2"},
    "open.mts": {"bf": "2", "x264-params": "open-gop=1"},
    "a.mpg": {"bf": "2", "codec": "mpeg2video"},
    "one_key.mkv": {"g": "1000", "sc_threshold": "0"},
}


def numbered(name, **options):
    """Each frame shows its number in eight stripes, as bits."""
    stripes = (np.repeat(np.unpackbits(np.uint8(number)) * 200, 16) for number in range(FRAMES))
    return encode(name, (np.tile(row[None, :, None], (128, 1, 3)) for row in stripes), fps=25, **options)


def number_in(image):
    return int(np.packbits(image[64, 8::16, 0] > 100)[0])


@pytest.mark.parametrize("name", KINDS)
def test_decoding_starts_at_any_frame(name):
    from behavgenome.video._codec import decode

    found = decode.timed(path := numbered(name, **KINDS[name]))
    for first in range(0, FRAMES, 7):
        number, frame = next(decode.decode(path, found, first))
        assert number == number_in(decode.picture(frame)) == first
    for wanted in ([3, 59, 60, 101, 149], [49, 98, 147], range(0, FRAMES, 11)):
        assert [(n, number_in(image)) for n, image in decode.stills(path, found, wanted)] == [(n, n) for n in wanted]


@pytest.mark.parametrize("name", ["a.mts", "a.mpg"])
def test_frames_to_label(name):
    import cv2

    def shown(name):
        behavgenome.video.frames(numbered(name, **KINDS[name]), f"of {name}", purpose="validation", count=20)
        return {int(path.stem[-6:]): number_in(cv2.imread(str(path))) for path in Path(f"of {name}").rglob("*.jpg")}

    found = shown(name)
    assert found == shown("a.mp4") and list(found) == list(found.values()) and len(found) > 15  # two draws may coincide


@pytest.mark.parametrize("name", ["a.mts", "a.mpg"])
def test_an_overlay_starts_at_its_moment(name):
    video = numbered(f"c_20220512_090000{Path(name).suffix}", **KINDS[name])
    table(f"{video.stem}.csv", "frame,animal,x,y", [(frame, "BM", 60, 120) for frame in range(FRAMES)])
    behavgenome.tracks(study(f'files = "*.csv"\nvideos = "{video}"\nfps = 25'), "out")
    (film,) = behavgenome.video.overlay("study.toml", "out", locus="2022-05-12 09:00:03 to 09:00:04", margin=0)
    assert [number_in(image) for _, image in played(film)] == list(range(75, 100))
