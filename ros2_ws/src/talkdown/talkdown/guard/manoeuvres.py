"""How each order is flown: commands, resent until telemetry confirms them.

A manoeuvre is a generator. The guard resumes it once for each update, and drops it to abandon it.
"""

import math
from collections.abc import Callable, Iterator

from talkdown.autopilot import Link, commands
from talkdown.autopilot.link import enum_words
from talkdown.autopilot.protocol import Mode, Place, mavlink
from talkdown.autopilot.telemetry import Position
from talkdown.frames import Pose, turn_deg
from talkdown.guard.authority import SAME_TARGET_M, Authority
from talkdown.guard.health import length_m
from talkdown.guard.orders import Cause, Objection

Steps = Iterator[None]
Planner = Callable[[Pose], list[Place]]

_RESEND_S = 1.0
_COMMAND_TIMEOUT_S = 6.0
_BRAKE_TIMEOUT_S = 15.0
_ARRIVED_M = 1.0
_ARRIVED_DEG = 5.0
_STILL_M_S = 0.5
_STEADY_S = 0.4
_TAKEOFF_TOLERANCE_M = 3.0
_TOP_SPEED_M_S = 12.0
_REJECTIONS = {mavlink.MAV_RESULT_TEMPORARILY_REJECTED, mavlink.MAV_RESULT_DENIED, mavlink.MAV_RESULT_FAILED}
"""Not UNSUPPORTED: older firmware answers that to a reposition and then flies it."""


