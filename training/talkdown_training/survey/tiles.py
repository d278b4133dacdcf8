"""Running the detector over overlapping tiles, and joining what they hold."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from talkdown import limits
from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.perception.boxes import corners, rotated_nms
from talkdown.perception.detector import MAX_IOU, Detector
from talkdown_training.survey.images import SurveyImage
from talkdown_training.survey.scale import Scale

COARSEST_GSD_M = 0.6
"""Coarser imagery is enlarged to this, about the coarsest that the detector is trained on."""
_OVERLAP = 1 / 3
_SLACK_PX = 16
"""Two tiles may each put a landmark's centre just within the other's share."""
_EDGE_PX = 3


class Landmark(NamedTuple):
    corners: Array
    """(4, 2) in the image's pixels, clockwise on screen."""
    label: str
    score: float


class _Tile(NamedTuple):
    boxes: Array
    scores: Array
    ranks: Array
    labels: Array


def working_step(scale: Scale, finest_gsd_m: float) -> tuple[float, Array]:
    """The size of a pixel that the detector is shown, in metres and in the image's pixels (across, down)."""
    pixel_m = np.array([scale.across_m, scale.down_m])
    gsd_m = max(finest_gsd_m, min(float(pixel_m.max()), COARSEST_GSD_M))
    return gsd_m, gsd_m / pixel_m


def check_extent(image: SurveyImage, scale: Scale, finest_gsd_m: float) -> None:
    gsd_m, step = working_step(scale, finest_gsd_m)
    if (megapixels := (image.size / step).prod() / 1e6) > limits.MAX_SURVEY_MPX:
        size = f"{megapixels:,.0f} megapixels at the detector's {gsd_m:.2g} m"
        raise InputError(f"{image.path} makes {size}, and the limit is {limits.MAX_SURVEY_MPX:,}; cut it into parts")


def find_landmarks(detector: Detector, image: SurveyImage, scale: Scale) -> list[Landmark]:
    """Best first."""
    (gsd_m, step), side = working_step(scale, detector.finest_gsd_m), detector.input_px
    columns, rows = (_spans(length, side) for length in image.size / step)

    tiles = {}
    cells = list(itertools.product(range(len(rows)), range(len(columns))))
    for row, column in tqdm(cells, unit="tile", leave=False, disable=None):
        corner, low, high = np.column_stack([columns[column], rows[row]])
        found = detector.find(image.read(corner * step, step, side, side), gsd_m)
        boxes = found.boxes + np.array([*corner, 0, 0, 0])
        centres, outlines = boxes[:, :2], corners(found.boxes)
        ours = (centres >= low - _SLACK_PX) & (centres < high + _SLACK_PX)
        ours &= (centres >= 0) & (centres < image.size / step)
        cut = (outlines < _EDGE_PX) & np.isfinite(low) | (outlines > side - _EDGE_PX) & np.isfinite(high)
        # A box that the tile may have cut off yields to any whole one.
        ranks = found.scores - cut.any(axis=(1, 2))
        labels = np.array(detector.labels(found.features), str)
        tiles[row, column] = _Tile(*(values[ours.all(axis=1)] for values in (boxes, found.scores, ranks, labels)))

    landmarks = []
    for (row, column), tile in tiles.items():
        # NMS is quadratic, so each tile meets only its neighbours: in one order, so that ties fall the same way.
        near = [key for key in itertools.product(*(range(at - 1, at + 2) for at in (row, column))) if key in tiles]
        pool = _Tile(*map(np.concatenate, zip(*(tiles[key] for key in near), strict=True)))
        first = sum(len(tiles[key].boxes) for key in near if key < (row, column))
        for index in rotated_nms(pool.boxes, pool.ranks, MAX_IOU) - first:
            if 0 <= index < len(tile.boxes):
                outline = corners(tile.boxes[index]) * step
                landmarks.append(Landmark(outline, str(tile.labels[index]), float(tile.scores[index])))
    return sorted(landmarks, key=lambda landmark: -landmark.score)


def _spans(length: float, side: int) -> Array:
    """Along one axis, each tile's start, and the two ends of the share in which it sees best."""
    spare = max(math.ceil(length - 0.01) - side, 0)
    starts = np.linspace(0, spare, 1 + math.ceil(spare / (side * (1 - _OVERLAP)))).round()
    seams = (starts[:-1] + starts[1:] + side) / 2
    return np.column_stack([starts, [-np.inf, *seams], [*seams, np.inf]])
