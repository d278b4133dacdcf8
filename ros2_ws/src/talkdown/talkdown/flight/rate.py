"""How fast turns may come, and the stop that may always come."""

import re
import time
from collections import deque

from talkdown import limits
from talkdown.dialog.intents import Command, Control
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.phrases import FIRM_STOP, MILD_STOP
from talkdown.dialog.stops import is_stop
from talkdown.flight.result import Outcome, Shortfall, TurnResult

TOO_FAST = TurnResult(
    Outcome.REFUSED,
    f'Too many instructions at once: I take {limits.MAX_TURNS_PER_S} a second, and "stop" at any time.',
    Shortfall.NOT_UNDERSTOOD,
)
_STOP_WORD = re.compile(f"{FIRM_STOP}|{MILD_STOP}", re.IGNORECASE)


class TurnRate:
    """Only turns that overlap count: a script that waits for each reply cannot flood anything."""

    def __init__(self) -> None:
        self._admitted_s: deque[float] = deque(maxlen=limits.MAX_TURNS_PER_S)

    def admits(self, text: str, *, overlaps: bool) -> bool:
        if not overlaps:
            return True
        now_s, admitted_s = time.monotonic(), self._admitted_s
        if len(admitted_s) == admitted_s.maxlen and now_s - admitted_s[0] < 1:
            return _stops(text)
        admitted_s.append(now_s)
        return True


def _stops(text: str) -> bool:
    """Only what has a word for it is read through, so that a flood is quickly refused."""
    has_the_word = _STOP_WORD.search(text, endpos=limits.MAX_TEXT_CHARS) is not None
    return is_stop(text) or (has_the_word and interpret(text) == Control(Command.STOP))
