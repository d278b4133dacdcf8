"""What a view shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from talkdown.arrays import Array, Image
from talkdown.errors import InputError

VIEW_PX = 224
_VIEW_CORNERS = (VIEW_PX - 1) * np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


class Map:
    """A north-up image, placed by its episode's fields and not by its own tags. The ratios are degrees a pixel."""

    def __init__(self, path: Path, north: float, west: float, lat_ratio: float, lng_ratio: float) -> None:
        with open_map(path) as image:
            pixels = np.asarray(image.convert("RGB"))
        height, width = pixels.shape[:2]
        self._pixels = cv2.resize(pixels, (int(width * lng_ratio / lat_ratio), height), interpolation=cv2.INTER_AREA)
        self._north, self._west, self._degrees_per_px = north, west, lat_ratio

    def render(self, view: Array) -> Image:
        """Forward is up, and what lies off the map is black."""
        corners = np.rint(np.column_stack([view[:, 1] - self._west, self._north - view[:, 0]]) / self._degrees_per_px)
        view_from_map = cv2.getPerspectiveTransform(corners.astype(np.float32), _VIEW_CORNERS)
        return np.asarray(cv2.warpPerspective(self._pixels, view_from_map, (VIEW_PX, VIEW_PX)), np.uint8)


@contextmanager
def open_map(path: Path) -> Iterator[PIL.Image.Image]:
    """Reads only the header, until the pixels are asked for."""
    try:
        with PIL.Image.open(path) as image:
            yield image
    except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"map {path} is not a readable image" if path.exists() else f"no such map: {path}") from error
