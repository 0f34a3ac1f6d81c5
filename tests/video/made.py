"""Small detections files and videos."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core.tables import stack
from behavgenome.readers.trackers import native
from benchmarks.made_detections import PUBLISHED

STEP = 8  # grey levels from one frame of a counting video to the next


def animal(frames, track, x, y=300.0, parts=(), kind=0):
    """A body of 100 by 100, and parts at its centre. `x` may be a function of the frame."""
    rows = []
    for frame in frames:
        at = float(x(frame) if callable(x) else x)
        body = {"frame": frame, "x": at, "y": y, "left": at - 50, "top": y - 50, "width": 100.0, "height": 100.0}
        rows.append(body | {"part": "body", "class": kind, "track": track, "confidence": 0.9})
        rows += [body | {"part": part, "confidence": 0.9} for part in parts]
    return rows


def marked(frames, track, x, **rest):
    return animal(frames, track, x, parts=("head", "headpiece"), **rest)


def bare(frames, track, x, **rest):
    return animal(frames, track, x, parts=("head",), **rest)


def stored(rows, frames=600, fps=10, kinds=PUBLISHED, looked=None, stride=1):
    """Rows and metadata, as `video track` stores them."""
    empty = sorted(set(range(0, frames, stride) if looked is None else looked) - {row["frame"] for row in rows})
    tables = [pl.DataFrame(rows, infer_schema_length=None)] if rows else []
    tables.append(pl.DataFrame({"frame": empty}))
    table = stack(tables, native.TRACKED).with_columns(time=pl.col("frame") / fps).sort("frame")
    return table, {"frames": frames, "fps": fps, "seconds": frames / fps, "step": stride / fps, "kinds": kinds}


def save(name, table, about):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.write_parquet(name, metadata=native.metadata(about))


def encode(name, images, fps=10, codec="libx264", **options):
    """Written by PyAV alone. The name's ending picks the container."""
    import av

    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(name), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), {"g": "10", "bf": "0", **options})
        for number, image in enumerate(images):
            if not number:
                stream.height, stream.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    return Path(name)


def counting(name, frames=30, **options):
    """The left half brightens by STEP with each frame, and the right half darkens."""
    levels = [np.repeat([number * STEP, 255 - number * STEP], 48) for number in range(frames)]
    return encode(name, [np.tile(row[None, :, None], (64, 1, 3)).astype(np.uint8) for row in levels], **options)


def number_in(image):
    return round((image[:, :40].mean() + 2) / STEP)  # each change of colours rounds down


def played(name):
    """Each frame's time and picture, by OpenCV."""
    import cv2

    capture, frames = cv2.VideoCapture(str(name)), []
    while (read := capture.read())[0]:
        frames.append((capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, read[1]))
    return frames
