"""The default detector, over the built-in town."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from sights import VOCABULARY, pose_at, sight

from talkdown.camera import Frame, Intrinsics
from talkdown.frames import LocalFrame, bearing_deg, turn_deg
from talkdown.inference.bundle import Bundle
from talkdown.perception.boxes import axes
from talkdown.perception.detector import Detector
from talkdown.perception.grid import class_map
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_sim.town import DEFAULT_START, builtin_town


@pytest.fixture(scope="module")
def detector():
    return Detector(Bundle.open())


@pytest.fixture(scope="module")
def hall():
    first = json.loads(builtin_town().with_suffix(".regions.geojson").read_text())["features"][0]
    lon, lat = np.array(first["geometry"]["coordinates"][0]).T
    return shapely.Polygon(LocalFrame(DEFAULT_START.lat, DEFAULT_START.lon).to_en(lat, lon))


@pytest.mark.parametrize(
    ("change", "camera"),
    [
        ({}, (640, 640, 90)),
        ({"heading_deg": 77, "height_m": 120}, (640, 640, 90)),
        ({"roll_deg": 12, "pitch_deg": -9}, (640, 640, 90)),
        ({"heading_deg": 0}, (1920, 1080, 84)),
    ],
)
def test_a_landmark_lies_at_its_true_place_whatever_the_pose_and_camera(detector, hall, change, camera):
    pose = replace(DEFAULT_START, **{"height_m": 100, **change})
    with Scene.open(builtin_town()) as scene:
        seen = detector.detect(SimulatedCamera(scene, Intrinsics.from_field_of_view(*camera)).capture(pose, 0))
    index = np.hypot(*(seen.boxes[:, :2] - hall.centroid.coords[0]).T).argmin()
    sides = np.diff(shapely.get_coordinates(hall.oriented_envelope), axis=0)
    length = sides[np.hypot(*sides.T).argmax()]
    assert seen.labels[index] == "building"
    assert seen.features[index, VOCABULARY.features.index("blue")] > 0.5
    assert hall.centroid.distance(shapely.Point(seen.boxes[index, :2])) < 4
    assert seen.boxes[index, 2] == pytest.approx(np.hypot(*length), rel=0.25)
    assert abs(turn_deg(2 * bearing_deg(axes(seen.boxes[index])[0]), 2 * bearing_deg(length))) < 25


def test_a_black_frame_shows_nothing(detector):
    frame = Frame(np.zeros((480, 640, 3), np.uint8), Intrinsics.from_field_of_view(640, 480, 90), DEFAULT_START, 0)
    assert detector.detect(frame).labels == ()


def test_the_class_map_is_nose_up():
    merged = class_map(sight(pose_at(heading_deg=90), (70, 70, 20, 20, "water")), VOCABULARY)
    rows, columns = np.nonzero(merged == 1 + VOCABULARY.classes.index("water"))
    assert (rows.mean(), columns.mean()) == pytest.approx((3.7, 3.7), abs=0.6)
