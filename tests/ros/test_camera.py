import array

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from flying import START
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from talkdown_interfaces.msg import FlightState

from talkdown.errors import FlightFault
from talkdown_ros.convert import pose_to_msg
from talkdown_ros.images import image_from_msg, image_to_msg
from talkdown_ros.nodes.camera import read_frame
from talkdown_ros.pairing import Pairing

LENS = [50.0, 0.0, 50.0, 0.0, 50.0, 50.0, 0.0, 0.0, 1.0]
STATE = FlightState(pose=[pose_to_msg(START)])


def image(encoding, pixels, padding=0):
    row = bytes(pixels) + b"\x07" * padding
    return Image(height=3, width=2, encoding=encoding, step=len(row), data=array.array("B", row * 3))


def at(seconds):
    return Header(stamp=Time(sec=int(seconds), nanosec=round(seconds % 1 * 1e9)))


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels", "rgb"),
    [
        ("rgb8", [10, 20, 30] * 2, (10, 20, 30)),
        ("bgr8", [30, 20, 10] * 2, (10, 20, 30)),
        ("rgba8", [10, 20, 30, 255] * 2, (10, 20, 30)),
        ("bgra8", [30, 20, 10, 255] * 2, (10, 20, 30)),
        ("mono8", [40] * 2, (40, 40, 40)),
        ("yuv422", [90, 81, 240, 81], (254, 0, 0)),
        ("yuv422_yuy2", [81, 90, 81, 240], (254, 0, 0)),
    ],
)
def test_each_encoding_gives_rgb_and_padded_rows_do_not_shear(encoding, pixels, rgb, padding):
    np.testing.assert_allclose(image_from_msg(image(encoding, pixels, padding)), np.full((3, 2, 3), rgb), atol=1)


def test_a_short_buffer_and_an_unknown_encoding_are_named():
    short = image("rgb8", [1] * 6)
    short.data = short.data[:-1]
    with pytest.raises(FlightFault, match="17 bytes"):
        image_from_msg(short)
    with pytest.raises(FlightFault, match="32FC1"):
        image_from_msg(image("32FC1", [1] * 8))


def test_lens_distortion_is_removed():
    pixels = np.zeros((100, 100, 3), np.uint8)
    pixels[50, 82] = 255  # With k1 = -0.3125, the ray of column 90 lands here.
    info = CameraInfo(width=100, height=100, k=LENS, distortion_model="plumb_bob", d=[-0.3125, 0.0, 0.0, 0.0, 0.0])
    assert read_frame(info, image_to_msg(pixels), STATE).image[50, :, 0].argmax() == 90


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        (CameraInfo(width=2, height=3), "not calibrated"),
        (CameraInfo(width=4, height=6, k=LENS), "calibrated for 4 x 6"),
        (CameraInfo(width=2, height=3, k=LENS, distortion_model="equidistant", d=[0.1] * 4), "equidistant"),
    ],
)
def test_a_calibration_that_does_not_fit_is_named(info, cause):
    with pytest.raises(FlightFault, match=cause):
        read_frame(info, image("mono8", [1, 1]), STATE)


@pytest.mark.parametrize(
    ("images_s", "not_before_s", "paired_s"),
    [([100.12, 100.33], 0, 3), ([100.12, 100.6], 0, 1), ([100.12], 2, None), ([90.0], 0, None), ([], 0, None)],
)
def test_an_image_gets_the_pose_of_its_capture_or_none(images_s, not_before_s, paired_s):
    pairing = Pairing()
    pairing.states.extend(FlightState(header=at(100 + step / 10), stamp_s=float(step)) for step in range(6))
    pairing.images.extend(Image(header=at(seconds)) for seconds in images_s)
    pair = pairing.newest(not_before_s)
    assert (pair and pair[1].stamp_s) == paired_s
