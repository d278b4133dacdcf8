"""A street graph as people speak of it: junctions, the blocks between them, and the ways through each junction."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree

from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.frames import bearing_deg, turn_deg, unit_en
from talkdown.streets.graph import StreetGraph

OVERHANG_M = 40.0
"""A block's line runs on this far through both junctions, to measure what stands on their corners."""
STRAIGHT_DEG = 45.0

_ONE_JUNCTION_M = 22.0
"""Forks this close together are one junction, as where a dual carriageway is crossed."""
_WIDEST_JUNCTION_M = 45.0
_LIGHT_REACH_M = 32.0
_CORNER_DEG = 55.0
_SIGHT_M = 20.0
"""A street's direction is taken over this length, since single links are noisy."""
_LEAST_DETOUR_M = 2 * _SIGHT_M * (1 - math.cos(math.radians(_CORNER_DEG / 2)))
"""What a corner adds to the straight line between a street's ends."""
_SAME_STREET_DEG = 100.0


class Shape(IntEnum):
    """Of a junction, to someone who arrives at it."""

    DEAD_END = 0
    ONE_WAY_ON = 1
    TEE = 2
    SIDE_STREET = 3
    CROSSROADS = 4
    FORK = 5


def spread(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """For ranges of indices: the range that each belongs to, and the indices."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(counts) + counts)[owners]


class Layout:
    """Blocks are directed and come in pairs: `block ^ 1` is the way back. One-way streets are taken both ways.

    `along_m` runs from the middle of a block's first junction, and reaches `length_m` in the middle of its last.
    """

    def __init__(self, graph: StreetGraph) -> None:
        self.graph = graph
        self._en = graph.en
        ends = graph.link_ends[np.not_equal(*graph.link_ends.T)]
        one_way = csr_matrix((np.ones(len(ends)), tuple(ends.T)), shape=(len(graph),) * 2)
        self.adjacency = (one_way + one_way.T).sign().sorted_indices()
        """1 for nodes that are linked, whichever way."""
        linked = self.adjacency.indices.tolist()
        self._neighbours = [linked[first:end] for first, end in pairwise(self.adjacency.indptr.tolist())]
        self._places_en: dict[int, Array] = {}
        self._find_junctions()
        self._measure_blocks()
        self._name_blocks()
        self._find_exits()
        self._list_stops()

    def exits_of(self, blocks: Array) -> tuple[Array, Array]:
        return spread(self._first_exit[blocks], self._first_exit[blocks + 1] - self._first_exit[blocks])

    def stops_of(self, blocks: Array) -> tuple[Array, Array]:
        return spread(self._first_stop[blocks], self._first_stop[blocks + 1] - self._first_stop[blocks])

    def locate(self, blocks: Array, en: Array) -> tuple[Array, Array, Array]:
        """For pairs of block and point: metres along, metres to the right, and the block's bearing there."""
        lines = self.lines[blocks]
        at_m = shapely.line_locate_point(lines, shapely.points(en))
        behind, ahead = (
            shapely.get_coordinates(shapely.line_interpolate_point(lines, np.maximum(at_m + step_m, 0)))
            for step_m in (-4, 4)
        )
        course, offset = ahead - behind, en - (ahead + behind) / 2
        side = np.sign(course[:, 1] * offset[:, 0] - course[:, 0] * offset[:, 1])
        return at_m - OVERHANG_M + self._lead_m[blocks], side * np.hypot(*offset.T), bearing_deg(course)

    def place_en(self, place: int) -> Array:
        """Its own point, then its outline with points a few metres apart."""
        if place not in self._places_en:
            found = self.graph.places[place]
            en = self.graph.frame.to_en(*np.transpose([(found.lat, found.lon), *found.outline_lat_lon]))
            self._places_en[place] = en[np.sort(np.unique(en // 6, axis=0, return_index=True)[1])]
        return self._places_en[place]

    def connect(self, source: int, target: int) -> list[int]:
        """The fewest nodes that lead from after `source` to `target`; just the target if nothing links them."""
        came_from, queue = {source: source}, deque([source])
        while queue and target not in came_from:
            node = queue.popleft()
            for onward in self._neighbours[node]:
                if onward not in came_from:
                    came_from[onward] = node
                    queue.append(onward)
        path = []
        while target != source:
            path.append(target)
            target = came_from.get(target, source)
        return path[::-1]

    def _find_junctions(self) -> None:
        forks = {node for node, around in enumerate(self._neighbours) if len(around) not in (0, 2)}
        chains = self._chains(forks)
        # A ring without a fork is broken anywhere.
        covered = {node for chain in chains for node in chain}
        for node, around in enumerate(self._neighbours):
            if around and node not in covered:
                forks.add(node)
                chains.append(self._follow(node, around[0], forks))
                covered.update(chains[-1])
        lights = self.graph.lights
        lights_en = self.graph.frame.to_en([light.lat for light in lights], [light.lon for light in lights])
        groups = self._group(forks, chains)
        groups += [[node] for chain in chains for node in self._corners(chain)]
        groups += [[node] for node in self._lone_lights(lights_en, groups, sorted(covered))]
        self.junction_nodes = groups
        self.junction_of = np.full(len(self._en), -1)
        for junction, nodes in enumerate(groups):
            self.junction_of[nodes] = junction
        self.junction_en = np.array([self._en[nodes].mean(axis=0) for nodes in groups])
        self.lit = np.zeros(len(groups), bool)
        members = np.flatnonzero(self.junction_of >= 0)
        away_m, nearest = KDTree(self._en[members]).query(lights_en)
        self.lit[self.junction_of[members[nearest[away_m <= _LIGHT_REACH_M]]]] = True
        self.paths: list[list[int]] = []
        for chain in self._chains(set(members.tolist())):
            stays_inside = self.junction_of[chain[0]] == self.junction_of[chain[-1]]
            if not stays_inside or self._along_m(chain)[-1] > 2 * _WIDEST_JUNCTION_M:
                self.paths += [chain, chain[::-1]]
        if not self.paths:
            raise InputError(f"the street map has no street longer than {_ONE_JUNCTION_M:.0f} m")

    def _chains(self, ends: set[int]) -> list[list[int]]:
        chains, taken = [], set()
        for node in sorted(ends):
            for onward in self._neighbours[node]:
                if (node, onward) not in taken:
                    chains.append(chain := self._follow(node, onward, ends))
                    taken.add((chain[-1], chain[-2]))
        return chains

    def _follow(self, node: int, onward: int, ends: set[int]) -> list[int]:
        chain = [node, onward]
        while chain[-1] not in ends:
            first, second = self._neighbours[chain[-1]]
            chain.append(second if first == chain[-2] else first)
        return chain

    def _along_m(self, path: list[int]) -> Array:
        en = self._en[path]
        return np.concatenate([[0], np.cumsum(np.hypot(*(en[1:] - en[:-1]).T))])

    def _group(self, forks: set[int], chains: list[list[int]]) -> list[list[int]]:
        group_of = {node: {node} for node in forks}
        for length_m, chain in sorted((self._along_m(chain)[-1], chain) for chain in chains):
            if length_m > _ONE_JUNCTION_M:
                break
            joined = group_of[chain[0]] | group_of[chain[-1]] | set(chain)
            if np.hypot(*np.ptp(self._en[list(joined)], axis=0)) <= _WIDEST_JUNCTION_M:
                group_of.update(dict.fromkeys(joined, joined))
        return [sorted(group) for node, group in sorted(group_of.items()) if node == min(group)]

    def _corners(self, chain: list[int]) -> list[int]:
        along_m, en = self._along_m(chain), self._en[chain]
        if along_m[-1] < max(2 * _SIGHT_M, math.dist(en[0], en[-1]) + _LEAST_DETOUR_M):
            return []
        behind, ahead = (_point_at(en, along_m, along_m + step_m) for step_m in (-_SIGHT_M, _SIGHT_M))
        bends_deg = np.abs(turn_deg(bearing_deg(en - behind), bearing_deg(ahead - en)))
        bends_deg[(along_m < _SIGHT_M) | (along_m > along_m[-1] - _SIGHT_M)] = 0
        corners = []
        while bends_deg[sharpest := bends_deg.argmax()] > _CORNER_DEG:
            corners.append(chain[sharpest])
            bends_deg[np.abs(along_m - along_m[sharpest]) < 1.5 * _SIGHT_M] = 0
        return corners

    def _lone_lights(self, lights_en: Array, groups: list[list[int]], nodes: list[int]) -> list[int]:
        """The nodes at lights that no junction claims, as at a crossing in the middle of a block."""
        claimed = KDTree(self._en[[node for group in groups for node in group]]).query(lights_en)[0] <= _LIGHT_REACH_M
        away_m, nearest = KDTree(self._en[nodes]).query(lights_en[~claimed])
        lone: list[int] = []
        for node in (nodes[index] for index in nearest[away_m < 8]):
            if not lone or np.hypot(*(self._en[lone] - self._en[node]).T).min() > _LIGHT_REACH_M:
                lone.append(node)
        return lone

    def _measure_blocks(self) -> None:
        counts = np.array([len(path) for path in self.paths])
        self._path_nodes, self._path_firsts = np.concatenate(self.paths), np.cumsum(counts) - counts
        owners, path_en = np.repeat(np.arange(len(counts)), counts), self._en[self._path_nodes]
        steps_m = np.hypot(*np.diff(path_en, axis=0).T)
        gone_m = np.append(0, np.cumsum(np.where(np.diff(owners), 1, steps_m)))  # Along all paths, a metre apart.
        self._path_m = gone_m - gone_m[self._path_firsts][owners]
        inner_m, firsts = self._path_m[self._path_firsts + counts - 1], self._path_nodes[self._path_firsts]
        back = np.arange(len(self.paths)) ^ 1
        self.start, self.end = self.junction_of[firsts], self.junction_of[firsts[back]]
        sighted = _point_at(path_en, gone_m, gone_m[self._path_firsts] + np.minimum(inner_m, _SIGHT_M))
        self.leaving_deg = bearing_deg(sighted - self._en[firsts])
        self.arriving_deg = (self.leaving_deg[back] + 180) % 360
        leaving = unit_en(self.leaving_deg)
        self._lead_m = ((self._en[firsts] - self.junction_en[self.start]) * leaving).sum(axis=1)
        self.length_m = np.maximum(self._lead_m + inner_m + self._lead_m[back], 1.0)
        tips = self._en[firsts] - OVERHANG_M * leaving
        line_owners = np.concatenate([back ^ 1, owners, back ^ 1])
        order = np.argsort(line_owners, kind="stable")
        self.lines = shapely.linestrings(np.vstack([tips, path_en, tips[back]])[order], indices=line_owners[order])
        self.tree = shapely.STRtree(self.lines)

    def _name_blocks(self) -> None:
        count = len(self.graph)
        named = {link.source * count + link.target: link.street for link in self.graph.links if link.street}

        def names(path: list[int]) -> tuple[str, ...]:
            streets = (
                named.get(one * count + other) or named.get(other * count + one) for one, other in pairwise(path)
            )
            return tuple(dict.fromkeys(filter(None, streets)))

        self.streets = [names(path) if named else () for path in self.paths]
        """Each block's names, in order."""

    def _find_exits(self) -> None:
        """The way back is among each block's exits, but counts for nothing in the junction's shape."""
        count = len(self.paths)
        by_start = np.argsort(self.start, kind="stable")
        arms = np.bincount(self.start, minlength=len(self.junction_nodes))
        entry, index = spread((np.cumsum(arms) - arms)[self.end], arms[self.end])
        self._first_exit = np.concatenate([[0], np.cumsum(arms[self.end])])
        self.exit_block = by_start[index]
        self.exit_deg = turn_deg(self.arriving_deg[entry], self.leaving_deg[self.exit_block])
        sharpness_deg = np.abs(self.exit_deg)
        self.exit_reverses = (self.exit_block == entry ^ 1) | (sharpness_deg > 160)
        onward = ~self.exit_reverses

        def how_many(chosen: Array) -> Array:
            return np.bincount(entry[chosen & onward], minlength=count)

        ahead, ways_on = how_many(sharpness_deg <= STRAIGHT_DEG), how_many(onward)
        self.opens_left = how_many(self.exit_deg < -STRAIGHT_DEG) > 0
        self.opens_right = how_many(self.exit_deg > STRAIGHT_DEG) > 0
        self.shape = np.select(
            [ways_on == 0, ways_on == 1, ahead == 0, self.opens_left & self.opens_right, ahead > 1],
            [Shape.DEAD_END, Shape.ONE_WAY_ON, Shape.TEE, Shape.CROSSROADS, Shape.FORK],
            Shape.SIDE_STREET,
        )
        least_deg = np.full(count, np.inf)
        np.minimum.at(least_deg, entry[onward], sharpness_deg[onward])
        self.exit_is_straightest = sharpness_deg <= least_deg[entry] + 5
        keeps_name = np.array(
            [
                self.streets[before][-1:] == self.streets[after][:1] != ()
                for before, after in zip(entry, self.exit_block, strict=True)
            ],
            bool,
        )
        self.exit_goes_on = onward & (
            (sharpness_deg <= STRAIGHT_DEG)
            | (ways_on[entry] == 1)
            | (keeps_name & (sharpness_deg <= _SAME_STREET_DEG) & (ahead[entry] == 0))
        )
        """Whether it may be taken without a word."""

    def _list_stops(self) -> None:
        """Where a route may end on each block: its nodes, and all those of the junction ahead."""
        steps = np.array([len(path) - 1 for path in self.paths])
        sizes = np.array([len(nodes) for nodes in self.junction_nodes])
        counts = steps + sizes[self.end]
        self._first_stop = np.concatenate([[0], np.cumsum(counts)])
        owners, self.stop_steps = spread(np.zeros_like(counts), counts)
        on_way = self.stop_steps < steps[owners]
        block, index = spread(self._path_firsts, steps)
        self.stop_node = np.zeros(len(owners), int)
        self.stop_along_m, self.stop_aside_m = np.zeros((2, len(owners)))
        self.stop_node[on_way] = self._path_nodes[index]
        self.stop_along_m[on_way] = self._path_m[index] + self._lead_m[block]

        block, index = spread((np.cumsum(sizes) - sizes)[self.end], sizes[self.end])
        self.stop_node[~on_way] = ahead = np.concatenate(self.junction_nodes)[index]
        east, north = (self._en[ahead] - self.junction_en[self.end[block]]).T
        sin, cos = unit_en(self.arriving_deg[block]).T
        self.stop_along_m[~on_way] = self.length_m[block] + east * sin + north * cos
        self.stop_aside_m[~on_way] = np.abs(east * cos - north * sin)
        self.stop_steps_left = np.maximum(steps[owners] - self.stop_steps, 0)
        """Links to the junction ahead; 0 inside it."""

    def meets(self, streets: Iterable[str]) -> Array:
        """For each junction, whether one of the streets has a node in it. A stub may have no block of its own."""
        junctions = self.junction_of[[node for name in streets for node in self.nodes_by_street[name]]]
        return np.isin(np.arange(len(self.junction_nodes)), junctions)

    @cached_property
    def nodes_by_street(self) -> dict[str, list[int]]:
        nodes: dict[str, list[int]] = defaultdict(list)
        for link in self.graph.links:
            nodes[link.street] += link[:2]
        return nodes

    @cached_property
    def blocks_by_street(self) -> dict[str, list[int]]:
        blocks = defaultdict(list)
        for block, names in enumerate(self.streets):
            for name in names:
                blocks[name].append(block)
        return blocks


def _point_at(en: Array, along_m: Array, at_m: Array | float) -> Array:
    return np.stack([np.interp(at_m, along_m, en[:, 0]), np.interp(at_m, along_m, en[:, 1])], axis=-1)
