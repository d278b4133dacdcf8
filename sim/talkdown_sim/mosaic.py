"""Any view of a raster, warped from the tiles that it needs."""

import itertools
import math
from functools import lru_cache, partial

import cv2
import numpy as np
from rasterio.windows import Window

from talkdown.arrays import Array, Image
from talkdown_sim.raster import Raster

_SQUARE_TILE_PX, _WIDE_TILE_PX = np.array([256, 256]), np.array([1024, 64])
_NO_BOUNDS = np.empty((0, 3))
_KEPT_TILES = 128
"""25 MB, which holds a camera's view of the finest imagery."""
_MAX_READ_PER_VIEW_PIXEL = 8
_LEAST_OVERSAMPLING = 1.5
"""Tiles are at least this much finer than a view that shrinks them."""
_PIECE_PX = 2048
"""A larger view is made a piece at a time, since a patch may hold nine times its pixels."""
_EDGE_PX = 2
"""Read beyond the view, for interpolation."""


class Mosaic:
    """Reads no more of a file than a view covers, and no finer. Pixel centres lie at whole coordinates."""

    def __init__(self, raster: Raster) -> None:
        self._raster = raster
        self._tile = lru_cache(_KEPT_TILES)(partial(_read_tile, raster))

    def close(self) -> None:
        self._tile.cache_clear()
        self._raster.close()

    def view(self, source_from_view: Array, width: int, height: int, bounds: Array = _NO_BOUNDS) -> Image:
        """The raster as seen through a homography. It is black where there is no imagery.

        It is black too at each homogeneous pixel for which a row of `bounds @ pixel` is negative.
        """
        if max(width, height) <= _PIECE_PX:
            return self._warp(source_from_view, width, height, bounds)
        view = np.empty((height, width, 3), np.uint8)
        for top, left in itertools.product(range(0, height, _PIECE_PX), range(0, width, _PIECE_PX)):
            piece = view[top : top + _PIECE_PX, left : left + _PIECE_PX]
            shift = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
            piece[:] = self._warp(source_from_view @ shift, piece.shape[1], piece.shape[0], bounds @ shift)
        return view

    def _warp(self, source_from_view: Array, width: int, height: int, bounds: Array) -> Image:
        black = np.zeros((height, width, 3), np.uint8)
        if not np.isfinite(source_from_view).all():
            return black
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) - [0.5, 0.5, 0]
        seen = _clip(corners, bounds)
        size = self._raster.size
        extent = np.array([[1, 0, 0.5], [0, 1, 0.5], [-1, 0, size[0] - 0.5], [0, -1, size[1] - 0.5]])
        covered = _clip(seen, extent @ source_from_view)
        if len(covered) < 3 or (covered @ source_from_view[2]).min() <= 0:
            return black

        step = _source_step(source_from_view, covered.mean(axis=0))
        patch, valid, patch_from_source = self._patch(_project(source_from_view, covered), step, width * height)
        patch_from_view = patch_from_source @ source_from_view
        linear, nearest = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        view = cv2.warpPerspective(
            patch, patch_from_view, (width, height), flags=linear, borderMode=cv2.BORDER_REPLICATE
        )
        if valid is not None or not np.array_equal(covered, corners):
            valid = np.ones(patch.shape[:2], np.uint8) if valid is None else valid
            shown = cv2.warpPerspective(valid, patch_from_view, (width, height), flags=nearest)
            if not np.array_equal(seen, corners):
                ground = cv2.fillConvexPoly(np.zeros_like(shown), np.rint(seen[:, :2]).astype(np.int32), (255,))
                shown = cv2.bitwise_and(shown, ground)
            view = cv2.copyTo(view, shown, black)
        return np.asarray(view, np.uint8)

    def _patch(self, outline: Array, step: Array, view_px: int) -> tuple[Array, Array | None, Array]:
        """The upright part round an outline, averaged down by `step`; its mask; and the way from the raster to it."""
        low = np.maximum(np.floor(outline.min(axis=0) - _EDGE_PX * step), 0).astype(int)
        high = np.minimum(np.ceil(outline.max(axis=0) + _EDGE_PX * step + 1), self._raster.size).astype(int)
        step = np.maximum(step, math.sqrt((high - low).prod() / (_MAX_READ_PER_VIEW_PIXEL * view_px)))
        shrink = 2 ** max(math.floor(math.log2(min(*step, *(high - low)) / _LEAST_OVERSAMPLING)), 0)
        self._raster.check_view(high - low, shrink)
        first, end = low // shrink, -(-high // shrink)
        patch, valid = self._join(first, end, shrink)

        low, span = first * shrink, np.minimum(end * shrink, self._raster.size) - first * shrink
        patch_size = np.clip(np.rint(span / step), 1, 32_000).astype(int)
        if not np.array_equal(patch_size, end - first):
            patch = cv2.resize(patch, patch_size.tolist(), interpolation=cv2.INTER_AREA)
            if valid is not None:
                valid = cv2.resize(valid, patch_size.tolist(), interpolation=cv2.INTER_NEAREST_EXACT)
        scale = patch_size / span
        patch_from_source = np.diag([*scale, 1.0])
        patch_from_source[:2, 2] = (0.5 - low) * scale - 0.5
        return patch, valid, patch_from_source

    def _join(self, first: Array, end: Array, shrink: int) -> tuple[Array, Array | None]:
        """From one (column, row) of the shrunken raster up to another."""
        across, down = (_WIDE_TILE_PX if self._raster.in_rows else _SQUARE_TILE_PX).tolist()
        (left, top), (right, bottom) = first.tolist(), end.tolist()
        pixels, valid = np.empty((bottom - top, right - left, 3), np.uint8), None
        for row in range(top - top % down, bottom, down):
            for column in range(left - left % across, right, across):
                tile, tile_valid = self._tile(column, row, across, down, shrink)
                part = np.s_[max(top - row, 0) : bottom - row, max(left - column, 0) : right - column]
                place = np.s_[max(row - top, 0) : row + down - top, max(column - left, 0) : column + across - left]
                pixels[place] = tile[part]
                if tile_valid is not None:
                    valid = np.ones(pixels.shape[:2], np.uint8) if valid is None else valid
                    valid[place] = tile_valid[part] > 0
        return pixels, valid


def _read_tile(raster: Raster, left: int, top: int, across: int, down: int, shrink: int) -> tuple[Image, Array | None]:
    window = Window(left * shrink, top * shrink, across * shrink, down * shrink)
    return raster.read(window.crop(*raster.size[::-1]), shrink)


def _clip(polygon: Array, half_planes: Array) -> Array:
    """The part of a convex polygon of homogeneous points on which every `plane @ point` is 0 or more."""
    for plane in half_planes:
        side = polygon @ plane
        if (side >= 0).all():
            continue
        kept = []
        for index in range(len(polygon)):
            before, point = polygon[index - 1], polygon[index]
            if side[index - 1] * side[index] < 0:
                kept.append(before + (point - before) * side[index - 1] / (side[index - 1] - side[index]))
            if side[index] >= 0:
                kept.append(point)
        polygon = np.reshape(kept, (-1, 3))
    return polygon


def _project(homography: Array, points: Array) -> Array:
    mapped = points @ homography.T
    return mapped[:, :2] / mapped[:, 2:]


def _source_step(source_from_view: Array, point: Array) -> Array:
    """How many of the file's columns and rows one pixel of the view spans; 1 where interpolation is enough."""
    here, *neighbours = _project(source_from_view, point + np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]]))
    step = np.linalg.norm(np.array(neighbours) - here, axis=0)
    return np.where(step < 1.3, 1.0, step)
