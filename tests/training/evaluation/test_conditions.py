import math

import numpy as np
import pytest
from flying import START, write_scene

from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_training.evaluation.conditions import CONDITIONS, ConditionedCamera


@pytest.fixture
def scene(tmp_path):
    with Scene.open(write_scene(tmp_path)) as scene:
        yield scene


def capture(scene, name, seed=0):
    return ConditionedCamera(scene, CONDITIONS[name], START.height_m, seed).capture(START, 0.0)


def test_only_the_plain_condition_shows_what_the_plain_camera_does(scene):
    plain = SimulatedCamera(scene).capture(START, 0.0).image
    assert [name for name in CONDITIONS if np.array_equal(capture(scene, name).image, plain)] == ["plain"]


@pytest.mark.parametrize("gsd_m", [0.05, 1])
def test_resolution_changes_and_the_field_of_view_does_not(scene, gsd_m):
    camera = capture(scene, f"gsd-{gsd_m}").intrinsics
    assert (START.height_m / camera.fx, camera.width / camera.fx) == pytest.approx((gsd_m, 2))


def test_tilt_is_seeded_and_truly_reported(scene):
    frame = capture(scene, "tilt")
    assert math.hypot(frame.pose.roll_deg, frame.pose.pitch_deg) == pytest.approx(12)
    assert np.array_equal(frame.image, SimulatedCamera(scene).capture(frame.pose, 0.0).image)
    assert capture(scene, "tilt").pose == frame.pose != capture(scene, "tilt", seed=1).pose
