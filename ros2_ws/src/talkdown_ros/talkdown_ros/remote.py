"""The guard and the navigator, as the turn loop reaches them through their nodes. Never call from the executor."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node
from talkdown_interfaces import msg

from talkdown.errors import FlightFault
from talkdown.flight.track import TrackPoint
from talkdown.frames import Waypoint
from talkdown.guard import Cause, FlightState, Order, Status, Ticket
from talkdown.navigation.decision import Action, Decision
from talkdown.navigation.follow_ups import read_follow_up
from talkdown.perception.observations import Detections
from talkdown.streets.plan import RoutePlan
from talkdown_ros import convert, names, packing
from talkdown_ros.inbox import Caller
from talkdown_ros.peers import POLL_S, Peer

FORGOTTEN = "The navigator has stopped, and has forgotten the search. I am holding; give the whole instruction again."


class _Services:
    def __init__(self, node: Node, owner: str, timeout_s: float, *services: names.Service) -> None:
        self._callers = {service: Caller(node, service) for service in services}
        self._node, self._timeout_s = node, timeout_s
        self.peer = Peer(node, owner)

    @property
    def ready(self) -> bool:
        return bool(self.peer.life) and all(caller.client.service_is_ready() for caller in self._callers.values())

    def close(self) -> None:
        self.peer.close()
        for caller in self._callers.values():
            self._node.destroy_client(caller.client)

    def _call(self, service: names.Service, **fields: Any) -> Any:
        """Waits for a node that is being restarted. If the node dies over the call, asks its successor, once."""
        ended: set[str] = set()  # A life may seem to end twice, as DDS finds its successor.
        while len(ended) < 2:
            if response := self._attempt(life := self.peer.wait(), service, **fields):
                return response
            ended.add(life)
        raise FlightFault(f"The {self.peer.name} node keeps stopping.")

    def _attempt(self, life: str, service: names.Service, **fields: Any) -> Any:
        """None if `life` ends before the answer comes."""
        lasts = partial(self.peer.lasts, life, time.monotonic() + self._timeout_s)
        response = self._callers[service].call(fields, POLL_S, lasts)
        if fault := getattr(response, "fault", ""):
            raise FlightFault(fault)
        return response


@dataclass
class _RemoteTicket(Ticket):
    id: str = ""

    @classmethod
    def from_msg(cls, message: msg.Ticket) -> "_RemoteTicket":
        ticket = cls(convert.order_from_msg(message.order), id=message.id)
        ticket.update(message)
        return ticket

    def update(self, message: msg.Ticket) -> None:
        if self.active:  # Two turns may follow one brake, and their answers may cross.
            self.cause = Cause(message.cause) if message.cause else None
            self.message = message.message
            self.status = Status(message.status)


class RemoteHelm(_Services):
    TIMEOUT_S = 15.0

    def __init__(self, node: Node) -> None:
        orders = (names.CHECK_ROUTE, names.SUBMIT_ORDER, names.BRAKE, names.FOLLOW_TICKET)
        super().__init__(node, "bridge", self.TIMEOUT_S, names.GET_STATE, names.GET_TRACK, names.TAKE_NOTICES, *orders)

    @property
    def state(self) -> FlightState:
        return convert.state_from_msg(self._call(names.GET_STATE).state)

    @property
    def epoch(self) -> int:
        return self._call(names.GET_STATE).epoch

    def check(self, route: Sequence[Waypoint]) -> Ticket | None:
        response = self._call(names.CHECK_ROUTE, route=[convert.pose_to_msg(waypoint) for waypoint in route])
        return next(map(_RemoteTicket.from_msg, response.refusal), None)

    def submit(self, order: Order, epoch: int) -> Ticket:
        response = self._call(names.SUBMIT_ORDER, order=convert.order_to_msg(order), epoch=epoch)
        return _RemoteTicket.from_msg(response.ticket)

    def stop(self) -> Ticket:
        return _RemoteTicket.from_msg(self._call(names.BRAKE).ticket)

    def stop_if_running(self) -> None:
        """Never waits for a restart."""
        if life := self.peer.life:
            self._attempt(life, names.BRAKE)

    def follow(self, ticket: Ticket) -> None:
        assert isinstance(ticket, _RemoteTicket)
        ticket.update(self._call(names.FOLLOW_TICKET, id=ticket.id).ticket)

    def take_notices(self) -> list[str]:
        """Never waits for a restart."""
        life = self.peer.life
        response = life and self._attempt(life, names.TAKE_NOTICES)
        return list(response.notices) if response else []

    def track(self) -> list[TrackPoint]:
        points = convert.tensor_from_msg(self._call(names.GET_TRACK).points)
        return [tuple(point) for point in points.tolist()]


class RemoteGuide(_Services):
    """A restarted navigator has forgotten the search, so nothing that leans on that search may reach it."""

    TIMEOUT_S = 45.0
    """Longer than the navigator waits for perception, so that the cause is named where it is known."""

    def __init__(self, node: Node) -> None:
        super().__init__(node, "navigator", self.TIMEOUT_S, names.INSTRUCT, names.DECIDE, names.DESCRIBE)
        self._instructed: str | None = None
        """The life that holds the search."""

    @property
    def has_forgotten(self) -> bool:
        return self._instructed is not None and self._instructed != self.peer.life

    def instruct(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> None:
        fields = {"text": text, "state": convert.state_to_msg(state), "may_ask": may_ask, "answering": answering}
        if self._instructed and read_follow_up(text, answering=answering).continues:
            self._continue(names.INSTRUCT, **fields)
        else:
            self._call(names.INSTRUCT, **fields)
            self._instructed = self.peer.wait()

    def decide(self, state: FlightState) -> tuple[Decision, Detections]:
        response = self._continue(names.DECIDE, state=convert.state_to_msg(state))
        return packing.unpack_decision(response.decision), packing.unpack_boxes(response.boxes)

    def describe(self, state: FlightState) -> tuple[str, Detections]:
        response = self._call(names.DESCRIBE, state=convert.state_to_msg(state))
        return response.description, packing.unpack_boxes(response.boxes)

    def _continue(self, service: names.Service, **fields: Any) -> Any:
        if self._instructed and (response := self._attempt(self._instructed, service, **fields)):
            return response
        raise FlightFault(FORGOTTEN)


class RemoteStreets(_Services):
    TIMEOUT_S = 45.0

    def __init__(self, node: Node) -> None:
        super().__init__(node, "streets", self.TIMEOUT_S, names.PLAN_ROUTE)
        self._asked_by: str | None = None
        """The life whose question is open."""

    def plan(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> RoutePlan:
        fields = {"text": text, "state": convert.state_to_msg(state), "may_ask": may_ask, "answering": answering}
        if answering and self._asked_by:
            response = self._attempt(self._asked_by, names.PLAN_ROUTE, **fields)
        else:
            response = self._call(names.PLAN_ROUTE, **fields)
        if response is None:
            raise FlightFault(FORGOTTEN)
        self._asked_by = self.peer.wait()
        waypoints = tuple(map(convert.waypoint_from_msg, response.waypoints))
        return RoutePlan(Action(response.action), response.message, waypoints)


class RemoteLifecycle:
    TIMEOUT_S = 120.0

    def __init__(self, node: Node, name: str) -> None:
        self._name, self._client = name, node.create_client(ChangeState, f"{name}/change_state")

    def cycle(self, *transitions: int) -> None:
        """Raises FlightFault."""
        for transition in transitions:
            answered = threading.Event()
            self._client.wait_for_service(self.TIMEOUT_S)
            future = self._client.call_async(ChangeState.Request(transition=Transition(id=transition)))
            future.add_done_callback(lambda _, answered=answered: answered.set())
            if not (answered.wait(self.TIMEOUT_S) and future.result().success):
                raise FlightFault(f"The {self._name} node could not be started afresh.")
