"""The layout of streets, river and railway: a warped grid with gaps, bends and short cuts."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import LineString, Point, Polygon

from talkdown.arrays import Array
from talkdown_sim.town.geometry import Box

RURAL_BELOW = 0.3
_NAMES = (
    "Mill", "Station", "Church", "Market", "Orchard", "Willow", "Maple", "Cedar", "Harbour", "Quarry", "Meadow",
    "Chapel", "Castle", "Garden", "Elm", "Oak", "Birch", "Foundry", "School", "Spring", "Hill", "Abbey", "Linden",
)  # fmt: skip
_Node = tuple[int, int]


class Waves:
    """A smooth random field over the town, roughly within -1 to 1."""

    def __init__(self, rng: Random, wavelength_m: float) -> None:
        angles = rng.uniform(0, math.tau) + np.array([0, 2.1, 4.2])
        numbers = np.array([math.tau / wavelength_m / rng.uniform(0.7, 1.4) for _ in angles])
        self._vectors = numbers * np.stack([np.cos(angles), np.sin(angles)])
        self._phases = np.array([rng.uniform(0, math.tau) for _ in angles])

    def __call__(self, en: ArrayLike) -> Array:
        return np.sin(np.asarray(en) @ self._vectors + self._phases).sum(axis=-1) / 2.2


@dataclass(frozen=True)
class Way:
    kind: str
    width_m: float
    verge_m: float
    name: str
    line: LineString

    def strip(self, margin_m: float = 0.0) -> Polygon:
        return self.line.buffer(self.width_m / 2 + margin_m, quad_segs=4)


@dataclass(frozen=True)
class Junction:
    point: Point
    arms: int
    roundabout_radius_m: float = 0.0


@dataclass
class _Edge:
    ends: tuple[_Node, _Node]
    way: Way
    run: int
    """Edges of one run are joined into one line."""


class Network:
    def __init__(self, rng: Random, size_m: float) -> None:
        self._rng = rng
        self._near = shapely.box(*np.array([-1, -1, 1, 1]) * (size_m / 2 + 25))
        self._grid = Box(rng.uniform(-25, 25), rng.uniform(-25, 25), 0, 0, rng.uniform(0, math.tau))
        self._warps = Waves(rng, 520), Waves(rng, 520)
        self._warp_m = rng.uniform(5, 22)
        self._districts = Waves(rng, 620)
        self._names = [f"{name} {kind}" for name, kind in product(_NAMES, ("Street", "Road", "Lane", "Avenue"))]
        rng.shuffle(self._names)
        self.centre = self._to_en([0, 0])

        # A gap is (axis, index): the space between two grid lines, counted from the central block.
        river_gap = (0, rng.choice([-1, 1]))
        railway_gap = (1, rng.choice([-2, -1, -1, 1, 1, 2])) if rng.random() < 0.75 else (0, -river_gap[1])
        self._gaps = {
            gap: kind for gap, kind in ((river_gap, "river"), (railway_gap, "railway")) if rng.random() < 0.98
        }
        self._reach_m = size_m * 0.71 + 80
        self._lines = self._grid_lines(0), self._grid_lines(1)
        self.barriers = [self._barrier(kind, *gap) for gap, kind in self._gaps.items()]
        edges, node_en = self._edges()
        self.junctions = self._junctions(edges, node_en)
        self.streets = self._joined(edges)

    def density(self, en: ArrayLike) -> float:
        """From about 0 in open country to about 1 in the old town."""
        central = math.exp(-((math.dist(np.asarray(en), self.centre) / 150) ** 2))
        return 0.42 + 0.25 * central + 0.5 * (1 - central) * float(self._districts(en))

    def _to_en(self, uv: ArrayLike) -> Array:
        en = self._grid.at(uv)
        return en + self._warp_m * np.stack([warp(en) for warp in self._warps], axis=-1)

    def _grid_lines(self, axis: int) -> dict[int, float]:
        """Line `i` and line `i + 1` bound gap `i`."""
        half_m = self._rng.uniform(48, 58)
        lines = {0: -half_m, 1: half_m}
        for step, index in ((1, 1), (-1, 0)):
            while abs(lines[index]) < self._reach_m:
                barred = (axis, min(index, index + step)) in self._gaps
                lines[index + step] = lines[index] + step * self._rng.uniform(*((115, 145) if barred else (52, 118)))
                index += step
        return dict(sorted(lines.items()))

    def _barrier(self, kind: str, axis: int, gap: int) -> Way:
        rng = self._rng
        along = np.arange(-self._reach_m, self._reach_m, 7.0)
        across = np.full_like(along, (self._lines[axis][gap] + self._lines[axis][gap + 1]) / 2)
        for amplitude_m, wavelength_m in ((20, 290), (6, 120)) if kind == "river" else ((18, 900),):
            across += amplitude_m * np.sin(along * math.tau / wavelength_m / rng.uniform(0.8, 1.3) + rng.uniform(0, 7))
        line = LineString(self._to_en(np.stack([across, along][:: 1 - 2 * axis], axis=-1)))
        if kind == "river":
            return Way(kind, rng.uniform(7, 22), rng.uniform(3, 6), f"{rng.choice(_NAMES)} River", line)
        return Way(kind, rng.choice([5.0, 9.0, 9.0]), rng.uniform(2, 4), "", line)

    def _edges(self) -> tuple[list[_Edge], dict[_Node, Array]]:
        """The streets from node to node, and where each node lies."""
        rng = self._rng
        highway_axis = rng.randrange(2)
        highway = (highway_axis, rng.choice([-1, 2]))
        through = {highway, (0, rng.randrange(2)), (1, rng.randrange(2))}
        nodes = {}
        for node in product(*self._lines):
            jitter_m = [0 if (axis, node[axis]) in through else 11 for axis in (0, 1)]
            nodes[node] = np.array([self._lines[i][node[i]] + rng.uniform(-1, 1) * jitter_m[i] for i in (0, 1)])

        edges: list[_Edge] = []

        def connect(start: _Node, end: _Node, kind: str, width_m: float, name: str, sway: float) -> None:
            share = np.linspace(0, 1, 15)[:, None]
            span = nodes[end] - nodes[start]
            bow = sway * np.sin(share * math.pi) * np.sin(share * math.pi * rng.choice([1, 1, 2]))
            points = self._to_en((1 - share) * nodes[start] + share * nodes[end] + bow * (-span[1], span[0]))
            line = LineString(points)
            if line.intersects(self._near):
                verge_m = 0.5 if width_m < 6 else 2.0
                edges.append(_Edge((start, end), Way(kind, width_m, verge_m, name, line), len(edges)))

        for axis in (0, 1):
            for index in self._lines[axis]:
                main, name = (axis, index) in through, self._next_name()
                width_m = rng.uniform(7, 9.5) if main else rng.uniform(4, 7.5)
                unpaved_below = rng.choice([0, RURAL_BELOW, RURAL_BELOW + 0.15])
                for low, high in pairwise(self._lines[1 - axis]):
                    start, end = ((index, low), (index, high)) if axis == 0 else ((low, index), (high, index))
                    density = self.density(self._to_en((nodes[start] + nodes[end]) / 2))
                    barred = (1 - axis, low) in self._gaps
                    if (axis, index) == highway:
                        connect(start, end, "highway", width_m * 1.9, f"{name.split()[0]} Highway", 0)
                    elif main or (index in (0, 1) and low == 0):
                        connect(start, end, "road", width_m, name, 0)
                    elif rng.random() > (0.55 if barred else 0.33 if density < RURAL_BELOW else 0.14):
                        sway = 0 if barred or rng.random() < 0.6 else rng.uniform(-0.2, 0.2)
                        if density < unpaved_below:
                            connect(start, end, "dirt-road", min(width_m * 0.7, 5), name, sway)
                        else:
                            connect(start, end, "road", width_m, name, sway)
        for i, j in nodes:
            clear = (i, j) != (0, 0) and (0, i) not in self._gaps and (1, j) not in self._gaps
            if clear and (i + 1, j + 1) in nodes and rng.random() < 0.1:
                start, end = rng.choice([((i, j), (i + 1, j + 1)), ((i + 1, j), (i, j + 1))])
                kind = rng.choice(["road", "dirt-road"])
                connect(start, end, kind, rng.uniform(3.5, 5.5), self._next_name(), rng.uniform(-0.1, 0.1))
        return edges, {node: self._to_en(uv) for node, uv in nodes.items()}

    def _next_name(self) -> str:
        self._names.append(self._names.pop(0))
        return self._names[-1]

    def _junctions(self, edges: list[_Edge], node_en: dict[_Node, Array]) -> list[Junction]:
        meetings = {node: met for node, met in _by_node(edges).items() if len(met) > 2}
        paved = [node for node, met in meetings.items() if all(edge.way.kind == "road" for edge in met)]
        paved.sort(key=lambda node: float(np.abs(node_en[node]).max()) * self._rng.uniform(0.5, 1.5))
        roundabouts = paved[1::14]
        return [
            Junction(Point(node_en[node]), len(met), self._rng.uniform(11, 16) if node in roundabouts else 0)
            for node, met in meetings.items()
        ]

    @staticmethod
    def _joined(edges: list[_Edge]) -> list[Way]:
        """A street runs on through junctions, and round a corner where no third street meets it."""
        for met in _by_node(edges).values():
            for first, second in product(met, met):
                if first.way.kind == second.way.kind and (len(met) == 2 or first.way.name == second.way.name):
                    ended_run = second.run
                    for edge in edges if ended_run != first.run else ():
                        edge.run = first.run if edge.run == ended_run else edge.run
        runs = defaultdict(list)
        for edge in edges:
            runs[edge.run].append(edge.way)
        streets = []
        for ways in runs.values():
            widest = max(ways, key=lambda way: way.width_m)
            for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings([way.line for way in ways]))):
                streets.append(Way(widest.kind, widest.width_m, widest.verge_m, widest.name, line))
        return streets


def _by_node(edges: list[_Edge]) -> dict[_Node, list[_Edge]]:
    met = defaultdict(list)
    for edge in edges:
        for node in edge.ends:
            met[node].append(edge)
    return met
