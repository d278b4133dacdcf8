"""The turn loop, with the real guard and the built-in vehicle, and a scripted navigator."""

import math
import random
import threading
from dataclasses import replace

import numpy as np
import pytest
from flying import HOME, START
from sights import sight

from talkdown import limits
from talkdown.autopilot import Link
from talkdown.clock import SimulatedClock
from talkdown.errors import FlightFault
from talkdown.flight.flight import CONFIRM_WITHIN_S, Flight
from talkdown.flight.helm import LocalHelm
from talkdown.flight.reach import within_range
from talkdown.flight.result import Outcome, Shortfall
from talkdown.frames import Pose, Waypoint
from talkdown.guard import Cause, Envelope, Fence, Guard
from talkdown.guard.fence import Zone
from talkdown.navigation.decision import Action, Decision
from talkdown_sim.vehicle import Vehicle

SEEK = "the blue roof"
ARRIVED = Decision(Action.ARRIVED, "Over the blue roof.")
ASK = Decision(Action.ASK, "Which one?")


def move_to(east, north, height_m=60.0):
    return Decision(Action.MOVE, "On my way.", Waypoint(*HOME.to_lat_lon([east, north]), height_m, 0.0))


class Script:
    """Each decision is given as it is, raised, or got from a function that runs in the middle of deciding."""

    def __init__(self, decisions):
        self.decisions, self.instructions = list(decisions), []

    def instruct(self, text, state, *, may_ask, answering):
        self.instructions.append((text, answering))

    def decide(self, state):
        decision = self.decisions.pop(0)
        if isinstance(decision, Exception):
            raise decision
        return decision() if callable(decision) else decision, replace(sight(state.pose), stamp_s=state.stamp_s)

    def describe(self, state):
        return "I see a roof.", replace(sight(state.pose), stamp_s=state.stamp_s)


class Drone:
    def __init__(self, *decisions, real=False, start=START):
        self.clock = SimulatedClock()
        self.vehicle = Vehicle(self.clock, start)
        self.guard = Guard(Link(self.vehicle.connect(), self.clock))
        self.script, self.helm = Script(decisions), LocalHelm(self.guard)
        self.helm.connect()
        self.flight = Flight(self.helm, self.script, real_vehicle=real)
        self.say = self.flight.say

    def say_and_midway(self, text, event):
        """Calls `event` once, 30 m from home. Returns the turn's result and the event's."""
        happened = []

        def watch(_):
            if not happened and np.hypot(*self.en) > 30:
                happened.append(event())

        return self.say(text, on_progress=watch), happened[0]

    @property
    def en(self):
        return HOME.to_en(self.vehicle.pose.lat, self.vehicle.pose.lon)

    def rests_at(self, east, north, within_m=1.0):
        for _ in range(40):
            self.clock.tick()
            self.guard.update()
        return math.dist(self.en, (east, north)) < within_m


def test_an_exact_move_says_what_was_done_and_never_asks_the_navigator():
    drone = Drone()
    result = drone.say("80 m north, then climb 20 feet")
    assert (result.outcome, result.moves, result.cause) == (Outcome.ARRIVED, 2, None)
    assert result.message == "Flew 80 m north, climbed 6 m. Now 80 m north of home, 66 m up, facing north."
    assert drone.rests_at(0, 80) and not drone.script.instructions


@pytest.mark.parametrize(
    ("text", "outcome", "cause"),
    [
        ("600 m north", Outcome.REFUSED, Cause.ENVELOPE),
        ("300 m north, then 300 m north", Outcome.REFUSED, Cause.ENVELOPE),
        ("50 m east, then climb 100 m", Outcome.REFUSED, Cause.ENVELOPE),
        ("take off", Outcome.REFUSED, Cause.FLIGHT_STATE),
        ("xqzt vbnm", Outcome.REFUSED, Shortfall.NOT_UNDERSTOOD),
        ("", Outcome.REFUSED, Shortfall.NOT_UNDERSTOOD),
        *[(text, Outcome.HOLDING, None) for text in ("don't land", "stop", "resume", "yes", "no", "where are you?")],
        ("what do you see?", Outcome.HOLDING, None),
    ],
)
def test_these_turns_never_move_the_drone(text, outcome, cause):
    drone = Drone()
    result = drone.say(text)
    assert (result.outcome, result.cause) == (outcome, cause) and result.message
    assert drone.rests_at(0, 0, within_m=0.1) and drone.vehicle.pose.height_m == pytest.approx(60, abs=0.1)


