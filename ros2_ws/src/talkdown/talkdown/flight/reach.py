"""Asks the guard's own geometry where it would let the drone go, without ordering anything."""

from collections.abc import Callable, Sequence

from talkdown.autopilot.protocol import Place
from talkdown.frames import LocalFrame, Pose, Waypoint
from talkdown.guard import Envelope, FlightState, GoTo, Status, Ticket
from talkdown.guard.airspace import Airspace
from talkdown.guard.orders import Objection


def refuse_route(envelope: Envelope, state: FlightState, route: Sequence[Waypoint]) -> Ticket | None:
    """The refusal of the first forbidden waypoint, if there is one."""
    if state.home is None or state.pose is None:
        return None  # The guard will refuse the first leg.
    airspace = _airspace(envelope, state.home)
    for waypoint in route:
        try:
            airspace.route(state.pose, waypoint)
        except Objection as objection:
            return Ticket(GoTo(waypoint), Status.REFUSED, objection.cause, str(objection))
    return None


def within_range(envelope: Envelope, home: LocalFrame, start: Pose) -> Callable[[float, float], bool]:
    """Whether the range and the fence leave a way from `start` to a latitude and longitude."""
    airspace = _airspace(envelope, home)

    def allowed(lat: float, lon: float) -> bool:
        try:
            airspace.route(start, Waypoint(lat, lon, envelope.min_height_m, 0.0))
        except Objection:
            return False
        return True

    return allowed


def _airspace(envelope: Envelope, home: LocalFrame) -> Airspace:
    return Airspace(envelope, Place(home.lat, home.lon, 0.0))
