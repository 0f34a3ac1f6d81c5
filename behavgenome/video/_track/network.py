"""Running a network: in OpenVINO on a CPU, and in torch on a GPU."""

import threading
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.threads import cores
from behavgenome.store.files import aside
from behavgenome.video import _libraries as libraries

Outputs = list[NDArray[np.float32]]  # candidates, and with masks their prototypes; each has a row for each image
MOST_THINGS = 6000  # in a frame, from a network that ranks its boxes: three parts of each animal that a study may have


class Network(NamedTuple):
    """Runs `batch` images at a time, from up to `workers` threads. Images are RGB bytes, all of one size."""

    run: Callable[[NDArray[np.uint8]], Outputs]
    batch: int
    workers: int


def on_gpu(module: Any, device: str) -> Network:
    import torch

    module, lock = module.to(device, memory_format=torch.channels_last), threading.Lock()

    def run(images: NDArray[np.uint8]) -> Outputs:
        with lock, torch.inference_mode():
            outputs = module(torch.from_numpy(images).to(device).permute(0, 3, 1, 2) / 255)
            return [part.cpu().numpy() for part in (outputs if isinstance(outputs, tuple) else [outputs])]

    return Network(run, 16, min(cores(), 3))


def _converted(module: Any, digest: str, height: int, width: int) -> Path:
    """The network in OpenVINO's form. Converting takes seconds, so the result is kept."""
    versions = "-".join(version(name) for name in ("ultralytics", "openvino"))
    path = libraries.cache_folder() / f"{digest}-{width}x{height}-{MOST_THINGS}-{versions}.xml"
    if not (path.exists() and path.with_suffix(".bin").exists()):
        import torch

        openvino, example = libraries.openvino(), torch.zeros(1, 3, height, width)
        with warnings.catch_warnings(action="ignore"):  # the libraries warn each other of changes to come
            module(example)  # its head then keeps this size's grid, as a constant
            exported = torch.export.export(module, (example,))
            converted = openvino.convert_model(exported, input=[list(example.shape)])
        with aside(path) as graph, aside(path.with_suffix(".bin")) as weights:
            openvino.serialize(converted, graph, weights)
    return path


def on_cpu(module: Any, digest: str, height: int, width: int) -> Network:
    """`digest` is that of the weights."""
    openvino = libraries.openvino()
    core = openvino.Core()
    steps = openvino.preprocess.PrePostProcessor(core.read_model(_converted(module, digest, height, width)))
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    workers = cores()  # a frame for each core is quicker than all cores on each frame
    compiled = core.compile_model(steps.build(), "CPU", {"NUM_STREAMS": str(workers), "ENABLE_CPU_PINNING": "NO"})
    per_thread = threading.local()

    def run(images: NDArray[np.uint8]) -> Outputs:
        if not hasattr(per_thread, "request"):
            per_thread.request = compiled.create_infer_request()
        return list(per_thread.request.infer([images], share_inputs=True, share_outputs=True).to_tuple())

    return Network(run, 1, workers)
