"""Records a flight that runs in this process, as the `recorder` node does a graph's."""

import math
from contextlib import ExitStack, suppress

from talkdown.camera import Frame
from talkdown.errors import FlightFault, InputError
from talkdown.flight.guide import StreetGuide
from talkdown.flight.journal import JournalledFlight
from talkdown.flight.session import LocalSession
from talkdown.flight.settings import Settings
from talkdown.frames import Pose
from talkdown.repeating import repeating
from talkdown_ros.bags import layout
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.bags.recorder import Recorder
from talkdown_ros.bags.writer import Event, Glimpse, Remark
from talkdown_sim.simulation import Camera

_STATE_PERIOD_S = 0.05


class LocalRecording:
    """Is the flight's camera meanwhile, to keep each frame that a navigator gets."""

    def __init__(self, settings: Settings, camera: Camera | None) -> None:
        self._settings, self._camera = settings, camera
        self._recorder: Recorder | None = None
        self._glimpsed_s = -math.inf
        self._resources = ExitStack()

    def capture(self, pose: Pose, stamp_s: float) -> Frame:
        assert self._camera
        frame = self._camera.capture(pose, stamp_s)
        self._add(frame)
        return frame

    def start(self, session: LocalSession, streets: StreetGuide | None) -> None:
        """Before the first turn. Raises InputError."""
        settings = self._settings
        assert settings.record
        self._recorder, self._session = Recorder(settings.record, FlightInfo.of(settings)), session
        self._glimpses_on_step = settings.simulates_camera and not settings.autopilot
        session.guide.watchers.append(lambda sighting: self._add(sighting.detections))
        session.helm.on_notice = lambda notice: self._add(Remark(layout.NOTICES, notice))
        session.flight = JournalledFlight(
            session.helm,
            session.guide,
            self._add,
            streets=streets,
            on_step=self._on_step,
            real_vehicle=settings.autopilot is not None,
            has_camera=self._camera is not None,
        )
        self._on_step()
        self._resources.callback(self._recorder.close)
        if settings.autopilot:
            self._resources.enter_context(repeating(_STATE_PERIOD_S, lambda: self._add(session.state())))
        if self._camera and not (settings.plays_video or self._glimpses_on_step):
            self._resources.enter_context(repeating(layout.GLIMPSE_PERIOD_S / 4, self._glimpse))

    def close(self) -> None:
        """After the session's own, so that its last brake never waits for the disk."""
        self._resources.close()

    def _add(self, event: Event) -> None:
        if self._recorder:
            self._recorder.add(event)

    def _on_step(self) -> None:
        """Simulated time passes here alone. Only a simulated camera is sure not to keep the turn waiting."""
        self._add(self._session.state())
        if self._glimpses_on_step:
            self._glimpse()

    def _glimpse(self) -> None:
        state, recording = self._session.state(), self._recorder and not self._recorder.problem
        if recording and self._camera and state.pose and state.stamp_s - self._glimpsed_s >= layout.GLIMPSE_PERIOD_S:
            self._glimpsed_s = state.stamp_s
            with suppress(FlightFault, InputError):  # The next decision's look reports it.
                self._add(Glimpse(self._camera.capture(state.pose, state.stamp_s)))
