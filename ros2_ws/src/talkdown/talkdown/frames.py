"""Positions, headings and the conversions between them.

Latitude and longitude are WGS 84 degrees. Heights are metres above the take-off ground. Headings and bearings are
compass degrees: 0 is true north, 90 is east. `en` is metres (east, north); `rf` is metres (right, forward).
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Geod

from talkdown.arrays import Array

_WGS84 = Geod(ellps="WGS84")


class Located(Protocol):
    @property
    def lat(self) -> float: ...

    @property
    def lon(self) -> float: ...


@dataclass(frozen=True)
class Pose:
    lat: float
    lon: float
    height_m: float
    heading_deg: float
    roll_deg: float = 0.0
    """Positive with the right side down."""
    pitch_deg: float = 0.0
    """Positive with the nose up."""


@dataclass(frozen=True)
class Waypoint:
    lat: float
    lon: float
    height_m: float
    heading_deg: float


@dataclass(frozen=True)
class LocalFrame:
    """Metres east and north of a point (azimuthal equidistant)."""

    lat: float
    lon: float

    def to_en(self, lat: ArrayLike, lon: ArrayLike) -> Array:
        """Returns shape (..., 2)."""
        lat, lon = np.asarray(lat, float), np.asarray(lon, float)
        bearing, _, distance = _WGS84.inv(np.full_like(lon, self.lon), np.full_like(lat, self.lat), lon, lat)
        return unit_en(bearing) * np.asarray(distance)[..., None]

    def to_lat_lon(self, en: ArrayLike) -> Array:
        """Takes and returns shape (..., 2)."""
        en = np.asarray(en, float)
        distance = np.hypot(en[..., 0], en[..., 1])
        here_lon, here_lat = np.full_like(distance, self.lon), np.full_like(distance, self.lat)
        lon, lat, _ = _WGS84.fwd(here_lon, here_lat, bearing_deg(en), distance)
        return np.stack([lat, lon], axis=-1)


def way_en(start: Located, end: Located) -> Array:
    return LocalFrame(start.lat, start.lon).to_en(end.lat, end.lon)


def apart_m(one: Located, other: Located) -> float:
    """Over the ground."""
    return math.hypot(*way_en(one, other))


def unit_en(bearing: ArrayLike) -> Array:
    """The unit vector of a compass bearing in degrees."""
    angle = np.radians(bearing)
    return np.stack([np.sin(angle), np.cos(angle)], axis=-1)


def bearing_deg(en: ArrayLike) -> Array:
    en = np.asarray(en, float)
    return np.degrees(np.arctan2(en[..., 0], en[..., 1])) % 360 % 360  # Just west of north rounds up to 360.


def turn_deg(from_deg: ArrayLike, to_deg: ArrayLike) -> Array:
    """The shorter turn between two headings, positive clockwise."""
    return (np.subtract(to_deg, from_deg) + 180) % 360 - 180


def en_from_rf(heading_deg: float) -> Array:
    """The matrix that takes a (right, forward) column to (east, north)."""
    sin, cos = math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))
    return np.array([[cos, sin], [-sin, cos]])
