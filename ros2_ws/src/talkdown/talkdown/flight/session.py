"""A flight as its operator holds it, wherever it runs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from talkdown import limits
from talkdown.flight.flight import Flight
from talkdown.flight.guide import Guide, StreetGuide
from talkdown.flight.helm import LocalHelm
from talkdown.flight.promptness import switch_threads_promptly
from talkdown.flight.rate import TOO_FAST, TurnRate
from talkdown.flight.report import flight_report
from talkdown.flight.result import TurnResult
from talkdown.flight.track import TrackPoint
from talkdown.flight.turn import OnProgress
from talkdown.flight.watched import WatchedGuide
from talkdown.guard import FlightState

Finish = Callable[[OnProgress | None], TurnResult]
"""Sees a begun turn to its end."""


class Session(ABC):
    def __init__(self, backend: str) -> None:
        self._backend = backend
        self._texts: list[str] = []
        self._results: dict[int, TurnResult] = {}
        self._rate = TurnRate()
        switch_threads_promptly()

    def say(self, text: str, may_ask: bool = True) -> TurnResult:
        """One whole turn. Without `may_ask` the navigator takes its best guess."""
        return self.begin(text, may_ask)(None)

    def begin(self, text: str, may_ask: bool = True) -> Finish:
        """Starts a turn, while others may still be running. A stop has been sent when this returns."""
        # What a terminal may pass on, but neither a message nor a tokenizer can carry.
        text = re.sub("[\\0\\ud800-\\udfff]", " ", text)
        if not self._rate.admits(text, overlaps=len(self._results) < len(self._texts)):
            return self._refuse(text)
        finish = self._begin(text, may_ask)
        index = len(self._texts)
        self._texts.append(text)

        def finish_and_keep(on_progress: OnProgress | None) -> TurnResult:
            result = self._results[index] = finish(on_progress)
            return result

        return finish_and_keep

    @property
    def turns(self) -> list[tuple[str, TurnResult]]:
        """Those that have ended, in the order in which they were given."""
        return [(text, self._results[index]) for index, text in enumerate(self._texts) if index in self._results]

    def report(self) -> dict[str, Any]:
        """The fields of `talkdown fly --json`."""
        results = [result for _, result in self.turns]
        return flight_report(results, self.state().pose, self.track(), self._backend)

    def _refuse(self, text: str) -> Finish:
        """Only the first turn of a flood is kept."""
        if self._results.get(len(self._texts) - 1) is not TOO_FAST:
            self._results[len(self._texts)] = TOO_FAST
            self._texts.append(text[: limits.MAX_TEXT_CHARS])
        return lambda _: TOO_FAST

    @abstractmethod
    def state(self) -> FlightState: ...

    @abstractmethod
    def track(self) -> list[TrackPoint]: ...

    @abstractmethod
    def take_notices(self) -> list[str]:
        """What the guard has had to say since the last turn."""

    @abstractmethod
    def _begin(self, text: str, may_ask: bool) -> Finish: ...


class LocalSession(Session):
    """Everything in this process."""

    def __init__(
        self,
        helm: LocalHelm,
        guide: Guide,
        backend: str,
        *,
        real_vehicle: bool = False,
        streets: StreetGuide | None = None,
        has_camera: bool = True,
    ) -> None:
        super().__init__(backend)
        self.helm, self.guide = helm, WatchedGuide(guide)
        self.flight = Flight(helm, self.guide, real_vehicle=real_vehicle, streets=streets, has_camera=has_camera)

    def state(self) -> FlightState:
        return self.helm.state

    def track(self) -> list[TrackPoint]:
        return self.helm.track.points()

    def take_notices(self) -> list[str]:
        return self.helm.take_notices()

    def _begin(self, text: str, may_ask: bool) -> Finish:
        return partial(self.flight.finish, self.flight.begin(text, may_ask=may_ask))
