"""The turn loop's hold on the guard, which may be in this process or behind a node."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from talkdown.clock import SteadyClock
from talkdown.errors import FlightFault
from talkdown.flight.track import Track
from talkdown.frames import Pose, Waypoint
from talkdown.guard import FlightState, Guard, Order, Ticket

CONNECT_S = 15.0
_LAST_BRAKE_S = 3.0
"""Long enough to send a lost brake again."""

_log = logging.getLogger(__name__)


class Helm(Protocol):
    """Thread-safe. Apart from `follow`, each member means what `Guard`'s does."""

    @property
    def state(self) -> FlightState: ...

    @property
    def epoch(self) -> int: ...

    def check(self, route: Sequence[Waypoint]) -> Ticket | None: ...

    def submit(self, order: Order, epoch: int) -> Ticket: ...

    def stop(self) -> Ticket: ...

    def follow(self, ticket: Ticket) -> None:
        """Lets a little of the flight pass, and brings `ticket` up to date."""

    def take_notices(self) -> list[str]: ...


def known_pose(state: FlightState) -> Pose:
    if state.pose is None:
        raise FlightFault("The autopilot has given no position yet.")
    return state.pose


class LocalHelm:
    """Keeps a guard running, and records the track.

    Simulated time passes only in `follow`, at most `speed` times as fast as real time (0: no limit).
    Real time passes anyway, so a real vehicle is flown inside `watching()`.
    """

    def __init__(self, guard: Guard, speed: float = 0.0) -> None:
        self.guard = guard
        self.on_notice: Callable[[str], None] = lambda _: None
        """Sees each notice as it is taken."""
        self.track = Track()
        self._speed = speed
        self._real_time = isinstance(guard.clock, SteadyClock)
        self._stepping = threading.Lock()
        self._ordered: Ticket | None = None

    @property
    def state(self) -> FlightState:
        return self.guard.state

    @property
    def epoch(self) -> int:
        return self.guard.epoch

    def connect(self, timeout_s: float = CONNECT_S) -> None:
        self.guard.connect(timeout_s)
        self._record()

    def check(self, route: Sequence[Waypoint]) -> Ticket | None:
        return self.guard.check(route)

    def submit(self, order: Order, epoch: int) -> Ticket:
        return self._keep(self.guard.submit(order, epoch))

    def stop(self) -> Ticket:
        return self._keep(self.guard.stop())

    def follow(self, ticket: Ticket) -> None:
        clock = self.guard.clock
        if self._real_time:
            clock.tick()
            return
        before_s = clock.now_s()
        with self._stepping:
            if ticket.active:
                self._step()
        if self._speed:
            time.sleep((clock.now_s() - before_s) / self._speed)

    def follow_for(self, ticket: Ticket, real_s: float) -> None:
        """Follows until the order ends or the time is up."""
        until_s = time.monotonic() + real_s
        while ticket.active and time.monotonic() < until_s:
            self.follow(ticket)

    def take_notices(self) -> list[str]:
        notices = self.guard.take_notices()
        for notice in notices:
            self.on_notice(notice)
        return notices

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Updates the guard between orders too, and leaves no order of ours running at the end."""
        ended = threading.Event()

        def watch() -> None:
            while self._real_time and not ended.is_set():
                try:
                    self._step()
                except Exception:  # Without this thread no order would end, and no takeover be noticed.
                    _log.exception("The guard's update failed")

        watcher = threading.Thread(target=watch, name="guard")
        watcher.start()
        try:
            yield
        finally:
            try:
                if self._ordered and self._ordered.active:
                    self.follow_for(self.stop(), _LAST_BRAKE_S)
            finally:
                ended.set()
                watcher.join()

    def _keep(self, ticket: Ticket) -> Ticket:
        if ticket.active:
            self._ordered = ticket
        return ticket

    def _step(self) -> None:
        self.guard.clock.tick()
        self.guard.update()
        self._record()

    def _record(self) -> None:
        state = self.state
        if state.pose:
            self.track.add(state.pose, state.stamp_s)
