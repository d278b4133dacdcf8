"""Recordings of PX4's simulator, and one of ArduPilot, replayed through the link."""

import pytest
from pymavlink import mavutil

from talkdown.autopilot import Link
from talkdown.autopilot.protocol import Codec
from talkdown.autopilot.transport import Pipe
from talkdown.clock import SimulatedClock
from talkdown.errors import FlightFault
from talkdown.guard import Cause, Guard, Land
from talkdown.guard.health import find_trouble


class Replay:
    def __init__(self, path):
        self.far_end, near_end = Pipe.pair()
        self.clock = SimulatedClock()
        self.link = Link(near_end, self.clock)
        self.guard = Guard(self.link)
        self._path = path

    def __iter__(self):
        """Yields the time after each record but those of the streams that the link has no use for."""
        log = mavutil.mavlink_connection(str(self._path), dialect="common")
        start_s = None
        while (message := log.recv_msg()) is not None:
            start_s = start_s or message._timestamp
            self.far_end.write(bytes(message.get_msgbuf()))
            if message.get_type() in ("HEARTBEAT", "GLOBAL_POSITION_INT"):
                self.clock.advance(message._timestamp - start_s - self.clock.now_s())
                self.guard.update()
                yield self.clock.now_s()
        log.close()

    def commands_sent(self):
        return {each.command for each in Codec(0, 0).decode(self.far_end.read()) if hasattr(each, "command")}


def changes(samples):
    return [
        sample
        for before, sample in zip([None, *samples], samples, strict=False)
        if not before or before[1] != sample[1]
    ]


@pytest.mark.parametrize(
    ("name", "modes", "armed_s", "home", "top_m"),
    [
        (
            "rtl",
            [(0.72, "HOLD"), (9.96, "TAKEOFF"), (27.35, "RETURN"), (49.21, "HOLD")],
            [9.96, 49.21],
            (47.3979716, 8.5461632, 0.211),
            14.242,
        ),
        (
            "mission",
            [(0.52, "HOLD"), (5.52, "MISSION"), (65.89, "HOLD"), (66.89, "LAND"), (85.94, "HOLD")],
            [5.52, 85.94],
            (47.3977412, 8.5456048, 0.202),
            15.056,
        ),
        (
            "ground-modes",
            [(0.38, "HOLD"), (10.33, "RETURN"), (11.40, "LAND")],
            [],
            (47.3979716, 8.5461632, 0.211),
            0.043,
        ),
    ],
)
def test_px4_recordings_give_the_right_state(shared, name, modes, armed_s, home, top_m):
    replay = Replay(shared / "px4" / "captures" / f"px4-{name}.tlog")
    telemetry, seen_modes, seen_armed, heights_m = replay.link.telemetry, [], [], []
    for now_s in replay:
        if telemetry.identity:
            seen_modes.append((round(now_s, 2), telemetry.mode.name))
            seen_armed.append((round(now_s, 2), telemetry.armed))
        if now_s > 4:
            state = replay.guard.state
            heights_m.append(state.pose.height_m)
            assert find_trouble(replay.link, replay.guard.envelope) is None
            assert replay.guard.ready
            assert (state.takeover is not None) == telemetry.armed  # someone else flew these
            assert state.airborne or state.pose.height_m < 1
            assert 50 <= state.battery_percent <= 100

    assert changes(seen_modes) == modes
    assert [time_s for time_s, _ in changes(seen_armed)[1:]] == armed_s
    assert telemetry.home == pytest.approx(home, abs=1e-8)
    assert max(heights_m) == pytest.approx(top_m, abs=0.02)
    assert not telemetry.airborne
    assert replay.commands_sent() == {511}  # telemetry rates


def test_ardupilot_is_refused_by_name_and_sent_no_command(shared):
    replay = Replay(shared / "px4" / "captures" / "ardupilot-copter.tlog")
    top_m = max(state.pose.height_m for _ in replay if (state := replay.guard.state).pose)
    assert top_m == 13.26
    with pytest.raises(FlightFault, match="The autopilot is ArduPilot"):
        replay.guard.connect()
    assert replay.guard.submit(Land(), replay.guard.epoch).cause is replay.guard.stop().cause is Cause.WRONG_AUTOPILOT
    assert replay.commands_sent() == set()
