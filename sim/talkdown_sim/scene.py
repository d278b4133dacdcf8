"""A georeferenced orthophoto, seen as flat ground."""

import math
from pathlib import Path

import numpy as np

from talkdown.arrays import Array, Image
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_sim.georeference import Georeference
from talkdown_sim.mosaic import Mosaic
from talkdown_sim.raster import Raster

_SIGHT_M = 20_000.0
"""Ground farther than this from the view's origin is not shown."""
_WITHIN_SIGHT = np.array([[1, 0, _SIGHT_M], [-1, 0, _SIGHT_M], [0, 1, _SIGHT_M], [0, -1, _SIGHT_M]])


class Scene:
    """May serve several threads. Whatever meets a damaged part of the file raises InputError."""

    def __init__(self, path: Path, raster: Raster) -> None:
        """Use `Scene.open`."""
        self.path = path
        self._raster, self._mosaic = raster, Mosaic(raster)
        self._georeference = Georeference(path, raster.file)
        self.centre, self.is_grey = self._georeference.centre, raster.is_grey

    @classmethod
    def open(cls, path: Path | str) -> "Scene":
        raster = Raster(Path(path), "scene")
        try:
            return cls(Path(path), raster)
        except InputError:
            raster.close()
            raise

    def close(self) -> None:
        self._mosaic.close()

    def __enter__(self) -> "Scene":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def covers(self, lat: float, lon: float) -> bool:
        """Whether a place is within the file's edges."""
        return self._pixel(lat, lon) is not None

    def contains(self, lat: float, lon: float) -> bool:
        """Whether there is imagery at a place: it is within the file, and not in a no-data area."""
        pixel = self._pixel(lat, lon)
        return pixel is not None and self._raster.has_imagery(*pixel)

    def outline_en(self, origin: LocalFrame) -> tuple[Array, float]:
        """The file's four corners in metres east and north of `origin`, and the side of a pixel in metres."""
        en_from_source = np.linalg.inv(self._georeference.pixel_from_en(origin))
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self._raster.size - 0.5
        linear, offset = en_from_source[:2, :2], en_from_source[:2, 2]
        return corners @ linear.T + offset, math.sqrt(abs(np.linalg.det(linear)))

    def render(self, origin: LocalFrame, en_from_pixel: Array, width: int, height: int) -> Image:
        """The ground as seen through a homography from pixel centres to metres east and north of `origin`.

        A pixel is black where there is no imagery, and where its third homogeneous coordinate is not positive.
        """
        source_from_view = self._georeference.pixel_from_en(origin) @ en_from_pixel
        return self._mosaic.view(source_from_view, width, height, _WITHIN_SIGHT @ en_from_pixel)

    def _pixel(self, lat: float, lon: float) -> list[int] | None:
        pixel = np.floor(self._georeference.pixels(np.array([[lat, lon]]))[0] + 0.5)
        return pixel.astype(int).tolist() if ((pixel >= 0) & (pixel < self._raster.size)).all() else None
