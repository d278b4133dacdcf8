"""Every direction and distance that a text mentions. What each one refers to is for the navigator to decide."""

import re
from dataclasses import dataclass
from enum import Enum

from talkdown.dialog.body import BODY_RULES
from talkdown.dialog.clockface import CLOCK_RULES
from talkdown.dialog.compass import COMPASS_RULES
from talkdown.dialog.distances import DISTANCE_RULES
from talkdown.dialog.mentions import find_mentions
from talkdown.dialog.text import normalise

__all__ = [
    "Direction",
    "Distance",
    "Kind",
    "bearings_deg",
    "find_directions",
    "find_distances",
    "normalise",
    "opening_course_deg",
]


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
_STEERS = re.compile(
    r"\b(?:turn|turning|face|rotate|swing|bear|veer|go|fly|move|head|proceed|continue|travel|carry on|keep going|then)"
    r"(?: (?:to|towards?|into|in|the|your|a|little|bit|direction|of|due|just|directly|hard|sharp|straight))* $"
)
_STEERS_ITSELF = re.compile(r"(?:turn|spin|bear|veer|u[ -]?turn|about[ -]|do a|make a|180)")
_DESCRIBES = re.compile(r"(?<=ern)|(?<=most)| (?:side )?of (?!you|here)| (?:one|end|edge|corner)\b")
_AFTERWARDS = re.compile(r"\b(?:then|again|after|until|till|there|another)\b")
_LEAD_IN_CHARS = 40


def find_directions(text: str) -> list[Direction]:
    mentions = find_mentions(text, tuple(_KINDS))
    return [Direction(start, end, degrees, _KINDS[rule]) for start, end, degrees, rule in mentions]


def bearings_deg(text: str, directions: list[Direction], heading_deg: float) -> list[float]:
    """The compass bearing of each of the directions of a normalised text.

    Orders add up: in "turn right and go straight ahead", ahead is where the nose points after the turn. Other
    directions, and those by the clock, are as the operator sees them now.
    """
    bearings, course_deg = [], heading_deg
    last: Direction | None = None
    for direction in directions:
        steers = _steers(text, direction)
        if direction.kind is Kind.COMPASS:
            bearings.append(direction.degrees)
        elif steers and last and _restates(text, last, direction):
            bearings.append(course_deg)
        else:
            from_course = steers and (direction.kind is Kind.BODY or direction.degrees == 0)
            bearings.append(((course_deg if from_course else heading_deg) + direction.degrees) % 360)
        if steers:
            course_deg, last = bearings[-1], direction
    return bearings


def opening_course_deg(text: str, heading_deg: float) -> float | None:
    """The way to set off: as first ordered, or straight on if no direction is named. Else None."""
    text = normalise(text)
    directions = find_directions(text)
    bearings = zip(directions, bearings_deg(text, directions, heading_deg), strict=True)
    return next((bearing for each, bearing in bearings if _steers(text, each)), None) if directions else heading_deg


def _steers(text: str, direction: Direction) -> bool:
    """Whether it is a way to turn or to fly, rather than where something lies."""
    if _DESCRIBES.match(text, direction.end):
        return False
    lead_in = _STEERS.search(text, max(0, direction.start - _LEAD_IN_CHARS), direction.start)
    return bool(lead_in or _STEERS_ITSELF.match(text, direction.start))


def _restates(text: str, first: Direction, second: Direction) -> bool:
    """As in "turn left, and go left until the road"."""
    alike = Kind.COMPASS is not first.kind and abs(first.degrees - second.degrees) <= 30
    return alike and not _AFTERWARDS.search(text, first.end, second.end + len(" again"))


def find_distances(text: str) -> list[Distance]:
    return [Distance(start, end, metres) for start, end, metres, _ in find_mentions(text, DISTANCE_RULES)]
