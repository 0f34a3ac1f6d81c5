"""Files for VIA 2, the VGG Image Annotator, to open."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

EMPTY = "empty"  # the file attribute that marks an image as showing no animal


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
