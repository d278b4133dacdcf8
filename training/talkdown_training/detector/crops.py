"""Turned, scaled and relit crops of labelled sites."""

from collections import Counter
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from talkdown.arrays import Array, Image
from talkdown.perception.boxes import box_around
from talkdown.perception.vocabulary import CLASSES, COLOURS, LINES, SHADES, TRAITS
from talkdown_training.labels import IGNORED, Region
from talkdown_training.light import Light
from talkdown_training.sites import GSD_M, Site

CROP_PX = 256
MARK_STRIDE = 4
UNCLEAR_BIT, LABELLED_BIT = len(LINES), len(LINES) + 1
"""A mark's lower bits are those of LINES."""
_GSD_RANGE_M = (0.28, 0.62)
_PASTED = [
    CLASSES.index(kind)
    for kind in ("swimming-pool", "court", "running-track", "sports-ground", "tank", "solar-panels", "water", "vehicle")
]


@dataclass(frozen=True)
class Crop:
    image: Image
    gsd_m: float
    marks: Array
    """Bits for each cell of MARK_STRIDE pixels."""
    boxes: Array
    """(n, 6), as in `talkdown_models.detector.boxes`."""
    labels: Array
    """(n, ...): the class's index, then colours, shades and traits as 0 or 1, or -1 where unknown."""


def _label_row(region: Region) -> list[float]:
    traits = region.traits
    return [
        CLASSES.index(region.kind),
        *(name in region.colours if region.colours else -1 for name in (*COLOURS, *SHADES)),
        *(name in traits if region.phrase else -1 for name in TRAITS),
    ]


