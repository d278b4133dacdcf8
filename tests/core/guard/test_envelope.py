import math

import pytest

from talkdown.errors import InputError
from talkdown.frames import Waypoint
from talkdown.guard import Cause, ComeHome, Envelope, GoTo, Status, TakeOff


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ((500.2, 0, 60), "501 m from home"),
        ((-400, -400, 60), "566 m from home"),
        ((0, 0, 19), "19 m is outside the limits of 20 to 120 m"),
        ((0, 0, 121), "121 m"),
        ((0, 0, -5), "-5 m"),
    ],
)
def test_beyond_the_default_limits_nothing_is_sent(flight, place, words):
    ticket = flight.begin(flight.to(*place))
    assert (ticket.status, ticket.cause) == (Status.REFUSED, Cause.ENVELOPE)
    assert words in ticket.message
    assert flight.commands_during(2) == []


@pytest.mark.parametrize(("asked", "flown"), [((500, 0, 120), (500, 0, 120)), ((5, 0, 19.8), (5, 0, 20))])
def test_the_limits_themselves_are_allowed(flight, asked, flown):
    assert flight.do(flight.to(*asked)).status is Status.DONE
    assert flight.is_at(*flown)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("field", range(4))
def test_a_number_that_is_not_finite_never_becomes_a_waypoint(flight, field, bad):
    numbers = [flight.home.lat, flight.home.lon, 60, 0]
    numbers[field] = bad
    assert flight.begin(GoTo(Waypoint(*numbers))).cause is Cause.NOT_FINITE
    assert flight.commands_during(2) == []


def test_a_longitude_a_whole_turn_away_is_refused(flight):
    assert flight.begin(GoTo(Waypoint(flight.home.lat, flight.home.lon + 360, 60, 0))).cause is Cause.ENVELOPE


@pytest.mark.parametrize(("height_m", "cause"), [(math.nan, Cause.NOT_FINITE), (500, Cause.ENVELOPE)])
def test_a_take_off_has_the_same_limits(Flight, height_m, cause):
    assert Flight(height_m=0).begin(TakeOff(height_m)).cause is cause


@pytest.mark.parametrize(("age_s", "fresh"), [(0, True), (2.9, True), (3.1, False), (-60, False), (math.nan, False)])
def test_a_move_needs_a_fresh_image(flight, age_s, fresh):
    ticket = flight.begin(flight.to(10, 0, image_stamp_s=flight.clock.now_s() - age_s))
    assert ticket.cause is (None if fresh else Cause.STALE_IMAGE)


def test_a_refusal_leaves_the_active_order_alone(flight):
    leg = flight.cruise()
    assert flight.begin(flight.to(900, 0)).status is Status.REFUSED
    assert flight.guard.wait(leg).status is Status.DONE


def test_from_below_the_floor_it_climbs_before_it_moves(Flight):
    flight = Flight(height_m=5)
    assert flight.do(flight.to(100, 0, 30)).status is Status.DONE
    assert all(height_m >= 20 for east, _, height_m in flight.track if east > 0.1)


def test_coming_home_ends_within_the_heights(Flight):
    flight = Flight(height_m=150)
    assert flight.do(ComeHome()).status is Status.DONE
    assert flight.is_at(0, 0, 120)


@pytest.mark.parametrize("limits", [{"max_range_m": math.nan}, {"max_height_m": -1}, {"min_height_m": 130}])
def test_limits_that_make_no_sense_are_refused(limits):
    with pytest.raises(InputError):
        Envelope(**limits)
