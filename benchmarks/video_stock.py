"""Stock ultralytics tracking, as its manual shows it: `python -m benchmarks.video_stock MODEL VIDEO OUT TRACKER`.

What it finds is stored as our detections, so that both sides go through the same later steps. The seconds spent on
that are not its own, and go into the file to be taken off.
"""

import sys
import time
from pathlib import Path


def main(weights: str, video: str, out: str, tracker: str) -> None:
    from behavgenome.video import _libraries as libraries

    results = libraries.ultralytics().YOLO(weights).track(video, stream=True, tracker=tracker, verbose=False)
    rows, ours = [], 0.0
    for frame, result in enumerate(results):
        began = time.perf_counter()
        rows += _rows(frame, result) or [(frame, *[None] * 11)]
        ours += time.perf_counter() - began
    began = time.perf_counter()
    _store(rows, Path(weights), Path(video), Path(out))
    Path(out).with_suffix(".seconds").write_text(str(ours + time.perf_counter() - began))


def _rows(frame: int, result: object) -> list[tuple]:
    import cv2

    rows = []
    for box, outline in zip(result.boxes.cpu(), result.masks.xy if result.masks else [], strict=True):
        part, (left, top, right, bottom) = result.names[int(box.cls)], box.xyxy[0].tolist()
        outline = outline + max(result.orig_shape) / max(result.masks.shape[1:]) / 2  # to the middle of a mask's pixel
        moments = cv2.moments(outline)
        if box.id is not None and moments["m00"] and (part == "body" or box.conf >= 0.5):
            centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
            place = *centroid, left, top, right - left, bottom - top
            rows.append(
                (frame, part, int(box.cls), int(box.id), *place, float(box.conf), outline.ravel().astype(int).tolist())
            )
    return rows


def _store(rows: list[tuple], weights: Path, video: Path, out: Path) -> None:
    import polars as pl

    from behavgenome.core.study import Tracking
    from behavgenome.readers.trackers import native
    from behavgenome.video._codec import decode
    from behavgenome.video._track.model import Model

    found = decode.probe(video)
    schema = {name: kind for name, kind in native.TRACKED.items() if name not in ("time", "area")}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(time=pl.col("frame") / found.fps)
    about = {"frames": len(found.stamps), "fps": found.fps, "seconds": found.seconds, "step": 1 / found.fps}
    out.parent.mkdir(exist_ok=True)
    table.write_parquet(out, metadata=native.metadata(about | {"kinds": Model(weights).kinds(Tracking())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
