"""Carrying out one turn: the only loop that flies."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from talkdown import limits
from talkdown.dialog.intents import ExactMove, NotUnderstood
from talkdown.errors import FlightFault, InputError
from talkdown.flight import wording
from talkdown.flight.guide import Guide, StreetGuide
from talkdown.flight.helm import Helm, known_pose
from talkdown.flight.result import Outcome, Progress, Shortfall, TurnResult, sketch
from talkdown.flight.tasks import Directions, Errand, Journey, Search, Task, move_errand, street_errand
from talkdown.guard import Cause, GoTo, Hold, Order, Status, Ticket
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown.perception.observations import Detections

OnProgress = Callable[[Progress], None]
INTERRUPTIONS = (Cause.STOPPED, Cause.REPLACED)

_log = logging.getLogger(__name__)
ENDINGS = {
    Action.ARRIVED: (Outcome.ARRIVED, None),
    Action.ASK: (Outcome.ASKED, Shortfall.NEEDS_ANSWER),
    Action.NOT_FOUND: (Outcome.NOT_FOUND, Shortfall.NOT_FOUND),
}


class _Ended(Exception):
    """Leaves a turn early, with its result."""

    def __init__(self, outcome: Outcome, message: str, cause: Cause | Shortfall | None) -> None:
        self.result = TurnResult(outcome, message, cause)


class Turn:
    """Holds one of: a `task` to fly, a `reply` that is already known, or neither, to describe the view."""

    def __init__(self, helm: Helm, guide: Guide, streets: StreetGuide | None, thinking: threading.Lock) -> None:
        self.task: Task | None = None
        self.reply: TurnResult | None = None
        self.brake: Ticket | None = None
        """A stop to see through first."""
        self.epoch = 0
        """The guard's, when the task was given. Any later stop voids the turn's orders."""
        self.interruption: Cause | None = None
        self._helm, self._guide, self._thinking = helm, guide, thinking
        self._streets = streets
        self._on_progress: OnProgress | None = None
        self._moves = 0
        self._chosen: Candidate | None = None
        self._seen: list[Detections] = []

    def run(self, on_progress: OnProgress | None) -> TurnResult:
        self._on_progress = on_progress
        try:
            self._settle()
            result = self.reply or self._carry_out()
        except _Ended as ended:
            result = ended.result
        except (FlightFault, InputError) as fault:
            result = TurnResult(Outcome.FAILED, str(fault), Shortfall.FAULT)
        except Exception as error:  # A model or a driver may raise anything, and the operator must keep the drone.
            _log.exception("The turn failed")
            result = TurnResult(Outcome.FAILED, f"Internal error: {error!r}.", Shortfall.FAULT)
        return replace(result, moves=self._moves, chosen=self._chosen, seen=tuple(map(sketch, self._seen)))

    def _carry_out(self) -> TurnResult:
        match self.task:
            case Errand():
                return self._run_errand(self.task)
            case Search():
                return self._search(self.task)
            case Journey():
                return self._travel(self.task)
        with self._thinking:
            message, detections = self._guide.describe(self._helm.state)
        self._seen.append(detections)
        return TurnResult(Outcome.HOLDING, message)

    def _run_errand(self, errand: Errand) -> TurnResult:
        route = [order.waypoint for order in errand.orders if isinstance(order, GoTo)]
        if len(route) > 1 and (refusal := self._helm.check(route)):
            self._require_done(refusal)
        for order in list(errand.orders):
            self._fly(order, errand.doing)
            errand.orders = errand.orders[1:]
        return TurnResult(errand.outcome, f"{errand.done} Now {wording.whereabouts(self._helm.state)}.")

    def _travel(self, journey: Journey) -> TurnResult:
        self._require_airborne()
        done: list[str] = []
        while True:
            try:
                result = self._run_stage(journey)
            except _Ended as ended:
                result = ended.result
            if result.outcome is not Outcome.ARRIVED or len(journey.stages) == 1:
                return replace(result, message=" ".join([*done, result.message]))
            finished = journey.stages.pop(0)
            done.append(finished.done if isinstance(finished, Errand) else result.message)

    def _run_stage(self, journey: Journey) -> TurnResult:
        with self._thinking:  # A turn that was stopped while it planned may not have ended yet.
            self._require_current()
            if isinstance(stage := journey.stages[0], Directions):
                self._plan(journey, stage)
            elif isinstance(stage, ExactMove):
                journey.stages[0] = move_errand(stage, known_pose(self._helm.state))
        if isinstance(stage := journey.stages[0], Search):
            return self._search(stage)
        assert isinstance(stage, Errand)
        return self._run_errand(stage)

    def _plan(self, journey: Journey, said: Directions) -> None:
        assert self._streets
        plan = self._streets.plan(said.text, self._helm.state, may_ask=said.may_ask, answering=said.answering)
        if plan.action is Action.MOVE:
            if refusal := self._helm.check(plan.waypoints):
                raise _Ended(Outcome.REFUSED, f"I cannot fly that route. {refusal.message}", refusal.cause)
            journey.stages[0] = street_errand(plan)
        elif plan.action is Action.NOT_FOUND and isinstance(journey.otherwise, Search):
            journey.stages = [journey.otherwise]
        elif plan.action is Action.NOT_FOUND and isinstance(journey.otherwise, NotUnderstood):
            raise _Ended(Outcome.REFUSED, f"{plan.message} {journey.otherwise.reply}", Shortfall.NOT_UNDERSTOOD)
        else:
            self._require_current()
            outcome, cause = ENDINGS[plan.action]
            raise _Ended(outcome, plan.message, cause)

    def _require_airborne(self) -> None:
        state = self._helm.state
        if state.takeover:
            raise _Ended(Outcome.REFUSED, wording.taken_over(state.takeover), Cause.TAKEOVER)
        if not state.airborne:
            raise _Ended(Outcome.REFUSED, 'I am on the ground. Say "take off" first.', Cause.FLIGHT_STATE)

    def _search(self, search: Search) -> TurnResult:
        self._require_airborne()
        earlier_moves = self._moves
        while True:
            decision = self._decide(search)
            moves = self._moves - earlier_moves
            if decision.action is not Action.MOVE or moves >= limits.MAX_MOVES:
                self._require_current()  # For a move, the guard does that.
            self._chosen = decision.chosen
            if decision.action is not Action.MOVE:
                outcome, cause = ENDINGS[decision.action]
                return TurnResult(outcome, decision.message, cause)
            if moves >= limits.MAX_MOVES:
                return TurnResult(Outcome.NOT_FOUND, f"Gave up after {moves} moves.", Shortfall.OUT_OF_MOVES)
            if decision.waypoint is None:
                raise FlightFault("The navigator proposed a move without a waypoint.")
            try:
                self._fly(GoTo(decision.waypoint, self._seen[-1].stamp_s), decision.message)
            except _Ended as ended:
                if ended.result.outcome is not Outcome.REFUSED:
                    raise
                aim = f"fly to the {decision.chosen.name}" if decision.chosen else "go on looking"
                return replace(ended.result, message=f"I cannot {aim}. {ended.result.message}")

    def _decide(self, search: Search) -> Decision:
        with self._thinking:
            self._require_current()
            if not search.instructed:
                self._guide.instruct(search.text, self._helm.state, may_ask=search.may_ask, answering=search.answering)
                search.instructed = True
            # Read anew, or the time spent on the words would count against the frame's age.
            decision, detections = self._guide.decide(self._helm.state)
        self._seen.append(detections)
        return decision

    def _fly(self, order: Order, doing: str) -> None:
        ticket = self._helm.submit(order, self.epoch)
        try:
            while ticket.active:
                if self._on_progress:
                    self._on_progress(Progress(doing, self._moves, self._helm.state.distance_remaining_m))
                self._helm.follow(ticket)
        finally:
            if ticket.active:  # Nobody would be watching this order any more.
                self._helm.stop()
        self._require_done(ticket)
        self._moves += isinstance(order, GoTo)

    def _settle(self) -> None:
        if brake := self.brake:
            while brake.active:
                self._helm.follow(brake)
            # A task goes on after a refused brake, since the guard will judge its own orders.
            if brake.status is Status.FAILED or (brake.status is Status.REFUSED and self.task is None):
                self._require_done(brake)

    def _require_done(self, ticket: Ticket) -> None:
        if ticket.status is Status.CANCELLED and ticket.cause in INTERRUPTIONS:
            raise self._interrupted()
        if ticket.status is not Status.DONE:
            outcome = Outcome.REFUSED if ticket.status is Status.REFUSED else Outcome.FAILED
            raise _Ended(outcome, ticket.message, ticket.cause)

    def _require_current(self) -> None:
        if self._helm.epoch != self.epoch:
            # An order of a past epoch is never sent, and its ticket says what ended that epoch.
            self._require_done(self._helm.submit(Hold(), self.epoch))

    def _interrupted(self) -> _Ended:
        if self.interruption is Cause.REPLACED:
            return _Ended(Outcome.HOLDING, "Dropped that for the new instruction.", Cause.REPLACED)
        self._settle()
        return _Ended(Outcome.HOLDING, "Stopped before the end.", Cause.STOPPED)
