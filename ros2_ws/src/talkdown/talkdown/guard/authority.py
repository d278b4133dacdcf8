"""Who is flying. Any mode or target that the guard did not ask for is someone else's."""

from talkdown.autopilot.protocol import Mode, Place
from talkdown.autopilot.telemetry import Telemetry

SAME_TARGET_M = 0.25
_DRIFT_M = 2.0
"""A brake that arrives twice moves the target to wherever the drone has drifted."""


class Authority:
    def __init__(self, telemetry: Telemetry) -> None:
        self.takeover: str | None = None
        self.modes: set[Mode] = set()
        """Ours: the present one and any that was asked for. Empty on the ground."""
        self._targets: list[tuple[Place, float]] = []
        """Ours, each with a radius in metres. Empty while PX4 chooses the target."""
        self._telemetry = telemetry
        self._armed: bool | None = None

    @property
    def known(self) -> bool:
        return self._armed is not None

    @property
    def settled(self) -> bool:
        """In Hold, with no command of ours still on its way."""
        return self.modes == {Mode.HOLD} and len(self._targets) == 1

    def expect_modes(self, *modes: Mode) -> None:
        self.modes.update(modes)
        self._targets = []

    def confirm_modes(self, *modes: Mode) -> None:
        self.modes = set(modes)
        self._targets = []

    def expect_target(self, target: Place, radius_m: float = SAME_TARGET_M) -> None:
        if self._targets:
            self._targets.append((target, radius_m))

    def confirm_target(self) -> None:
        """From now on, only the target that PX4 reports at present is ours."""
        assert self._telemetry.target
        self._targets = [(self._telemetry.target, _DRIFT_M)]

    def reclaim(self) -> None:
        self.takeover = None
        self.confirm_modes(self._telemetry.mode)

    def review(self) -> str | None:
        """Returns what has taken the drone, once, when it happens."""
        telemetry = self._telemetry
        if telemetry.identity is None:
            return None
        if self._armed is None and telemetry.armed and telemetry.mode is Mode.HOLD and not telemetry.failsafe:
            if telemetry.target is None:
                return None
            self.confirm_modes(Mode.HOLD)  # a drone that is found hovering is free to be flown
            self.confirm_target()
        if self._armed and not telemetry.armed:
            self.takeover = None
            self.confirm_modes()
        self._armed = telemetry.armed
        if self.takeover or not telemetry.armed:
            return None
        self.takeover = self._intruder()
        return self.takeover

    def _intruder(self) -> str | None:
        mode, target = self._telemetry.mode, self._telemetry.target
        if self._telemetry.failsafe:
            return "A PX4 failsafe has the drone"
        if mode not in self.modes:
            return f"The pilot or a ground station has the drone, in {mode.name.capitalize()} mode"
        if self._targets and target and all(target.distance_m(ours) > radius_m for ours, radius_m in self._targets):
            return "The pilot or a ground station has given the drone another target"
        return None
