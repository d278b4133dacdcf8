"""How a turn is going, and how it ended."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from talkdown.guard import Cause
from talkdown.navigation.decision import Candidate
from talkdown.perception.observations import Detections

_NOTHING = np.empty(0, np.float32)


class Outcome(str, Enum):
    ARRIVED = "arrived"
    HOLDING = "holding"
    LANDED = "landed"
    ASKED = "asked"
    NOT_FOUND = "not_found"
    REFUSED = "refused"
    FAILED = "failed"

    @property
    def done(self) -> bool:
        """Whether the operator got what they asked for."""
        return self in (Outcome.ARRIVED, Outcome.HOLDING, Outcome.LANDED)


class Shortfall(Enum):
    """Why a turn fell short, where the guard has no `Cause` for it."""

    NOT_UNDERSTOOD = "not_understood"
    NEEDS_ANSWER = "needs_answer"
    NEEDS_CONFIRMATION = "needs_confirmation"
    NOT_FOUND = "not_found"
    OUT_OF_MOVES = "out_of_moves"
    FAULT = "fault"
    """Of a camera, a back end or a node."""


@dataclass(frozen=True)
class TurnResult:
    outcome: Outcome
    message: str
    cause: Cause | Shortfall | None = None
    """None where the turn did all that it was asked."""
    moves: int = 0
    """Waypoints reached in this turn."""
    chosen: Candidate | None = None
    seen: tuple[Detections, ...] = ()
    """A `sketch` of each look of this turn."""


def sketch(detections: Detections) -> Detections:
    """Without what only a navigator reads, which is nearly all of its memory."""
    return replace(detections, features=_NOTHING, lines=_NOTHING, image_features=_NOTHING)


@dataclass(frozen=True)
class Progress:
    message: str
    """What the drone is doing, for the operator."""
    moves: int
    distance_remaining_m: float
