"""An operator's hold on a running graph."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from talkdown_interfaces.action import Fly

from talkdown.dialog.stops import is_stop
from talkdown.errors import FlightFault
from talkdown.flight.rate import TOO_FAST
from talkdown.flight.result import Outcome, Progress, Shortfall, TurnResult
from talkdown.flight.session import Finish, Session
from talkdown.flight.track import TrackPoint
from talkdown.flight.turn import OnProgress
from talkdown.guard import FlightState
from talkdown_ros import convert, names
from talkdown_ros.connection import Connection
from talkdown_ros.inbox import Caller
from talkdown_ros.peers import POLL_S, Peer
from talkdown_ros.remote import RemoteHelm
from talkdown_ros.spinning import SPIN_S

_ACCEPT_S = 15.0
_DROPPED = "The dialog node has stopped, and that turn with it. The bridge ends any move; give the instruction again."


class _FlyClient(ActionClient):
    """Does without the server's list of all recent goals. Reading that takes milliseconds, which a stop would wait."""

    def __init__(self, node: Node) -> None:
        unmatched = QoSProfile(depth=1, deadline=Duration(seconds=1))  # No server promises a deadline.
        super().__init__(node, Fly, names.FLY.name, status_sub_qos_profile=unmatched, **names.GOAL_QUEUES)
        services = {"send_goal": Fly.Impl.SendGoalService, "get_result": Fly.Impl.GetResultService}
        self._probes = [
            Caller(node, names.Service(f"{names.FLY.name}/_action/{name}", kind)) for name, kind in services.items()
        ]

    def server_is_ready(self) -> bool:
        return all(probe.client.service_is_ready() for probe in self._probes)


class RosSession(Session, Connection):
    """Sends each turn as a goal. `require_alive` is called while it waits, and may raise FlightFault."""

    def __init__(self, namespace: str, backend: str, require_alive: Callable[[], None] = lambda: None) -> None:
        Session.__init__(self, backend)
        Connection.__init__(self, "operator", namespace, backend)
        self._require_alive = require_alive
        self.helm, self._dialog = RemoteHelm(self.node), Peer(self.node, "dialog")
        self.action = _FlyClient(self.node)
        self.start()

    def state(self) -> FlightState:
        return self.helm.state

    def track(self) -> list[TrackPoint]:
        return self.helm.track()

    def take_notices(self) -> list[str]:
        self._require_alive()
        return self.helm.take_notices()

    def _unreached(self) -> set[str]:
        reached = {"bridge": self.helm.ready, "dialog": self._dialog.life and self.action.server_is_ready()}
        return {name for name, ready in reached.items() if not ready}

    def _destroy(self) -> None:
        self.action.destroy()
        super()._destroy()

    def _begin(self, text: str, may_ask: bool) -> Finish:
        if is_stop(text):  # The brake waits neither for the dialog nor behind its goals.
            with suppress(FlightFault):  # The goal's result says why.
                self.helm.stop_if_running()
        goal = Fly.Goal(text=text, may_ask=may_ask)
        try:
            life = self._dialog.wait()
            finish = self._send(goal, life)
            # A goal is accepted before it is begun, so one that a dead node never accepted is safe to send again.
            if finish is None and (successor := self._dialog.wait()) != life:
                finish = self._send(goal, successor)
        except FlightFault as fault:
            self._require_alive()
            result = _failure(str(fault))
            return lambda _: result
        return finish or (lambda _: _failure(_DROPPED))

    def _send(self, goal: Fly.Goal, life: str) -> Finish | None:
        """None if `life` ends before it has accepted the goal."""
        news: queue.Queue[Progress | TurnResult] = queue.Queue()
        answered, handles = threading.Event(), list[Any]()

        def on_feedback(message: Any) -> None:
            feedback = message.feedback
            news.put(Progress(feedback.message, feedback.moves, feedback.distance_remaining_m))

        async def fly() -> None:  # On the executor, because an action client is not thread-safe.
            handles.append(await self.action.send_goal_async(goal, on_feedback))
            answered.set()
            await fetch_result()

        async def fetch_result() -> None:
            if not handles[0].accepted:
                news.put(TOO_FAST if self._dialog.life == life else _failure("The dialog node is not active."))
                return
            ending = await handles[0].get_result_async()
            is_known = ending.status != GoalStatus.STATUS_UNKNOWN  # Otherwise a successor has answered.
            news.put(convert.result_from_msg(ending.result) if is_known else _failure(_DROPPED))

        def finish(on_progress: OnProgress | None) -> TurnResult:
            while True:
                self._require_alive()
                try:
                    item = news.get(timeout=SPIN_S)
                except queue.Empty:
                    if not self._spinner.is_alive():
                        raise FlightFault("The connection to the nodes has ended.") from None
                    if self._dialog.life != life:
                        if not self._comes_back(life):
                            return _failure(_DROPPED)
                        self.executor.create_task(fetch_result)  # It may have been sent while we were out of touch.
                    continue
                if isinstance(item, TurnResult):
                    return item
                if on_progress:
                    on_progress(item)

        deadline_s = time.monotonic() + _ACCEPT_S
        if not self._dialog.outlives(life, lambda: self.action.wait_for_server(POLL_S), deadline_s):
            return None
        self.executor.create_task(fly)
        return finish if self._dialog.outlives(life, lambda: answered.wait(POLL_S), deadline_s) else None

    def _comes_back(self, life: str) -> bool:
        """A dialog that has only stalled goes on with its turn, so that turn must not be reported as over."""
        try:
            return self._dialog.wait() == life
        except FlightFault:
            return False


def _failure(message: str) -> TurnResult:
    return TurnResult(Outcome.FAILED, message, Shortfall.FAULT)
