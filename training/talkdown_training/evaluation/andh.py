"""Flying ANDH episodes with a bundle.

One in the paper's form acts in the benchmark's own terms. Any other proposes waypoints, which a pilot turns into moves.
The benchmark stretches the ground east to west, and its commanders spoke of what they saw in that stretched image.
So such a navigator flies in a world round the start whose true metres are the benchmark's: images, headings, clock
directions and its memory of places then all agree.
"""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talkdown.arrays import Array
from talkdown.errors import FlightFault
from talkdown.flight.result import Outcome
from talkdown.flight.turn import ENDINGS
from talkdown.frames import LocalFrame, Pose, Waypoint, bearing_deg, en_from_rf, turn_deg
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action as Verdict
from talkdown.navigation.navigator import Navigator
from talkdown.navigation.network import Network
from talkdown.navigation.regression import STOP_ABOVE
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown.perception.observations import Detections
from talkdown.perception.view import view_px_of
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import Map
from talkdown_sim.andh.motion import Action, Flight
from talkdown_sim.andh.scoring import Score, score
from talkdown_training.andh.eyes import Eyes, frame_of, pose_row
from talkdown_training.avdn import Episode
from talkdown_training.blanks import blank_detections
from talkdown_training.evaluation.results import Result

FAR_GOAL_M = 30.0
ON_BEARING_DEG = 30.0
_STILL_M = 0.5
"""A shorter step is no move. The view would turn to face it all the same."""
_BLANK_HALF_VIEW_M = 50.0
"""Only the ground near by counts as seen, as in training, or a wide blank view would rule out the goal."""
_OUT_OF_MOVES = "The moves ran out."


@dataclass(frozen=True)
class Commander:
    """Gives an episode's instruction and scores the flight. The navigator gets the words, poses and views alone."""

    scenes: Path | None = None
    """None for blank views."""

    def __call__(self, episode: Episode, bundle: Bundle) -> Result:
        flight = episode.begin()
        try:
            if view_px := view_px_of(bundle):
                outcome, message = _regress(episode, flight, bundle, self.scenes, view_px)
            else:
                chart = episode.open_map(self.scenes) if self.scenes else None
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
            "headings_deg": flight.headings_deg,
        }


def first_move_on_bearing(path: Array, goal_en: Array | None) -> bool | None:
    """Judges the first move that left the start; never leaving is a miss. None unless the goal is far."""
    if goal_en is None or np.hypot(*goal_en) <= FAR_GOAL_M:
        return None
    steps = views.offset_en(views.centre(path[0]), views.centre(path))
    away = steps[np.hypot(*steps.T) >= _STILL_M]
    return bool(len(away) and abs(turn_deg(bearing_deg(goal_en), bearing_deg(away[0]))) <= ON_BEARING_DEG)


def _regress(episode: Episode, flight: Flight, bundle: Bundle, maps: Path | None, view_px: int) -> tuple[Outcome, str]:
    """The paper's form reads the whole dialog so far, and its output is the benchmark's action."""
    network, eyes = Network(bundle), Eyes(maps, bundle, view_px) if maps else None
    query, history, poses = network.understand(episode.dialog, flight.heading_deg), [], []
    blank = np.zeros((3, view_px, view_px), np.float32), np.zeros((view_px, view_px), np.int64)
    while True:
        pixels, class_map = eyes.look(episode, flight.view) if eyes else blank
        (cells,) = bundle.fastest_graph("grid")(image_features=pixels[None], class_map=class_map[None])["cells"]
        history.append(cells.mean(0))
        poses.append(pose_row(flight))
        *action, progress = network.decide(query, cells=cells, views=np.array(history), poses=np.array(poses)).tolist()
        if progress > STOP_ABOVE:
            return Outcome.ARRIVED, "It stopped."
        if not flight.moves_left:
            return Outcome.NOT_FOUND, _OUT_OF_MOVES
        flight.move(Action(*action))


class _Pilot:
    def __init__(self, flight: Flight, chart: Map | None, bundle: Bundle) -> None:
        self._flight, self._chart, self._bundle = flight, chart, bundle
        self._world = LocalFrame(*views.centre(flight.view).tolist())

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
                return Outcome.NOT_FOUND, _OUT_OF_MOVES
            if decision.waypoint is None:
                raise FlightFault("The navigator proposed a move without a waypoint.")
            self._fly_to(decision.waypoint)

    @property
    def _pose(self) -> Pose:
        lat, lon = self._world.to_lat_lon(self._flight.position_en).tolist()
        return Pose(lat, lon, views.side_m(self._flight.view) / 2, float(self._flight.heading_deg))

    def _look(self) -> Detections:
        stamp_s = float(len(self._flight.path))
        if self._chart is None:
            return blank_detections(self._bundle.manifest, self._pose, _BLANK_HALF_VIEW_M, stamp_s)
        return Detector(self._bundle).detect(frame_of(self._chart.render(self._flight.view), self._pose, stamp_s))

    def _fly_to(self, waypoint: Waypoint) -> None:
        """In as many moves as it takes. The view ends facing the way it flew, since a turn would cost a move."""
        flight, target_en = self._flight, self._world.to_en(waypoint.lat, waypoint.lon)
        while flight.moves_left:
            before_en, side_m = flight.position_en, views.side_m(flight.view)
            step_rf = (target_en - before_en) @ en_from_rf(flight.heading_deg)
            x, y = (step_rf / (side_m / 2)).tolist() if np.hypot(*step_rf) >= _STILL_M else (0.0, 0.0)
            in_view = max(abs(x), abs(y)) <= 1
            # Descending waits for the last move: a smaller view takes shorter steps.
            flight.move(
                self._within_map(Action(x, y, views.zoom_of(max(2 * waypoint.height_m, 0 if in_view else side_m))))
            )
            if in_view or np.hypot(*(flight.position_en - before_en)) < _STILL_M:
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
