"""Street routes through the turn loop, with the real guard and the built-in vehicle, and scripted navigators."""

from dataclasses import replace

import numpy as np
import pytest
from flying import HOME, START
from sights import sight

from talkdown.autopilot import Link
from talkdown.clock import SimulatedClock
from talkdown.flight.flight import Flight
from talkdown.flight.guide import NoCamera
from talkdown.flight.helm import LocalHelm
from talkdown.flight.result import Outcome
from talkdown.frames import Waypoint
from talkdown.guard import Cause, Envelope, Fence, Guard
from talkdown.guard.fence import Zone
from talkdown.navigation.decision import Action, Decision
from talkdown.streets.plan import RoutePlan
from talkdown_sim.vehicle import Vehicle

DIRECTIONS = "take the first left"
THEN_A_ROOF = f"{DIRECTIONS}, then the red roof on your left"
ASK, NO_ROUTE = RoutePlan(Action.ASK, "Which route?"), RoutePlan(Action.NOT_FOUND, "No route: none.")


def route(*corners):
    return RoutePlan(Action.MOVE, "some legs", tuple(Waypoint(*HOME.to_lat_lon(en), 60.0, 0.0) for en in corners))


ROUTE = route((0, 40), (-40, 40), (-40, 60))


class Drone:
    """It is both of its own guides. The aerial one arrives wherever it is."""

    def __init__(self, *plans, camera=True, envelope=None, start=START):
        self.plans, self.heard = list(plans), []
        clock = SimulatedClock()
        self.helm = LocalHelm(Guard(Link(Vehicle(clock, start).connect(), clock), envelope))
        self.helm.connect()
        self.say = Flight(self.helm, self if camera else NoCamera(), streets=self, has_camera=camera).say

    @property
    def en(self):
        return HOME.to_en(self.helm.state.pose.lat, self.helm.state.pose.lon)

    def plan(self, text, state, *, may_ask, answering):
        self.heard.append(("streets", text, answering))
        return self.plans.pop(0)

    def instruct(self, text, state, *, may_ask, answering):
        self.heard.append(("aerial", text, answering))
        self.instructed_en = self.en

    def decide(self, state):
        return Decision(Action.ARRIVED, "Over the roof."), replace(sight(state.pose), stamp_s=state.stamp_s)


def test_a_route_is_flown_with_no_camera_and_a_landmark_is_not():
    drone = Drone(ROUTE, camera=False)
    assert drone.say(DIRECTIONS).outcome is Outcome.ARRIVED
    assert drone.en == pytest.approx((-40, 60), abs=1.5)
    result = drone.say("the red roof on your left")
    assert result.outcome is Outcome.FAILED and "no camera" in result.message


def test_a_stop_midway_holds_and_resume_flies_the_rest_and_then_the_landmark():
    drone, stops = Drone(ROUTE), []

    def stop_on_the_second_leg(_):
        if not stops and drone.en[0] < -10:
            stops.append(drone.say("stop"))

    assert drone.say(THEN_A_ROOF, on_progress=stop_on_the_second_leg).cause is Cause.STOPPED
    assert -35 < drone.en[0] < -10
    result = drone.say("resume")
    assert (result.outcome, result.moves) == (Outcome.ARRIVED, 2)
    assert result.message == "Followed the streets: some legs. Over the roof."
    assert drone.heard == [("streets", DIRECTIONS, False), ("aerial", "the red roof on your left", False)]
    assert drone.instructed_en == pytest.approx((-40, 60), abs=1.5)


def test_the_answer_goes_to_the_navigator_that_asked_and_the_landmark_still_follows():
    drone = Drone(ASK, ROUTE)
    assert drone.say(THEN_A_ROOF).outcome is Outcome.ASKED
    assert drone.say("the second one").outcome is Outcome.ARRIVED
    assert drone.heard[1:] == [("streets", "the second one", True), ("aerial", "the red roof on your left", False)]


def test_a_new_instruction_drops_the_question():
    drone = Drone(ASK)
    drone.say(THEN_A_ROOF)
    drone.say("go to the pool")
    assert drone.heard[1:] == [("aerial", "go to the pool", False)]


def test_without_a_route_nothing_follows_unless_the_words_may_be_a_landmark():
    drone = Drone(NO_ROUTE, NO_ROUTE, NO_ROUTE)
    assert drone.say(THEN_A_ROOF).outcome is Outcome.NOT_FOUND
    assert drone.say("go to sleep").outcome is Outcome.REFUSED
    assert drone.say("go to the church").outcome is Outcome.ARRIVED
    assert [guide for guide, *_ in drone.heard] == ["streets"] * 3 + ["aerial"]


@pytest.mark.parametrize(("far_m", "cause"), [(600, Cause.ENVELOPE), (150, Cause.FENCE)])
def test_a_route_that_leaves_the_range_or_the_fence_is_refused_before_it_starts(far_m, cause):
    square = tuple(map(tuple, HOME.to_lat_lon([(-100, -100), (100, -100), (100, 100), (-100, 100)])))
    drone = Drone(route((0, 40), (far_m, 40), (50, 0)), envelope=Envelope(fence=Fence((Zone(True, square),))))
    result = drone.say(DIRECTIONS)
    assert (result.outcome, result.cause) == (Outcome.REFUSED, cause)
    assert np.hypot(*drone.en) < 0.5


def test_on_the_ground_it_asks_for_a_take_off():
    assert "take off" in Drone(start=replace(START, height_m=0.0)).say(DIRECTIONS).message
