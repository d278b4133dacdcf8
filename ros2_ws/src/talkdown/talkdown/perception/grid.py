"""FELA's semantic grid: what each of N x N cells of a frame looks like, holds, and where it lies."""

import cv2
import numpy as np

from talkdown.arrays import Array
from talkdown.frames import en_from_rf
from talkdown.inference.bundle import Bundle, Vocabulary
from talkdown.perception.boxes import areas, corners
from talkdown.perception.observations import GRID_SIZE, Detections, SemanticGrid

MAP_PX = 4 * GRID_SIZE


def class_map(detections: Detections, vocabulary: Vocabulary) -> Array:
    """The objects' masks merged into one nose-up map: 0 is nothing, then the classes, then the lines."""
    lines = cv2.resize(detections.lines.transpose(1, 2, 0), (MAP_PX, MAP_PX), interpolation=cv2.INTER_AREA)
    merged = np.where(lines.max(-1) > 80, 1 + len(vocabulary.classes) + lines.argmax(-1), 0).astype(np.uint8)
    rf = corners(detections.boxes) @ en_from_rf(detections.pose.heading_deg)
    outlines = np.rint(rf * [1, -1] * MAP_PX / detections.span_m + (MAP_PX - 1) / 2).astype(np.int32)
    classes = vocabulary.likeliest_class(detections.features)
    for index in np.argsort(-areas(detections.boxes)):
        cv2.fillConvexPoly(merged, outlines[index], 1 + int(classes[index]))
    return merged


class GridEncoder:
    def __init__(self, bundle: Bundle) -> None:
        self._graph = bundle.graph("grid")
        self._vocabulary = bundle.manifest.vocabulary

    def encode(self, detections: Detections) -> SemanticGrid:
        classes = class_map(detections, self._vocabulary).astype(np.int64)
        cells = self._graph(image_features=detections.image_features[None], class_map=classes[None])["cells"]
        return SemanticGrid(detections.stamp_s, cells[0])
