"""A north-up picture of a flight: its track on the imagery, what was detected, and the chosen landmark."""

import io
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import PIL.Image
import pymupdf_fonts
import shapely
from numpy.typing import ArrayLike
from PIL import ImageDraw, ImageFont

from talkdown.arrays import Array, Image
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown.navigation.decision import Candidate
from talkdown.perception.boxes import corners as box_corners
from talkdown.perception.observations import Detections
from talkdown_sim.scene import Scene

MAP_WIDTH_PX, MAP_HEIGHT_PX = 1000, 700
_OVERSAMPLING = 2
"""Pillow draws no smooth lines, so the marks are drawn larger and then reduced."""
_MIN_SPAN_M = 170.0
_MARGIN_PX = 24
_CAPTION_PX, _CAPTION_LINES = 21, 6
_MIN_SCORE = 0.3

_Rgb = tuple[int, int, int]
_DARK: _Rgb = (18, 22, 28)
_BACKGROUND: _Rgb = (46, 52, 60)
_WHITE: _Rgb = (255, 255, 255)
TRACK_RGB: _Rgb = (255, 92, 60)
CHOSEN_RGB: _Rgb = (255, 214, 40)


def draw_flight(
    scene: Scene | None,
    track: Sequence[Sequence[float]],
    detections: Sequence[Detections],
    chosen: Candidate | None,
    caption: str,
) -> Image:
    """`track` holds (lat, lon, height_m) points. The caption goes in a band below the map."""
    if len(track) == 0:
        raise InputError("the flight has no track to draw")
    track_lat_lon = np.asarray(track, float)[:, :2]
    view = _View.around(np.vstack([track_lat_lon, *([chosen.corners] if chosen else [])]))
    sheet = _Sheet(view.ground(scene))
    for corners in _distinct_boxes(view, detections):
        sheet.polygon(corners, (*_WHITE, 130), 1)
    if chosen:
        corners = view.pixels(chosen.corners)
        sheet.polygon(corners, (*_DARK, 140), 6)
        sheet.polygon(corners, CHOSEN_RGB, 3, fill=(*CHOSEN_RGB, 30))
    path = view.pixels(track_lat_lon)
    _draw_track(sheet, path)
    if chosen:
        _draw_name(sheet, chosen.name, corners, path)
    _draw_scale(sheet, view.metres_per_px)
    _draw_north(sheet)
    return np.vstack([sheet.image(), _caption_band(caption)])


@dataclass(frozen=True)
class _View:
    origin: LocalFrame
    metres_per_px: float

    @classmethod
    def around(cls, lat_lon: Array) -> "_View":
        first = LocalFrame(*lat_lon[0])
        en = first.to_en(*lat_lon.T)
        low, high = en.min(axis=0), en.max(axis=0)
        fitting = ((high - low) / (MAP_WIDTH_PX, MAP_HEIGHT_PX)).max() * 1.5
        return cls(LocalFrame(*first.to_lat_lon((low + high) / 2)), max(fitting, _MIN_SPAN_M / MAP_HEIGHT_PX))

    @property
    def _middle_px(self) -> Array:
        return np.array([MAP_WIDTH_PX - 1, MAP_HEIGHT_PX - 1]) / 2

    def pixels(self, lat_lon: ArrayLike) -> Array:
        lat_lon = np.asarray(lat_lon, float)
        return self.origin.to_en(lat_lon[..., 0], lat_lon[..., 1]) * (1, -1) / self.metres_per_px + self._middle_px

    def ground(self, scene: Scene | None) -> Image:
        ground = np.full((MAP_HEIGHT_PX, MAP_WIDTH_PX, 3), _BACKGROUND, np.uint8)
        if scene is not None:
            step_m, (x, y) = self.metres_per_px, self._middle_px
            en_from_pixel = np.array([[step_m, 0, -step_m * x], [0, -step_m, step_m * y], [0, 0, 1]])
            photo = scene.render(self.origin, en_from_pixel, MAP_WIDTH_PX, MAP_HEIGHT_PX)
            np.copyto(ground, photo, where=photo.any(axis=-1, keepdims=True))
        return ground


