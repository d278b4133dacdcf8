"""Waiting for a few messages in the thread that needs them.

rclpy's executor walks through all of a node's services several times for each message, and then has to wake that
thread. A flight's own messages therefore go past it, and it is left with lifecycle, parameters and the action.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, cast

from rclpy.callback_groups import CallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from talkdown_ros import names

Handler = Callable[[Any], Any]


class _Unattended(CallbackGroup):
    """No executor waits for what is in this group."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """Subscriptions and services, for one thread. A service's handler returns the response."""

    def __init__(
        self, node: Node, topics: Mapping[names.Topic, Handler], services: Mapping[names.Service, Handler]
    ) -> None:
        group = _Unattended()
        self._node = node
        self._subscriptions: list[Any] = [
            node.create_subscription(topic.type, topic.name, hear, topic.listening_qos, callback_group=group)
            for topic, hear in topics.items()
        ]
        self._services: list[Any] = [
            node.create_service(service.type, service.name, cast(Any, answer), callback_group=group)
            for service, answer in services.items()
        ]
        self._bell: Any = GuardCondition(None, None, node.context)
        self._ready = rclpy_implementation.WaitSet(len(topics), 1, 0, 0, len(services), 0, node.context.handle)

    def attend(self, timeout_s: float) -> None:
        """Waits until something has come, or for `wake`, and calls the handlers in the order given."""
        with ExitStack() as in_use:
            for entity in [self._bell, *self._subscriptions, *self._services]:
                in_use.enter_context(entity.handle)
            self._wait(timeout_s)
            for subscription in self._subscriptions:
                for _ in range(subscription.qos_profile.depth):  # So that a flood keeps no other topic waiting.
                    if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                        break
                    subscription.callback(taken[0])
            for service in self._services:
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if header:
                    service.send_response(service.callback(request), header)

    def wake(self) -> None:
        self._bell.trigger()

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        for service in self._services:
            self._node.destroy_service(service)
        self._bell.destroy()

    def _wait(self, timeout_s: float) -> None:
        self._ready.clear_entities()
        self._ready.add_guard_condition(self._bell.handle)
        for subscription in self._subscriptions:
            self._ready.add_subscription(subscription.handle)
        for service in self._services:
            self._ready.add_service(service.handle)
        self._ready.wait(round(timeout_s * 1e9))


class Caller:
    """A service's client. Threads take turns at it."""

    def __init__(self, node: Node, service: names.Service) -> None:
        self.client = node.create_client(service.type, service.name, callback_group=_Unattended())
        self._type = service.type
        self._ready = rclpy_implementation.WaitSet(0, 0, 0, 1, 0, 0, node.context.handle)
        self._calling = threading.Lock()

    def call(self, fields: Mapping[str, Any], poll_s: float, is_worth_waiting: Callable[[], bool]) -> Any:
        """The response, or None once it is no longer worth waiting for."""
        handle = self.client.handle
        with self._calling, handle:
            number = None
            while is_worth_waiting():
                if number is None and handle.service_server_is_available():
                    number = handle.send_request(self._type.Request(**fields))
                self._ready.clear_entities()
                self._ready.add_client(handle)
                self._ready.wait(round(poll_s * 1e9))
                header, response = handle.take_response(self._type.Response)
                if header and header.request_id.sequence_number == number:
                    return response
        return None
