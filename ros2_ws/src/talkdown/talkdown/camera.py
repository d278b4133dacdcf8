"""The downward camera's geometry, shared by the simulator that renders a frame and the detector that reads it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from talkdown.arrays import Array, Image
from talkdown.frames import Pose, en_from_rf


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera. Pixel centres lie at whole coordinates, as in OpenCV and `CameraInfo`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_field_of_view(cls, width: int, height: int, horizontal_deg: float) -> "Intrinsics":
        focal = width / 2 / math.tan(math.radians(horizontal_deg) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])


@dataclass(frozen=True)
class Frame:
    """An image with the pose at its capture. Pixels that show no ground are black."""

    image: Image
    intrinsics: Intrinsics
    pose: Pose
    stamp_s: float


def en_from_pixel(intrinsics: Intrinsics, pose: Pose) -> Array:
    """The homography from pixels to flat ground, in metres east and north of the point under the drone.

    The camera is fixed to the airframe and looks down, with the top of the image forward. A pixel's third
    homogeneous coordinate is positive where its ray meets the ground.
    """
    body_from_optical = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])  # body is forward, right, down
    roll = cv2.Rodrigues(np.array([math.radians(pose.roll_deg), 0, 0]))[0]
    pitch = cv2.Rodrigues(np.array([0, math.radians(pose.pitch_deg), 0]))[0]
    forward, right, down = pitch @ roll @ body_from_optical @ np.linalg.inv(intrinsics.matrix)
    return np.vstack([pose.height_m * en_from_rf(pose.heading_deg) @ np.stack([right, forward]), down])
