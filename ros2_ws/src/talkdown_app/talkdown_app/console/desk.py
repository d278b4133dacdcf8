"""The dialog as the console holds it: turns in order, and a stop that waits for none of them."""

import itertools
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from talkdown import limits
from talkdown.dialog import intents, replies
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.stops import is_stop
from talkdown.dialog.streets import Senses
from talkdown.errors import FlightFault, InputError
from talkdown.flight.rate import TOO_FAST, TurnRate
from talkdown.flight.result import Outcome, Progress, Shortfall, TurnResult
from talkdown.flight.session import Finish, Session
from talkdown.guard import Ticket

PICKS = ("the first one", "the second one")
CONFIRMATIONS = ("yes", "no")
_KEPT_LINES = 200
_CLOSE_S = 10.0
_LEAVE_A_QUESTION_OPEN = (intents.Describe, intents.Status, intents.NotUnderstood)
_log = logging.getLogger(__name__)


class Line(NamedTuple):
    id: int
    kind: str
    """operator, progress, notice, or the outcome of the turn that it ends."""
    text: str


class Question(NamedTuple):
    id: int
    text: str
    answers: tuple[str, ...]
    """What a tap may say."""


class Desk:
    """Thread-safe. Only `close` and `hear_notices` may wait."""

    def __init__(self, session: Session, brake: Callable[[], Ticket], *, may_ask: bool = True) -> None:
        """`brake` reaches the guard without going through the dialog."""
        self.question: Question | None = None
        self._session, self._brake, self._may_ask = session, brake, may_ask
        self._lock = threading.RLock()
        self._idle = threading.Condition(self._lock)
        self._in_order = ThreadPoolExecutor(max_workers=1)
        self._rate = TurnRate()
        self._ids = itertools.count(1)
        self._lines: deque[Line] = deque(maxlen=_KEPT_LINES)
        self._open_turns: set[int] = set()
        self._last_stop = 0
        self._closed = False
        self._fault = ""

    @property
    def lines(self) -> list[Line]:
        with self._lock:
            return list(self._lines)

    @property
    def busy(self) -> bool:
        return bool(self._open_turns)

    def note(self, kind: str, text: str) -> int:
        with self._lock:
            self._lines.append(line := Line(next(self._ids), kind, text))
        return line.id

    def say(self, text: str) -> None:
        if len(text) > limits.MAX_TEXT_CHARS:
            self.note(Outcome.REFUSED.value, replies.TOO_LONG)
        elif is_stop(text):
            self.stop(text)
        else:
            with self._lock:
                if self._rate.admits(text, overlaps=self.busy):
                    self._queue(text)
                else:
                    self.note(TOO_FAST.outcome.value, TOO_FAST.message)

    def answer(self, question_id: int, choice: int) -> None:
        """Does nothing once that question has closed, when the same words would be a new order."""
        with self._lock:
            if self.question and self.question.id == question_id and 0 <= choice < len(self.question.answers):
                self._queue(self.question.answers[choice])
            else:
                self.note("notice", "That question is no longer open.")

    def stop(self, text: str = "stop") -> None:
        """Brakes now, drops the turns that have not begun, and then lets the dialog stop the one that has."""

        def brake() -> None:
            with suppress(FlightFault):  # The turn that follows says why.
                if self._brake().active:
                    self.note("progress", "Braking.")

        braking = threading.Thread(target=brake, daemon=True)
        with self._lock:
            if not self._closed:
                braking.start()
                self._last_stop = self._queue(text, braking)

    def hear_notices(self) -> None:
        try:
            notices, self._fault = self._session.take_notices(), ""
        except (FlightFault, InputError) as fault:
            notices, self._fault = [str(fault)] * (str(fault) != self._fault), str(fault)
        for notice in notices:
            self.note("notice", notice)

    def close(self) -> None:
        """Leaves no move of this console's running."""
        with self._lock:
            if self.busy:
                self.stop()
            self._closed = True
            self._idle.wait_for(lambda: not self.busy, _CLOSE_S)
        self._in_order.shutdown(wait=False)

    def _queue(self, text: str, braking: threading.Thread | None = None) -> int:
        with self._lock:
            turn = self.note("operator", text)
            if not self._closed:
                question, self.question = self.question, None
                self._open_turns.add(turn)
                self._in_order.submit(self._begin, turn, text, question, braking)
        return turn

    def _begin(self, turn: int, text: str, question: Question | None, braking: threading.Thread | None) -> None:
        if braking:
            braking.join()  # Or it might stop the turn after this one.
        try:
            keeps = question and question.answers != CONFIRMATIONS and _leaves_a_question_open(text)
            with self._lock:
                if turn < self._last_stop and not braking:
                    return self._end(
                        turn, TurnResult(Outcome.HOLDING, f'Dropped "{text}", which came before the stop.')
                    )
                if keeps and turn == max(self._open_turns):
                    self.question = question
            finish = self._session.begin(text, self._may_ask)
        except Exception as error:  # Whatever it was, the page must not wait for this turn for ever.
            return self._end(turn, _failure(error))
        return threading.Thread(target=self._finish, args=(turn, finish), daemon=True).start()

    def _finish(self, turn: int, finish: Finish) -> None:
        shown = ""

        def show_changes(progress: Progress) -> None:
            nonlocal shown
            if progress.message != shown:
                self.note("progress", shown := progress.message)

        try:
            self._end(turn, finish(show_changes))
        except Exception as error:
            self._end(turn, _failure(error))

    def _end(self, turn: int, result: TurnResult) -> None:
        with self._lock:
            line = self.note(result.outcome.value, result.message)
            if result.outcome is Outcome.ASKED and turn == max(self._open_turns) and turn > self._last_stop:
                answers = CONFIRMATIONS if result.cause is Shortfall.NEEDS_CONFIRMATION else PICKS
                self.question = Question(line, result.message, answers)
            self._open_turns.discard(turn)
            self._idle.notify_all()


def _leaves_a_question_open(text: str) -> bool:
    return isinstance(interpret(text, answering=True, senses=Senses.BOTH), _LEAVE_A_QUESTION_OPEN)


def _failure(error: Exception) -> TurnResult:
    if isinstance(error, FlightFault | InputError):
        return TurnResult(Outcome.FAILED, str(error), Shortfall.FAULT)
    _log.error("The turn failed", exc_info=error)
    return TurnResult(Outcome.FAILED, f"Internal error: {error!r}.", Shortfall.FAULT)
