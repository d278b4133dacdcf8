"""The stages from a frame to an observation. Within a process they hand their results over, with no copy."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

from std_msgs.msg import String

from talkdown_ros import names
from talkdown_ros.diagnostics import Health
from talkdown_ros.node import FlightNode

T = TypeVar("T")
_NEW_LISTENER_S = 0.2


class Outlet(Generic[T]):
    """A topic whose messages are made only for a listener. One who comes late still gets the last."""

    def __init__(self, node: FlightNode, topic: names.Topic, to_msg: Callable[[T], Any], taker: str = "") -> None:
        """`taker` is the stage that comes next."""
        self._is_recorded = node.settings.record is not None
        """If so, each is made and the last few are kept: DDS may find the recorder only after the first looks."""
        self._publisher = node.publisher(topic._replace(qos=names.RECORDED_LOOKS) if self._is_recorded else topic)
        self._to_msg = to_msg
        self._taker = node.housemates.get(taker)
        self._unsent: T | None = None
        self._sending = threading.Lock()
        node.in_background(_NEW_LISTENER_S, self._send)

    def give(self, value: T) -> None:
        with self._sending:
            self._unsent = value
        self._send()  # First, for a bag must hold a frame before the decision that it led to.
        if isinstance(self._taker, StageNode):
            self._taker.take(value)

    def _send(self) -> None:
        with self._sending:
            if self._unsent is not None and (self._is_recorded or self._publisher.get_subscription_count()):
                value, self._unsent = self._unsent, None
                self._publisher.publish(self._to_msg(value))


class StageNode(FlightNode):
    """A fault ends the look, not the node."""

    def __init__(self, resources: ExitStack, housemates: Mapping[str, FlightNode]) -> None:
        super().__init__(resources, housemates)
        self._working = threading.Lock()
        self._stage: tuple[Callable[[Any], Any], Outlet[Any]] | None = None
        self._health = Health(values={"backend": self.settings.backend})

    def open_stage(self, resources: ExitStack, work: Callable[[Any], T], outlet: Outlet[T]) -> None:
        self._faults = self.publisher(names.PERCEPTION_FAULT)
        self._stage = work, outlet
        resources.callback(self._close_stage)

    def take_from(self, giver: str, topic: names.Topic, from_msg: Callable[[Any], Any]) -> None:
        """By the topic, unless `giver` is in this process."""
        if giver not in self.housemates:
            self.subscribe({topic: lambda message: self.take(message, from_msg)})

    def take(self, value: Any, read: Callable[[Any], Any] = lambda value: value) -> None:
        """Does nothing while the node is not active."""
        with self._working:
            if not self._stage:
                return
            work, outlet = self._stage
            values, begun_s = {"backend": self.settings.backend}, time.monotonic()
            try:
                result = work(read(value))
                self._health = Health(values=values | {"latency_ms": round((time.monotonic() - begun_s) * 1000)})
                outlet.give(result)
            except Exception as error:
                self._health = Health(problem=self.explain(error), values=values)
                self._faults.publish(String(data=self.explain(error)))

    def health(self) -> Health:
        return self._health

    def _close_stage(self) -> None:
        with self._working:
            self._stage = None
