"""The one place from which the drone is commanded."""

from dataclasses import dataclass

from talkdown.autopilot import Link
from talkdown.frames import LocalFrame, Pose
from talkdown.guard.envelope import Envelope
from talkdown.guard.orders import Order, Ticket


@dataclass(frozen=True)
class FlightState:
    pose: Pose | None
    """None before the first fix."""
    stamp_s: float
    """When `pose` was measured, on the guard's clock."""
    age_s: float
    speed_m_s: float
    home: LocalFrame | None
    airborne: bool
    battery_percent: int | None
    distance_remaining_m: float
    """Along the active order's route; 0 without one."""
    takeover: str | None
    """Who or what has the drone, until a `Resume`."""


class Guard:
    """Checks each order, flies it, and confirms it by telemetry.

    Every method is thread-safe, and only `connect` and `wait` block. One turn of a flight:

        epoch = guard.epoch                      # before looking or thinking
        ticket = guard.submit(GoTo(waypoint, frame.stamp_s), epoch)
        while ticket.active:                     # or guard.wait(ticket)
            guard.clock.tick()
            guard.update()

    With a real vehicle, keep calling `update` between orders too: it is what notices a takeover or a low battery.
    """

    def __init__(self, link: Link, envelope: Envelope | None = None) -> None:
        self.clock = link.clock
        self.envelope = envelope or Envelope()

    @property
    def epoch(self) -> int:
        """Rises with each stop, takeover and failsafe. An order that carries an older one is cancelled unsent."""
        raise NotImplementedError

    @property
    def state(self) -> FlightState:
        """As of the last `update`."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        """Whether an order is being flown, the guard's own holds and returns included."""
        raise NotImplementedError

    @property
    def ready(self) -> bool:
        """Whether PX4 has been heard, with a good position and a home, and has taken the fence."""
        raise NotImplementedError

    def connect(self, timeout_s: float = 15.0) -> None:
        """Ticks the clock until `ready`. Raises FlightFault with what is missing, or with the autopilot's name."""
        raise NotImplementedError

    def submit(self, order: Order, epoch: int) -> Ticket:
        """Starts `order` in place of the active one. A refused order leaves the active one alone."""
        raise NotImplementedError

    def stop(self) -> Ticket:
        """Voids every order begun before now, and sends the brake before returning. The ticket ends at standstill."""
        raise NotImplementedError

    def update(self) -> None:
        """Drains the link, watches for trouble and advances the active order."""
        raise NotImplementedError

    def wait(self, ticket: Ticket) -> Ticket:
        """Ticks the clock and updates until the order has ended. Every order ends."""
        raise NotImplementedError

    def take_notices(self) -> list[str]:
        """Sentences for the operator about what happened while no order of theirs was active. Each is given once."""
        raise NotImplementedError
