"""The made-up cage, as its two cameras see it."""

import json

from behavgenome.store.build import Build
from behavgenome.video import _via as via

# Left, top, right and bottom on the left camera's 822 by 1232 frame.
ZONES = {
    "top_balcony": (60, 30, 780, 200),
    "back_left_balcony": (60, 230, 330, 400),
    "top_hose": (370, 230, 470, 400),
    "back_right_balcony": (510, 230, 780, 400),
    "mid_balcony": (60, 430, 400, 600),
    "front_balcony": (440, 430, 780, 600),
    "back_left_floor": (60, 640, 400, 890),
    "back_right_floor": (440, 640, 780, 890),
    "front_left_floor": (60, 930, 400, 1200),
    "front_right_floor": (440, 930, 780, 1200),
}
CAMERAS = {"left": 0, "right": -25}  # how far each sees things shifted sideways
MARGIN = 30  # animals keep this far from a zone's edge, so that their true zone is never in doubt


def outline(zone: str, camera: str) -> tuple[list[int], list[int]]:
    """The x and y of its corners, drawn a little askew, as by hand."""
    left, top, right, bottom = ZONES[zone]
    x = [corner + CAMERAS[camera] for corner in (left + 8, (left + right) // 2, right - 8, right, left)]
    return x, [top + 4, top, top + 6, bottom, bottom - 5]


def write_maps(build: Build) -> None:
    """Each camera's zones, as a VIA 2 export."""
    for camera in CAMERAS:
        regions = (via.polygon(*outline(zone, camera), {"location": zone}) for zone in ZONES)
        build.path(f"zones_{camera}.json").write_text(json.dumps(dict([via.entry(f"{camera}.png", 0, regions)])))
