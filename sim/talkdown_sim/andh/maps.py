"""What a view shows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import tifffile
from PIL.TiffImagePlugin import STRIPBYTECOUNTS, STRIPOFFSETS, TILEBYTECOUNTS, TILEOFFSETS

from talkdown.arrays import Array, Image
from talkdown.errors import InputError

VIEW_PX = 224
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_OFF_MAP = -2.0


class Map:
    """A north-up image, placed by its episode's fields and not by its own tags. The ratios are degrees a pixel.

    The benchmark resizes a whole map to square pixels, and warps each view from that. Here the resized map is never
    made: a view reads the few columns of it that it needs straight from the file's.
    """

    def __init__(self, path: Path, north: float, west: float, lat_ratio: float, lng_ratio: float) -> None:
        self._pixels = _read(path)
        self._north, self._west, self._degrees_per_px = north, west, lat_ratio
        width = self._pixels.shape[1]
        resized_width = int(width * lng_ratio / lat_ratio)
        self._source_x = None if resized_width == width else _source_x(width, resized_width)

    def render(self, view: Array, side_px: int = VIEW_PX) -> Image:
        """Forward is up, and what lies off the map is black."""
        corners = np.rint(np.column_stack([view[:, 1] - self._west, self._north - view[:, 0]]) / self._degrees_per_px)
        if self._source_x is None:
            return warp(self._pixels, corners, side_px, cv2.INTER_LINEAR)
        steps = np.arange(side_px, dtype=np.float32)
        homography = cv2.getPerspectiveTransform((side_px - 1) * _UNIT_SQUARE, corners.astype(np.float32))
        x, y, scale = (across * steps + (down * steps + at)[:, None] for across, down, at in homography.tolist())
        x, y = x / scale, y / scale
        left = np.floor(x)
        columns = left.astype(np.intp) + 1  # The table begins off the map.
        sources_x = (self._source_x.take(column, mode="clip") for column in (columns, columns + 1))
        before, after = (cv2.remap(self._pixels, source_x, y, cv2.INTER_LINEAR) for source_x in sources_x)
        return np.asarray(cv2.blendLinear(before, after, left + 1 - x, x - left), np.uint8)


def warp(raster: Array, corners_px: Array, side_px: int, interpolation: int) -> Image:
    """The square whose corners lie at those pixels, clockwise from the top left."""
    view_from_raster = cv2.getPerspectiveTransform(corners_px.astype(np.float32), (side_px - 1) * _UNIT_SQUARE)
    return np.asarray(cv2.warpPerspective(raster, view_from_raster, (side_px, side_px), flags=interpolation), np.uint8)


def check_map(path: Path) -> None:
    """Raises InputError if it is missing, cut short or no 8-bit image. Reads no pixels."""
    with _opened(path) as image:
        tags = getattr(image, "tag_v2", {})
        starts = tags.get(STRIPOFFSETS, tags.get(TILEOFFSETS, 0))
        sizes = tags.get(STRIPBYTECOUNTS, tags.get(TILEBYTECOUNTS, 0))
        if np.max(np.add(starts, sizes)) > path.stat().st_size:
            raise InputError(f"map {path} is cut short")
        if image.mode.startswith(("I", "F")):
            raise InputError(f"map {path} has more than 8 bits a pixel")


def _source_x(width: int, resized_width: int) -> Array:
    """For each resized column, the mean of the columns that it covers, with an entry off the map at either end.

    Interpolating there is resizing by area, as long as it covers two columns at most. On AVDN's maps a third has
    a weight of 0.6% or less.
    """
    edges = np.linspace(0, width, resized_width + 1)
    whole = np.floor(edges)
    means = np.diff(whole * (edges - (whole + 1) / 2)) / np.diff(edges)
    return np.pad(means, 1, constant_values=_OFF_MAP).astype(np.float32)


def _read(path: Path) -> Image:
    """A plain RGB TIFF is mapped into memory, so only the rows in view are ever read. Others are decoded whole."""
    with suppress(OSError, ValueError, LookupError, tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        is_rgb = page.photometric == tifffile.PHOTOMETRIC.RGB and page.dtype == np.uint8 and page.shape[2:] == (3,)
        if is_rgb and page.is_memmappable:
            return np.memmap(path, np.uint8, "r", page.dataoffsets[0], page.shape)
    with _opened(path) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(path) as image:
            yield image
    except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"map {path} is not a readable image" if path.exists() else f"no such map: {path}") from error
