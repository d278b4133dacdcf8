"""Where the drone may be sent."""

from dataclasses import dataclass

from talkdown import limits
from talkdown.guard.fence import Fence


@dataclass(frozen=True)
class Envelope:
    max_range_m: float = limits.MAX_RANGE_M
    min_height_m: float = limits.MIN_HEIGHT_M
    max_height_m: float = limits.MAX_HEIGHT_M
    fence: Fence | None = None
