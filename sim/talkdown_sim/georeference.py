"""Where an image's pixels lie on the Earth."""

import math
from pathlib import Path

import numpy as np
import rasterio
from affine import loadsw
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from talkdown import limits
from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown.inputs import read_text

_MAX_PIXEL_DEG = 0.001
"""About 100 m. Pixels this small in a file that names no projection cannot be in metres or feet."""


class Georeference:
    """Pixel centres lie at whole (column, row) coordinates."""

    def __init__(self, path: Path, raster: rasterio.DatasetReader) -> None:
        map_from_corner = read_map_from_corner(path, raster)
        if map_from_corner is None:
            fix = "warp it by its control points" if raster.gcps[0] else "use a GeoTIFF, or put a world file beside it"
            raise InputError(f"scene {path} has no coordinates: {fix}")
        self._pixel_from_map = np.linalg.inv(map_from_corner)[:2] - [0, 0, 0.5]
        middle_x, middle_y, _ = map_from_corner @ [raster.width / 2, raster.height / 2, 1]
        try:
            crs = _crs(path, raster, pixel_size=np.abs(map_from_corner[:2, :2]).max())
            self._map_from_lon_lat = Transformer.from_crs("EPSG:4326", crs, always_xy=True, force_over=True)
        except (ProjError, UnicodeError) as error:
            raise InputError(f"scene {path} has a projection that cannot be read or placed on the Earth") from error
        lon, lat = self._map_from_lon_lat.transform(middle_x, middle_y, direction="INVERSE")
        if not (abs(lat) <= 90 and math.isfinite(lon)):
            raise InputError(f"scene {path} has coordinates that are not on the Earth")
        self._middle_lon = lon
        self.centre: tuple[float, float] = (float(lat), float((lon + 180) % 360 - 180))

    def pixels(self, lat_lon: Array) -> Array:
        """Takes and returns shape (n, 2). The result is NaN where the projection does not reach."""
        lat, lon = lat_lon.T
        # A map may run on past the 180th meridian.
        lon = lon - 360 * np.rint((lon - self._middle_lon) / 360)
        x, y = self._map_from_lon_lat.transform(lon.tolist(), lat.tolist())
        on_map = np.column_stack([x, y, np.ones(len(x))])
        on_map[~np.isfinite(on_map)] = np.nan
        return on_map @ self._pixel_from_map.T

    def pixel_from_en(self, origin: LocalFrame) -> Array:
        """The projection, linearised at `origin`. That takes in its scale and its turn from true north."""
        here, east, west, north, south = self.pixels(origin.to_lat_lon([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]))
        return np.vstack([np.column_stack([(east - west) / 2, (north - south) / 2, here]), [0, 0, 1]])


def read_map_from_corner(path: Path, raster: rasterio.DatasetReader) -> Array | None:
    """From pixels, counted from the image's corner, to the map's units. None if the image is on no map."""
    transform = raster.transform
    suffix = path.suffix.lower()
    world = _beside(path, f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    # GDAL reads world files too, but takes a first number that follows a byte order mark for 0.
    if world and (transform.is_identity or world.name in {Path(name).name for name in raster.files}):
        try:
            transform = loadsw(read_text(world, limits.MAX_SETTINGS_FILE_MB).replace(",", "."))
        except ValueError as error:
            raise InputError(f"world file {world} is not six readable numbers") from error
    matrix = np.reshape(transform[:9], (3, 3))
    return None if transform.is_identity or transform.is_degenerate or not np.isfinite(matrix).all() else matrix


def _crs(path: Path, raster: rasterio.DatasetReader, pixel_size: float) -> CRS:
    if raster.crs:
        return CRS(raster.crs.to_wkt())
    if projection := _beside(path, ".prj", f"{path.suffix}.prj"):
        return CRS(read_text(projection, limits.MAX_SETTINGS_FILE_MB).strip())
    if pixel_size < _MAX_PIXEL_DEG:
        return CRS("EPSG:4326")
    raise InputError(f"scene {path} names no projection: put one, such as EPSG:32632, in {path.stem}.prj beside it")


def _beside(path: Path, *suffixes: str) -> Path | None:
    candidates = (path.with_name(path.stem + cased) for suffix in suffixes for cased in (suffix, suffix.upper()))
    return next((candidate for candidate in candidates if candidate.is_file()), None)
