"""The street navigator: from directions and a pose to waypoints, a question or a reason."""

import re
from dataclasses import dataclass

import numpy as np

from talkdown import limits
from talkdown.arrays import Array
from talkdown.dialog.replies import offset_words
from talkdown.frames import Pose, Waypoint, bearing_deg, turn_deg
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action
from talkdown.navigation.follow_ups import picked_option, read_follow_up
from talkdown.streets.graph import StreetGraph
from talkdown.streets.instruction import Instruction, Role, Token
from talkdown.streets.lattice import NEAR_A_STREET_M
from talkdown.streets.legs import leg_ends, leg_words
from talkdown.streets.literal import penalties
from talkdown.streets.misfits import judge
from talkdown.streets.plan import RoutePlan
from talkdown.streets.planner import Planner, Route
from talkdown.streets.problem import Problem, pose_problem
from talkdown.streets.scorer import Scorer
from talkdown.streets.ways import Ways

_RIVAL_SHARE = 0.6
"""A route this likely, beside the best, is worth a question."""
_OTHER_WAY_SHARE, _OTHER_WAY_DEG = 0.15, 135
"""Less is enough if it sets out the other way, as when the nose points across the street."""
_SLIP_ODDS = 0.15
"""What each miscount or missing place leaves of a route's odds."""
_THERE_M = 2.0
_DESTINATION = re.compile(
    r"(?:\W|\b(?:please|now|ok|can|could|you|go|head|take|bring|me|us|navigate|get|find|follow|along|by|the|a|streets?"
    r"|roads?|to|nearest|closest|over|via)\b)*<>(?: <>)*"
    r"(?:\W|\b(?:please|and|stop|there|along|by|via|the|streets?|roads?)\b)*"
)
_SAYS_WHERE = frozenset({"light", "lights", "intersection", "intersections", "block", "blocks", "corner", "end", "t"})


@dataclass(frozen=True)
class _Option:
    route: Route
    words: str
    """As it was offered."""