class _Sheet:
    """Smooth, translucent marks over an image, in that image's pixels."""

    def __init__(self, image: Image) -> None:
        enlarged = cv2.resize(image, None, fx=_OVERSAMPLING, fy=_OVERSAMPLING, interpolation=cv2.INTER_CUBIC)
        self._image = PIL.Image.fromarray(enlarged)
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def image(self) -> Image:
        return np.array(self._image.reduce(_OVERSAMPLING))

    def line(self, points: ArrayLike, colour: tuple[int, ...], width_px: int) -> None:
        self._draw.line(self._enlarged(points), colour, width_px * _OVERSAMPLING, joint="curve")

    def polygon(
        self, points: Array, colour: tuple[int, ...], width_px: int, fill: tuple[int, ...] | None = None
    ) -> None:
        if fill:
            self._draw.polygon(self._enlarged(points), fill)
        self.line([*points, *points[:2]], colour, width_px)

    def disc(self, centre: Array, radius_px: float, colour: tuple[int, ...]) -> None:
        self._draw.ellipse(self._enlarged([centre - radius_px, centre + radius_px]), colour)

    def panel(self, centre: Array, size_px: ArrayLike, colour: tuple[int, ...]) -> None:
        half = np.divide(size_px, 2)
        self._draw.rounded_rectangle(self._enlarged([centre - half, centre + half]), 6 * _OVERSAMPLING, colour)

    def text(self, centre: Array, text: str, size_px: int, colour: _Rgb) -> None:
        self._draw.text(self._enlarged([centre])[0], text, colour, _font(size_px * _OVERSAMPLING), anchor="mm")

    def tag(self, centre: Array, text: str, ink: _Rgb, paper: tuple[int, ...]) -> None:
        """A short label, nudged so that it stays on the map."""
        size = np.array([_font(16).getlength(text) + 18, 26])
        centre = np.clip(centre, size / 2 + 4, (MAP_WIDTH_PX, MAP_HEIGHT_PX) - size / 2 - 4)
        self.panel(centre, size, paper)
        self.text(centre, text, 16, ink)

    @staticmethod
    def _enlarged(points: ArrayLike) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (np.add(points, 0.5) * _OVERSAMPLING).tolist()]


@cache
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO(pymupdf_fonts.myfont("figo")), size_px)  # FiraGO, for its many scripts


def _distinct_boxes(view: _View, detections: Sequence[Detections]) -> Array:
    """Corners in pixels, shape (n, 4, 2). A thing seen from several places keeps only its surest box."""
    found, scores = [np.empty((0, 4, 2))], [np.empty(0)]
    for frame in detections:
        sure = frame.scores >= _MIN_SCORE
        if sure.any():
            corners_en = box_corners(frame.boxes[sure])
            found.append(view.pixels(LocalFrame(frame.pose.lat, frame.pose.lon).to_lat_lon(corners_en)))
            scores.append(frame.scores[sure])
    corners = np.concatenate(found)[np.argsort(-np.concatenate(scores), kind="stable")]
    boxes = shapely.polygons(corners)
    index, kept = shapely.STRtree(boxes), np.ones(len(boxes), bool)
    for number, box in enumerate(boxes):
        if kept[number]:
            weaker = index.query(box)
            weaker = weaker[(weaker > number) & kept[weaker]]
            shared = shapely.area(shapely.intersection(box, boxes[weaker]))
            kept[weaker[shared > 0.4 * np.maximum(box.area, shapely.area(boxes[weaker]))]] = False
    return corners[kept]


