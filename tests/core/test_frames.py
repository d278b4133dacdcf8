"""Frame conversions: answers worked out by hand, which catch a sign, and seeded properties, which catch a corner."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyproj import Proj
from scipy.spatial.transform import Rotation

from talkdown.camera import Frame, Intrinsics, Mount
from talkdown.frames import LocalFrame, Pose, apart_m, bearing_deg, en_from_rf, turn_deg, unit_en, way_en
from talkdown.orientation import enu_from_flu, flu_from_optical, quaternion

SEEDED = settings(derandomize=True, deadline=None, database=None)
FRAMES = st.builds(LocalFrame, st.floats(-89.9, 89.9), st.floats(-180, 180))
OFFSETS_M = st.tuples(st.floats(-20_000, 20_000), st.floats(-20_000, 20_000))
HEADINGS, TILTS = st.floats(-720, 720), st.floats(-15, 15)
POSES = st.builds(Pose, st.just(0.0), st.just(0.0), st.floats(20, 120), HEADINGS, TILTS, TILTS)
MOUNTS = st.builds(Mount, TILTS, TILTS, HEADINGS, st.booleans())


@pytest.mark.parametrize(
    ("origin", "place", "en"),
    [
        ((0, 0), (0.001, 0), (0, 110.574)),
        ((0, 0), (0, -0.001), (-111.319, 0)),
        ((60, 10), (60, 10.001), (55.800, 0)),
        ((-45, -70), (-45.001, -70), (0, -111.132)),
        ((0, 179.9995), (0, -179.9995), (111.319, 0)),
        ((89.9995, 0), (89.9995, 180), (0, 111.694)),
    ],
)
def test_the_tabulated_lengths_of_a_degree(origin, place, en):
    assert LocalFrame(*origin).to_en(*place) == pytest.approx(en, abs=0.001)


@SEEDED
@given(FRAMES, OFFSETS_M)
def test_metres_and_degrees_go_there_and_back_as_proj_does(frame, en):
    lat, lon = frame.to_lat_lon(en)
    assert abs(lat) <= 90 and abs(lon) <= 180
    assert frame.to_en(lat, lon) == pytest.approx(en, abs=1e-6)
    assert Proj(proj="aeqd", lat_0=frame.lat, lon_0=frame.lon, ellps="WGS84")(lon, lat) == pytest.approx(en, abs=1e-3)


@pytest.mark.parametrize("shape", [(2,), (0, 2), (1, 2), (3, 4, 2)])
def test_arrays_keep_their_shape(shape):
    lat_lon = LocalFrame(47, 8).to_lat_lon(np.ones(shape))
    assert lat_lon.shape == LocalFrame(47, 8).to_en(lat_lon[..., 0], lat_lon[..., 1]).shape == shape


@pytest.mark.parametrize(
    ("heading", "forward_en", "right_en"),
    [(0, (0, 1), (1, 0)), (90, (1, 0), (0, -1)), (180, (0, -1), (-1, 0)), (270, (-1, 0), (0, 1))],
)
def test_the_compass_points(heading, forward_en, right_en):
    assert bearing_deg(forward_en) == heading
    assert pytest.approx(np.array([right_en, forward_en])) == en_from_rf(heading).T
    forward, left, up = enu_from_flu(Pose(0, 0, 0, heading)).T
    assert [*forward, *-left, *up] == pytest.approx([*forward_en, 0, *right_en, 0, 0, 0, 1], abs=1e-12)


@SEEDED
@given(HEADINGS)
@example(-1e-15)
def test_a_heading_comes_back_as_a_bearing_below_360(heading):
    bearing = bearing_deg(unit_en(heading))
    assert 0 <= bearing < 360
    assert turn_deg(heading, bearing) == pytest.approx(0, abs=1e-9)
    assert en_from_rf(heading) @ [0, 1] == pytest.approx(unit_en(heading))


@SEEDED
@given(HEADINGS, st.floats(-179.99, 179.99), st.integers(-2, 2))
@example(350, 20, -1)
def test_a_turn_is_the_shorter_way_and_positive_clockwise(heading, turn, laps):
    assert turn_deg(heading, heading + turn + 360 * laps) == pytest.approx(turn, abs=1e-9)


def test_nose_up_and_right_side_down():
    assert enu_from_flu(Pose(0, 0, 0, 0, pitch_deg=30))[:, 0] == pytest.approx([0, 3**0.5 / 2, 0.5])
    assert enu_from_flu(Pose(0, 0, 0, 0, roll_deg=30))[:, 1] == pytest.approx([-(3**0.5) / 2, 0, 0.5])
    facing_north = quaternion(enu_from_flu(Pose(0, 0, 0, 0)))
    assert facing_north == pytest.approx({"x": 0, "y": 0, "z": math.sqrt(0.5), "w": math.sqrt(0.5)})


@SEEDED
@given(POSES, MOUNTS)
@example(Pose(0, 0, 60, 270), Mount())
@example(Pose(0, 0, 60, 0), Mount(pitch_deg=0.0003, yaw_deg=30))
def test_a_quaternion_is_the_same_turn_even_near_a_half_turn(pose, mount):
    for rotation in enu_from_flu(pose), flu_from_optical(pose, mount):
        assert Rotation.from_quat(list(quaternion(rotation).values())).as_matrix() == pytest.approx(rotation, abs=1e-4)


@SEEDED
@given(POSES, MOUNTS, st.floats(0, 639), st.floats(0, 479))
def test_the_axes_of_ros_and_the_cameras_homography_put_a_pixel_on_the_same_ground(pose, mount, column, row):
    lens = Intrinsics.from_field_of_view(640, 480, 70)
    ray = enu_from_flu(pose) @ flu_from_optical(pose, mount) @ np.linalg.inv(lens.matrix) @ [column, row, 1]
    ground_en = ray[:2] * pose.height_m / -ray[2]
    assert Frame(None, lens, pose, 0, mount).project(ground_en) == pytest.approx([column, row], abs=1e-6)


def test_a_thousandth_of_a_degree_south_of_the_equator_is_110_metres_away():
    start, end = Pose(0, 10, 20, 90), LocalFrame(-0.001, 10)
    assert way_en(start, end) == pytest.approx([0, -110.574], abs=1e-3)
    assert apart_m(start, end) == pytest.approx(110.574, abs=1e-3)
