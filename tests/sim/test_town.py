import json
from collections import Counter
from itertools import combinations

import cv2
import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Transformer

from talkdown.errors import InputError
from talkdown.frames import LocalFrame, bearing_deg, en_from_rf, turn_deg, unit_en
from talkdown.limits import MAX_RANGE_M
from talkdown.perception.vocabulary import CLASSES, COLOURS, LINES, SHADES
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_sim.town import DEFAULT_START, builtin_town, files, write_town

TO_UTM = Transformer.from_crs("EPSG:4326", "EPSG:32632", always_xy=True)


def read_labels(path, kind):
    """Pairs of properties and a shape in UTM metres."""
    features = json.loads(path.with_suffix(f".{kind}.geojson").read_text())["features"]
    shapes = shapely.from_geojson([json.dumps(feature["geometry"]) for feature in features])
    shapes = shapely.transform(shapes, TO_UTM.transform, interleaved=False)
    return [(feature["properties"], shape) for feature, shape in zip(features, shapes, strict=True)]


def shapes_of(labels, *classes):
    return [shape for properties, shape in labels if properties["class"] in classes]


@pytest.fixture(scope="module", params=[6, 7, 20])
def town(request, tmp_path_factory):
    path = write_town(request.param, tmp_path_factory.mktemp("town"))
    return path, read_labels(path, "regions"), read_labels(path, "roads")


def test_the_image_is_a_tiled_north_up_geotiff(town):
    with rasterio.open(town[0]) as raster:
        assert raster.crs.to_epsg() == 32632
        assert (raster.transform.a, raster.transform.b, raster.transform.e) == (0.3, 0, -0.3)
        assert raster.shape == (1667, 1667)
        assert raster.block_shapes[0] == (256, 256)


def test_every_class_and_roof_colour_turns_up(town):
    _, regions, roads = town
    assert {properties["class"] for properties, _ in regions + roads} == {*CLASSES, *LINES} - {"bend"}
    roofs = [properties["colour"] for properties, _ in regions if properties["class"] == "building"]
    assert set(COLOURS) <= set(roofs)


def test_regions_are_valid_named_and_on_the_image(town):
    path, regions, _ = town
    with rasterio.open(path) as raster:
        extent = shapely.box(*raster.bounds).buffer(0.01)
    assert len({properties["id"] for properties, _ in regions}) == len(regions)
    for properties, shape in regions:
        assert shape.geom_type == "Polygon" and shape.is_valid and extent.contains(shape), properties
        assert properties["phrase"].split(" ") == properties["phrase"].split()
        assert set(properties["colour"].replace("+", "-").split("-")) <= {*COLOURS, *SHADES}


def test_nothing_solid_stands_on_anything_else(town):
    _, regions, roads = town
    solid = np.array(shapes_of(regions, "building", "vehicle", "tank", "boat", "court", "swimming-pool", "greenhouse"))
    first, second = shapely.STRtree(solid).query(solid, "intersects")
    assert shapely.area(shapely.intersection(solid[first], solid[second]))[first < second].max(initial=0) < 1
    ways = shapely.union_all([shape.buffer(way["width_m"] / 2) for way, shape in roads if way["class"] in LINES])
    assert shapely.area(shapely.intersection(shapes_of(regions, "building"), ways)).max() < 1


def test_junctions_and_crossings_lie_where_the_lines_meet(town):
    _, _, roads = town
    streets = shapes_of(roads, "road", "highway", "dirt-road")
    inland = shapely.union_all(streets).envelope.buffer(-4)
    for properties, point in roads:
        if "arms" in properties and inland.contains(point):
            arms = shapely.get_num_geometries(shapely.union_all(streets).intersection(point.buffer(3).exterior))
            assert arms == properties["arms"] >= 3
    marked = shapely.union_all(shapes_of(roads, "junction", "roundabout", "bridge", "level-crossing"))
    for one, other in combinations(shapes_of(roads, *LINES), 2):
        if one.crosses(other):
            meetings = shapely.get_parts(one.intersection(other))
            assert shapely.distance(meetings, marked).max() < 0.1


