"""FELA's semantic grid: what each of N x N cells of a frame looks like, holds, and where it lies."""

import cv2
import numpy as np

from talkdown.arrays import Array
from talkdown.frames import en_from_rf
from talkdown.inference.bundle import Bundle, Vocabulary
from talkdown.perception.boxes import areas, corners
from talkdown.perception.observations import GRID_SIZE, Detections, SemanticGrid
from talkdown.perception.view import cut_view, view_px_of

MAP_PX = 4 * GRID_SIZE
_FINE_MAP_PX = 448


def class_map(detections: Detections, vocabulary: Vocabulary, side_px: int = MAP_PX) -> Array:
    """The objects' masks merged into one nose-up map: 0 is nothing, then the classes, then the lines."""
    lines = cv2.resize(detections.lines.transpose(1, 2, 0), (side_px, side_px), interpolation=cv2.INTER_AREA)
    merged = np.where(lines.max(-1) > 80, 1 + len(vocabulary.classes) + lines.argmax(-1), 0).astype(np.uint8)
    rf = corners(detections.boxes) @ en_from_rf(detections.pose.heading_deg)
    outlines = np.rint(rf * [1, -1] * side_px / detections.span_m + (side_px - 1) / 2).astype(np.int32)
    classes = vocabulary.likeliest_class(detections.features)
    for index in np.argsort(-areas(detections.boxes)):
        cv2.fillConvexPoly(merged, outlines[index], 1 + int(classes[index]))
    return merged


def view_class_map(detections: Detections, vocabulary: Vocabulary, side_px: int) -> Array:
    """The same, of the view of FELA as published."""
    fine = class_map(detections, vocabulary, _FINE_MAP_PX)
    return cut_view(fine, detections.span_m, detections.pose.height_m, side_px, cv2.INTER_NEAREST_EXACT)


class GridEncoder:
    def __init__(self, bundle: Bundle) -> None:
        self._graph = bundle.fastest_graph("grid")
        self._vocabulary = bundle.manifest.vocabulary
        self._view_px = view_px_of(bundle)

    def encode(self, detections: Detections) -> SemanticGrid:
        if self._view_px:
            classes = view_class_map(detections, self._vocabulary, self._view_px).astype(np.int64)
        else:
            classes = class_map(detections, self._vocabulary).astype(np.int64)
        cells = self._graph(image_features=detections.image_features[None], class_map=classes[None])["cells"]
        return SemanticGrid(detections.stamp_s, cells[0])
