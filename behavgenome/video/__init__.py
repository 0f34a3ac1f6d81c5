"""From cameras to detections. Its steps are `record`, `prepare`, `frames`, `train`, `track` and `overlay`.

The steps that users call join layers above this one, so they live in `pipeline.video`.
"""

from behavgenome.core import lazy

_HOMES = {name: f"video.{name}" for name in ("frames", "overlay", "prepare", "record", "track", "train")}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy.functions(__name__, _HOMES)
