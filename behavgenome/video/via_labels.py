"""Training labels from VIA's polygons."""

import json
import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

from behavgenome.core.errors import InputError, quote
from behavgenome.core.footage import BODY
from behavgenome.core.names import key
from behavgenome.readers import sheets, zones
from behavgenome.readers.files import read_text, understood
from behavgenome.video.labels import Example, clip_and_frame
from behavgenome.video.via import EMPTY

_NAMING = ("class", "label", "name", "part", "type")
_CHOOSE = "Choose one with --attribute"
_YES = ("yes", "y", "true", "1", "x")


def _text(value: Any) -> str:
    if isinstance(value, dict):  # check boxes
        value = "_".join(name for name, ticked in value.items() if ticked)
    return "" if value is None else str(value).strip()


def _is_empty(attributes: dict[str, Any]) -> bool:
    return any(key(name) == EMPTY and key(_text(value)) in _YES for name, value in attributes.items())


def _listed(path: Path) -> dict[str, bool]:
    """Every image, with regions or not, and whether it is marked as empty."""
    text = read_text(path)
    with understood(path, "VIA labels"):
        if text.lstrip().startswith((b"{", b"[")):
            content = json.loads(text)
            images = content.get("_via_img_metadata", content).values()
            return {image["filename"].strip(): _is_empty(image.get("file_attributes") or {}) for image in images}
        sheet = sheets.require(path, zones.is_header, "VIA header")[0]
        table = sheet.read({"image": sheet.column("filename"), "marks": sheet.column("file_attributes")})
        rows = (row for row in table.iter_rows(named=True) if row["image"])
        return {row["image"]: _is_empty(json.loads(row.get("marks") or "{}")) for row in rows}


def _class(region: zones.Region, attribute: str | None, path: Path) -> str:
    if not (name := _text(region.attributes.get(attribute)) if attribute else BODY):
        raise InputError(f"a region of {quote(region.image)} has no {attribute}", "Give it one, or delete it", path)
    return name


def _example(name: str, shapes: list[Any], folder: Path, path: Path) -> Example:
    plain = PureWindowsPath(name)
    source = next((file for file in (folder / name, folder / plain.name) if os.path.isfile(file)), None)  # noqa: PTH113
    if source is None:
        raise InputError(f"the image {quote(name)} is not in {folder}", "Give its folder with --images", path)
    return Example(source, *clip_and_frame(plain.stem), shapes)


def read(path: Path, images: Path | None, attribute: str | None, background: bool) -> tuple[list[Example], int]:
    """The labelled images, and the number of the others.

    An image with no region may well show animals that nobody has outlined yet. It is background only if it is marked
    as empty, or if `background` says that all such images are.
    """
    listed, shapes = _listed(path), defaultdict(list)
    with understood(path, "VIA labels"):
        regions = [region for region in zones.regions(path) if region.shape.convex_hull.area > 0]
        attribute = zones.naming_attribute(regions, attribute, path, _NAMING, _CHOOSE)
        for region in regions:
            shapes[region.image.strip()].append((_class(region, attribute, path), region.shape))
    names = sorted(name for name, empty in listed.items() if name in shapes or empty or background)
    return [_example(name, shapes[name], images or path.parent, path) for name in names], len(listed) - len(names)
