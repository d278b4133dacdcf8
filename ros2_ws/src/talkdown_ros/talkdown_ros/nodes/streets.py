"""Street navigator: directions and a pose in; waypoints, a question or a reason out. It needs no camera."""

from contextlib import ExitStack
from typing import Any

from talkdown_interfaces import srv

from talkdown.errors import InputError
from talkdown.flight.streets import MapGuide
from talkdown.inference.bundle import Bundle
from talkdown.streets.maps import read_streets
from talkdown_ros import convert, names
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main


class StreetsNode(FlightNode):
    NAME = "streets"

    def configure(self, resources: ExitStack) -> None:
        self._guide = self.open_guide(Bundle.open(self.settings.bundle))

    def open_guide(self, bundle: Bundle) -> MapGuide:
        if self.settings.streets is None:
            raise InputError("the streets node needs a map: set its parameter 'streets'")
        return MapGuide.ready(read_streets(self.settings.streets), bundle)

    def activate(self, resources: ExitStack) -> None:
        self.serve({names.PLAN_ROUTE: self._plan})

    def _plan(self, request: srv.PlanRoute.Request) -> dict[str, Any]:
        state = convert.state_from_msg(request.state)
        plan = self._guide.plan(request.text, state, may_ask=request.may_ask, answering=request.answering)
        waypoints = [convert.pose_to_msg(waypoint) for waypoint in plan.waypoints]
        return {"action": plan.action.value, "message": plan.message, "waypoints": waypoints}


if __name__ == "__main__":
    main(StreetsNode)
