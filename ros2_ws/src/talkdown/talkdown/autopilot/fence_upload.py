"""Gives PX4 a fence, by MAVLink's mission protocol."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from talkdown.autopilot.link import Link, enum_words
from talkdown.autopilot.protocol import UNITS_PER_DEG, Message, mavlink

_FENCE = mavlink.MAV_MISSION_TYPE_FENCE
_RESEND_S = 1.5
_PATIENCE_S = 10.0


class Zone(NamedTuple):
    keep_in: bool
    points: tuple[tuple[float, float], ...]
    """(lat, lon) of a polygon's corners, or of a circle's centre."""
    radius_m: float | None = None

    @property
    def item_head(self) -> tuple[int, float]:
        """The command and first parameter of each of its mission items."""
        if self.radius_m is None:
            inclusion, size = mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, float(len(self.points))
        else:
            inclusion, size = mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, self.radius_m
        return inclusion if self.keep_in else inclusion + 1, size


class FenceUpload:
    def __init__(self, link: Link, zones: Sequence[Zone]) -> None:
        assert link.telemetry.identity
        self.done = False
        self.failure: str | None = None
        self.progress_s = link.clock.now_s()
        """When PX4 last asked for an item that it had not asked for before."""
        self._link = link
        self._autopilot = link.telemetry.identity.system, link.telemetry.identity.component
        self._items = [(*zone.item_head, *point) for zone in zones for point in zone.points]
        self._requested: set[int] = set()
        self._last: Message = mavlink.MAVLink_mission_count_message(*self._autopilot, len(self._items), _FENCE)
        self._resend_s = -math.inf

    def advance(self, messages: list[Message]) -> None:
        if self.done or self.failure:
            return
        now_s = self._link.clock.now_s()
        for message in messages:
            if getattr(message, "mission_type", None) != _FENCE:
                continue
            if message.get_type() in ("MISSION_REQUEST_INT", "MISSION_REQUEST") and message.seq < len(self._items):
                if message.seq not in self._requested:
                    self._requested.add(message.seq)
                    self.progress_s = now_s
                self._last, self._resend_s = self._item(message.seq), now_s
            elif message.get_type() == "MISSION_ACK" and message.type != mavlink.MAV_MISSION_ACCEPTED:
                self.failure = enum_words("MAV_MISSION_RESULT", message.type).removeprefix("mav mission ")
                return
            elif message.get_type() == "MISSION_ACK" and len(self._requested) == len(self._items):
                self.done = True
                return
        if now_s > self.progress_s + _PATIENCE_S:
            self.failure = "no answer"
        elif now_s >= self._resend_s:
            self._resend_s = now_s + _RESEND_S
            self._link.send(self._last)

    def _item(self, index: int) -> Message:
        command, size, lat, lon = self._items[index]
        x, y = round(lat * UNITS_PER_DEG), round(lon * UNITS_PER_DEG)
        return mavlink.MAVLink_mission_item_int_message(
            *self._autopilot, index, mavlink.MAV_FRAME_GLOBAL, command, 0, 0, size, 0, 0, 0, x, y, 0, _FENCE
        )