def _draw_track(sheet: _Sheet, path: Array) -> None:
    start, end = path[0], path[-1]
    line = shapely.LineString([start, *path]).simplify(0.2)
    sheet.line(line.coords, (*_DARK, 150), 8)
    sheet.line(line.coords, TRACK_RGB, 4)
    for along_px in np.linspace(0, line.length, min(int(line.length / 110), 30) + 2)[1:-1]:
        behind, tip = shapely.get_coordinates(shapely.line_interpolate_point(line, [along_px - 1, along_px]))
        ahead = tip - behind
        side = ahead[::-1] * (7, -7)
        sheet.polygon(np.array([tip + 8 * ahead, tip - 7 * ahead + side, tip - 7 * ahead - side]), _DARK, 1, TRACK_RGB)
    for centre, rings in ((start, ((10, _DARK), (8, _WHITE))), (end, ((12, _DARK), (10.5, _WHITE), (7.5, TRACK_RGB)))):
        for radius_px, colour in rings:
            sheet.disc(centre, radius_px, colour)
    if math.dist(start, end) > 40:
        sheet.tag(start + np.array([0, 30 if end[1] <= start[1] else -30]), "start", _WHITE, (*_DARK, 215))


def _draw_name(sheet: _Sheet, name: str, corners: Array, path: Array) -> None:
    """Above or below the landmark, whichever keeps farther from the track."""
    x = corners[:, 0].mean()
    places = np.array([[x, corners[:, 1].min() - 22], [x, corners[:, 1].max() + 22]])
    clearance = shapely.distance(shapely.points(places), shapely.LineString([path[0], *path]))
    sheet.tag(places[clearance.argmax()], "".join(_wrapped(name, 16, 400, 1)), _DARK, CHOSEN_RGB)


def _draw_scale(sheet: _Sheet, metres_per_px: float) -> None:
    most_m = 200 * metres_per_px
    decade_m = 10 ** math.floor(math.log10(most_m))
    length_m = max(step * decade_m for step in (1, 2, 5) if step * decade_m <= most_m)
    half_px = length_m / metres_per_px / 2
    centre = np.array([_MARGIN_PX + 14 + half_px, MAP_HEIGHT_PX - _MARGIN_PX - 22])
    sheet.panel(centre, (2 * half_px + 28, 44), (*_DARK, 200))
    sheet.line(centre + np.array([[-half_px, 5], [-half_px, 12], [half_px, 12], [half_px, 5]]), _WHITE, 2)
    sheet.text(centre - (0, 5), f"{length_m:g} m" if length_m < 1000 else f"{length_m / 1000:g} km", 16, _WHITE)


def _draw_north(sheet: _Sheet) -> None:
    centre = np.array([MAP_WIDTH_PX - _MARGIN_PX - 28, _MARGIN_PX + 28])
    sheet.disc(centre, 28, (*_DARK, 200))
    sheet.polygon(centre + np.array([[0, -21], [8, 0], [0, -5], [-8, 0]]), _WHITE, 1, fill=_WHITE)
    sheet.text(centre + np.array([0, 12]), "N", 16, _WHITE)


def _wrapped(text: str, size_px: int, width_px: float, max_lines: int) -> list[str]:
    """Lines that fit a width, with an ellipsis where the text had to be cut."""
    most_chars = int(width_px / size_px * 2.4)
    paragraphs = [
        "".join(char if unicodedata.category(char) not in ("Cc", "Cs") else " " for char in paragraph)
        for paragraph in text[: 2 * most_chars * max_lines].strip().splitlines()
    ]
    for chars in range(most_chars, 0, -3):
        lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, chars)]
        if len(lines) > max_lines:
            lines[max_lines - 1 :] = [lines[max_lines - 1] + " …"]
        if all(_font(size_px).getlength(line) <= width_px for line in lines):
            break
    return lines


def _caption_band(caption: str) -> Image:
    lines = _wrapped(caption, _CAPTION_PX, MAP_WIDTH_PX - 2 * _MARGIN_PX, _CAPTION_LINES)
    pitch_px = 30
    band = PIL.Image.new("RGB", (MAP_WIDTH_PX, pitch_px * (len(lines) + 1) if lines else 0), _DARK)
    for number, line in enumerate(lines, 1):
        ImageDraw.Draw(band).text((_MARGIN_PX, number * pitch_px), line, _WHITE, _font(_CAPTION_PX), anchor="lm")
    return np.array(band).reshape(-1, MAP_WIDTH_PX, 3)
