"""The built-in vehicle, as a client with no guard sees it."""

import math

import pytest

from talkdown.autopilot import Link, commands
from talkdown.autopilot.fence_upload import FenceUpload, Zone
from talkdown.autopilot.protocol import Mode, Place, mavlink
from talkdown.clock import SimulatedClock
from talkdown.frames import LocalFrame, Pose
from talkdown_sim.vehicle import Vehicle

HOME = LocalFrame(-33.9, 151.2)
ACCEPTED, TEMPORARILY_REJECTED, DENIED, UNSUPPORTED = range(4)


class Client:
    def __init__(self, height_m=50.0, heading_deg=0.0):
        self.clock = SimulatedClock()
        self.vehicle = Vehicle(self.clock, Pose(HOME.lat, HOME.lon, height_m, heading_deg), ground_amsl_m=1000)
        self.link = Link(self.vehicle.connect(), self.clock)
        self.seen = self.link.telemetry
        self.run(1)

    @property
    def where(self):
        pose = self.seen.position.pose
        return *HOME.to_en(pose.lat, pose.lon), pose.height_m

    def run(self, seconds):
        self.clock.advance(seconds)
        return self.link.poll()

    def send(self, command):
        self.link.command(command)
        self.run(0.5)
        return self.link.result(command)

    def seconds_until(self, condition):
        start_s = self.clock.now_s()
        while not condition() and self.clock.now_s() < start_s + 300:
            self.run(0.5)
        return self.clock.now_s() - start_s


def move(east, north, alt_amsl_m=1050, heading_deg=0):
    return commands.reposition(Place(*HOME.to_lat_lon((east, north)), alt_amsl_m), heading_deg)


@pytest.mark.parametrize(("place", "seconds"), [((100, 0, 50), 22), ((0, 0, 100), 17.5), ((0, 0, 20), 20.5)])
def test_it_flies_at_px4s_default_speeds(place, seconds):
    client = Client()
    client.link.command(move(*place[:2], 1000 + place[2]))
    assert client.seconds_until(lambda: math.dist(client.where, place) < 0.05) == pytest.approx(seconds, abs=0.6)


def test_the_altitude_is_above_sea_level_whatever_the_frame_says():
    client = Client()
    message = move(0, 0, 1030).to_message(1, 1)
    message.frame = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT
    client.link.send(message)
    client.run(30)
    assert client.where == pytest.approx((0, 0, 30), abs=0.02)


def test_yaw_is_in_radians_and_turns_at_60_degrees_a_second():
    client = Client()
    client.send(commands.BRAKE._replace(param4=-math.pi / 2))
    assert client.seen.position.pose.heading_deg == 330
    client.send(commands.BRAKE._replace(param4=90.0))
    client.run(5)
    assert client.seen.position.pose.heading_deg == pytest.approx(math.degrees(90) % 360, abs=0.01)


def test_without_a_yaw_it_faces_its_target():
    client = Client()
    client.send(move(-50, 0)._replace(param4=math.nan))
    client.run(3)
    assert client.seen.position.pose.heading_deg == pytest.approx(270, abs=0.02)


@pytest.mark.parametrize(
    ("heading_deg", "roll_deg", "pitch_deg"), [(90, 0, -17), (270, 0, 17), (0, 17, 0), (180, -17, 0)]
)
def test_it_leans_east_to_accelerate_east(heading_deg, roll_deg, pitch_deg):
    client = Client(heading_deg=heading_deg)
    client.send(move(100, 0, heading_deg=heading_deg))
    for pose in client.seen.position.pose, client.vehicle.pose:
        assert (pose.roll_deg, pose.pitch_deg) == pytest.approx((roll_deg, pitch_deg), abs=0.1)


def test_only_the_change_mode_flag_takes_it_from_a_pilot():
    client = Client()
    client.vehicle.take_over()
    assert client.send(move(50, 0)) == DENIED
    assert client.vehicle.mode is Mode.POSITION
    assert client.send(move(50, 0)._replace(param2=1)) == ACCEPTED
    assert client.vehicle.mode is Mode.HOLD


def test_old_firmware_answers_unsupported_and_flies():
    client = Client()
    client.vehicle.faults.old_firmware = True
    assert client.send(move(50, 0)) == UNSUPPORTED
    client.run(20)
    assert client.where == pytest.approx((50, 0, 50), abs=0.02)


def test_accepted_does_not_mean_obeyed():
    grounded, flying = Client(height_m=0), Client()
    upload = FenceUpload(flying.link, [Zone(True, ((HOME.lat, HOME.lon),), 30)])
    for _ in range(4):
        upload.advance(flying.run(0.5))
    for client in grounded, flying:
        before = client.where
        assert client.send(move(50, 0)) == client.send(commands.set_mode(Mode.HOLD)._replace(param2=99)) == ACCEPTED
        client.run(10)
        assert (client.where, client.seen.mode) == (before, Mode.HOLD)


def test_a_fence_that_excludes_home_is_accepted_and_discarded():
    client = Client()
    upload = FenceUpload(client.link, [Zone(False, ((HOME.lat, HOME.lon),), 30)])
    for _ in range(4):
        upload.advance(client.run(0.5))
    assert upload.done
    assert client.vehicle.controller.geofence.zones == []


def test_what_px4_rejects():
    assert Client().send(commands.DISARM) == TEMPORARILY_REJECTED
    assert Client().send(commands.set_mode(Mode.OFFBOARD)) == TEMPORARILY_REJECTED
    assert Client().send(commands.Command(31000)) == UNSUPPORTED
    client = Client(height_m=0)
    client.send(commands.RETURN)
    assert client.send(commands.ARM) == TEMPORARILY_REJECTED


def test_a_take_off_does_not_arm_and_an_idle_drone_disarms():
    client = Client(height_m=0)
    assert client.send(commands.take_off(1030)) == ACCEPTED
    client.run(10)
    assert (client.seen.armed, client.where[2]) == (False, 0)
    client.send(commands.set_mode(Mode.HOLD))
    assert client.send(commands.ARM) == client.send(commands.ARM) == ACCEPTED
    assert client.seconds_until(lambda: not client.seen.armed) == pytest.approx(9, abs=0.5)


def test_take_off_and_landing_take_as_long_as_in_the_recordings_and_arming_moves_home():
    client = Client(height_m=15)
    client.send(move(20, 0, 1015))
    client.run(10)
    client.send(commands.LAND)
    assert client.seconds_until(lambda: not client.seen.airborne) == pytest.approx(14, abs=1)
    assert client.seconds_until(lambda: not client.seen.armed) == pytest.approx(2, abs=0.5)
    assert client.seen.mode is Mode.HOLD
    client.send(commands.ARM)
    client.send(commands.take_off(1015))
    assert client.seconds_until(lambda: client.seen.mode is Mode.HOLD) == pytest.approx(14, abs=2)
    assert HOME.to_en(*client.seen.home[:2]) == pytest.approx((20, 0), abs=0.02)


def test_the_battery_stops_draining_at_half():
    client = Client()
    client.run(520)
    assert client.seen.battery_percent == 50


@pytest.mark.parametrize("number", [math.nan, math.inf, -1e38, 1e38, 0, 1])
@pytest.mark.parametrize("command_id", [20, 21, 22, 176, 192, 400, 511])
def test_no_parameter_crashes_it(command_id, number):
    client = Client()
    client.link.send(mavlink.MAVLink_command_long_message(1, 1, command_id, 0, *[number] * 7))
    client.run(3)
    assert client.seen.position.stamp_s == pytest.approx(client.clock.now_s())
