import json

import numpy as np
import pytest
import shapely

from talkdown.errors import InputError
from talkdown_app.main import main
from talkdown_sim.town import write_town
from talkdown_training.labels import held_out_path, read_held_out, regions_path
from talkdown_training.sites import load_site


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return write_town(5, tmp_path_factory.mktemp("site"), 400)


@pytest.fixture
def scene(town):
    held_out_path(town).unlink(missing_ok=True)
    return town


def missions(scene, out, *options):
    return main(["missions", "site", str(scene), "--count", "15", "--out", str(out), *options])


def test_missions_lie_on_ground_that_training_then_lacks(scene, tmp_path):
    assert missions(scene, tmp_path / "check.jsonl", "--hold-out", "north") == 0
    site = load_site(scene)
    held_out = read_held_out(scene, site.frame)
    assert held_out.bounds[1] == pytest.approx(400 / 6, abs=15)
    assert not shapely.intersects(held_out, [region.outline for region in site.regions]).any()
    lines = (tmp_path / "check.jsonl").read_text().splitlines()
    assert len(lines) == 15
    for mission in map(json.loads, lines):
        lon, lat = np.array(mission["goal"]["coordinates"][0]).T
        places = site.frame.to_en([*lat, mission["start"]["lat"]], [*lon, mission["start"]["lon"]])
        assert shapely.contains_xy(held_out.buffer(0.05), *places.T).all()
        assert not site.shows(places).any()
    assert missions(scene, tmp_path / "other.jsonl", "--hold-out", "south") == 2


def test_a_drawn_island_is_blanked(scene):
    frame = load_site(scene).frame
    ring = frame.to_lat_lon([[-50, 0], [50, 0], [0, 80], [-50, 0]])[:, ::-1].tolist()
    drawn = {"features": [{"properties": None, "geometry": {"type": "Polygon", "coordinates": [ring]}}]}
    held_out_path(scene).write_text(json.dumps(drawn), "utf-8-sig")
    assert load_site(scene).shows(np.array([[0, 70], [40, 5], [40, 70], [0, -5]])).tolist() == [
        False,
        False,
        True,
        True,
    ]


def test_labels_in_metres_or_too_few_are_refused_and_hold_nothing_out(scene, tmp_path):
    labels, document = tmp_path / "labels.geojson", json.loads(regions_path(scene).read_bytes())
    document["features"] = [next(each for each in document["features"] if each["properties"]["class"] == "building")]
    labels.write_text(json.dumps(document))
    bare = tmp_path / scene.name
    bare.symlink_to(scene)
    assert missions(bare, tmp_path / "check.jsonl", "--labels", str(labels)) == 2
    assert not held_out_path(bare).exists()
    document["features"][0]["geometry"] = shapely.geometry.mapping(shapely.box(5e5, 4e6, 5.1e5, 4.1e6))
    labels.write_text(json.dumps(document))
    with pytest.raises(InputError, match="save it as EPSG:4326"):
        load_site(scene, labels=labels)
