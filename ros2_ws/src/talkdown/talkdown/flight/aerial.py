"""The guide that finds landmarks in a camera's frames."""

from collections.abc import Callable
from dataclasses import replace

from talkdown.camera import Frame
from talkdown.flight.helm import known_pose
from talkdown.flight.promptness import take_usual_slices
from talkdown.flight.reach import within_range
from talkdown.frames import Pose
from talkdown.guard import Envelope, FlightState
from talkdown.inference.bundle import Bundle
from talkdown.navigation.bounds import Bounds
from talkdown.navigation.decision import Decision
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown.perception.observations import Detections, SemanticGrid

Look = Callable[[FlightState], tuple[Detections, SemanticGrid]]
"""What a frame shows that is no older than the given state. Raises FlightFault."""


class AerialGuide:
    def __init__(self, bundle: Bundle, look: Look, envelope: Envelope) -> None:
        self._navigator = Navigator(bundle)
        self._look = look
        self._envelope = envelope

    def instruct(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> None:
        if not answering and self._navigator.awaits_answer:
            self._navigator.drop_question()
        pose, envelope = known_pose(state), self._envelope
        bounds = Bounds(envelope.min_height_m, envelope.max_height_m)
        if state.home:
            bounds = replace(bounds, home=state.home, allows=within_range(envelope, state.home, pose))
        self._navigator.instruct(text, pose, may_ask=may_ask, bounds=bounds)

    def decide(self, state: FlightState) -> tuple[Decision, Detections]:
        detections, grid = self._look(state)
        return self._navigator.decide(detections, grid), detections

    def describe(self, state: FlightState) -> tuple[str, Detections]:
        detections, _ = self._look(state)
        return self._navigator.describe(detections), detections


def look_through(capture: Callable[[Pose, float], Frame], bundle: Bundle) -> Look:
    """Camera, detector and semantic grid, all in this process."""
    detector, encoder = Detector(bundle), GridEncoder(bundle)

    def look(state: FlightState) -> tuple[Detections, SemanticGrid]:
        take_usual_slices()
        detections = detector.detect(capture(known_pose(state), state.stamp_s))
        return detections, encoder.encode(detections)

    return look
