import json
import math

import numpy as np
import pytest
import shapely

from talkdown.autopilot.fence_upload import Zone
from talkdown.errors import InputError
from talkdown.frames import LocalFrame, unit_en
from talkdown.guard import Fence
from talkdown.guard.fence import outline_en

FIELD = ((47.0, 8.0), (47.0, 8.1), (47.1, 8.1), (47.1, 8.0))
BARN = ((47.04, 8.04), (47.04, 8.05), (47.05, 8.05))


def plan(polygons=(), circles=()):
    return {"fileType": "Plan", "geoFence": {"version": 2, "polygons": polygons, "circles": circles}}


def polygon(*rings):
    return {"type": "Polygon", "coordinates": [[[lon, lat, 400] for lat, lon in (*ring, ring[0])] for ring in rings]}


def features(*rings_and_properties):
    each = [{"type": "Feature", "geometry": polygon(ring), "properties": marks} for ring, marks in rings_and_properties]
    return {"type": "FeatureCollection", "features": each}


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "Field.PLAN"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return Fence.load(path)

    return load


FIELD_WITH_BARN = plan([{"inclusion": True, "polygon": FIELD}, {"inclusion": False, "polygon": BARN}])


@pytest.mark.parametrize(
    "content",
    [
        FIELD_WITH_BARN,
        json.dumps(FIELD_WITH_BARN, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(FIELD_WITH_BARN).encode("utf-16"),
        json.dumps(FIELD_WITH_BARN).upper().replace("TRUE", "true").replace("FALSE", "false").encode(),
        polygon(FIELD, BARN),
        json.dumps(polygon(FIELD, BARN)).upper().encode(),
        polygon(FIELD, BARN) | {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::4326"}}},
        features((FIELD, {"inclusion": "Yes"}), (BARN, {"inclusion": "no "})),
        {"type": "MultiPolygon", "coordinates": [polygon(FIELD, BARN)["coordinates"]]},
        features((FIELD, {"inclusion": True}), (BARN, {"inclusion": False})),
        features((FIELD, None), (BARN, {"kind": "Keep-Out"})),
        features((FIELD, {"keep_out": 0}), (BARN, {"Inclusion": "False"})),
        features((FIELD, {"name": "keep in"}), (BARN, {"inclusion": True, "name": "no-fly zone"})),
    ],
)
def test_each_way_of_saving_gives_the_same_fence(load, content):
    zones = {(zone.keep_in, frozenset(zone.points)) for zone in load(content).zones}
    assert zones == {(True, frozenset(FIELD)), (False, frozenset(BARN))}


def test_a_home_centred_circle_ignores_its_stored_centre(load):
    circle = {"inclusion": True, "circle": {"center": [47, 8], "radius": 90}}
    fence = load(plan(circles=[circle, circle | {"homeCentered": True}]))
    assert fence.zones == (Zone(True, ((47, 8),), 90), Zone(True, (), 90))


def test_overlapping_geojson_keep_in_zones_are_one_site(load):
    shifted = tuple((lat + 0.05, lon + 0.05) for lat, lon in FIELD)
    (site,) = load(features((FIELD, {"inclusion": True}), (shifted, {"inclusion": True}))).zones
    assert len(site.points) == 8


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not JSON"),
        (b"\x89PNG\xff", "not UTF-8"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        pytest.param(b" " * 5_000_001, "larger than 5 MB", id="huge"),
        ([], "neither"),
        (plan(), "no zone"),
        (features(), "no zone"),
        (plan([{"polygon": FIELD}]), "inclusion"),
        (plan([{"inclusion": True, "polygon": FIELD[:2]}]), "at least 3"),
        (plan([{"inclusion": True, "polygon": [FIELD[i] for i in (0, 2, 1, 3)]}]), "crosses itself"),
        (plan([{"inclusion": True, "polygon": [(math.nan, 8), *FIELD]}]), "polygons.0.polygon.0: nan,8"),
        (plan([{"inclusion": False, "polygon": BARN}] * 101), "more than 100 zones"),
        (plan(circles=[{"inclusion": True, "circle": {"center": [47, 8], "radius": -1}}]), "radius"),
        ({"type": "Point", "coordinates": [8, 47]}, "must be a Polygon"),
        ({"type": "Feature", "geometry": None}, "not empty"),
        ({"type": "Polygon", "coordinates": []}, "not empty"),
        (polygon([(lon + 130, lat) for lat, lon in FIELD]), r"swapped.*\[longitude, latitude\]"),
        (plan([{"inclusion": True, "polygon": [(lon + 130, lat) for lat, lon in FIELD]}]), "swapped; try 47.0,138.0"),
        (polygon([(lat * 1e5, lon * 1e5) for lat, lon in FIELD]), "save it as EPSG:4326"),
        (polygon(FIELD) | {"crs": {"properties": {"name": "site grid"}}}, "projection is unknown"),
        ({"type": "Polygon", "coordinates": [[[8, 47], ["east", 48], [9]]]}, "not GeoJSON"),
        (polygon([(0, 179), (0, -179), (1, -179)]), "180th meridian"),
        (features((FIELD, {"inclusion": True}), (BARN, {"danger": "high"})), '"inclusion"'),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(load, content, words):
    with pytest.raises(InputError, match=words) as error:
        load(content)
    assert "Field.PLAN" in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(("name", "words"), [("absent.plan", "No such file"), ("", "Is a directory")])
def test_a_path_that_is_no_file(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        Fence.load(tmp_path / name)


def test_a_layer_exported_in_its_own_projection(load):
    """Zone 32's central meridian is 9° E, and 47° N lies 5,205,164 m up it."""
    square = [(5_205_164, 500_000), (5_205_164, 500_100), (5_205_264, 500_100), (5_205_264, 500_000)]
    (zone,) = load(polygon(square) | {"crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}}).zones
    assert shapely.bounds(outline_en(zone, LocalFrame(47, 9))) == pytest.approx([0, 0, 100, 100], abs=0.5)


@pytest.mark.parametrize("keep_in", [True, False])
def test_a_swapped_zone_allows_no_flight(load, keep_in):
    fence, home = load(features(([(lon, lat) for lat, lon in BARN], {"inclusion": keep_in}))), LocalFrame(47.03, 8.03)
    assert fence.looks_swapped(home) and fence.around(home) == []
    assert not fence.looks_swapped(LocalFrame(8.03, 47.03)) and not fence.looks_swapped(LocalFrame(20, 20))


def wavy(seed, corners):
    """A place anywhere on Earth, and a lobed outline round it in metres and in degrees."""
    chance, bearings = np.random.default_rng(seed), np.arange(corners) * 360 / corners
    home = LocalFrame(chance.uniform(-80, 80), chance.uniform(-179, 179))
    radii_m = 250 + sum(chance.uniform(0, 15) * np.sin(np.radians(bearings) * chance.integers(2, 20)) for _ in range(5))
    ring_en = unit_en(bearings) * (radii_m + chance.uniform(-0.1, 0.1, corners))[:, None]
    return home, shapely.Polygon(ring_en), home.to_lat_lon(ring_en).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_any_outline_is_the_same_in_a_plan_and_in_geojson_whichever_way_it_is_wound(load, seed):
    home, drawn, ring = wavy(seed, 3 + 70 * seed)
    for content in polygon(ring), polygon(ring[::-1]), plan([{"inclusion": True, "polygon": ring[1:] + ring[:1]}]):
        (zone,) = load(content).around(home)
        assert zone.keep_in and (outline_en(zone, home) ^ drawn).area < 0.01


@pytest.mark.parametrize("keep_in", [True, False])
@pytest.mark.parametrize(("seed", "corners"), [(0, 501), (1, 1200), (2, 3000), (3, 10_000)])
def test_a_finely_drawn_fence_is_thinned_towards_the_safe_side(load, seed, corners, keep_in):
    home, drawn, ring = wavy(seed, corners)
    (zone,) = load(features((ring, {"inclusion": keep_in}))).zones
    thinned = outline_en(zone, home)
    assert len(zone.points) <= 500
    assert drawn.covers(thinned) if keep_in else thinned.covers(drawn)
    assert shapely.hausdorff_distance(drawn, thinned) < 1.5


@pytest.mark.parametrize("seed", range(8))
def test_a_circle_errs_by_half_a_metre_at_most_and_on_the_forbidden_side(seed):
    home, radius_m = wavy(seed, 3)[0], 3.0 ** (seed + 1)
    for keep_in, least_m in (True, radius_m - 0.5), (False, radius_m):
        ring = outline_en(Zone(keep_in, ((home.lat, home.lon),), radius_m), home).exterior
        assert ring.distance(shapely.Point(0, 0)) >= least_m - 1e-6
        assert np.hypot(*ring.xy).max() <= least_m + 0.5 + 1e-6


def test_too_many_corners_are_refused(load):
    ring = wavy(0, 10_002)[2]
    for content in polygon(ring), plan([{"inclusion": True, "polygon": ring}]):
        with pytest.raises(InputError, match=r"10,002 corners, and the limit is 10,000|at most 10001"):
            load(content)
    star = LocalFrame(47, 8).to_lat_lon(unit_en(np.arange(600) * 0.6) * np.tile([2000, 3000], 300)[:, None])
    with pytest.raises(InputError, match="600 corners cannot be thinned to 500"):
        load(polygon(star.tolist()))
