"""A weights file: what it can find, and how well."""

import json
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.footage import BODY, HEAD, HEADPIECE, DetectorClass
from behavgenome.core.names import key
from behavgenome.core.study import Tracking
from behavgenome.readers.files import RECOPY
from behavgenome.store.files import digest
from behavgenome.video import _libraries as libraries
from behavgenome.video._track import network
from behavgenome.video._track.network import Network

SCORES = "behavgenome"  # the key in a checkpoint under which `train` stores precision and recall
CONFIDENCE = "behavgenome_confidence"  # and the confidence at which it measured them
_MOST_ANIMALS = 60  # more classes than this is a general model, such as COCO's 80


def _require(path: Path) -> None:
    """Given a name that is not a file, ultralytics would download one."""
    if not path.is_file() or path.suffix != ".pt":
        remedy = "Name a .pt file from behavgenome video train or ultralytics. Nothing is downloaded"
        raise InputError("there are no such weights", remedy, path)


def load(path: Path) -> Any:
    """The ultralytics model in a file."""
    _require(path)
    try:
        with TemporaryDirectory() as folder:
            # ultralytics drops apostrophes from a path, and would then look for another file.
            plain = Path(folder, "model.pt")
            plain.symlink_to(path.absolute())
            model = libraries.ultralytics().YOLO(str(plain if "'" in str(path.absolute()) else path.absolute()))
    except Exception as error:  # unpickling can raise anything
        problem = f"cannot be loaded as YOLO weights ({type(error).__name__})"
        raise InputError(problem, f"It is damaged, or holds more than a network. {RECOPY}", path) from None
    if model.task not in ("segment", "detect") or type(model.model).__name__ == "RTDETRDetectionModel":
        raise InputError(f"is a {model.task} model", "Use a YOLO segmentation or detection model", path)
    return model


def choose_device(wanted: str) -> str:
    libraries.ultralytics()
    import torch

    present = [f"cuda:{n}" for n in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        present.append("mps")
    device = {"auto": [*present, "cpu"][0], "cuda": "cuda:0"}.get(wanted, wanted)
    if device not in (*present, "cpu"):
        raise InputError(f"there is no device {quote(wanted)}", f"Use one of: {listing([*present, 'cpu'])}")
    return device


class Model:
    """Its weights are loaded only when needed, so checking whether a clip is done takes no torch."""

    def __init__(self, path: Path, device: str = "auto") -> None:
        _require(path)
        self.path, self._device = path, device
        self.digest = digest(path)
        self._networks: dict[tuple[int, int], Network] = {}

    @cached_property
    def device(self) -> str:
        return choose_device(self._device)

    @cached_property
    def _yolo(self) -> Any:
        return load(self.path)

    @cached_property
    def _module(self) -> Any:
        module = self._yolo.model.fuse(verbose=False).eval().requires_grad_(False)
        module.model[-1].export = True  # its head then returns just the candidates and prototypes
        module.model[-1].max_det = network.MOST_THINGS
        return module

    @property
    def names(self) -> list[str]:
        return [str(name) for _, name in sorted(self._yolo.names.items())]

    @property
    def size(self) -> int:
        """The long side of the images that it was trained on."""
        return int(np.max(self._yolo.overrides.get("imgsz", 640)))

    @property
    def confidence(self) -> float:
        """The confidence at which its precision and recall were measured."""
        return float(self._yolo.ckpt.get(CONFIDENCE, 0.5))

    @property
    def stride(self) -> int:
        return int(self._yolo.model.stride.max())

    @property
    def ranked(self) -> bool:
        """Whether the network picks its best boxes itself, and needs no suppression of overlaps."""
        return bool(self._module.model[-1].end2end)

    def kinds(self, settings: Tracking) -> list[DetectorClass]:
        """The part that each class plays. With no class named as the body, every other class is one."""
        parts = {key(name): part for part in (HEAD, HEADPIECE, BODY) for name in getattr(settings, part)}
        known = set(map(key, self.names))
        if unknown := [name for name, part in parts.items() if name != part and name not in known]:
            remedy = f"Use one of: {listing(self.names, 100)}"
            raise InputError(f"the model has no class {quote(unknown[0])}", remedy, self.path)
        rest = None if any(parts.get(name) == BODY for name in known) else BODY
        scores = json.loads(self._yolo.ckpt.get(SCORES, "{}"))
        kinds = [DetectorClass(name, parts.get(key(name), rest), *scores.get(name, ())) for name in self.names]
        if not 0 < sum(kind.part == BODY for kind in kinds) <= (_MOST_ANIMALS if rest and not scores else len(kinds)):
            remedy = "Name the one that is the animal, with --body or with body under [video]"
            raise InputError(f"the model has the classes {listing(self.names)}", remedy, self.path)
        return kinds

    def network(self, height: int, width: int) -> Network:
        if (height, width) not in self._networks:
            self._networks[height, width] = (
                network.on_cpu(self._module, self.digest, height, width)
                if self.device == "cpu"
                else network.on_gpu(self._module, self.device)
            )
        return self._networks[height, width]
