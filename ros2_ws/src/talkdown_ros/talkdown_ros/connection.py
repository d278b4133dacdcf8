"""A node of a command's own, which spins in a thread beside it."""

import math
import threading
import time
from collections.abc import Callable, Iterable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from talkdown import backends
from talkdown.errors import FlightFault
from talkdown_ros.graph import AERIAL_NODES, default_to_loopback
from talkdown_ros.peers import POLL_S, Peer
from talkdown_ros.spinning import spin_once

_START_S = 120.0


class Connection:
    def __init__(self, name: str, namespace: str, backend: str) -> None:
        default_to_loopback()
        self._patience_s = _START_S if backend == backends.CPU else math.inf
        self._context = rclpy.Context()
        options = ["--ros-args", "--disable-external-lib-logs"]
        rclpy.init(args=options, context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            name, namespace=namespace, context=self._context, enable_rosout=False, start_parameter_services=False
        )
        self.executor = SingleThreadedExecutor(context=self._context)
        self._closed = threading.Event()
        self._spinner = threading.Thread(target=self._spin, daemon=True)

    def start(self) -> None:
        self.executor.add_node(self.node)
        self._spinner.start()

    def wait_until_ready(
        self, require_alive: Callable[[], None] = lambda: None, nodes: Iterable[str] = AERIAL_NODES
    ) -> None:
        """Until the graph's `nodes` are active. A GPU's back end gets all the time that its engines need."""
        deadline_s = time.monotonic() + self._patience_s
        peers = [Peer(self.node, name) for name in nodes]
        try:
            while absent := {peer.name for peer in peers if not peer.life} | self._unreached():
                require_alive()
                if time.monotonic() > deadline_s:
                    raise FlightFault(f"{', '.join(absent)} did not start within {_START_S:.0f} s")
                time.sleep(POLL_S)
        finally:
            for peer in peers:
                self.executor.create_task(peer.close)

    def close(self) -> None:
        self._closed.set()
        self.executor.wake()
        self._spinner.join()
        self._destroy()
        self._context.shutdown()

    def _unreached(self) -> set[str]:
        """The nodes whose services are needed, and have not been found yet."""
        return set()

    def _destroy(self) -> None:
        self.node.destroy_node()

    def _spin(self) -> None:
        while not self._closed.is_set():
            spin_once(self.executor)
