"""What a flight's journal holds: what was said, each call to a navigator, and the guard's verdicts."""

from dataclasses import dataclass
from enum import Enum

from talkdown.frames import Waypoint
from talkdown.guard import FlightState, Ticket
from talkdown.navigation.decision import Decision

OPERATOR, DRONE = "operator", "drone"


@dataclass(frozen=True)
class Utterance:
    turn: int
    speaker: str
    text: str
    outcome: str = ""
    """Of a reply."""


class Call(Enum):
    INSTRUCT = "instruct"
    DECIDE = "decide"
    DESCRIBE = "describe"
    PLAN = "plan"


@dataclass(frozen=True)
class Consultation:
    """One call to a navigator. With the frames, these are all that it ever learns, so they replay it exactly."""

    turn: int
    kind: Call
    state: FlightState
    text: str = ""
    may_ask: bool = False
    answering: bool = False
    frame_stamp_s: float | None = None
    decision: Decision | None = None
    route: tuple[Waypoint, ...] = ()
    description: str = ""
    fault: str = ""
    latency_s: float = 0.0


@dataclass(frozen=True)
class Verdict:
    turn: int
    ticket: Ticket
    """A copy, as it stood."""


Entry = Utterance | Consultation | Verdict
