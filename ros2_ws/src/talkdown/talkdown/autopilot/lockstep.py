"""Simulated time across a socket: SYSTEM_TIME asks the built-in vehicle to run up to a time, and it answers in kind."""

import threading
import time

from talkdown.autopilot.protocol import Codec, Message, mavlink
from talkdown.autopilot.transport import Pipe, Socket
from talkdown.clock import SimulatedClock

_RESEND_S = 0.25
_PATIENCE_S = 3.0
"""How long a vehicle that has answered before may take over a step, on a busy computer."""


def time_message(time_s: float) -> Message:
    return mavlink.MAVLink_system_time_message(0, round(time_s * 1000))


def latest_time_s(messages: list[Message]) -> float | None:
    return max((each.time_boot_ms / 1000 for each in messages if each.get_type() == "SYSTEM_TIME"), default=None)


class Lockstep:
    """Both the clock and the transport of a link."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._codec = Codec(1, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._collected, self._delivered = Pipe.pair()
        self._ticking = threading.Lock()
        self._now_s = 0.0
        self._answered = False

    def now_s(self) -> float:
        return self._now_s

    def tick(self) -> None:
        """Time passes even if the vehicle is silent, so that the guard's timeouts still end."""
        with self._ticking:
            goal_s = self._now_s + SimulatedClock.STEP_S
            deadline_s = time.monotonic() + (_PATIENCE_S if self._answered else SimulatedClock.STEP_S)
            received, reached_s, resend_s = b"", 0.0, 0.0
            while reached_s < goal_s - 1e-3 and (wall_s := time.monotonic()) < deadline_s:
                if wall_s >= resend_s:
                    self._socket.write(self._codec.encode(time_message(goal_s)))
                    resend_s = wall_s + _RESEND_S
                self._socket.wait(min(resend_s, deadline_s) - wall_s)
                received += (data := self._socket.read())
                reached_s = latest_time_s(self._codec.decode(data)) or reached_s
            self._answered = reached_s > 0
            self._now_s = max(goal_s, reached_s)
            self._collected.write(received)

    def read(self) -> bytes:
        return self._delivered.read()

    def write(self, data: bytes) -> None:
        self._socket.write(data)

    def close(self) -> None:
        self._socket.close()
