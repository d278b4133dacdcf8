"""The built-in vehicle: a multicopter that speaks MAVLink as PX4 is documented to.

In one process (a start at height 0 is on the ground and disarmed; otherwise it hovers over its home):

    clock = SimulatedClock()
    vehicle = Vehicle(clock, start)                # vehicle.pose is the truth, for the camera
    guard = Guard(Link(vehicle.connect(), clock))
    guard.connect()

For another process, which opens `Link.open("udpin:127.0.0.1:14540", lockstep=True)`:

    serve(vehicle, 14540, stop_event, speed=None)  # blocks; speed 1.0 is real time, None is lockstep
"""

from talkdown_sim.vehicle.faults import Faults
from talkdown_sim.vehicle.server import serve
from talkdown_sim.vehicle.vehicle import Vehicle

__all__ = ["Faults", "Vehicle", "serve"]
