"""A route with its directions, laid out once so that each pass over it is a few sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from talkdown.arrays import Array
from talkdown.streets.evidence import Evidence, Weights
from talkdown.streets.instruction import Instruction
from talkdown.streets.layout import Layout
from talkdown.streets.problem import pose_problem
from talkdown.streets.search import Search, Trellis
from talkdown.streets.touchdown import Route

_BEYOND_M = 150.0
"""Wrong routes may be this much longer than the right one."""
_LOG_NEARLY = -1.5
"""What ending next to the goal is worth."""


@dataclass(frozen=True)
class Lesson:
    instruction: Instruction
    evidence: Evidence
    every_route: Trellis
    right_moves: Array
    right_endings: Array
    log_worth: Array

    def loss(self, weights: Weights) -> tuple[float, Weights] | None:
        """The negative log probability of the right route, however its clauses align, and the gradient of that."""
        moves, endings = self.evidence.scores(weights)
        source, target, log_start, ending_state = self.every_route
        kept, goals = self.right_moves, self.right_endings
        right_route = Trellis(source[kept], target[kept], log_start, ending_state[goals])
        right = Search(right_route, moves[:, kept], endings[goals] + self.log_worth)
        if not right.ending_probability.any():
            return None
        every = Search(self.every_route, moves, endings)
        of_moves, of_endings = every.move_probability(), every.ending_probability
        of_moves[:, kept] -= right.move_probability()
        of_endings[goals] -= right.ending_probability
        return every.log_total - right.log_total, self.evidence.gradient(of_moves, of_endings)


@dataclass
class Exercise:
    """A real route, laid out when it is first drawn: a short run draws few."""

    teacher: "Teacher"
    instruction: Instruction
    route: Route

    @cached_property
    def lesson(self) -> Lesson | None:
        return self.teacher.lesson(self.instruction, self.route.nodes, self.route.start_heading_deg)


class Teacher:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._block_of = {link: block for block, path in enumerate(layout.paths) for link in pairwise(path)}

    def blocks_of(self, nodes: Sequence[int]) -> list[int]:
        return list(dict.fromkeys(self._block_of[link] for link in pairwise(nodes) if link in self._block_of))

    def lesson(self, instruction: Instruction, nodes: Sequence[int], heading_deg: float) -> Lesson | None:
        """None if the lattice does not hold the route."""
        graph = self._layout.graph
        en, blocks = graph.en[list(nodes)], self.blocks_of(nodes)
        reach_m = np.hypot(*np.diff(en, axis=0).T).sum() + _BEYOND_M
        if not blocks or not (problem := pose_problem(self._layout, instruction, en[0], heading_deg, reach_m=reach_m)):
            return None
        lattice = problem.lattice
        on_route = np.isin(lattice.blocks, blocks)
        on_route[: len(lattice.starts.blocks)] = True
        rays = lattice.accumulate(on_route[lattice.ray_block], np.logical_and)
        moves = np.flatnonzero(rays[lattice.move_ray] & on_route[lattice.target // 2])
        at_goal = lattice.ending_node == nodes[-1]
        beside = np.isin(lattice.ending_node, list(graph.neighbours[nodes[-1]]))
        endings = np.flatnonzero((at_goal | beside) & on_route[lattice.ending_state // 2])
        if not len(endings):
            return None
        trellis = problem.trellis
        compact = trellis._replace(source=trellis.source.astype(np.int16), target=trellis.target.astype(np.int16))
        return Lesson(instruction, problem.evidence, compact, moves, endings, _LOG_NEARLY * ~at_goal[endings])
