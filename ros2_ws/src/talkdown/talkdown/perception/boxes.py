"""Oriented boxes as rows of (x, y, length, width, angle).

The length is the longer side. The angle, in radians, turns the x axis towards the y axis onto the length.
A fitted box has one form only: its angle is from -90 degrees up to, and not including, +90; a square's, within 45.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from talkdown.arrays import Array

_CORNER_FRACTIONS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)


def box_around(points: Array, least_side: float) -> list[float]:
    """The smallest box that holds (n, 2) points."""
    centre, sides, angle_deg = cv2.minAreaRect(points.astype(np.float32))
    x, y, length, width, angle = box_of_rectangle(centre, sides, angle_deg)
    return [x, y, max(length, least_side), max(width, least_side), angle]


def box_of_rectangle(centre: Sequence[float], sides: Sequence[float], angle_deg: float) -> list[float]:
    """Of OpenCV's rotated rectangle, whose order of sides and range of angles differ from version to version."""
    period_deg = 90 if sides[0] == sides[1] else 180
    angle_deg = (angle_deg + 90 * (sides[0] < sides[1]) + period_deg / 2) % period_deg - period_deg / 2
    return [*centre, max(sides), min(sides), math.radians(angle_deg)]


def axes(boxes: Array) -> Array:
    """(..., 2, 2): unit vectors along the length and the width."""
    cos, sin = np.cos(boxes[..., 4]), np.sin(boxes[..., 4])
    return np.stack([cos, sin, -sin, cos], -1).reshape(*cos.shape, 2, 2)


def corners(boxes: Array) -> Array:
    """(..., 4, 2)."""
    return boxes[..., None, :2] + (_CORNER_FRACTIONS * boxes[..., None, 2:4]) @ axes(boxes)


def distance_outside(boxes: Array, points: Array) -> Array:
    """How far points lie outside boxes, 0 within. The two broadcast."""
    cos, sin = np.cos(boxes[..., 4]), np.sin(boxes[..., 4])
    dx, dy = points[..., 0] - boxes[..., 0], points[..., 1] - boxes[..., 1]
    along = np.maximum(np.abs(dx * cos + dy * sin) - boxes[..., 2] / 2, 0)
    across = np.maximum(np.abs(dy * cos - dx * sin) - boxes[..., 3] / 2, 0)
    return np.hypot(along, across)


def overlaps(first: Array, second: Array, *, once: bool = False) -> tuple[Array, Array, Array]:
    """Indices of the pairs in which one box holds the other's centre, and the area that each pair shares.

    No other pair can share half of either box. `once` is for a set against itself, and keeps rising pairs only.
    """
    reach = np.maximum(first[:, None, 2], second[:, 2]) * 0.71
    near = (np.abs(first[:, None, 0] - second[:, 0]) < reach) & (np.abs(first[:, None, 1] - second[:, 1]) < reach)
    rows, columns = np.divmod(np.flatnonzero(np.triu(near, 1) if once else near), max(len(second), 1))
    a, b = first[rows], second[columns]
    held = (distance_outside(a, b) == 0) | (distance_outside(b, a) == 0)
    return rows[held], columns[held], _shared_areas(a[held], b[held])


def _shared_areas(a: Array, b: Array) -> Array:
    """Pair by pair, all at once: in the axes of `b`, it is the area within the outline of `a` clamped to `b`."""
    x, y = ((corners(a.astype(float)) - b[:, None, :2]) @ axes(b).transpose(0, 2, 1)).T
    next_x, next_y, half_length, half_width = np.roll(x, -1, 0), np.roll(y, -1, 0), b[:, 2] / 2, b[:, 3] / 2
    y0, y1 = y.clip(-half_width, half_width), next_y.clip(-half_width, half_width)
    slope = (next_x - x) / np.where(next_y == y, 1, next_y - y)
    x0, x1 = x + slope * (y0 - y), x + slope * (y1 - y)
    held0, held1 = x0.clip(-half_length, half_length), x1.clip(-half_length, half_length)
    upright = np.abs(x1 - x0) < 1e-6
    mean_x = (held1 * (x1 - held1 / 2) - held0 * (x0 - held0 / 2)) / np.where(upright, 1, x1 - x0)
    return np.abs((np.where(upright, held0, mean_x) * (y1 - y0)).sum(0))


def areas(boxes: Array) -> Array:
    return boxes[..., 2] * boxes[..., 3]


def rotated_nms(boxes: Array, scores: Array, max_iou: float) -> Array:
    """Indices of the boxes that no better one overlaps, best first."""
    order = np.argsort(-scores, kind="stable")
    ranked = boxes[order]
    better, worse, shared = overlaps(ranked, ranked, once=True)
    clash = shared > max_iou * (areas(ranked[better]) + areas(ranked[worse]) - shared)
    kept = np.ones(len(boxes), bool)
    for winner, loser in zip(better[clash].tolist(), worse[clash].tolist(), strict=True):
        if kept[winner]:
            kept[loser] = False
    return order[kept]
