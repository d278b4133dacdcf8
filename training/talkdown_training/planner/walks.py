"""Random routes over a map, with the facts from which directions for them can be worded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from scipy.spatial import KDTree

from talkdown.arrays import Array
from talkdown.frames import bearing_deg
from talkdown.streets.gazetteer import Gazetteer, Naming
from talkdown.streets.kinds import kinds_of
from talkdown.streets.layout import Layout, Shape
from talkdown.streets.place_features import sight_places
from talkdown.streets.words import split_words

_BLOCKS_IN_A_LEG = (1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7)
_STRAIGHT_DEG, _TURN_DEG = 35, (55, 130)
_DISTINCT_M = 30.0
"""Nearer junctions could be counted as one or as two, so they are not counted."""
_ROADSIDE_M = 22.0


@dataclass(frozen=True)
class Landmark:
    """The first along its leg that `words` could mean."""

    words: str
    is_kind: bool
    side: str
    along_m: float
    """From the start of the leg."""


@dataclass(frozen=True)
class Leg:
    """A stretch straight on to a junction. A count includes that junction, and is 0 if it could mislead."""

    blocks: list[int]
    length_m: float
    bearing_deg: float
    street: str
    junctions: int
    lights: int
    is_tee: bool
    cross_street: str
    """The one turned into, or else any; empty if the leg has met it before."""
    corner: Landmark | None
    roadside: Landmark | None
    turn: str = ""
    """Left or right; empty on the last leg."""
    openings: int = 0
    """On the side of the turn."""


@dataclass(frozen=True)
class Walk:
    legs: list[Leg]
    start_step: int
    """Which node of the first block it starts at."""


class Walker:
    def __init__(self, layout: Layout, gazetteer: Gazetteer, allowed: Sequence[int] | None = None) -> None:
        """`allowed` are the blocks to keep to."""
        self.layout, self._gazetteer = layout, gazetteer
        self._blocks = sorted(range(len(layout.paths)) if allowed is None else allowed)
        self._allowed = set(self._blocks)
        self._known_exits: dict[int, list[tuple[int, float]]] = {}
        places = layout.graph.places
        self._places = KDTree(layout.graph.frame.to_en([p.lat for p in places], [p.lon for p in places]))

    def walk(self, rng: Random, turns: int, longest_m: float = math.inf) -> Walk | None:
        """None if this try ran into a dead end or its own track, or ran too long."""
        layout, block = self.layout, rng.choice(self._blocks)
        start_step = rng.randrange(len(layout.paths[block]) - 1) if rng.random() < 0.8 else 0
        from_m = self._stops_m(block)[start_step]
        if layout.length_m[block] - from_m < 20:
            return None
        legs, visited = [], [layout.start[block]]
        for number in range(turns + 1):
            blocks = [block]
            for _ in range(rng.choice(_BLOCKS_IN_A_LEG) - 1):
                onward = [to for to, deg in self._exits(blocks[-1]) if abs(deg) < _STRAIGHT_DEG + 10]
                blocks += onward if len(onward) == 1 and self._is_straight(blocks[-1], onward[0]) else []
            visited += list(layout.end[blocks])
            if len(set(visited)) < len(visited) or not self._allowed.issuperset(blocks):
                return None
            side = rng.choice((-1, 1)) if number < turns else 0
            ways = [(to, side * deg) for to, deg in self._exits(blocks[-1]) if side * deg > _STRAIGHT_DEG]
            if side and not (len(ways) == 1 and _TURN_DEG[0] < ways[0][1] < _TURN_DEG[1]):
                return None
            block = ways[0][0] if side else -1
            legs.append((blocks, from_m if number == 0 else 0.0, side, block))
        if sum(layout.length_m[blocks].sum() for blocks, *_ in legs) - from_m > longest_m:
            return None
        return Walk([self._describe(rng, *leg) for leg in legs], start_step)

    def nodes(self, walk: Walk, last_leg_m: float) -> list[int]:
        """The route, if it ends this far along its last leg."""
        layout, last = self.layout, walk.legs[-1]
        blocks, left_m = list(last.blocks), last.length_m - last_leg_m
        while len(blocks) > 1 and left_m > layout.length_m[blocks[-1]] - 3:
            left_m -= layout.length_m[blocks.pop()]
        _, stops = layout.stops_of(np.array(blocks[-1:]))
        miss_m = np.hypot(layout.length_m[blocks[-1]] - left_m - layout.stop_along_m[stops], layout.stop_aside_m[stops])
        goal = stops[miss_m.argmin()]
        paths = [layout.paths[block] for leg in walk.legs[:-1] for block in leg.blocks]
        paths += [layout.paths[block] for block in blocks]
        paths[-1] = paths[-1][: layout.stop_steps[goal] + 1]
        nodes = [paths[0][0]]
        for path in [*paths, [int(layout.stop_node[goal])]]:
            nodes += layout.connect(nodes[-1], path[0]) + path[1:]
        return nodes[walk.start_step :]

    def heading_deg(self, walk: Walk) -> float:
        en = self.layout.graph.en[self.layout.paths[walk.legs[0].blocks[0]][walk.start_step :][:3]]
        return float(bearing_deg(en[-1] - en[0]))

    def _stops_m(self, block: int) -> Array:
        return self.layout.stop_along_m[self.layout.stops_of(np.array([block]))[1]]

    def _exits(self, block: int) -> list[tuple[int, float]]:
        if block not in self._known_exits:
            layout = self.layout
            exits = [e for e in layout.exits_of(np.array([block]))[1] if not layout.exit_reverses[e]]
            self._known_exits[block] = [(int(layout.exit_block[e]), float(layout.exit_deg[e])) for e in exits]
        return self._known_exits[block]

    def _is_straight(self, block: int, onward: int) -> bool:
        return abs(dict(self._exits(block))[onward]) < _STRAIGHT_DEG

    def _describe(self, rng: Random, blocks: list[int], from_m: float, side: int, onto: int) -> Leg:
        layout, last = self.layout, blocks[-1]
        lit = layout.lit[layout.end[blocks]]
        junction = layout.shape[blocks] != Shape.ONE_WAY_ON
        distinct = (layout.length_m[blocks] > _DISTINCT_M).all()
        length_m = float(layout.length_m[blocks].sum() - from_m)
        names = [{name for to, _ in self._exits(block) for name in layout.streets[to][:1]} for block in blocks]
        own = {name for block in blocks for name in layout.streets[block]}
        fresh = names[-1].difference(own, *names[:-1]) & (set(layout.streets[onto][:1]) if side else names[-1])
        leg = Leg(
            blocks,
            length_m,
            float(layout.leaving_deg[blocks[0]]),
            own.pop() if len(own) == 1 else "",
            int(junction.sum() * (distinct and junction[-1] and not (lit & ~junction).any())),
            int(lit.sum() * (distinct and lit[-1])),
            layout.shape[last] == Shape.TEE,
            min(fresh, default=""),
            self._landmark(rng, blocks, from_m, length_m - 20, length_m + 20, layout.junction_en[layout.end[last]]),
            self._landmark(rng, blocks, from_m, 20, length_m - 10, layout.graph.en[rng.choice(layout.paths[last])]),
        )
        if not side:
            return leg
        opens = (layout.opens_right if side > 0 else layout.opens_left)[blocks]
        return replace(leg, turn="right" if side > 0 else "left", openings=int(opens.sum() * distinct))

    def _landmark(
        self, rng: Random, blocks: list[int], from_m: float, least_m: float, most_m: float, near_en: Array
    ) -> Landmark | None:
        layout = self.layout
        near = [layout.graph.places[index] for index in sorted(self._places.query_ball_point(near_en, 30))]
        if not (near := [place for place in near if not place.is_light]):
            return None
        place = rng.choice(near)
        kinds = sorted(kinds_of(place.tags))
        words = rng.choice(kinds) if kinds and (not place.name or rng.random() < 0.4) else place.name
        spelt = [word for word, _ in split_words(words)]
        match = self._gazetteer.match(spelt, 0)
        if not match or match.words < len(spelt) or not match.places:
            return None
        seen = sight_places(layout, np.sort(blocks), list(match.places))
        before_m = dict(zip(blocks, np.cumsum(layout.length_m[blocks]) - layout.length_m[blocks] - from_m, strict=True))
        along_m = seen.middle_m + np.array([before_m[block] for block in seen.block])
        ahead = np.flatnonzero((along_m > -10) & (np.abs(seen.right_m) < 1.5 * _ROADSIDE_M))
        if not len(ahead):
            return None
        first = ahead[along_m[ahead].argmin()]
        if not (least_m < along_m[first] < most_m and abs(seen.right_m[first]) < _ROADSIDE_M):
            return None
        side = "right" if seen.right_m[first] > 0 else "left"
        return Landmark(words, match.naming is Naming.KIND, side, float(along_m[first]))
