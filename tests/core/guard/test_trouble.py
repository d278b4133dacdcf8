"""Link, position and battery."""

import pytest

from talkdown.autopilot.protocol import Mode
from talkdown.errors import FlightFault
from talkdown.guard import Cause, ComeHome, Land, Status, TakeOff


def test_silence_is_named_on_connecting(Flight):
    flight = Flight(connect=False)
    flight.faults.silent = True
    with pytest.raises(FlightFault, match="No autopilot"):
        flight.guard.connect()
    assert flight.guard.stop().cause is Cause.LINK


def test_before_a_fix_there_is_no_position_and_no_flight(Flight):
    flight = Flight(height_m=0, connect=False)
    flight.faults.gps_lost = True
    with pytest.raises(FlightFault, match="no position fix yet"):
        flight.guard.connect()
    assert flight.guard.state.pose is flight.guard.state.home is None
    assert flight.begin(TakeOff(30)).cause is Cause.POSITION
    flight.faults.gps_lost = False
    flight.guard.connect()
    assert flight.do(TakeOff(30)).status is Status.DONE


def test_a_lost_link_ends_the_leg_with_a_brake(flight):
    leg = flight.cruise()
    flight.faults.silent = True
    flight.guard.wait(leg)
    assert (leg.status, leg.cause) == (Status.FAILED, Cause.LINK)
    assert flight.begin(flight.to(0, 0)).cause is Cause.LINK
    flight.run(30)
    assert flight.where[0] < 120
    flight.faults.silent = False
    flight.run(5)
    assert flight.do(ComeHome()).status is Status.DONE


def test_the_drone_is_stopped_when_a_dead_link_returns(flight):
    flight.cruise()
    flight.faults.silent = flight.faults.deaf = True
    flight.run(10)
    assert not flight.guard.busy
    flight.faults.silent = flight.faults.deaf = False
    flight.run(60)
    assert flight.where[0] < 170


def test_a_pilot_who_took_over_during_the_silence_keeps_the_drone(flight):
    flight.cruise()
    flight.faults.silent = True
    flight.run(10)
    flight.vehicle.take_over()
    flight.faults.silent = False
    assert flight.commands_during(10) == []


def test_a_landing_goes_on_through_a_lost_link(flight):
    ticket = flight.begin(Land())
    flight.run(3)
    flight.faults.silent = True
    assert flight.guard.wait(ticket).cause is Cause.LINK
    flight.faults.silent = False
    flight.run(60)
    assert not flight.vehicle.armed


def test_a_short_gap_does_not_end_the_leg(flight):
    leg = flight.cruise()
    flight.faults.silent = True
    flight.run(1.5)
    flight.faults.silent = False
    assert flight.guard.wait(leg).status is Status.DONE


def test_telemetry_that_arrives_late_is_stale(flight):
    leg = flight.cruise()
    for flight.faults.delay_s in 0.5, 1.0, 1.5:
        flight.run(3)
    assert leg.cause is Cause.POSITION
    assert flight.begin(flight.to(0, 0)).cause is Cause.POSITION


def test_a_lost_fix_ends_the_leg_in_a_hold_and_landing_stays_possible(flight):
    leg = flight.cruise()
    flight.faults.gps_lost = True
    assert flight.guard.wait(leg).cause is Cause.POSITION
    flight.run(2)
    assert flight.guard.state.speed_m_s < 2
    assert flight.begin(flight.to(0, 0)).cause is Cause.POSITION
    flight.begin(Land())
    flight.run(0.5)
    assert flight.vehicle.mode is Mode.LAND
    assert not flight.vehicle.controller.failsafe


def test_trouble_between_orders_is_told_once(flight):
    flight.faults.silent = True
    flight.run(20)
    assert flight.guard.take_notices() == ["The link to the autopilot is lost."]


def test_a_leg_needs_charge_for_the_way_back(flight):
    flight.faults.battery_percent = 30
    flight.run(1)
    assert flight.begin(flight.to(450, 0)).cause is Cause.BATTERY
    assert flight.do(flight.to(100, 0)).status is Status.DONE


def test_a_low_battery_brings_the_drone_home(flight):
    leg = flight.cruise()
    flight.faults.battery_percent = 22
    flight.guard.wait(leg)
    assert (leg.cause, leg.message) == (Cause.BATTERY, "The battery is down to 22%: returning to land at home.")
    assert flight.begin(flight.to(10, 0)).cause is Cause.BATTERY
    flight.run(100)
    assert flight.is_at(0, 0, 0)
    assert not flight.guard.busy


def test_a_stopped_return_starts_again_as_the_battery_falls(flight):
    flight.faults.battery_percent = 20
    flight.run(3)
    flight.guard.wait(flight.guard.stop())
    assert flight.commands_during(10) == []
    flight.faults.battery_percent = 15
    flight.run(3)
    assert flight.vehicle.mode is Mode.RETURN


def test_a_low_battery_does_not_take_the_drone_from_a_pilot(flight):
    flight.vehicle.take_over()
    flight.faults.battery_percent = 5
    assert flight.commands_during(10) == []


def test_an_unknown_battery_does_not_ground_the_drone(flight):
    flight.faults.battery_percent = -1
    assert flight.do(flight.to(50, 0)).status is Status.DONE
    assert flight.guard.state.battery_percent is None
