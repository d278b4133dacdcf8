"""The built-in vehicle, served over MAVLink on loopback in lockstep with the bridge."""

import threading
from contextlib import ExitStack

from talkdown.clock import SimulatedClock
from talkdown_ros.node import FlightNode, main
from talkdown_sim.start import choose_start
from talkdown_sim.vehicle import Vehicle, serve


class SimVehicleNode(FlightNode):
    NAME = "sim_vehicle"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        vehicle, ended = Vehicle(SimulatedClock(), choose_start(self.settings)), threading.Event()
        server = threading.Thread(target=serve, args=(vehicle, self.vehicle_port(), ended), kwargs={"speed": None})
        server.start()
        resources.callback(server.join)
        resources.callback(ended.set)


if __name__ == "__main__":
    main(SimVehicleNode)
