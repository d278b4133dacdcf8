import pytest

from talkdown.autopilot import commands
from talkdown.autopilot.protocol import Mode, Place
from talkdown.guard import Cause, ComeHome, Hold, Land, Resume, ReturnAndLand, Status, TakeOff


def assert_hands_off(flight):
    sent = len(flight.vehicle.commands)
    for order in flight.to(10, 0), Hold(), Land(), ComeHome(), ReturnAndLand(), TakeOff(30):
        assert flight.begin(order).cause is Cause.TAKEOVER
    assert flight.guard.stop().cause is Cause.TAKEOVER
    flight.run(5)
    assert len(flight.vehicle.commands) == sent


def go_to(flight, east, north):
    return commands.reposition(Place(*flight.home.to_lat_lon((east, north)), 550), 0)._replace(param2=1)


@pytest.mark.parametrize("mode", [Mode.POSITION, Mode.MANUAL, Mode.RETURN, Mode.LAND])
def test_a_pilot_is_never_fought_until_the_operator_resumes(flight, mode):
    leg = flight.cruise()
    flight.vehicle.take_over(mode)
    flight.run(0.5)
    assert (leg.status, leg.cause) == (Status.FAILED, Cause.TAKEOVER)
    assert mode.name.lower() in leg.message.lower()
    assert_hands_off(flight)
    flight.vehicle.take_over(Mode.HOLD)
    assert_hands_off(flight)
    flight.vehicle.take_over(mode)
    flight.run(1)
    assert flight.do(Resume()).status is Status.DONE
    assert flight.do(flight.to(0, 0)).status is Status.DONE


def test_a_move_sent_before_the_takeover_shows_cannot_undo_it(flight):
    flight.vehicle.take_over()
    assert flight.do(flight.to(100, 0)).cause is Cause.TAKEOVER
    flight.run(10)
    assert flight.vehicle.mode is Mode.POSITION
    assert flight.is_at(0, 0, 60)


@pytest.mark.parametrize("pause", [True, False])
def test_a_ground_station_takes_over_without_leaving_hold(flight, pause):
    leg = flight.cruise()
    flight.ground_station_sends(commands.BRAKE._replace(param2=1) if pause else go_to(flight, 0, 300))
    flight.run(0.5)
    assert leg.cause is Cause.TAKEOVER
    assert_hands_off(flight)


def test_a_ground_station_takes_over_while_the_drone_brakes(flight):
    flight.cruise()
    stop = flight.guard.stop()
    flight.run(0.5)
    flight.ground_station_sends(go_to(flight, 0, 300))
    assert flight.guard.wait(stop).cause is Cause.TAKEOVER
    assert_hands_off(flight)


@pytest.mark.parametrize("order", [TakeOff(60), Land()])
def test_a_ground_station_pauses_a_take_off_or_a_landing(Flight, order):
    flight = Flight(height_m=0 if isinstance(order, TakeOff) else 60)
    ticket = flight.begin(order)
    flight.run(15)
    flight.ground_station_sends(commands.set_mode(Mode.HOLD))
    assert flight.guard.wait(ticket).cause is Cause.TAKEOVER
    assert_hands_off(flight)


def test_a_takeover_between_orders_voids_the_decision_and_is_told_once(flight):
    epoch = flight.guard.epoch
    flight.vehicle.take_over()
    flight.clock.tick()
    late = flight.guard.submit(flight.to(10, 0), epoch)
    assert (late.status, late.cause) == (Status.CANCELLED, Cause.TAKEOVER)
    flight.run(5)
    (notice,) = flight.guard.take_notices()
    assert "Position mode" in notice
    assert flight.guard.take_notices() == []


def test_a_drone_found_in_a_pilots_hands_is_left_there(Flight):
    flight = Flight(connect=False)
    flight.vehicle.take_over()
    flight.guard.connect()
    assert_hands_off(flight)


def test_a_resume_that_fails_is_not_tried_again(flight):
    flight.vehicle.take_over()
    flight.run(1)
    flight.faults.rejected = {commands.set_mode(Mode.HOLD).id}
    assert flight.do(Resume()).status is Status.FAILED
    assert_hands_off(flight)


def test_a_px4_failsafe_cannot_be_overridden(flight):
    flight.faults.gps_lost = True
    flight.run(7)
    assert flight.guard.state.takeover == "A PX4 failsafe has the drone"
    assert flight.begin(Resume()).cause is Cause.TAKEOVER
    assert_hands_off(flight)


def test_a_takeover_ends_with_the_flight(flight):
    flight.vehicle.take_over(Mode.LAND)
    flight.run(60)
    assert flight.do(TakeOff(20)).status is Status.DONE
