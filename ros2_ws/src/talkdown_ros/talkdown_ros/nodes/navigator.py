"""Navigator: words, detections and grid in, a proposal out."""

import threading
from contextlib import ExitStack
from functools import partial
from typing import Any

from std_msgs.msg import Float64
from talkdown_interfaces import srv

from talkdown.errors import FlightFault
from talkdown.flight.aerial import AerialGuide
from talkdown.flight.settings import load_envelope
from talkdown.guard import FlightState
from talkdown.inference.bundle import Bundle
from talkdown.perception.observations import Detections, SemanticGrid
from talkdown_ros import convert, names
from talkdown_ros.node import FlightNode, main

PATIENCE_S = 30.0


class NavigatorNode(FlightNode):
    NAME = "navigator"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        self._guide = AerialGuide(Bundle.open(self.settings.bundle), self._look, load_envelope(self.settings.fence))
        self._latest: dict[str, Any] = {}
        self._news = threading.Condition()
        self._looks = self.publisher(names.LOOK)
        self.subscribe(names.DETECTIONS, partial(self._keep, "detections"))
        self.subscribe(names.GRID, partial(self._keep, "grid"))
        self.subscribe(names.PERCEPTION_FAULT, partial(self._keep, "fault"))
        self.serve_slowly(names.INSTRUCT, self._instruct)
        self.serve_slowly(names.DECIDE, self._decide)
        self.serve_slowly(names.DESCRIBE, self._describe)

    def _instruct(self, request: srv.Instruct.Request) -> dict[str, Any]:
        state = convert.state_from_msg(request.state)
        self._guide.instruct(request.text, state, may_ask=request.may_ask, answering=request.answering)
        return {}

    def _decide(self, request: srv.Decide.Request) -> dict[str, Any]:
        decision, detections = self._guide.decide(convert.state_from_msg(request.state))
        return {"decision": convert.decision_to_msg(decision), "detections": convert.detections_to_msg(detections)}

    def _describe(self, request: srv.Describe.Request) -> dict[str, Any]:
        description, detections = self._guide.describe(convert.state_from_msg(request.state))
        return {"description": description, "detections": convert.detections_to_msg(detections)}

    def _keep(self, kind: str, message: Any) -> None:
        with self._news:
            self._latest[kind] = message
            self._news.notify_all()

    def _look(self, state: FlightState) -> tuple[Detections, SemanticGrid]:
        latest = self._latest

        def seen() -> bool:
            detections, grid = latest.get("detections"), latest.get("grid")
            return bool(detections and grid and detections.stamp_s == grid.stamp_s >= state.stamp_s)

        with self._news:
            latest.clear()
            self._looks.publish(Float64(data=state.stamp_s))
            self._news.wait_for(lambda: seen() or "fault" in latest, PATIENCE_S)
            if seen():
                return convert.detections_from_msg(latest["detections"]), convert.grid_from_msg(latest["grid"])
            if "fault" in latest:
                raise FlightFault(latest["fault"].data)
            silent = "grid" if "detections" in latest else "camera or the detector"
            raise FlightFault(f"The {silent} node gave nothing within {PATIENCE_S:.0f} s.")


if __name__ == "__main__":
    main(NavigatorNode)
