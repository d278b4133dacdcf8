"""A helm's services: what the bridge and its stand-in for a replay have in common."""

import time
import uuid
from collections import deque
from contextlib import ExitStack
from typing import Any, Protocol

import numpy as np
from std_msgs.msg import String
from std_srvs.srv import Trigger
from talkdown_interfaces import msg, srv

from talkdown.errors import FlightFault
from talkdown.flight.helm import Helm
from talkdown.flight.track import Track
from talkdown.guard import Cause, Status, Ticket
from talkdown_ros import convert, names
from talkdown_ros.node import FlightNode

FOLLOW_S = 0.2
RESTARTED = "The bridge has been restarted, which has ended that order."
_KEPT = 64


class ServedHelm(Helm, Protocol):
    track: Track

    def follow_for(self, ticket: Ticket, real_s: float) -> None: ...


class HelmNode(FlightNode):
    NAME = "bridge"
    CARRIES_STOPS = True

    def serve_helm(self, resources: ExitStack, helm: ServedHelm) -> None:
        self._helm = helm
        # Above every epoch of an earlier life, so that nothing decided then can be flown now.
        self._first_epoch = time.monotonic_ns()
        self._tickets: deque[tuple[str, Ticket]] = deque(maxlen=_KEPT)
        self._untold: deque[str] = deque(maxlen=_KEPT)
        self._notices = self.publisher(names.NOTICES)
        stops = self.create_service(names.STOP.type, names.STOP.name, self._stop, callback_group=self.overlapping)
        resources.callback(self.destroy_service, stops)
        self.serve({names.BRAKE: lambda _: self._issue(helm.stop())})  # Alone, so that it waits for no other call.
        self.serve({names.FOLLOW_TICKET: self._follow})
        self.serve({names.SUBMIT_ORDER: self._submit, names.CHECK_ROUTE: self._check, names.GET_STATE: self._get_state})
        self.serve({names.TAKE_NOTICES: self._take_notices, names.GET_TRACK: self._get_track})

    def state_msg(self) -> msg.FlightState:
        return convert.state_to_msg(self._helm.state)

    def on_heed(self, ticket: Ticket) -> None:
        """A caller has given this order, or is still following it."""

    def tell(self, *notices: str) -> None:
        """Publishes the guard's notices and these."""
        for notice in (*self._helm.take_notices(), *notices):
            self.get_logger().info(notice)
            self._notices.publish(String(data=notice))
            self._untold.append(notice)

    def _get_state(self, _: srv.GetState.Request) -> dict[str, Any]:
        return {"state": self.state_msg(), "epoch": self._first_epoch + self._helm.epoch}

    def _get_track(self, _: srv.GetTrack.Request) -> dict[str, Any]:
        return {"points": convert.tensor_to_msg(np.array(self._helm.track.points()))}

    def _take_notices(self, _: srv.TakeNotices.Request) -> dict[str, Any]:
        self.tell()
        return {"notices": [self._untold.popleft() for _ in range(len(self._untold))]}

    def _check(self, request: srv.CheckRoute.Request) -> dict[str, Any]:
        refusal = self._helm.check([convert.waypoint_from_msg(waypoint) for waypoint in request.route])
        return {"refusal": [convert.ticket_to_msg(refusal)] if refusal else []}

    def _submit(self, request: srv.SubmitOrder.Request) -> dict[str, Any]:
        try:
            order = convert.order_from_msg(request.order)
        except KeyError:
            reason = f"There is no order {request.order.kind!r}."
            return {"ticket": msg.Ticket(order=request.order, status=Status.REFUSED.value, message=reason)}
        if request.epoch < self._first_epoch:
            return self._issue(Ticket(order, Status.FAILED, Cause.LINK, RESTARTED))
        return self._issue(self._helm.submit(order, request.epoch - self._first_epoch))

    def _issue(self, ticket: Ticket) -> dict[str, Any]:
        ticket_id = uuid.uuid4().hex
        self._tickets.append((ticket_id, ticket))
        self.on_heed(ticket)
        return {"ticket": convert.ticket_to_msg(ticket, ticket_id)}

    def _follow(self, request: srv.FollowTicket.Request) -> dict[str, Any]:
        ticket = dict(self._tickets.copy()).get(request.id)
        if ticket is None:
            raise FlightFault(RESTARTED)
        self._helm.follow_for(ticket, FOLLOW_S)
        self.on_heed(ticket)
        return {"ticket": convert.ticket_to_msg(ticket, request.id)}

    async def _stop(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        ticket = self._helm.stop()

        def settle() -> None:
            while ticket.active and self.active:
                self._helm.follow_for(ticket, FOLLOW_S)

        await self.in_thread(settle)
        return Trigger.Response(success=ticket.status is Status.DONE, message=ticket.message)
