"""Whether two runs of a detector found the same boxes."""

from typing import NamedTuple

import numpy as np

from talkdown.arrays import Array
from talkdown.perception.boxes import areas, overlaps


class Boxes(NamedTuple):
    boxes: Array
    scores: Array


def unmatched(found: Boxes, others: Boxes, sure_score: float = 0.5, same_iou: float = 0.5) -> Array:
    """For each sure box of `found`, whether none of `others` is the same."""
    sure = found.boxes[found.scores >= sure_score]
    rows, columns, shared = overlaps(sure, others.boxes)
    same = shared > same_iou * (areas(sure[rows]) + areas(others.boxes[columns]) - shared)
    return ~np.isin(np.arange(len(sure)), rows[same])
