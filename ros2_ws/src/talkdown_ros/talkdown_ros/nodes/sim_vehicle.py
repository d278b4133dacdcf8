"""The built-in vehicle, served over MAVLink on loopback in lockstep with the bridge."""

import threading
from contextlib import ExitStack
from dataclasses import asdict, replace

from talkdown.clock import SimulatedClock
from talkdown.coordinates import parse_lat_lon
from talkdown.frames import Pose
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main
from talkdown_ros.restart import Note
from talkdown_sim.start import choose_start
from talkdown_sim.vehicle import Vehicle, serve


class SimVehicleNode(FlightNode):
    NAME = "sim_vehicle"
    CARRIES_STOPS = True

    def configure(self, resources: ExitStack) -> None:
        """After a restart, the vehicle comes back where and when it was."""
        clock, note, home = SimulatedClock(), Note(self.NAME), self._home()
        left = note.inherited
        clock.advance(left.get("time_s", 0.0))
        self.vehicle = vehicle = Vehicle(clock, Pose(**left["pose"]) if left else home, home=home)
        clock.on_step(lambda: note.write(time_s=clock.now_s(), pose=asdict(vehicle.pose)))

    def _home(self) -> Pose:
        home = choose_start(self.settings)
        if place := self.parameter("place", "LAT,LON to start at in Gazebo's world, whatever the scene", ""):
            lat, lon = parse_lat_lon(place)
            return replace(home, lat=lat, lon=lon)
        return home

    def activate(self, resources: ExitStack) -> None:
        ended = threading.Event()
        server = threading.Thread(target=serve, args=(self.vehicle, self.vehicle_port(), ended, None))
        server.start()
        resources.callback(server.join)
        resources.callback(ended.set)


if __name__ == "__main__":
    main(SimVehicleNode)
