"""Any image, upright, read a window at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from talkdown.arrays import Image
from talkdown_sim.mosaic import Mosaic
from talkdown_sim.raster import Raster
from talkdown_training.survey.scale import mapped_scale, photographed_scale

_STORED_FROM_UPRIGHT = {
    "2": [[-1, 0], [0, 1]], "3": [[-1, 0], [0, -1]], "4": [[1, 0], [0, -1]], "5": [[0, 1], [1, 0]],
    "6": [[0, 1], [-1, 0]], "7": [[0, -1], [-1, 0]], "8": [[0, -1], [1, 0]],
}  # fmt: skip
"""By EXIF orientation."""


class SurveyImage:
    """Coordinates are in pixels from the top-left corner, y down, as a viewer shows the image."""

    def __init__(self, path: Path, raster: Raster, mosaic: Mosaic) -> None:
        self.path, self._mosaic = path, mosaic
        mapped = mapped_scale(path, raster.file)
        self.scale = mapped or photographed_scale(raster.file)
        # A georeference is of the stored pixels, and a GIS shows those.
        orientation = "" if mapped else raster.file.tags().get("EXIF_Orientation")
        turn = np.array(_STORED_FROM_UPRIGHT.get(orientation, [[1, 0], [0, 1]]))
        self.size = np.abs(turn) @ raster.size
        first_corner = raster.size * (turn < 0).any(axis=1) - 0.5
        self._stored_from_upright = np.vstack([np.column_stack([turn, first_corner]), [0, 0, 1]])

    def read(self, corner: ArrayLike, step: ArrayLike, width: int, height: int) -> Image:
        """Each pixel of the result spans `step` (across, down) of the image's. Beyond the image it is black."""
        step = np.asarray(step, float)
        upright_from_pixel = np.diag([*step, 1.0])
        upright_from_pixel[:2, 2] = corner + step / 2
        return self._mosaic.view(self._stored_from_upright @ upright_from_pixel, width, height)


@contextmanager
def open_image(path: Path) -> Iterator[SurveyImage]:
    raster = Raster(path, "image", read_whole=True)
    with closing(Mosaic(raster)) as mosaic:
        yield SurveyImage(path, raster, mosaic)
