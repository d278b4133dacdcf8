"""Flights over the built-in town that tell when each frame was there, and when each MAVLink command left."""

import os
import socket
import struct
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from talkdown.autopilot import Link
from talkdown.autopilot.commands import Command
from talkdown.autopilot.protocol import Codec, mavlink
from talkdown.autopilot.transport import LOOPBACK, Transport
from talkdown.camera import Frame
from talkdown.clock import SimulatedClock
from talkdown.flight.aerial import AerialGuide, look_through
from talkdown.flight.helm import LocalHelm
from talkdown.flight.session import LocalSession, Session
from talkdown.flight.settings import Settings
from talkdown.frames import Pose
from talkdown.guard import Guard
from talkdown.inference.bundle import Bundle
from talkdown_app.bench.result import require
from talkdown_ros.graph import PERCEPTION, default_to_loopback, find, graph, private_namespace
from talkdown_ros.runner import Runner
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.start import open_scene
from talkdown_sim.town import DEFAULT_START
from talkdown_sim.vehicle import Vehicle

T = TypeVar("T")
FRAMES_FILE = "TALKDOWN_FRAME_TIMES"
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")


class Tapped(NamedTuple):
    """Times are those of `time.time_ns`. Each call gives what has happened since the one before."""

    session: Session
    frames_ns: Callable[[], list[int]]
    packets: Callable[[], list[tuple[int, bytes]]]

    def repositions(self) -> list[tuple[int, Command]]:
        """Moves and brakes."""
        codec = Codec(1, mavlink.MAV_COMP_ID_AUTOPILOT1)
        return [
            (sent_ns, Command.from_message(message))
            for sent_ns, data in self.packets()
            for message in codec.decode(data)
            if message.get_type() == "COMMAND_INT"
        ]


def require_ros() -> None:
    require("rclpy", "talkdown_interfaces", remedy="run 'make setup' in a clone of Talkdown")


@contextmanager
def in_one_process(folder: Path | None) -> Iterator[Tapped]:
    bundle, clock, frames_ns = Bundle.open(folder), SimulatedClock(), list[int]()
    pipe = _TimedTransport(Vehicle(clock, DEFAULT_START).connect())
    helm = LocalHelm(Guard(Link(pipe, clock)))
    helm.connect()

    def capture(pose: Pose, stamp_s: float) -> Frame:
        frame = camera.capture(pose, stamp_s)
        frames_ns.append(time.time_ns())
        return frame

    with open_scene(None) as town:
        camera = SimulatedCamera(town)
        guide = AerialGuide(bundle, look_through(capture, bundle), helm.guard.envelope)
        yield Tapped(LocalSession(helm, guide, bundle.backend), lambda: _drain(frames_ns), lambda: _drain(pipe.sent))


@contextmanager
def as_nodes(folder: Path | None) -> Iterator[Tapped]:
    """The graph of `talkdown fly --ros`."""
    default_to_loopback()
    from talkdown_ros.client import RosSession

    settings, namespace = Settings(bundle=folder, speed=0), private_namespace()
    nodes = graph(settings, namespace)
    with ExitStack() as resources:
        frames = resources.enter_context(tempfile.NamedTemporaryFile())
        os.environ[FRAMES_FILE] = frames.name
        runner = resources.enter_context(closing(Runner(nodes, {PERCEPTION: f"{__package__}.timed_perception"})))
        session = resources.enter_context(closing(RosSession(namespace, settings.backend, runner.require_alive)))
        session.wait_until_ready(runner.require_alive, runner.processes)
        tap = resources.enter_context(closing(_Tap(find(nodes, "bridge")["parameters"][0]["vehicle_port"])))
        yield Tapped(session, lambda: list(map(int, frames.read().split())), tap.packets)


class _TimedTransport:
    def __init__(self, transport: Transport) -> None:
        self.sent: list[tuple[int, bytes]] = []
        self.read, self.close, self._write = transport.read, transport.close, transport.write

    def write(self, data: bytes) -> None:
        self._write(data)
        self.sent.append((time.time_ns(), data))


class _Tap:
    """The bridge sends each packet to all whom it has heard, and the kernel stamps our copy as it arrives."""

    def __init__(self, port: int) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self._socket.setblocking(False)
        self._socket.connect((LOOPBACK, port))
        self._socket.send(Codec(255, mavlink.MAV_COMP_ID_LOG).encode(mavlink.MAVLink_ping_message(0, 0, 0, 0)))
        self.close = self._socket.close

    def packets(self) -> list[tuple[int, bytes]]:
        packets = []
        with suppress(BlockingIOError):
            while True:
                data, [(*_, stamp)], *_ = self._socket.recvmsg(2**16, socket.CMSG_SPACE(_TIMESPEC.size))
                seconds, nanoseconds = _TIMESPEC.unpack(stamp)
                packets.append((seconds * 10**9 + nanoseconds, data))
        return packets


def _drain(items: list[T]) -> list[T]:
    return [items.pop(0) for _ in range(len(items))]
