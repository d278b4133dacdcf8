"""Navigator: words, detections and grid in, a proposal out."""

import time
from contextlib import ExitStack, closing
from typing import Any

from std_msgs.msg import Float64, String
from talkdown_interfaces import msg, srv

from talkdown.errors import FlightFault
from talkdown.flight.aerial import AerialGuide
from talkdown.flight.settings import load_envelope
from talkdown.flight.warm_up import open_bundle
from talkdown.guard import FlightState
from talkdown_ros import convert, names, packing
from talkdown_ros.diagnostics import Health
from talkdown_ros.graph import PERCEPTION_NODES
from talkdown_ros.inbox import Inbox
from talkdown_ros.node import FlightNode
from talkdown_ros.peers import POLL_S, Peer
from talkdown_ros.process import main

PATIENCE_S = 30.0


class NavigatorNode(FlightNode):
    NAME = "navigator"

    def configure(self, resources: ExitStack) -> None:
        self._bundle, self._envelope = open_bundle(self.settings), load_envelope(self.settings.fence)
        self._forget()

    def activate(self, resources: ExitStack) -> None:
        self._stages = [resources.enter_context(closing(Peer(self, name))) for name in PERCEPTION_NODES]
        self.when_time_goes_back(self._start_over)
        self._heard: packing.Observation | FlightFault | None = None
        self._decision_ms: int | None = None
        self._looks = self.publisher(names.LOOK)
        topics = {names.PERCEPTION_FAULT: self._on_fault, names.OBSERVATION: self._on_observation}
        self._inbox = resources.enter_context(closing(Inbox(self, topics, {})))
        self.serve({names.INSTRUCT: self._instruct, names.DECIDE: self._decide, names.DESCRIBE: self._describe})

    def health(self) -> Health:
        absent = [stage.name for stage in self._stages if not stage.life]
        values = {"backend": self.settings.backend, "decision_ms": self._decision_ms}
        return Health(warning=f"Not running: {', '.join(absent)}." if absent else None, values=values)

    def _forget(self) -> None:
        self._guide = AerialGuide(self._bundle, self._look, self._envelope)

    def _start_over(self) -> None:
        self._forget()
        self.begin_life()
        self._heard = FlightFault("The clock has gone back, so I have forgotten what I saw.")

    def _instruct(self, request: srv.Instruct.Request) -> dict[str, Any]:
        state = convert.state_from_msg(request.state)
        self._guide.instruct(request.text, state, may_ask=request.may_ask, answering=request.answering)
        return {}

    def _decide(self, request: srv.Decide.Request) -> dict[str, Any]:
        begun_s = time.monotonic()
        decision, _ = self._guide.decide(convert.state_from_msg(request.state))
        self._decision_ms = round((time.monotonic() - begun_s) * 1000)
        return {"decision": packing.pack_decision(decision), "boxes": self._boxes}

    def _describe(self, request: srv.Describe.Request) -> dict[str, Any]:
        description, _ = self._guide.describe(convert.state_from_msg(request.state))
        return {"description": description, "boxes": self._boxes}

    def _on_observation(self, observation: msg.Observation) -> None:
        self._heard, self._boxes = packing.unpack_observation(observation), observation.boxes

    def _on_fault(self, fault: String) -> None:
        self._heard = FlightFault(fault.data)

    def _look(self, state: FlightState) -> packing.Observation:
        """If a stage dies over a look, looks again once it is back, for a frame that is fresh."""
        deadline_s = time.monotonic() + PATIENCE_S
        while self.active and time.monotonic() < deadline_s:
            if seen := self._try_to_look(state.stamp_s, [stage.wait() for stage in self._stages], deadline_s):
                return seen
        if not self.active:
            raise FlightFault("The navigator node is not active.")
        raise FlightFault(f"The camera, detector and grid nodes gave nothing within {PATIENCE_S:.0f} s.")

    def _try_to_look(self, not_before_s: float, lives: list[str], deadline_s: float) -> packing.Observation | None:
        self._inbox.attend(0)  # Whatever is there answers an earlier look.
        self._heard = None
        self._looks.publish(Float64(data=not_before_s))
        while self.active and time.monotonic() < deadline_s and lives == [stage.life for stage in self._stages]:
            self._inbox.attend(POLL_S)
            if isinstance(heard := self._heard, FlightFault):
                raise heard
            if heard and heard[0].stamp_s >= not_before_s:
                return heard
        return None


if __name__ == "__main__":
    main(NavigatorNode)