class SiteCropper:
    def __init__(self, site: Site) -> None:
        self.image = site.image
        self._offset = site.en_from_pixel[:2, 2]
        targets = [region for region in site.regions if region.kind not in IGNORED]
        self.hulls = [self._pixels(region.outline.convex_hull).astype(np.float32) for region in targets]
        self.centres = np.array([(hull.min(0) + hull.max(0)) / 2 for hull in self.hulls])
        self.radii = np.array([np.hypot(*np.ptp(hull, axis=0)) / 2 for hull in self.hulls])
        self.labels = np.array([_label_row(region) for region in targets], np.float32)
        counts = Counter(self.labels[:, 0])
        self.rarity = np.array([counts[kind] ** -0.6 for kind in self.labels[:, 0]])
        self.marks = np.full(site.image.shape[:2], site.generated << LABELLED_BIT, np.uint8)
        for bit, kind in enumerate(LINES):
            self._mark(bit, [line.path.buffer(line.width_m / 2) for line in site.lines if line.kind == kind])
        self._mark(LABELLED_BIT, [region.outline for region in targets])
        self._mark(UNCLEAR_BIT, [region.outline for region in site.regions if region.kind == "unclear"])

    def _pixels(self, polygon: shapely.Polygon) -> Array:
        return (shapely.get_coordinates(polygon.exterior) - self._offset) / [GSD_M, -GSD_M]

    def _mark(self, bit: int, polygons: list[shapely.Polygon]) -> None:
        layer = np.zeros_like(self.marks)
        for polygon in polygons:
            cv2.fillPoly(layer, [np.rint(self._pixels(ring)).astype(np.int32) for ring in _rings(polygon)], 1 << bit)
        self.marks |= layer

    def crop(self, rng: np.random.Generator, gsd_m: float, kinds: list[int] | None = None) -> Crop:
        """A crop near a landmark, of one of `kinds` if given. Rare classes are visited more often."""
        odds = self.rarity * (1e-6 + np.isin(self.labels[:, 0], kinds)) if kinds else self.rarity
        scale = GSD_M / gsd_m
        centre = (
            self.centres[rng.choice(len(odds), p=odds / odds.sum())] + rng.uniform(-0.35, 0.35, 2) * CROP_PX / scale
        )
        angle = rng.uniform(0, 2 * np.pi)
        linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear[0] *= rng.choice([-1, 1]) * rng.uniform(0.93, 1.07)
        matrix = np.column_stack([linear, (CROP_PX - 1) / 2 - linear @ centre])
        image = np.asarray(cv2.warpAffine(self.image, matrix, (CROP_PX, CROP_PX)), np.uint8)
        to_cells = (matrix - [0, 0, (MARK_STRIDE - 1) / 2]) / MARK_STRIDE
        cells = (CROP_PX // MARK_STRIDE,) * 2
        marks = cv2.warpAffine(self.marks, to_cells, cells, flags=cv2.INTER_NEAREST, borderValue=1 << LABELLED_BIT)
        reach = np.abs((self.centres - centre) @ linear.T).max(1) - self.radii * scale
        boxes, kept = [], []
        for index in np.flatnonzero(reach < CROP_PX / 2):
            box = _visible_box((self.hulls[index] @ linear.T + matrix[:, 2] + 0.5).astype(np.float32))
            if box:
                boxes.append(box)
                kept.append(index)
        return Crop(image, gsd_m, marks, np.array(boxes, np.float32).reshape(-1, 6), self.labels[kept])


def _rings(polygon: shapely.Polygon) -> list[shapely.Polygon]:
    return [polygon, *map(shapely.Polygon, polygon.interiors)]


_FRAME = np.array([[0, 0], [CROP_PX, 0], [CROP_PX, CROP_PX], [0, CROP_PX]], np.float32)


def _visible_box(hull: Array) -> list[float] | None:
    if hull.min() < 0 or hull.max() > CROP_PX:
        area, clipped = cv2.intersectConvexConvex(hull[:-1], _FRAME)
        if area <= min(0.25 * cv2.contourArea(hull), 1500):
            return None
        hull = clipped
    *centre_and_size, angle = box_around(hull, 2)
    return [*centre_and_size, np.cos(angle), np.sin(angle)]


def _paste(source: Crop, target: Crop) -> Crop:
    """Sets a town's pools, courts and tanks into real imagery, so that they are not learnt as marks of drawn ground."""
    chosen = np.isin(source.labels[:, 0], _PASTED)
    mask = np.zeros(target.image.shape[:2], np.uint8)
    for x, y, length, width, cos, sin in source.boxes[chosen]:
        outline = cv2.boxPoints(((x, y), (length + 1, width + 1), np.degrees(np.arctan2(sin, cos))))
        cv2.fillConvexPoly(mask, np.rint(outline - 0.5).astype(np.int32), 1)

    def covered(boxes: Array) -> Array:
        columns, rows = boxes[:, :2].astype(int).clip(0, CROP_PX - 1).T
        return mask[rows, columns] > 0

    brought, left = covered(source.boxes) & chosen, ~covered(target.boxes)
    return Crop(
        np.where(mask[..., None], source.image, target.image),
        target.gsd_m,
        np.where(mask[2::MARK_STRIDE, 2::MARK_STRIDE], source.marks, target.marks),
        np.concatenate([source.boxes[brought], target.boxes[left]]),
        np.concatenate([source.labels[brought], target.labels[left]]),
    )


class CropSampler:
    def __init__(self, sites: list[Site]) -> None:
        self.towns = [SiteCropper(site) for site in sites if site.generated]
        self.real = [SiteCropper(site) for site in sites if not site.generated]

    def sample(self, rng: np.random.Generator) -> Crop:
        gsd_m = rng.uniform(*_GSD_RANGE_M)
        town = self.towns[rng.integers(len(self.towns))]
        if self.real and rng.random() < 0.62:
            crop = self.real[rng.integers(len(self.real))].crop(rng, gsd_m)
            if rng.random() < 0.12:
                crop = _paste(town.crop(rng, gsd_m, _PASTED[:-1]), crop)
        else:
            crop = town.crop(rng, gsd_m)
        return replace(crop, image=Light.random(rng).apply(crop.image))
