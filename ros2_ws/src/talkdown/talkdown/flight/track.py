"""The path flown."""

from collections import deque

from talkdown.frames import Pose

TrackPoint = tuple[float, float, float]
"""Latitude, longitude and height."""


class Track:
    SPACING_S = 0.5
    MAX_POINTS = 100_000
    """About 14 hours; older points are dropped."""

    def __init__(self) -> None:
        self._points: deque[TrackPoint] = deque(maxlen=self.MAX_POINTS)
        self._stamp_s = 0.0

    def add(self, pose: Pose, stamp_s: float) -> None:
        if not self._points or abs(stamp_s - self._stamp_s) >= self.SPACING_S - 1e-3:
            self._points.append((pose.lat, pose.lon, pose.height_m))
            self._stamp_s = stamp_s

    def points(self) -> list[TrackPoint]:
        return list(self._points.copy())
