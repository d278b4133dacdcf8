"""Puts the vehicle on a loopback UDP port, as PX4's simulator is."""

import math
import socket
import threading
import time
from contextlib import closing

from talkdown.autopilot.lockstep import latest_time_s, time_message
from talkdown.autopilot.protocol import Codec
from talkdown.autopilot.transport import LOOPBACK, Socket
from talkdown.errors import InputError
from talkdown_sim.vehicle.vehicle import COMPONENT, SYSTEM, Vehicle

_REAL_TIME_STEP_S = 0.05
_LOCKSTEP_CALL_S = 0.1
"""While idle in lockstep, the vehicle tells its time this often: a listener must hear it to know its address."""
_MAX_CATCH_UP_S = 30.0


def serve(vehicle: Vehicle, port: int, stop: threading.Event, speed: float | None = 1.0) -> None:
    """Sends to `port` on loopback and answers from there, until `stop` is set.

    `speed` is simulated seconds in a real one. With None, time passes only when the link's lockstep clock ticks.
    """
    if not 0 < port < 2**16:
        raise InputError(f"The vehicle's port must be 1 to 65535, not {port}.")
    if speed is not None and not 0 < speed < math.inf:
        raise InputError(f"The vehicle's speed factor must be a positive number, not {speed}.")
    clock, codec = vehicle.clock, Codec(SYSTEM, COMPONENT)
    with closing(Socket(socket.SOCK_DGRAM, (LOOPBACK, port))) as udp, closing(vehicle.connect()) as pipe:
        wall_s = time.monotonic()
        while not stop.is_set():
            if speed is None:
                udp.wait(_LOCKSTEP_CALL_S)
            else:
                stop.wait(_REAL_TIME_STEP_S)
            pipe.write(received := udp.read())
            previous_s, wall_s = wall_s, time.monotonic()
            if speed is not None:
                clock.advance(min((wall_s - previous_s) * speed, _MAX_CATCH_UP_S))
                udp.write(pipe.read())
            elif (
                goal_s := latest_time_s(codec.decode(received))
            ) is not None or wall_s - previous_s >= _LOCKSTEP_CALL_S:
                clock.advance(min((goal_s or 0) - clock.now_s(), _MAX_CATCH_UP_S))
                udp.write(pipe.read() + codec.encode(time_message(clock.now_s())))
