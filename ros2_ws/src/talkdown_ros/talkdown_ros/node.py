"""What the nodes share: a lifecycle, parameters, diagnostics, and threads that end with their state."""

import socket
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.exceptions import InvalidHandle
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.task import Future
from std_msgs.msg import Header, String

from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import DESCRIPTIONS, parse_settings
from talkdown.repeating import repeating
from talkdown_ros import names
from talkdown_ros.diagnostics import Health, Input, diagnose
from talkdown_ros.graph import DEFAULT_NAMESPACE, NODE_SETTINGS
from talkdown_ros.inbox import Handler, Inbox
from talkdown_ros.spinning import spin_once

T = TypeVar("T")
Answer = Callable[[Any], dict[str, Any]]
"""From a request to the fields of its response."""
_IDLE_S = 0.5
_DIAGNOSTICS_PERIOD_S = 1.0
_LAST_ANSWERS_S = 4.0


class FlightNode(LifecycleNode):
    """A node defines `configure` and `activate`. What either makes, or puts on `resources`, ends with its state."""

    NAME: str
    EXECUTABLE = ""
    """Where a node stands in for another, under that one's name."""
    CARRIES_STOPS = False
    """If so, its process goes ahead of the others."""

    def __init__(self, resources: ExitStack, housemates: Mapping[str, "FlightNode"]) -> None:
        super().__init__(self.NAME)
        self.housemates = housemates
        """The nodes of this process, by name."""
        resources.callback(self.destroy_node)
        resources.enter_context(self._claim_name())
        self._refuse_impossible_transitions()
        self.overlapping = ReentrantCallbackGroup()
        self.settings = parse_settings(
            {key: self.parameter(key, DESCRIPTIONS[key]) for key in NODE_SETTINGS[self.EXECUTABLE or self.NAME]}
        )
        self.active = self.changing = self._starting = False
        self.failure: Exception | None = None
        """Of the last transition."""
        self.doing = "Not configured."
        """Why the node is not active, for the diagnostics."""
        self.inputs: dict[names.Topic, Input] = {}
        self._waiting = 0
        self._scope = resources
        self._life = self.publisher(names.life(self.NAME))
        self._life.publish(String(data=names.STARTING))  # Or others would take this node for its dead predecessor.
        self._diagnostics = self.publisher(names.DIAGNOSTICS)
        self.in_background(_DIAGNOSTICS_PERIOD_S, self._diagnose)
        self._configured, self._activated = resources.enter_context(ExitStack()), resources.enter_context(ExitStack())

    def configure(self, resources: ExitStack) -> None:
        """Loads files and models."""

    def activate(self, resources: ExitStack) -> None:
        """Begins to listen, publish and serve."""

    def health(self) -> Health:
        """Called from another thread, while the node is active."""
        return Health()

    # The lifecycle

    def start(self) -> None:
        """Raises what keeps the node from becoming active, unless a manager is to bring it up."""
        if not self.parameter("autostart", "configure and activate without waiting for a lifecycle manager", True):
            self._life.publish(String())
            return
        self._starting = True
        for trigger in (self.trigger_configure, self.trigger_activate):
            trigger()
            if self.failure:
                raise self.failure
        self._starting = False

    def begin_life(self) -> None:
        """Tells the other nodes that this one remembers nothing from before."""
        self._life.publish(String(data=uuid.uuid4().hex))

    def end(self) -> None:
        """Stops work, and lets the calls under way be answered."""
        self.active = False
        self._activated.close()
        until_s = time.monotonic() + _LAST_ANSWERS_S
        while self._waiting and self.executor and time.monotonic() < until_s:
            spin_once(self.executor)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._enter(self._configured, self.configure, "Loading.")

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        outcome = self._enter(self._activated, self.activate, "Activating.")
        if self.failure is None:
            self.active = True
            self.begin_life()
        return outcome

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._leave("Not active.", self._activated)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._leave("Not configured.", self._configured)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._leave("Shut down.", self._activated, self._configured)

    def _enter(self, scope: ExitStack, step: Callable[[ExitStack], None], doing: str) -> TransitionCallbackReturn:
        self._scope, self.doing, self.failure, self.changing = scope, doing, None, True
        try:
            step(scope)
        except Exception as error:  # rclpy would swallow it.
            self.failure, self.doing = error, self.explain(error)
            if not self._starting:  # `start` raises it instead.
                self.get_logger().error(self.doing)
            scope.close()
            return TransitionCallbackReturn.FAILURE
        finally:
            self.changing = False
        self.doing = "Not active."
        return TransitionCallbackReturn.SUCCESS

    def _leave(self, doing: str, *scopes: ExitStack) -> TransitionCallbackReturn:
        self.active, self.doing = False, doing
        self._life.publish(String())
        for scope in scopes:
            scope.close()
        return TransitionCallbackReturn.SUCCESS

    def _refuse_impossible_transitions(self) -> None:
        """rclpy raises instead, so a manager that configures an active node would kill it."""
        service = next(each for each in self.services if each.srv_type is ChangeState)
        change = service.callback

        def change_or_refuse(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
            try:
                return change(request, response)
            except RuntimeError:
                return ChangeState.Response(success=False)

        service.callback = change_or_refuse

    def _diagnose(self) -> None:
        if not self._diagnostics.get_subscription_count():
            return
        if self.active:
            status = diagnose(self.health(), list(self.inputs.values()))
        else:
            status = diagnose(Health(problem=self.doing) if self.failure else Health(warning=self.doing), [])
        status.name, status.hardware_id = self.get_fully_qualified_name(), self.get_namespace()
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))

    # What a node makes

    def parameter(self, name: str, description: str, default: Any = None) -> Any:
        if not self.has_parameter(name):
            descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
            self.declare_parameter(name, default, descriptor)
        return self.get_parameter_or(name).value

    def vehicle_port(self) -> int:
        return self.parameter("vehicle_port", "loopback UDP port to which the built-in vehicle sends", 14540)

    def frame(self, name: str) -> str:
        """A tf frame's id. All drones share `/tf`, so each but the default one has its namespace in front."""
        namespace = self.get_namespace().strip("/")
        return name if namespace in ("", DEFAULT_NAMESPACE) else f"{namespace}/{name}"

    def publisher(self, topic: names.Topic) -> Publisher:
        publisher = self.create_publisher(topic.type, topic.name, topic.qos)
        self._scope.callback(self.destroy_publisher, publisher)
        return publisher

    def subscribe(self, topics: Mapping[names.Topic, Handler], then: Callable[[], None] = lambda: None) -> None:
        """One thread hears them all, and calls `then` after each batch and twice a second."""
        heard = {topic: self._watch(topic, hear) if topic.silent_after_s else hear for topic, hear in topics.items()}
        self._attend(Inbox(self, heard, {}), then)

    def serve(self, answers: Mapping[names.Service, Answer]) -> None:
        """One thread answers them in turn. If an answer raises, the response carries the reason as its `fault`."""
        responders = {service: partial(self._respond, service, answer) for service, answer in answers.items()}
        self._attend(Inbox(self, {}, responders), lambda: None)

    def in_background(self, period_s: float, callback: Callable[[], None]) -> None:
        """In real time whatever `/clock` does, and in a thread of its own."""
        self._scope.enter_context(repeating(period_s, callback))

    def when_time_goes_back(self, callback: Callable[[], None]) -> None:
        """As it does when a bag loops."""
        threshold = JumpThreshold(min_forward=None, min_backward=Duration(seconds=-1), on_clock_change=False)
        handle = self.get_clock().create_jump_callback(threshold, post_callback=lambda _: callback())
        self._scope.callback(handle.unregister)

    async def in_thread(self, work: Callable[[], T]) -> T:
        future, executor = Future(), self.executor
        assert executor

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
            executor.wake()

        self._waiting += 1
        threading.Thread(target=run, daemon=True).start()
        try:
            return await future
        finally:
            self._waiting -= 1

    def explain(self, error: Exception) -> str:
        if isinstance(error, FlightFault | InputError):
            return str(error)
        return f"Internal error in the {self.NAME} node: {error!r}."

    def _watch(self, topic: names.Topic, callback: Handler) -> Handler:
        watched = self.inputs[topic] = Input(self.resolve_topic_name(topic.name), topic.silent_after_s or 0)
        self._scope.callback(self.inputs.pop, topic)

        def hear(message: Any) -> None:
            watched.hear()
            callback(message)

        return hear

    def _respond(self, service: names.Service, answer: Answer, request: Any) -> Any:
        try:
            return service.type.Response(**answer(request))
        except Exception as error:
            if not hasattr(service.type.Response, "fault"):
                raise
            return service.type.Response(fault=self.explain(error))

    def _attend(self, inbox: Inbox, then: Callable[[], None]) -> None:
        ended = threading.Event()

        def attend() -> None:
            while not ended.is_set():
                with suppress(InvalidHandle):  # The state has ended over a slow answer.
                    inbox.attend(_IDLE_S)
                    then()

        self._scope.enter_context(closing(inbox))
        thread = threading.Thread(target=attend, daemon=True)
        thread.start()
        self._scope.callback(thread.join, _LAST_ANSWERS_S)
        self._scope.callback(inbox.wake)
        self._scope.callback(ended.set)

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