class StreetNavigator:
    def __init__(self, graph: StreetGraph, bundle: Bundle) -> None:
        self._graph, self._planner = graph, Planner(graph, Scorer(bundle))
        self._ways = Ways(self._planner.layout)
        self._options: list[_Option] = []

    def plan(self, text: str, pose: Pose, *, may_ask: bool = True, answering: bool = False) -> RoutePlan:
        options, self._options = self._options, []
        if answering and options:
            return self._take_answer(text, options, pose)
        instruction, en = self._planner.read(text), self._graph.frame.to_en(pose.lat, pose.lon)
        start = self._ways.nearest_node(en)
        if (away_m := np.hypot(*(self._graph.en[start] - en))) > NEAR_A_STREET_M:
            return _no_route(f"the nearest street on the map is {away_m:.0f} m away")
        if goal := _destination(instruction):
            return self._go_to(goal, start, pose)
        # A number alone, as in "fly at 10 knots", counts nothing.
        if all(token.role in (Role.WORD, Role.COUNT) and token.word not in _SAYS_WHERE for token in instruction.tokens):
            return _no_route("that names no turn, and no street or place on the map")
        problem = pose_problem(self._planner.layout, instruction, en, pose.heading_deg)
        if problem is None:
            return _no_route("no street leads on from here")
        for_moves, for_endings = penalties(problem)
        fitting, reason = self._fitting(problem, for_moves, for_endings)
        if not fitting and for_endings.any():  # Where the turns alone lead says best what is wrong.
            fitting, reason = self._fitting(problem, for_moves, 0.0)
        if not fitting:
            return _no_route(reason)
        (best_odds, best), *others = fitting
        for odds, rival in others if may_ask else ():
            parts_at_once = abs(turn_deg(best.start_heading_deg, rival.start_heading_deg)) > _OTHER_WAY_DEG
            if odds >= best_odds * (_OTHER_WAY_SHARE if parts_at_once else _RIVAL_SHARE):
                return self._ask([best, rival], en)
        return self._fly(best.nodes, pose, best.heading_deg)

    def _fitting(
        self, problem: Problem, for_moves: Array, for_endings: Array | float
    ) -> tuple[list[tuple[float, Route]], str]:
        """The routes that fit with their odds, best first, and what is wrong with the likeliest."""
        routes = self._planner.routes(problem, for_moves, for_endings)
        verdicts = [judge(problem, route) for route in routes]
        fitting = [
            (route.probability * _SLIP_ODDS**verdict.slips, route)
            for route, verdict in zip(routes, verdicts, strict=True)
            if verdict.reason is None
        ]
        reason = next((verdict.reason for verdict in verdicts if verdict.reason), "no street leads on from here")
        return sorted(fitting, key=lambda pair: -pair[0]), reason

    def _go_to(self, goal: Token, start: int, pose: Pose) -> RoutePlan:
        assert goal.match
        if not (goal.match.places or goal.match.streets):
            return _no_route(f'the map shows no "{goal.said}"')
        nodes = self._ways.shortest(start, goal.match)
        return self._fly(nodes, pose) if nodes else _no_route(f'no street on the map leads from here to "{goal.said}"')

    def _ask(self, routes: list[Route], en: Array) -> RoutePlan:
        offsets = [self._graph.en[route.nodes[-1]] - en for route in routes]
        first_is_nearer = np.hypot(*offsets[0]) < np.hypot(*offsets[1])
        ranks = ("nearer", "farther") if first_is_nearer else ("farther", "nearer")
        self._options = [
            _Option(route, f"the {rank} one, which ends {offset_words(offset)} of here")
            for route, rank, offset in zip(routes, ranks, offsets, strict=True)
        ]
        first, second = (f"{o.words} ({leg_words(self._leg_ends(en, o.route.nodes))})" for o in self._options)
        return RoutePlan(Action.ASK, f"Two routes fit. Do you mean {first}, or {second}?")

    def _take_answer(self, text: str, options: list[_Option], pose: Pose) -> RoutePlan:
        plain = re.sub(r"\b(?:route|way)\b", "one", text.lower())
        for said, offered in (("further|far|longer", "farther"), ("near|nearest|closest|shorter", "nearer")):
            plain = re.sub(rf"\b(?:{said})\b", offered, plain)
        if (picked := picked_option(plain, [option.words for option in options])) is not None:
            return self._fly(options[picked].route.nodes, pose, options[picked].route.heading_deg)
        if read_follow_up(text, answering=True).rejects:
            return _no_route("no other fits those directions")
        self._options = options
        return RoutePlan(Action.ASK, 'Say "the first" or "the second", or give the directions again with more detail.')

    def _fly(self, nodes: list[int], pose: Pose, last_heading_deg: float | None = None) -> RoutePlan:
        graph = self._graph
        en = graph.frame.to_en(pose.lat, pose.lon)
        if self._ways.is_cut_off(nodes[0], nodes[-1]):
            where = offset_words(graph.en[nodes[-1]] - en)
            return _no_route(f"one-way streets leave no way from here to the goal, which is {where}")
        ends_en = self._leg_ends(en, nodes)
        spans = np.diff(ends_en, axis=0)
        headings_deg = np.where(np.hypot(*spans.T) > _THERE_M, bearing_deg(spans), pose.heading_deg)
        if last_heading_deg is not None:  # "On your left" is then meant from along the street.
            headings_deg[-1] = last_heading_deg
        height_m = min(max(pose.height_m, limits.MIN_HEIGHT_M), limits.MAX_HEIGHT_M)
        waypoints = [
            Waypoint(lat, lon, height_m, heading_deg)
            for (lat, lon), heading_deg in zip(
                graph.frame.to_lat_lon(ends_en[1:]).tolist(), headings_deg.tolist(), strict=True
            )
        ]
        return RoutePlan(Action.MOVE, leg_words(ends_en), tuple(waypoints))

    def _leg_ends(self, start_en: Array, nodes: list[int]) -> Array:
        """A route that ends in a junction ends in its middle, and not at whichever of its nodes scored best."""
        layout, route_en = self._planner.layout, self._graph.en[nodes]
        if (junction := layout.junction_of[nodes[-1]]) >= 0:
            last = max(np.flatnonzero(layout.junction_of[nodes] != junction), default=-1)
            route_en = np.vstack([route_en[: last + 1], layout.junction_en[junction]])
        return leg_ends(start_en, route_en)


def _no_route(reason: str) -> RoutePlan:
    return RoutePlan(Action.NOT_FOUND, f"No route: {reason}.")


def _destination(instruction: Instruction) -> Token | None:
    """The goal of "take me to the bank", which leaves the way there open."""
    shape = " ".join("<>" if token.match else token.word for token in instruction.tokens)
    named = [token for token in instruction.tokens if token.match]
    if not _DESTINATION.fullmatch(shape) or re.search(r"\b(?:follow|along|take) (?:the )?<>", shape):
        return None
    return min(named, key=lambda token: token.role is Role.KIND)
