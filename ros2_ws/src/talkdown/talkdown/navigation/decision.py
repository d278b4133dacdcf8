"""What a navigator proposes."""

from dataclasses import dataclass
from enum import Enum

from talkdown.frames import Waypoint


class Action(Enum):
    MOVE = "move"
    """Fly to `waypoint`, then decide again on a frame taken there."""
    ARRIVED = "arrived"
    ASK = "ask"
    """Hold; `message` is the question, and the next instruction answers it."""
    NOT_FOUND = "not_found"


@dataclass(frozen=True)
class Candidate:
    name: str
    """As the drone would say it after "the": "long blue roof"."""
    lat: float
    lon: float
    corners: tuple[tuple[float, float], ...]
    """Four (lat, lon) pairs."""
    probability: float


@dataclass(frozen=True)
class Decision:
    action: Action
    message: str
    """One short sentence for the operator."""
    waypoint: Waypoint | None = None
    chosen: Candidate | None = None
    """The landmark that the drone is over or flying to; None while it searches."""
    candidates: tuple[Candidate, ...] = ()
    """The likeliest landmarks, best first."""
