"""Autopilot bridge: the guard and its MAVLink link. The only node that commands the drone."""

import math
import uuid
from collections import deque
from contextlib import ExitStack
from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import String
from std_srvs.srv import Trigger
from talkdown_interfaces import msg, srv

from talkdown.autopilot import Link
from talkdown.errors import FlightFault
from talkdown.flight.helm import CONNECT_S, LocalHelm
from talkdown.flight.settings import load_envelope
from talkdown.guard import Guard, Status, Ticket
from talkdown_ros import convert, names
from talkdown_ros.node import FlightNode, main

STATE_PERIOD_S = 0.1
FOLLOW_S = 0.2
SIM_CONNECT_S = 100.0
"""The built-in vehicle's node may have a town to generate first."""
_KEPT = 64


class BridgeNode(FlightNode):
    NAME = "bridge"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        envelope, autopilot = load_envelope(self.settings.fence), self.settings.autopilot
        link = Link.open(autopilot or f"udpin:{self.vehicle_port()}", lockstep=not autopilot)
        resources.callback(link.close)
        self._helm = helm = LocalHelm(Guard(link, envelope), self.settings.speed)
        helm.connect(CONNECT_S if autopilot else SIM_CONNECT_S)
        resources.enter_context(helm.watching())

        self._tickets: deque[tuple[str, Ticket]] = deque(maxlen=_KEPT)
        self._untold: deque[str] = deque(maxlen=_KEPT)
        self._states, self._notices = self.publisher(names.STATE), self.publisher(names.NOTICES)
        self.create_timer(STATE_PERIOD_S, self._publish)
        self.create_service(names.STOP.type, names.STOP.name, self._stop, callback_group=self.overlapping)
        self.serve(names.GET_STATE, lambda _: {"state": self._state(), "epoch": helm.epoch})
        self.serve(names.GET_TRACK, lambda _: {"points": convert.tensor_to_msg(np.array(helm.track.points()))})
        self.serve(names.TAKE_NOTICES, self._take_notices)
        self.serve(names.CHECK_ROUTE, self._check)
        self.serve(names.SUBMIT_ORDER, self._submit)
        self.serve(names.BRAKE, lambda _: self._issue(helm.stop()))
        self.serve_slowly(names.FOLLOW_TICKET, self._follow)

    def _state(self) -> msg.FlightState:
        state = self._helm.state
        message = convert.state_to_msg(state)
        if state.pose:
            message.header.stamp = (self.get_clock().now() - Duration(seconds=state.age_s)).to_msg()
        return message

    def _publish(self) -> None:
        self._states.publish(self._state())
        self._collect_notices()

    def _collect_notices(self) -> None:
        for notice in self._helm.take_notices():
            self.get_logger().info(notice)
            self._notices.publish(String(data=notice))
            self._untold.append(notice)

    def _take_notices(self, _: srv.TakeNotices.Request) -> dict[str, Any]:
        self._collect_notices()
        notices = list(self._untold)
        self._untold.clear()
        return {"notices": notices}

    def _check(self, request: srv.CheckRoute.Request) -> dict[str, Any]:
        refusal = self._helm.check([convert.waypoint_from_msg(waypoint) for waypoint in request.route])
        return {"refusal": [convert.ticket_to_msg(refusal)] if refusal else []}

    def _submit(self, request: srv.SubmitOrder.Request) -> dict[str, Any]:
        try:
            order = convert.order_from_msg(request.order)
        except KeyError:
            reason = f"There is no order {request.order.kind!r}."
            return {"ticket": msg.Ticket(order=request.order, status=Status.REFUSED.value, message=reason)}
        return self._issue(self._helm.submit(order, request.epoch))

    def _issue(self, ticket: Ticket) -> dict[str, Any]:
        ticket_id = uuid.uuid4().hex
        self._tickets.append((ticket_id, ticket))
        return {"ticket": convert.ticket_to_msg(ticket, ticket_id)}

    def _follow(self, request: srv.FollowTicket.Request) -> dict[str, Any]:
        ticket = dict(self._tickets.copy()).get(request.id)
        if ticket is None:
            raise FlightFault("The bridge does not know this order; it may have been restarted.")
        self._helm.follow_for(ticket, FOLLOW_S)
        return {"ticket": convert.ticket_to_msg(ticket, request.id)}

    async def _stop(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        ticket = self._helm.stop()
        await self.in_thread(lambda: self._helm.follow_for(ticket, math.inf))
        return Trigger.Response(success=ticket.status is Status.DONE, message=ticket.message)


if __name__ == "__main__":
    main(BridgeNode)
