"""The video extra's libraries, loaded so that none of them reaches for the network.

No `step.py` imports one of them, or a module that does, before its function has called `require`.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from behavgenome.core import installation
from behavgenome.core.threads import cores

CODECS = ("av", "cv2")
NETWORKS = (*CODECS, "ultralytics", "lap", "openvino")
_OFFLINE = {
    "YOLO_OFFLINE": "1",  # no test of the connection, no usage statistics, no check for updates
    "YOLO_AUTOINSTALL": "0",
    "YOLO_VERBOSE": "0",
    "ULTRALYTICS_SAFE_LOAD": "1",  # weights are a pickle, which could otherwise run any code
}


@atexit.register
def _thaw() -> None:
    """The command line skips the last collection of garbage, and torch's compiler would print that as leaks."""
    if "triton" in sys.modules:
        gc.unfreeze()


def require(names: tuple[str, ...]) -> None:
    """Stop, and say what to install, unless the `CODECS` or the `NETWORKS` are there."""
    installation.require("camera" if names == CODECS else "video", names)


def cache_folder() -> Path:
    """For what can be made again at any time."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "behavgenome")


def ultralytics(module: str = "") -> Any:
    """The package, or one of its modules. It reads its settings from the environment when first imported."""
    os.environ.update(_OFFLINE)
    os.environ.setdefault("OMP_NUM_THREADS", str(cores()))  # it would choose 1
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl on a machine that is shared
    return import_module(f"ultralytics.{module}" if module else "ultralytics")


def openvino() -> Any:
    """It reports each import to its makers, unless its telemetry package cannot be imported."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return import_module("openvino")


@contextmanager
def offline_training() -> Iterator[None]:
    """No switch stops its trainer from fetching a font, or from sending runs to any logging service installed."""
    from unittest.mock import patch

    ultralytics("data.utils")
    with (
        patch("ultralytics.data.utils.check_font"),
        patch("ultralytics.utils.callbacks.add_integration_callbacks"),
        patch("ultralytics.utils.checks.check_pip_update_available"),
    ):
        yield
