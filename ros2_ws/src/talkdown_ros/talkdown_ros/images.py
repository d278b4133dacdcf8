"""`sensor_msgs/Image` to NumPy and back, without cv_bridge, which is tied to one NumPy."""

import array

import cv2
import numpy as np
from sensor_msgs import msg

from talkdown.arrays import Image
from talkdown.errors import FlightFault

_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
"""Bytes a pixel, and the conversion to RGB."""


def image_from_msg(message: msg.Image) -> Image:
    if message.encoding not in _ENCODINGS:
        raise FlightFault(f"The camera's encoding {message.encoding!r} is not one of {', '.join(_ENCODINGS)}.")
    depth, conversion = _ENCODINGS[message.encoding]
    height, width, step = message.height, message.width, message.step
    if not height or not width or step < width * depth or len(message.data) < height * step:
        raise FlightFault(f"The camera's {width} x {height} image has {len(message.data)} bytes in rows of {step}.")
    rows = np.frombuffer(message.data, np.uint8, height * step).reshape(height, step)
    pixels = np.ascontiguousarray(rows[:, : width * depth]).reshape(height, width, depth)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def image_to_msg(image: Image) -> msg.Image:
    height, width, _ = image.shape
    # Any other type of buffer is checked byte by byte.
    data = array.array("B", image.tobytes())
    return msg.Image(height=height, width=width, encoding="rgb8", step=width * 3, data=data)
