"""What the nodes share: parameters, a life from start to signal, and waiting without stalling the executor."""

import signal
import socket
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_msgs.msg import String

from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import DESCRIPTIONS, parse_settings
from talkdown_ros import names
from talkdown_ros.graph import NODE_SETTINGS, default_to_loopback

T = TypeVar("T")
SPIN_S = 0.1


class FlightNode(Node):
    NAME: str

    def __init__(self, resources: ExitStack) -> None:
        """What is put on `resources` is released when the node ends."""
        super().__init__(self.NAME)
        resources.callback(self.destroy_node)
        resources.enter_context(self._claim_name())
        self.overlapping = ReentrantCallbackGroup()
        self.settings = parse_settings(
            {key: self.parameter(key, DESCRIPTIONS[key]) for key in NODE_SETTINGS[self.NAME]}
        )

    def parameter(self, name: str, description: str, default: Any = None) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value

    def vehicle_port(self) -> int:
        return self.parameter("vehicle_port", "loopback UDP port to which the built-in vehicle sends", 14540)

    def publisher(self, topic: names.Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos)

    def subscribe(self, topic: names.Topic, callback: Callable[[Any], None]) -> None:
        self.create_subscription(topic.type, topic.name, callback, topic.qos)

    def serve(self, service: names.Service, answer: Callable[[Any], dict[str, Any]]) -> None:
        """`answer` gives the response's fields at once."""
        self.create_service(service.type, service.name, lambda request, _: service.type.Response(**answer(request)))

    def serve_slowly(self, service: names.Service, answer: Callable[[Any], dict[str, Any]]) -> None:
        """`answer` may block. If it raises, the response carries the reason as its `fault`."""

        async def respond(request: Any, _: Any) -> Any:
            try:
                return service.type.Response(**await self.in_thread(lambda: answer(request)))
            except Exception as error:
                return service.type.Response(fault=self.explain(error))

        self.create_service(service.type, service.name, respond, callback_group=self.overlapping)

    async def in_thread(self, work: Callable[[], T]) -> T:
        future, executor = Future(), self.executor
        assert executor

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
            executor.wake()

        threading.Thread(target=run, daemon=True).start()
        return await future

    def explain(self, error: Exception) -> str:
        if isinstance(error, FlightFault | InputError):
            return str(error)
        return f"Internal error in the {self.NAME} node: {error!r}."

    def _claim_name(self) -> socket.socket:
        """Two graphs in one namespace would both obey each goal. An abstract socket is a lock that dies with us."""
        name = self.get_fully_qualified_name()
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0talkdown-{self.context.get_domain_id()}-{zlib.crc32(name.encode())}")
        except OSError:
            claim.close()
            raise InputError(f"{name} is running already; choose another namespace") from None
        return claim


class PerceptionNode(FlightNode):
    """One stage from image to grid. A fault ends the look, not the node."""

    def stage(self, source: names.Topic, target: names.Topic, work: Callable[[Any], Any]) -> None:
        results, faults = self.publisher(target), self.publisher(names.PERCEPTION_FAULT)

        def pass_on(message: Any) -> None:
            try:
                results.publish(work(message))
            except Exception as error:
                faults.publish(String(data=self.explain(error)))

        self.subscribe(source, pass_on)


def main(node_class: type[FlightNode]) -> None:
    """Runs a node until SIGINT or SIGTERM. Exit status 2 is bad input, and 1 a fault."""
    ended = threading.Event()
    # The signals are ours, so that a node can still stop the drone before its context goes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ExitStack() as resources:
            default_to_loopback()
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            resources.callback(rclpy.shutdown)
            executor = SingleThreadedExecutor()
            executor.add_node(node_class(resources))
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: ended.set())
            while not ended.is_set():
                executor.spin_once(timeout_sec=SPIN_S)
    except KeyboardInterrupt:
        pass
    except (InputError, FlightFault) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
