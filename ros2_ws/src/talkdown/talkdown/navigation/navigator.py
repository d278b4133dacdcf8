"""The aerial navigator: instructions and frames in, proposals out. It lives as long as the flight."""

from collections import deque
from collections.abc import Callable

import numpy as np

from talkdown.arrays import Array
from talkdown.dialog.replies import offset_words
from talkdown.errors import FlightFault
from talkdown.frames import Pose, Waypoint, bearing_deg
from talkdown.inference.bundle import Bundle
from talkdown.limits import MAX_HEIGHT_M, MAX_MOVES, MIN_HEIGHT_M
from talkdown.navigation import phrasing
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown.navigation.follow_ups import picked_option, read_follow_up
from talkdown.navigation.network import Network
from talkdown.navigation.policy import Choice, Leeway, Step, choose
from talkdown.navigation.regression import decode_move
from talkdown.navigation.search import Search
from talkdown.perception.boxes import corners
from talkdown.perception.observations import Detections, SemanticGrid

_REMEMBERED_FRAMES = 24
_REMEMBERED_VISITS = 6
_TRUST_AFTER_CORRECTION = 0.35
_RIVAL_ODDS = 0.15
"""A second landmark less likely than this share of the first is left out of a question."""
_MOVED_M = 10.0


class Navigator:
    def __init__(self, bundle: Bundle) -> None:
        self._network = Network(bundle)
        self._vocabulary = bundle.manifest.vocabulary
        self._regresses = bool((bundle.manifest.navigator or {}).get("regression"))
        self._frames: deque[Detections] = deque(maxlen=_REMEMBERED_FRAMES)
        self._visited: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED_VISITS)
        self._search: Search | None = None
        self._chosen: Candidate | None = None
        self._offered: dict[str, int] = {}
        self._within_range: Callable[[float, float], bool] | None = None
        self._may_ask = self._has_asked = self._last_move_made = False
        self._moves = 0

    @property
    def awaits_answer(self) -> bool:
        return bool(self._offered)

    def drop_question(self) -> None:
        self._offered = {}

    def instruct(
        self, text: str, pose: Pose, *, may_ask: bool = True, within_range: Callable[[float, float], bool] | None = None
    ) -> None:
        """Takes a new instruction, a correction of the last, or the answer to a question.

        `within_range(lat, lon)` keeps the search for an unseen goal inside the guard's limits.
        """
        offered, self._offered = self._offered, {}
        said = read_follow_up(text, answering=bool(offered))
        self._may_ask, self._within_range, self._last_move_made = may_ask, within_range, False
        if self._search and offered and said.continues:
            picked = picked_option(text, list(offered))
            if picked is not None:
                self._search.settled = list(offered.values())[picked]
            elif said.rejects:
                for index in offered.values():
                    self._search.rule_out(*self._search.frame.to_lat_lon(self._search.memory.boxes[index, :2]))
            elif said.describes:
                self._search.add(said.text, pose, from_here=said.from_here, trust=1)
            return
        self._moves, self._has_asked = 0, False
        if self._search is None or not said.continues:
            frames = () if self._regresses else self._frames
            visited, came_from = list(self._visited), self._came_from(pose)
            self._search = Search(self._network, said.text, pose, self._vocabulary, frames, visited, came_from)
        elif said.describes:
            self._search.add(said.text, pose, from_here=said.from_here, trust=_TRUST_AFTER_CORRECTION)
        if said.rejects and self._chosen:
            self._search.rule_out(self._chosen.lat, self._chosen.lon)
        self._chosen = None

    def decide(self, detections: Detections, grid: SemanticGrid) -> Decision:
        search, pose = self._search, detections.pose
        if search is None:
            raise FlightFault("the navigator has no instruction")
        self._frames.append(detections)
        output = search.see(detections, grid)
        if self._regresses:
            return self._regressed(search, output, pose)

        def reachable(en: Array) -> bool:
            return self._within_range is None or self._within_range(*search.frame.to_lat_lon(en))

        here = search.position_en(pose)
        leeway = Leeway(here, MAX_MOVES - self._moves, MAX_HEIGHT_M, self._may_ask, self._has_asked, reachable)
        return self._act(search, choose(output, search.memory.boxes, leeway), pose)

    def describe(self, detections: Detections) -> str:
        self._frames.append(detections)
        return phrasing.describe(detections, self._vocabulary)

    def _act(self, search: Search, choice: Choice, pose: Pose) -> Decision:
        here = search.position_en(pose)
        candidates = tuple(self._candidate(search, *each) for each in choice.ranked)
        self._chosen = candidates[0] if choice.step in (Step.APPROACH, Step.ARRIVE) else None
        if choice.target_en is not None:
            way = choice.target_en - here
            if self._chosen:
                height_m, message = pose.height_m, f"Flying to the {self._chosen.name}, {offset_words(way)}."
            else:
                place = "from here" if np.hypot(*way) < _MOVED_M else offset_words(way)
                height_m, message = MAX_HEIGHT_M, f"Looking for it {place}, at a height of {MAX_HEIGHT_M:.0f} m."
            waypoint = self._move(search, pose, choice.target_en, height_m)
            return Decision(Action.MOVE, message, waypoint, self._chosen, candidates)
        if self._chosen:
            self._visited.append((self._chosen.lat, self._chosen.lon))
            place = f", {offset_words(here)} of the start" if np.hypot(*here) > 5 else ""
            return Decision(Action.ARRIVED, f"Over the {self._chosen.name}{place}.", None, self._chosen, candidates)
        if choice.step is Step.ASK:
            asked = [index for index, chance in choice.ranked[:2] if chance >= _RIVAL_ODDS * choice.ranked[0][1]]
            options = phrasing.options(
                search.memory.boxes[asked], [each.name for each in candidates[: len(asked)]], here
            )
            self._offered, self._has_asked = dict(zip(options, asked, strict=True)), True
            return Decision(Action.ASK, phrasing.question(options), candidates=candidates)
        return Decision(Action.NOT_FOUND, "I found nothing that fits, and am holding here.", candidates=candidates)

    def _regressed(self, search: Search, move: Array, pose: Pose) -> Decision:
        if self._last_move_made or self._moves == MAX_MOVES:
            return Decision(Action.ARRIVED, f"Over the place, {offset_words(search.position_en(pose))} of the start.")
        way, height_m, self._last_move_made = decode_move(move, pose.height_m, pose.heading_deg)
        waypoint = self._move(search, pose, search.position_en(pose) + way, height_m)
        return Decision(Action.MOVE, f"Flying {offset_words(way)}.", waypoint)

    def _move(self, search: Search, pose: Pose, target_en: Array, height_m: float) -> Waypoint:
        self._moves += 1
        way = target_en - search.position_en(pose)
        heading_deg = float(bearing_deg(way)) if np.hypot(*way) > _MOVED_M else pose.heading_deg
        lat, lon = search.frame.to_lat_lon(target_en).tolist()
        return Waypoint(lat, lon, min(max(height_m, MIN_HEIGHT_M), MAX_HEIGHT_M), heading_deg)

    def _came_from(self, pose: Pose) -> Pose:
        """The last place elsewhere that a frame was taken."""
        search = self._search
        for frame in reversed(self._frames):
            if search and np.hypot(*(search.position_en(frame.pose) - search.position_en(pose))) > 2 * _MOVED_M:
                return frame.pose
        return pose

    def _candidate(self, search: Search, index: int, chance: float) -> Candidate:
        box = search.memory.boxes[index]
        (lat, lon), *outline = search.frame.to_lat_lon(np.vstack([box[:2], corners(box)])).tolist()
        name = phrasing.name(box, search.memory.features[index], self._vocabulary)
        return Candidate(name, lat, lon, tuple((lat, lon) for lat, lon in outline), chance)
