"""Painting: flat colours with a height and a roughness, which `develop` turns into a photograph."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike

from talkdown.arrays import Array, Image
from talkdown_sim.town.geometry import Box
from talkdown_sim.town.palette import Rgb

METRES_PER_PIXEL = 0.3
_SUBPIXEL_BITS = 4
_HEIGHT_STEP_M = 0.1
_TILE_PX = 768
_CROWN_PX = 48


class Surface(NamedTuple):
    """The three textures run from 0 to 1."""

    height_m: float = 0.0
    grain: float = 0.1
    stains: float = 0.15
    earth: float = 0.0
    """Patches of soil or rust."""


class Canvas:
    def __init__(self, size_m: float, rng: np.random.Generator) -> None:
        self.side_px = round(size_m / METRES_PER_PIXEL)
        self._rng = rng
        self._rgb = np.zeros((self.side_px, self.side_px, 3), np.uint8)
        self._surface = np.zeros((self.side_px, self.side_px, 4), np.uint8)
        sun_rad = rng.uniform(0, math.tau)
        self._to_sun = np.array([math.cos(sun_rad), math.sin(sun_rad)])
        self._sunshine = rng.uniform(0.15, 1)
        self._crowns = [self._crown() for _ in range(24)]

    def light(self, downhill: Array) -> float:
        """The brightness of a roof slope that falls along a unit vector, as a factor."""
        return 1 + (0.07 + 0.12 * self._sunshine) * float(downhill @ self._to_sun)

    def fill(self, shape: Box | Array | shapely.Geometry, rgb: Rgb, surface: Surface | None = None) -> None:
        """Without `surface`, the paint takes the height and texture of what lies under it."""
        if isinstance(shape, shapely.Geometry):
            rings = [self._fixed(shapely.get_coordinates(ring)) for ring in shapely.get_rings(shapely.get_parts(shape))]
        else:
            rings = [self._fixed(shape.corners if isinstance(shape, Box) else shape)]
        cv2.fillPoly(self._rgb, rings, rgb, cv2.LINE_AA, _SUBPIXEL_BITS)
        if surface is not None:
            stored = (surface.height_m / _HEIGHT_STEP_M, 255 * surface.grain, 255 * surface.stains, 255 * surface.earth)
            cv2.fillPoly(self._surface, rings, stored, cv2.LINE_8, _SUBPIXEL_BITS)

    def lines(self, lines: Iterable[Array], rgb: Rgb, *, closed: bool = False) -> None:
        """Draws lines one pixel wide."""
        fixed = list(self._fixed(lines)) if isinstance(lines, np.ndarray) else [self._fixed(line) for line in lines]
        cv2.polylines(self._rgb, fixed, closed, rgb, 1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def tree(self, centre: Array, radius_m: float, rgb: Rgb) -> None:
        """A tree that would cross the canvas's edge is left out."""
        side = max(round(2 * radius_m / METRES_PER_PIXEL), 3)
        left, top = np.rint(self._pixels(centre) - (side - 1) / 2).astype(int)
        if min(left, top) < 0 or max(left, top) + side > self.side_px:
            return
        crown = cv2.resize(self._crowns[self._rng.integers(len(self._crowns))], (side, side))
        brightness, cover = crown[..., :1], crown[..., 1:2]
        window = np.s_[top : top + side, left : left + side]
        self._rgb[window] = np.minimum(
            self._rgb[window] * (1 - cover) + cover * brightness * np.array(rgb, np.float32), 255
        )
        self._surface[window][cover[..., 0] > 0.5] = (min(1.5 * radius_m, 9) / _HEIGHT_STEP_M, 150, 60, 0)

    def develop(self) -> Image:
        """Adds texture, shadow, the day's tone and haze, and the lens's blur. It uses the paint up."""
        rng = self._rng
        daylight = self._daylight()
        grain, stains = 0.18 * self._noise(0.55, 0.4), 0.15 * self._noise(1.35, 1.0)
        earth = np.clip(0.55 * self._noise(1.25, 0.8) + 0.15, 0, 1)
        soil = np.full((_TILE_PX, _TILE_PX, 3), rng.uniform(0.9, 1.1) * np.array([142, 116, 86]), np.uint8)
        photo = self._rgb
        for top in range(0, self.side_px, _TILE_PX):
            for left in range(0, self.side_px, _TILE_PX):
                window = np.s_[top : top + _TILE_PX, left : left + _TILE_PX]
                _, grainy, stained, earthy = (np.float32(1 / 255) * one for one in cv2.split(self._surface[window]))
                tile = np.s_[: grainy.shape[0], : grainy.shape[1]]
                bare = earthy * earth[tile]
                paint = cv2.blendLinear(self._rgb[window], soil[tile], 1 - bare, bare)
                gain = (1 + grainy * grain[tile] + stained * stains[tile]) * daylight[window]
                photo[window] = cv2.multiply(paint, cv2.merge([gain] * 3), scale=1 / 255, dtype=cv2.CV_8U)
        del self._surface, daylight
        saturation, haze = rng.uniform(0.72, 1.0), 0.12 * rng.random() ** 2
        tone = rng.uniform(0.9, 1.08) * rng.uniform(0.98, 1.02, (3, 1)) * (1 - haze)
        grading = np.hstack([tone * (saturation * np.eye(3) + (1 - saturation) / 3), haze * np.c_[[175, 182, 195]]])
        cv2.GaussianBlur(cv2.transform(photo, grading), (3, 3), rng.uniform(0.3, 0.55), photo)
        return photo

    def _pixels(self, en: ArrayLike) -> Array:
        return np.multiply(en, (1 / METRES_PER_PIXEL, -1 / METRES_PER_PIXEL)) + (self.side_px - 1) / 2

    def _fixed(self, en: ArrayLike) -> Array:
        return (self._pixels(en) * (1 << _SUBPIXEL_BITS)).astype(np.int32)

    def _daylight(self) -> Array:
        """How much light reaches each pixel, as 0 to 255: cast shadows, and the gloom at the foot of walls."""
        height = cv2.extractChannel(self._surface, 0)
        drop_per_px = METRES_PER_PIXEL / _HEIGHT_STEP_M / self._rng.uniform(0.2, 0.7)
        shadow_top = height
        for reach_px in (1, 2, 3, 6, 12):  # each pass extends the shadows of the passes before it
            right, down = np.rint(self._to_sun * (-reach_px, reach_px))
            shift = np.array([[1, 0, right], [0, 1, down]])
            moved = cv2.warpAffine(shadow_top, shift, height.shape, flags=cv2.INTER_NEAREST)
            shadow_top = cv2.max(shadow_top, cv2.subtract(moved, np.array([reach_px * drop_per_px])))
        shadow = cv2.GaussianBlur(cv2.compare(shadow_top, height, cv2.CMP_GT), (5, 5), 1.7 - self._sunshine)
        gloom = cv2.convertScaleAbs(cv2.subtract(cv2.blur(height, (9, 9)), height), alpha=12)
        return cv2.addWeighted(shadow, -0.18 - 0.42 * self._sunshine, gloom, -0.26, 255)

    def _noise(self, slope: float, finest_m: float) -> Array:
        """A seamless tile of unit variance, whose amplitude falls with frequency to the power `slope`."""
        frequency = np.hypot(np.fft.fftfreq(_TILE_PX)[:, None], np.fft.rfftfreq(_TILE_PX)) / METRES_PER_PIXEL
        amplitude = (frequency + 0.025) ** -slope * np.exp(-((frequency * finest_m) ** 2))
        real, imaginary = self._rng.standard_normal((2, *amplitude.shape), np.float32)
        noise = np.fft.irfft2(amplitude * (real + 1j * imaginary))
        return ((noise - noise.mean()) / noise.std()).astype(np.float32)

    def _crown(self) -> Array:
        """A tree's crown of sunlit tufts: brightness and cover."""
        rng, middle = self._rng, _CROWN_PX / 2
        crown = np.zeros((_CROWN_PX, _CROWN_PX, 2), np.float32)
        crown[..., 0] = 0.55
        sunward = self._to_sun * (1, -1)
        for reach in np.sqrt(np.linspace(1, 0, 46)):
            angle, radius = rng.uniform(0, math.tau), int(rng.integers(3, 7))
            outward = reach * np.array([math.cos(angle), math.sin(angle)])
            centre = middle + outward * (middle - radius)
            brightness = 1.15 - 0.25 * reach + 0.25 * outward @ sunward + rng.normal(0, 0.1)
            for offset, size, gain in ((0, radius, 0.68), (1.5, radius - 1, 1.05)):
                x, y = centre + offset * sunward
                cv2.circle(crown, (round(x), round(y)), size, (brightness * gain, 1), -1)
        cv2.circle(crown, (int(middle), int(middle)), 1, (1.1, 1), -1)
        crown[..., 1] = cv2.morphologyEx(crown[..., 1], cv2.MORPH_CLOSE, np.ones((5, 5)), borderValue=(0,))
        return cv2.GaussianBlur(crown, (3, 3), 0.7)
