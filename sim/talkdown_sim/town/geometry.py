"""Plane shapes of the town, in metres east and north of its centre on the UTM grid."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import LineString, Polygon

from talkdown.arrays import Array


@dataclass(frozen=True)
class Box:
    """A turned rectangle with axes of its own: `u` along its length and `v` to the left, in metres from its centre."""

    east: float
    north: float
    length: float
    width: float
    angle_rad: float

    @classmethod
    def around(cls, polygon: Polygon) -> "Box":
        (east, north), (length, width), angle_deg = cv2.minAreaRect(outline(polygon).astype(np.float32))
        if width > length:
            length, width, angle_deg = width, length, angle_deg + 90
        return cls(east, north, length, width, math.radians(angle_deg % 180))

    @classmethod
    def inside(cls, polygon: Polygon) -> "Box":
        """A large box within the polygon; it has no size if the polygon curls round its own centroid."""
        outer, middle = cls.around(polygon), polygon.centroid
        frame = cls(middle.x, middle.y, 0, 0, outer.angle_rad)
        if not polygon.contains(middle):
            return frame
        uv = (shapely.get_coordinates(polygon.segmentize(1.0)) - frame.centre) @ frame.axes.T
        at_an_end = np.abs(uv[:, 0]) - outer.length / 2 > np.abs(uv[:, 1]) - outer.width / 2
        u, v = uv[at_an_end, 0], uv[~at_an_end, 1]
        back, front = u[u <= 0].max(initial=uv[:, 0].min()), u[u >= 0].min(initial=uv[:, 0].max())
        right, left = v[v <= 0].max(initial=uv[:, 1].min()), v[v >= 0].min(initial=uv[:, 1].max())
        return frame.part((back + front) / 2, (right + left) / 2, front - back, left - right).lengthwise()

    @property
    def centre(self) -> Array:
        return np.array([self.east, self.north])

    @property
    def axes(self) -> Array:
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def corners(self) -> Array:
        return self.at_share([[-1, -1], [1, -1], [1, 1], [-1, 1]])

    @property
    def polygon(self) -> Polygon:
        return shapely.polygons(self.corners)

    def at(self, uv: ArrayLike) -> Array:
        return np.asarray(uv) @ self.axes + (self.east, self.north)

    def at_share(self, uv: ArrayLike) -> Array:
        """Like `at`, with the sides at -1 and 1."""
        return self.at(np.multiply(uv, (self.length / 2, self.width / 2)))

    def part(self, u: float, v: float, length: float, width: float, turn_rad: float = 0.0) -> "Box":
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        east, north = self.east + u * cos - v * sin, self.north + u * sin + v * cos
        return Box(east, north, length, width, self.angle_rad + turn_rad)

    def inset(self, margin_m: float) -> "Box":
        return self.part(0, 0, max(self.length - 2 * margin_m, 0), max(self.width - 2 * margin_m, 0))

    def turned(self) -> "Box":
        """The same rectangle with length and width swapped."""
        return self.part(0, 0, self.width, self.length, math.pi / 2)

    def lengthwise(self) -> "Box":
        return self if self.length >= self.width else self.turned()

    def slices(self, count: int) -> list["Box"]:
        step = self.length / max(count, 1)
        return [self.part((index + 0.5) * step - self.length / 2, 0, step, self.width) for index in range(count)]

    def ribs(self, spacing_m: float) -> Array:
        """Segments across the box, shape (n, 2, 2)."""
        u = np.arange((spacing_m - self.length) / 2, self.length / 2, spacing_m)
        ends = np.empty((len(u), 2, 2))
        ends[..., 0], ends[..., 1] = u[:, None], (-self.width / 2, self.width / 2)
        return self.at(ends)

    def oval(self) -> Array:
        angles = np.linspace(0, math.tau, 28, endpoint=False)
        return self.at_share(np.stack([np.cos(angles), np.sin(angles)], axis=-1))


def outline(polygon: Polygon) -> Array:
    return shapely.get_coordinates(polygon.exterior)


def pieces(geometry: shapely.Geometry, min_area_m2: float = 1.0) -> list[Polygon]:
    """A geometry's polygons, in an order that does not depend on the GEOS release."""
    found = [part for part in shapely.get_parts(geometry) if part.area >= min_area_m2]
    return sorted(found, key=lambda part: part.bounds)


def cut(polygon: Polygon, frame: Box, u: float) -> list[Polygon]:
    """The pieces on either side of a line across `frame`."""
    reach = polygon.length
    halves = (frame.part(u + side * reach, 0, 2 * reach, 2 * reach).polygon for side in (-1, 1))
    return [piece for half in halves for piece in pieces(polygon.intersection(half))]


def box_on(line: LineString, along_m: float, length: float, width: float) -> Box:
    """A box centred on a line and turned along it."""
    stations = np.clip([along_m - 1, along_m, along_m + 1], 0, line.length)
    behind, here, ahead = shapely.get_coordinates(shapely.line_interpolate_point(line, stations))
    return Box(here[0], here[1], length, width, math.atan2(ahead[1] - behind[1], ahead[0] - behind[0]))
