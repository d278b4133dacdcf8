"""The time that link, guard and camera stamps share."""

import time
from collections.abc import Callable
from typing import Protocol


class Clock(Protocol):
    def now_s(self) -> float:
        """Seconds from an arbitrary start. Never goes back."""

    def tick(self) -> None:
        """Lets one step of time pass. A flight loop calls this, then `Guard.update`."""


class SteadyClock:
    """Real time, for a vehicle that moves whether or not we wait for it."""

    STEP_S = 0.05

    def now_s(self) -> float:
        return time.monotonic()

    def tick(self) -> None:
        time.sleep(self.STEP_S)


class SimulatedClock:
    """Time that passes only when asked to, so that a slow computer makes nothing stale."""

    STEP_S = 0.5

    def __init__(self) -> None:
        self._now_s = 0.0
        self._listeners: list[Callable[[], None]] = []

    def now_s(self) -> float:
        return self._now_s

    def tick(self) -> None:
        self.advance(self.STEP_S)

    def advance(self, seconds: float) -> None:
        end_s = self._now_s + seconds
        while self._now_s < end_s:
            self._now_s = min(end_s, self._now_s + self.STEP_S)
            for listener in self._listeners:
                listener()

    def on_step(self, listener: Callable[[], None]) -> None:
        """Calls `listener` after every step, in the order of registration."""
        self._listeners.append(listener)
