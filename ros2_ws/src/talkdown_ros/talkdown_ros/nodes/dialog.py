"""Dialog: the `fly` action, which runs the turn loop against the bridge and the navigator."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from talkdown_interfaces.action import Fly

from talkdown.dialog.spelling import load_dictionary
from talkdown.flight.flight import Flight
from talkdown.flight.result import Progress
from talkdown.flight.turn import Turn
from talkdown_ros import convert, names
from talkdown_ros.node import FlightNode, main
from talkdown_ros.remote import RemoteGuide, RemoteHelm

RESULT_KEPT_S = 60


class DialogNode(FlightNode):
    NAME = "dialog"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        if self.settings.autopilot:
            load_dictionary()
        self._flight = Flight(RemoteHelm(self), RemoteGuide(self), real_vehicle=self.settings.autopilot is not None)
        # Goals and cancels call the bridge, so they leave the executor; one thread keeps them in order.
        self._in_order = ThreadPoolExecutor(max_workers=1)
        self._turns: dict[bytes, Future[Turn]] = {}
        server = ActionServer(
            self,
            names.FLY.type,
            names.FLY.name,
            self._execute,
            handle_accepted_callback=self._begin,
            cancel_callback=self._cancel,
            callback_group=self.overlapping,
            result_timeout=RESULT_KEPT_S,
        )
        resources.callback(server.destroy)

    def _begin(self, goal: ServerGoalHandle) -> None:
        request = goal.request
        self._turns[_key(goal)] = self._in_order.submit(self._flight.begin, request.text, may_ask=request.may_ask)
        goal.execute()

    def _cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        turn = self._turns.get(_key(goal))
        if turn is None:
            return CancelResponse.REJECT
        self._in_order.submit(lambda: self._flight.cancel(turn.result()))
        return CancelResponse.ACCEPT

    async def _execute(self, goal: ServerGoalHandle) -> Fly.Result:
        def feed_back(progress: Progress) -> None:
            goal.publish_feedback(Fly.Feedback(**vars(progress)))

        turn = self._turns[_key(goal)]
        try:
            result = await self.in_thread(lambda: self._flight.finish(turn.result(), feed_back))
        finally:
            del self._turns[_key(goal)]
        self.get_logger().info(f"{goal.request.text!r}: {result.message}")
        if result.cause is None:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return convert.result_to_msg(result)


def _key(goal: ServerGoalHandle) -> bytes:
    return bytes(goal.goal_id.uuid)


if __name__ == "__main__":
    main(DialogNode)
