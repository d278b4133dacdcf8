"""Every direction and distance that a text mentions. What each one refers to is for the navigator to decide."""

from dataclasses import dataclass
from enum import Enum

from talkdown.dialog.body import BODY_RULES
from talkdown.dialog.clockface import CLOCK_RULES
from talkdown.dialog.compass import COMPASS_RULES
from talkdown.dialog.distances import DISTANCE_RULES
from talkdown.dialog.mentions import find_mentions
from talkdown.dialog.text import normalise

__all__ = ["Direction", "Distance", "Kind", "find_directions", "find_distances", "normalise"]


class Kind(Enum):
    COMPASS = "compass"
    CLOCK = "clock"
    BODY = "body"


@dataclass(frozen=True)
class Direction:
    start: int
    end: int
    """`normalise(text)[start:end]` is the mention."""
    degrees: float
    """Clockwise: from north in [0, 360) for COMPASS, and from the nose in (-180, 180] for CLOCK and BODY."""
    kind: Kind


@dataclass(frozen=True)
class Distance:
    start: int
    end: int
    metres: float
    """The middle, if the mention is a range."""


_RULES = {Kind.CLOCK: CLOCK_RULES, Kind.COMPASS: COMPASS_RULES, Kind.BODY: BODY_RULES}
_KINDS = {rule: kind for kind, rules in _RULES.items() for rule in rules}


def find_directions(text: str) -> list[Direction]:
    return [Direction(start, end, degrees, _KINDS[rule]) for start, end, degrees, rule in find_mentions(text, _KINDS)]


def find_distances(text: str) -> list[Distance]:
    return [Distance(start, end, metres) for start, end, metres, _ in find_mentions(text, DISTANCE_RULES)]
