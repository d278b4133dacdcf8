"""From a flight's options to its session, for every command that flies."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from talkdown import backends
from talkdown.errors import InputError
from talkdown.flight.guide import StreetGuide
from talkdown.flight.session import LocalSession, Session
from talkdown.flight.settings import DESCRIPTIONS, load_envelope, parse_settings
from talkdown.inference.bundle import Bundle
from talkdown.streets.maps import read_streets
from talkdown_app.flying.sessions import open_autopilot_session, open_ros_session, require_ros
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.late import late
from talkdown_sim.simulation import Camera, Simulation
from talkdown_sim.start import choose_start, open_scene, open_streets

if TYPE_CHECKING:
    from talkdown_sim.scene import Scene

_log = logging.getLogger(__name__)


class Setup:
    """Checks the options and reads their files, before anything is started. Raises InputError.

    What only some flights need is imported where it is used: imports are most of a short flight's time.
    """

    def __init__(
        self, args: argparse.Namespace, resources: ExitStack, default_speed: float, *, scripted: bool = False
    ) -> None:
        """A `scripted` flight has all its turns given, so nobody waits to say "stop" while something loads."""
        speed = default_speed if args.speed is None else args.speed
        settings = parse_settings({name: getattr(args, name) for name in DESCRIPTIONS} | {"speed": speed})
        self.settings, self._as_nodes, self._resources = settings, args.ros, resources
        if settings.camera_topic and not args.ros:
            raise InputError(f"the camera {settings.camera_topic} is a ROS image topic, which needs --ros")
        if settings.calibration:
            from talkdown.capture.optics import Optics

            Optics(settings)  # Reads the calibration now, rather than in a node that has taken seconds to start.
        unused = [f"--{name}" for name in ("start", "heading", "height", "speed") if getattr(args, name) is not None]
        if settings.autopilot and unused:
            _log.warning("Ignoring %s, which only the built-in vehicle takes.", ", ".join(unused))
        if settings.record:
            from talkdown_ros.bags.layout import require_unused

            require_unused(settings.record)
        if args.ros:
            require_ros()
        self._envelope = load_envelope(settings.fence)
        if args.ros or settings.backend == backends.CPU:
            self.bundle = Bundle.open(settings.bundle, backend=settings.backend)
        else:
            from talkdown.flight.warm_up import open_bundle

            self.bundle = open_bundle(settings)
        self.graph = read_streets(settings.streets) if settings.streets else None
        self._start = None if settings.autopilot else choose_start(settings, self.graph)
        # What the user named is opened at once, so that its faults show before the flight.
        self._loads_late = scripted and settings.bundle is None and settings.backend == backends.CPU
        if settings.scene or settings.autopilot or settings.record or args.ros or not self._loads_late:
            _ = self.scene
        self.camera: Camera | None = None
        """While a session is open in this process."""

    @cached_property
    def scene(self) -> "Scene | None":
        needed = self.settings.scene or self.settings.simulates_camera
        return self._resources.enter_context(open_scene(self.settings.scene)) if needed else None

    @contextmanager
    def session(self) -> Iterator[Session]:
        settings = self.settings
        with ExitStack() as resources:
            if self._as_nodes:
                yield resources.enter_context(open_ros_session(settings, self.bundle))
                return
            streets = open_streets(settings, self.graph, self.bundle)
            self.camera = self._open_camera(resources)
            if not settings.record:
                yield self._open_local(self.camera, streets, resources)
                return
            from talkdown_app.flying.recording import LocalRecording

            recording = resources.enter_context(closing(LocalRecording(settings, self.camera)))
            session = self._open_local(self.camera and recording, streets, resources)
            recording.start(session, streets)
            yield session

    def _open_camera(self, resources: ExitStack) -> Camera | None:
        if self.settings.reads_camera:
            from talkdown.capture.local import open_camera

            return resources.enter_context(open_camera(self.settings))
        if not self.settings.simulates_camera:
            return None

        def simulate() -> SimulatedCamera:
            assert self.scene
            return SimulatedCamera(self.scene)

        return late(simulate) if self._loads_late else simulate()

    def _open_local(self, camera: Camera | None, streets: StreetGuide | None, resources: ExitStack) -> LocalSession:
        settings, bundle, envelope = self.settings, self.bundle, self._envelope
        if settings.autopilot:
            session = open_autopilot_session(settings.autopilot, camera, bundle, envelope, streets)
            return resources.enter_context(session)
        assert self._start
        return Simulation(
            None,
            self._start,
            bundle,
            camera=camera,
            streets=streets,
            envelope=envelope,
            speed=settings.speed,
            loads_late=self._loads_late,
        )
