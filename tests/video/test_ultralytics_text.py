"""Each task's text files, written by ultralytics itself."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from behavgenome.video import _libraries as libraries

pytestmark = pytest.mark.usefixtures("here", "networks")
WIDTH, HEIGHT = 320, 180
TASKS = ["box", "oriented", "outline", "pose 1 3", "pose 2 2", "pose 2 3", "pose 8 2", "pose 8 3", "pose 17 3"]


def keypoints(centres, count, values, rng):
    """Within a box of 30 by 20, but for a tail that trails behind it and some that were not found."""
    points = np.ones((len(centres), count, values), np.float32)
    points[..., :2] = centres[:, None] + rng.uniform(-1, 1, (len(centres), count, 2)) * [14, 9]
    points[:, 5:8, 0] = (centres[:, :1] - [22, 30, 38][: max(count - 5, 0)]).clip(1) if count > 5 else 0
    points[:, 12:] = 0
    return points


def result(task, centres, tracked, rng):
    import torch
    from ultralytics.engine.results import Results

    rest = np.array([[track, 0.75, 0] if tracked else [0.75, 0] for track in (1, 2)])
    image, parts = (
        np.zeros((HEIGHT, WIDTH, 3), np.uint8),
        {"boxes": np.c_[centres - (15, 10), centres + np.array([15, 10]), rest]},
    )
    if task == "oriented":
        parts = {"obb": np.c_[centres, [[30, 20]] * 2, rng.uniform(0, np.pi, 2), rest]}
    elif task == "outline":
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        parts["masks"] = np.array([np.hypot(x - at[0], y - at[1]) < rng.uniform(8, 14) for at in centres])
    elif task != "box":
        parts["keypoints"] = keypoints(centres, *map(int, task.split()[1:]), rng)
    return Results(image, "v.mp4", {0: "rat"}, **{name: torch.tensor(values).float() for name, values in parts.items()})


@pytest.mark.parametrize("task", TASKS)
def test_every_task_gives_the_centre_with_or_without_confidence_and_tracks(task):
    libraries.ultralytics()
    rng = np.random.default_rng(0)
    for number, (confident, tracked, start) in enumerate(product([False, True], [False, True], [(45, 25), (200, 100)])):
        centres = np.add(start, [[[3 * frame, 0], [3 * frame + 20, 40]] for frame in range(12)])
        paths = [Path(f"{number}/v_{frame + 1}.txt") for frame in range(12)]
        for path, own in zip(paths, centres, strict=True):
            result(task, own, tracked, rng).save_txt(path, save_conf=confident)
        (clip,) = reading.read(Recording(frame_size=(WIDTH, HEIGHT)), paths)
        np.testing.assert_allclose(clip.rows["x", "y"].to_numpy(), centres.reshape(-1, 2), atol=0.01)
        assert clip.rows["track"].to_list() == ([1, 2] if tracked else [None, None]) * 12
        assert set(clip.rows["confidence"]) == {0.75 if confident else None}
