"""Labelled orthophotos, held in memory north-up, with the ground that training must not see blanked."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from pyproj import Transformer

from talkdown.arrays import Array, Image
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_sim.scene import Scene
from talkdown_sim.town import write_town
from talkdown_training.labels import Line, Region, read_labels, regions_path

GSD_M = 0.3
TOWN_SIZE_M = 600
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
    scenes = [path for path in sorted(folder.glob("*.[tT][iI][fF]*")) if regions_path(path).exists()]
    if not scenes:
        raise InputError(f"{folder} holds no NAME.tif with a NAME.regions.geojson beside it")
    return scenes


def load_towns(seeds: Iterable[int], folder: Path, size_m: int = TOWN_SIZE_M) -> list[Site]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [next(folder.glob(f"town-{seed}.tif"), None) or write_town(seed, folder, size_m) for seed in seeds]
    return [load_site(path, generated=True) for path in paths]


def load_site(path: Path, part: Part = "training", *, generated: bool = False) -> Site:
    """The labelled ground of a scene. Only the two public scenes have a validation part of their own."""
    scene = Scene.open(path)
    frame = LocalFrame(*scene.centre)
    regions, lines = read_labels(path, frame)
    if not regions:
        raise InputError(f"{regions_path(path)} has no region of a known class")
    west, south, east, north = shapely.total_bounds([region.outline for region in regions])
    if path.stem in SPLIT_SCENES:
        band_west, band_east = _band(path.stem, part, frame, south, north)
        west, east = max(west, band_west), min(east, band_east)
    area = shapely.box(west, south, east, north)
    en_from_pixel = np.array([[GSD_M, 0, west + GSD_M / 2], [0, -GSD_M, north - GSD_M / 2], [0, 0, 1]])
    image = scene.render(frame, en_from_pixel, int((east - west) / GSD_M), int((north - south) / GSD_M))
    scene.close()
    regions = [region for region in regions if area.contains(region.outline.centroid)]
    return Site(path, frame, image, en_from_pixel, regions, lines, generated)


def _band(name: str, part: Part, frame: LocalFrame, south: float, north: float) -> tuple[float, float]:
    """The widest true-north band that lies within a part's eastings."""
    crs, parts = SPLIT_SCENES[name]
    lat, lon = frame.to_lat_lon([[0, south], [0, north]]).T
    eastings, _ = Transformer.from_crs("EPSG:4326", crs).transform(lat, lon)
    return parts[part][0] - min(eastings), parts[part][1] - max(eastings)
