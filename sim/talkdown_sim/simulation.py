"""A whole simulated flight in one process, over real MAVLink bytes."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Protocol

from talkdown import backends
from talkdown.autopilot import Link
from talkdown.camera import Frame
from talkdown.clock import SimulatedClock
from talkdown.flight.guide import Guide, NoCamera, StreetGuide
from talkdown.flight.helm import LocalHelm
from talkdown.flight.session import LocalSession
from talkdown.frames import Pose
from talkdown.guard import Envelope, Guard
from talkdown.inference.bundle import Bundle
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.late import late
from talkdown_sim.vehicle import Vehicle

if TYPE_CHECKING:
    from talkdown_sim.scene import Scene


class Camera(Protocol):
    def capture(self, pose: Pose, stamp_s: float) -> Frame: ...


class Simulation(LocalSession):
    """The built-in vehicle at `start`, over `scene`. It borrows the scene and the bundle, and needs no closing.

    simulation = Simulation(scene, start, bundle)
    simulation.say("the blue roof to the east").outcome
    simulation.report()
    """

    def __init__(
        self,
        scene: "Scene | None",
        start: Pose,
        bundle: Bundle,
        *,
        camera: Camera | None = None,
        streets: StreetGuide | None = None,
        envelope: Envelope | None = None,
        speed: float = 0.0,
        loads_late: bool = False,
    ) -> None:
        """`camera` replaces the plain simulated one; with neither it nor a scene, the drone has none.

        `speed` is in times real time; 0 is as fast as possible. With `loads_late` the networks are loaded at the
        first look, so a fault in them fails that turn and not this call.
        """
        self.clock = SimulatedClock()
        self.vehicle = Vehicle(self.clock, start)
        guard = Guard(Link(self.vehicle.connect(), self.clock), envelope)
        helm = LocalHelm(guard, speed)
        helm.connect()
        camera = camera or (SimulatedCamera(scene) if scene else None)
        guide: Guide = NoCamera()
        if camera:
            open_guide = partial(_aerial_guide, camera, bundle, guard.envelope)
            guide = late(open_guide) if loads_late else open_guide()
        super().__init__(helm, guide, bundle.backend, streets=streets, has_camera=camera is not None)


def _aerial_guide(camera: Camera, bundle: Bundle, envelope: Envelope) -> Guide:
    from talkdown.flight.aerial import AerialGuide, look_through

    with ThreadPoolExecutor(1) as loader:
        # This graph is slow to load, and small. The bundle keeps it, and a fault recurs when the guide asks for it.
        if bundle.backend == backends.CPU:
            loader.submit(lambda: bundle.graph("navigator"))
        look = look_through(camera.capture, bundle)
    return AerialGuide(bundle, look, envelope)