def test_a_search_flies_each_waypoint_and_keeps_what_it_saw():
    drone = Drone(move_to(40, 0), move_to(40, 30), ARRIVED)
    result = drone.say(SEEK)
    assert (result.outcome, result.message, result.moves, len(result.seen)) == (Outcome.ARRIVED, ARRIVED.message, 2, 3)
    assert drone.rests_at(40, 30)


@pytest.mark.parametrize(
    ("decision", "outcome", "cause"),
    [
        (move_to(0, 700), Outcome.REFUSED, Cause.ENVELOPE),
        (move_to(0, 10, height_m=5), Outcome.REFUSED, Cause.ENVELOPE),
        (move_to(0, 10, height_m=math.nan), Outcome.REFUSED, Cause.NOT_FINITE),
        (Decision(Action.MOVE, "Nowhere."), Outcome.FAILED, Shortfall.FAULT),
        (Decision(Action.NOT_FOUND, "None here."), Outcome.NOT_FOUND, Shortfall.NOT_FOUND),
        (FlightFault("No image."), Outcome.FAILED, Shortfall.FAULT),
        (ZeroDivisionError(), Outcome.FAILED, Shortfall.FAULT),
    ],
)
def test_a_bad_decision_ends_the_turn_and_leaves_the_operator_the_drone(decision, outcome, cause):
    drone = Drone(decision)
    result = drone.say(SEEK)
    assert (result.outcome, result.cause) == (outcome, cause)
    assert drone.rests_at(0, 0)
    assert drone.say("10 m east").outcome is Outcome.ARRIVED


def test_a_navigator_that_never_arrives_runs_out_of_moves():
    result = Drone(*[move_to(step, 0) for step in range(5, 100, 5)]).say(SEEK)
    assert (result.outcome, result.moves) == (Outcome.NOT_FOUND, limits.MAX_MOVES)


@pytest.mark.parametrize(("between", "answering"), [("where are you?", True), ("come home", False), ("stop", False)])
def test_a_question_stays_open_until_the_drone_is_told_something_else(between, answering):
    drone = Drone(ASK, ARRIVED)
    assert drone.say(SEEK).outcome is Outcome.ASKED
    drone.say(between)
    drone.say("the red one")
    assert drone.script.instructions == [(SEEK, False), ("the red one", answering)]


@pytest.mark.parametrize("words", ["stop", "no", "don't fly north"])
def test_a_stop_ends_a_move_and_resume_flies_the_rest(words):
    drone = Drone()
    moved, stopped = drone.say_and_midway("200 m north, then 50 m east", lambda: drone.say(words))
    assert (moved.outcome, moved.cause, stopped.outcome) == (Outcome.HOLDING, Cause.STOPPED, Outcome.HOLDING)
    assert drone.rests_at(0, 40, within_m=15)
    assert drone.say("resume").outcome is Outcome.ARRIVED and drone.rests_at(50, 200)
    assert drone.say("resume").message == "There is nothing to resume."


@pytest.mark.parametrize("late", [move_to(100, 0), ARRIVED])
def test_a_stop_waits_for_no_decision_and_voids_it(late):
    deciding, stopped = threading.Event(), threading.Event()

    def slowly():
        deciding.set()
        assert stopped.wait(30)
        return late

    drone, results = Drone(slowly, move_to(0, 50), ARRIVED), []
    search = threading.Thread(target=lambda: results.append(drone.say(SEEK)))
    search.start()
    assert deciding.wait(30)
    assert drone.say("stop").outcome is Outcome.HOLDING
    stopped.set()
    search.join()
    assert results[0].cause is Cause.STOPPED and drone.rests_at(0, 0)
    assert drone.say("resume").outcome is Outcome.ARRIVED and drone.rests_at(0, 50)
    assert len(drone.script.instructions) == 1


def test_the_time_spent_on_the_words_does_not_age_the_frame():
    drone = Drone(move_to(0, 50), ARRIVED)
    started_s = drone.clock.now_s()

    def instruct_slowly(*_, **__):
        while drone.clock.now_s() < started_s + 2 * drone.guard.envelope.max_image_age_s:
            drone.rests_at(0, 0)

    drone.script.instruct = instruct_slowly
    assert drone.say(SEEK).outcome is Outcome.ARRIVED


