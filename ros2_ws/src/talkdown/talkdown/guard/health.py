"""Whether link, position and battery are good enough to fly on."""

import math
from itertools import pairwise

from talkdown.autopilot import Link
from talkdown.autopilot.protocol import Place, mavlink
from talkdown.guard.envelope import Envelope
from talkdown.guard.orders import Cause, Objection

_MAX_SILENCE_S = 1.0
_MAX_HEARTBEAT_AGE_S = 2.5
_MAX_GPS_AGE_S = 5.0
_CRUISE_M_S = 5.0
_DESCENT_M_S = 1.0
"""PX4 descends at 1.5 m/s, and at 0.7 m/s near the ground."""


def find_trouble(link: Link, envelope: Envelope) -> Objection | None:
    telemetry, now_s = link.telemetry, link.clock.now_s()
    if telemetry.identity is None:
        return Objection(Cause.LINK, "No autopilot has been heard on the link.")
    if name := link.unsupported:
        return Objection(Cause.WRONG_AUTOPILOT, f"The autopilot is {name}; only PX4 multicopters are supported.")
    if now_s - telemetry.heard_s > _MAX_SILENCE_S or now_s - telemetry.heartbeat_s > _MAX_HEARTBEAT_AGE_S:
        return Objection(Cause.LINK, "The link to the autopilot is lost.")
    if telemetry.position is None:
        return Objection(Cause.POSITION, "The drone has no position fix yet.")
    if (age_s := now_s - telemetry.position.stamp_s) > envelope.max_position_age_s:
        return Objection(Cause.POSITION, f"The drone's position is {age_s:.1f} s old.")
    if telemetry.gps_fix_type < mavlink.GPS_FIX_TYPE_3D_FIX or now_s - telemetry.gps_s > _MAX_GPS_AGE_S:
        return Objection(Cause.POSITION, "The drone has no 3D GPS fix.")
    if not telemetry.estimate_valid:
        return Objection(Cause.POSITION, "PX4 does not trust its position.")
    if telemetry.home is None:
        return Objection(Cause.POSITION, "The drone has no home position yet.")
    return None


def length_m(path: list[Place]) -> float:
    return math.fsum(start.distance_m(end) for start, end in pairwise(path))


def battery_needed_percent(envelope: Envelope, path: list[Place], home: Place) -> float:
    """To fly along `path`, then straight home, and land with the reserve left."""
    over_home = home._replace(alt_amsl_m=path[-1].alt_amsl_m)
    time_s = length_m([*path, over_home]) / _CRUISE_M_S + (over_home.alt_amsl_m - home.alt_amsl_m) / _DESCENT_M_S
    return envelope.battery_reserve_percent + 100 * time_s / envelope.endurance_s
