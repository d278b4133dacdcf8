"""A camera's lens, and the removal of its distortion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, ValidationError

from talkdown.arrays import Array, Image
from talkdown.camera import Intrinsics
from talkdown.errors import FlightFault, InputError
from talkdown.inputs import explain, read_yaml

LONGEST_SIDE_PX = 1600
"""A larger image is first shrunk by a whole factor. The detector would do so anyway, and the rest costs less."""
_FISHEYE = ("equidistant", "fisheye")
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), **dict.fromkeys(_FISHEYE, (4,))}


class _Matrix(BaseModel):
    data: list[float]


class _CameraFile(BaseModel):
    """As `camera_calibration` writes it."""

    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Matrix
    projection_matrix: _Matrix = _Matrix(data=[])


@dataclass(frozen=True)
class Calibration:
    intrinsics: Intrinsics
    model: str = "plumb_bob"
    coefficients: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, width: int, height: int, matrix: Sequence[float], model: str, distortion: Sequence[float]
    ) -> "Calibration":
        """From the fields of a `CameraInfo`. Raises ValueError, whose text follows "the calibration"."""
        if len(matrix) != 9 or not np.isfinite([*matrix, *distortion]).all():
            raise ValueError("needs a camera matrix of nine numbers, and finite coefficients")
        fx, _, cx, _, fy, cy = map(float, matrix[:6])
        if min(fx, fy, width, height) <= 0:
            raise ValueError("is empty: the camera is not calibrated")
        intrinsics, model = Intrinsics(width, height, fx, fy, cx, cy), model.lower()
        if model not in _FISHEYE and not any(distortion):  # A fisheye bends rays even with no coefficients.
            return cls(intrinsics)
        if model not in _COEFFICIENTS:
            raise ValueError(f"has the distortion model {model!r}, not one of {', '.join(_COEFFICIENTS)}")
        if len(distortion) not in _COEFFICIENTS[model]:
            raise ValueError(f"has {len(distortion)} coefficients, which do not fit {model}")
        return cls(intrinsics, model, tuple(map(float, distortion)))

    @classmethod
    def rectified(cls, width: int, height: int, projection: Sequence[float]) -> "Calibration":
        """For images that are already undistorted, from the 3 x 4 projection matrix. Raises as `of` does."""
        if len(projection) != 12:
            raise ValueError("needs a projection matrix of twelve numbers for rectified images")
        return cls.of(width, height, np.reshape(projection, (3, 4))[:, :3].ravel().tolist(), "", ())

    @classmethod
    def load(cls, path: Path, rectified: bool = False) -> "Calibration":
        """Reads a ROS camera YAML file. Raises InputError."""
        try:
            fields = _CameraFile.model_validate(read_yaml(path))
            if rectified:
                return cls.rectified(fields.image_width, fields.image_height, fields.projection_matrix.data)
            matrix, distortion = fields.camera_matrix.data, fields.distortion_coefficients.data
            return cls.of(fields.image_width, fields.image_height, matrix, fields.distortion_model, distortion)
        except ValidationError as error:
            raise InputError(f"the calibration {path} is not a ROS camera YAML file ({explain(error)})") from error
        except ValueError as error:
            raise InputError(f"the calibration {path} {error}") from error

    @cached_property
    def undistorted(self) -> Intrinsics:
        """Of what `undistort` returns."""
        return self.intrinsics.binned(self._shrinkage, self._shrinkage)

    def undistort(self, image: Image) -> Image:
        lens, result, factor = self.intrinsics, self.undistorted, self._shrinkage
        height, width = image.shape[:2]
        if (width, height) != (lens.width, lens.height):
            # Another size may be a scaled picture or a cropped one, and nothing tells which.
            sizes = f"{lens.width} x {lens.height}, but its images are {width} x {height}"
            raise FlightFault(f"The camera is calibrated for {sizes}.")
        if factor > 1:
            whole = image[: result.height * factor, : result.width * factor]
            image = np.asarray(cv2.resize(whole, (result.width, result.height), interpolation=cv2.INTER_AREA))
        return np.asarray(cv2.remap(image, *self._maps, cv2.INTER_LINEAR), np.uint8) if self.coefficients else image

    @property
    def _shrinkage(self) -> int:
        return math.ceil(max(self.intrinsics.width, self.intrinsics.height) / LONGEST_SIDE_PX)

    @cached_property
    def _maps(self) -> tuple[Array, Array]:
        lens = self.undistorted
        make = cv2.fisheye.initUndistortRectifyMap if self.model in _FISHEYE else cv2.initUndistortRectifyMap
        size = (lens.width, lens.height)
        return make(lens.matrix, np.array(self.coefficients), np.eye(3), lens.matrix, size, cv2.CV_16SC2)
