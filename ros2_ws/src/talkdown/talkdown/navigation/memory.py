"""Everything that the drone has seen around the point where a search began, in metres east and north of it."""

import cv2
import numpy as np

from talkdown.arrays import Array
from talkdown.frames import LocalFrame, en_from_rf
from talkdown.inference.bundle import Vocabulary
from talkdown.perception.boxes import areas, corners, overlaps
from talkdown.perception.observations import Detections

REACH_M = 520.0
"""How far from its start a search can see and go."""
RASTER_CELL_M = 5.0
RASTER_PX = round(2 * REACH_M / RASTER_CELL_M)
_EDGE_M = 2.0
_CUT_WEIGHT = 0.15


def raster_xy(en: Array) -> Array:
    """Column and row in the rasters, whose rows run north."""
    return (en + REACH_M) / RASTER_CELL_M - 0.5


def raster_index(en: Array) -> tuple[Array, Array]:
    columns, rows = np.rint(raster_xy(en)).astype(int).clip(0, RASTER_PX - 1).T
    return rows, columns


class Memory:
    """Landmarks keep their index for as long as the memory lives."""

    def __init__(self, origin: LocalFrame, vocabulary: Vocabulary) -> None:
        self.origin = origin
        self.vocabulary = vocabulary
        self.boxes = np.zeros((0, 5), np.float32)
        self.features = np.zeros((0, len(vocabulary.features)), np.float32)
        self.scores = np.zeros(0, np.float32)
        self.cut = np.zeros(0, bool)
        """Whether every frame that showed the landmark may have cut it off."""
        self.seen = np.zeros((RASTER_PX, RASTER_PX), np.uint8)
        self.lines = np.zeros((len(vocabulary.lines), RASTER_PX, RASTER_PX), np.uint8)
        self._weights = np.zeros(0, np.float32)

    def add(self, detections: Detections) -> None:
        offset = self.origin.to_en(detections.pose.lat, detections.pose.lon)
        if np.abs(offset).max() > REACH_M + detections.span_m:
            return
        self._add_rasters(detections, offset)
        boxes = detections.boxes.copy()
        boxes[:, :2] += offset
        cut = np.asarray(_near_edge(corners(detections.boxes), detections.footprint_en).any(1))
        weights = (np.where(cut, _CUT_WEIGHT, 1) * detections.scores * 200 / detections.span_m).astype(np.float32)
        old, new = self._match(boxes, cut)

        share = weights[new] / (weights[new] + self._weights[old])
        self.features[old] += share[:, None] * (detections.features[new] - self.features[old])
        self.scores[old] += share * (detections.scores[new] - self.scores[old])
        larger = areas(boxes[new]) > areas(self.boxes[old])
        better = np.where(self.cut[old] | cut[new], larger, share > 0.5)
        self.boxes[old[better]] = boxes[new[better]]
        self.cut[old] &= cut[new]
        self._weights[old] += weights[new]

        fresh = np.ones(len(boxes), bool)
        fresh[new] = False
        self.boxes = np.concatenate([self.boxes, boxes[fresh]])
        self.features = np.concatenate([self.features, detections.features[fresh]])
        self.scores = np.concatenate([self.scores, detections.scores[fresh]])
        self.cut = np.concatenate([self.cut, cut[fresh]])
        self._weights = np.concatenate([self._weights, weights[fresh]])

    def _match(self, boxes: Array, cut: Array) -> tuple[Array, Array]:
        """Pairs of a known and a new box that are one landmark."""
        old, new, shared = overlaps(self.boxes, boxes)
        old_area, new_area = areas(self.boxes[old]), areas(boxes[new])
        iou = shared / (old_area + new_area - shared)
        part = (self.cut[old] & (shared > 0.7 * old_area)) | (cut[new] & (shared > 0.7 * new_area))
        same = np.flatnonzero((iou > 0.4) | (part & (iou > 0.12)))
        same = same[np.argsort(-iou[same])]
        for side in (old, new):
            same = same[np.sort(np.unique(side[same], return_index=True)[1])]
        return old[same], new[same]

    def _add_rasters(self, detections: Detections, offset: Array) -> None:
        footprint = raster_xy(detections.footprint_en + offset)
        cv2.fillConvexPoly(self.seen, np.rint(footprint).astype(np.int32), 255)
        (left, bottom), (right, top) = np.clip([footprint.min(0), footprint.max(0) + 2], 0, RASTER_PX).astype(int)
        if left == right or bottom == top:
            return
        side = detections.lines.shape[-1]
        linear = en_from_rf(detections.pose.heading_deg) * [1, -1] * detections.span_m / side / RASTER_CELL_M
        matrix = np.column_stack([linear, raster_xy(offset) - [left, bottom] - linear @ np.full(2, (side - 1) / 2)])
        for known, line in zip(self.lines[:, bottom:top, left:right], detections.lines, strict=True):
            # Widened first, or a lane would fall between the coarser cells.
            widened = cv2.dilate(line, np.ones((2, 2), np.uint8))
            np.maximum(known, cv2.warpAffine(widened, matrix, (right - left, top - bottom)), out=known)


def _near_edge(points: Array, footprint: Array) -> Array:
    """Whether points lie outside a clockwise footprint or just within it."""
    edges = np.roll(footprint, -1, 0) - footprint
    inward = np.stack([edges[:, 1], -edges[:, 0]]) / np.maximum(np.hypot(*edges.T), 1e-6)
    return (points @ inward - (footprint.T * inward).sum(0)).min(-1) < _EDGE_M
