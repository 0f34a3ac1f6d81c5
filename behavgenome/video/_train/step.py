"""From labels to a model."""

import math
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.limits import check_range
from behavgenome.core.tables import to_pandas
from behavgenome.core.threads import Progress, silent
from behavgenome.formats import tsv
from behavgenome.store.build import WORK, building
from behavgenome.store.output import Location
from behavgenome.video import _libraries as libraries
from behavgenome.video._files import require_empty
from behavgenome.video._inputs import Locations, frame_range, paths, settings
from behavgenome.video._train.labels import Example, from_sleap, from_via, is_sleap

if TYPE_CHECKING:
    import pandas as pd

_STRIDE = 32  # the sides of a network's input are multiples of this
_POOR = 0.5  # a recall below this gets a note


@dataclass(frozen=True, repr=False)
class Trained:
    """A new model. Printing it gives the text that the command line shows."""

    model: Path
    frames: dict[str, int]  # in train, val and test
    background: int  # those among them that show no animal
    unlabelled: int  # images that were left out
    split_by: str
    _scores: pl.DataFrame

    @property
    def scores(self) -> "pd.DataFrame":
        """Each class's `precision`, `recall` and `ap50` on the test frames: of boxes and, with `mask_`, of masks."""
        return to_pandas(self._scores)

    def __repr__(self) -> str:
        train, val, test = self.frames.values()
        lines = [
            f"Trained on {counted(train, 'frame')}, chose the best epoch on {val:,} and tested on {test:,}.",
            f"They were split by {self.split_by}. Background, with no animal: {self.background:,}.",
            "",
            *tsv.aligned(self._scores),
            "",
        ]
        if self.unlabelled:
            left_out = f"{counted(self.unlabelled, 'image')} with no region and no mark as empty"
            lines.append(f"Note: left out as not labelled yet: {left_out}. If none shows an animal, add --background.")
        if poor := self._scores.filter(pl.col("recall").fill_null(0) < _POOR)["class"].to_list():
            lines.append(f"Note: it is not shown to find {listing(poor)} well. Label more frames, or add epochs.")
        command = shlex.join(["--model", str(self.model), "-o", "detections"])
        return "\n".join([*lines, f"Next: behavgenome video track VIDEO... {command}"])


def _chosen(examples: list[Example], frames: range, most: int) -> list[Example]:
    """Those among `frames`. Poses may cover every frame, and neighbours teach the same, so `most` of them are kept."""
    examples = [example for example in examples if example.frame in frames]
    posed = [example for example in examples if example.in_video]
    evenly = np.unique(np.linspace(0, len(posed) - 1, min(most, len(posed))).round().astype(int))
    return [example for example in examples if not example.in_video] + [posed[index] for index in evenly]


def train(
    labels: Locations,
    out: Location,
    *,
    images: Location | None = None,
    attribute: str | None = None,
    background: bool = False,
    video: Locations = (),
    by_track: bool = False,
    keypoints: Sequence[str] = (),
    frames: str | range | None = None,
    most: int = 1000,
    weights: Location | None = None,
    network: str = "yolov8n-seg",
    size: int = 640,
    epochs: int = 100,
    batch: int = 8,
    confidence: float = 0.5,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """Train a YOLO model on labelled frames, and measure it on frames that it never saw.

    Parameters
    ----------
    labels
        Files of regions from VIA, or of poses from SLEAP.
    out
        A new or empty folder for `model.pt`, its scores and its data set.
    images
        The folder of VIA's images, if they are not beside its file.
    attribute
        The VIA attribute that holds each region's class. If the regions have none, all are bodies.
    background
        Whether every VIA image with no region shows no animal.
    video
        The videos that SLEAP's poses are of.
    by_track
        Make each SLEAP track a class of its own.
    keypoints
        The keypoints whose hull is a pose's shape. By default, all.
    frames
        Use only these frames, counting from 0. "0-799" includes both ends.
    most
        The most frames to take from SLEAP's poses, evenly spread.
    weights
        A `.pt` file to start from. Nothing is downloaded.
    network
        The design to train from scratch, if there are no `weights`. Without "-seg" it finds only boxes.
    size
        The long side of the network's input, in pixels.
    epochs
        Passes through the training frames.
    batch
        Frames at a time. Fewer need less memory.
    confidence
        The confidence at which the model is measured. It is stored with the model, and `track` uses it.
    device
        "auto", "cpu", "cuda", "cuda:1" or "mps".
    seed
        Decides the split of the frames, and the course of training.
    progress
        Wraps the list of epochs, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Trained
        The path of the `model`, its `scores` for each class, and how many `frames` trained, chose and tested it.

    Notes
    -----
    An image with no region is left out as not labelled yet, unless it is marked as empty or `background` is set. An
    animal that nobody outlined in a labelled frame is learnt as background, so the model will miss more. With fewer
    than six clips, the test frames come from the same clips as the training frames, and the scores are too kind.

    Examples
    --------
    A useful model needs the default size and epochs. This one only shows the steps.

    >>> import behavgenome
    >>> study = behavgenome.simulate("cage", video=True, clips=1, seconds=1, fps=3)
    >>> trained = behavgenome.video.train("cage/training/labels.json", "cage/model", size=64, epochs=1, batch=32)
    >>> trained.frames
    {'train': 140, 'val': 30, 'test': 30}
    >>> trained.scores["class"].tolist()
    ['body', 'head', 'headpiece']
    """
    libraries.require(libraries.NETWORKS)
    from behavgenome.video._train import dataset, yolo

    check_range(1, 10_000, epochs=epochs)
    check_range(1, 1024, batch=batch)
    check_range(1, most=most)
    check_range(0, seed=seed)
    device = settings(size=size, confidence=confidence, device=device).device
    size = math.ceil(size / _STRIDE) * _STRIDE
    plan = yolo.Plan(Path(weights) if weights else None, network, size, epochs, batch, device, seed)
    examples, unlabelled = [], 0
    for path in paths(labels):
        try:
            if is_sleap(path):
                examples += from_sleap(path, paths(video), by_track, keypoints)
            else:
                own, others = from_via(path, Path(images) if images else None, attribute, background)
                examples, unlabelled = examples + own, unlabelled + others
        except InputError as error:
            raise error.within(path) from None
    examples = _chosen(examples, frame_range(frames), most)
    splits, how = dataset.split(examples, seed)
    names = dataset.classes(examples)
    require_empty(Path(out), "model")
    model = yolo.start(plan)
    with building(Path(out), "training.json") as build:
        runs = Path(out) / WORK / "runs"  # if training is cut short, its last weights stay here
        data = dataset.write(build.aside / "dataset", splits, names, plan.size)
        ticks = iter(progress(range(epochs), "Training"))  # ultralytics runs the loop, so the bar is moved by hand
        next(ticks)
        best = yolo.fit(model, plan, data, runs, lambda: next(ticks, None))
        list(ticks)  # training may have stopped early
        scores = yolo.score(best, plan, data, runs, names, confidence)
        yolo.store(best, scores, confidence, build.path("model.pt"))
        build.path("scores.tsv").write_text(tsv.render(scores), encoding="utf-8")
        for cache in data.parent.rglob("*.cache"):
            cache.unlink()
        started_from = {"weights": weights and str(weights), "network": None if weights else network}
        build.commit({"settings": plan._asdict() | started_from | {"confidence": confidence, "split_by": how}})
        shutil.rmtree(runs)
    counts = {name: len(own) for name, own in splits.items()}
    return Trained(Path(out) / "model.pt", counts, sum(not e.shapes for e in examples), unlabelled, how, scores)
