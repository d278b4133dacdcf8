"""Dialog: the `fly` action, which runs the turn loop against the bridge and the navigator."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from talkdown_interfaces.action import Fly

from talkdown import limits
from talkdown.dialog.spelling import load_dictionary
from talkdown.errors import FlightFault
from talkdown.flight.entries import Call, Consultation, Entry, Utterance, Verdict
from talkdown.flight.guide import NoCamera
from talkdown.flight.journal import JournalledFlight
from talkdown.flight.rate import TOO_FAST, TurnRate
from talkdown.flight.result import Progress
from talkdown.flight.tasks import Search, under_way
from talkdown.flight.turn import Turn
from talkdown_ros import convert, names
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.diagnostics import Health
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main
from talkdown_ros.remote import FORGOTTEN, RemoteGuide, RemoteStreets
from talkdown_ros.sighted import SightedHelm

RESULT_KEPT_S = 60
_WARNING_S = 3.0


class DialogNode(FlightNode):
    NAME = "dialog"
    CARRIES_STOPS = True

    def configure(self, resources: ExitStack) -> None:
        if self.settings.autopilot:
            load_dictionary()
        self._helm = resources.enter_context(closing(SightedHelm(self)))
        self._guide = resources.enter_context(closing(RemoteGuide(self)))
        settings = self.settings
        streets = resources.enter_context(closing(RemoteStreets(self))) if settings.has_streets else None
        has_camera = settings.has_camera or not settings.streets
        guide = self._guide if has_camera else NoCamera()
        is_real, journal = settings.autopilot is not None, self._open_journal()
        self._flight = JournalledFlight(
            self._helm, guide, journal, real_vehicle=is_real, streets=streets, has_camera=has_camera
        )
        # Goals and cancels call the bridge, so they leave the executor; one thread keeps them in order.
        self._in_order = ThreadPoolExecutor(max_workers=1)
        self._turns: dict[bytes, Future[Turn]] = {}
        self._rate, self._refused_s = TurnRate(), -math.inf
        server = ActionServer(
            self,
            names.FLY.type,
            names.FLY.name,
            self._execute,
            goal_callback=self._admit,
            handle_accepted_callback=self._begin,
            cancel_callback=self._cancel,
            callback_group=self.overlapping,
            result_timeout=RESULT_KEPT_S,
            **names.GOAL_QUEUES,
        )
        resources.callback(server.destroy)

    def activate(self, resources: ExitStack) -> None:
        resources.callback(lambda: self._stop(*self._turns.values()))

    def health(self) -> Health:
        problem = None if self._helm.ready else "The bridge node is not running."
        flooded = time.monotonic() - self._refused_s < _WARNING_S
        return Health(problem, TOO_FAST.message if flooded else None, values={"turns": len(self._turns)})

    def _open_journal(self) -> Callable[[Entry], None]:
        self.publisher(names.FLIGHT_INFO).publish(FlightInfo.of(self.settings).to_msg())
        said, consulted, judged = map(self.publisher, (names.DIALOG, names.CONSULTATIONS, names.VERDICTS))
        decided = self.publisher(names.DECISION)

        def publish(entry: Entry) -> None:
            match entry:
                case Utterance():
                    said.publish(convert.utterance_to_msg(entry))
                case Consultation():
                    consulted.publish(message := convert.consultation_to_msg(entry))
                    if entry.kind is Call.DECIDE and entry.decision:
                        decided.publish(message.decision[0])
                case Verdict():
                    judged.publish(convert.verdict_to_msg(entry))

        return publish

    def _admit(self, request: Fly.Goal) -> GoalResponse:
        """A rejection carries no reason, so the log and the diagnostics give it."""
        if not self.active:
            return GoalResponse.REJECT
        if self._rate.admits(request.text, overlaps=bool(self._turns)):
            return GoalResponse.ACCEPT
        before_s, self._refused_s = self._refused_s, time.monotonic()
        if self._refused_s - before_s > _WARNING_S:
            self.get_logger().warning(TOO_FAST.message)
        return GoalResponse.REJECT

    def _begin(self, goal: ServerGoalHandle) -> None:
        request = goal.request
        self._turns[_key(goal)] = self._in_order.submit(self._flight.begin, request.text, may_ask=request.may_ask)
        goal.execute()

    def _cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        turn = self._turns.get(_key(goal))
        if turn is None:
            return CancelResponse.REJECT
        self._stop(turn)
        return CancelResponse.ACCEPT

    def _stop(self, *turns: Future[Turn]) -> None:
        for turn in turns:
            self._in_order.submit(lambda begun: self._flight.cancel(begun.result()), turn)

    def _require_navigator(self, turn: Turn) -> None:
        """A search ends with its navigator, so the leg that it chose is not flown out."""
        if isinstance(under_way(turn.task), Search) and self._guide.has_forgotten and not turn.interruption:
            brake = self._helm.stop()
            while brake.active:
                self._helm.follow(brake)
            raise FlightFault(FORGOTTEN)

    async def _execute(self, goal: ServerGoalHandle) -> Fly.Result:
        def feed_back(progress: Progress) -> None:
            goal.publish_feedback(Fly.Feedback(**vars(progress)))
            self._require_navigator(turn.result())

        turn = self._turns[_key(goal)]
        try:
            result = await self.in_thread(lambda: self._flight.finish(turn.result(), feed_back))
        finally:
            del self._turns[_key(goal)]
        self.get_logger().info(f"{goal.request.text[: limits.MAX_TEXT_CHARS]!r}: {result.message}")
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
