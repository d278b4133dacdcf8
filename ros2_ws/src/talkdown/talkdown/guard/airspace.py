"""The envelope laid out round one home: which places are allowed, and the way between them."""

import math

import numpy as np
import shapely

from talkdown.arrays import Array
from talkdown.autopilot.protocol import Place
from talkdown.autopilot.telemetry import Position
from talkdown.frames import LocalFrame, Pose, Waypoint
from talkdown.guard import braking
from talkdown.guard.envelope import Envelope
from talkdown.guard.fence import outline_en
from talkdown.guard.orders import Cause, Objection
from talkdown.guard.router import Router

_HEIGHT_NOISE_M = 0.5
"""A level move at the floor or the ceiling starts from a measured height, which may lie just beyond it."""
_RANGE_ROUNDING_M = 0.05
_CORNER_CLEARANCE_M = 1.5
"""Beyond the margin, since a corner counts as reached a little before the drone is on it."""


class Airspace:
    def __init__(self, envelope: Envelope, home: Place) -> None:
        self.home = home
        self.frame = LocalFrame(home.lat, home.lon)
        self.zones = envelope.fence.around(self.frame) if envelope.fence else []
        self._envelope = envelope
        if self.zones:
            self._lay_out_fence()

    def allowed_height_m(self, height_m: float) -> float:
        """Raises Objection."""
        if not math.isfinite(height_m):
            raise Objection(Cause.NOT_FINITE, "That height is not a finite number.")
        allowed_m = self._nearest_height_m(height_m)
        if abs(allowed_m - height_m) > _HEIGHT_NOISE_M:
            band = f"{self._envelope.min_height_m:g} to {self._envelope.max_height_m:g} m"
            raise Objection(Cause.ENVELOPE, f"A height of {height_m:.4g} m is outside the limits of {band}.")
        return allowed_m

    def route(self, start: Pose, goal: Waypoint) -> list[Place]:
        """The ends of straight legs, each of which is allowed all along. Raises Objection."""
        if not all(map(math.isfinite, (goal.lat, goal.lon, goal.heading_deg))):
            raise Objection(Cause.NOT_FINITE, "That waypoint is not made of finite numbers.")
        height_m = self.allowed_height_m(goal.height_m)
        if abs(goal.lat) > 90 or abs(goal.lon) > 180:
            raise Objection(Cause.ENVELOPE, "That waypoint is not a place on Earth.")
        goal_en = self.frame.to_en(goal.lat, goal.lon)
        if (range_m := math.hypot(*goal_en)) > self._envelope.max_range_m + _RANGE_ROUNDING_M:
            limit = f"the limit of {self._envelope.max_range_m:g} m"
            raise Objection(Cause.ENVELOPE, f"That is {math.ceil(range_m - 0.01)} m from home, beyond {limit}.")
        self._check_home()
        if self.zones and not shapely.intersects_xy(self._clear, *goal_en):
            margin = f"{self._envelope.fence_margin_m:g} m"
            raise Objection(Cause.FENCE, f"The fence forbids that place, or runs within {margin} of it.")
        return self._legs(start, goal_en, height_m)

    def route_home(self, start: Pose) -> list[Place]:
        """Home is allowed even within the fence's margin. Raises Objection."""
        self._check_home()
        return self._legs(start, np.zeros(2), self._nearest_height_m(start.height_m))

    def check_start(self, start: Pose) -> None:
        """For a climb on the spot. Raises Objection."""
        self._check_home()
        if self.zones and not shapely.intersects_xy(self._inside, *self.frame.to_en(start.lat, start.lon)):
            raise Objection(Cause.FENCE, "The drone is outside the fence or in a keep-out zone.")

    def speed_m_s(self, start: Place, end: Place) -> float:
        """For a leg: so slow that the drone would stop inside the fence even if it began to brake only at the end."""
        if not self.zones or not (leg_en := start.offset_en(end)):
            return braking.CRUISE_M_S
        end_en, run_out_m = self.home.offset_en(end), braking.distance_m(braking.CRUISE_M_S)
        beyond = braking.shape(end_en, end_en + leg_en / abs(leg_en) * run_out_m) - self._inside
        if beyond.is_empty:
            return braking.CRUISE_M_S
        return braking.speed_to_stop_within_m_s(beyond.distance(braking.shape(end_en)))

    def check_course(self, start: Place, end: Place, position: Position) -> None:
        """Raises Objection if the drone has left its leg, and its braking distance reaches the fence's margin."""
        if not self.zones:
            return
        here_en = self.home.offset_en(position.place)
        stop_en = here_en + braking.offset_en(position.velocity_en)
        leg = braking.shape(self.home.offset_en(start), self.home.offset_en(end))
        off_leg = leg.distance(braking.shape(stop_en)) > self._envelope.fence_margin_m / 2
        if off_leg and not self._clear.covers(braking.shape(here_en, stop_en)):
            raise Objection(Cause.FENCE, "The drone has drifted off its course towards the fence.")

    def _check_home(self) -> None:
        if self._envelope.fence and not self.zones:
            swapped = self._envelope.fence.looks_swapped(self.frame)
            hint = " The fence's latitudes and longitudes look swapped." if swapped else ""
            raise Objection(Cause.FENCE, f"The drone's home is outside the fence or in a keep-out zone.{hint}")

    def _nearest_height_m(self, height_m: float) -> float:
        return float(min(max(height_m, self._envelope.min_height_m), self._envelope.max_height_m))

    def _lay_out_fence(self) -> None:
        self._inside = shapely.Point(0, 0).buffer(10 * self._envelope.max_range_m)
        for zone in self.zones:
            combine = shapely.intersection if zone.keep_in else shapely.difference
            self._inside = combine(self._inside, outline_en(zone, self.frame))
        self._clear = self._inside.buffer(-self._envelope.fence_margin_m)
        shapely.prepare(self._clear)
        inset_m = self._envelope.fence_margin_m + _CORNER_CLEARANCE_M
        self._core = self._inside.buffer(-inset_m, join_style="mitre", mitre_limit=2)
        self._router = Router(self._clear, self._core, self._envelope.max_range_m)
        self._core &= shapely.Point(0, 0).buffer(self._envelope.max_range_m)

    def _legs(self, start: Pose, goal_en: Array, height_m: float) -> list[Place]:
        start_en = self.frame.to_en(start.lat, start.lon)
        path_en = [goal_en]
        if self.zones and math.dist(start_en, goal_en) > _CORNER_CLEARANCE_M:
            way_in, way_out = self._way_to_clear_air(start_en), self._way_to_clear_air(goal_en)
            if (between_en := self._router.shortest_path(way_in[-1], way_out[-1])) is None:
                raise _no_way()
            path_en = [*way_in[1:], *between_en, *way_out[:-1]]
        if start.height_m < self._envelope.min_height_m - 2 * _HEIGHT_NOISE_M:
            self.check_start(start)  # PX4 drops a target outside its fence
            path_en.insert(0, start_en)  # climb clear of trees and roofs before moving
        return [
            Place(lat, lon, self.home.alt_amsl_m + height_m) for lat, lon in self.frame.to_lat_lon(path_en).tolist()
        ]

    def _way_to_clear_air(self, point_en: Array) -> list[Array]:
        """The point, then the nearest clear one if it lies in the margin or a pilot has left it outside."""
        point = shapely.Point(point_en)
        if self._clear.intersects(point):
            return [point_en]
        step = shapely.shortest_line(point, self._core)
        if step is None or (self._inside.contains(point) and not self._inside.covers(step)):
            raise _no_way()
        return list(shapely.get_coordinates(step))


def _no_way() -> Objection:
    return Objection(Cause.FENCE, "The fence leaves no way there.")
