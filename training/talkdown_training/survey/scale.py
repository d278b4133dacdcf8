"""How much ground an image's pixels span, from what its file says."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio

from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_sim.georeference import Georeference, read_map_from_corner

MIN_GSD_M, MAX_GSD_M = 0.001, 5.0
DEFAULT_GSD_M = 0.3
_FRAME_WIDTH_MM = 34.6
"""Of a 4:3 sensor with the diagonal of 35 mm film. Drones crop its height for wider formats."""
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"


class Scale(NamedTuple):
    across_m: float
    down_m: float
    source: str


def chosen_scale(path: Path, given_m: float | None, giver: str, stated: Scale | None) -> Scale:
    """The size that is given, else the one that the file states, else the default."""
    scale = stated or Scale(DEFAULT_GSD_M, DEFAULT_GSD_M, f"the default; see {giver}")
    if given_m is not None:
        scale = Scale(given_m, given_m, giver)
    if not all(MIN_GSD_M <= size_m <= MAX_GSD_M for size_m in (scale.across_m, scale.down_m)):
        allowed = f"{MIN_GSD_M:g} to {MAX_GSD_M:g} m"
        raise InputError(f"a pixel of {path} spans {scale.down_m:.3g} m by {scale.source}; it must be {allowed}")
    return scale


def mapped_scale(path: Path, raster: rasterio.DatasetReader) -> Scale | None:
    if (map_from_corner := read_map_from_corner(path, raster)) is None:
        return None
    try:
        georeference = Georeference(path, raster)
    except InputError:  # Its place on Earth does not matter here.
        metres_from_pixel, source = map_from_corner, "its map's units, taken for metres; see --gsd"
    else:
        metres_from_pixel = np.linalg.inv(georeference.pixel_from_en(LocalFrame(*georeference.centre)))
        source = "its georeference"
    across_m, down_m = np.linalg.norm(metres_from_pixel[:2, :2], axis=0).tolist()
    return Scale(across_m, down_m, source)


def photographed_scale(raster: rasterio.DatasetReader) -> Scale | None:
    """Takes the camera to look down at ground as high as the take-off point."""
    focal = re.search(_NUMBER, raster.tags().get("EXIF_FocalLengthIn35mmFilm", ""))
    height = re.search(rf"RelativeAltitude\W*?{_NUMBER}", "".join(raster.tags(ns="xml:XMP").values()))
    if not (focal and height and float(focal[1]) > 0):
        return None
    gsd_m = float(height[1]) * _FRAME_WIDTH_MM / float(focal[1]) / max(raster.shape)
    return Scale(gsd_m, gsd_m, "its height and focal length") if gsd_m >= MIN_GSD_M else None
