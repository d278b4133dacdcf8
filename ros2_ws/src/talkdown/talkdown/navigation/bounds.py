"""What a navigator is told of the guard's limits, so that it searches where it may fly."""

from collections.abc import Callable
from dataclasses import dataclass

from talkdown.frames import LocalFrame
from talkdown.limits import MAX_HEIGHT_M, MIN_HEIGHT_M


@dataclass(frozen=True)
class Bounds:
    min_height_m: float = MIN_HEIGHT_M
    max_height_m: float = MAX_HEIGHT_M
    home: LocalFrame | None = None
    allows: Callable[[float, float], bool] = lambda _lat, _lon: True

    def nearest_height_m(self, height_m: float) -> float:
        return min(max(height_m, self.min_height_m), self.max_height_m)