def test_roofs_have_the_colour_of_their_label(town):
    path, regions, _ = town
    hues_deg = {"red": 0, "orange": 25, "yellow": 50, "green": 135, "teal": 178, "blue": 213, "purple": 278}
    with rasterio.open(path) as raster:
        hsv = cv2.cvtColor(raster.read().transpose(1, 2, 0).astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
        fits = Counter()
        for properties, shape in regions:
            if properties["class"] == "building" and properties["colour"] in hues_deg:
                near_edge = shape.buffer(-0.8).boundary.segmentize(0.5)
                rows, columns = rasterio.transform.rowcol(raster.transform, *shapely.get_coordinates(near_edge).T)
                error_deg = np.abs(turn_deg(hsv[rows, columns, 0], hues_deg[properties["colour"]]))
                fits[bool(np.median(error_deg) < 25)] += 1
    assert fits[True] > 40 and fits[False] == 0


def test_a_seed_always_gives_the_same_town(tmp_path):
    def contents(seed, folder):
        write_town(seed, tmp_path / folder, size_m=150)
        return [path.read_bytes() for path in sorted((tmp_path / folder).iterdir())]

    first = contents(3, "a")
    assert len(first) == 3
    assert contents(3, "b") == first
    assert not set(contents(4, "c")) & set(first)


@pytest.mark.parametrize(
    ("seed", "size_m", "cause"), [(-1, 500, "seed"), (0, 5, "wide"), (0, 1e6, "wide"), (0, float("nan"), "wide")]
)
def test_an_impossible_town_is_refused(tmp_path, seed, size_m, cause):
    with pytest.raises(InputError, match=cause):
        write_town(seed, tmp_path, size_m)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write in .*file"):
        write_town(0, tmp_path / "file")


def test_the_cache_is_reused_until_it_is_damaged_or_the_generator_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(files, "BUILTIN_SIZE_M", 100)
    path = builtin_town(5)
    inode = path.stat().st_ino
    assert builtin_town(5).stat().st_ino == inode
    path.with_suffix(".roads.geojson").unlink()
    assert builtin_town(5).with_suffix(".roads.geojson").is_file()
    for file in path, path.with_suffix(".regions.geojson"):
        whole = file.read_bytes()
        file.write_bytes(whole[:-99])
        assert builtin_town(5) == path and file.read_bytes() == whole
    monkeypatch.setattr(files, "GENERATOR_VERSION", files.GENERATOR_VERSION + 1)
    assert builtin_town(5) != path


def test_the_default_start_sees_the_long_blue_hall_at_two_oclock():
    path, here = builtin_town(), LocalFrame(DEFAULT_START.lat, DEFAULT_START.lon)
    in_view = []
    for properties, shape in read_labels(path, "regions"):
        lon, lat = TO_UTM.transform(shape.centroid.x, shape.centroid.y, direction="INVERSE")
        rf = here.to_en(lat, lon) @ en_from_rf(DEFAULT_START.heading_deg)
        if np.abs(rf).max() < DEFAULT_START.height_m:
            in_view.append((properties, rf))
    (hall_rf,) = [rf for seen, rf in in_view if seen["colour"] == "blue" and "long" in seen["phrase"]]
    assert bearing_deg(hall_rf) == pytest.approx(60, abs=5)
    assert {"swimming-pool", "court"} <= {seen["class"] for seen, _ in in_view}
    assert any(seen["class"] == "building" and seen["colour"] == "red" for seen, _ in in_view)

    with Scene.open(path) as scene:
        image = SimulatedCamera(scene).capture(DEFAULT_START, 0).image
        assert all(scene.contains(*here.to_lat_lon(MAX_RANGE_M * unit_en(bearing))) for bearing in range(0, 360, 45))
    column, row = np.rint(319.5 + hall_rf * (1, -1) * 320 / DEFAULT_START.height_m).astype(int)
    red, _, blue = image[row - 10 : row + 10, column - 10 : column + 10].mean(axis=(0, 1))
    assert blue > red + 60
