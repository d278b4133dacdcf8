"""How a replay and a report put things."""

import math
from collections.abc import Sequence

from talkdown.flight.entries import Consultation
from talkdown.frames import Pose, Waypoint, bearing_deg, way_en
from talkdown.guard import GoTo, Status, TakeOff, Ticket
from talkdown_ros.bags.comparison import Comparison
from talkdown_ros.bags.recording import Recording

_ORDERS = {"Hold": "Brake", "ComeHome": "Come home", "ReturnAndLand": "Fly home and land", "Resume": "Take back"}


def answer(consultation: Consultation) -> str:
    decision = consultation.decision
    return consultation.fault or (decision.message if decision else consultation.description or "No move is known.")


def verdict(recording: Recording, comparison: Comparison) -> str:
    if comparison.replayed.fault:
        return "failed"
    if recording.info.episode:
        return f"{'agrees' if comparison.agrees else 'differs'}: {comparison.remark}"
    return "same" if comparison.agrees else f"differs: {comparison.remark}"


def tally(recording: Recording, comparisons: Sequence[Comparison]) -> str:
    if not comparisons:
        return "no navigator decided anything, so there is nothing to compare."
    agreed = f"{sum(each.agrees for each in comparisons)} of {len(comparisons)} decisions"
    return f"{agreed} agree with the human's." if recording.info.episode else f"{agreed} match."


def leg(start: Pose | Waypoint, end: Pose | Waypoint) -> str:
    en = way_en(start, end)
    bearing = f" on {bearing_deg(en):03.0f}°" if math.hypot(*en) >= 0.5 else ""
    return f"{math.hypot(*en):.0f} m{bearing}, at {end.height_m:.0f} m"


def judged(ticket: Ticket) -> str:
    order, kind = ticket.order, type(ticket.order).__name__
    if isinstance(order, GoTo):
        what = f"Go to {order.waypoint.lat:.6f}, {order.waypoint.lon:.6f} at {order.waypoint.height_m:.0f} m"
    else:
        what = f"Take off to {order.height_m:.0f} m" if isinstance(order, TakeOff) else _ORDERS.get(kind, kind)
    return f"{what}: {'accepted' if ticket.status is Status.ACTIVE else ticket.status.value}. {ticket.message}".strip()
