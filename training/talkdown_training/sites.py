"""Labelled orthophotos, held in memory north-up, with the ground that training must not see blanked."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from affine import Affine
from pyproj import Transformer
from rasterio.features import geometry_mask

from talkdown.arrays import Array, Image
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_sim.scene import Scene
from talkdown_sim.town import write_town
from talkdown_training.labels import (
    IGNORED,
    Line,
    Region,
    read_annotated_area,
    read_held_out,
    read_labels,
    regions_path,
)

GSD_M = 0.3
SCENE_SUFFIXES = (".tif", ".tiff", ".jp2", ".jpg", ".jpeg", ".png", ".vrt")
TOWN_SIZE_M = 600
_OVERHANG_M = 50
"""Labels may reach this far past the imagery. Those farther off are of some other place."""
FIRST_TRAINING_SEED = 1000
"""Towns from lower seeds never enter training: the demo, the tests and the measurements fly there."""

Part = Literal["training", "validation"]

SPLIT_SCENES: dict[str, tuple[str, dict[Part, tuple[float, float]]]] = {
    "namie": ("EPSG:32654", {"training": (498_955, 499_620), "validation": (499_620, 500_000)}),
    "banepa": ("EPSG:32645", {"training": (353_580, 354_445), "validation": (353_000, 353_580)}),
}
"""Eastings of each part of the two public scenes. The rest of each is reserved for evaluation."""


@dataclass(frozen=True)
class Site:
    path: Path
    frame: LocalFrame
    image: Image
    """Black outside the part that was asked for."""
    en_from_pixel: Array
    regions: list[Region]
    lines: list[Line]
    generated: bool
    """A built-in town, whose labels are complete: what is unlabelled there is background."""

    def shows(self, en: Array) -> Array:
        """Whether there is imagery at (..., 2) points."""
        column, row = np.moveaxis(np.rint((en - self.en_from_pixel[:2, 2]) / [GSD_M, -GSD_M]).astype(int), -1, 0)
        height, width = self.image.shape[:2]
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        return inside & self.image[row.clip(0, height - 1), column.clip(0, width - 1)].any(-1)


def labelled_scenes(folder: Path) -> list[Path]:
    images = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in SCENE_SUFFIXES]
    # A GeoTIFF comes last, and so wins over a preview of the same name.
    by_labels = {regions_path(path): path for path in sorted(images, key=lambda path: "tif" in path.suffix.lower())}
    scenes = sorted(path for labels, path in by_labels.items() if labels.exists())
    if not scenes:
        raise InputError(f"{folder} holds no NAME.tif with a NAME.regions.geojson beside it")
    return scenes


def load_towns(seeds: Iterable[int], folder: Path, size_m: int = TOWN_SIZE_M) -> list[Site]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [next(folder.glob(f"town-{seed}.tif"), None) or write_town(seed, folder, size_m) for seed in seeds]
    return [load_site(path, generated=True) for path in paths]


def load_site(path: Path, part: Part = "training", *, generated: bool = False, labels: Path | None = None) -> Site:
    """The labelled ground of a scene.

    The two public scenes have a validation part of their own. Any other is whole for validation, and for training lacks
    what its `NAME.held-out.geojson` covers.
    """
    labels = labels or regions_path(path)
    with Scene.open(path) as scene:
        frame = LocalFrame(*scene.centre)
        regions, lines = read_labels(path, frame, labels)
        held_out = read_held_out(path, frame) if part == "training" else shapely.Polygon()
        limit = shapely.Polygon(scene.outline_en(frame)[0]).buffer(_OVERHANG_M).envelope
        limit &= read_annotated_area(labels, frame) or limit
        regions = [region for region in regions if region.outline.disjoint(held_out)]
        area = shapely.GeometryCollection([region.outline for region in regions]).envelope & limit
        if area.area and path.stem.lower() in SPLIT_SCENES:
            _, south, _, north = area.bounds
            band_west, band_east = _band(path.stem.lower(), part, frame, south, north)
            area &= shapely.box(band_west, south, band_east, north)
        regions = [region for region in regions if area.contains(region.outline.centroid)]
        if all(region.kind in IGNORED for region in regions):
            raise InputError(f"{labels} has no region of a known class on the {part} ground of {path.name}")
        west, south, east, north = area.bounds
        en_from_pixel = np.array([[GSD_M, 0, west + GSD_M / 2], [0, -GSD_M, north - GSD_M / 2], [0, 0, 1]])
        image = scene.render(frame, en_from_pixel, int((east - west) / GSD_M), int((north - south) / GSD_M))
    if not held_out.is_empty:
        pixel_grid = Affine(GSD_M, 0, west, 0, -GSD_M, north)
        image[geometry_mask([held_out], image.shape[:2], pixel_grid, all_touched=True, invert=True)] = 0
    return Site(path, frame, image, en_from_pixel, regions, lines, generated)


def _band(name: str, part: Part, frame: LocalFrame, south: float, north: float) -> tuple[float, float]:
    """The widest true-north band that lies within a part's eastings."""
    crs, parts = SPLIT_SCENES[name]
    lat, lon = frame.to_lat_lon([[0, south], [0, north]]).T
    eastings, _ = Transformer.from_crs("EPSG:4326", crs).transform(lat, lon)
    return parts[part][0] - min(eastings), parts[part][1] - max(eastings)
