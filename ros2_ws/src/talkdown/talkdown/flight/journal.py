"""Writes a flight down as it goes, by wrapping its helm and its guides."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from talkdown.flight.entries import DRONE, OPERATOR, Call, Consultation, Entry, Utterance, Verdict
from talkdown.flight.flight import Flight
from talkdown.flight.guide import Guide, StreetGuide
from talkdown.flight.helm import Helm
from talkdown.flight.result import TurnResult
from talkdown.flight.turn import OnProgress, Turn
from talkdown.frames import Waypoint
from talkdown.guard import FlightState, Order, Ticket
from talkdown.navigation.decision import Decision
from talkdown.perception.observations import Detections
from talkdown.streets.plan import RoutePlan

_log = logging.getLogger(__name__)


class Journal(threading.local):
    """Each thread has its own `turn`."""

    def __init__(self, sink: Callable[[Entry], None]) -> None:
        """`sink` must never wait."""
        self.turn = 0
        self._sink = sink

    def write(self, entry: Entry) -> None:
        try:
            self._sink(entry)
        except Exception:  # The flight matters more than its account.
            _log.exception("An entry of the journal was lost")

    @contextmanager
    def consulting(self, kind: Call, state: FlightState, **given: Any) -> Iterator[dict[str, Any]]:
        """Gives the entry's fields, for the answer to be added to."""
        begun_s = time.monotonic()
        try:
            yield given
        except Exception as error:
            given["fault"] = str(error) or repr(error)
            raise
        finally:
            self.write(Consultation(self.turn, kind, state, latency_s=time.monotonic() - begun_s, **given))


class _FlightJournal(Journal):
    """A decision to move waits for the entry after it, so that its order goes out first."""

    _held: Consultation | None = None

    def write(self, entry: Entry) -> None:
        held, self._held = self._held, None
        if held:
            super().write(held)
        if isinstance(entry, Consultation) and entry.decision and entry.decision.waypoint:
            self._held = entry
        else:
            super().write(entry)


class JournalledGuide:
    def __init__(self, guide: Guide, journal: Journal) -> None:
        self._guide, self._journal = guide, journal

    def instruct(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> None:
        with self._journal.consulting(Call.INSTRUCT, state, text=text, may_ask=may_ask, answering=answering):
            self._guide.instruct(text, state, may_ask=may_ask, answering=answering)

    def decide(self, state: FlightState) -> tuple[Decision, Detections]:
        with self._journal.consulting(Call.DECIDE, state) as entry:
            decision, detections = self._guide.decide(state)
            entry.update(decision=decision, frame_stamp_s=detections.stamp_s)
        return decision, detections

    def describe(self, state: FlightState) -> tuple[str, Detections]:
        with self._journal.consulting(Call.DESCRIBE, state) as entry:
            description, detections = self._guide.describe(state)
            entry.update(description=description, frame_stamp_s=detections.stamp_s)
        return description, detections


class JournalledStreets:
    def __init__(self, streets: StreetGuide, journal: Journal) -> None:
        self._streets, self._journal = streets, journal

    def plan(self, text: str, state: FlightState, *, may_ask: bool, answering: bool) -> RoutePlan:
        with self._journal.consulting(Call.PLAN, state, text=text, may_ask=may_ask, answering=answering) as entry:
            plan = self._streets.plan(text, state, may_ask=may_ask, answering=answering)
            entry.update(decision=Decision(plan.action, plan.message), route=plan.waypoints)
        return plan


class JournalledHelm:
    """Each order goes to the guard first, and into the journal afterwards."""

    def __init__(self, helm: Helm, journal: Journal, on_step: Callable[[], None]) -> None:
        self._helm, self._journal, self._on_step = helm, journal, on_step
        self._lock = threading.Lock()
        self._active: list[tuple[int, Ticket]] = []

    @property
    def state(self) -> FlightState:
        return self._helm.state

    @property
    def epoch(self) -> int:
        return self._helm.epoch

    def check(self, route: Sequence[Waypoint]) -> Ticket | None:
        refusal = self._helm.check(route)
        return refusal and self._note(refusal)

    def submit(self, order: Order, epoch: int) -> Ticket:
        return self._note(self._helm.submit(order, epoch))

    def stop(self) -> Ticket:
        return self._note(self._helm.stop())

    def follow(self, ticket: Ticket) -> None:
        self._helm.follow(ticket)
        self._on_step()
        self.note_endings()

    def take_notices(self) -> list[str]:
        return self._helm.take_notices()

    def note_endings(self) -> None:
        with self._lock:
            followed, self._active = self._active, []
            for turn, ticket in followed:
                if ticket.active:
                    self._active.append((turn, ticket))
                else:
                    self._journal.write(Verdict(turn, ticket))

    def _note(self, ticket: Ticket) -> Ticket:
        self.note_endings()
        copy = replace(ticket)
        self._journal.write(Verdict(self._journal.turn, copy))
        if copy.active:
            with self._lock:
                self._active.append((self._journal.turn, ticket))
        return ticket


class JournalledFlight(Flight):
    def __init__(
        self,
        helm: Helm,
        guide: Guide,
        sink: Callable[[Entry], None],
        *,
        streets: StreetGuide | None = None,
        on_step: Callable[[], None] = lambda: None,
        **options: bool,
    ) -> None:
        """`on_step` is called each time that a little of an order has been flown."""
        self._journal = journal = _FlightJournal(sink)
        self._journalled_helm = JournalledHelm(helm, journal, on_step)
        self._numbers: WeakKeyDictionary[Turn, int] = WeakKeyDictionary()
        streets = streets and JournalledStreets(streets, journal)
        super().__init__(self._journalled_helm, JournalledGuide(guide, journal), streets=streets, **options)

    def begin(self, text: str, *, may_ask: bool = True) -> Turn:
        self._journal.turn = number = time.monotonic_ns()  # A count would begin again after a restart.
        self._journal.write(Utterance(number, OPERATOR, text))
        turn = super().begin(text, may_ask=may_ask)
        self._numbers[turn] = number
        return turn

    def finish(self, turn: Turn, on_progress: OnProgress | None = None) -> TurnResult:
        self._journal.turn = number = self._numbers[turn]
        result = super().finish(turn, on_progress)
        self._journalled_helm.note_endings()
        self._journal.write(Utterance(number, DRONE, result.message, result.outcome.value))
        return result

    def cancel(self, turn: Turn) -> None:
        self._journal.turn = self._numbers[turn]
        super().cancel(turn)
