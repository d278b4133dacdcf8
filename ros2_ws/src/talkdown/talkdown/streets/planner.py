"""Finds the routes on a map that fit an instruction best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from talkdown.arrays import Array
from talkdown.inference.bundle import Bundle
from talkdown.streets.evidence import Weights
from talkdown.streets.gazetteer import Gazetteer
from talkdown.streets.graph import StreetGraph
from talkdown.streets.instruction import PLACES, Instruction, Role, read_instruction
from talkdown.streets.layout import Layout
from talkdown.streets.problem import Problem, pose_problem
from talkdown.streets.scorer import Scorer
from talkdown.streets.search import Search

SAME_GOAL_M = 45.0
_CHOICES = 5
_LEAST_PROBABILITY = 0.005
_NEXT_DOOR = 0.9
"""Ending one node off is nearly as good."""
_UNSEEN_LENGTH = 0.01
"""As if this many training routes had each length that none had."""


@dataclass(frozen=True)
class Route:
    nodes: list[int]
    """From the one nearest the start."""
    probability: float
    """That the goal is near its end."""
    moves: list[int]
    """In the problem's lattice, one for each clause."""
    start_heading_deg: float
    heading_deg: float
    """Of the street at its end."""


class Planner:
    def __init__(self, graph: StreetGraph, score: Callable[[Instruction], Weights]) -> None:
        self.graph, self.layout, self.gazetteer = graph, Layout(graph), Gazetteer(graph)
        self._score = score

    def read(self, text: str) -> Instruction:
        return read_instruction(text, self.gazetteer)

    def routes(
        self, problem: Problem, move_prior: Array | float = 0.0, ending_prior: Array | float = 0.0, most: int = _CHOICES
    ) -> list[Route]:
        """The likeliest few whose goals lie apart, best first. The priors add to the network's scores."""
        moves, endings = problem.evidence.scores(self._score(problem.instruction))
        search, ending_node = (
            Search(problem.trellis, moves + move_prior, endings + ending_prior),
            problem.lattice.ending_node,
        )
        probability, routes = search.ending_probability.copy(), list[Route]()
        while len(routes) < most and probability.sum() > _LEAST_PROBABILITY:
            at_node = np.bincount(ending_node, probability, len(self.graph))
            goal = int(np.argmax((at_node + _NEXT_DOOR * (self.layout.adjacency @ at_node)) * (at_node > 0)))
            ending = int(np.argmax(probability * (ending_node == goal)))
            near = np.hypot(*(self.graph.en[ending_node] - self.graph.en[goal]).T) < SAME_GOAL_M
            routes.append(self._trace(problem, search.best_moves(ending), ending, float(probability[near].sum())))
            probability[near] = 0
        return routes

    def _trace(self, problem: Problem, moves: list[int], ending: int, probability: float) -> Route:
        lattice, layout = problem.lattice, self.layout
        blocks = [lattice.source[moves[0]] // 2, *(block for move in moves for block in lattice.blocks_entered(move))]
        stop = lattice.stop[_measured_stop(problem, moves) or ending // 2]
        paths = [layout.paths[block] for block in lattice.blocks[blocks]]
        _, first_stops = layout.stops_of(lattice.blocks[blocks[:1]])
        first = int(np.argmin(np.abs(layout.stop_along_m[first_stops[: len(paths[0])]] - lattice.from_m[blocks[0]])))
        paths[-1] = paths[-1][: layout.stop_steps[stop] + 1]
        paths[0] = paths[0][min(first, len(paths[0]) - 1) :]
        nodes = list(paths[0])
        for path in paths[1:]:
            nodes += layout.connect(nodes[-1], path[0]) + path[1:]
        nodes += layout.connect(nodes[-1], int(layout.stop_node[stop]))
        *_, headings_deg = layout.locate(lattice.blocks[blocks][[0, -1]], self.graph.en[[nodes[0], nodes[-1]]])
        return Route(nodes, probability, moves, *headings_deg.tolist())


def _measured_stop(problem: Problem, moves: list[int]) -> int | None:
    """Where "... and stop after 150 m" ends. The search finds only the block, since its states hold no distance."""
    lattice = problem.lattice
    cues = problem.instruction.having(Role.DISTANCE, Role.TURN, Role.COUNT, Role.STREET, *PLACES)
    cues = [(index, token) for index, token in cues if token.role is not Role.STREET or token.clause > 0][-2:]
    while cues and cues[-1][1].role is Role.STREET and problem.instruction.tokens[cues[-1][0] - 1].word != "at":
        cues.pop()
    if not cues or (token := cues[-1][1]).role is not Role.DISTANCE:
        return None
    origin, at_end = divmod(lattice.source[moves[token.clause]], 2)
    blocks = [origin, *(block for move in moves[token.clause :] for block in lattice.blocks_entered(move))]
    behind_m = lattice.length_m[blocks[:-1]].sum() - at_end * lattice.length_m[origin]
    stops = np.flatnonzero(lattice.stop_block == blocks[-1])
    gone_m = behind_m + lattice.layout.stop_along_m[lattice.stop[stops]] - lattice.from_m[blocks[-1]]
    return int(stops[np.argmin(np.abs(gone_m - token.value))])


class PlannerAgent:
    """The planner on the benchmark. Unless `any_length`, it expects a shortest path as long as the training routes."""

    def __init__(self, planner: Planner, routes_by_links: Sequence[int], *, any_length: bool = False) -> None:
        self._planner, self._any_length = planner, any_length
        self._log_by_links = np.log(np.append(routes_by_links, 0) + _UNSEEN_LENGTH)
        self._first_links = np.array([path[:2] for path in planner.layout.paths])

    @classmethod
    def open(cls, graph: StreetGraph, bundle: Bundle, *, any_length: bool = False) -> "PlannerAgent":
        scorer = Scorer(bundle)
        return cls(Planner(graph, scorer), scorer.facts.routes_by_links, any_length=any_length)

    def __call__(self, text: str, start: int, heading_deg: float) -> list[int]:
        """The nodes visited, from `start`."""
        planner, layout = self._planner, self._planner.layout
        longest = len(self._log_by_links) - 1
        links = None if self._any_length else dijkstra(layout.adjacency, indices=start, limit=longest + 10)
        open_exits = None if links is None else self._leading_away(links)
        problem = pose_problem(layout, planner.read(text), planner.graph.en[start], heading_deg, open_exits=open_exits)
        if problem is None:
            return [start]
        log_prior: Array | float = 0.0
        if links is not None:
            log_prior = self._log_by_links[np.minimum(links[problem.lattice.ending_node], longest).astype(int)]
        nodes = next((route.nodes for route in planner.routes(problem, ending_prior=log_prior, most=1)), [start])
        if start in nodes[:4]:
            return nodes[nodes.index(start) :]
        return [start, *layout.connect(start, nodes[0]), *nodes[1:]]

    def _leading_away(self, links: Array) -> Array:
        """The exits that a shortest path may take."""
        layout = self._planner.layout
        first, second = links[self._first_links.T]
        entry, _ = layout.exits_of(np.arange(len(layout.paths)))
        return (first > second)[entry ^ 1] & (second > first)[layout.exit_block]
