"""An operator's hold on a running graph."""

import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from talkdown_interfaces.action import Fly

from talkdown.errors import FlightFault
from talkdown.flight.result import Progress, TurnResult
from talkdown.flight.session import Finish, Session
from talkdown.flight.track import TrackPoint
from talkdown.flight.turn import OnProgress
from talkdown.guard import FlightState
from talkdown_ros import convert, names
from talkdown_ros.graph import default_to_loopback
from talkdown_ros.node import SPIN_S
from talkdown_ros.remote import RemoteGuide, RemoteHelm

_START_S = 120.0
_ACCEPT_S = 15.0


class RosSession(Session):
    """Sends each turn as a goal. `require_alive` is called while it waits, and may raise FlightFault."""

    def __init__(self, namespace: str, backend: str, require_alive: Callable[[], None] = lambda: None) -> None:
        super().__init__(backend)
        self._require_alive = require_alive
        default_to_loopback()
        self._context = rclpy.Context()
        options = ["--ros-args", "--disable-external-lib-logs"]
        rclpy.init(args=options, context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("operator", namespace=namespace, context=self._context)
        self.helm, self._guide = RemoteHelm(self.node), RemoteGuide(self.node)
        self.action = ActionClient(self.node, names.FLY.type, names.FLY.name)
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._closed = threading.Event()
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def wait_until_ready(self, require_alive: Callable[[], None] = lambda: None) -> None:
        deadline_s = time.monotonic() + _START_S
        while not self._ready():
            require_alive()
            if time.monotonic() > deadline_s:
                raise FlightFault(f"the nodes did not all start within {_START_S:.0f} s")
            time.sleep(SPIN_S)

    def close(self) -> None:
        self._closed.set()
        self.executor.wake()
        self._spinner.join()
        self.action.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def state(self) -> FlightState:
        return self.helm.state

    def track(self) -> list[TrackPoint]:
        return self.helm.track()

    def take_notices(self) -> list[str]:
        self._require_alive()
        return self.helm.take_notices()

    def _ready(self) -> bool:
        perceiving = all(
            self.node.count_publishers(topic.name) for topic in (names.FRAME, names.DETECTIONS, names.GRID)
        )
        return perceiving and self.helm.ready and self._guide.ready and self.action.server_is_ready()

    def _spin(self) -> None:
        while not self._closed.is_set():
            self.executor.spin_once(timeout_sec=SPIN_S)

    def _begin(self, text: str, may_ask: bool) -> Finish:
        news: queue.Queue[Progress | TurnResult] = queue.Queue()
        accepted = threading.Event()

        def on_feedback(message: Any) -> None:
            feedback = message.feedback
            news.put(Progress(feedback.message, feedback.moves, feedback.distance_remaining_m))

        async def fly() -> None:  # On the executor, because an action client is not thread-safe.
            goal = await self.action.send_goal_async(Fly.Goal(text=text, may_ask=may_ask), on_feedback)
            accepted.set()
            news.put(convert.result_from_msg((await goal.get_result_async()).result))

        def finish(on_progress: OnProgress | None) -> TurnResult:
            while True:
                self._require_alive()
                try:
                    item = news.get(timeout=SPIN_S)
                except queue.Empty:
                    if not self._spinner.is_alive():
                        raise FlightFault("The connection to the nodes has ended.") from None
                    continue
                if isinstance(item, TurnResult):
                    return item
                if on_progress:
                    on_progress(item)

        self.executor.create_task(fly)
        if not accepted.wait(_ACCEPT_S):
            self._require_alive()
            raise FlightFault(f"The dialog node did not answer within {_ACCEPT_S:.0f} s.")
        return finish