def test_a_new_instruction_replaces_the_running_one():
    drone = Drone(move_to(0, 300))
    old, new = drone.say_and_midway(SEEK, lambda: drone.say("come home"))
    assert (old.cause, new.outcome) == (Cause.REPLACED, Outcome.ARRIVED)
    assert drone.rests_at(0, 0) and drone.say("resume").message == "There is nothing to resume."


@pytest.mark.parametrize("words", ["where are you?", "thanks", "xqzt vbnm", "resume"])
def test_a_turn_that_orders_nothing_leaves_the_flight_alone(words):
    drone = Drone()
    moved, _ = drone.say_and_midway("100 m north", lambda: drone.say(words))
    assert moved.outcome is Outcome.ARRIVED and drone.rests_at(0, 100)


def test_a_listener_that_fails_leaves_no_order_running():
    drone = Drone()

    def watch(_):
        if drone.en[1] > 30:
            raise BrokenPipeError

    assert drone.say("300 m north", on_progress=watch).outcome is Outcome.FAILED
    assert drone.rests_at(0, 40, within_m=15)


def test_the_built_in_vehicle_lands_and_takes_off_unconfirmed():
    drone = Drone()
    assert drone.say("land").outcome is Outcome.LANDED and not drone.vehicle.armed
    assert drone.say(SEEK).cause is Cause.FLIGHT_STATE
    assert drone.say("take off to 40 m").outcome is Outcome.ARRIVED
    assert drone.vehicle.pose.height_m == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("turns", "armed"),
    [([], False), (["no", "yes"], False), (["stop", "yes"], False), (["resume"], False), (["yes"], True)],
)
def test_a_real_vehicle_takes_off_only_on_a_yes_in_the_next_turn(turns, armed):
    drone = Drone(real=True, start=Pose(HOME.lat, HOME.lon, 0, 0))
    assert drone.say("take off").cause is Shortfall.NEEDS_CONFIRMATION
    for text in turns:
        drone.say(text)
    assert drone.vehicle.armed == armed


def test_a_late_yes_is_asked_for_again():
    drone = Drone(real=True)
    drone.say("land")
    while drone.clock.now_s() < CONFIRM_WITHIN_S + 10:
        assert drone.rests_at(0, 0)
    assert drone.say("yes").outcome is Outcome.ASKED
    assert drone.say("yes").outcome is Outcome.LANDED


def test_after_a_takeover_resume_only_hovers():
    drone = Drone()
    moved, _ = drone.say_and_midway("300 m north", drone.vehicle.take_over)
    assert (moved.outcome, moved.cause) == (Outcome.FAILED, Cause.TAKEOVER)
    assert [drone.say(text).cause for text in ("10 m east", SEEK)] == [Cause.TAKEOVER] * 2
    assert drone.say("resume").outcome is Outcome.HOLDING and drone.rests_at(0, 40, within_m=20)
    assert drone.say("come home").outcome is Outcome.ARRIVED


def test_a_failsafe_during_a_decision_is_named_and_no_arrival_is_claimed():
    def while_the_battery_drains():
        drone.vehicle.faults.battery_percent = 10
        drone.rests_at(0, 0)
        return ARRIVED

    drone = Drone(while_the_battery_drains)
    result = drone.say(SEEK)
    assert (result.outcome, result.cause) == (Outcome.FAILED, Cause.BATTERY)
    assert result.message.count("battery") == 1


def test_the_navigator_is_told_the_range_and_the_fence():
    pond = Zone(False, (tuple(HOME.to_lat_lon([100, 0])),), 30.0)
    allowed = within_range(Envelope(fence=Fence((pond,))), HOME, START)
    places = [(0, 499), (0, 501), (100, 0), (200, 0), (math.nan, 0)]
    assert [allowed(*HOME.to_lat_lon(en)) for en in places] == [True, False, False, True, False]


@pytest.mark.parametrize("seed", range(10))
def test_whatever_came_before_the_drone_rests_after_a_stop(seed):
    chance = random.Random(seed)
    words = ["90 m north", "70 m west", "come home", "resume", "stop", "600 m east", "yes", "no", "where are you?"]
    drone, begun = Drone(), []
    for text in chance.choices(words, k=12):
        if chance.random() < 0.5:
            begun.append(drone.flight.begin(text))
        else:
            drone.say(text, on_progress=lambda _: chance.random() < 0.1 and drone.say(chance.choice(words)))
    drone.say("stop")
    stopped_en = drone.en
    chance.shuffle(begun)
    assert all(drone.flight.finish(turn).outcome is not Outcome.FAILED for turn in begun)
    assert drone.rests_at(*stopped_en)
