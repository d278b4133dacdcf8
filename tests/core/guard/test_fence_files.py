import json
import math

import pytest

from talkdown.autopilot.fence_upload import Zone
from talkdown.errors import InputError
from talkdown.guard import Fence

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
        polygon(FIELD, BARN),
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
        (b"\x89PNG\xff", "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        pytest.param(b" " * 5_000_001, "larger than 5 MB", id="huge"),
        ([], "neither"),
        (plan(), "no zone"),
        (features(), "no zone"),
        (plan([{"polygon": FIELD}]), "inclusion"),
        (plan([{"inclusion": True, "polygon": FIELD[:2]}]), "at least 3"),
        (plan([{"inclusion": True, "polygon": [FIELD[i] for i in (0, 2, 1, 3)]}]), "crosses itself"),
        (plan([{"inclusion": True, "polygon": [(math.nan, 8), *FIELD]}]), "polygons.0.polygon.0.0"),
        (plan([{"inclusion": False, "polygon": BARN}] * 51), "more than 50 zones"),
        (plan(circles=[{"inclusion": True, "circle": {"center": [47, 8], "radius": -1}}]), "radius"),
        ({"type": "Point", "coordinates": [8, 47]}, "must be a Polygon"),
        ({"type": "Feature", "geometry": None}, "geometry"),
        ({"type": "Polygon", "coordinates": []}, "at least 1"),
        (polygon([(lon + 130, lat) for lat, lon in FIELD]), r"\[longitude, latitude\]"),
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
