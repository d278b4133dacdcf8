"""The bridge's stand-in for a replay: the state comes from a bag, there is no link, and every order is refused."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

from std_msgs.msg import Float64
from talkdown_interfaces import msg

from talkdown.flight.track import Track
from talkdown.frames import Waypoint
from talkdown.guard import Cause, FlightState, Hold, Order, Status, Ticket
from talkdown_ros import convert, names
from talkdown_ros.helm_node import HelmNode
from talkdown_ros.process import main

LOOK_PERIOD_S = 1.0


class RecordedHelm:
    def __init__(self) -> None:
        self.state = FlightState(None, -math.inf, math.inf, 0.0, None, False, None, 0.0, None)
        self.epoch = 0
        self.track = Track()

    def hear(self, state: FlightState) -> None:
        if state.stamp_s < self.state.stamp_s - Track.SPACING_S:
            self.track = Track()
        self.state = state
        if state.pose:
            self.track.add(state.pose, state.stamp_s)

    def check(self, route: Sequence[Waypoint]) -> Ticket | None:
        return None

    def submit(self, order: Order, epoch: int) -> Ticket:
        return Ticket(order, Status.REFUSED, Cause.FLIGHT_STATE, "This is a replay, and commands no vehicle.")

    def stop(self) -> Ticket:
        return Ticket(Hold(), Status.DONE)

    def follow(self, ticket: Ticket) -> None:
        """No order is ever active."""

    def follow_for(self, ticket: Ticket, real_s: float) -> None:
        """No order is ever active."""

    def take_notices(self) -> list[str]:
        return []


class ReplayNode(HelmNode):
    EXECUTABLE = "replay"

    def activate(self, resources: ExitStack) -> None:
        self._recorded = RecordedHelm()
        self._looked_s = -math.inf
        self._looks = self.publisher(names.LOOK)
        self.subscribe({names.STATE: self._on_state})
        self.serve_helm(resources, self._recorded)

    def _on_state(self, message: msg.FlightState) -> None:
        """Keeps perception running between turns too, since a replay is there to be watched."""
        self._recorded.hear(convert.state_from_msg(message))
        if message.pose and abs(message.stamp_s - self._looked_s) >= LOOK_PERIOD_S:
            self._looked_s = message.stamp_s
            self._looks.publish(Float64(data=message.stamp_s))


if __name__ == "__main__":
    main(ReplayNode)
