"""Training crops of a data set's images, at many scales. The images stay on disk, so there may be any number."""

import hashlib
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from talkdown.arrays import Array
from talkdown.outputs import cached
from talkdown.perception.vocabulary import COLOURS, SHADES, TRAITS
from talkdown_models.detector.config import DetectorConfig
from talkdown_training.detector.crops import LABELLED_BIT, MARK_STRIDE, Crop, Outlines, crop_matrix
from talkdown_training.detector.examples import Example
from talkdown_training.light import Light
from talkdown_training.survey.images import SurveyImage, open_image
from talkdown_training.survey.tiles import working_step

_MAX_ZOOM = 1.4
"""Crops are enlarged or reduced by up to this."""
_BACKGROUND_SHARE = 0.2
"""Of crops that are cut anywhere, and not near a box."""
_TILE_PX = 1024


@dataclass(frozen=True)
class _Sheet:
    """An image at the scale at which the detector will see it."""

    path: Path
    gsd_m: float
    corners: Array
    """From the centre of the first pixel."""
    classes: Array


class DataSampler:
    def __init__(self, examples: list[Example], config: DetectorConfig, cache: Path) -> None:
        self._side_px = config.crop_px
        cache.mkdir(parents=True, exist_ok=True)
        self._sheets = [_sheet(example, config, cache) for example in tqdm(examples, "images", disable=None)]
        classes = np.concatenate([sheet.classes for sheet in self._sheets])
        self._centres = np.concatenate([sheet.corners.mean(1) for sheet in self._sheets])
        self._owners = np.repeat(np.arange(len(examples)), [len(sheet.classes) for sheet in self._sheets])
        self._odds = np.cumsum(np.bincount(classes)[classes] ** -0.7)
        edges = np.concatenate([np.diff(example.corners, axis=1) for example in examples])
        # Such boxes say nothing of an object's direction, so they would be wrong after any but a quarter turn.
        self._upright = bool((np.abs(edges).min(-1) < 0.01).all())

    def sample(self, rng: np.random.Generator) -> Crop:
        side, zoom = self._side_px, _MAX_ZOOM ** rng.uniform(-1, 1)
        anywhere = rng.random() < _BACKGROUND_SHARE
        box = np.searchsorted(self._odds, rng.uniform(0, self._odds[-1]))
        sheet = self._sheets[rng.integers(len(self._sheets)) if anywhere else self._owners[box]]
        pixels = np.load(sheet.path, mmap_mode="r")
        size = np.array(pixels.shape[1::-1])
        centre = rng.uniform(0, size) if anywhere else self._centres[box] + rng.uniform(-0.35, 0.35, 2) * side / zoom
        # Drawn inwards, so that less of the crop is empty.
        margin = np.minimum(0.35 * side / zoom, size / 2)
        centre = centre.clip(margin, size - margin)
        angle = rng.integers(4) * math.pi / 2 if self._upright else rng.uniform(0, 2 * math.pi)
        matrix = crop_matrix(rng, centre, zoom, angle, side)

        left, top = np.maximum(centre - side / zoom, 0).astype(int)
        right, bottom = (centre + side / zoom).astype(int)
        from_window = np.column_stack([matrix[:, :2], matrix @ [left, top, 1]])
        image = np.asarray(cv2.warpAffine(pixels[top:bottom, left:right], from_window, (side, side)), np.uint8)
        radii = np.hypot(*np.ptp(sheet.corners, axis=1).T)
        boxes, kept = Outlines(sheet.corners, sheet.corners.mean(1), radii).within(matrix, side)
        # No data set names colours or traits, so the detector learns to claim none.
        labels = np.zeros((len(kept), 1 + len(COLOURS) + len(SHADES) + len(TRAITS)), np.float32)
        labels[:, 0] = sheet.classes[kept]
        marks = np.full((side // MARK_STRIDE,) * 2, 1 << LABELLED_BIT, np.uint8)
        return Crop(Light.random(rng).apply(image), sheet.gsd_m / zoom, marks, boxes, labels)


def _sheet(example: Example, config: DetectorConfig, cache: Path) -> _Sheet:
    """Resampled tile by tile into a raw array, of which a crop then reads only its own part."""
    with open_image(example.path) as image:
        gsd_m, step = working_step(example.scale(image), config.finest_gsd_m)
        stat = example.path.stat()
        source = repr((str(example.path.resolve()), stat.st_size, stat.st_mtime_ns, step.tolist()))
        path = cached(
            cache / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.npy", partial(_resample, image, step)
        )
    classes = np.array([config.classes.index(kind) for kind in example.kinds.tolist()], int)
    return _Sheet(path, gsd_m, (example.corners / step - 0.5).astype(np.float32), classes)


def _resample(image: SurveyImage, step: Array, path: Path) -> None:
    width, height = np.maximum(np.rint(image.size / step), 1).astype(int).tolist()
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (height, width, 3)}
        )
        for top in range(0, height, _TILE_PX):
            tiles = [
                image.read(step * (left, top), step, min(_TILE_PX, width - left), min(_TILE_PX, height - top))
                for left in range(0, width, _TILE_PX)
            ]
            file.write(np.hstack(tiles).tobytes())
