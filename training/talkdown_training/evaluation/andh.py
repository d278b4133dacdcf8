"""Flying ANDH episodes with the navigator.

The benchmark stretches the ground east to west, and its commanders spoke of what they saw in that stretched image.
So the navigator flies in a world round the start whose true metres are the benchmark's: images, headings, clock
directions and its memory of places then all agree.
"""

import copy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from talkdown.arrays import Array
from talkdown.camera import Frame, Intrinsics
from talkdown.errors import FlightFault
from talkdown.flight.result import Outcome
from talkdown.flight.turn import ENDINGS
from talkdown.frames import LocalFrame, Pose, Waypoint, bearing_deg, en_from_rf, turn_deg
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action as Verdict
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown.perception.observations import GRID_SIZE, Detections
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import VIEW_PX, Map, open_map
from talkdown_sim.andh.motion import Action, Flight
from talkdown_sim.andh.scoring import Score, score
from talkdown_training.avdn import Episode
from talkdown_training.evaluation.results import Result

FAR_GOAL_M = 30.0
ON_BEARING_DEG = 30.0
_STILL_M = 0.5
"""A shorter step is no move. The view would turn to face it all the same."""
_BLANK_HALF_VIEW_M = 50.0
_CAMERA = Intrinsics.from_field_of_view(VIEW_PX, VIEW_PX, 90.0)
_load_map = lru_cache(maxsize=1)(Map)


@dataclass(frozen=True)
class Commander:
    """Gives an episode's instruction and scores the flight. The navigator gets the words, poses and views alone."""

    scenes: Path | None = None
    """None for blank views."""

    def check(self, episode: Episode) -> None:
        """Raises InputError if the episode's map is missing."""
        if self.scenes:
            with open_map(self.scenes / episode.map_file):
                pass

    def __call__(self, episode: Episode, bundle: Bundle) -> Result:
        flight = Flight(episode.start_view, episode.angle, *np.array([episode.gps_botm_left, episode.gps_top_right]))
        chart = None
        if self.scenes:
            north, west = episode.gps_top_right[0], episode.gps_botm_left[1]
            chart = _load_map(self.scenes / episode.map_file, north, west, episode.lat_ratio, episode.lng_ratio)
        try:
            outcome, message = _Pilot(flight, chart, bundle).follow(episode.instruction)
        except FlightFault as fault:
            outcome, message = Outcome.FAILED, str(fault)
        path = np.array(flight.path)
        scored = episode.goal_view is not None
        return {
            "id": episode.id,
            **(score(path, np.array(episode.gt_path_corners))._asdict() if scored else dict.fromkeys(Score._fields)),
            "first_move_within_30": first_move_on_bearing(path, episode.goal_benchmark_en),
            "outcome": outcome.value,
            "message": message,
            "path_corners": path.tolist(),
        }


def first_move_on_bearing(path: Array, goal_en: Array | None) -> bool | None:
    """Judges the first move that left the start; never leaving is a miss. None unless the goal is far."""
    if goal_en is None or np.hypot(*goal_en) <= FAR_GOAL_M:
        return None
    steps = views.offset_en(views.centre(path[0]), views.centre(path))
    away = steps[np.hypot(*steps.T) >= _STILL_M]
    return bool(len(away) and abs(turn_deg(bearing_deg(goal_en), bearing_deg(away[0]))) <= ON_BEARING_DEG)


class _Pilot:
    def __init__(self, flight: Flight, chart: Map | None, bundle: Bundle) -> None:
        self._flight, self._chart, self._bundle = flight, chart, bundle
        self._start = views.centre(flight.view)
        self._world = LocalFrame(*self._start.tolist())

    def follow(self, instruction: str) -> tuple[Outcome, str]:
        if not instruction:
            return Outcome.REFUSED, "There is no instruction."
        navigator, encoder = Navigator(self._bundle), GridEncoder(self._bundle)
        navigator.instruct(instruction, self._pose, may_ask=False)
        while True:
            detections = self._look()
            decision = navigator.decide(detections, encoder.encode(detections))
            if decision.action is not Verdict.MOVE:
                return ENDINGS[decision.action][0], decision.message
            if not self._flight.moves_left:
                return Outcome.NOT_FOUND, "The moves ran out."
            if decision.waypoint is None:
                raise FlightFault("The navigator proposed a move without a waypoint.")
            self._fly_to(decision.waypoint)

    @property
    def _en(self) -> Array:
        return views.offset_en(self._start, views.centre(self._flight.view))

    @property
    def _pose(self) -> Pose:
        lat, lon = self._world.to_lat_lon(self._en).tolist()
        return Pose(lat, lon, views.side_m(self._flight.view) / 2, float(self._flight.heading_deg))

    def _look(self) -> Detections:
        stamp_s = float(len(self._flight.path))
        if self._chart is None:
            return _blank(self._pose, stamp_s, self._bundle)
        return Detector(self._bundle).detect(Frame(self._chart.render(self._flight.view), _CAMERA, self._pose, stamp_s))

    def _fly_to(self, waypoint: Waypoint) -> None:
        """In as many moves as it takes. The view ends facing the way it flew, since a turn would cost a move."""
        flight, target_en = self._flight, self._world.to_en(waypoint.lat, waypoint.lon)
        while flight.moves_left:
            before_en, side_m = self._en, views.side_m(flight.view)
            step_rf = (target_en - before_en) @ en_from_rf(flight.heading_deg)
            x, y = (step_rf / (side_m / 2)).tolist() if np.hypot(*step_rf) >= _STILL_M else (0.0, 0.0)
            in_view = max(abs(x), abs(y)) <= 1
            # Descending waits for the last move: a smaller view takes shorter steps.
            flight.move(
                self._within_map(Action(x, y, views.zoom_of(max(2 * waypoint.height_m, 0 if in_view else side_m))))
            )
            if in_view or np.hypot(*(self._en - before_en)) < _STILL_M:
                return

    def _within_map(self, action: Action) -> Action:
        """A stage that leaves the map is dropped with all later ones, so near an edge it tries for less."""
        keep = views.zoom_of(views.side_m(self._flight.view))
        x, y = np.array([action.x, action.y]) / max(abs(action.x), abs(action.y), 1)
        for option in (action, Action(x, y, keep), Action(x / 3, y / 3, keep), Action(x, y, 0)):
            trial = copy.deepcopy(self._flight)
            trial.move(option)
            if np.hypot(*views.offset_en(views.centre(self._flight.view), views.centre(trial.view))) >= _STILL_M:
                return option
        return action


def _blank(pose: Pose, stamp_s: float, bundle: Bundle) -> Detections:
    """Only the ground near by counts as seen, as in training, or a wide blank view would rule out the goal."""
    vocabulary, detector = bundle.manifest.vocabulary, bundle.manifest.detector
    footprint_rf = _BLANK_HALF_VIEW_M * np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]])
    return Detections(
        pose,
        stamp_s,
        footprint_en=(footprint_rf @ en_from_rf(pose.heading_deg).T).astype(np.float32),
        span_m=2 * pose.height_m,
        boxes=np.zeros((0, 5), np.float32),
        scores=np.zeros(0, np.float32),
        labels=(),
        features=np.zeros((0, len(vocabulary.features)), np.float32),
        lines=np.zeros((len(vocabulary.lines), *[detector["input_px"] // 4] * 2), np.uint8),
        image_features=np.zeros((detector["pyramid_width"], GRID_SIZE, GRID_SIZE), np.float32),
    )
