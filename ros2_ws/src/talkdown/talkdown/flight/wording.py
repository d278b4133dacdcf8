"""Sentences about moves and whereabouts."""

import math
from collections.abc import Sequence

from talkdown.dialog.replies import compass_name, offset_words
from talkdown.frames import Pose, Waypoint, turn_deg, way_en
from talkdown.guard import FlightState

_OVER_HOME_M = 2.0


def whereabouts(state: FlightState) -> str:
    """For example "80 m north of home, 60 m up, facing east"."""
    pose = state.pose
    if pose is None or state.home is None:
        return "without a position"
    en = state.home.to_en(pose.lat, pose.lon)
    at_home = math.hypot(*en) < _OVER_HOME_M
    if not state.airborne:
        return "on the ground at home" if at_home else f"on the ground, {offset_words(en)} of home"
    place = "over home" if at_home else f"{offset_words(en)} of home"
    return f"{place}, {pose.height_m:.0f} m up, facing {compass_name(pose.heading_deg)}"


def status(state: FlightState) -> str:
    sentences = [f"I am {whereabouts(state)}."]
    if state.distance_remaining_m >= 1:
        sentences.append(f"{state.distance_remaining_m:.0f} m to go.")
    if state.battery_percent is not None:
        sentences.append(f"Battery {state.battery_percent}%.")
    if state.takeover:
        sentences.append(taken_over(state.takeover))
    return " ".join(sentences)


def taken_over(by: str) -> str:
    return f'{by}. Say "resume" to hand the drone back to me.'


def route(start: Pose | Waypoint, waypoints: Sequence[Waypoint]) -> tuple[str, str]:
    """An exact move while it is flown and once it has been: "Flying 80 m north.", "Flew 80 m north."."""
    parts = [part for leg in zip([start, *waypoints], waypoints, strict=False) for part in _leg(*leg)]
    if not parts:
        return "Staying as I am.", "No move was needed."
    doing = ", ".join(f"{verb} {rest}" for verb, _, rest in parts)
    done = ", ".join(f"{verb} {rest}" for _, verb, rest in parts)
    return f"{doing.capitalize()}.", f"{done.capitalize()}."


def _leg(start: Pose | Waypoint, end: Waypoint) -> list[tuple[str, str, str]]:
    parts = []
    if abs(turn_deg(start.heading_deg, end.heading_deg)) >= 0.5:
        parts.append(("turning", "turned", f"to heading {round(end.heading_deg) % 360}"))
    en = way_en(start, end)
    if math.hypot(*en) >= 0.5:
        parts.append(("flying", "flew", offset_words(en)))
    climb_m = end.height_m - start.height_m
    if abs(climb_m) >= 0.5:
        verbs = ("climbing", "climbed") if climb_m > 0 else ("descending", "descended")
        parts.append((*verbs, f"{abs(climb_m):.0f} m"))
    return parts
