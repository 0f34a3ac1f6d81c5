"""Images to label: their names, and the JSON in which the VGG Image Annotator (VIA 2) holds their regions."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

EMPTY = "empty"  # the file attribute that marks an image as showing no animal
_NUMBERED = re.compile(r"(.*?)[-_ ]*(?:frame[-_ ]?)?(?<!\d)(\d{1,18})")


def image_name(clip: str, frame: int) -> str:
    """The name from which `clip_and_frame` can tell which frames are of one clip."""
    return f"{clip}_frame{frame:06d}.jpg"


def clip_and_frame(stem: str) -> tuple[str, int]:
    """An image whose name ends in no number is a clip of its own."""
    numbered = _NUMBERED.fullmatch(stem)
    return (numbered[1], int(numbered[2])) if numbered else (stem, 0)


def polygon(x: Sequence[int], y: Sequence[int], attributes: dict[str, str]) -> dict[str, Any]:
    shape = {"name": "polygon", "all_points_x": x, "all_points_y": y}
    return {"shape_attributes": shape, "region_attributes": attributes}


def entry(name: str, size: int, regions: Iterable[Any] = (), empty: bool = False) -> tuple[str, dict[str, Any]]:
    """An image's key and value in an export."""
    marks = {EMPTY: {"yes": True}} if empty else {}
    return f"{name}{size}", {"filename": name, "size": size, "regions": list(regions), "file_attributes": marks}


def _attribute(kind: str, description: str, options: Sequence[str]) -> dict[str, Any]:
    return {"type": kind, "description": description, "options": dict.fromkeys(options, ""), "default_options": {}}


def project(images: dict[str, Any], classes: Sequence[str], folder: Path) -> dict[str, Any]:
    """A project of the `images` in `folder`, which offers `classes` for its regions."""
    core = {"buffer_size": 18, "filepath": {}, "default_filepath": f"{folder.resolve()}/"}
    return {
        "_via_settings": {"core": core, "project": {"name": "labels"}},
        "_via_img_metadata": images,
        "_via_attributes": {
            "region": {"class": _attribute("radio", "", classes)},
            "file": {EMPTY: _attribute("checkbox", "No animal is in view", ["yes"])},
        },
        "_via_data_format_version": "2.0.10",
        "_via_image_id_list": list(images),
    }
