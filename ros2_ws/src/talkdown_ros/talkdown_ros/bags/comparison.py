"""Whether a new decision is the recorded one, or goes the way that a human went."""

import math
from dataclasses import dataclass

import numpy as np

from talkdown.autopilot.protocol import Place
from talkdown.flight.entries import Call, Consultation
from talkdown.frames import LocalFrame, Pose, Waypoint, apart_m, bearing_deg, turn_deg
from talkdown.guard import Envelope, FlightState
from talkdown.guard.airspace import Airspace
from talkdown.guard.orders import Objection
from talkdown.navigation.decision import Action

HEADING_TOLERANCE_DEG = 15.0
HUMAN_BEARING_DEG = 30.0
_STILL_M = 5.0
_OPTIONS = 2
"""The landmarks that a question is about."""


@dataclass(frozen=True)
class Comparison:
    replayed: Consultation
    agrees: bool
    remark: str
    """How it differs; for a human's flight, how near it came."""
    advice: str
    """The guard's objection to the new move, by its limits and fence. It stops nothing."""


def is_decision(consultation: Consultation) -> bool:
    return consultation.kind in (Call.DECIDE, Call.PLAN) and not consultation.fault


def waypoints(consultation: Consultation) -> tuple[Waypoint, ...]:
    decision = consultation.decision
    return (decision.waypoint,) if decision and decision.waypoint else consultation.route


def with_flight(recorded: Consultation, replayed: Consultation, envelope: Envelope, tolerance_m: float) -> Comparison:
    difference = replayed.fault or _difference(recorded, replayed, tolerance_m)
    return Comparison(replayed, not difference, difference, _advise(envelope, recorded.state, waypoints(replayed)))


def with_human(recorded: Consultation, replayed: Consultation, envelope: Envelope) -> Comparison:
    """They agree if both stay, or both set off on much the same bearing."""
    pose, ours, theirs = recorded.state.pose, waypoints(replayed), waypoints(recorded)
    if replayed.fault or pose is None:
        return Comparison(replayed, False, replayed.fault, "")
    here = LocalFrame(pose.lat, pose.lon)
    our_en, their_en = (here.to_en(way[0].lat, way[0].lon) if way else np.zeros(2) for way in (ours, theirs))
    we_move, they_move = math.hypot(*our_en) >= _STILL_M, math.hypot(*their_en) >= _STILL_M
    apart = f"{math.dist(our_en, their_en):.0f} m from where the human {'went' if they_move else 'stayed'}"
    if we_move and they_move:
        off_deg = abs(float(turn_deg(bearing_deg(their_en), bearing_deg(our_en))))
        agrees = off_deg <= HUMAN_BEARING_DEG
        remark = f"{off_deg:.0f} degrees off the human's bearing, and ends {apart}"
    else:
        agrees, remark = we_move == they_move, f"{'moves, and ends' if we_move else 'stays'} {apart}"
    advice = _advise(envelope, recorded.state, ours) or _advise(envelope, recorded.state, theirs, "the human's move")
    return Comparison(replayed, agrees, remark, advice)


def _difference(recorded: Consultation, replayed: Consultation, tolerance_m: float) -> str:
    """Wording and scores may differ, as long as the drone does the same."""
    old, new = recorded.decision, replayed.decision
    if not (old and new):
        return "there is no decision"
    if old.action is not new.action:
        return f"{new.action.value} instead of {old.action.value}"
    before, after = waypoints(recorded), waypoints(replayed)
    if len(before) != len(after):
        return f"{len(after)} legs instead of {len(before)}"
    for was, now in zip(before, after, strict=True):
        if not (off_m := math.hypot(apart_m(was, now), was.height_m - now.height_m)) <= tolerance_m:
            return f"a waypoint lies {off_m:.1f} m from the recorded one"
        if not (off_deg := abs(float(turn_deg(was.heading_deg, now.heading_deg)))) <= HEADING_TOLERANCE_DEG:
            return f"a waypoint faces {off_deg:.0f} degrees from the recorded one"
    if old.action is Action.ASK and not old.candidates:  # Streets: only the words say which routes are meant.
        return "" if old.message == new.message else "the question is another"
    if old.action is Action.ASK:
        meant, offered = old.candidates[:_OPTIONS], new.candidates[:_OPTIONS]
        if not all(any(apart_m(was, now) <= tolerance_m for now in offered) for was in meant):
            return "the question is about other landmarks"
    elif bool(old.chosen) != bool(new.chosen):
        return "a landmark is chosen" if new.chosen else "no landmark is chosen"
    elif old.chosen and new.chosen and not (off_m := apart_m(old.chosen, new.chosen)) <= tolerance_m:
        return f"the chosen landmark lies {off_m:.1f} m from the recorded one"
    return ""


def _advise(envelope: Envelope, state: FlightState, route: tuple[Waypoint, ...], what: str = "this move") -> str:
    if not (route and state.home and state.pose):
        return ""
    airspace, start = Airspace(envelope, Place(state.home.lat, state.home.lon, 0.0)), state.pose
    try:
        for waypoint in route:
            airspace.route(start, waypoint)
            start = Pose(**vars(waypoint))
    except Objection as objection:
        return f"The guard would refuse {what}. {objection}"
    return ""
