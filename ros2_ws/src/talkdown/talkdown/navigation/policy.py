"""What to do, given how likely each place is to be the goal. Training's student flies by the same rules."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from talkdown.arrays import Array
from talkdown.frames import unit_en
from talkdown.navigation.places import CELLS_EN, FIRST_LANDMARK
from talkdown.perception.boxes import distance_outside

_SHORTLIST = 12
_SAME_PLACE_M = 3.0
_OVER_M = 3.0
_WORTH_A_LOOK = 0.12
"""Unseen ground is searched while it is at least this likely, as a share of the best landmark's likelihood."""
_LEAST_TO_SEARCH = 0.03
_SURE = 0.65
"""Below this it asks, if it may."""
_LEAST_AFTER_ASKING = 0.3
"""An operator who takes questions would rather hear "not found" than be shown a guess less likely than this."""
_ABSENT_ODDS, _LEAST_ABSENT = 3.0, 0.6
"""It gives up unasked only when "nowhere" is this many times likelier than the best landmark, and this likely."""
_STAY_ODDS = 0.75
"""Two look-alikes can swap places with each new frame, so the one underneath wins a close call."""
_COST_PER_M = 1 / 900
_KEEP_TO_COURSE = 4.0
"""The concentration of a von Mises weight round `Leeway.course_deg`."""


class Step(Enum):
    SEARCH = "search"
    APPROACH = "approach"
    ASK = "ask"
    ARRIVE = "arrive"
    GIVE_UP = "give up"


@dataclass(frozen=True)
class Leeway:
    position_en: Array
    moves_left: int
    search_height_m: float
    may_ask: bool = False
    has_asked: bool = False
    reachable: Callable[[Array], bool] = lambda _en: True
    course_deg: float | None = None
    """The way to favour in a search."""


@dataclass(frozen=True)
class Choice:
    step: Step
    ranked: list[tuple[int, float]]
    """Landmarks at distinct places, with the chance that to hover over each is to be at the goal. Best first."""
    target_en: Array | None = None


def choose(logits: Array, boxes: Array, leeway: Leeway) -> Choice:
    """`boxes` are the landmarks in memory."""
    likelihood = np.exp(logits - logits.max())
    likelihood /= likelihood.sum()
    absent, unseen, landmarks = np.split(likelihood[: FIRST_LANDMARK + len(boxes)], [1, FIRST_LANDMARK])
    ranked = _rank(landmarks, boxes)
    best = ranked[0][1] if ranked else 0.0
    if leeway.moves_left > 1:
        vantage = _vantage(unseen, max(_LEAST_TO_SEARCH, _WORTH_A_LOOK * max(best, absent[0])), leeway)
        if vantage is not None:
            return Choice(Step.SEARCH, ranked, vantage)
    if best <= 0 or absent[0] + unseen.sum() > max(_ABSENT_ODDS * best, _LEAST_ABSENT):
        return Choice(Step.GIVE_UP, ranked)
    if leeway.may_ask and not leeway.has_asked and best < _SURE and leeway.moves_left > 0:
        return Choice(Step.ASK, ranked)
    if leeway.has_asked and best < _LEAST_AFTER_ASKING:
        return Choice(Step.GIVE_UP, ranked)
    for rank, (index, chance) in enumerate(ranked):
        over = np.hypot(*(boxes[index, :2] - leeway.position_en)) < max(_OVER_M, 0.3 * boxes[index, 3])
        if over and chance >= (_STAY_ODDS if leeway.moves_left else 0.4) * best:
            return Choice(Step.ARRIVE, [ranked.pop(rank), *ranked])
    if leeway.moves_left == 0:
        return Choice(Step.GIVE_UP, ranked)
    return Choice(Step.APPROACH, ranked, boxes[ranked[0][0], :2])


def _rank(likelihood: Array, boxes: Array) -> list[tuple[int, float]]:
    shortlist = np.argsort(-likelihood)[:_SHORTLIST]
    # A roof and its parts, or a field and its halves, are not rivals: hovering over one is being at the other.
    reaches = distance_outside(boxes[None, shortlist], boxes[shortlist, None, :2]) < _SAME_PLACE_M
    own = left = likelihood[shortlist]
    ranked: list[tuple[int, float]] = []
    while left.sum() > 0 and len(ranked) < 4:
        chances = reaches @ left
        best = int(np.argmax((chances + 0.5 * own) * (left > 0)))
        ranked.append((int(shortlist[best]), float(chances[best])))
        left = left * ~reaches[best]
    return ranked


@lru_cache(maxsize=4)
def _cover(height_m: float) -> Array:
    """How well each cell is seen from above each other."""
    east, north = CELLS_EN.T
    # A view is a square as wide as twice the height; what lies near its middle is seen whole, with its neighbours.
    return (1.7 - 1.5 * np.hypot(east[:, None] - east, north[:, None] - north) / height_m).clip(0, 1)


def _vantage(unseen: Array, least: float, leeway: Leeway) -> Array | None:
    """The reachable point from which most of the unseen likelihood comes into view, if that is worth a move."""
    if unseen.sum() < least:
        return None
    cover = _cover(leeway.search_height_m)
    gain = cover @ unseen
    ways = CELLS_EN - leeway.position_en
    ranges_m = np.hypot(*ways.T)
    wanted = unseen
    if leeway.course_deg is not None:
        wanted = unseen * np.exp(_KEEP_TO_COURSE * (ways @ unit_en(leeway.course_deg) / (ranges_m + 1) - 1))
    value = cover @ wanted * (1 - _COST_PER_M * ranges_m.clip(0, 700))
    order = np.argsort(-value)
    for index in order[gain[order] >= least]:
        if leeway.reachable(CELLS_EN[index]):
            # Many cells gain nearly alike, so the view is centred on what it is there to see.
            centre = np.average(CELLS_EN, 0, cover[index] * wanted)
            return centre if leeway.reachable(centre) else CELLS_EN[index]
    return None
