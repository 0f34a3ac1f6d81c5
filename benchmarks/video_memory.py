"""The peak memory of `video track` as a clip gets longer. Frames are small, so that rows pile up quickly."""

from itertools import product
from pathlib import Path

import behavgenome
from benchmarks.timing import once
from benchmarks.video_speed import ours, weights

_SECONDS, _FPS = 10, 6


def _looped(source: Path, minutes: int, path: Path) -> Path:
    from behavgenome.video._codec import decode, encode

    images = [decode.picture(frame, (410, 616)) for _, frame in decode.decode(source, decode.probe(source))]
    with encode.writing(path, {}) as container:
        encoder = encode.Encoder(container, _FPS, quality=30)
        for number, (_, image) in enumerate(product(range(minutes * 60 // _SECONDS), images)):
            encoder.add(encode.to_frame(image), number / _FPS)
        encoder.finish()
    return path


def run(folder: Path) -> None:
    behavgenome.simulate(folder, video=True, clips=1, seconds=_SECONDS, fps=_FPS)
    source, model = next(folder.glob("videos/*_left.mp4")), weights(folder)
    once(ours(source, model, folder / "converted", "--size", "256"))
    print("| Minutes | Seconds | MB |\n|--:|--:|--:|")
    for minutes in (1, 15):
        cost = once(ours(_looped(source, minutes, folder / f"{minutes}.mp4"), model, folder / "out", "--size", "256"))
        print(f"| {minutes} | {cost.seconds:.0f} | {cost.megabytes:.0f} |", flush=True)
