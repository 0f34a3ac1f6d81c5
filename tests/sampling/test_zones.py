import csv
import json
from collections import Counter

import numpy as np
import pytest
import shapely

import behavgenome
from behavgenome import InputError
from behavgenome.readers import zone_maps
from behavgenome.sampling.zones import ZoneMap, locate
from tests.helpers import cbc, records, still, tracks, write

pytestmark = pytest.mark.usefixtures("here")
SHAPES = {
    "floor": {"name": "rect", "x": 0, "y": 0, "width": 100, "height": 100},
    "perch": {"name": "polygon", "all_points_x": [100, 200, 200, 100], "all_points_y": [0, 0, 100, 100]},
    "ball": {"name": "circle", "cx": 50, "cy": 50, "r": 10},
    "swing": {"name": "ellipse", "cx": 300, "cy": 300, "rx": 50, "ry": 5, "theta": 1.5708},
}
POINTS = [(5, 5), (150, 50), (55, 55), (59, 59), (300, 340), (340, 300), (100, 50), (200, 100)]
EXPECTED = ["floor", "perch", "ball", "floor", "swing", "other", "floor", "perch"]


def via(shapes=SHAPES, image="a.png"):
    regions = [{"shape_attributes": s, "region_attributes": {"location": name}} for name, s in shapes.items()]
    return {f"{image}1": {"filename": image, "regions": regions}}


def via1():
    return {key: {**image, "regions": dict(enumerate(image["regions"]))} for key, image in via().items()}


def locations(entries='[[zones]]\nfile = "z.json"', **options):
    cbc([(5 * n, 1, "column", x, y) for n, (x, y) in enumerate(POINTS)])
    tracks(rest=entries, **options)
    return behavgenome.load_samples("out").location.tolist()


@pytest.mark.parametrize(
    "content",
    [via(), via1(), {"_via_img_metadata": via()}, via(dict(reversed(SHAPES.items())))],
    ids=str.split("2 1 project reversed"),
)
def test_via_maps_win_over_the_column_and_a_shared_edge_has_one_zone(content):
    write("z.json", json.dumps(content))
    assert locations() == EXPECTED


@pytest.mark.parametrize("separator", ",;")
def test_via_csv(here, separator):
    with (here / "z.csv").open("w", newline="") as file:
        rows = [["a.png", json.dumps(shape), json.dumps({"Zone": name})] for name, shape in SHAPES.items()]
        header = ["#filename", "region_shape_attributes", "region_attributes"]
        csv.writer(file, delimiter=separator).writerows([header, *rows, ["empty.png", "{}", "{}"]])
    assert locations('[[zones]]\nfile = "z.csv"') == EXPECTED


def test_geojson_with_a_hole():
    ring = shapely.box(0, 0, 100, 100).difference(shapely.box(40, 40, 60, 60))
    feature = {"type": "Feature", "properties": {"name": "ring"}, "geometry": shapely.geometry.mapping(ring)}
    write("z.json", json.dumps({"type": "FeatureCollection", "features": [feature]}))
    assert locations()[:4] == ["ring", "other", "other", "other"]


def test_maps_change_in_the_middle_of_a_clip_and_a_time_with_none_uses_the_column():
    write("old.json", json.dumps(via()))
    write("new.json", json.dumps(via({"nest": SHAPES["floor"]})))
    entries = (
        '[[zones]]\nfile = "old.json"\nuntil = "2022-05-12 09:00:01"\n'
        '[[zones]]\nfile = "new.json"\nfrom = "2022-05-12 09:00:01"\nuntil = "2022-05-12 09:00:03"'
    )
    assert locations(entries) == ["floor", "perch", "nest", "nest", "other", "other", "column", "column"]


def test_each_camera_takes_the_image_that_bears_its_name():
    write("z.json", json.dumps(via(image="cage_left.png") | via({"wrong": SHAPES["floor"]}, "cage_right.png")))
    assert locations() == EXPECTED
    write("z.json", json.dumps(via(image="may.png") | via({"nest": SHAPES["floor"]}, "june.png")))
    with pytest.raises(InputError, match=r"several images: may.png, june.png.*image ="):
        locations()
    assert locations('[[zones]]\nfile = "z.json"\nimage = "june.png"')[0] == "nest"


def test_a_map_of_the_whole_frame_does_not_fit_one_half():
    write("z.json", json.dumps(via({"floor": {"name": "rect", "x": 900, "y": 0, "width": 700, "height": 900}})))
    with pytest.raises(InputError, match=r"z.json: the zone 'floor' reaches x = 1600.*822 by 1232"):
        locations()


def test_two_maps_of_one_zone_at_one_time_are_refused():
    write("z.json", json.dumps(via()))
    with pytest.raises(InputError, match="drawn twice"):
        locations('[[zones]]\nfile = "z.json"\n[[zones]]\nfile = "z.json"\nfrom = 2022-05-01')


def test_time_with_no_map_and_no_column_is_not_called_other():
    write("z.json", json.dumps(via()))
    write("t.csv", "time,x,y\n2022-05-12 09:00,1,1\n")
    with pytest.raises(InputError, match="no zone map covers this clip on 2022-05-12 09:00"):
        tracks('files = "t.csv"', rest='[[zones]]\nfile = "z.json"\nuntil = 2022-05-01')


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)
    shapes = [shapely.make_valid(shapely.Polygon(rng.integers(0, 400, (5, 2))), method="structure") for _ in range(5)]
    shapes.append(shapely.box(10.2, 10.2, 10.9, 300))  # narrower than a cell
    x, y = np.r_[rng.integers(-20, 420, (20_000, 2)), rng.uniform(0, 30, (20_000, 2))].T
    drawn = ZoneMap("z", None, None, 0, 1, {"": {f"z{n}": shape.wkb_hex for n, shape in enumerate(shapes)}})
    names, codes = locate({"at": np.zeros(len(x), int), "x": x, "y": y}, None, [drawn], None, None)
    expected = np.full(len(x), "other")
    for n in sorted(range(6), key=lambda n: -shapes[n].area):
        expected[shapely.intersects_xy(shapes[n], x, y)] = f"z{n}"
    assert (np.array(names)[codes] == expected).all()


@pytest.mark.parametrize(
    ("name", "images", "kinds", "area"),
    [
        ("via1_all_shapes.csv", 3, {"Point": 5, "Polygon": 7}, None),
        ("via1_beet.json", 22, {"Polygon": 358}, 498.0),
        ("via2_export_petri.json", 3, {"Polygon": 30}, 2070.5),
    ],
)
def test_real_via_files(data, name, images, kinds, area):
    found = zone_maps.regions(data / "via" / name)
    assert Counter(region.shape.geom_type for region in found) == kinds
    assert len({region.image for region in found}) == images
    assert found[0].shape.area == area if area else 32786.0 in [region.shape.area for region in found]
    assert all(shape.is_valid for image in zone_maps.read(data / "via" / name).values() for shape in image.values())


def test_a_misspelt_zone_is_not_left_out_of_its_group():
    cbc(still(range(10), location="top_balcony") + still(range(10, 20), location="mid_balcony"))
    with pytest.raises(InputError, match=r"no zone is named 'mid_balcny'\. Correct it to mid_balcony"):
        tracks(rest='[[zones]]\ngroups = { high = ["top_balcony", "mid_balcny"] }')
    tracks(rest='[[zones]]\ngroups = { high = ["top_balcony", "swing"] }')
    assert [label for *_, label in records("BM/location")] == ["high", "mid_balcony"]
