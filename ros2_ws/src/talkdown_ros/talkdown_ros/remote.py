"""The guard and the navigator, as the turn loop reaches them through their nodes. Never call from the executor."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from talkdown_interfaces import msg

from talkdown.errors import FlightFault
from talkdown.flight.track import TrackPoint
from talkdown.frames import Waypoint
from talkdown.guard import Cause, FlightState, Order, Status, Ticket
from talkdown.navigation.decision import Decision
from talkdown.perception.observations import Detections
from talkdown_ros import convert, names


class _Services:
    def __init__(self, node: Node, owner: str, timeout_s: float, *services: names.Service) -> None:
        self._clients = {service: node.create_client(service.type, service.name) for service in services}
        self._owner, self._timeout_s = owner, timeout_s

    @property
    def ready(self) -> bool:
        return all(client.service_is_ready() for client in self._clients.values())

    def _call(self, service: names.Service, **fields: Any) -> Any:
        client, answered = self._clients[service], threading.Event()
        if not client.wait_for_service(self._timeout_s):
            raise FlightFault(f"The {self._owner} node is not running.")
        future = client.call_async(service.type.Request(**fields))
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(self._timeout_s):
            client.remove_pending_request(future)
            raise FlightFault(f"The {self._owner} node did not answer within {self._timeout_s:.0f} s.")
        response = future.result()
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

    def follow(self, ticket: Ticket) -> None:
        assert isinstance(ticket, _RemoteTicket)
        ticket.update(self._call(names.FOLLOW_TICKET, id=ticket.id).ticket)

    def take_notices(self) -> list[str]:
        return list(self._call(names.TAKE_NOTICES).notices)

    def track(self) -> list[TrackPoint]:
        points = convert.tensor_from_msg(self._call(names.GET_TRACK).points)
        return [tuple(point) for point in points.tolist()]


class RemoteGuide(_Services):
    TIMEOUT_S = 45.0
    """Longer than the navigator waits for perception, so that the cause is named where it is known."""

    def __init__(self, node: Node) -> None:
        super().__init__(node, "navigator", self.TIMEOUT_S, names.INSTRUCT, names.DECIDE, names.DESCRIBE)

    def instruct(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> None:
        self._call(names.INSTRUCT, text=text, state=convert.state_to_msg(state), may_ask=may_ask, answering=answering)

    def decide(self, state: FlightState) -> tuple[Decision, Detections]:
        response = self._call(names.DECIDE, state=convert.state_to_msg(state))
        return convert.decision_from_msg(response.decision), convert.detections_from_msg(response.detections)

    def describe(self, state: FlightState) -> tuple[str, Detections]:
        response = self._call(names.DESCRIBE, state=convert.state_to_msg(state))
        return response.description, convert.detections_from_msg(response.detections)
