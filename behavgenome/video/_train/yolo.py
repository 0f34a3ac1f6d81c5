"""Training a YOLO network, and measuring it on frames that it never saw."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.threads import cores
from behavgenome.video import _libraries as libraries
from behavgenome.video._track import model as models

DEFAULT_NETWORK = "yolov8n-seg"
_FEWEST = 10  # test instances from which an error rate is worth storing


class Plan(NamedTuple):
    """How to train. `network` is the design to start from when there are no `weights`."""

    weights: Path | None
    network: str
    size: int
    epochs: int
    batch: int
    device: str
    seed: int


def start(plan: Plan) -> Any:
    """The named weights, or a new network from one of the designs that ultralytics ships."""
    if plan.weights:
        return models.load(plan.weights)
    name = plan.network.removesuffix(".yaml")
    try:
        model = libraries.ultralytics().YOLO(f"{name}.yaml") if name.replace("-", "").isalnum() else None
    except FileNotFoundError:
        model = None
    if model is None or model.task not in ("segment", "detect") or not name.startswith("yolo"):
        remedy = f"Use a YOLO design such as {DEFAULT_NETWORK} or yolo11s, or name a .pt file with --weights"
        raise InputError(f"there is no network {quote(plan.network)}", remedy)
    return model


def _common_options(plan: Plan, data: Path, runs: Path, device: str) -> dict[str, Any]:
    where = {"data": str(data.absolute()), "project": str(runs.absolute()), "device": device}
    return where | {"imgsz": plan.size, "batch": plan.batch, "plots": False, "workers": min(cores(), 8)}


def fit(model: Any, plan: Plan, data: Path, runs: Path, on_epoch: Callable[[], object]) -> Path:
    """Train, and return the best epoch's weights."""
    import torch

    device = models.choose_device(plan.device)
    model.add_callback("on_pretrain_routine_end", lambda _: torch.set_num_threads(min(cores(), 8)))
    model.add_callback("on_train_epoch_end", lambda _: on_epoch())
    has_bfloat16 = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    with libraries.offline_training():
        model.train(
            **_common_options(plan, data, runs, device),
            name="train",
            epochs=plan.epochs,
            seed=plan.seed,
            pretrained=plan.weights is not None,
            amp="bf16" if has_bfloat16 else False,  # True would download other weights to test it with
            nbs=plan.batch,  # a step for every batch: small data sets have few
            optimizer="AdamW",
            lr0=0.001 if plan.weights else 0.003,
            momentum=0.9,
            warmup_bias_lr=0.0,
            close_mosaic=plan.epochs // 5,
            cls=1.5,  # three times the usual weight: naming an animal rests on confident small parts
            scale=0.25,  # the camera is fixed, so animals keep much the same size
            overlap_mask=False,  # or else a head would be cut out of its body
            cache=False,
        )
    return Path(model.trainer.best)


def score(weights: Path, plan: Plan, data: Path, runs: Path, names: Sequence[str], confidence: float) -> pl.DataFrame:
    """Precision and recall on the test frames at an overlap of 0.5, at the `confidence` that tracking will use."""
    with libraries.offline_training():
        options = _common_options(plan, data, runs, models.choose_device(plan.device))
        metrics = models.load(weights).val(**options, name="test", split="test", overlap_mask=False)
    table: dict[str, Any] = {"class": names, "instances": metrics.nt_per_class}
    for prefix, found in (("", metrics.box), ("mask_", getattr(metrics, "seg", None))):
        if found is not None:
            values = np.full((3, len(names)), np.nan)
            for row, index in enumerate(found.ap_class_index):
                precision, recall = (np.interp(confidence, found.px, c[row]) for c in (found.p_curve, found.r_curve))
                values[:, index] = precision if recall else np.nan, recall, found.ap50[row]
            table |= dict(zip((f"{prefix}{name}" for name in ("precision", "recall", "ap50")), values, strict=True))
    return pl.DataFrame(table).fill_nan(None)


def store(weights: Path, scores: pl.DataFrame, confidence: float, path: Path) -> None:
    """Copy the weights with their error rates inside, so that the two cannot be parted.

    Models are passed on, so the copy does not say in which folders or repository it was trained.
    """
    import torch

    measured = scores.filter(pl.col("instances") >= _FEWEST).select("class", "precision", "recall")
    rates = json.dumps({name: rates for name, *rates in measured.rows()})
    saved = models.load(weights).ckpt
    settings = {name: value for name, value in saved["train_args"].items() if "/" not in str(value)}
    saved["model"].args, saved["model"].pt_path, saved["train_args"], saved["git"] = settings, None, settings, None
    torch.save({**saved, models.SCORES: rates, models.CONFIDENCE: confidence}, path)
    shutil.copyfile(weights.parents[1] / "results.csv", path.with_name("epochs.csv"))