class Manoeuvres:
    def __init__(self, link: Link, authority: Authority) -> None:
        self.route: list[Place] = []
        """The ends of the legs that are still to be flown."""
        self._link, self._telemetry, self._authority = link, link.telemetry, authority

    def fly(self, plan: Planner, heading_deg: float) -> Steps:
        """Plans from a standstill, so that the legs that were checked are the legs that are flown."""
        if not (self._authority.settled and self._hovering()):
            yield from self.hold()
        self.route = plan(self._position.pose)
        while self.route:
            yield from self._fly_leg(self.route[0], heading_deg)
            del self.route[0]

    def hold(self) -> Steps:
        telemetry = self._telemetry
        if not self._authority.modes:
            return
        if self._authority.modes != {Mode.HOLD}:
            yield from self._enter(commands.set_mode(Mode.HOLD), "hold", Mode.HOLD)
        if not telemetry.airborne:
            try:
                yield from self._command(commands.DISARM, "disarm", lambda: not telemetry.armed)
                self._authority.confirm_modes()
                return
            except Objection:
                if not telemetry.airborne:  # else it lifted off meanwhile
                    raise
        # A drone that hovers may yet have a move on its way to it.
        begun_s, resend_s = self._link.clock.now_s(), -math.inf
        stopped = self._steadily(lambda: self._link.has_caught_up(begun_s) and self._hovering())
        for now_s in self._until(stopped, _BRAKE_TIMEOUT_S, "The drone has not confirmed the stop."):
            if now_s >= resend_s:
                resend_s = now_s + _RESEND_S
                self.brake()
            yield
        self._authority.confirm_target()

    def brake(self) -> None:
        """Sends one brake, which only has an effect in Hold."""
        if position := self._telemetry.position:
            # PX4 picks the stopping point, somewhere within this reach.
            age_s = self._link.clock.now_s() - position.stamp_s
            self._authority.expect_target(position.place, 15 + 4 * position.speed_m_s + _TOP_SPEED_M_S * age_s)
        self._link.command(commands.BRAKE)

    def take_off(self, height_m: float) -> Steps:
        telemetry = self._telemetry
        yield from self._enter(commands.set_mode(Mode.HOLD), "hold", Mode.HOLD)  # PX4 will not arm in Return or Land
        yield from self._command(commands.ARM, "arm", lambda: telemetry.armed)
        assert telemetry.home
        climb = commands.take_off(telemetry.home.alt_amsl_m + height_m)
        yield from self._enter(climb, "take off", Mode.TAKEOFF, then=Mode.HOLD)
        for _ in self._until(
            lambda: telemetry.mode is not Mode.TAKEOFF, _allowance_s(height_m), "The take-off stalled."
        ):
            self._check_armed()
            yield
        self._check_armed()
        if abs(self._position.place.alt_amsl_m - climb.alt_amsl_m) > _TAKEOFF_TOLERANCE_M:
            raise Objection(Cause.TAKEOVER, "The pilot, a ground station or PX4 has cut the take-off short")
        self._authority.confirm_modes(Mode.HOLD)
        here = self._position
        top = here.place._replace(alt_amsl_m=telemetry.home.alt_amsl_m + height_m)  # arming has set home anew
        yield from self._fly_leg(top, here.pose.heading_deg)

    def land(self) -> Steps:
        yield from self._enter(commands.LAND, "land", Mode.LAND)
        yield from self._await_disarming()

    def return_and_land(self, plan_home: Planner) -> Steps:
        """PX4 returns in a straight line, so the corners round any keep-out zone are flown first."""
        if plan_home(self._position.pose)[:-1]:
            yield from self.fly(lambda start: plan_home(start)[:-1], self._position.pose.heading_deg)
        yield from self._enter(commands.RETURN, "return", Mode.RETURN, then=Mode.LAND)
        yield from self._await_disarming()

    @property
    def _position(self) -> Position:
        if self._telemetry.position is None:
            raise Objection(Cause.POSITION, "The drone has lost its position.")
        return self._telemetry.position

    def _fly_leg(self, target: Place, heading_deg: float) -> Steps:
        def echoed() -> bool:
            return self._telemetry.target is not None and self._telemetry.target.distance_m(target) <= SAME_TARGET_M

        def arrived() -> bool:
            return (
                self._hovering() and abs(float(turn_deg(self._position.pose.heading_deg, heading_deg))) <= _ARRIVED_DEG
            )

        self._authority.expect_target(target)
        yield from self._command(commands.reposition(target, heading_deg), "move", echoed)
        self._authority.confirm_target()
        allowance_s = _allowance_s(self._position.place.distance_m(target))
        for _ in self._until(self._steadily(arrived), allowance_s, "The drone did not reach its waypoint in time."):
            self._check_armed()
            yield

    def _await_disarming(self) -> Steps:
        telemetry = self._telemetry
        places = [self._position.place, telemetry.home] if telemetry.position and telemetry.home else []
        allowance_s = 300 + _allowance_s(length_m(places))  # Return may first climb high
        for _ in self._until(lambda: not telemetry.armed, allowance_s, "The drone has not landed in time."):
            yield
        if telemetry.landed_state != mavlink.MAV_LANDED_STATE_ON_GROUND:
            raise Objection(Cause.VEHICLE, "The drone disarmed before it reported a landing.")

    def _enter(self, command: commands.Command, verb: str, mode: Mode, then: Mode | None = None) -> Steps:
        """`then` is the mode that PX4 may go on to by itself."""
        modes = (mode,) if then is None else (mode, then)
        self._authority.expect_modes(*modes)
        yield from self._command(command, verb, lambda: self._telemetry.mode is mode)
        self._authority.confirm_modes(*modes)

    def _command(self, command: commands.Command, verb: str, obeyed: Callable[[], bool]) -> Steps:
        # Telemetry that already agreed proves nothing until the acknowledgement shows that the command got through.
        needs_answer, begun_s = obeyed(), self._link.clock.now_s()
        # Repeating an acknowledged change of mode could undo what a pilot has done since. A reposition cannot.
        harmless = command.id == mavlink.MAV_CMD_DO_REPOSITION

        def confirmed() -> bool:
            answered = self._link.result(command) is not None and self._link.has_caught_up(begun_s)
            return obeyed() and (answered or not needs_answer)

        self._link.command(command)
        resend_s = begun_s + _RESEND_S
        for now_s in self._until(confirmed, _COMMAND_TIMEOUT_S, f"PX4 did not carry out the command to {verb}."):
            result = self._link.result(command)
            if result is not None and result in _REJECTIONS:
                raise Objection(Cause.VEHICLE, f"PX4 refused to {verb} ({enum_words('MAV_RESULT', result)}).")
            if now_s >= resend_s and (result is None or harmless):
                resend_s = now_s + _RESEND_S
                self._link.command(command)
            yield

    def _until(self, done: Callable[[], bool], timeout_s: float, complaint: str) -> Iterator[float]:
        """Yields the time until `done`. A stall on our own side does not count against PX4."""
        now_s = self._link.clock.now_s()
        while not done():
            before_s, now_s = now_s, self._link.clock.now_s()
            timeout_s -= min(now_s - before_s, _RESEND_S)
            if timeout_s < 0:
                raise Objection(Cause.VEHICLE, complaint)
            yield now_s

    def _steadily(self, condition: Callable[[], bool]) -> Callable[[], bool]:
        """Whether `condition` has held over fresh telemetry for long enough to be more than a turning point."""
        since_s = math.inf

        def steady() -> bool:
            nonlocal since_s
            since_s = min(since_s, self._link.clock.now_s()) if condition() else math.inf
            return self._telemetry.target_s > since_s and self._position.stamp_s >= since_s + _STEADY_S

        return steady

    def _hovering(self) -> bool:
        position, target = self._telemetry.position, self._telemetry.target
        if position is None or target is None:
            return False
        return position.speed_m_s < _STILL_M_S and position.place.distance_m(target) <= _ARRIVED_M

    def _check_armed(self) -> None:
        if not self._telemetry.armed:
            raise Objection(Cause.VEHICLE, "The drone has disarmed.")


def _allowance_s(distance_m: float) -> float:
    """Generous, since a simulator that renders a camera may run at a fifth of real time."""
    return 60 + 4 * distance_m
