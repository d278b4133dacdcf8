"""A point mass that flies to a setpoint within PX4's default limits, and tilts as it accelerates."""

import math
from dataclasses import dataclass

from talkdown.frames import turn_deg

CRUISE_M_S = 5.0
TOP_SPEED_M_S = 12.0
CLIMB_M_S = 3.0
DESCENT_M_S = 1.5
_ACCELERATION_M_S2 = 3.0
_BRAKING_M_S2 = 2.0
"""Planned below the limit, so that the setpoint is never overshot."""
_YAW_RATE_DEG_S = 60.0
_GRAVITY_M_S2 = 9.81


@dataclass(frozen=True)
class Setpoint:
    en: complex
    """Metres east (real) and north (imaginary) of the start."""
    height_m: float
    heading_deg: float
    speed_m_s: float = CRUISE_M_S
    climb_m_s: float = CLIMB_M_S
    descent_m_s: float = DESCENT_M_S


class Airframe:
    MAX_STEP_S = 0.125

    def __init__(self, height_m: float, heading_deg: float) -> None:
        self.en = self.velocity_en = self._acceleration_en = 0j
        self.height_m, self.climb_m_s = height_m, 0.0
        self.heading_deg = heading_deg % 360

    @property
    def roll_pitch_deg(self) -> tuple[float, float]:
        heading = math.radians(self.heading_deg)
        right_forward = self._acceleration_en * complex(math.cos(heading), math.sin(heading))
        pitch = -math.atan2(right_forward.imag, _GRAVITY_M_S2)
        return math.degrees(math.atan2(right_forward.real * math.cos(pitch), _GRAVITY_M_S2)), math.degrees(pitch)

    def stopping_point(self) -> Setpoint:
        ahead_en = self.velocity_en * abs(self.velocity_en) / (2 * _BRAKING_M_S2)
        return Setpoint(self.en + ahead_en, self.height_m, self.heading_deg)

    def touch_down(self) -> None:
        self.height_m = self.climb_m_s = 0.0
        self.velocity_en = self._acceleration_en = 0j

    def step(self, setpoint: Setpoint, step_s: float) -> None:
        change_en = _velocity_change(setpoint.en - self.en, self.velocity_en, setpoint.speed_m_s, step_s)
        self._acceleration_en = change_en / step_s
        self.velocity_en += change_en
        self.en += self.velocity_en * step_s

        rise_m = setpoint.height_m - self.height_m
        limit_m_s = setpoint.climb_m_s if rise_m > 0 else setpoint.descent_m_s
        self.climb_m_s += _velocity_change(rise_m, self.climb_m_s, limit_m_s, step_s).real
        self.height_m += self.climb_m_s * step_s
        if self.height_m <= 0:
            self.touch_down()

        if self.heading_deg != setpoint.heading_deg:
            turn, most = float(turn_deg(self.heading_deg, setpoint.heading_deg)), _YAW_RATE_DEG_S * step_s
            turned_deg = (self.heading_deg + math.copysign(most, turn)) % 360
            self.heading_deg = setpoint.heading_deg if abs(turn) <= most else turned_deg


def _velocity_change(offset_m: complex, velocity_m_s: complex, limit_m_s: float, step_s: float) -> complex:
    """Towards the fastest approach from which steps of this length can still stop on the spot."""
    distance_m, half_step_m_s = abs(offset_m), _BRAKING_M_S2 * step_s / 2
    stoppable_m_s = math.sqrt(2 * _BRAKING_M_S2 * distance_m + half_step_m_s**2) - half_step_m_s
    wanted_m_s = _limited(offset_m / step_s, min(limit_m_s, stoppable_m_s))
    return _limited(wanted_m_s - velocity_m_s, _ACCELERATION_M_S2 * step_s)


def _limited(vector: complex, length: float) -> complex:
    return vector if abs(vector) <= length else vector * (length / abs(vector))
