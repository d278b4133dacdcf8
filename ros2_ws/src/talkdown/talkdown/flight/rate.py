"""How fast turns may come, and the stop that may always come."""

import time
from collections import deque

from talkdown import limits
from talkdown.dialog.intents import Command, Control
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.phrases import set_phrase
from talkdown.dialog.text import normalise
from talkdown.flight.result import Outcome, Shortfall, TurnResult

TOO_FAST = TurnResult(
    Outcome.REFUSED,
    f'Too many instructions at once: I take {limits.MAX_TURNS_PER_S} a second, and "stop" at any time.',
    Shortfall.NOT_UNDERSTOOD,
)
_STOP = Control(Command.STOP)


def is_stop(text: str) -> bool:
    """Whether `text` is a stop and nothing else. Needs no dictionary, and so never waits for one."""
    return len(text) <= limits.MAX_TEXT_CHARS and set_phrase(normalise(text)) == _STOP


class TurnRate:
    """Only turns that overlap count: a script that waits for each reply cannot flood anything."""

    def __init__(self) -> None:
        self._admitted_s: deque[float] = deque(maxlen=limits.MAX_TURNS_PER_S)

    def admits(self, text: str, *, overlaps: bool) -> bool:
        if not overlaps:
            return True
        now_s, admitted_s = time.monotonic(), self._admitted_s
        if len(admitted_s) == admitted_s.maxlen and now_s - admitted_s[0] < 1:
            return interpret(text) == _STOP
        admitted_s.append(now_s)
        return True
