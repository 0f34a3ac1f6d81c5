"""Zone maps from the VGG Image Annotator (1 and 2; JSON, project or CSV) and GeoJSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity

from behavgenome.core import limits
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key, pick
from behavgenome.readers.files import read_text, understood
from behavgenome.readers.tabular import sheets

_NAMING = ("location", "zone", "name", "label", "classification")
_ARC_SEGMENTS = 64  # to a quarter circle, which is within 0.01% of the true radius


class Region(NamedTuple):
    image: str
    attributes: dict[str, Any]
    shape: Any  # a shapely geometry; points and lines have no area, and hold no animal


def is_header(row: list[str]) -> bool:
    return sheets.has(row, ["region_shape_attributes"], ["region_attributes"])


def regions(path: Path) -> list[Region]:
    try:
        return _regions(path)
    except InputError as error:
        raise error.within(path) from None


def _regions(path: Path) -> list[Region]:
    text = read_text(path)
    with understood(path, "a VIA or GeoJSON zone map"):
        if not text.lstrip().startswith(("{", "[")):
            return list(_via_table(path))
        content = json.loads(text)
        if isinstance(content, list) or content.get("type") in ("FeatureCollection", "Feature"):
            return list(_geojson(content))
        return list(_via(content.get("_via_img_metadata", content)))


def _geojson(content: Any) -> Iterator[Region]:
    for feature in content if isinstance(content, list) else content.get("features", [content]):
        if feature["geometry"]:
            yield Region("", feature.get("properties") or {}, shapely.geometry.shape(feature["geometry"]))


@contextmanager
def _drawn_on(image: str, row: int | None = None) -> Iterator[None]:
    """A file of labels holds hundreds of images, so a fault names its own."""
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"a region of {quote(image)} cannot be read ({error})", "Draw it again", row=row) from None


def _via_region(image: str, attributes: dict[str, Any], drawn: dict[str, Any]) -> Region:
    shape = _via_shape(drawn)
    if shape is None or not np.isfinite(shapely.get_coordinates(shape)).all():
        raise ValueError("a corner is not a number")
    return Region(image, dict(attributes), shape)


def _via(images: dict[str, Any]) -> Iterator[Region]:
    for image in images.values():
        drawn = image["regions"]
        for region in drawn.values() if isinstance(drawn, dict) else drawn:
            with _drawn_on(image["filename"]):
                yield _via_region(image["filename"], region["region_attributes"], region["shape_attributes"])


def _via_table(path: Path) -> Iterator[Region]:
    sheet = sheets.require(path, is_header, "VIA header (filename, region_shape_attributes, region_attributes)")[0]
    columns = {"image": "filename", "shape": "region_shape_attributes", "attributes": "region_attributes"}
    for row in sheet.read({name: sheet.column(title) for name, title in columns.items()}).iter_rows(named=True):
        with _drawn_on(row.get("image") or "", row["row"]):
            if shape := json.loads(row["shape"] or "{}"):
                yield _via_region(row.get("image") or "", json.loads(row["attributes"] or "{}"), shape)


def _via_shape(shape: dict[str, Any]) -> Any:
    match key(shape["name"]):
        case "polygon" if len(shape["all_points_x"]) > 2:
            return shapely.Polygon(zip(shape["all_points_x"], shape["all_points_y"], strict=True))
        case "rect":
            return shapely.box(shape["x"], shape["y"], shape["x"] + shape["width"], shape["y"] + shape["height"])
        case "circle" | "ellipse":
            radii = (shape["r"],) * 2 if "r" in shape else (shape["rx"], shape["ry"])
            oval = affinity.scale(shapely.Point(0, 0).buffer(1, quad_segs=_ARC_SEGMENTS), *radii, origin=(0, 0))
            turned = affinity.rotate(oval, shape.get("theta", 0), origin=(0, 0), use_radians=True)
            return affinity.translate(turned, shape["cx"], shape["cy"])
        case "point" | "polyline" | "polygon":
            return shapely.Point()
    raise ValueError(f"VIA has no shape {quote(shape['name'])}")


def naming_attribute(
    found: list[Region], wanted: str | None, path: Path, likely: tuple[str, ...], remedy: str
) -> str | None:
    names = sorted({name for region in found for name in region.attributes})
    if wanted:
        return pick(wanted, names, "attribute")
    usual = [name for naming in likely for name in names if key(name) == naming]
    if not usual and len(names) > 1:
        raise InputError(f"the regions have the attributes {listing(names)}", remedy, path)
    return next(iter(usual or names), None)


def _name(value: Any) -> str:
    if isinstance(value, dict):  # VIA's check boxes, or QuPath's classification
        value = value.get("name") or "_".join(name for name, ticked in value.items() if ticked)
    return "" if value is None else str(value).strip()


def read(path: Path, attribute: str | None = None) -> dict[str, dict[str, Any]]:
    """For each image, each zone's shape. Regions of one name are one zone; those with none are numbered."""
    found = regions(path)
    try:
        attribute = naming_attribute(found, attribute, path, _NAMING, 'Choose one: attribute = "NAME"')
    except InputError as error:
        raise error.within(path) from None
    images: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    numbers: dict[str, int] = defaultdict(int)
    for region in found:
        numbers[region.image] += 1
        if max(map(abs, region.shape.bounds)) > limits.COORDINATE:
            raise InputError(
                f"region {numbers[region.image]} has a corner far outside any image", "Draw it again", path
            )
        shape = shapely.make_valid(region.shape, method="structure", keep_collapsed=False)
        if shape.area > 0:
            name = _name(region.attributes.get(attribute or "")) or f"region_{numbers[region.image]}"
            images[region.image][name].append(shape)
    if not images:
        problem = "holds no region with an area"
        raise InputError(problem, "Draw polygons, rectangles, circles or ellipses", path)
    return {image: {k: shapely.union_all(v) for k, v in zones.items()} for image, zones in images.items()}
