"""Any image, read a window at a time."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import ArrayLike
from rasterio.errors import NotGeoreferencedWarning, RasterioError, RasterioIOError

from talkdown.arrays import Image
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_sim.scene import Scene
from talkdown_training.survey.scale import Scale, stated_scale

_NOMINAL_M = 0.01
"""The side that a pixel is given on the stand-in map, small enough that `Scene` sees all of any image."""


class SurveyImage:
    """Coordinates are in pixels from the top-left corner, y down."""

    def __init__(self, scene: Scene, width: int, height: int, scale: Scale | None) -> None:
        self._scene = scene
        self.size = np.array([width, height])
        self.scale = scale

    def read(self, corner: ArrayLike, step: ArrayLike, width: int, height: int) -> Image:
        """Each pixel of the result spans `step` (across, down) of the image's. Beyond the image it is black."""
        step = np.asarray(step, float)
        centre_from_pixel = np.diag([*step, 1.0])
        centre_from_pixel[:2, 2] = corner + step / 2
        en_from_pixel = np.diag([_NOMINAL_M, -_NOMINAL_M, 1]) @ centre_from_pixel
        return self._scene.render(LocalFrame(0.0, 0.0), en_from_pixel, width, height)


@contextmanager
def open_image(path: Path) -> Iterator[SurveyImage]:
    """`Scene` knows bands, palettes, bit depths and masks, so the image is given a stand-in map and read as one."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not an image" if path.is_dir() else f"no such image: {path}")
    with ExitStack() as resources:
        resources.enter_context(rasterio.Env())
        placed = resources.enter_context(rasterio.MemoryFile(ext=".vrt")).name
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", NotGeoreferencedWarning)
                with rasterio.open(path.absolute()) as source:
                    scale = stated_scale(path, source)
                    rasterio.shutil.copy(source, placed, driver="VRT")
                with rasterio.open(placed, "r+") as stand_in:
                    stand_in.crs = "+proj=aeqd +lat_0=0 +lon_0=0 +datum=WGS84"
                    stand_in.transform = rasterio.Affine.scale(_NOMINAL_M, -_NOMINAL_M)
            raster = resources.enter_context(rasterio.open(placed))
        except (RasterioError, RasterioIOError) as error:
            raise InputError(f"{path} is not a readable image") from error
        yield SurveyImage(Scene(path, raster), raster.width, raster.height, scale)
