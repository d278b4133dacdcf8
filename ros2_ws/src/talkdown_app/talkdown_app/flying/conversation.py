"""Turns typed while the drone flies."""

import queue
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from talkdown import limits
from talkdown.dialog.stops import is_stop
from talkdown.errors import FlightFault
from talkdown.flight.result import Progress
from talkdown.flight.session import Finish, Session

Show = Callable[[str], None]

_NOTICE_PERIOD_S = 0.5
_FAREWELLS = ("quit", "exit")


def take_turns(session: Session, texts: Iterable[str], may_ask: bool, reply: Show, progress: Show) -> None:
    """Gives each turn when the one before has ended."""
    for text in texts:
        if _is_farewell(text):
            return
        progress(f"> {text}")
        _finish(session.begin(text, may_ask), reply, progress)


def converse(session: Session, texts: Iterable[str], may_ask: bool, reply: Show, progress: Show) -> None:
    """Gives each turn as soon as it is typed. When the input ends, so does the conversation, after the last turn."""
    typed: queue.Queue[str | None] = queue.Queue()
    faults: list[FlightFault] = []

    def read() -> None:
        try:
            for text in texts:
                if typed.qsize() > limits.MAX_TURNS_PER_S and is_stop(text):  # It must not wait behind a paste.
                    with suppress(queue.Empty):
                        while True:
                            typed.get_nowait()
                    reply("Dropped the instructions that were waiting before the stop.")
                typed.put(text)
        finally:
            typed.put(None)

    def finish(turn: Finish) -> None:
        try:
            _finish(turn, reply, progress)
        except FlightFault as fault:
            faults.append(fault)

    threading.Thread(target=read, daemon=True).start()
    running: list[threading.Thread] = []
    while not faults:
        try:
            text = typed.get(timeout=_NOTICE_PERIOD_S)
        except queue.Empty:
            for notice in session.take_notices():
                reply(notice)
            continue
        if text is None:
            break
        running = [thread for thread in running if thread.is_alive()]
        leaving = _is_farewell(text)
        if running or not leaving:
            turn = session.begin("stop" if leaving else text, may_ask)
            running.append(threading.Thread(target=finish, args=(turn,), daemon=True))
            running[-1].start()
        if leaving:
            break
    for thread in running:
        thread.join()
    if faults:
        raise faults[0]


def _is_farewell(text: str) -> bool:
    return text.strip(" .!").lower() in _FAREWELLS


def _finish(turn: Finish, reply: Show, progress: Show) -> None:
    shown = ""

    def show_changes(update: Progress) -> None:
        nonlocal shown
        if update.message != shown:
            shown = update.message
            progress(shown)

    reply(turn(show_changes).message)
