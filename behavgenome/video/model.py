"""A weights file: what it can find, how well, and its network, ready to run."""

import hashlib
import json
import threading
import warnings
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.footage import BODY, HEAD, HEADPIECE, Kind
from behavgenome.core.names import key
from behavgenome.core.video_settings import Tracking
from behavgenome.readers.files import RECOPY, read_bytes
from behavgenome.video import libraries
from behavgenome.video.files import aside

SCORES = "behavgenome"  # the key in a checkpoint under which `train` stores precision and recall
Outputs = list[NDArray[np.float32]]  # candidates, and with masks their prototypes; each has a row for each image
_MOST_ANIMALS = 60  # more classes than this is a general model, such as COCO's 80


def load(path: Path) -> Any:
    """The ultralytics model in a file. Given a name that is not a file, it would download one."""
    if not path.is_file() or path.suffix != ".pt":
        remedy = "Name a .pt file from behavgenome video train or ultralytics. Nothing is downloaded"
        raise InputError("there are no such weights", remedy, path)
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

    present = [f"cuda:{n}" for n in range(torch.cuda.device_count())] + ["mps"] * torch.backends.mps.is_available()
    device = {"auto": [*present, "cpu"][0], "cuda": "cuda:0"}.get(wanted, wanted)
    if device not in (*present, "cpu"):
        raise InputError(f"there is no device {quote(wanted)}", f"Use one of: {listing([*present, 'cpu'])}")
    return device


class Network:
    """Runs `batch` images at a time, from up to `workers` threads. Images are RGB bytes, all of one size."""

    def __init__(self, run: Callable[[NDArray[np.uint8]], Outputs], batch: int, workers: int) -> None:
        self.run, self.batch, self.workers = run, batch, workers


class Model:
    def __init__(self, path: Path, device: str = "auto") -> None:
        self.path, self._device = path, device
        if not path.is_file():
            load(path)
        self.digest = hashlib.sha256(read_bytes(path)).hexdigest()[:16]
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
        return module

    @property
    def names(self) -> list[str]:
        return [str(name) for _, name in sorted(self._yolo.names.items())]

    @property
    def size(self) -> int:
        """The long side of the images that it was trained on."""
        return int(np.max(self._yolo.overrides.get("imgsz", 640)))

    @property
    def stride(self) -> int:
        return int(self._yolo.model.stride.max())

    @property
    def ranked(self) -> bool:
        """Whether the network picks its best boxes itself, and needs no suppression of overlaps."""
        return bool(self._module.model[-1].end2end)

    def kinds(self, settings: Tracking) -> list[Kind]:
        """The part that each class plays. With no class named as the body, every other class is one."""
        parts = {key(name): part for part in (HEAD, HEADPIECE, BODY) for name in getattr(settings, part)}
        known = set(map(key, self.names))
        if unknown := [name for name, part in parts.items() if name != part and name not in known]:
            remedy = f"Use one of: {listing(self.names, 100)}"
            raise InputError(f"the model has no class {quote(unknown[0])}", remedy, self.path)
        rest = None if any(parts.get(name) == BODY for name in known) else BODY
        scores = json.loads(self._yolo.ckpt.get(SCORES, "{}"))
        kinds = [Kind(name, parts.get(key(name), rest), *scores.get(name, ())) for name in self.names]
        if not 0 < sum(kind.part == BODY for kind in kinds) <= (_MOST_ANIMALS if rest and not scores else len(kinds)):
            remedy = "Name the one that is the animal, with --body or with body under [video]"
            raise InputError(f"the model has the classes {listing(self.names)}", remedy, self.path)
        return kinds

    def network(self, height: int, width: int) -> Network:
        if (height, width) not in self._networks:
            self._networks[height, width] = self._on_cpu(height, width) if self.device == "cpu" else self._on_gpu()
        return self._networks[height, width]

    def _on_gpu(self) -> Network:
        import torch

        module, lock = self._module.to(self.device, memory_format=torch.channels_last), threading.Lock()

        def run(images: NDArray[np.uint8]) -> Outputs:
            with lock, torch.inference_mode():
                outputs = module(torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2) / 255)
                return [part.cpu().numpy() for part in (outputs if isinstance(outputs, tuple) else [outputs])]

        return Network(run, 16, min(libraries.cores(), 3))

    def _converted(self, height: int, width: int) -> Path:
        """The network in OpenVINO's form. Converting takes seconds, so the result is kept."""
        versions = "-".join(version(name) for name in ("ultralytics", "openvino"))
        path = libraries.cache_folder() / f"{self.digest}-{width}x{height}-{versions}.xml"
        if not (path.exists() and path.with_suffix(".bin").exists()):
            import torch

            openvino, example = libraries.openvino(), torch.zeros(1, 3, height, width)
            with warnings.catch_warnings(action="ignore"):  # the libraries warn each other of changes to come
                self._module(example)  # its head then keeps this size's grid, as a constant
                exported = torch.export.export(self._module, (example,))
                converted = openvino.convert_model(exported, input=[list(example.shape)])
            with aside(path) as graph, aside(path.with_suffix(".bin")) as weights:
                openvino.serialize(converted, graph, weights)
        return path

    def _on_cpu(self, height: int, width: int) -> Network:
        openvino = libraries.openvino()
        core = openvino.Core()
        steps = openvino.preprocess.PrePostProcessor(core.read_model(self._converted(height, width)))
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
        steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        workers = libraries.cores()  # a frame for each core is quicker than all cores on each frame
        compiled = core.compile_model(steps.build(), "CPU", {"NUM_STREAMS": str(workers), "ENABLE_CPU_PINNING": "NO"})
        own = threading.local()

        def run(images: NDArray[np.uint8]) -> Outputs:
            if not hasattr(own, "request"):
                own.request = compiled.create_infer_request()
            return list(own.request.infer([images], share_inputs=True, share_outputs=True).to_tuple())

        return Network(run, 1, workers)
