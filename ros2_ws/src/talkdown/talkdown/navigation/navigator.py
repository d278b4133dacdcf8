"""The aerial navigator: instructions and frames in, proposals out. It lives as long as the flight."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from talkdown.arrays import Array
from talkdown.dialog.replies import offset_words
from talkdown.errors import FlightFault
from talkdown.frames import LocalFrame, Pose, Waypoint, apart_m, bearing_deg
from talkdown.inference.bundle import Bundle
from talkdown.limits import MAX_HEIGHT_M, MAX_MOVES
from talkdown.navigation import phrasing
from talkdown.navigation.bounds import Bounds
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown.navigation.follow_ups import FollowUp, picked_option, read_follow_up
from talkdown.navigation.network import Network
from talkdown.navigation.policy import Choice, Leeway, Step, choose
from talkdown.navigation.regression import Regression
from talkdown.navigation.search import Search
from talkdown.perception.boxes import corners
from talkdown.perception.observations import Detections, SemanticGrid

_REMEMBERED_FRAMES = 24
_REMEMBERED_VISITS = 6
_TRUST_AFTER_CORRECTION = 0.35
_RIVAL_ODDS = 0.15
"""A second landmark less likely than this share of the first is left out of a question."""
_MOVED_M = 10.0
_SET_OFF_M = 1.0
_THERE_M = 5.0


@dataclass(frozen=True)
class _Proposal:
    """The last decision. The navigator is not told if a stop voids it, and judges by where the drone is next."""

    decision: Decision
    pose: Pose
    chosen_before: Candidate | None


class Navigator:
    def __init__(self, bundle: Bundle) -> None:
        self._network = Network(bundle)
        self._vocabulary = bundle.manifest.vocabulary
        self._frames: deque[Detections] = deque(maxlen=_REMEMBERED_FRAMES)
        self._visited: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED_VISITS)
        self._search: Search | None = None
        self._last: _Proposal | None = None
        self._offered: dict[str, int] = {}
        """The open question's options, each with its landmark."""
        self._pair: list[int] = []
        """The landmarks of this search's last answered question."""
        self._bounds = Bounds()
        self._may_ask = self._has_asked = self._last_move_made = False
        self._moves = 0

    @property
    def awaits_answer(self) -> bool:
        return bool(self._offered)

    def drop_question(self) -> None:
        self._offered = {}

    def instruct(self, text: str, pose: Pose, *, may_ask: bool = True, bounds: Bounds | None = None) -> None:
        """Takes a new instruction, a correction of the last, or the answer to a question."""
        search, offered = self._search, self._offered
        said = read_follow_up(text, answering=bool(offered), topic=" ".join([search.text if search else "", *offered]))
        rejected = self._rejected(said, pose)
        self._may_ask, self._bounds = may_ask, bounds or Bounds()
        self._offered, self._last, self._last_move_made = {}, None, False
        if search and offered and said.continues:
            self._take_answer(search, said, picked_option(text, list(offered)), list(offered.values()), pose)
            return
        self._moves, self._has_asked = 0, False
        if search is None or not said.continues:
            frames = () if self._network.regression else self._frames
            visited, came_from = list(self._visited), self._came_from(pose, said)
            search = Search(self._network, said.text, pose, self._vocabulary, frames, visited, came_from)
            self._search, self._pair = search, []
        elif said.describes:
            search.add(said.text, pose, from_here=said.from_here, trust=_TRUST_AFTER_CORRECTION)
        if rejected:
            search.rule_out(rejected.lat, rejected.lon)
            left = [index for index in self._pair if not search.is_ruled_out(index)]
            if said.wants_another and not said.describes and len(self._pair) == 2 and len(left) == 1:
                search.settled = left[0]

    def decide(self, detections: Detections, grid: SemanticGrid) -> Decision:
        search, pose = self._search, detections.pose
        if search is None:
            raise FlightFault("the navigator has no instruction")
        self._take_back_what_was_not_done(pose)
        self._frames.append(detections)
        output = search.see(detections, grid)
        regression = self._network.regression
        decision = (
            self._regressed(search, regression, output, pose) if regression else self._choose(search, output, pose)
        )
        self._last = _Proposal(decision, pose, self._announced(pose))
        return decision

    def describe(self, detections: Detections) -> str:
        self._frames.append(detections)
        return phrasing.describe(detections, self._vocabulary)

    def _take_answer(self, search: Search, said: FollowUp, picked: int | None, offered: list[int], pose: Pose) -> None:
        self._pair = offered
        if picked is not None:
            search.settled = offered[picked]
        elif said.rejects:
            for index in offered:
                search.rule_out(*search.lat_lon(index))
            self._has_asked = False  # It has learnt nothing of the rest, so it may ask rather than guess.
        elif said.describes:
            search.add(said.text, pose, from_here=said.from_here, trust=1)

    def _announced(self, pose: Pose) -> Candidate | None:
        """The landmark that the operator last heard of. A move that never began was never announced."""
        if self._last is None:
            return None
        decision = self._last.decision
        unflown = decision.action is Action.MOVE and apart_m(self._last.pose, pose) < _SET_OFF_M
        return (self._last.chosen_before if unflown else None) or decision.chosen

    def _rejected(self, said: FollowUp, pose: Pose) -> Candidate | None:
        if self._last is None:
            return None
        arrived = self._last.decision.action is Action.ARRIVED
        if arrived and apart_m(self._last.pose, pose) > _THERE_M:  # A "no" is then about what was ordered since.
            return self._announced(pose) if said.wants_another else None
        # Whoever corrects a drone that has arrived takes it to be in the wrong place.
        return self._announced(pose) if said.rejects or (arrived and said.continues) else None

    def _take_back_what_was_not_done(self, pose: Pose) -> None:
        if self._offered:  # An answer would have come through `instruct`, so the question was never put.
            self._offered, self._has_asked = {}, False
        waypoint = self._last.decision.waypoint if self._last else None
        if waypoint and apart_m(waypoint, pose) > _MOVED_M:
            self._moves, self._last_move_made = self._moves - 1, False

    def _choose(self, search: Search, output: Array, pose: Pose) -> Decision:
        forbidden = []

        def reachable(en: Array) -> bool:
            allowed = self._bounds.allows(*search.frame.to_lat_lon(en))
            forbidden.append(not allowed)
            return allowed

        here, moves_left = search.position_en(pose), MAX_MOVES - self._moves
        leeway = Leeway(
            here, moves_left, self._search_height_m, self._may_ask, self._has_asked, reachable, search.course_deg
        )
        return self._act(search, choose(output, search.memory.boxes, leeway), pose, here, any(forbidden))

    @property
    def _search_height_m(self) -> float:
        return self._bounds.nearest_height_m(MAX_HEIGHT_M)

    def _act(self, search: Search, choice: Choice, pose: Pose, here: Array, fenced_in: bool) -> Decision:
        candidates = self._candidates(search, choice.ranked)
        chosen = candidates[0] if choice.step in (Step.APPROACH, Step.ARRIVE) else None
        if choice.target_en is not None:
            way = choice.target_en - here
            if chosen:
                height_m, message = pose.height_m, f"Flying to the {chosen.name}, {offset_words(way)}."
            else:
                height_m = self._search_height_m
                place = offset_words(way) if np.hypot(*way) >= _MOVED_M else "from here"
                message = f"Looking for it {place}, at a height of {height_m:.0f} m."
            waypoint = self._move(search, pose, choice.target_en, height_m)
            return Decision(Action.MOVE, message, waypoint, chosen, candidates)
        if chosen:
            if not self._visited or apart_m(LocalFrame(*self._visited[-1]), chosen) > _SET_OFF_M:
                self._visited.append((chosen.lat, chosen.lon))
            return Decision(Action.ARRIVED, self._over(chosen.name, search, pose), None, chosen, candidates)
        if choice.step is Step.ASK:
            asked = [index for index, chance in choice.ranked[:2] if chance >= _RIVAL_ODDS * choice.ranked[0][1]]
            options = phrasing.options(
                search.memory.boxes[asked], [each.name for each in candidates[: len(asked)]], here
            )
            self._offered, self._has_asked = dict(zip(options, asked, strict=True)), True
            return Decision(Action.ASK, phrasing.question(options), candidates=candidates)
        out_of_moves = self._moves >= MAX_MOVES - 1  # The last is kept for an approach.
        message = phrasing.not_found(another=search.has_ruled_out, out_of_moves=out_of_moves, fenced_in=fenced_in)
        return Decision(Action.NOT_FOUND, message, candidates=candidates)

    def _over(self, name: str, search: Search, pose: Pose) -> str:
        origin, called = (self._bounds.home, "home") if self._bounds.home else (search.frame, "the start")
        en = origin.to_en(pose.lat, pose.lon)
        return f"Over the {name}, {offset_words(en)} of {called}." if np.hypot(*en) > _THERE_M else f"Over the {name}."

    def _regressed(self, search: Search, regression: Regression, move: Array, pose: Pose) -> Decision:
        arrived = self._last_move_made
        if not arrived:
            way, height_m, self._last_move_made = regression.decode(move, pose.height_m, pose.heading_deg)
            arrived = self._last_move_made and not way.any()
        if arrived:
            return Decision(Action.ARRIVED, self._over("place", search, pose))
        if self._moves == MAX_MOVES:
            return Decision(Action.NOT_FOUND, phrasing.not_found(another=False, out_of_moves=True, fenced_in=False))
        waypoint = self._move(search, pose, search.position_en(pose) + way, height_m)
        return Decision(Action.MOVE, f"Flying {offset_words(way)}.", waypoint)

    def _move(self, search: Search, pose: Pose, target_en: Array, height_m: float) -> Waypoint:
        self._moves += 1
        way = target_en - search.position_en(pose)
        heading_deg = float(bearing_deg(way)) if np.hypot(*way) > _MOVED_M else pose.heading_deg
        lat, lon = search.frame.to_lat_lon(target_en).tolist()
        return Waypoint(lat, lon, self._bounds.nearest_height_m(height_m), heading_deg)

    def _came_from(self, pose: Pose, said: FollowUp) -> Pose:
        """The last place elsewhere that a frame was taken. Exact moves take none, so home may have to stand in."""
        for frame in reversed(self._frames):
            if apart_m(frame.pose, pose) > 2 * _MOVED_M:
                return frame.pose
        home = self._bounds.home
        return replace(pose, lat=home.lat, lon=home.lon) if home and said.returns else pose

    def _candidates(self, search: Search, ranked: list[tuple[int, float]]) -> tuple[Candidate, ...]:
        indices = [index for index, _ in ranked]
        boxes, features = search.memory.boxes[indices], search.memory.features[indices]
        places = search.frame.to_lat_lon(np.concatenate([boxes[:, None, :2], corners(boxes)], 1)).tolist()
        return tuple(
            Candidate(phrasing.name(box, looks, self._vocabulary), lat, lon, tuple(map(tuple, outline)), chance)
            for box, looks, ((lat, lon), *outline), (_, chance) in zip(boxes, features, places, ranked, strict=True)
        )
