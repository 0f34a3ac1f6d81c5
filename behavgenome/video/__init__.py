"""From cameras to detections: `behavgenome.video.track("clip.mp4", ...)`.

`__init__.pyi` lists the functions. Each loads on first use. The modules start with `_`, so that none hides a function.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
