"""The one place from which the drone is commanded."""

import math
import threading
from dataclasses import dataclass

from talkdown.autopilot import Link
from talkdown.autopilot.fence_upload import FenceUpload
from talkdown.autopilot.protocol import Message, Mode, Place, mavlink
from talkdown.errors import FlightFault
from talkdown.frames import LocalFrame, Pose
from talkdown.guard.airspace import Airspace
from talkdown.guard.authority import Authority
from talkdown.guard.envelope import Envelope
from talkdown.guard.health import battery_needed_percent, find_trouble, length_m
from talkdown.guard.manoeuvres import Manoeuvres, Steps
from talkdown.guard.orders import (
    Cause,
    ComeHome,
    GoTo,
    Hold,
    Land,
    Objection,
    Order,
    Resume,
    ReturnAndLand,
    Status,
    TakeOff,
    Ticket,
)

_GRACE_S = 1.0
"""Trouble pauses an order at once, and ends it after this long. Recovery must last as long to count."""
_BATTERY_RETRY_PERCENT = 5
"""A return for low battery that the operator has stopped starts again when this much more is gone."""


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
        self._link, self._telemetry = link, link.telemetry
        self._authority = Authority(link.telemetry)
        self._manoeuvres = Manoeuvres(link, self._authority)
        self._lock = threading.RLock()
        self._epoch = 0
        self._voided_by = Objection(Cause.STOPPED, "Stopped.")
        self._active: _Flying | None = None
        self._notices: list[str] = []
        self._airspace: Airspace | None = None
        self._upload: FenceUpload | None = None
        self._trouble = find_trouble(link, self.envelope)
        self._trouble_changed_s = -math.inf
        self._trouble_reported = True
        self._owes_hold = False
        self._return_below_percent = math.inf

    @property
    def epoch(self) -> int:
        """Rises with each stop, takeover and failsafe. An order that carries an older one is cancelled unsent."""
        return self._epoch

    @property
    def state(self) -> FlightState:
        """As of the last `update`."""
        with self._lock:
            position = self._telemetry.position
            stamp_s = position.stamp_s if position else -math.inf
            return FlightState(
                pose=position.pose if position else None,
                stamp_s=stamp_s,
                age_s=self.clock.now_s() - stamp_s,
                speed_m_s=position.speed_m_s if position else 0.0,
                home=self._airspace.frame if self._airspace else None,
                airborne=self._telemetry.airborne,
                battery_percent=self._telemetry.battery_percent,
                distance_remaining_m=length_m([position.place, *self._manoeuvres.route]) if position else 0.0,
                takeover=self._authority.takeover,
            )

    @property
    def busy(self) -> bool:
        """Whether an order is being flown, the guard's own holds and returns included."""
        with self._lock:
            return self._active is not None

    @property
    def ready(self) -> bool:
        """Whether PX4 has been heard, with a good position and a home, and has taken the fence."""
        with self._lock:
            return self._missing() is None

    def connect(self, timeout_s: float = 15.0) -> None:
        """Ticks the clock until `ready`. Raises FlightFault with what is missing, or with the autopilot's name."""
        begun_s = self.clock.now_s()
        while True:
            with self._lock:
                self.update()
                if (missing := self._missing()) is None:
                    return
                waited_s = self.clock.now_s() - max(begun_s, self._upload.progress_s if self._upload else begun_s)
            if missing.cause is Cause.WRONG_AUTOPILOT or waited_s >= timeout_s:
                raise FlightFault(str(missing))
            self.clock.tick()

    def submit(self, order: Order, epoch: int) -> Ticket:
        """Starts `order` in place of the active one. A refused order leaves the active one alone."""
        ticket = Ticket(order)
        with self._lock:
            self._observe()
            if epoch != self._epoch:
                ticket.end(Status.CANCELLED, self._voided_by)
            else:
                self._admit(ticket)
        return ticket

    def stop(self) -> Ticket:
        """Voids every order begun before now, and sends the brake before returning. The ticket ends at standstill."""
        ticket = Ticket(Hold())
        with self._lock:
            self._observe()
            self._void(Status.CANCELLED, Objection(Cause.STOPPED, "Stopped."))
            self._admit(ticket)
        return ticket

    def update(self) -> None:
        """Drains the link, watches for trouble and advances the active order."""
        with self._lock:
            self._observe()
            self._advance()

    def wait(self, ticket: Ticket) -> Ticket:
        """Ticks the clock and updates until the order has ended. Every order ends."""
        while ticket.active:
            self.clock.tick()
            self.update()
        return ticket

    def take_notices(self) -> list[str]:
        """Sentences for the operator about what happened while no order of theirs was active. Each is given once."""
        with self._lock:
            notices, self._notices = self._notices, []
            return notices

    # Checking an order

    def _admit(self, ticket: Ticket) -> None:
        if isinstance(ticket.order, Resume) and not self._authority.takeover:
            ticket.end(Status.DONE)
            return
        try:
            steps = self._check(ticket.order)
        except Objection as objection:
            ticket.end(Status.REFUSED, objection)
            return
        self._end(Status.CANCELLED, Objection(Cause.REPLACED, "A later order has replaced this one."))
        self._start(_Flying(ticket, steps))

    def _check(self, order: Order) -> Steps:
        """Returns the manoeuvre, not yet begun. Raises Objection."""
        telemetry, manoeuvres = self._telemetry, self._manoeuvres
        if self._authority.takeover and (telemetry.failsafe or not isinstance(order, Resume)):
            raise _taken_over(self._authority.takeover)
        if isinstance(order, Hold) and self._authority.known and not self._link.unsupported:
            return manoeuvres.hold()  # worth trying whatever the trouble
        if obstacle := self._blocking(order) if isinstance(order, Land) else self._missing():
            raise obstacle
        if telemetry.airborne and isinstance(order, TakeOff):
            raise Objection(Cause.FLIGHT_STATE, "The drone is already in the air.")
        if not telemetry.airborne and not isinstance(order, TakeOff | Resume):
            raise Objection(Cause.FLIGHT_STATE, "The drone is on the ground.")
        if isinstance(order, Land):
            return manoeuvres.land()

        assert telemetry.position and self._airspace
        pose, airspace = telemetry.position.pose, self._airspace
        match order:
            case GoTo(waypoint, image_stamp_s):
                route = airspace.route(pose, waypoint)
                self._check_image(image_stamp_s)
                self._check_battery([telemetry.position.place, *route])
                return manoeuvres.fly(lambda start: airspace.route(start, waypoint), waypoint.heading_deg % 360)
            case TakeOff():
                height_m = airspace.allowed_height_m(order.height_m)
                airspace.check_start(pose)
                here = telemetry.position.place
                self._check_battery([here, here._replace(alt_amsl_m=here.alt_amsl_m + height_m)])
                return manoeuvres.take_off(height_m)
            case ComeHome():
                airspace.route_home(pose)
                return manoeuvres.fly(airspace.route_home, pose.heading_deg)
            case ReturnAndLand():
                airspace.route_home(pose)
                return manoeuvres.return_and_land(airspace.route_home)
            case _:
                self._authority.reclaim()
                return manoeuvres.hold()

    def _check_image(self, stamp_s: float | None) -> None:
        if stamp_s is None:
            return
        age_s = self.clock.now_s() - stamp_s
        if not age_s >= -_GRACE_S:
            raise Objection(Cause.STALE_IMAGE, "The image behind that move has an impossible time stamp.")
        if age_s > self.envelope.max_image_age_s:
            raise Objection(Cause.STALE_IMAGE, f"The image behind that move is {age_s:.1f} s old.")

    def _check_battery(self, path: list[Place]) -> None:
        percent, home = self._telemetry.battery_percent, self._telemetry.home
        if percent is not None and home and percent < battery_needed_percent(self.envelope, path, home):
            raise Objection(Cause.BATTERY, f"The battery, at {percent}%, is too low for that and the way home.")

    def _missing(self) -> Objection | None:
        if self._trouble:
            return self._trouble
        if not self._authority.known or self._telemetry.landed_state == mavlink.MAV_LANDED_STATE_UNDEFINED:
            return Objection(Cause.LINK, "PX4 has not yet reported its target and whether it has landed.")
        if self._upload and not self._upload.done:
            return Objection(Cause.FENCE, f"PX4 has not taken the fence ({self._upload.failure or 'still sending'}).")
        return None

    def _blocking(self, order: Order) -> Objection | None:
        """Holding and landing need no position."""
        if self._trouble and self._trouble.cause is Cause.POSITION and isinstance(order, Hold | Land):
            return None
        return self._trouble

    # Flying it

    def _start(self, flying: "_Flying") -> None:
        self._active, self._owes_hold = flying, False
        if self._blocking(flying.ticket.order):
            self._manoeuvres.brake()
        self._advance()

    def _advance(self) -> None:
        if self._active is None:
            return
        if trouble := self._blocking(self._active.ticket.order):
            if self._trouble_lasts():
                self._fail(trouble)
            return
        try:
            next(self._active.steps)
        except StopIteration:
            self._end(Status.DONE)
        except Objection as objection:
            self._fail(objection)
        except BaseException:  # Ctrl-C ends the generator too, and that must not read as an arrival
            self._fail(Objection(Cause.STOPPED, "The order was interrupted."))
            raise

    def _end(self, status: Status, objection: Objection | None = None) -> bool:
        """Returns whether an order of the operator's was active, whose ticket now tells them."""
        flying, self._active = self._active, None
        self._manoeuvres.route = []
        if flying:
            flying.ticket.end(status, objection)
        return flying is not None and not flying.own

    def _void(self, status: Status, objection: Objection) -> None:
        self._epoch += 1
        self._voided_by = objection
        if not self._end(status, objection) and status is Status.FAILED:
            self._notices.append(str(objection))

    def _fail(self, objection: Objection) -> None:
        assert self._active
        order = self._active.ticket.order
        if objection.cause is Cause.TAKEOVER:
            self._authority.takeover = str(objection)
            objection = _taken_over(str(objection))
        elif isinstance(order, Resume):
            self._authority.takeover = "The drone could not be taken back"
        self._void(Status.FAILED, objection)
        self._trouble_reported = True
        if self._authority.takeover:
            return
        self._owes_hold = self._trouble is not None
        if objection.cause is Cause.LINK:
            self._manoeuvres.brake()  # the way up may still work
        elif not isinstance(order, Hold):
            self._hold_unasked()

    def _hold_unasked(self) -> None:
        """A landing or a return needs nothing from us, and is safer left to finish."""
        self._owes_hold = False
        if self._telemetry.mode not in (Mode.LAND, Mode.RETURN):
            self._start(_Flying(Ticket(Hold()), self._manoeuvres.hold(), own=True))

    # Watching

    def _observe(self) -> None:
        messages = self._link.poll()
        if not self._link.unsupported and (intruder := self._authority.review()):
            self._owes_hold = False
            self._void(Status.FAILED, _taken_over(intruder))
        self._watch_health()
        self._follow_home(messages)
        self._watch_battery()

    def _watch_health(self) -> None:
        trouble = find_trouble(self._link, self.envelope)
        if (trouble is None) != (self._trouble is None):
            self._trouble_changed_s, self._trouble_reported = self.clock.now_s(), False
        self._trouble = trouble
        if self._active or not self._trouble_lasts():
            return
        if trouble and not self._trouble_reported:
            self._trouble_reported = True
            self._void(Status.FAILED, trouble)
        elif not trouble and self._owes_hold:
            self._hold_unasked()

    def _trouble_lasts(self) -> bool:
        """Whether the trouble, or its absence, is older than the grace."""
        return self.clock.now_s() - self._trouble_changed_s >= _GRACE_S

    def _follow_home(self, messages: list[Message]) -> None:
        home = self._telemetry.home
        if home and not self._trouble and (self._airspace is None or self._airspace.home != home):
            self._airspace = Airspace(self.envelope, home)
            if self._upload is None and self._airspace.zones:
                self._upload = FenceUpload(self._link, self._airspace.zones)
        if self._upload:
            self._upload.advance(messages)

    def _watch_battery(self) -> None:
        telemetry, percent = self._telemetry, self._telemetry.battery_percent
        if not telemetry.armed:
            self._return_below_percent = math.inf
        if percent is None or percent > self._return_below_percent or not telemetry.airborne:
            return
        coming_down = self._active and isinstance(self._active.ticket.order, Land | ReturnAndLand)
        if coming_down or telemetry.mode in (Mode.LAND, Mode.RETURN) or self._authority.takeover or self._missing():
            return
        assert telemetry.position and telemetry.home
        if percent >= battery_needed_percent(self.envelope, [telemetry.position.place], telemetry.home):
            return
        self._return_below_percent = percent - _BATTERY_RETRY_PERCENT
        order: Order
        try:
            order, steps, action = ReturnAndLand(), self._check(ReturnAndLand()), "returning to land at home"
        except Objection:
            order, steps, action = Land(), self._manoeuvres.land(), "there is no way home, so landing here"
        self._void(Status.FAILED, Objection(Cause.BATTERY, f"The battery is down to {percent}%: {action}."))
        self._start(_Flying(Ticket(order), steps, own=True))


@dataclass(frozen=True)
class _Flying:
    ticket: Ticket
    steps: Steps
    own: bool = False
    """Begun by the guard, so nobody holds the ticket."""


def _taken_over(intruder: str) -> Objection:
    return Objection(Cause.TAKEOVER, f'{intruder}. I send no commands until you say "resume".')
