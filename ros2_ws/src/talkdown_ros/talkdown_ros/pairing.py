"""Finds the pose at which an image was taken."""

from collections import deque
from typing import Any

MAX_GAP_S = 0.2


class Pairing:
    """Keeps the last few `Image` and `FlightState` messages, and matches them by `header.stamp`."""

    def __init__(self) -> None:
        self.images: deque[Any] = deque(maxlen=8)
        self.states: deque[Any] = deque(maxlen=100)

    def newest(self, not_before_s: float) -> tuple[Any, Any] | None:
        """The newest image, with its state, that was taken at or after a time on the guard's clock."""
        for image in reversed(self.images):
            taken_s = _seconds(image)
            if not self.states or taken_s > _seconds(self.states[-1]):
                continue  # A nearer state may be on its way.
            gaps_s = [abs(_seconds(state) - taken_s) for state in self.states]
            state = self.states[gaps_s.index(min(gaps_s))]
            if min(gaps_s) <= MAX_GAP_S and state.stamp_s >= not_before_s:
                return image, state
        return None


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
