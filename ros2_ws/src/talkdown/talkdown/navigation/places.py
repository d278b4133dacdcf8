"""The places that the goal may be, as the navigator's inputs, for training and for flight.

They are, in this order: nowhere, each of the `CELLS_EN` that has not been seen yet, and each landmark in memory.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from talkdown.arrays import Array
from talkdown.frames import en_from_rf, unit_en
from talkdown.navigation.memory import RASTER_CELL_M, RASTER_PX, REACH_M, Memory, raster_index
from talkdown.perception.boxes import areas, distance_outside

CELL_M = 45.0
_STEPS = np.arange(-11, 12) * CELL_M
_LATTICE = np.stack(np.meshgrid(_STEPS, _STEPS), -1).reshape(-1, 2)
CELLS_EN = _LATTICE[np.hypot(*_LATTICE.T) < REACH_M - CELL_M / 2].astype(np.float32)
FIRST_LANDMARK = 1 + len(CELLS_EN)
MIN_LANDMARKS = 48
"""The graph picks this many, so fewer are padded."""
IMPOSSIBLE = -1e4
LANDMARK_EXTRAS = 9
SURROUNDINGS = 6
_CELL_BOXES = np.column_stack([CELLS_EN, np.tile([CELL_M / 2, CELL_M / 2, 0], (len(CELLS_EN), 1))]).astype(np.float32)
_CELL_INDEX = raster_index(CELLS_EN)
_RAYS, _RAY_PX = 96, RASTER_PX // 2
_LINE_LEVEL = 100
_HERE_WEST_SOUTH_EAST_NORTH = np.array([[0], [-1], [-RASTER_PX], [1], [RASTER_PX]])


@dataclass(frozen=True)
class Outset:
    """How things stood when the instruction was given."""

    half_view_m: float
    heading_deg: float
    visited_en: Array
    """(n, 2): where earlier searches ended."""
    came_from_en: Array
    """(2,): where the last leg began."""


@dataclass(frozen=True)
class Places:
    landmarks: Array
    """(landmarks, features + LANDMARK_EXTRAS): how each looks."""
    boxes: Array
    """(cells + landmarks, 7): east, north, length, width, cos, sin, and the range in first half-views."""
    surroundings: Array
    """(cells + landmarks, lines, SURROUNDINGS): close by, near, crossed on the way, followed, and the way to it."""
    prior: Array
    """(1 + cells + landmarks,) logits."""


def places_of(memory: Memory, outset: Outset) -> Places:
    boxes = np.concatenate([_CELL_BOXES, memory.boxes])
    # Measured along the first view's sides, so that 1 is its edge in every direction.
    views = np.abs(boxes[:, :2] @ en_from_rf(outset.heading_deg)).max(1) / outset.half_view_m
    cell_px = round(CELL_M / RASTER_CELL_M)
    unseen = 1 - cv2.blur(memory.seen, (cell_px, cell_px))[_CELL_INDEX] / 255
    cell_prior = np.where(unseen > 0.02, np.log(unseen + 1e-9), IMPOSSIBLE)
    padding = max(0, MIN_LANDMARKS - len(memory.boxes))

    def padded(rows: Array, value: float = 0) -> Array:
        result = np.full((len(rows) + padding, *rows.shape[1:]), value, np.float32)
        result[: len(rows)] = rows
        return result

    return Places(
        padded(_looks(memory, outset)),
        padded(np.column_stack([boxes[:, :4], np.cos(boxes[:, 4]), np.sin(boxes[:, 4]), views]), 1),
        padded(_surroundings(memory, boxes)),
        padded(np.concatenate([[0], cell_prior, np.zeros(len(memory.boxes))]), IMPOSSIBLE),
    )


def _looks(memory: Memory, outset: Outset) -> Array:
    boxes = memory.boxes
    built = areas(boxes) * memory.features[:, memory.vocabulary.classes.index("building")] * memory.scores
    rows, columns = raster_index(boxes[:, :2])
    cover = np.bincount(rows * RASTER_PX + columns, built, RASTER_PX**2).reshape(RASTER_PX, RASTER_PX)
    neighbours = cv2.blur(cover.astype(np.float32), (11, 11))[rows, columns] * 121 - built
    visited = (distance_outside(boxes[:, None], outset.visited_en) < 2).any(1)
    leg = outset.came_from_en
    along = (boxes[:, :2] @ leg / (leg @ leg + 1e-6)).clip(0, 1)
    passed = np.exp(-distance_outside(boxes, along[:, None] * leg) / 12) * (leg @ leg > 400)
    length, width = np.log(boxes[:, 2:4].clip(0.5) / 12).T
    crowding = np.sqrt(neighbours.clip(0) / 500)
    extras = [memory.scores, length, width, length - width, memory.cut, crowding, crowding < 0.3, visited, passed]
    return np.column_stack([memory.features, *extras])


def _surroundings(memory: Memory, boxes: Array) -> Array:
    result = np.zeros((len(memory.lines), SURROUNDINGS, len(boxes)), np.float32)
    rows, columns = (index.clip(1, RASTER_PX - 2) for index in raster_index(boxes[:, :2]))
    around = rows * RASTER_PX + columns + _HERE_WEST_SOUTH_EAST_NORTH
    rays = np.rint(np.arctan2(boxes[:, 1], boxes[:, 0]) * _RAYS / (2 * np.pi)).astype(int) % _RAYS
    steps = (np.hypot(boxes[:, 0], boxes[:, 1]) / RASTER_CELL_M).astype(int).clip(1, _RAY_PX - 1)
    on_rays = rays * _RAY_PX + steps
    seen = (_along_rays(memory.seen) > 0).astype(np.float32)
    seen_steps = seen.cumsum(1).take(on_rays).clip(4)
    half_widths = boxes[:, 3] / 2
    for line, (close, near, crossed, followed, eastward, northward) in zip(memory.lines, result, strict=True):
        if line.max() < _LINE_LEVEL:
            continue
        cells_away = cv2.distanceTransform((line < _LINE_LEVEL).view(np.uint8), cv2.DIST_L2, 3)
        here, west, south, east, north = cells_away.take(around) * RASTER_CELL_M
        gap = np.maximum(here - half_widths, 0)
        close[:], near[:] = np.exp(-gap / 8), np.exp(-gap / 35)
        eastward[:], northward[:] = (west - east, south - north) * near / (2 * RASTER_CELL_M)
        on_way = _along_rays(cells_away) * RASTER_CELL_M
        followed[:] = (np.exp(on_way / -25) * seen).cumsum(1).take(on_rays) / seen_steps
        touches = on_way < 4
        touches[:, :2] = False  # The line under the drone at the outset is not one that it crosses.
        touches[:, -1] = True  # No place lies beyond the last step.
        crossed[:] = touches.argmax(1)[rays] < steps
    return result.transpose(2, 0, 1)


def _along_rays(raster: Array) -> Array:
    """(rays, steps) from the origin, counter-clockwise from east."""
    return raster.take(_RAY_INDICES)


_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS
_RAY_POINTS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1)[:, None] * np.arange(_RAY_PX)[:, None] * RASTER_CELL_M
_RAY_INDICES = np.ravel_multi_index(raster_index(_RAY_POINTS.reshape(-1, 2)), (RASTER_PX,) * 2).reshape(_RAYS, _RAY_PX)


def history_row(position_en: Array, height_m: float, heading_deg: float, outset: Outset) -> Array:
    """One pose of the flight so far, relative to the outset."""
    right, forward = position_en @ en_from_rf(outset.heading_deg) / 200
    return np.array([*unit_en(heading_deg - outset.heading_deg), right, forward, height_m / 100], np.float32)


def carried_over(logits: Array, trust: float = 1) -> Array:
    """One utterance's verdict as the prior of the next, which can overturn it."""
    relative = logits - logits.max()
    return np.where(relative > IMPOSSIBLE / 2, trust * relative.clip(-14), IMPOSSIBLE).astype(np.float32)
