"""End to end with the bundle that ships, over the built-in town, with torch blocked."""

import importlib.util
import json

import pytest
import shapely
from flying import fly

from talkdown.frames import LocalFrame, bearing_deg, turn_deg
from talkdown_sim.town import DEFAULT_START, builtin_town

DEMO = ["--no-answers", "climb 20 feet", "what do you see?", "fly to the long blue roof at your two o'clock"]
BLUE_ROOF = ("building", "blue")
HOME = LocalFrame(DEFAULT_START.lat, DEFAULT_START.lon)


@pytest.fixture(scope="module")
def demo():
    return fly(*DEMO, fakes=False)[:2]


def blue_hall():
    """From the town's labels: the largest blue building within 100 m, at about two o'clock."""
    regions = json.loads(builtin_town().with_suffix(".regions.geojson").read_text())["features"]
    blue = [each for each in regions if (each["properties"]["class"], each["properties"].get("colour")) == BLUE_ROOF]
    outlines = [
        shapely.transform(shapely.geometry.shape(each["geometry"]), lambda lon_lat: HOME.to_en(*lon_lat.T[::-1]))
        for each in blue
    ]
    ahead = [
        outline
        for outline in outlines
        if outline.distance(shapely.Point(0, 0)) < 100
        and abs(turn_deg(DEFAULT_START.heading_deg + 60, bearing_deg(outline.centroid.coords[0]))) < 20
    ]
    return max(ahead, key=lambda outline: outline.area)


def test_the_demo_ends_over_the_long_blue_roof(demo):
    status, report = demo
    assert (status, report["outcome"], report["backend"]) == (0, "arrived", "onnxruntime-cpu")
    assert blue_hall().distance(shapely.Point(HOME.to_en(report["lat"], report["lon"]))) <= 5


@pytest.mark.skipif(not importlib.util.find_spec("talkdown_interfaces"), reason="needs ROS 2: run 'make setup'")
def test_the_nodes_fly_the_demo_as_one_process_does(demo):
    assert fly("--ros", *DEMO, fakes=False)[:2] == demo
